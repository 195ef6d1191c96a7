//! Google Compute Engine, as `gardener-extension-provider-gcp` v1.54.1 drives it. It calls no cloud.
//!
//! - `config` reads a pool's `WorkerConfig`. `validation` refuses what the driver would refuse, and
//!   `advice` warns of the rest.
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

mod labels;
mod spec;
mod unused;
mod validation;

use serde_json::Value;

use crate::api::{ErrorCode, MachineClass, Pool};
use crate::delegate::{
    Addon, DelegateFactory, Deployment, Error, Input, Network, Removal, WorkerDelegate, images,
};
use spec::ImageReference;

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

impl WorkerDelegate for Delegate<'_> {
    fn machine_deployments(&self, pool: &Pool) -> Result<Vec<Deployment>, Error> {
        let extras = hash::extras(self.input, pool, &validation::worker_config(pool)?)?;
        self.input.zonal_deployments(pool, extras, &[ZONE_LABEL])
    }

    fn machine_class(&self, pool: &Pool, deployment: &Deployment) -> Result<MachineClass, Error> {
        spec::class(self.input, pool, &deployment.zone)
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
        let status = self.input.infrastructure()?;
        // A VPC has no range, and its one subnet for nodes spans the region.
        let mut network = Network::new(status.text("networks.vpc.name").unwrap_or_default(), None);
        if let Ok(subnet) = status.for_nodes("networks.subnets", "name") {
            let range = self.input.cluster.shoot().workers_network();
            network.add_subnet(subnet, None, range.map(Into::into));
        }
        Ok(Some(network))
    }

    fn preflight(&self) -> Vec<Error> {
        let mut errors = Vec::from_iter(credentials::check(self.input).err());
        errors.extend(spec::preflight(self.input));
        errors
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
