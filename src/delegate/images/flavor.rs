//! One build of an image, and the capabilities by which it is chosen.

use serde_json::Value;

use crate::api::Capabilities;

pub(super) const ARCHITECTURE: &str = "architecture";
pub(super) const AMD64: &str = "amd64";

/// A capability that a CloudProfile without capabilities states as a boolean beside the reference.
#[derive(Clone, Copy, Debug)]
pub struct Flag {
    /// The boolean's name.
    pub field: &'static str,
    /// The capability's name.
    pub capability: &'static str,
    /// The value that only images with the flag have.
    pub with: &'static str,
    /// The value that all images have.
    pub without: &'static str,
}

/// How a provider reads an entry that has no `capabilityFlavors`.
#[derive(Clone, Copy)]
pub(super) struct Legacy {
    /// The architecture of an entry that names none. `None` stands for all.
    pub(super) architecture: Option<&'static str>,
    pub(super) flag: Option<Flag>,
}

impl Legacy {
    pub(super) fn new(architecture: Option<&'static str>, flag: Option<Flag>) -> Self {
        Self { architecture, flag }
    }
}

/// One build of an image version that can be had in the Worker's region.
pub(super) struct Flavor {
    pub(super) capabilities: Capabilities,
    pub(super) reference: Value,
    /// Where it stands, for errors.
    pub(super) path: String,
}

impl Flavor {
    /// Moves the flag from the reference to the capabilities. `unset` stands in for a missing one.
    pub(super) fn with_flag(mut self, flag: Option<Flag>, unset: Option<bool>) -> Self {
        let Some(flag) = flag else { return self };
        let stated = (self.reference.as_object_mut()).and_then(|fields| fields.remove(flag.field));
        if let Some(set) = stated.and_then(|value| value.as_bool()).or(unset) {
            let values = [flag.without].into_iter().chain(set.then_some(flag.with));
            let entry = self.capabilities.entry(flag.capability.into());
            entry.or_insert_with(|| values.map(Into::into).collect());
        }
        self
    }
}
