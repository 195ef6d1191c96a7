//! One error or warning of `check`. These types are its JSON, so only add to them.

use serde::Serialize;

use crate::delegate;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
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
    Maintenance,
    /// What only the cloud can tell.
    Cloud,
    /// Any other field of a Worker, a Cluster or a Shoot.
    Spec,
}

/// How many objects were checked, and what was found.
#[derive(Default)]
pub(crate) struct Checked {
    pub(crate) workers: usize,
    pub(crate) shoots: usize,
    pub(crate) findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Finding {
    pub(crate) severity: Severity,
    #[serde(rename = "check")]
    pub(crate) topic: Topic,
    /// `namespace/name`; `None` if it is about the seed or about a file as such.
    pub(crate) worker: Option<String>,
    /// `namespace/name`, if it is about a Shoot.
    pub(crate) shoot: Option<String>,
    pub(crate) pool: Option<String>,
    /// A path within the Worker or the Shoot.
    pub(crate) field: Option<String>,
    /// `file:line`.
    pub(crate) place: Option<String>,
    pub(crate) problem: String,
    pub(crate) cure: String,
}

impl Finding {
    pub(super) fn error(topic: Topic, problem: impl Into<String>, cure: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            topic,
            worker: None,
            shoot: None,
            pool: None,
            field: None,
            place: None,
            problem: problem.into(),
            cure: cure.into(),
        }
    }

    pub(super) fn warning(
        topic: Topic,
        problem: impl Into<String>,
        cure: impl Into<String>,
    ) -> Self {
        Self::error(topic, problem, cure).into_warning()
    }

    /// Converts each finding of `error`, under `topic`.
    pub(crate) fn all(topic: Topic, error: &delegate::Error) -> Vec<Self> {
        let findings = error.findings().iter();
        findings.map(|found| Self::of(topic, found)).collect()
    }

    /// Converts one finding of a provider or of the library.
    pub(super) fn of(topic: Topic, found: &delegate::Finding) -> Self {
        let cure = found.cure().unwrap_or("correct it, and check again");
        let is_prose = |field: &str| field.split('.').take(1).any(|root| root.contains(' '));
        match found.field() {
            // A field such as "the CloudProfile's providerConfig" is no path within the Worker.
            Some(field) if is_prose(field) => {
                Self::error(topic, format!("{field}: {}", found.problem()), cure)
            }
            Some(field) => Self::error(topic, found.problem(), cure).at(field),
            None => Self::error(topic, found.problem(), cure),
        }
    }

    pub(super) fn into_warning(mut self) -> Self {
        self.severity = Severity::Warning;
        self
    }

    pub(super) fn at(mut self, field: impl Into<String>) -> Self {
        self.field = Some(field.into());
        self
    }
}
