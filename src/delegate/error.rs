//! A provider's error.

use crate::api::ErrorCode;

/// Why a provider cannot serve a Worker or a pool. The shoot's owner reads it, so name the field
/// and the cure, and never include a Secret's content.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    codes: Vec<ErrorCode>,
}

impl Error {
    /// An error that is not about one field.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            codes: Vec::new(),
        }
    }

    /// An error in `field`, which is a path within the pool or the Worker.
    ///
    /// ```
    /// # use gardener_worker::delegate::Error;
    /// let error = Error::field("volume", "is missing; give the root disk a size");
    /// assert_eq!(error.to_string(), "volume: is missing; give the root disk a size");
    /// ```
    pub fn field(field: impl std::fmt::Display, problem_and_cure: impl std::fmt::Display) -> Self {
        Self::new(format!("{field}: {problem_and_cure}"))
    }

    /// Adds a code for Gardener. Most codes stop its retries.
    #[must_use]
    pub fn with_code(mut self, code: ErrorCode) -> Self {
        self.codes.push(code);
        self
    }

    /// The codes that were added.
    pub fn codes(&self) -> &[ErrorCode] {
        &self.codes
    }
}
