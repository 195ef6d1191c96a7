//! Why a command cannot go on.

use crate::delegate::{self, RegistryError};
use crate::plan::Hold;
use crate::text::listed;
use crate::{client, history, manifests};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Client(#[from] client::Error),
    #[error(transparent)]
    Manifests(#[from] manifests::Error),
    #[error(transparent)]
    Registry(#[from] RegistryError),
    #[error(
        "namespace {0} has no Worker and no machines; name a shoot's namespace with -n, or find \
         one with `status -A`"
    )]
    Empty(String),
    #[error("there is no Cluster {0}; name a shoot's namespace with -n")]
    NoCluster(String),
    #[error(
        "namespace {0} has several Workers, and no controller has taken on any; delete all but one"
    )]
    SeveralWorkers(String),
    #[error("namespace {0} has machines but no Worker, so no controller serves it; see `status`")]
    NoWorker(String),
    #[error("{namespace} has no pool {pool:?}; its pools are: {known}")]
    NoPool {
        namespace: String,
        pool: String,
        known: String,
    },
    #[error("{0} has no machine or node {1}; see `machines list`")]
    NoMachine(String, String),
    #[error(transparent)]
    Provider(#[from] delegate::Error),
    #[error(transparent)]
    History(#[from] history::Unreadable),
    #[error(
        "namespace {0} has no history and no machines; name a shoot's namespace with -n, or find \
         one with `status -A`"
    )]
    NoHistory(String),
    #[error(
        "the history of {namespace} has no machine, node or provider ID {machine:?}{}; see \
         `history` for those that it has",
        oldest.map(|time| format!(", and goes back to {time}")).unwrap_or_default()
    )]
    NotInHistory {
        namespace: String,
        machine: String,
        oldest: Option<jiff::Timestamp>,
    },
    #[error("{}", listed(.0, usize::MAX, ". "))]
    Held(Vec<Hold>),
    #[error(
        "timed out at the step \"{0}\"; `status` shows why, and the same command goes on from here"
    )]
    TimedOut(String),
}

impl Error {
    pub(super) fn input(finding: String) -> Self {
        manifests::Error::input(finding).into()
    }
}
