//! The hooks that may call a cloud.

use std::time::Duration;

use serde_json::{Map, Value};

use super::{Error, Input, async_trait};
use crate::api::MachineClass;

/// Cloud resources that must exist before machines do, such as server groups.
///
/// The controller can stop at any point, also between a hook and the saving of its result, so both
/// hooks must be idempotent and find their resources again by name or tag. A restored Worker has no
/// `providerStatus` at all.
#[async_trait]
pub trait MachineDependencies: Send + Sync {
    /// Creates or adopts what the pools need. Runs before the delegate is built, except on
    /// deletion: once for each request, and up to once a minute while the Worker has an error.
    ///
    /// `existing` holds the classes in the seed, which show what machines use if the status is lost.
    async fn deploy(&self, input: &Input, existing: &[MachineClass]) -> Result<Outcome, Error>;

    /// Removes what nothing needs any more. Runs last in a reconcile and in a deletion.
    ///
    /// `in_use` holds every class that is still wanted or that a machine still refers to. When
    /// [`Input::is_deleting`], it is empty and everything must go.
    async fn clean_up(&self, input: &Input, in_use: &[MachineClass]) -> Result<Outcome, Error>;

    /// For `plan`, which calls no cloud: saves a status for `after` without the IDs that `deploy`
    /// is going to replace. Needed only where that status alone does not show them to be outdated.
    fn foresee(&self, _before: &Input, _after: &Input) -> Result<Outcome, Error> {
        Ok(Outcome::done())
    }
}

/// What a hook has achieved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Outcome {
    pub(crate) saved: Map<String, Value>,
    pub(crate) pending: Option<(String, Duration)>,
    /// It is pending because the cloud limits our requests, so the pause grows if that goes on.
    pub(crate) throttled: bool,
    pub(crate) pool_errors: Vec<(String, Error)>,
}

impl Outcome {
    /// The hook has finished.
    pub fn done() -> Self {
        Self::default()
    }

    /// The cloud is still at work. The hook is called again `after` that time, and meanwhile the
    /// Worker's status says what it is `waiting_for`. A hook never sleeps.
    pub fn pending(waiting_for: impl Into<String>, after: Duration) -> Self {
        Self {
            pending: Some((waiting_for.into(), after)),
            ..Self::default()
        }
    }

    pub(crate) fn throttled(waiting_for: String, at_least: Duration) -> Self {
        Self {
            throttled: true,
            ..Self::pending(waiting_for, at_least)
        }
    }

    /// Sets a field of the Worker's `providerStatus` before anything else happens. Null removes it.
    pub fn save(mut self, field: impl Into<String>, value: Value) -> Self {
        self.saved.insert(field.into(), value);
        self
    }

    /// Reports that `deploy` has failed for one pool, which stays as it is. The others go on.
    pub fn failed_for(mut self, pool: impl Into<String>, error: Error) -> Self {
        self.pool_errors.push((pool.into(), error));
        self
    }
}
