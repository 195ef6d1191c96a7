//! Why a StorageCluster cannot be served. Its status shows these.

use crate::{fleet, seed};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Request(#[from] seed::Error),
    #[error(transparent)]
    Fleet(#[from] fleet::Error),
    #[error("{field}: {problem}")]
    Field { field: String, problem: String },
    /// Another controller has yet to do its part.
    #[error("waiting for {0}")]
    Waiting(String),
}

impl Error {
    pub(super) fn field(field: impl Into<String>, problem_and_cure: impl Into<String>) -> Self {
        Self::Field {
            field: field.into(),
            problem: problem_and_cure.into(),
        }
    }
}
