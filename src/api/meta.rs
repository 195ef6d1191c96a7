//! Reading an object's metadata.

use super::ObjectMeta;

/// Accessors that hide which parts of the metadata are optional.
pub(crate) trait Meta {
    fn name(&self) -> &str;
    fn namespace(&self) -> &str;
    fn label(&self, key: &str) -> Option<&str>;
    fn annotation(&self, key: &str) -> Option<&str>;
    fn has_finalizer(&self, finalizer: &str) -> bool;
    fn is_deleting(&self) -> bool;
    /// The name of its owner of that kind.
    fn owner(&self, kind: &str) -> Option<&str>;
    /// Sets an annotation, or removes it.
    fn annotate(&mut self, key: &str, value: Option<String>);
}

impl Meta for ObjectMeta {
    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or_default()
    }

    fn label(&self, key: &str) -> Option<&str> {
        self.labels.as_ref()?.get(key).map(String::as_str)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.as_ref()?.get(key).map(String::as_str)
    }

    fn has_finalizer(&self, finalizer: &str) -> bool {
        self.finalizers.iter().flatten().any(|f| f == finalizer)
    }

    fn is_deleting(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    fn owner(&self, kind: &str) -> Option<&str> {
        let mut owners = self.owner_references.iter().flatten();
        owners
            .find(|owner| owner.kind == kind)
            .map(|owner| owner.name.as_str())
    }

    fn annotate(&mut self, key: &str, value: Option<String>) {
        match (value, &mut self.annotations) {
            (Some(value), annotations) => annotations
                .get_or_insert_default()
                .insert(key.into(), value),
            (None, annotations) => annotations.as_mut().and_then(|a| a.remove(key)),
        };
    }
}
