//! The fields of a pool that have no effect on GCP.

use super::config::{DataVolume, DiskSettings, WorkerConfig};
use super::disks::{self, SCRATCH};
use crate::api::Pool;
use crate::delegate::{ConfigFindings, Error, unmatched_data_volumes, unread_fields};

/// The fields that have an effect. `encrypted` has none: Compute Engine encrypts every disk.
const READ: [&str; 5] = [
    "volume.size",
    "volume.type",
    "dataVolumes.*.size",
    "dataVolumes.*.type",
    "providerConfig",
];

pub(super) fn fields(pool: &Pool, config: &WorkerConfig) -> Vec<Error> {
    let mut found = ConfigFindings(unread_fields(pool, &READ));
    let names = config.data_volumes.iter().map(|volume| &*volume.name);
    found.0.extend(unmatched_data_volumes(pool, names));
    if config.interface().is_some() && !disks::has_scratch(pool) {
        let why = format!("the pool has no {SCRATCH} volume");
        found.no_effect("volume.interface", why);
    }
    if let Some((volume, settings)) = pool.volume.as_ref().zip(config.boot_volume.as_ref()) {
        speeds(&mut found, "bootVolume", volume.type_.as_deref(), settings);
    }
    for (index, entry) in config.data_volumes.iter().enumerate() {
        let field = format!("dataVolumes[{index}]");
        let same = |other: &DataVolume| other.name == entry.name;
        if config.data_volumes.iter().take(index).any(same) {
            let why = "an earlier entry has the same name";
            found.no_effect(format!("{field}.name"), why);
        } else if let Some(disk) = pool.data_volumes.iter().find(|v| v.name == entry.name) {
            speeds(&mut found, &field, disk.type_.as_deref(), &entry.settings());
        }
    }
    found.0
}

fn speeds(found: &mut ConfigFindings, field: &str, type_: Option<&str>, settings: &DiskSettings) {
    for (name, types) in disks::ignored_speeds(type_, settings) {
        let why = format!("only a disk of type {types} takes it");
        found.no_effect(format!("{field}.{name}"), why);
    }
}
