//! What is kept between calls, for all shoots.

use super::operations::Operations;
use super::sign_in::Tokens;
use crate::providers::azure::endpoints::Overrides;

pub(crate) struct Session {
    pub(super) overrides: Overrides,
    pub(super) tokens: Tokens,
    pub(super) operations: Operations,
}

impl Session {
    pub(in crate::providers::azure) fn new(overrides: Overrides) -> Self {
        Self {
            overrides,
            tokens: Tokens::default(),
            operations: Operations::default(),
        }
    }
}
