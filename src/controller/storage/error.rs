//! Why a StorageCluster cannot be served. Its status shows these.

use crate::client;
use crate::client::storage::AccessError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Request(#[from] client::Error),
    #[error(transparent)]
    Access(AccessError),
    #[error("{field}: {problem}")]
    Field { field: String, problem: String },
    /// Another controller has yet to do its part.
    #[error("waiting for {0}")]
    Waiting(String),
    #[error("the pass has panicked, which is a bug; it is tried again")]
    Panicked,
}

impl Error {
    pub(super) fn field(field: impl Into<String>, problem_and_cure: impl Into<String>) -> Self {
        Self::Field {
            field: field.into(),
            problem: problem_and_cure.into(),
        }
    }
}

impl From<AccessError> for Error {
    fn from(error: AccessError) -> Self {
        match error {
            AccessError::Request(error) => Self::Request(error),
            AccessError::Waiting(what) => Self::Waiting(what),
            error @ AccessError::NoServer(_) => Self::Access(error),
        }
    }
}
