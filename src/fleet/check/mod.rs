//! A preflight that goes on after a finding, so that one run shows them all.
//!
//! `worker` and `profile` are pure and serve files and seeds alike. `live` adds what only a seed can
//! tell, with `permissions` and `rivals`.

pub(crate) mod live;
mod permissions;
mod profile;
mod rivals;
mod worker;

use std::fmt::Display;

use serde::Serialize;
pub(crate) use worker::worker;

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
