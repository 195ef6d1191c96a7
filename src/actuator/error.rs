//! Why a pass failed. The shoot's owner reads these in the Worker's status.

use crate::api::{DecodeError, ErrorCode};
use crate::delegate::{self, DelegateFactory, RegistryError};
use crate::plan::SavedError;
use crate::plan::migrate::Unsavable;
use crate::{chart, client};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Client(#[from] client::Error),
    #[error(transparent)]
    Registry(#[from] RegistryError),
    #[error("the Worker cannot be decoded: {0}; correct that field")]
    Undecodable(DecodeError),
    #[error(
        "Cluster {0} does not exist; it must be named after the Worker's namespace, and is picked up when it appears"
    )]
    NoCluster(String),
    #[error(
        "the machines of this namespace belong to Worker {0}; give each Worker a namespace of its own"
    )]
    OtherWorker(String),
    #[error("{step}: {source}")]
    Provider {
        step: &'static str,
        source: delegate::Error,
        codes: Vec<ErrorCode>,
    },
    #[error("cannot render the {chart} chart: {source}")]
    Chart {
        chart: &'static str,
        source: chart::Error,
    },
    #[error("{kind} {name} is still being deleted; it is created again once it has gone")]
    Terminating { kind: String, name: String },
    #[error("a chart renders an object without {0}; add it to the template")]
    Manifest(&'static str),
    #[error(
        "the saved machines in {place} cannot be read: {source}; nothing was restored, so have Gardener restore the state again"
    )]
    State {
        place: &'static str,
        source: SavedError,
    },
    #[error(transparent)]
    Unsavable(#[from] Unsavable),
    #[error("the pass ended in an internal error; please report it with the controller's log")]
    Panicked,
}

impl Error {
    /// An error of the provider outside any pool, which may carry a message of its cloud.
    pub(super) fn provider(
        factory: &dyn DelegateFactory,
        step: &'static str,
        source: delegate::Error,
    ) -> Self {
        let codes = match source.codes() {
            [] => factory.error_codes(&source.to_string()),
            codes => codes.to_vec(),
        };
        Self::Provider {
            step,
            source,
            codes,
        }
    }

    pub(super) fn codes(&self) -> &[ErrorCode] {
        match self {
            Self::Provider { codes, .. } => codes,
            _ => &[],
        }
    }

    pub(super) fn to_worker_error(&self) -> delegate::Error {
        let error = delegate::Error::new(self.to_string());
        (self.codes().iter().copied()).fold(error, delegate::Error::with_code)
    }

    /// Whether a chart cannot be rendered, or the API server will never take what it renders.
    pub(super) fn is_chart_error(&self) -> bool {
        matches!(
            self,
            Self::Chart { .. }
                | Self::Manifest(_)
                | Self::Client(
                    client::Error::UnknownKind { .. }
                        | client::Error::Refused {
                            code: 400 | 403 | 422,
                            ..
                        }
                )
        )
    }

    /// Whether the API server may well answer the same request next time.
    pub(super) fn is_transient(&self) -> bool {
        matches!(self, Self::Client(error) if error.is_transient())
    }

    pub(super) fn is_conflict(&self) -> bool {
        matches!(self, Self::Client(error) if error.is_conflict())
    }
}
