//! One write to the API server, with its reason.

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use crate::api::{Kind, Meta, ObjectMeta, Secret};

/// Changes in order. Those of one stage may be sent together, once the stage before has landed.
pub(crate) type Stages = Vec<Vec<Change>>;

/// One write to an object in the Worker's namespace.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    pub(crate) verb: Verb,
    pub(crate) reason: String,
    /// The pool whose later writes are skipped if this one fails. `None` stands for all pools.
    pub(crate) pool: Option<String>,
    /// The Events to record once the write has landed.
    pub(crate) events: Vec<Event>,
    /// The category of its cause, if the write starts a roll.
    pub(crate) roll: Option<&'static str>,
}

#[derive(Clone)]
pub(crate) enum Verb {
    /// Any object but a Secret. It is text, which takes less memory than a tree.
    Create(Box<RawValue>),
    /// It patches a Secret that exists. The zones of a pool share their user data until it is sent.
    CreateSecret(Box<Secret>),
    /// A JSON merge patch.
    Patch(Value),
    /// The same for the `status` subresource.
    PatchStatus(Value),
    /// `uid` and `version` are the preconditions of the deletion.
    Delete {
        uid: Option<String>,
        version: Option<String>,
    },
}

/// Leaves out the body, which may be a Secret.
impl std::fmt::Debug for Verb {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl Verb {
    /// A deletion without preconditions.
    pub(crate) const DELETE: Self = Self::Delete {
        uid: None,
        version: None,
    };

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Create(_) | Self::CreateSecret(_) => "create",
            Self::Patch(_) => "patch",
            Self::PatchStatus(_) => "patch the status of",
            Self::Delete { .. } => "delete",
        }
    }
}

/// The content of an Event on the Worker.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Event {
    pub(crate) warning: bool,
    pub(crate) reason: &'static str,
    pub(crate) text: String,
}

impl Change {
    pub(crate) fn new(kind: Kind, name: &str, verb: Verb, reason: impl Into<String>) -> Self {
        Self {
            kind,
            name: name.into(),
            verb,
            reason: reason.into(),
            pool: None,
            events: Vec::new(),
            roll: None,
        }
    }

    pub(crate) fn create(kind: Kind, name: &str, object: &impl Serialize, reason: &str) -> Self {
        // Only a map whose keys are no text would fail, and the server would refuse the null.
        let text = to_raw_value(&kind.tagged(object)).unwrap_or_default();
        Self::new(kind, name, Verb::Create(text), reason)
    }

    /// The patch from `live` to `next`, if they differ. It conflicts if the object has changed.
    pub(crate) fn patch<T: Serialize + PartialEq>(
        kind: Kind,
        metadata: &ObjectMeta,
        (live, next): (&T, &T),
        reason: impl Into<String>,
    ) -> Option<Self> {
        if live == next {
            return None;
        }
        let patch = merge_patch(&json!(live), &json!(next))?;
        Some(Self::patch_unchanged(kind, metadata, patch, reason))
    }

    pub(crate) fn delete(kind: Kind, metadata: &ObjectMeta, reason: &str) -> Self {
        let (uid, version) = (metadata.uid.clone(), None);
        Self::new(kind, metadata.name(), Verb::Delete { uid, version }, reason)
    }

    /// A deletion that conflicts if the object has changed since it was read.
    pub(crate) fn delete_unchanged(kind: Kind, metadata: &ObjectMeta, reason: String) -> Self {
        let verb = Verb::Delete {
            uid: metadata.uid.clone(),
            version: metadata.resource_version.clone(),
        };
        Self::new(kind, metadata.name(), verb, reason)
    }

    /// A merge patch that conflicts if the object has changed since it was read.
    pub(crate) fn patch_unchanged(
        kind: Kind,
        metadata: &ObjectMeta,
        mut patch: Value,
        reason: impl Into<String>,
    ) -> Self {
        patch["metadata"]["resourceVersion"] = json!(metadata.resource_version);
        Self::new(kind, metadata.name(), Verb::Patch(patch), reason)
    }

    pub(crate) fn edits_deployment_spec(&self) -> bool {
        self.kind == Kind::MACHINE_DEPLOYMENT
            && matches!(&self.verb, Verb::Patch(patch) if patch.get("spec").is_some())
    }

    pub(crate) fn of_pool(mut self, pool: &str) -> Self {
        self.pool = Some(pool.into());
        self
    }
}

/// The JSON merge patch that turns `old` into `new`, if they differ. Null counts as absent.
pub(crate) fn merge_patch(old: &Value, new: &Value) -> Option<Value> {
    let (Value::Object(old), Value::Object(new)) = (old, new) else {
        return (old != new).then(|| new.clone());
    };
    let removed = old
        .iter()
        .filter(|(key, value)| !value.is_null() && !new.contains_key(*key));
    let mut patch: Map<String, Value> =
        removed.map(|(key, _)| (key.clone(), Value::Null)).collect();
    for (key, value) in new {
        let inner = merge_patch(old.get(key).unwrap_or(&Value::Null), value);
        patch.extend(inner.map(|inner| (key.clone(), inner)));
    }
    (!patch.is_empty()).then_some(patch.into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_merge_patch_holds_only_what_differs() {
        for (old, new, patch) in [
            (json!({"a": 1}), json!({"a": 1, "b": null}), None),
            (
                json!({"a": 1, "b": 2}),
                json!({"a": 1}),
                Some(json!({"b": null})),
            ),
            (
                json!({"a": {"x": 1, "y": 1}}),
                json!({"a": {"x": 1, "y": 2}}),
                Some(json!({"a": {"y": 2}})),
            ),
            (
                json!({"a": [1, 2]}),
                json!({"a": [1]}),
                Some(json!({"a": [1]})),
            ),
            (json!({}), json!({"a": {}}), Some(json!({"a": {}}))),
        ] {
            assert_eq!(super::merge_patch(&old, &new), patch);
        }
    }
}
