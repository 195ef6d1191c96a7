//! What a planner returns.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::goal::Next;
use crate::api::{Kind, Meta, ObjectMeta};

/// The writes of one pass, and what follows them.
#[derive(Debug)]
pub(crate) struct Plan {
    /// The replicas that MCM must have before the writes. `None` leaves it as it is.
    pub(crate) mcm_replicas: Option<i32>,
    /// The changes of a stage may be sent together, once those of the stage before have landed.
    pub(crate) stages: Vec<Vec<Change>>,
    pub(crate) next: Next,
}

/// One write to an object in the Worker's namespace.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    pub(crate) action: Action,
    pub(crate) reason: String,
    /// If the write fails, only the later writes of this pool are held back. Without one, all are.
    pub(crate) pool: Option<String>,
    /// For the shoot's owner, once the write has landed.
    pub(crate) notices: Vec<Notice>,
    /// The category of its cause, if the write starts a roll.
    pub(crate) roll: Option<&'static str>,
}

#[derive(Clone)]
pub(crate) enum Action {
    Create(Value),
    /// A JSON merge patch.
    Patch(Value),
    Delete {
        uid: Option<String>,
    },
}

/// Leaves out the body, which may be a Secret.
impl std::fmt::Debug for Action {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.verb())
    }
}

impl Action {
    pub(crate) fn verb(&self) -> &'static str {
        match self {
            Self::Create(_) => "create",
            Self::Patch(_) => "patch",
            Self::Delete { .. } => "delete",
        }
    }
}

/// The content of an Event on the Worker.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Notice {
    pub(crate) warning: bool,
    pub(crate) reason: &'static str,
    pub(crate) text: String,
}

impl Change {
    pub(crate) fn new(kind: Kind, name: &str, action: Action, reason: impl Into<String>) -> Self {
        Self {
            kind,
            name: name.into(),
            action,
            reason: reason.into(),
            pool: None,
            notices: Vec::new(),
            roll: None,
        }
    }

    pub(crate) fn create(kind: Kind, name: &str, object: &impl Serialize, reason: &str) -> Self {
        let action = Action::Create(kind.manifest(object));
        Self::new(kind, name, action, reason)
    }

    /// The patch from `live` to `next`, which holds only against the version that was read.
    pub(crate) fn patch<T: Serialize + PartialEq>(
        kind: Kind,
        metadata: &ObjectMeta,
        (live, next): (&T, &T),
        reason: impl Into<String>,
    ) -> Option<Self> {
        if live == next {
            return None;
        }
        let mut patch = merge_patch(&json!(live), &json!(next))?;
        patch["metadata"]["resourceVersion"] = json!(metadata.resource_version);
        Some(Self::new(
            kind,
            metadata.name(),
            Action::Patch(patch),
            reason,
        ))
    }

    pub(crate) fn delete(kind: Kind, metadata: &ObjectMeta, reason: &str) -> Self {
        Self::new(
            kind,
            metadata.name(),
            Action::Delete {
                uid: metadata.uid.clone(),
            },
            reason,
        )
    }

    pub(crate) fn edits_deployment_spec(&self) -> bool {
        self.kind == Kind::MACHINE_DEPLOYMENT
            && matches!(&self.action, Action::Patch(patch) if patch.get("spec").is_some())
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
