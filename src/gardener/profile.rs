//! A CloudProfile, as far as Gardener judges and maintains a Shoot's pools by it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Deserialize;

use super::version::ProfileVersion;
use crate::api::{CapabilityDefinition, MachineType, Quantity, Region, nullable};

const ARCHITECTURE: &str = "architecture";

/// The spec of a CloudProfile. A list that is empty is taken to be left out, and forbids nothing.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Profile {
    #[serde(rename = "type")]
    pub(super) provider_type: String,
    #[serde(deserialize_with = "nullable")]
    pub(super) kubernetes: Kubernetes,
    #[serde(deserialize_with = "nullable")]
    pub(super) machine_images: Vec<Image>,
    #[serde(deserialize_with = "nullable")]
    pub(super) machine_types: Vec<MachineType>,
    #[serde(deserialize_with = "nullable")]
    machine_capabilities: Vec<CapabilityDefinition>,
    #[serde(deserialize_with = "nullable")]
    pub(super) volume_types: Vec<VolumeType>,
    #[serde(deserialize_with = "nullable")]
    pub(super) regions: Vec<Region>,
    #[serde(deserialize_with = "nullable")]
    pub(super) limits: Limits,
}

/// A CloudProfile, and the time by which its versions are classified.
#[derive(Clone, Copy)]
pub(crate) struct ProfileAt<'a> {
    pub(crate) profile: &'a Profile,
    pub(crate) now: Timestamp,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Kubernetes {
    #[serde(deserialize_with = "nullable")]
    pub(super) versions: Vec<ProfileVersion>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Image {
    pub(super) name: String,
    pub(super) update_strategy: Option<UpdateStrategy>,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) versions: Vec<ProfileVersion>,
}

/// How far an automatic update of an image may go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum UpdateStrategy {
    Patch,
    Minor,
    #[default]
    Major,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct VolumeType {
    pub(super) name: String,
    pub(super) usable: Option<bool>,
    pub(super) min_size: Option<Quantity>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Limits {
    pub(super) max_nodes_total: Option<i64>,
}

impl Profile {
    pub(super) fn machine_type(&self, name: &str) -> Option<&MachineType> {
        self.machine_types.iter().find(|t| t.name == name)
    }

    pub(super) fn image(&self, name: &str) -> Option<&Image> {
        self.machine_images.iter().find(|image| image.name == name)
    }

    pub(crate) fn image_version(&self, name: &str, version: &str) -> Option<&ProfileVersion> {
        let mut versions = self.image(name)?.versions.iter();
        versions.find(|v| v.version.text == version)
    }

    pub(crate) fn kubernetes_version(&self, version: &str) -> Option<&ProfileVersion> {
        let mut versions = self.kubernetes.versions.iter();
        versions.find(|v| v.version.text == version)
    }

    pub(super) fn region(&self, name: &str) -> Option<&Region> {
        self.regions.iter().find(|region| region.name == name)
    }

    /// The architecture of whatever names none.
    fn default_architecture(&self) -> &str {
        let mut definitions = self.machine_capabilities.iter();
        match definitions
            .find(|d| d.name == ARCHITECTURE)
            .map(|d| &*d.values)
        {
            Some([only]) => only,
            _ => "amd64",
        }
    }

    pub(super) fn architecture<'a>(&'a self, machine_type: &'a MachineType) -> &'a str {
        let capability = machine_type.capabilities.get(ARCHITECTURE);
        match (capability.map(Vec::as_slice), &machine_type.architecture) {
            (Some([only]), _) | (_, Some(only)) => only,
            _ => self.default_architecture(),
        }
    }

    /// Whether a version of an image is built for that architecture.
    pub(super) fn is_built_for(&self, version: &ProfileVersion, architecture: &str) -> bool {
        let flavors = version.capability_flavors.iter();
        let of_flavors = flavors.filter_map(|flavor| flavor.get(ARCHITECTURE));
        let mut stated = of_flavors
            .flatten()
            .chain(&version.architectures)
            .peekable();
        if stated.peek().is_none() {
            return self.default_architecture() == architecture;
        }
        stated.any(|own| own == architecture)
    }

    /// Whether one of the version's flavors shares a value of each capability with the machine
    /// type. A capability that either leaves out stands for all values.
    pub(super) fn has_flavor_for(&self, version: &ProfileVersion, machine: &MachineType) -> bool {
        let flavors = &version.capability_flavors;
        flavors.is_empty()
            || flavors.iter().any(|flavor| {
                self.machine_capabilities.iter().all(|definition| {
                    let [built, needed] = [flavor, &machine.capabilities]
                        .map(|own| own.get(&definition.name).unwrap_or(&definition.values));
                    needed.iter().any(|value| built.contains(value))
                })
            })
    }

    /// The times at which a version changes its stage.
    pub(super) fn transitions(&self) -> BTreeSet<Timestamp> {
        let images = self.machine_images.iter().flat_map(|image| &image.versions);
        let all = images.chain(&self.kubernetes.versions);
        all.flat_map(ProfileVersion::transitions).collect()
    }

    /// This profile with what the spec of a NamespacedCloudProfile adds and overrides.
    pub(super) fn extended(mut self, own: &Self) -> Self {
        for version in &own.kubernetes.versions {
            let mut versions = self.kubernetes.versions.iter_mut();
            if let Some(base) = versions.find(|v| v.version.text == version.version.text) {
                base.expiration_date = version.expiration_date;
            }
        }
        merge(
            &mut self.machine_images,
            &own.machine_images,
            |image| &image.name,
            Image::extend,
        );
        let (types, volumes) = (&mut self.machine_types, &mut self.volume_types);
        merge(types, &own.machine_types, |t| &t.name, Clone::clone_from);
        merge(volumes, &own.volume_types, |t| &t.name, Clone::clone_from);
        let limit = own.limits.max_nodes_total.filter(|limit| *limit > 0);
        self.limits.max_nodes_total = limit.or(self.limits.max_nodes_total);
        self
    }
}

impl Image {
    fn extend(&mut self, own: &Self) {
        self.update_strategy = own.update_strategy.or(self.update_strategy);
        let extend = |base: &mut ProfileVersion, own: &ProfileVersion| {
            let only_a_date = own.architectures.is_empty()
                && own.capability_flavors.is_empty()
                && own.cri.is_empty()
                && own.kubelet_version_constraint.is_none()
                && own.classification.is_none();
            if only_a_date {
                base.expiration_date = own.expiration_date;
            } else {
                base.clone_from(own);
            }
        };
        merge(
            &mut self.versions,
            &own.versions,
            |v| &v.version.text,
            extend,
        );
    }
}

/// Appends the items of `own` whose key is new, and has `combine` fold in the others.
fn merge<T: Clone>(base: &mut Vec<T>, own: &[T], key: fn(&T) -> &String, combine: fn(&mut T, &T)) {
    for item in own {
        match base.iter_mut().find(|known| key(known) == key(item)) {
            Some(known) => combine(known, item),
            None => base.push(item.clone()),
        }
    }
}
