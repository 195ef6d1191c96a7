//! Why a pass failed. The shoot's owner reads these in the Worker's status.

use crate::api::{DecodeError, ErrorCode};
use crate::delegate::{self, DelegateFactory, RegistryError};
use crate::plan::state;
use crate::{chart, seed};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Seed(#[from] seed::Error),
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
    Rival(String),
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
        source: state::Error,
    },
    #[error("{0}")]
    Held(String),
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

    pub(super) fn to_setback(&self) -> delegate::Error {
        let error = delegate::Error::new(self.to_string());
        (self.codes().iter().copied()).fold(error, delegate::Error::with_code)
    }

    /// A chart cannot be rendered, or the API server will never take what it renders.
    pub(super) fn is_charts_fault(&self) -> bool {
        matches!(
            self,
            Self::Chart { .. }
                | Self::Manifest(_)
                | Self::Seed(
                    seed::Error::UnknownKind { .. }
                        | seed::Error::Refused {
                            code: 400 | 403 | 422,
                            ..
                        }
                )
        )
    }

    pub(super) fn is_conflict(&self) -> bool {
        matches!(self, Self::Seed(error) if error.is_conflict())
    }
}
