//! Why a request failed.

use std::time::Duration;

use crate::api::DecodeError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot load the kubeconfig: {0}; pass --kubeconfig, or set KUBECONFIG")]
    Kubeconfig(String),
    #[error(
        "the shoot's address, authority or token is malformed; check the generic token kubeconfig and the access Secret"
    )]
    Endpoint,
    #[error("cannot {action}: {message}{}", cure(*code))]
    Refused {
        action: String,
        code: u16,
        message: String,
    },
    #[error("cannot {action}: {cause}; check that {address} is the API server and is reachable")]
    Unreachable {
        action: String,
        address: String,
        cause: String,
    },
    #[error("cannot {action}: {address} did not answer within {deadline:?}")]
    TimedOut {
        action: String,
        address: String,
        deadline: Duration,
    },
    #[error("cannot {action}: {source}; correct that field")]
    Undecodable { action: String, source: DecodeError },
    #[error("cannot {action}: this controller is no longer the leader")]
    Fenced { action: String },
    #[error("the seed does not serve {kind} in {api_version}; install its CRD")]
    UnknownKind { api_version: String, kind: String },
}

impl Error {
    /// Someone else wrote first. A new pass will see what.
    pub(crate) fn is_conflict(&self) -> bool {
        matches!(self, Self::Refused { code: 409, .. })
    }

    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self, Self::Refused { code: 404, .. })
    }
}

fn cure(code: u16) -> &'static str {
    match code {
        401 => "; check the kubeconfig's credentials",
        403 => "; check the permissions of this user",
        404 => "; check that it exists, and that its CRD is installed",
        429 => "; the API server is overloaded, or limits this user's requests",
        _ => "",
    }
}
