//! The provider alone, on edits of the first pool of its example.

mod classes;
mod hashes;
mod recorded;

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::Aws;
use crate::api::MachineClass;
use crate::delegate::{DelegateFactory, Input};

#[derive(Clone)]
struct Example {
    worker: Value,
    cluster: Value,
}

impl Example {
    fn new() -> Self {
        static EXAMPLE: LazyLock<Example> = LazyLock::new(|| {
            let text = include_bytes!("../../../../manifests/examples/aws.yaml");
            let documents = crate::yaml::read("aws.yaml", text).unwrap();
            let find = |kind| documents.iter().find(|d| d.value["kind"] == kind).unwrap();
            Example {
                worker: find("Worker").value.clone(),
                cluster: find("Cluster").value.clone(),
            }
        });
        EXAMPLE.clone()
    }

    /// Replaces fields of the pool. Null removes one.
    fn pool(mut self, fields: &Value) -> Self {
        let pool = self.worker["spec"]["pools"][0].as_object_mut().unwrap();
        pool.extend(fields.as_object().unwrap().clone());
        pool.retain(|_, value| !value.is_null());
        self
    }

    fn config(self, config: &Value) -> Self {
        self.pool(&json!({"providerConfig": config}))
    }

    fn shoot(&mut self) -> &mut Value {
        &mut self.cluster["spec"]["shoot"]
    }

    fn profile(&mut self) -> &mut Value {
        &mut self.cluster["spec"]["cloudProfile"]["spec"]
    }

    fn input(&self) -> Input {
        Input::new(
            serde_json::from_value(self.worker.clone()).unwrap(),
            serde_json::from_value(self.cluster.clone()).unwrap(),
        )
    }

    /// The hash, and the class of the first zone.
    fn generate(&self) -> Result<(String, MachineClass), String> {
        let input = self.input();
        let (delegate, pool) = (Aws.init(&input).unwrap(), &input.worker.spec.pools[0]);
        let generated = delegate.machine_deployments(pool).and_then(|zones| {
            let hash = zones[0].class_name.rsplit('-').next().unwrap();
            Ok((hash.to_owned(), delegate.machine_class(pool, &zones[0])?))
        });
        generated.map_err(|error| error.to_string())
    }

    fn hash(&self) -> String {
        self.generate().unwrap().0
    }

    fn class(&self) -> MachineClass {
        self.generate().unwrap().1
    }
}
