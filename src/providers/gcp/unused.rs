//! The fields of a pool that have no effect on GCP.

use super::config::{DataVolume, DiskSettings, WorkerConfig};
use super::disks::{self, SCRATCH, TAKE_IOPS, TAKE_THROUGHPUT};
use crate::api::Pool;
use crate::delegate::{Error, no_effect, unmatched_data_volumes, unread_fields};

/// The fields that have an effect. `encrypted` has none: Compute Engine encrypts every disk.
const READ: [&str; 5] = [
    "volume.size",
    "volume.type",
    "dataVolumes.*.size",
    "dataVolumes.*.type",
    "providerConfig",
];

pub(super) fn fields(pool: &Pool, config: &WorkerConfig) -> Vec<Error> {
    let mut warnings = unread_fields(pool, &READ);
    let names = config.data_volumes().iter().map(|volume| &*volume.name);
    warnings.extend(unmatched_data_volumes(pool, names));
    if config.interface().is_some() && !disks::has_scratch(pool) {
        let why = format!("the pool has no {SCRATCH} volume");
        warnings.push(no_effect("providerConfig.volume.interface", why));
    }
    if let Some((volume, settings)) = pool.volume.as_ref().zip(config.boot_volume.as_ref()) {
        warnings.extend(speeds("bootVolume", volume.type_.as_deref(), settings));
    }
    for (index, entry) in config.data_volumes().iter().enumerate() {
        let field = format!("dataVolumes[{index}]");
        let same = |other: &DataVolume| other.name == entry.name;
        if config.data_volumes().iter().take(index).any(same) {
            let why = "an earlier entry has the same name";
            warnings.push(no_effect(format!("providerConfig.{field}.name"), why));
        } else if let Some(volume) = pool.data_volumes.iter().find(|v| v.name == entry.name) {
            warnings.extend(speeds(&field, volume.type_.as_deref(), &entry.settings()));
        }
    }
    warnings
}

/// Returns a warning for each provisioned speed that a disk of this type does not take.
fn speeds(field: &str, type_: Option<&str>, settings: &DiskSettings) -> Vec<Error> {
    let mut warnings = Vec::new();
    for (name, value, types) in [
        ("Iops", settings.provisioned_iops, TAKE_IOPS),
        (
            "Throughput",
            settings.provisioned_throughput,
            TAKE_THROUGHPUT,
        ),
    ] {
        if value.is_some() && !type_.is_some_and(|type_| types.contains(&type_)) {
            let why = format!("only a disk of type {} takes it", types.join(" or "));
            warnings.push(no_effect(
                format!("providerConfig.{field}.provisioned{name}"),
                why,
            ));
        }
    }
    warnings
}
