//! Microsoft Azure, as `gardener-extension-provider-azure` v1.62.1 drives it.
//!
//! - `config` reads a pool's `WorkerConfig`, and `profile` the CloudProfile's own settings.
//! - `infrastructure` finds the resource group, the subnets and the identity.
//! - `deployments` names a pool's deployments, and `hash` says which edits replace machines.
//! - `spec`, with `disks`, `image` and `tags`, builds what MCM's driver needs to create a VM.
//! - `scale_sets` keeps a flexible scale set for each pool of a shoot without zones, and `vms`
//!   lists the shoot's VMs. They call the cloud through `arm`, at the addresses of `endpoints` and
//!   with the keys of `credentials`.
//! - `preflight` finds what the driver or Azure would refuse later.
//! - `unused` names the fields that have no effect.
//! - `error_codes` classifies Azure's messages.

mod arm;
mod config;
mod credentials;
mod deployments;
mod disks;
mod endpoints;
mod error_codes;
mod hash;
mod image;
mod infrastructure;
mod preflight;
mod profile;
mod scale_sets;
mod spec;
mod tags;
mod unused;
mod vms;

use std::sync::Arc;

use serde_json::{Value, json};

use crate::api::{ErrorCode, MachineClass, NodeTemplate, Pool};
use crate::delegate::{
    Addon, CloudView, DelegateFactory, Deployment, Error, Input, MachineDependencies, Network,
    Removal, WorkerDelegate, join,
};
use config::WorkerConfig;
use infrastructure::InfrastructureStatus;
use scale_sets::ScaleSets;

const SIDECAR: &str = "europe-docker.pkg.dev/gardener-project/releases/gardener/machine-controller-manager-provider-azure:v0.21.0";

pub(super) struct Azure {
    scale_sets: ScaleSets,
    vms: vms::Vms,
}

impl Azure {
    /// With the endpoints that the process's environment overrides.
    pub(super) fn from_env() -> Self {
        let overrides = endpoints::Overrides::read(|name| std::env::var(name).ok());
        let session = Arc::new(arm::Session::new(overrides));
        Self {
            scale_sets: ScaleSets(Arc::clone(&session)),
            vms: vms::Vms(session),
        }
    }
}

impl DelegateFactory for Azure {
    fn provider_type(&self) -> &'static str {
        "azure"
    }

    fn init<'a>(&'a self, input: &'a Input) -> Result<Box<dyn WorkerDelegate + 'a>, Error> {
        Ok(Box::new(Delegate { input }))
    }

    fn error_codes(&self, message: &str) -> Vec<ErrorCode> {
        error_codes::WORDS.classify(message)
    }

    fn dependencies(&self) -> Option<&dyn MachineDependencies> {
        Some(&self.scale_sets)
    }

    fn cloud_view(&self) -> Option<&dyn CloudView> {
        Some(&self.vms)
    }
}

struct Delegate<'a> {
    input: &'a Input,
}

impl WorkerDelegate for Delegate<'_> {
    fn machine_deployments(&self, pool: &Pool) -> Result<Vec<Deployment>, Error> {
        deployments::of(self.input, pool)
    }

    fn machine_class(&self, pool: &Pool, deployment: &Deployment) -> Result<MachineClass, Error> {
        let (input, config) = (self.input, WorkerConfig::of(pool)?);
        let zoned = InfrastructureStatus::of(input).is_ok_and(|status| status.zoned);
        let zone = zoned.then_some(deployment.zone.as_str());
        // As in Go, the configuration's template only adds to the pool's.
        let overlay = pool
            .node_template
            .as_ref()
            .and(config.node_template.as_ref());
        let topology = zone.map(|zone| deployments::topology(input, zone));
        let topology = topology.as_deref().unwrap_or(NodeTemplate::NO_ZONE);
        let (spec, template) = join((
            spec::provider_spec(input, pool, &config, zone),
            input.node_template(pool, topology, overlay),
        ))?;
        let mut class = MachineClass::new("Azure", spec);
        class.node_template = template;
        class.label("gardener.cloud/purpose", "machineclass");
        class.label_image(&pool.machine_image);
        Ok(class)
    }

    fn machine_image(&self, pool: &Pool) -> Result<Value, Error> {
        Ok(image::select(self.input, pool)?.0.status_entry)
    }

    fn addons(&self) -> Result<Vec<Addon>, Error> {
        Addon::nvidia_device_plugin(self.input).map(Vec::from_iter)
    }

    fn mcm_seed_values(&self) -> Value {
        let mut values = self.input.sidecar_values(SIDECAR);
        values["sidecar"]["extraArgs"] = json!(["--machine-pv-reattach-timeout=150s"]);
        values
    }

    fn network(&self) -> Result<Option<Network>, Error> {
        let config = self.input.cluster.shoot().infrastructure_config();
        let status = InfrastructureStatus::of(self.input)?;
        Ok(Some(status.network(config)))
    }

    fn preflight(&self) -> Vec<Error> {
        let mut errors = Vec::from_iter(credentials::check_for_driver(self.input).err());
        let of_pool = |pool: &Pool| preflight::errors(self.input, pool);
        errors.extend(
            self.input
                .preflight_pools(preflight::MAX_USER_DATA, of_pool),
        );
        if InfrastructureStatus::of(self.input).is_ok_and(|status| !status.zoned) {
            errors.extend(endpoints::Cloud::of_profile(self.input).err());
        }
        errors
    }

    fn unused_fields(&self, pool: &Pool) -> Vec<Error> {
        unused::fields(self.input, pool)
    }

    fn veto_removal(&self, removal: Removal<'_>) -> Result<(), Error> {
        removal.needs(credentials::check_for_driver(self.input))
    }
}
