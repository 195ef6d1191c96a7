//! Why a command failed, and its exit status.

use std::io;

use crate::delegate::{self, RegistryError};
use crate::plan::{Guard, Hold};
use crate::{chart, client, manager, manifests, ops};

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("{0}")]
    Usage(String),
    /// The plan has what `--fail-on` names.
    #[error("{0}")]
    Matched(&'static str),
    #[error(transparent)]
    Manifests(#[from] manifests::Error),
    #[error(transparent)]
    Chart(#[from] chart::Error),
    #[error(transparent)]
    Provider(#[from] crate::providers::file::Error),
    #[error(transparent)]
    Registry(#[from] RegistryError),
    #[error(transparent)]
    Client(#[from] client::Error),
    #[error(transparent)]
    Manager(#[from] manager::Error),
    #[error(transparent)]
    Operation(#[from] ops::Error),
    #[error(transparent)]
    Webhook(#[from] crate::webhook::Error),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error("cannot start: {0}")]
    Runtime(io::Error),
}

impl Error {
    pub(super) fn input(finding: String) -> Self {
        manifests::Error::input(finding).into()
    }

    /// One message for each thing that is wrong.
    pub(super) fn messages(&self) -> Vec<String> {
        use manifests::Error::Invalid;
        match self {
            Self::Manifests(Invalid(error))
            | Self::Operation(ops::Error::Manifests(Invalid(error))) => error
                .findings()
                .iter()
                .map(delegate::Finding::to_string)
                .collect(),
            Self::Operation(ops::Error::Held(holds)) => holds.iter().map(with_flag).collect(),
            _ => vec![self.to_string()],
        }
    }

    pub(super) fn exit_status(&self) -> u8 {
        match self {
            Self::Usage(_) => 2,
            Self::Matched(_) => 3,
            _ => 1,
        }
    }
}

fn with_flag(hold: &Hold) -> String {
    match hold.guard {
        Guard::Caution => format!("{hold} (--force overrides this)"),
        Guard::BoundVolumes => format!("{hold} (--accept-volume-loss overrides this)"),
        _ => hold.to_string(),
    }
}
