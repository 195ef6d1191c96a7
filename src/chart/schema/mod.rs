//! Checks values against `values.schema.json`. References must stay inside the file.

mod dialect;
mod message;
mod work;

use jsonschema::Validator;
use serde_json::{Number, Value};

use super::Error;
use super::values::replace_numbers;
use crate::yaml;

/// The stack for the validator, which recurses into values and through references.
const STACK_BYTES: usize = 32 << 20;
const UNBOUNDED: &str =
    "checking passes the limit on depth or steps; look for a `$ref` that leads to itself";

pub(super) struct Schema {
    file: String,
    root: Value,
    /// As in Helm, a malformed schema does not matter in a subchart that is switched off.
    validator: Result<Validator, String>,
}

impl Schema {
    pub fn read(file: String, bytes: &[u8]) -> Result<Self, Error> {
        let text = yaml::decode(&file, bytes).map_err(Error::yaml)?;
        // Helm takes an empty file for no schema.
        let root = serde_json::from_str(if text.is_empty() { "true" } else { &text });
        let mut root =
            root.map_err(|e| Error::at_line(&file, e.line(), format!("invalid JSON: {e}")))?;
        let validator = stacker::grow(STACK_BYTES, || dialect::compile(&mut root));
        let validator = validator.map_err(|error| message::of_schema(&error));
        Ok(Self {
            file,
            root,
            validator,
        })
    }

    /// Checks a chart's values, which the user sets under `path`, such as `.subchart`.
    pub fn check(&self, values: &Value, path: &str) -> Result<(), Error> {
        let refuse = |problem: &str| Error::chart(&self.file, problem);
        let validator = self.validator.as_ref().map_err(|problem| refuse(problem))?;
        if !work::is_bounded(&self.root, values).map_err(|error| refuse(&error.to_string()))? {
            return Err(refuse(UNBOUNDED));
        }
        let mut values = values.clone();
        replace_numbers(&mut values, whole_as_integer);
        stacker::grow(STACK_BYTES, || {
            if validator.is_valid(&values) {
                return Ok(());
            }
            let problems = message::of_values(validator.iter_errors(&values), path);
            Err(Error::Values(format!("{problems} (see {})", self.file)))
        })
    }
}

/// Turns a whole float into an integer. Values hold only floats, and in draft 4 `2.0` is no integer.
fn whole_as_integer(number: &Number) -> Value {
    let float = number.as_f64().filter(|_| number.is_f64());
    float
        .and_then(yaml::float_to_json)
        .unwrap_or_else(|| number.clone().into())
}
