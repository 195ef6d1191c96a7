//! Finds the value to set so that a chart needs no random number, key or clock.
//!
//! The candidates are the values that the templates found unset around the call. Each is tried in
//! a rendering of its own, so the error names only a value that is known to help. The
//! chart must also print it: a switch such as `allowEmptyPassword` is no advice to give.

use std::rc::Rc;
use std::sync::Arc;

use data_encoding::BASE64;
use serde_json::Value;

use super::Error;
use super::template::{UnstableCall, Watch};
use super::values::{self, Table};

/// What a candidate is set to. It is long enough for most rules on passwords, and valid base 64.
const PLACEHOLDER: &str = "cGxhY2Vob2xkZXJwbGFjZWhvbGRlcjEy";

/// Why a rendering has failed.
pub(super) enum Failure {
    Error(Error),
    Refusal(Refusal),
}

/// A template needs the result of an unstable call.
pub(super) struct Refusal {
    pub call: Rc<UnstableCall>,
    pub template: Arc<str>,
    /// How many templates were rendered before it.
    pub position: usize,
    /// Paths in the values, the likeliest first.
    pub candidates: Vec<Vec<String>>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Refusal {
    /// The error, with the first candidate that gets `render` past the call.
    pub fn explain<T>(
        &self,
        user_values: &Table,
        render: impl Fn(&Table, Rc<Watch>) -> Result<T, Failure>,
    ) -> Error {
        let helps = |path: &&Vec<String>| {
            let mut values = user_values.clone();
            let wrap = |inner, key: &String| Value::from_iter([(key, inner)]);
            if let Value::Object(trial) = path.iter().rfold(PLACEHOLDER.into(), wrap) {
                values::merge_tables(&mut values, trial);
            }
            let watch = Rc::new(Watch {
                texts: vec![PLACEHOLDER.into(), BASE64.encode(PLACEHOLDER.as_bytes())],
                ..Watch::default()
            });
            let gets_past = match render(&values, Rc::clone(&watch)) {
                Ok(_) => true,
                Err(Failure::Refusal(next)) => {
                    next.position >= self.position && !next.call.is(&self.call)
                }
                Err(Failure::Error(_)) => false,
            };
            gets_past && watch.printed.get()
        };
        let value = self
            .candidates
            .iter()
            .find(helps)
            .map(|path| path.join("."));
        self.call
            .error(value.as_deref())
            .while_rendering(&self.template)
    }
}
