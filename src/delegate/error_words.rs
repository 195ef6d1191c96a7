//! Finds Gardener's error codes in a cloud's messages.

use crate::api::ErrorCode;

/// The words by which a cloud's errors are known, in upper or lower case.
///
/// Most codes stop Gardener's retries, so list only words that the cloud itself uses. `notFound`
/// and `Conflict` also occur in transient errors of the Kubernetes API.
#[derive(Clone, Copy, Debug)]
pub struct ErrorWords {
    /// Transient errors. The first match ends the search, because its message often holds a word of
    /// a lasting error too: `RequestLimitExceeded` is no quota.
    pub passing: &'static [(ErrorCode, &'static [&'static str])],
    /// Errors that only the owner of the account or of the shoot can fix. Every match counts.
    pub lasting: &'static [(ErrorCode, &'static [&'static str])],
}

impl ErrorWords {
    /// The result for [`DelegateFactory::error_codes`](super::DelegateFactory::error_codes).
    pub fn classify(&self, message: &str) -> Vec<ErrorCode> {
        let message = message.to_ascii_lowercase();
        let matches = |(code, words): &(ErrorCode, &[&str])| {
            let mut words = words.iter().map(|word| word.to_ascii_lowercase());
            words.any(|word| message.contains(&word)).then_some(*code)
        };
        match self.passing.iter().find_map(matches) {
            Some(code) => vec![code],
            None => self.lasting.iter().filter_map(matches).collect(),
        }
    }
}
