//! Why a disruption may not happen yet, and the way out.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Hold {
    pub(crate) guard: Guard,
    /// `None` holds the whole Worker, or the whole command.
    #[serde(skip)]
    pub(crate) pool: Option<String>,
    /// The MachineDeployments whose rolls wait while the rest of the pool is served. If it is
    /// empty, the whole pool stays as it is.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) zones: Vec<String>,
    pub(crate) reason: String,
    pub(crate) way_out: String,
    /// An operator has consented, so it holds nothing.
    #[serde(skip)]
    pub(crate) waived: bool,
}

/// The rule that a hold comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Guard {
    TakeOver,
    ZoneChange,
    UnknownField,
    BoundVolumes,
    Restore,
    BadRoll,
    HaltedImage,
    Pause,
    InvalidPolicy,
    Budget,
    ZoneOrder,
    /// A rule for commands that `--force` overrides.
    Caution,
    /// A rule for commands that nothing overrides.
    Refusal,
}

impl Guard {
    /// Its name in JSON and in metrics.
    pub(crate) fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }

    /// Whether a Worker that waits for this is still on its way, and so is not in `Error`.
    pub(crate) fn is_progress(self) -> bool {
        self == Self::ZoneOrder
    }
}

impl Hold {
    /// A hold of the whole Worker or command.
    pub(super) fn new(guard: Guard, reason: impl Into<String>, way_out: impl Into<String>) -> Self {
        Self {
            guard,
            pool: None,
            zones: Vec::new(),
            reason: reason.into(),
            way_out: way_out.into(),
            waived: false,
        }
    }

    pub(super) fn refusal(reason: impl Into<String>, way_out: impl Into<String>) -> Self {
        Self::new(Guard::Refusal, reason, way_out)
    }

    pub(super) fn of_pool(mut self, pool: &str) -> Self {
        self.pool = Some(pool.into());
        self
    }

    pub(super) fn waived_if(mut self, consent: bool) -> Self {
        self.waived = consent;
        self
    }

    /// Whether it holds only the rolls of some zones.
    pub(crate) fn is_of_zones(&self) -> bool {
        !self.zones.is_empty()
    }

    pub(crate) fn covers(&self, pool: &str) -> bool {
        self.pool.as_deref().is_none_or(|own| own == pool)
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(pool) = &self.pool {
            let what = if self.is_of_zones() { "its roll" } else { "it" };
            write!(f, "pool {pool}: {what} is held, because ")?;
        }
        write!(f, "{}; {}", self.reason, self.way_out)
    }
}
