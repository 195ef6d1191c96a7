//! Mistakes in a provider's files, and where they are.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;

/// A mistake whose place is not yet known.
pub(super) use crate::delegate::Error as Problem;

/// Why a provider's files cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error(
        "{} holds no provider.yaml, nor does a folder in it; name a provider's folder, or a folder of them",
        .0.display()
    )]
    NoProvider(PathBuf),
    #[error("{place}: {problem}")]
    Invalid { place: Place, problem: Problem },
    #[error(transparent)]
    Yaml(#[from] crate::yaml::Error),
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid { place, problem } => problem.context(place),
            other => Self::new(other.to_string()),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub(super) file: String,
    pub(super) line: usize,
}

impl Place {
    pub(super) fn refuse(&self, problem: impl Into<String>, cure: impl Display) -> Error {
        self.error(Problem::new(problem).cure(cure))
    }

    pub(crate) fn error(&self, problem: Problem) -> Error {
        Error::Invalid {
            place: self.clone(),
            problem,
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
