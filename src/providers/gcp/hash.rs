//! What GCP adds to the pool hash. Changing an item or its position replaces nodes.

use super::config::{DiskSettings, WorkerConfig};
use crate::api::Pool;
use crate::delegate::{Error, HashExtras, HashItems, Input, Version};

/// From this version of a pool on, the values of its `WorkerConfig` are hashed instead of its text.
const HASHES_VALUES: Version = Version::new(1, 35, 0);

/// Returns the extra items, all for hash V2. v1.53.4, the last release with V1, adds none to it.
pub(super) fn extras(
    input: &Input,
    pool: &Pool,
    config: &WorkerConfig,
) -> Result<HashExtras, Error> {
    let mut volumes: Vec<_> = pool.data_volumes.iter().collect();
    volumes.sort_by_key(|volume| &volume.name);
    let mut items = HashItems::default();
    for volume in volumes {
        let field = format!("dataVolumes[{}]", volume.name);
        items.add(format!("{field}.name"), Some(&volume.name));
        items.add(format!("{field}.size"), Some(&volume.size));
        items.add(format!("{field}.type"), volume.type_.as_ref());
    }
    let template = config.node_template.as_ref();
    let own = input.provider_config_items(pool, &HASHES_VALUES, template, |i| values(config, i))?;
    let mut extras = HashExtras::default();
    extras.v2.extend(items.to_vec().into_iter().chain(own));
    Ok(extras)
}

/// Adds the configuration's values, except the `storagePool` of data volumes.
/// Some unset fields count as empty text.
fn values(config: &WorkerConfig, items: &mut HashItems) {
    let or_empty = |text: &Option<String>| Some(text.clone().unwrap_or_default());
    if let Some(gpu) = &config.gpu {
        items.add("gpu.acceleratorType", Some(&gpu.accelerator_type));
        items.add("gpu.count", Some(gpu.count));
    }
    if config.volume.is_some() {
        items.add("volume.interface", config.interface().or(Some("")));
    }
    if let Some(encryption) = config.encryption() {
        let account = or_empty(&encryption.kms_key_service_account);
        let key = or_empty(&encryption.kms_key_name);
        items.add("volume.encryption.kmsKeyName", key);
        items.add("volume.encryption.kmsKeyServiceAccount", account);
    }
    if let Some(boot) = &config.boot_volume {
        speeds(items, "bootVolume", boot);
        items.add("bootVolume.storagePool", or_empty(&boot.storage_pool));
    }
    for volume in &config.data_volumes {
        let field = format!("dataVolumes[{}]", volume.name);
        items.add(format!("{field}.name"), Some(&volume.name));
        speeds(items, &field, &volume.settings());
        items.add(format!("{field}.sourceImage"), volume.source_image.as_ref());
    }
    items.add("minCpuPlatform", config.min_cpu_platform.as_ref());
    if let Some(account) = &config.service_account {
        items.add("serviceAccount.email", Some(&account.email));
        for (index, scope) in account.scopes().iter().enumerate() {
            items.add(format!("serviceAccount.scopes[{index}]"), Some(scope));
        }
    }
}

fn speeds(items: &mut HashItems, field: &str, disk: &DiskSettings) {
    let throughput = disk.provisioned_throughput;
    items.add(format!("{field}.provisionedIops"), disk.provisioned_iops);
    items.add(format!("{field}.provisionedThroughput"), throughput);
}
