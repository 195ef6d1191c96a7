//! Why a command about machines cannot go on.

use crate::seed;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Seed(#[from] seed::Error),
    #[error(
        "namespace {0} has no Worker and no machines; name a shoot's namespace with -n, or find \
         one with `status -A`"
    )]
    Empty(String),
    #[error("there is no Cluster {0}; name a shoot's namespace with -n")]
    NoCluster(String),
    #[error("{kind} {name}: {problem}")]
    Unusable {
        kind: &'static str,
        name: String,
        problem: String,
    },
    /// One reason a line.
    #[error("{}", .0.join("\nerror: "))]
    Refused(Vec<String>),
    #[error(
        "timed out at the step \"{0}\"; `status` shows why, and the same command goes on from here"
    )]
    TimedOut(String),
}
