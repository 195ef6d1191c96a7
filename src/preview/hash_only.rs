//! A provider cut down to its deployments and hashes, which need no image and no infrastructure.

use serde_json::Value;

use crate::api::{MachineClass, NodeTemplate, Pool};
use crate::delegate::{
    DelegateFactory, Deployment, Error, HashExtras, HashItem, Input, VersionReq, WorkerDelegate,
};

/// The fields beyond gardenlet's own that are assumed to replace an unknown provider's machines.
pub(super) const ASSUMED_FIELDS: [&str; 3] = ["volume.encrypted", "dataVolumes", "providerConfig"];

/// Without a provider inside, it behaves as most do.
pub(super) struct HashOnlyProvider<'a>(pub(super) Option<&'a dyn DelegateFactory>);

impl DelegateFactory for HashOnlyProvider<'_> {
    fn provider_type(&self) -> &str {
        self.0.map_or("", DelegateFactory::provider_type)
    }

    fn kubernetes_versions(&self) -> VersionReq {
        self.0
            .map_or(VersionReq::STAR, DelegateFactory::kubernetes_versions)
    }

    fn machine_class_kind(&self) -> &'static str {
        self.0
            .map_or("MachineClass", DelegateFactory::machine_class_kind)
    }

    fn init<'a>(&'a self, input: &'a Input) -> Result<Box<dyn WorkerDelegate + 'a>, Error> {
        let provider = self.0.map(|p| p.init(input)).transpose()?;
        Ok(Box::new(Delegate { input, provider }))
    }
}

struct Delegate<'a> {
    input: &'a Input,
    provider: Option<Box<dyn WorkerDelegate + 'a>>,
}

impl WorkerDelegate for Delegate<'_> {
    fn machine_deployments(&self, pool: &Pool) -> Result<Vec<Deployment>, Error> {
        if let Some(provider) = &self.provider {
            return provider.machine_deployments(pool);
        }
        let [encrypted, data_volumes, config] = ASSUMED_FIELDS;
        let volume = pool.volume.as_ref().and_then(|volume| volume.encrypted);
        let mut items = Vec::from_iter(volume.map(|on| HashItem::new(encrypted, on)));
        for volume in &pool.data_volumes {
            let field = format!("{data_volumes}[{}]", volume.name);
            items.push(HashItem::new(field, serde_json::json!(volume)));
        }
        if let Some(value) = &pool.provider_config {
            items.push(HashItem::new(config, value));
        }
        let mut extras = HashExtras::default();
        extras.v2.clone_from(&items);
        extras.in_place = items;

        let region = std::slice::from_ref(&self.input.worker.spec.region);
        let zones = if pool.zones.is_empty() {
            region
        } else {
            &pool.zones
        };
        self.input
            .spread(pool, zones, &self.input.pool_hash(pool, extras)?)
    }

    fn machine_class(&self, _: &Pool, deployment: &Deployment) -> Result<MachineClass, Error> {
        Ok(MachineClass {
            node_template: Some(NodeTemplate {
                zone: deployment.zone.clone(),
                ..NodeTemplate::default()
            }),
            ..MachineClass::default()
        })
    }

    fn machine_image(&self, _: &Pool) -> Result<Value, Error> {
        Ok(Value::Null)
    }

    fn unused_fields(&self, pool: &Pool) -> Vec<Error> {
        let provider = self.provider.as_ref();
        provider.map_or_else(Vec::new, |provider| provider.unused_fields(pool))
    }

    fn mcm_seed_values(&self) -> Value {
        Value::Null
    }
}
