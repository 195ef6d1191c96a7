//! Reading manifests, and looking into objects held as JSON.

use serde_json::Value;

use crate::{Error, Result};

/// The objects of a YAML stream or a JSON text, with `List`s unpacked.
pub fn parse_yaml(text: &str) -> Result<Vec<Value>> {
    let documents: Vec<Value> = serde_saphyr::from_multiple(text).map_err(Error::invalid)?;
    let unpack = |document: Value| match document["kind"].as_str() {
        Some("List") => document["items"].items().to_vec(),
        _ if document.is_null() => Vec::new(),
        _ => vec![document],
    };
    Ok(documents.into_iter().flat_map(unpack).collect())
}

/// Reads JSON as Go does: what is absent has its zero value.
pub(crate) trait Json {
    fn json(&self) -> &Value;

    fn text(&self) -> &str {
        self.json().as_str().unwrap_or_default()
    }

    fn count(&self) -> i64 {
        self.json().as_i64().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.json().as_array().map_or(&[], Vec::as_slice)
    }

    fn name(&self) -> &str {
        self.json()["metadata"]["name"].text()
    }

    fn namespace(&self) -> &str {
        self.json()["metadata"]["namespace"].text()
    }

    fn uid(&self) -> &str {
        self.json()["metadata"]["uid"].text()
    }

    /// Opaque to clients in general, but a counter on etcd.
    fn version(&self) -> u64 {
        self.json()["metadata"]["resourceVersion"]
            .text()
            .parse()
            .unwrap_or_default()
    }

    fn label(&self, key: &str) -> &str {
        self.json()["metadata"]["labels"][key].text()
    }

    fn annotation(&self, key: &str) -> &str {
        self.json()["metadata"]["annotations"][key].text()
    }

    fn deleting(&self) -> bool {
        !self.json()["metadata"]["deletionTimestamp"].is_null()
    }

    fn finalizers(&self) -> &[Value] {
        self.json()["metadata"]["finalizers"].items()
    }

    fn has_finalizer(&self, finalizer: &str) -> bool {
        self.finalizers().iter().any(|held| held == finalizer)
    }

    /// The UID of the controlling owner.
    fn owner(&self) -> Option<&str> {
        let owners = self.json()["metadata"]["ownerReferences"].items();
        let controller = owners.iter().find(|owner| owner["controller"] == true)?;
        controller["uid"].as_str()
    }

    fn replicas(&self) -> i64 {
        self.json()["spec"]["replicas"].count()
    }

    fn counter(&self, field: &str) -> i64 {
        self.json()["status"][field].count()
    }

    fn condition(&self, kind: &str) -> &Value {
        let conditions = self.json()["status"]["conditions"].items();
        conditions
            .iter()
            .find(|found| found["type"] == kind)
            .unwrap_or(&Value::Null)
    }
}

impl Json for Value {
    fn json(&self) -> &Value {
        self
    }
}
