//! Why a command failed, and its exit status.

use std::io;

use crate::delegate::RegistryError;
use crate::{chart, client, yaml};

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("{0}")]
    Usage(String),
    /// The plan has what `--fail-on` names.
    #[error("{0}")]
    Matched(&'static str),
    #[error("cannot read {path}: {source}")]
    Read { path: String, source: io::Error },
    /// One finding a line, each with its place.
    #[error("{}", .0.join("\nerror: "))]
    Input(Vec<String>),
    /// Mistakes in manifests. Each problem starts with its place.
    #[error("{}", .0.findings().iter().map(ToString::to_string).collect::<Vec<_>>().join("\nerror: "))]
    Manifests(crate::delegate::Error),
    #[error(transparent)]
    Yaml(#[from] yaml::Error),
    #[error(transparent)]
    Chart(#[from] chart::Error),
    #[error(transparent)]
    Provider(#[from] crate::providers::file::Error),
    #[error(transparent)]
    Registry(#[from] RegistryError),
    #[error(transparent)]
    Client(#[from] client::Error),
    #[error(transparent)]
    Controller(#[from] crate::controller::Error),
    #[error(transparent)]
    Operation(#[from] crate::ops::Error),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error("cannot start: {0}")]
    Runtime(io::Error),
}

impl Error {
    pub(super) fn input(finding: String) -> Self {
        Self::Input(vec![finding])
    }

    pub(super) fn exit_status(&self) -> u8 {
        match self {
            Self::Usage(_) => 2,
            Self::Matched(_) => 3,
            _ => 1,
        }
    }
}
