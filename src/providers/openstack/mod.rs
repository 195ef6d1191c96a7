//! `OpenStack`, as `gardener-extension-provider-openstack` v1.57.0 drives it.
//!
//! - `config` reads a pool's `WorkerConfig`, and `network` the shoot's network.
//! - `spec`, with `tags`, builds what MCM's driver needs to create a server.
//! - `hash` says which edits replace machines.
//! - `groups` keeps the server groups, and `servers` lists the shoot's servers. Both go through
//!   `nova`, which signs in at `keystone` with the `credentials`.
//! - `error_codes` classifies the messages of the cloud.

mod config;
mod credentials;
mod error_codes;
mod groups;
mod hash;
mod keystone;
mod network;
mod nova;
mod servers;
mod spec;
mod tags;

use serde_json::Value;

use crate::api::{ErrorCode, MachineClass, Pool};
use crate::delegate::{
    Addon, CloudView, DelegateFactory, Deployment, Error, Input, MachineDependencies, Network,
    Removal, WorkerDelegate, images, join, unread_fields,
};
use config::WorkerConfig;

use spec::ImageReference;

const SIDECAR: &str = "europe-docker.pkg.dev/gardener-project/releases/gardener/machine-controller-manager-provider-openstack:v0.27.1";

const ZONE_LABELS: [&str; 2] = [
    "topology.cinder.csi.openstack.org/zone",
    "topology.manila.csi.openstack.org/zone",
];

pub(super) struct OpenStack;

impl DelegateFactory for OpenStack {
    fn provider_type(&self) -> &'static str {
        "openstack"
    }

    fn init<'a>(&'a self, input: &'a Input) -> Result<Box<dyn WorkerDelegate + 'a>, Error> {
        Ok(Box::new(Delegate { input }))
    }

    fn error_codes(&self, message: &str) -> Vec<ErrorCode> {
        error_codes::WORDS.classify(message)
    }

    fn dependencies(&self) -> Option<&dyn MachineDependencies> {
        Some(&groups::ServerGroups)
    }

    fn cloud_view(&self) -> Option<&dyn CloudView> {
        Some(&servers::Servers)
    }
}

struct Delegate<'a> {
    input: &'a Input,
}

impl WorkerDelegate for Delegate<'_> {
    fn machine_deployments(&self, pool: &Pool) -> Result<Vec<Deployment>, Error> {
        let extras = hash::extras(self.input, pool)?;
        self.input.zonal_deployments(pool, extras, &ZONE_LABELS)
    }

    fn machine_class(&self, pool: &Pool, deployment: &Deployment) -> Result<MachineClass, Error> {
        let (input, zone) = (self.input, &deployment.zone);
        let config = WorkerConfig::of(input, pool)?;
        let (spec, template) = join((
            spec::provider_spec(input, pool, &config, zone),
            input.node_template(pool, zone, config.node_template.as_ref()),
        ))?;
        let mut class = MachineClass::new("OpenStack", spec);
        class.node_template = template;
        class.label("gardener.cloud/purpose", "machineclass");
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
        let usable =
            credentials::check(self.input).and_then(|()| groups::check_credentials(self.input));
        let mut errors = Vec::from_iter(usable.err());
        errors.extend(spec::preflight(self.input));
        errors
    }

    fn unused_fields(&self, pool: &Pool) -> Vec<Error> {
        unread_fields(pool, &["volume.size", "volume.type", "providerConfig"])
    }

    fn veto_removal(&self, removal: Removal<'_>) -> Result<(), Error> {
        removal.needs(credentials::check(self.input))
    }
}
