//! A VM's managed disks.

use serde_json::{Value, json};

use super::config::WorkerConfig;
use crate::api::{DataVolume, Pool};
use crate::delegate::{Error, disk_size_gib, join_all};

const NO_CACHING: &str = "None";

/// The data volumes with their positions, by name, so that reordering them moves no device.
pub(super) fn by_name(pool: &Pool) -> Vec<(usize, &DataVolume)> {
    let mut volumes: Vec<_> = pool.data_volumes.iter().enumerate().collect();
    volumes.sort_by_key(|(_, volume)| &volume.name);
    volumes
}

pub(super) fn root(pool: &Pool, config: &WorkerConfig, confidential: bool) -> Result<Value, Error> {
    let missing =
        || Error::field("volume", "is missing").cure("give the OS disk a size, such as 50Gi");
    let volume = pool.volume.as_ref().ok_or_else(missing)?;
    let security = json!({"securityEncryptionType": "VMGuestStateOnly"});
    Ok(json!({
        "caching": config.caching().unwrap_or(NO_CACHING),
        "createOption": "FromImage",
        "diskSizeGB": disk_size_gib("volume.size", &volume.size)?,
        "managedDisk": {
            "storageAccountType": volume.type_,
            "securityProfile": confidential.then_some(security),
        },
    }))
}

pub(super) fn data(pool: &Pool, config: &WorkerConfig) -> Result<Vec<Value>, Error> {
    let disk = |(lun, (index, volume)): (usize, (usize, &DataVolume))| {
        // Of two entries for one volume the last wins, as in Go.
        let entries = config.data_volumes.iter().rev();
        let mut entries = entries.filter(|entry| entry.name == volume.name);
        Ok(json!({
            "name": volume.name,
            "lun": lun,
            "caching": NO_CACHING,
            "diskSizeGB": disk_size_gib(&format!("dataVolumes[{index}].size"), &volume.size)?,
            "storageAccountType": volume.type_,
            "imageRef": entries.find_map(|entry| entry.image_ref.as_ref()?.first()),
        }))
    };
    join_all(by_name(pool).into_iter().enumerate().map(disk))
}
