//! The labels, annotations, finalizers and object names that we share with other controllers.

pub(crate) const OPERATION: &str = "gardener.cloud/operation";
pub(crate) const TIMESTAMP: &str = "gardener.cloud/timestamp";
pub(crate) const WORKER_FINALIZER: &str = "extensions.gardener.cloud/worker";
pub(crate) const FORCE_DELETION_CONFIRMED: &str = "confirmation.gardener.cloud/force-deletion";

pub(crate) const POOL_LABEL: &str = "worker.gardener.cloud/pool";
pub(crate) const WORKER_LABEL: &str = "worker.gardener.cloud/name";
/// Ties a MachineDeployment to its sets and machines.
pub(crate) const DEPLOYMENT_LABEL: &str = "name";
/// MCM's label by which a MachineSet selects its machines, beside [`DEPLOYMENT_LABEL`].
pub(crate) const TEMPLATE_HASH_LABEL: &str = "machine-template-hash";
/// A node label by gardenlet: the pool's `nodeAgentSecretName`.
pub(crate) const NODE_AGENT_SECRET_LABEL: &str =
    "worker.gardener.cloud/gardener-node-agent-secret-name";
/// On a Machine: MCM removes those with the lowest number first. The default is 3.
pub(crate) const MACHINE_PRIORITY: &str = "machinepriority.machine.sapcloud.io";
/// On the Deployment of MCM: the images that it had before the take-over, and keeps.
pub(crate) const KEPT_IMAGES: &str = "gardener-worker.extensions.gardener.cloud/kept-images";
/// On a MachineSet: the highest number marks the set of its deployment's present template.
pub(crate) const REVISION: &str = "deployment.kubernetes.io/revision";
/// On a MachineSet that has been its deployment's present one before.
pub(crate) const REVISION_HISTORY: &str = "deployment.kubernetes.io/revision-history";
/// The priority of the machine that MCM removes first, as the autoscaler sets it too.
pub(crate) const FIRST_TO_GO: &str = "1";
/// On a Machine: with `now`, MCM and the autoscaler spare it for `machinePreserveTimeout`.
pub(crate) const PRESERVE: &str = "node.machine.sapcloud.io/preserve";
/// On a Deployment that dependency-watchdog has scaled down.
pub(crate) const WATCHDOG_ACTIVE: &str =
    "dependency-watchdog.gardener.cloud/meltdown-protection-active";
/// With the value `True`, MCM deletes a machine without draining it.
pub(crate) const FORCE_DELETION_LABEL: &str = "force-deletion";
pub(crate) const PURPOSE_LABEL: &str = "gardener.cloud/purpose";
pub(crate) const CLASS_PURPOSE: &str = "machineclass";

pub(crate) const GENERIC_KUBECONFIG: &str = "generic-token-kubeconfig";

pub(crate) const MCM: &str = "machine-controller-manager";
pub(crate) const MCM_FINALIZERS: [&str; 2] = [
    "machine.sapcloud.io/machine-controller-manager",
    "machine.sapcloud.io/machine-controller",
];

// Our own. They are stored in clusters, so their names and formats never change.

/// On a Worker, by an operator: overrides the take-over guard once.
pub(crate) const ACCEPT_TAKE_OVER: &str =
    "gardener-worker.extensions.gardener.cloud/accept-take-over";
/// On a Worker, by an operator: the pools whose deployments may move to other zones, once.
pub(crate) const ACCEPT_ZONE_CHANGE: &str =
    "gardener-worker.extensions.gardener.cloud/accept-zone-change";
/// On a Worker, by an operator: a restore may go on although no machines were saved.
pub(crate) const ACCEPT_MISSING_MACHINES: &str =
    "gardener-worker.extensions.gardener.cloud/accept-missing-machines";
/// On a Worker: the objects that were applied for it from charts.
pub(crate) const APPLIED: &str = "gardener-worker.extensions.gardener.cloud/applied";
/// On a Worker: this migration has saved the machines in `status.state`.
pub(crate) const STATE_SAVED: &str = "gardener-worker.extensions.gardener.cloud/state-saved";
/// On an applied object outside the Worker's namespace: that namespace.
pub(crate) const APPLIED_FOR: &str = "gardener-worker.extensions.gardener.cloud/applied-for";
/// On an applied object: a digest of what was sent.
pub(crate) const DIGEST: &str = "gardener-worker.extensions.gardener.cloud/digest";
/// On a MachineClass: the inputs of the hash in its name.
pub(crate) const HASH_INPUTS: &str = "gardener-worker.extensions.gardener.cloud/hash-inputs";
/// On a MachineDeployment: the other zones of its pool do not shrink until it is available.
pub(crate) const ARRIVING: &str = "gardener-worker.extensions.gardener.cloud/arriving";
/// On a MachineDeployment: the detached machines, for each of which it has one more replica.
pub(crate) const DETACHED: &str = "gardener-worker.extensions.gardener.cloud/detached";
/// On a Machine, by `machines detach`: the MachineDeployment for which it no longer counts.
pub(crate) const DETACHED_FROM: &str = "gardener-worker.extensions.gardener.cloud/detached-from";
/// On a detached Machine: it counts as replaced once that deployment has this many ready machines.
pub(crate) const REPLACED_AT: &str = "gardener-worker.extensions.gardener.cloud/replaced-at-ready";
/// On a MachineClass: the fields of its pool for which Gardener replaces machines.
pub(crate) const POOL_INPUTS: &str = "gardener-worker.extensions.gardener.cloud/pool-inputs";
/// On a MachineDeployment: the record of its roll, as JSON.
pub(crate) const ROLL: &str = "gardener-worker.extensions.gardener.cloud/roll";
/// On a Machine or a MachineDeployment: the `machines` command that was about to delete it, and when.
pub(crate) const DELETED_BY_COMMAND: &str =
    "gardener-worker.extensions.gardener.cloud/deleted-by-command";
