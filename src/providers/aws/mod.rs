//! Amazon EC2, as `gardener-extension-provider-aws` v1.73.0 drives it.
//!
//! - `config` reads a pool's `WorkerConfig`, and `validation` checks its values.
//! - `spec`, with `disks` and `network`, builds what MCM's driver needs to launch an instance.
//! - `preflight` finds what the driver or EC2 would refuse later.
//! - `unused` names the fields that have no effect.
//! - `hash` says which edits replace machines.
//! - `credentials` checks the keys that the driver signs in with.
//! - `cloud` alone calls AWS, for the commands' `--cloud`.
//! - `error_codes` classifies the messages of failed machines.

mod cloud;
mod config;
mod credentials;
mod disks;
mod error_codes;
mod hash;
mod network;
mod preflight;
mod spec;
#[cfg(test)]
mod tests;
mod unused;
mod validation;

use serde_json::Value;

use crate::api::{ErrorCode, MachineClass, Pool};
use crate::delegate::{
    Addon, CloudView, DelegateFactory, Deployment, Error, Input, Network, Removal, WorkerDelegate,
    images, join,
};
use spec::ImageReference;

const SIDECAR: &str = "europe-docker.pkg.dev/gardener-project/releases/gardener/machine-controller-manager-provider-aws:v0.28.1";

/// The labels that hold a node's zone. Older EBS volumes select nodes by the first.
const ZONE_LABELS: [&str; 2] = [
    "topology.ebs.csi.aws.com/zone",
    "topology.kubernetes.io/zone",
];

pub(super) struct Aws;

impl DelegateFactory for Aws {
    fn provider_type(&self) -> &'static str {
        "aws"
    }

    fn init<'a>(&'a self, input: &'a Input) -> Result<Box<dyn WorkerDelegate + 'a>, Error> {
        Ok(Box::new(Delegate { input }))
    }

    fn error_codes(&self, message: &str) -> Vec<ErrorCode> {
        error_codes::WORDS.classify(message)
    }

    fn cloud_view(&self) -> Option<&dyn CloudView> {
        Some(&cloud::View)
    }
}

struct Delegate<'a> {
    input: &'a Input,
}

impl WorkerDelegate for Delegate<'_> {
    fn machine_deployments(&self, pool: &Pool) -> Result<Vec<Deployment>, Error> {
        let extras = hash::extras(self.input, pool, &validation::worker_config(pool)?)?;
        self.input.zonal_deployments(pool, extras, &ZONE_LABELS)
    }

    fn machine_class(&self, pool: &Pool, deployment: &Deployment) -> Result<MachineClass, Error> {
        let (input, zone) = (self.input, &deployment.zone);
        let config = validation::worker_config(pool)?;
        let (spec, template) = join((
            spec::provider_spec(input, pool, &config, zone),
            input.node_template(pool, zone, config.node_template.as_ref()),
        ))?;
        let mut class = MachineClass::new("AWS", spec);
        // Go sends an empty template for a pool without one, which the CRD refuses.
        class.node_template = template;
        class.label("failure-domain.beta.kubernetes.io/zone", zone);
        class.label_image(&pool.machine_image);
        Ok(class)
    }

    fn machine_image(&self, pool: &Pool) -> Result<Value, Error> {
        Ok(images::select::<ImageReference>(self.input, pool)?.status_entry)
    }

    fn addons(&self) -> Result<Vec<Addon>, Error> {
        Addon::nvidia_device_plugin(self.input).map(Vec::from_iter)
    }

    fn mcm_seed_values(&self) -> Value {
        self.input.sidecar_values(SIDECAR)
    }

    fn network(&self) -> Result<Option<Network>, Error> {
        network::of_shoot(self.input).map(Some)
    }

    fn preflight(&self) -> Vec<Error> {
        let mut errors = Vec::from_iter(credentials::check(self.input).err());
        errors.extend(
            self.input
                .preflight_pools(preflight::MAX_USER_DATA, |pool| {
                    let config = validation::worker_config(pool);
                    config.map_or(Vec::new(), |config| preflight::errors(pool, &config))
                }),
        );
        errors
    }

    fn advice(&self, pool: &Pool) -> Vec<Error> {
        let config = validation::worker_config(pool);
        config.map_or(Vec::new(), |config| preflight::warnings(pool, &config))
    }

    fn unused_fields(&self, pool: &Pool) -> Vec<Error> {
        unused::fields(pool, &validation::worker_config(pool).unwrap_or_default())
    }

    fn veto_removal(&self, removal: Removal<'_>) -> Result<(), Error> {
        removal.needs(credentials::check(self.input))
    }
}
