//! The inputs of a check of a live seed.

use crate::client::Client;
use crate::delegate::Registry;

pub(crate) struct Preflight<'a> {
    pub(crate) seed: &'a Client,
    /// The seed as the controller's user sees it.
    pub(crate) controller: &'a Client,
    /// The controller's user, unless it is the caller.
    pub(crate) user: Option<&'a str>,
    pub(crate) registry: &'a Registry,
    pub(crate) namespace: Option<&'a str>,
    /// The controller may have to deploy machine-controller-manager.
    pub(crate) deploys_mcm: bool,
    /// The controller runs with `--storage`.
    pub(crate) storage: bool,
    /// Each Worker's cloud is asked too.
    pub(crate) cloud: bool,
}
