//! What Azure adds to the pool hash. Changing an item or its position replaces nodes.

use serde_json::Value;

use super::config::WorkerConfig;
use super::infrastructure::{self, InfrastructureStatus};
use super::{disks, scale_sets};
use crate::api::Pool;
use crate::delegate::{Error, HashExtras, HashItem, HashItems, Input, Version};

/// From this version of a pool on, the values of its `WorkerConfig` are hashed instead of its text.
const HASHES_VALUES: Version = Version::new(1, 35, 0);

/// `place` is what [`Surroundings::items`] gives.
pub(super) fn extras(
    input: &Input,
    pool: &Pool,
    config: &WorkerConfig,
    place: Vec<HashItem>,
) -> Result<HashExtras, Error> {
    let mut items = HashItems::default();
    for (_, volume) in disks::by_name(pool) {
        let field = |name| format!("dataVolumes[{}].{name}", volume.name);
        items.add(field("size"), Some(&volume.size));
        items.add(field("type"), volume.type_.as_ref());
    }
    let template = config.node_template.as_ref();
    let own = input.provider_config_items(pool, &HASHES_VALUES, template, |i| values(config, i))?;
    let mut extras = HashExtras::default();
    extras.v1 = [items.to_vec(), place].concat();
    extras.v2 = [extras.v1.clone(), own].concat();
    Ok(extras)
}

fn values(config: &WorkerConfig, items: &mut HashItems) {
    items.add("volume.caching", config.caching());
    items.add("volume.diskControllerType", config.disk_controller());
    for volume in &config.data_volumes {
        let field = |name| format!("dataVolumes[{}].{name}", volume.name);
        items.add(field("name"), Some(&volume.name));
        let Some(image) = &volume.image_ref else {
            continue;
        };
        for (name, value) in [
            ("imageRef.urn", &image.urn),
            ("imageRef.id", &image.id),
            ("imageRef.communityGalleryImageID", &image.community_gallery),
            ("imageRef.sharedGalleryImageID", &image.shared_gallery),
        ] {
            items.add(field(name), value.as_ref());
        }
    }
    if let Some(profile) = &config.diagnostics_profile {
        items.add("diagnosticsProfile.enabled", Some(profile.enabled));
        items.add(
            "diagnosticsProfile.storageURI",
            profile.storage_uri.as_ref(),
        );
    }
    let group = config.reservation_group();
    items.add("capacityReservation.capacityReservationGroupID", group);
}

/// The infrastructure, as far as it names and rolls machines.
pub(super) enum Surroundings<'a> {
    Built(InfrastructureStatus),
    /// The `infrastructureConfig` of a Shoot that is planned alone. No class can be built from it,
    /// and its hashes are good only to be compared with each other.
    Planned(&'a Value),
}

impl<'a> Surroundings<'a> {
    pub(super) fn of(input: &'a Input) -> Result<Self, Error> {
        if input.worker.spec.infrastructure_provider_status.is_some() {
            return InfrastructureStatus::of(input).map(Self::Built);
        }
        let config = input.cluster.shoot().infrastructure_config();
        Ok(Self::Planned(config))
    }

    pub(super) fn is_zoned(&self, pool: &Pool) -> bool {
        match self {
            Self::Built(status) => status.zoned,
            Self::Planned(config) => config["zoned"] == true || !pool.zones.is_empty(),
        }
    }

    /// The identity, and then the scale set or the zone's subnet.
    pub(super) fn items(
        &self,
        input: &Input,
        pool: &Pool,
        zone: Option<&str>,
    ) -> Result<Vec<HashItem>, Error> {
        let mut items = HashItems::default();
        match self {
            Self::Built(status) => {
                items.add("infrastructure.identity", status.identity());
                let Some(zone) = zone else {
                    let set = scale_sets::hash_item(input, pool)?;
                    return Ok([items.to_vec(), vec![set]].concat());
                };
                items.add("infrastructure.subnet", status.later_subnet(zone)?);
            }
            Self::Planned(config) => {
                for key in ["resourceGroup", "name"] {
                    let field = format!("shoot.provider.infrastructureConfig.identity.{key}");
                    items.add(field, config["identity"][key].as_str());
                }
                // When each zone gets a subnet, the one that inherits the range keeps its machines.
                let range = zone.and(infrastructure::range(config, zone));
                items.add("shoot.provider.infrastructureConfig.networks", range);
            }
        }
        Ok(items.to_vec())
    }
}
