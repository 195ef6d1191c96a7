//! Why a disruption may not happen yet, and the way out.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Hold {
    pub(crate) guard: Guard,
    /// `None` holds the whole Worker, or the whole command.
    #[serde(skip)]
    pub(crate) pool: Option<String>,
    pub(crate) reason: String,
    pub(crate) way_out: String,
    /// An operator has consented, so it holds nothing.
    #[serde(skip)]
    pub(crate) waived: bool,
}

/// The rule that a hold comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Guard {
    TakeOver,
    ZoneChange,
    UnknownField,
    BoundVolumes,
    Restore,
    /// A rule for commands that `--force` overrides.
    Caution,
    /// A rule for commands that nothing overrides.
    Refusal,
}

impl Hold {
    /// A hold of the whole Worker or command.
    pub(super) fn new(guard: Guard, reason: impl Into<String>, way_out: impl Into<String>) -> Self {
        Self {
            guard,
            pool: None,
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

    pub(crate) fn covers(&self, pool: &str) -> bool {
        self.pool.as_deref().is_none_or(|own| own == pool)
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(pool) = &self.pool {
            write!(f, "pool {pool}: it is held, because ")?;
        }
        write!(f, "{}; {}", self.reason, self.way_out)
    }
}
