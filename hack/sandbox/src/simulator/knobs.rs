use std::time::Duration;

/// How the simulator behaves in a namespace. By default everything works at once.
#[derive(Clone, Debug, Default)]
#[allow(
    clippy::struct_excessive_bools,
    reason = "the switches are independent"
)]
pub struct Knobs {
    /// MCM is down, or a real one runs here. Its neighbours still work.
    pub paused: bool,
    /// MCM runs whatever becomes of the Deployment `machine-controller-manager`. Otherwise, once
    /// that has existed, MCM is down while it has no replicas or is gone.
    pub ignore_mcm_deployment: bool,
    /// MachineSets report all replicas ready and make no Machines or Nodes. For large seeds.
    pub instant: bool,

    /// Limits the machine knobs below to the machines of this pool.
    pub only_pool: Option<String>,
    /// New machines stay `Pending`, without a Node.
    pub hold_pending: bool,
    /// Deleted machines keep draining, unless they are labelled `force-deletion=True`.
    pub hold_draining: bool,
    /// Deleted machines stay, however they are labelled.
    pub hold_deletion: bool,
    /// Machines that are selected for an in-place update do not finish it.
    pub hold_in_place_update: bool,
    /// How long a machine is `Pending`, and how long an in-place update takes.
    pub boot_delay: Duration,
    /// How long a machine drains, unless it is labelled `force-deletion=True`.
    pub drain_delay: Duration,
    /// A machine whose class has this text in its `providerSpec` joins, and is `Unknown` from one
    /// `boot_delay` later until this is unset.
    pub bad_image: Option<String>,
    /// The cloud refuses to create machines, with this message.
    pub fail_creation: Option<String>,
    /// The cloud refuses to delete machines, with this message.
    pub fail_deletion: Option<String>,

    /// Secrets keep MCM's finalizer after the last class that names them has gone.
    pub hold_secrets: bool,
    /// How long they keep it otherwise.
    pub secret_release_delay: Duration,
    /// Deployments get no new status, so a new or changed one is not rolled out.
    pub hold_deployments: bool,
    /// A node that has been updated in place keeps the taint `critical-components-not-ready`.
    pub hold_critical_components: bool,
    /// Deleted ManagedResources keep gardener-resource-manager's finalizer.
    pub hold_managed_resources: bool,
}