/// On a Machine, by `machines delete --skip-drain`: the UIDs of MCM's pods that were draining it.
pub(crate) const DRAINED_BY: &str = "gardener-worker.extensions.gardener.cloud/drained-by";
/// On the ConfigMap of a shoot's history: a digest of the names of the machines that ran then.
pub(crate) const HISTORY_DIGEST: &str = "gardener-worker.extensions.gardener.cloud/machines";
/// On a Worker: what holds it, as JSON.
pub(crate) const HELD: &str = "gardener-worker.extensions.gardener.cloud/held";
/// On a Worker or a Shoot: `true`, or the pools whose rolls are paused.
pub(crate) const PAUSED: &str = "gardener-worker.extensions.gardener.cloud/paused";
/// On every Worker, by `rollout pause -A` in a seed that has no RolloutPolicy CRD.
pub(crate) const SEED_PAUSED: &str = "gardener-worker.extensions.gardener.cloud/seed-paused";
/// On a Worker or a Shoot: with `true`, one zone rolls at a time.
pub(crate) const ZONE_BY_ZONE: &str = "gardener-worker.extensions.gardener.cloud/zone-by-zone";
/// On a Worker, by `rollout resume`: the new machines whose going bad does not stop the roll.
pub(crate) const ACCEPT_BAD_MACHINES: &str =
    "gardener-worker.extensions.gardener.cloud/accept-bad-machines";
/// On a RolloutPolicy, by an operator: the image versions that it does not halt.
pub(crate) const ACCEPT_IMAGES: &str = "gardener-worker.extensions.gardener.cloud/accept-images";
/// On a Worker or a StorageCluster, by an operator: names the bound volumes that may go.
pub(crate) const ACCEPT_VOLUME_LOSS: &str =
    "gardener-worker.extensions.gardener.cloud/accept-volume-loss";
/// On a MachineSet, while its shoot moves between seeds: the StorageClusters of its pool, as JSON.
pub(crate) const SAVED_STORAGE: &str = "gardener-worker.extensions.gardener.cloud/storage-clusters";
pub(crate) const STORAGE_FINALIZER: &str = "gardener-worker.extensions.gardener.cloud/storage";
/// A label in the shoot: the StorageCluster that an object is of.
pub(crate) const STORAGE_CLUSTER: &str =
    "gardener-worker.extensions.gardener.cloud/storage-cluster";
/// A label on a PersistentVolume: its export.
pub(crate) const STORAGE_EXPORT: &str = "gardener-worker.extensions.gardener.cloud/export";
/// On the objects of a storage node: its Machine.
pub(crate) const STORAGE_MACHINE: &str = "gardener-worker.extensions.gardener.cloud/machine";
/// On a Node: the StorageClusters for whose sake the autoscaler must leave it.
pub(crate) const STORAGE_KEEPS: &str = "gardener-worker.extensions.gardener.cloud/kept-for";

/// The annotations by which an operator lets a held Worker go on. They are removed on success.
pub(crate) const CONSENTS: [&str; 5] = [
    ACCEPT_BAD_MACHINES,
    ACCEPT_TAKE_OVER,
    ACCEPT_ZONE_CHANGE,
    ACCEPT_VOLUME_LOSS,
    ACCEPT_MISSING_MACHINES,
];

/// Our name in an object's `managedFields`.
pub(crate) const FIELD_MANAGER: &str = "gardener-worker";
/// The ConfigMap with a shoot's history.
pub(crate) const HISTORY: &str = "gardener-worker-history";
pub(crate) const LEADER_LEASE: &str = "gardener-worker-leader-election";
/// The ManagedResource with what MCM needs in the shoot.
pub(crate) const MCM_SHOOT_RESOURCE: &str = "extension-worker-mcm-shoot";
/// Starts the name of an add-on's ManagedResource.
pub(crate) const ADDON_PREFIX: &str = "extension-worker-addon-";
