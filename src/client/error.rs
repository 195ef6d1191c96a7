//! Why a request failed.

use std::time::Duration;

use crate::api::DecodeError;
use crate::delegate;

#[derive(Debug, thiserror::Error)]
#[error("{}", self.explain())]
pub(crate) enum Error {
    Kubeconfig(String),
    Endpoint,
    Refused {
        action: String,
        code: u16,
        message: String,
    },
    Unreachable {
        action: String,
        address: String,
        cause: String,
    },
    Untrusted {
        action: String,
        cause: String,
    },
    TimedOut {
        action: String,
        address: String,
        deadline: Duration,
    },
    Undecodable {
        action: String,
        source: DecodeError,
    },
    Fenced {
        action: String,
    },
    UnknownKind {
        api_version: String,
        kind: String,
    },
}

impl Error {
    /// Returns the problem and the cure as values.
    pub(crate) fn explain(&self) -> delegate::Error {
        let problem = |text: String| delegate::Error::new(text);
        match self {
            Self::Kubeconfig(why) => problem(format!("cannot load the kubeconfig: {why}"))
                .cure("check the file that --kubeconfig or KUBECONFIG names"),
            Self::Endpoint => {
                problem("the shoot's address, authority or token is malformed".into())
                    .cure("check the generic token kubeconfig and the access Secret")
            }
            Self::Refused {
                action,
                code,
                message,
            } => problem(format!("cannot {action}: {message}")).maybe_cure(cure(*code)),
            Self::Unreachable {
                action,
                address,
                cause,
            } => problem(format!("cannot {action}: {cause}")).cure(format!(
                "check that {address} is the API server and is reachable"
            )),
            Self::Untrusted { action, cause } => problem(format!("cannot {action}: {cause}"))
                .cure("check the kubeconfig's certificate-authority, and that the certificate is current and names the server"),
            Self::TimedOut {
                action,
                address,
                deadline,
            } => problem(format!(
                "cannot {action}: {address} did not answer within {deadline:?}"
            )),
            Self::Undecodable { action, source } => {
                problem(format!("cannot {action}: {source}")).cure("correct that field")
            }
            Self::Fenced { action } => problem(format!(
                "cannot {action}: this controller is no longer the leader"
            )),
            Self::UnknownKind { api_version, kind } => {
                problem(format!("the seed does not serve {kind} in {api_version}"))
                    .cure("install its CRD")
            }
        }
    }

    /// Whether someone else has written the object first.
    pub(crate) fn is_conflict(&self) -> bool {
        matches!(self, Self::Refused { code: 409, .. })
    }

    /// Whether the API server may well answer the same request next time.
    pub(crate) fn is_transient(&self) -> bool {
        match self {
            Self::Refused { code, .. } => matches!(code, 429 | 500..),
            _ => matches!(self, Self::Unreachable { .. } | Self::TimedOut { .. }),
        }
    }

    pub(crate) fn is_forbidden(&self) -> bool {
        matches!(self, Self::Refused { code: 403, .. })
    }

    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self, Self::Refused { code: 404, .. })
    }
}

fn cure(code: u16) -> Option<&'static str> {
    match code {
        401 => Some("check the kubeconfig's credentials"),
        403 => Some("check the permissions of this user"),
        404 => Some("check that this is the right cluster, and that the CRD is installed"),
        429 => Some("the API server is overloaded, or limits this user's requests"),
        _ => None,
    }
}
