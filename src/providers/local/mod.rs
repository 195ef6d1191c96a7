//! Gardener's provider for development, whose machines are pods.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::{MachineClass, Pool};
use crate::delegate::{
    Addon, DelegateFactory, Deployment, Error, HashExtras, Input, WorkerDelegate, images, join,
    unread_fields,
};

const SIDECAR: &str = "europe-docker.pkg.dev/gardener-project/releases/gardener/machine-controller-manager-provider-local:v1.149.3";

pub(super) struct Local;

impl DelegateFactory for Local {
    fn provider_type(&self) -> &'static str {
        "local"
    }

    fn init<'a>(&'a self, input: &'a Input) -> Result<Box<dyn WorkerDelegate + 'a>, Error> {
        Ok(Box::new(Delegate { input }))
    }
}

struct Delegate<'a> {
    input: &'a Input,
}

#[derive(Serialize, Deserialize)]
struct ImageReference {
    image: String,
}

impl Delegate<'_> {
    fn image(&self, pool: &Pool) -> Result<images::Image<ImageReference>, Error> {
        images::select_multi_arch(self.input, pool)
    }
}

impl WorkerDelegate for Delegate<'_> {
    fn machine_deployments(&self, pool: &Pool) -> Result<Vec<Deployment>, Error> {
        let hash = self.input.pool_hash(pool, HashExtras::default())?;
        let region = std::slice::from_ref(&self.input.worker.spec.region);
        let zones = if pool.zones.is_empty() {
            region
        } else {
            &pool.zones
        };
        let mut deployments = self.input.spread(pool, zones, &hash)?;
        // Unlike the clouds, this provider gives each zone the whole of both limits.
        for deployment in &mut deployments {
            deployment.max_surge = pool.max_surge.clone();
            deployment.max_unavailable = pool.max_unavailable.clone();
        }
        Ok(deployments)
    }

    fn machine_class(&self, pool: &Pool, deployment: &Deployment) -> Result<MachineClass, Error> {
        let id = self.input.technical_id();
        let (image, template) = join((
            self.image(pool),
            self.input.node_template(pool, &deployment.zone, None),
        ))?;
        let mut spec = json!({
            "image": image.reference.image,
            "namespace": format!("infra-{id}"),
        });
        for family in &self.input.cluster.shoot().spec.networking.ip_families {
            let key = if family == "IPv6" {
                "ipPoolNameV6"
            } else {
                "ipPoolNameV4"
            };
            spec[key] = format!("shoot-machine-pods-{id}-{}", family.to_lowercase()).into();
        }
        let mut class = MachineClass::new("local", spec);
        class.node_template = template;
        Ok(class)
    }

    fn machine_image(&self, pool: &Pool) -> Result<Value, Error> {
        Ok(self.image(pool)?.status_entry)
    }

    fn addons(&self) -> Result<Vec<Addon>, Error> {
        Addon::nvidia_device_plugin(self.input).map(Vec::from_iter)
    }

    fn unused_fields(&self, pool: &Pool) -> Vec<Error> {
        unread_fields(pool, &[])
    }

    fn mcm_seed_values(&self) -> Value {
        json!({"sidecar": {"image": SIDECAR}})
    }
}
