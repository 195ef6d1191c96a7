//! An instance's EBS volumes.

use serde_json::{Value, json};

use super::config::{DataVolume, Volume, WorkerConfig};
use crate::api::Pool;
use crate::delegate::{Error, data_volume_sizes_gib, disk_size_gib, join};

/// The last letters of the device names that AWS recommends for EBS volumes.
const DEVICES: std::ops::RangeInclusive<char> = 'f'..='p';

/// The root disk, then the data volumes by name, so that reordering them moves no device.
pub(super) fn block_devices(pool: &Pool, config: &WorkerConfig) -> Result<Vec<Value>, Error> {
    let root = pool.volume.as_ref().ok_or_else(|| {
        Error::field("volume", "is missing").cure("give the root disk a size, such as 50Gi")
    });
    let root = root.and_then(|root| Ok((root, disk_size_gib("volume.size", &root.size)?)));
    let (wanted, most) = (pool.data_volumes.len(), DEVICES.count());
    let count = if wanted > most {
        Err(Error::field("dataVolumes", format!("has {wanted} volumes"))
            .cure(format!("keep at most {most}")))
    } else {
        Ok(())
    };
    let ((root, root_gib), (), sizes) = join((root, count, data_volume_sizes_gib(pool)))?;
    let speed = config.volume.unwrap_or_default();
    let mut devices = vec![json!({
        // The driver replaces this name by the root device of the AMI.
        "deviceName": (wanted > 0).then_some("/root"),
        "ebs": ebs(root_gib, root.type_.as_deref(), root.encrypted, speed),
    })];
    let mut volumes: Vec<_> = pool.data_volumes.iter().zip(sizes).collect();
    volumes.sort_by_key(|(volume, _)| &volume.name);
    for (letter, (volume, gib)) in DEVICES.zip(volumes) {
        let extra = config.data_volumes.iter().find(|v| v.name == volume.name);
        let speed = extra.map(DataVolume::speed).unwrap_or_default();
        let mut ebs = ebs(gib, volume.type_.as_deref(), volume.encrypted, speed);
        ebs["snapshotID"] = json!(extra.and_then(|extra| extra.snapshot_id.as_ref()));
        devices.push(json!({"deviceName": format!("/dev/sd{letter}"), "ebs": ebs}));
    }
    Ok(devices)
}

fn ebs(gib: i32, type_: Option<&str>, encrypted: Option<bool>, speed: Volume) -> Value {
    json!({
        "volumeSize": gib,
        "volumeType": type_.filter(|type_| !type_.is_empty()),
        "encrypted": encrypted.unwrap_or(true).then_some(true),
        "deleteOnTermination": true,
        "iops": speed.iops.filter(|iops| *iops != 0),
        "throughput": speed.throughput,
    })
}
