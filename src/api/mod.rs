//! The resources of a seed cluster, as far as a Worker extension reads them.
//!
//! ```text
//! Cluster ── Shoot, CloudProfile
//! Worker ── Pool ── one for each zone ── MachineDeployment ── MachineSet ── Machine
//!                                          └─ MachineClass ── Secret
//! ```
//!
//! The types are partial. Every write of theirs is a patch made from the difference of two such
//! values, so a field that they do not know is never touched.

mod cluster;
mod crd;
mod decode;
pub(crate) mod duration;
mod go_json;
pub(crate) mod json;
mod kind;
pub(crate) mod machine;
mod managed_resource;
mod meta;
pub(crate) mod names;
mod pool;
mod quantity;
pub(crate) mod rollout;
mod secret;
pub(crate) mod status;
pub(crate) mod storage;
mod window;
mod worker;

pub use cluster::{
    Capabilities, CapabilityDefinition, CloudProfile, CloudProfileSpec, Cluster, MachineStorage,
    MachineType, Networking, Region, Shoot, ShootSpec, Zone,
};
pub(crate) use crd::schema_of;
#[doc(hidden)]
pub use crd::{custom_resource_definitions, rollout_policy_definition, storage_cluster_definition};
pub use decode::nullable;
pub(crate) use decode::{DecodeError, decode, decode_text};
pub(crate) use go_json::go_json;
pub(crate) use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
pub use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
pub(crate) use kind::Kind;
pub use machine::{MachineClass, NodeTemplate};
pub(crate) use managed_resource::{ManagedResource, managed_resource, token_request};
pub(crate) use meta::{Meta, managed_fields, metadata};
pub use pool::{DataVolume, MachineImage, Pool, PoolNodeTemplate, UpdateStrategy, Volume};
pub use quantity::{Quantity, QuantityError, Resources};
pub(crate) use secret::Secret;
pub use secret::{SecretBytes, SecretData};
pub use status::{ErrorCode, WorkerStatus};
pub(crate) use window::{Occurrence, Window, time_of_day};
pub(crate) use worker::WorkerHead;
pub use worker::{SecretReference, Worker, WorkerSpec};

/// Labels or annotations.
pub type Labels = std::collections::BTreeMap<String, String>;
