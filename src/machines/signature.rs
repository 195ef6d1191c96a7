//! How a `machines` command signs what it is about to delete, so that the history can name it.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::api::{Meta, ObjectMeta, names};

/// An older signature is of a command that was interrupted, and explains nothing.
const VALID: SignedDuration = SignedDuration::from_mins(5);

/// The patch that signs an object. It holds only against that `version`.
pub(crate) fn patch(command: &str, now: Timestamp, version: Option<&str>) -> Value {
    let annotations = json!({names::DELETED_BY_COMMAND: format!("{command} at {now:.0}")});
    json!({"metadata": {"annotations": annotations, "resourceVersion": version}})
}

/// The command that has deleted the object, if one has.
pub(crate) fn command(object: &ObjectMeta) -> Option<&str> {
    let (command, time) = object
        .annotation(names::DELETED_BY_COMMAND)?
        .split_once(" at ")?;
    let age = object
        .deletion_timestamp
        .as_ref()?
        .0
        .duration_since(time.parse().ok()?);
    (age.abs() < VALID).then_some(command)
}
