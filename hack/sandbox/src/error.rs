use std::{fmt::Display, io};

/// The result of anything in the sandbox.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in the sandbox.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or a process could not be handled.
    #[error("cannot {action}: {source}")]
    Io {
        /// What was tried.
        action: String,
        /// The operating system's answer.
        source: io::Error,
    },
    /// A request to the API server failed.
    #[error("{request}: {source}")]
    Api {
        /// What was asked.
        request: String,
        /// The server's answer, or why there was none.
        source: Box<kube::Error>,
    },
    /// A program is missing and could not be installed.
    #[error("cannot provide {name}: {reason}")]
    Tool {
        /// The program.
        name: String,
        /// Why not, and what to do.
        reason: String,
    },
    /// A server did not become ready.
    #[error("{what} did not start\n{log}")]
    Start {
        /// The server.
        what: String,
        /// The end of its log.
        log: String,
    },
    /// An input is malformed.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    /// The HTTP status with which the API server refused a request.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Api { source, .. } => match source.as_ref() {
                kube::Error::Api(status) => Some(status.code),
                _ => None,
            },
            _ => None,
        }
    }

    pub(crate) fn io(action: impl Display) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io {
            action: action.to_string(),
            source,
        }
    }

    pub(crate) fn api(request: String) -> impl FnOnce(kube::Error) -> Self {
        move |source| Self::Api {
            request,
            source: Box::new(source),
        }
    }

    pub(crate) fn invalid(reason: impl Display) -> Self {
        Self::Invalid(reason.to_string())
    }
}

/// Turns a refusal with this HTTP status into `None`.
pub(crate) fn unless<T>(status: u16, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.status() == Some(status) => Ok(None),
        result => result.map(Some),
    }
}
