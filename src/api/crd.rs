//! The CRDs, generated from the types.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::machine::{Machine, MachineDeployment, MachineSet};
use super::rollout::RolloutPolicy;
use super::storage::StorageCluster;
use super::{Cluster, Kind, MachineClass, ManagedResource, Worker};

/// A column of `kubectl get`: its heading, type and JSON path.
type Column = (&'static str, &'static str, &'static str);

/// The definitions that a cluster without Gardener needs. A seed has upstream's already.
pub fn custom_resource_definitions() -> Vec<Value> {
    let counters: &[Column] = &[
        ("Desired", "integer", ".spec.replicas"),
        ("Current", "integer", ".status.replicas"),
        ("Available", "integer", ".status.availableReplicas"),
    ];
    let worker: &[Column] = &[
        ("Type", "string", ".spec.type"),
        ("Region", "string", ".spec.region"),
        ("Status", "string", ".status.lastOperation.state"),
        ("Progress", "integer", ".status.lastOperation.progress"),
    ];
    let machine: &[Column] = &[
        ("Status", "string", ".status.currentStatus.phase"),
        ("Node", "string", ".metadata.labels.node"),
    ];
    let status = json!({"status": {}});
    let scale = json!({
        "status": {},
        "scale": {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"},
    });
    let none = json!({});
    vec![
        definition::<Worker>(&Kind::WORKER, &status, worker),
        definition::<Cluster>(&Kind::CLUSTER, &none, &[]),
        definition::<ManagedResource>(&Kind::MANAGED_RESOURCE, &status, &[]),
        definition::<MachineClass>(&Kind::MACHINE_CLASS, &none, &[]),
        definition::<MachineDeployment>(&Kind::MACHINE_DEPLOYMENT, &scale, counters),
        definition::<MachineSet>(&Kind::MACHINE_SET, &scale, counters),
        definition::<Machine>(&Kind::MACHINE, &status, machine),
    ]
}

/// The definition that `run --storage` needs, in a seed too.
pub fn storage_cluster_definition() -> Value {
    let columns: &[Column] = &[
        ("Driver", "string", ".spec.driver"),
        ("Pool", "string", ".spec.pool"),
        ("State", "string", ".status.state"),
    ];
    own_definition::<StorageCluster>(&Kind::STORAGE_CLUSTER, columns)
}

/// The definition of the policies that pace the rolls of a seed.
pub fn rollout_policy_definition() -> Value {
    let columns: &[Column] = &[
        ("Paused", "boolean", ".spec.paused"),
        ("Limit", "integer", ".status.limit"),
        ("Rolling", "integer", ".status.rollingShoots"),
        ("Waiting", "integer", ".status.waitingShoots"),
        ("Halted", "integer", ".status.haltedImages"),
        ("Error", "string", ".status.error"),
    ];
    own_definition::<RolloutPolicy>(&Kind::ROLLOUT_POLICY, columns)
}

fn own_definition<T: JsonSchema>(kind: &Kind, columns: &[Column]) -> Value {
    let mut crd = definition::<T>(kind, &json!({"status": {}}), columns);
    refuse_unknown_fields(&mut crd["spec"]["versions"][0]);
    // Deleting the definition would delete every object of it.
    crd["metadata"]["annotations"] =
        json!({"helm.sh/resource-policy": "keep", "resources.gardener.cloud/keep-object": "true"});
    crd
}

/// A resource of our own has only the fields of its type, so kubectl can point out a typo.
fn refuse_unknown_fields(schema: &mut Value) {
    if let Some(fields) = schema.as_object_mut() {
        fields.remove("x-kubernetes-preserve-unknown-fields");
        fields.values_mut().for_each(refuse_unknown_fields);
    }
}

/// The JSON schema of `T`, without references. `x-partial` marks an object with further fields.
pub(crate) fn schema_of<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft07();
    settings.inline_subschemas = true;
    settings
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

fn definition<T: JsonSchema>(kind: &Kind, subresources: &Value, columns: &[Column]) -> Value {
    let (group, version) = kind.group_version();
    let columns: Vec<Value> = columns
        .iter()
        .chain([&("Age", "date", ".metadata.creationTimestamp")])
        .map(|(name, type_, path)| json!({"name": name, "type": type_, "jsonPath": path}))
        .collect();
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": kind.crd_name()},
        "spec": {
            "group": group,
            "names": {"kind": kind.name, "plural": kind.plural},
            "scope": if kind.namespaced { "Namespaced" } else { "Cluster" },
            "versions": [{
                "name": version,
                "served": true,
                "storage": true,
                "subresources": subresources,
                "additionalPrinterColumns": columns,
                "schema": {"openAPIV3Schema": structural(&schema_of::<T>())},
            }],
        },
    })
}

/// Reduces a schema to the subset that the API server accepts. Objects keep unknown fields,
/// because other controllers write more of these resources than our types describe.
fn structural(schema: &Value) -> Value {
    // An optional value is "the value or null", and an enum is a choice of strings.
    let choices = schema.get("anyOf").or_else(|| schema.get("oneOf"));
    let mut out = match choices.and_then(|choices| choices.get(0)).map(structural) {
        Some(Value::Object(first)) => first,
        _ => Map::new(),
    };
    for key in [
        "description",
        "required",
        "x-kubernetes-int-or-string",
        "x-kubernetes-validations",
    ] {
        out.extend(schema.get(key).map(|value| (key.into(), value.clone())));
    }
    let type_ = schema.get("type").map(|t| t.get(0).unwrap_or(t));
    out.extend(type_.map(|type_| ("type".into(), type_.clone())));
    if let Some(format) = schema.get("format").and_then(Value::as_str)
        && matches!(format, "byte" | "date-time" | "int32" | "int64")
    {
        out.insert("format".into(), format.into());
    }
    for key in ["items", "additionalProperties"] {
        out.extend(schema.get(key).map(|inner| (key.into(), structural(inner))));
    }
    if let Some(properties) = schema.get("properties").and_then(Value::as_object) {
        let properties = properties.iter().map(|(k, v)| (k.clone(), structural(v)));
        out.insert("properties".into(), properties.collect());
    }
    if out.contains_key("x-kubernetes-int-or-string") {
        out.remove("type");
    } else if out.entry("type").or_insert("object".into()) == "object"
        && !out.contains_key("additionalProperties")
    {
        out.insert("x-kubernetes-preserve-unknown-fields".into(), true.into());
    }
    out.into()
}
