//! An instance's disks.

use serde_json::{Value, json};

use super::config::{DataVolume, DiskSettings, WorkerConfig};
use crate::api::{self, Labels, Pool, Quantity};
use crate::delegate::{Error, disk_size_gib, drop_nulls, join, join_all};

/// The type of a local SSD.
pub(super) const SCRATCH: &str = "SCRATCH";
pub(super) const INTERFACES: [&str; 2] = ["NVME", "SCSI"];
const TAKE_IOPS: &[&str] = &["pd-extreme", "hyperdisk-extreme", "hyperdisk-balanced"];
const TAKE_THROUGHPUT: &[&str] = &["hyperdisk-throughput", "hyperdisk-balanced"];

pub(super) fn has_scratch(pool: &Pool) -> bool {
    let mut types = pool.data_volumes.iter().map(|v| v.type_.as_deref());
    types.any(|type_| type_ == Some(SCRATCH))
}

/// Returns the name of each speed that is set although a disk of this type does not take it, with
/// the types that do.
pub(super) fn ignored_speeds(
    type_: Option<&str>,
    disk: &DiskSettings,
) -> Vec<(&'static str, String)> {
    let iops = disk
        .provisioned_iops
        .map(|_| ("provisionedIops", TAKE_IOPS));
    let throughput = disk.provisioned_throughput;
    let throughput = throughput.map(|_| ("provisionedThroughput", TAKE_THROUGHPUT));
    (iops.into_iter().chain(throughput))
        .filter(|(_, types)| !type_.is_some_and(|type_| types.contains(&type_)))
        .map(|(name, types)| (name, types.join(" or ")))
        .collect()
}

/// Returns the boot disk, and then the data volumes in the pool's order.
pub(super) fn of_instance(
    pool: &Pool,
    config: &WorkerConfig,
    image: &str,
    labels: &Labels,
) -> Result<Vec<Value>, Error> {
    let sizes = join_all(pool.data_volumes.iter().enumerate().map(data_size));
    let ((type_, gib), sizes) = join((boot_disk(pool), sizes))?;
    let mut disks = vec![Disk {
        boot: true,
        gib,
        type_,
        image: Some(image),
        settings: config.boot_volume.clone().unwrap_or_default(),
    }];
    for (volume, gib) in pool.data_volumes.iter().zip(sizes) {
        let extra = config.data_volumes.iter().find(|v| v.name == volume.name);
        disks.push(Disk {
            boot: false,
            gib,
            type_: volume.type_.as_deref(),
            image: extra.and_then(|extra| extra.source_image.as_deref()),
            settings: extra.map(DataVolume::settings).unwrap_or_default(),
        });
    }
    Ok(disks.iter().map(|disk| disk.spec(config, labels)).collect())
}

/// Returns a data volume's size in GiB. It may be 0 for a local SSD, whose size is fixed.
fn data_size((index, volume): (usize, &api::DataVolume)) -> Result<i32, Error> {
    if volume.type_.as_deref() == Some(SCRATCH) && Quantity::from(&*volume.size).value() == Ok(0) {
        return Ok(0);
    }
    disk_size_gib(&format!("dataVolumes[{index}].size"), &volume.size)
}

/// Returns the boot disk's type and its size in GiB.
fn boot_disk(pool: &Pool) -> Result<(Option<&str>, i32), Error> {
    let boot = pool.volume.as_ref().ok_or_else(|| {
        Error::field("volume", "is missing")
            .cure("give the boot disk a type and a size, such as pd-balanced and 50Gi")
    })?;
    let type_ = match boot.type_.as_deref() {
        Some(SCRATCH) => Err(Error::field("volume.type", "a local SSD cannot boot")
            .cure("choose a type such as pd-balanced")),
        other => Ok(other),
    };
    join((type_, disk_size_gib("volume.size", &boot.size)))
}

struct Disk<'a> {
    boot: bool,
    gib: i32,
    type_: Option<&'a str>,
    image: Option<&'a str>,
    settings: DiskSettings,
}

impl Disk<'_> {
    /// Builds the disk's spec, without the settings that its type does not take.
    fn spec(&self, config: &WorkerConfig, labels: &Labels) -> Value {
        let is = |types: &[&str]| self.type_.is_some_and(|type_| types.contains(&type_));
        let settings = &self.settings;
        let mut spec = json!({
            "autoDelete": true,
            "boot": self.boot,
            "sizeGb": self.gib,
            "type": self.type_,
            "image": self.image,
            "labels": labels,
            "encryption": config.encryption(),
            "interface": config.interface().filter(|_| is(&[SCRATCH])),
            "provisionedIops": settings.provisioned_iops.filter(|_| is(TAKE_IOPS)),
            "provisionedThroughput": settings.provisioned_throughput.filter(|_| is(TAKE_THROUGHPUT)),
            "storagePool": settings.storage_pool,
        });
        drop_nulls(&mut spec);
        spec
    }
}
