//! Reading an object's metadata.

use std::borrow::Cow;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, IgnoredAny, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use serde_json::Value;
use serde_json::value::RawValue;

use super::ObjectMeta;

/// Accessors that hide which parts of the metadata are optional.
pub(crate) trait Meta {
    fn name(&self) -> &str;
    fn namespace(&self) -> &str;
    fn label(&self, key: &str) -> Option<&str>;
    fn annotation(&self, key: &str) -> Option<&str>;
    /// The items of an annotation that is a list with commas.
    fn listed(&self, key: &str) -> impl Iterator<Item = &str> {
        let items = self.annotation(key).unwrap_or_default().split(',');
        items.map(str::trim).filter(|item| !item.is_empty())
    }
    /// Whether an annotation is true, in a spelling of Go's `strconv.ParseBool`.
    fn is_true(&self, key: &str) -> bool {
        let value = self.annotation(key).map(str::trim);
        matches!(value, Some("1" | "t" | "T" | "true" | "TRUE" | "True"))
    }
    fn has_finalizer(&self, finalizer: &str) -> bool;
    fn has_mcm_finalizer(&self) -> bool {
        (super::names::MCM_FINALIZERS.iter()).any(|finalizer| self.has_finalizer(finalizer))
    }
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

/// Decodes metadata without its `managedFields`, which are half of an object and rarely needed.
pub(crate) fn metadata<'de, D: Deserializer<'de>>(source: D) -> Result<ObjectMeta, D::Error> {
    source.deserialize_map(MetadataVisitor)
}

struct MetadataVisitor;

impl<'de> Visitor<'de> for MetadataVisitor {
    type Value = ObjectMeta;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("ObjectMeta")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<ObjectMeta, A::Error> {
        ObjectMeta::deserialize(MapAccessDeserializer::new(Unmanaged(fields)))
    }
}

struct Unmanaged<A>(A);

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Unmanaged<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        #[derive(Deserialize)]
        #[serde(transparent)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
        while let Some(Key(key)) = self.0.next_key()? {
            if key != "managedFields" {
                return seed.deserialize(key.into_deserializer()).map(Some);
            }
            self.0.next_value::<IgnoredAny>()?;
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.0.next_value_seed(seed)
    }
}

/// The `metadata.managedFields` of an object's JSON text, or null. [`metadata`] leaves them out.
pub(crate) fn managed_fields(object: &RawValue) -> Value {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Metadata {
        managed_fields: Value,
    }
    #[derive(Deserialize)]
    struct Object {
        metadata: Metadata,
    }
    let object = serde_json::from_str::<Object>(object.get());
    object.map_or(Value::Null, |object| object.metadata.managed_fields)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn keeps_all_metadata_but_the_managed_fields() {
        let kept = json!({"labels": {"managedFields": "a label"}, "name": "one"});
        let mut sent = kept.clone();
        sent["managedFields"] = json!([{"manager": "kubectl"}]);
        assert_eq!(json!(super::metadata(sent).unwrap()), kept);
    }
}
