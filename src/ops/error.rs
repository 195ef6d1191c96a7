//! Why a command about machines cannot go on.

use crate::client;
use crate::plan::{Guard, Hold};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Client(#[from] client::Error),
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
    #[error("{0} has no machine or node {1}; see `machines list`")]
    NoMachine(String, String),
    #[error("{kind} {name}: {problem}")]
    Unusable {
        kind: &'static str,
        name: String,
        problem: String,
    },
    /// One hold a line.
    #[error("{}", .0.iter().map(with_flag).collect::<Vec<_>>().join("\nerror: "))]
    Held(Vec<Hold>),
    #[error(
        "timed out at the step \"{0}\"; `status` shows why, and the same command goes on from here"
    )]
    TimedOut(String),
}

fn with_flag(hold: &Hold) -> String {
    match hold.guard {
        Guard::Caution => format!("{hold} (--force overrides this)"),
        Guard::BoundVolumes => format!("{hold} (--accept-volume-loss overrides this)"),
        _ => hold.to_string(),
    }
}
