//! Google Compute Engine, as `gardener-extension-provider-gcp` v1.54.1 drives it. It calls no cloud.
//!
//! - `config` reads a pool's `WorkerConfig`. `validation` refuses what the driver would refuse, and
//!   `advice` warns of the rest.
//! - `infrastructure` finds the subnet and the service account.
//! - `spec`, with `disks` and `labels`, builds what MCM's driver needs to create an instance.
//! - `unused` names the fields that have no effect.
//! - `hash` says which edits replace machines.
//! - `credentials` checks what the driver signs in with.
//! - `error_codes` classifies the messages of failed machines.

mod advice;
mod config;
mod credentials;
mod disks;
mod error_codes;
mod hash;
mod infrastructure;
mod labels;
mod spec;
mod unused;
mod validation;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::{ErrorCode, MachineClass, Pool};
use crate::delegate::{
    Addon, DelegateFactory, Deployment, Error, Input, Network, Removal, WorkerDelegate, images,
    join,
};

use infrastructure::InfrastructureStatus;

const SIDECAR: &str = "europe-docker.pkg.dev/gardener-project/releases/gardener/machine-controller-manager-provider-gcp:v0.28.1";

/// The label that holds a node's zone.
///
/// The CSI driver binds volumes to nodes by it, so the autoscaler must know it before a node exists.
const ZONE_LABEL: &str = "topology.gke.io/zone";

pub(super) struct Gcp;

impl DelegateFactory for Gcp {
    fn provider_type(&self) -> &'static str {
        "gcp"
    }

    fn init<'a>(&'a self, input: &'a Input) -> Result<Box<dyn WorkerDelegate + 'a>, Error> {
        Ok(Box::new(Delegate { input }))
    }

    fn error_codes(&self, message: &str) -> Vec<ErrorCode> {
        error_codes::classify(message)
    }
}

struct Delegate<'a> {
    input: &'a Input,
}

#[derive(Serialize, Deserialize)]
struct ImageReference {
    image: String,
}

impl WorkerDelegate for Delegate<'_> {
    fn machine_deployments(&self, pool: &Pool) -> Result<Vec<Deployment>, Error> {
        let extras = hash::extras(self.input, pool, &validation::worker_config(pool)?)?;
        let hash = self.input.pool_hash(pool, extras)?;
        let mut deployments = self.input.spread(pool, &pool.zones, &hash)?;
        for Deployment {
            node_labels, zone, ..
        } in &mut deployments
        {
            node_labels.insert(ZONE_LABEL.into(), zone.clone());
        }
        Ok(deployments)
    }

    fn machine_class(&self, pool: &Pool, deployment: &Deployment) -> Result<MachineClass, Error> {
        let image = images::select::<ImageReference>(self.input, pool);
        // Without an image the class is still built, for its own findings.
        let name = image.as_ref().map_or("", |image| &image.reference.image);
        let class = spec::class(self.input, pool, &deployment.zone, name);
        join((image, class)).map(|(_, class)| class)
    }

    fn machine_image(&self, pool: &Pool) -> Result<Value, Error> {
        Ok(images::select::<ImageReference>(self.input, pool)?.status_entry)
    }

    fn mcm_seed_values(&self) -> Value {
        self.input.sidecar_values(SIDECAR)
    }

    fn addons(&self) -> Result<Vec<Addon>, Error> {
        // Not decoded, so that a slip elsewhere in the configuration removes no plugin.
        let attaches = |pool: &Pool| pool.provider_config.iter().any(|c| c["gpu"].is_object());
        Addon::nvidia_device_plugin_with(self.input, attaches).map(Vec::from_iter)
    }

    fn network(&self) -> Result<Option<Network>, Error> {
        let status: InfrastructureStatus = self.input.infrastructure_status()?;
        let config = self.input.cluster.shoot().infrastructure_config();
        Ok(Some(status.network(config)))
    }

    fn preflight(&self) -> Vec<Error> {
        Vec::from_iter(credentials::check(self.input).err())
    }

    fn advice(&self, pool: &Pool) -> Vec<Error> {
        let config = validation::worker_config(pool);
        config.map_or(Vec::new(), |config| advice::of(self.input, pool, &config))
    }

    fn unused_fields(&self, pool: &Pool) -> Vec<Error> {
        unused::fields(pool, &validation::worker_config(pool).unwrap_or_default())
    }

    fn veto_removal(&self, removal: Removal<'_>) -> Result<(), Error> {
        removal.needs(credentials::check(self.input))
    }
}
