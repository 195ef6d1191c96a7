//! Reads the manifests that `-f` names, as the API server would hold them.
//!
//! ```text
//! files ─▶ Unplaced ─(default namespace)─▶ Manifests ─▶ Manifest ─ lint ─▶ Worker, Cluster, Input
//! ```
//!
//! Each object remembers its file and lines, so that an error can say where a field stands.

mod error;
pub(crate) mod files;
pub(crate) mod lint;
mod manifest;
mod set;

pub(crate) use error::{Error, Warnings};
pub(crate) use manifest::Manifest;
pub(crate) use set::{Manifests, Unplaced};
