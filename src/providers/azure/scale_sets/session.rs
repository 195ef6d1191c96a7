//! What the hooks keep between their calls, for all shoots.

use super::operations::Operations;
use super::sign_in::Tokens;
use crate::providers::azure::endpoints::Overrides;

pub(super) struct Session {
    pub(super) overrides: Overrides,
    pub(super) tokens: Tokens,
    pub(super) operations: Operations,
}
