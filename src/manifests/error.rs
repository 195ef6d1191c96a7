//! What is wrong with files, and what is only suspect.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;

use crate::{delegate, yaml};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot read {path}: {source}")]
    Read { path: String, source: io::Error },
    #[error(transparent)]
    Yaml(#[from] yaml::Error),
    /// Each finding starts with its place.
    #[error(transparent)]
    Invalid(#[from] delegate::Error),
}

impl Error {
    pub(crate) fn input(finding: String) -> Self {
        delegate::Error::new(finding).into()
    }

    pub(crate) fn into_findings(self) -> delegate::Error {
        match self {
            Self::Invalid(findings) => findings,
            error => delegate::Error::new(error.to_string()),
        }
    }
}

/// Collects the messages that stop nothing. Clones share them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Warnings(Rc<RefCell<Vec<String>>>);

impl Warnings {
    pub(crate) fn push(&self, warning: String) {
        self.0.borrow_mut().push(warning);
    }

    pub(crate) fn take(&self) -> Vec<String> {
        self.0.take()
    }
}
