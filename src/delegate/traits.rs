//! The two traits that make a provider.

use serde_json::{Value, json};

use super::{
    Addon, CloudView, Deployment, Error, Input, MachineDependencies, Network, Removal, VersionReq,
};
use crate::api::{ErrorCode, MachineClass, Pool, SecretData};

/// One type of Worker.
pub trait DelegateFactory: Send + Sync {
    /// The `spec.type` of the Workers that it serves.
    fn provider_type(&self) -> &str;

    /// The Kubernetes versions that its pools may have. Any other is an error of that pool.
    fn kubernetes_versions(&self) -> VersionReq {
        VersionReq::STAR
    }

    /// The kind by which a MachineDeployment refers to its class.
    fn machine_class_kind(&self) -> &'static str {
        "MachineClass"
    }

    /// Builds the delegate for one pass. An error here stops every pool of the Worker.
    fn init<'a>(&'a self, input: &'a Input) -> Result<Box<dyn WorkerDelegate + 'a>, Error>;

    /// Classifies the message of a failed machine, of a hook or of [`init`](Self::init).
    fn error_codes(&self, _message: &str) -> Vec<ErrorCode> {
        Vec::new()
    }

    /// The hooks that keep cloud resources which machines depend on, if the provider has any.
    fn dependencies(&self) -> Option<&dyn MachineDependencies> {
        None
    }

    /// What answers `--cloud`, if the provider can ask its cloud.
    fn cloud_view(&self) -> Option<&dyn CloudView> {
        None
    }
}

/// Turns the pools of one Worker into machines. No method may block or call a cloud.
///
/// An error of a method that takes a pool stops that pool alone; its objects stay as they are.
/// The pool's name is added to the message. The other methods are still called for such a pool, so
/// that its owner sees all findings at once. [`join`](super::join) does the same within a method.
pub trait WorkerDelegate {
    /// The pool's MachineDeployments. Start from [`Input::pool_hash`] and [`Input::spread`].
    fn machine_deployments(&self, pool: &Pool) -> Result<Vec<Deployment>, Error>;

    /// The class for one of those deployments. Its name and its Secret are added afterwards.
    fn machine_class(&self, pool: &Pool, deployment: &Deployment) -> Result<MachineClass, Error>;

    /// The pool's entry in `providerStatus.machineImages`, from which the image can be found again
    /// once the CloudProfile has dropped it. See [`images`](super::images).
    fn machine_image(&self, pool: &Pool) -> Result<Value, Error>;

    /// Values for the chart of machine-controller-manager in the seed: at least the image of the
    /// provider's sidecar. Start from [`Input::sidecar_values`].
    fn mcm_seed_values(&self) -> Value;

    /// Values for the chart of what machine-controller-manager needs in the shoot.
    fn mcm_shoot_values(&self) -> Value {
        json!({})
    }

    /// What to install in the shoot, whoever deploys machine-controller-manager.
    ///
    /// An error is reported and leaves the installed add-ons as they are. The machines go on.
    fn addons(&self) -> Result<Vec<Addon>, Error> {
        Ok(Vec::new())
    }

    /// Keys to keep current in every class Secret, for a driver that cannot read the Worker's own
    /// Secret as it is.
    fn credentials(&self) -> Result<SecretData, Error> {
        Ok(SecretData::new())
    }

    /// The network that machines join, for `status` and `check`. The input may hold no Secrets.
    fn network(&self) -> Result<Option<Network>, Error> {
        Ok(None)
    }

    /// For `check`: errors that leave the objects valid but would stop MCM's driver.
    fn preflight(&self) -> Vec<Error> {
        Vec::new()
    }

    /// For `check`: warnings about a pool that the controller accepts, by fields within the pool.
    fn advice(&self, _pool: &Pool) -> Vec<Error> {
        Vec::new()
    }

    /// Returns a warning for each field that the pool sets and that has no effect with this
    /// provider. Start from [`unread_fields`](super::unread_fields).
    ///
    /// The commands and the controller report them. They never stop a pool.
    fn unused_fields(&self, _pool: &Pool) -> Vec<Error> {
        Vec::new()
    }

    /// Refuses an operator's `machines delete`, `replace` or `roll`, even with `--force`. The
    /// controller and the autoscaler do not ask.
    fn veto_removal(&self, _removal: Removal<'_>) -> Result<(), Error> {
        Ok(())
    }
}
