//! What a provider implements, and the helpers that all providers share.
//!
//! A [`DelegateFactory`] stands for one type of Worker. For each pass it builds a
//! [`WorkerDelegate`] from an [`Input`]: the Worker, its Cluster and its Secrets. The delegate is
//! pure, so the controller, `render` and `plan` all run the same code, and a test needs no cluster.
//! It is asked one pool at a time, so that a bad pool does not stop the others:
//!
//! ```text
//! machine_deployments(pool) ──▶ a Deployment for each zone ──▶ machine_class(pool, deployment)
//! machine_image(pool) ──▶ an entry of the Worker's providerStatus
//! ```
//!
//! What has to call a cloud goes into [`MachineDependencies`], with a [`cloud::Client`]. What
//! only asks it, for an operator, is a [`CloudView`]. What the shoot needs installed is an [`Addon`].

mod addons;
pub mod cloud;
mod cloud_view;
mod config;
mod config_findings;
mod dependencies;
mod error;
mod error_words;
mod hash;
mod hash_items;
pub mod images;
mod infrastructure;
mod input;
mod join;
mod network;
mod preflight;
mod registry;
mod removal;
mod spelling;
mod strict;
mod traits;
mod unknown_fields;
mod unused;
mod zones;

pub use addons::Addon;
pub use async_trait::async_trait;
pub use cloud_view::{CloudView, Doubt, Launch, Leftover, LeftoverKind, Vm};
pub use config::{
    checked_worker_config, data_volume_sizes_gib, decode_lenient, decode_strict, disk_size_gib,
    drop_nulls, one_of, worker_config,
};
pub use config_findings::ConfigFindings;
pub use dependencies::{MachineDependencies, Outcome};
pub use error::{Error, Finding};
pub use error_words::ErrorWords;
pub use hash::{HashExtras, HashItem, PoolHash};
pub(crate) use hash::{in_place_hash, node_agent_items, node_agent_secret_name};
pub use hash_items::HashItems;
pub use infrastructure::Infrastructure;
pub use input::Input;
pub use join::{Results, join, join_all};
pub use network::{Network, Subnet};
pub use registry::{Registry, RegistryError};
pub use removal::Removal;
pub use semver::{Version, VersionReq};
pub(crate) use spelling::{closest, unknown_name};
pub use traits::{DelegateFactory, WorkerDelegate};
pub(crate) use unknown_fields::{tolerated_fields, unknown_field_warning};
pub(crate) use unused::{Read, unread};
pub use unused::{no_effect, unmatched_data_volumes, unread_fields};
pub use zones::Deployment;
pub(crate) use zones::Limit;
