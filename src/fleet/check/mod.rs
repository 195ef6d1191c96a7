//! A preflight that goes on after a finding, so that one run shows them all.
//!
//! `worker` and `profile` are pure and serve files and seeds alike. `live` adds what only a seed can
//! tell, with `permissions` and `rivals`.

mod live;
mod permissions;
mod profile;
mod rivals;
mod worker;

use std::fmt::Display;

use serde::Serialize;
pub(crate) use worker::worker;

use crate::delegate::Registry;
use crate::seed::Seed;

/// What a check of a live seed looks at.
pub(crate) struct Preflight<'a> {
    pub(crate) seed: &'a Seed,
    /// The seed as the controller's user sees it.
    pub(crate) controller: &'a Seed,
    /// The controller's user, unless it is the caller.
    pub(crate) user: Option<&'a str>,
    pub(crate) registry: &'a Registry,
    pub(crate) namespace: Option<&'a str>,
    /// The controller may have to deploy machine-controller-manager.
    pub(crate) deploys_mcm: bool,
    /// The controller runs with `--storage`.
    pub(crate) storage: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Topic {
    Crds,
    Permissions,
    Controllers,
    Secrets,
    Images,
    Subnets,
    MachineTypes,
    KubernetesVersions,
    Names,
    /// Any other field of a Worker or a Cluster.
    Spec,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Finding {
    pub(crate) severity: Severity,
    #[serde(rename = "check")]
    pub(crate) topic: Topic,
    /// `namespace/name`; `None` if it is about the seed or about a file as such.
    pub(crate) worker: Option<String>,
    pub(crate) pool: Option<String>,
    /// A path within the Worker.
    pub(crate) field: Option<String>,
    /// `file:line`.
    pub(crate) place: Option<String>,
    pub(crate) problem: String,
    pub(crate) cure: String,
}

impl Finding {
    fn error(topic: Topic, problem: impl Into<String>, cure: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            topic,
            worker: None,
            pool: None,
            field: None,
            place: None,
            problem: problem.into(),
            cure: cure.into(),
        }
    }

    fn warning(topic: Topic, problem: impl Into<String>, cure: impl Into<String>) -> Self {
        Self::error(topic, problem, cure).mild()
    }

    /// From one of our errors, which read "problem; cure".
    pub(crate) fn of(topic: Topic, error: &dyn Display) -> Self {
        let message = error.to_string();
        let parts = message.split_once("; ");
        let (problem, cure) = parts.unwrap_or((&message, "correct it, and check again"));
        Self::error(topic, problem, cure)
    }

    fn mild(mut self) -> Self {
        self.severity = Severity::Warning;
        self
    }

    fn at(mut self, field: impl Into<String>) -> Self {
        self.field = Some(field.into());
        self
    }
}
