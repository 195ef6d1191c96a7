//! What one rendering may spend. It counts work, not time, so a chart fails everywhere or nowhere.

use std::cell::Cell;

use super::{Problem, Value};
use crate::chart::limits::{OUTPUT_BYTES, STEPS, WORK_BYTES};
use crate::yaml::MAX_DEPTH;

/// The bytes that an item of a list or map counts for, besides its text.
pub(super) const ITEM_BYTES: usize = 32;

#[derive(Default)]
pub(in crate::chart) struct Budget {
    steps: Cell<usize>,
    bytes: Cell<usize>,
}

impl Budget {
    pub fn steps(&self, count: usize) -> Result<(), Problem> {
        self.steps.set(self.steps.get().saturating_add(count));
        if self.steps.get() > STEPS {
            return Err(format!(
                "rendering takes more than the limit of {STEPS} steps; look for a runaway loop"
            ));
        }
        Ok(())
    }

    pub fn spend(&self, bytes: usize) -> Result<(), Problem> {
        self.bytes.set(self.bytes.get().saturating_add(bytes));
        if self.bytes.get() > WORK_BYTES {
            let limit = WORK_BYTES >> 20;
            return Err(format!(
                "rendering handles more than the limit of {limit} MiB; look for a runaway loop"
            ));
        }
        Ok(())
    }

    /// Charges for an argument. A text costs a little, since even `eq` may read all of it.
    pub fn pass(&self, value: &Value) -> Result<(), Problem> {
        self.spend(ITEM_BYTES + value.as_string().map_or(0, <[u8]>::len) / 8)
    }

    /// Charges for the result of a function, unless the function only passed it on.
    pub fn keep(&self, value: &Value) -> Result<(), Problem> {
        let Some(length) = value.len().filter(|_| value.is_fresh()) else {
            return Ok(());
        };
        let is_collection = matches!(value, Value::List(_) | Value::Map(_));
        let mut bytes = length.saturating_mul(if is_collection { ITEM_BYTES } else { 1 });
        // A new map has its own copy of each key.
        if let Value::Map(map) = value {
            bytes += map.entries().keys().map(String::len).sum::<usize>();
        }
        fits(bytes)?;
        self.spend(bytes)
    }

    /// Charges for a walk over all of `value`. That fails for a map that holds itself, and for
    /// anything unstable.
    pub fn walk<'a>(&self, value: &'a Value) -> Result<&'a Value, Problem> {
        let mut bytes = 0;
        measure(value, 0, &mut bytes)?;
        self.spend(bytes)?;
        Ok(value)
    }
}

/// Checks the size of a text or list. Call it first where the result can far exceed the input.
pub(super) fn fits(bytes: usize) -> Result<(), Problem> {
    if bytes > OUTPUT_BYTES {
        return Err(format!(
            "the result is larger than the limit of {} MiB; build less at once",
            OUTPUT_BYTES >> 20
        ));
    }
    Ok(())
}

pub(super) fn within_depth(depth: usize) -> Result<(), Problem> {
    if depth > MAX_DEPTH {
        return Err(format!(
            "the value holds itself, or nests deeper than the limit of {MAX_DEPTH} levels"
        ));
    }
    Ok(())
}

fn measure(value: &Value, depth: usize, bytes: &mut usize) -> Result<(), Problem> {
    within_depth(depth)?;
    *bytes += ITEM_BYTES;
    match value.stable()? {
        Value::List(list) => list
            .items()
            .iter()
            .try_for_each(|item| measure(item, depth + 1, bytes))?,
        Value::Map(map) => map.entries().iter().try_for_each(|(key, item)| {
            *bytes += key.len();
            measure(item, depth + 1, bytes)
        })?,
        Value::Object(object) => *bytes += object.text.len(),
        // Each line of a text is indented by its depth when it is written.
        _ => *bytes += value.len().unwrap_or(0) * (1 + depth / 8),
    }
    fits(*bytes)
}
