//! What AWS adds to the pool hash. Changing an item or its position replaces nodes.

use super::config::{Volume, WorkerConfig};
use crate::api::Pool;
use crate::delegate::{Error, HashExtras, HashItems, Input, Version};

/// From this version of a pool on, the values of its `WorkerConfig` are hashed instead of its text.
const HASHES_VALUES: Version = Version::new(1, 34, 0);

pub(super) fn extras(
    input: &Input,
    pool: &Pool,
    config: &WorkerConfig,
) -> Result<HashExtras, Error> {
    let mut extras = HashExtras::default();
    let mut items = HashItems::default();
    let encrypted = pool.volume.as_ref().and_then(|v| v.encrypted);
    items.add("volume.encrypted", encrypted);
    extras.in_place = items.to_vec();
    for volume in &pool.data_volumes {
        let field = |name| format!("dataVolumes[{}].{name}", volume.name);
        items.add(field("size"), Some(&volume.size));
        items.add(field("type"), volume.type_.as_ref());
        items.add(field("encrypted"), volume.encrypted);
    }
    extras.v1 = items.to_vec();
    extras.v2 = items.to_vec();
    let template = config.node_template.as_ref();
    let own = input.provider_config_items(pool, &HASHES_VALUES, template, |i| values(config, i))?;
    extras.v2.extend(own);
    Ok(extras)
}

fn add_speed(items: &mut HashItems, field: &str, volume: Volume) {
    items.add(format!("{field}.iops"), volume.iops);
    items.add(format!("{field}.throughput"), volume.throughput);
}

/// Adds the configuration's values, except `amdSevSnp` and the descriptions of interfaces.
fn values(config: &WorkerConfig, items: &mut HashItems) {
    add_speed(items, "volume", config.volume.unwrap_or_default());
    for volume in &config.data_volumes {
        let field = format!("dataVolumes[{}]", volume.name);
        items.add(format!("{field}.name"), Some(&volume.name));
        add_speed(items, &field, volume.speed());
        items.add(format!("{field}.snapshotID"), volume.snapshot_id.as_ref());
    }
    if let Some(profile) = &config.iam_instance_profile {
        items.add("iamInstanceProfile.name", profile.name.as_ref());
        items.add("iamInstanceProfile.arn", profile.arn.as_ref());
    }
    if let Some(options) = &config.instance_metadata_options {
        let hops = options.http_put_response_hop_limit;
        let tokens = options.http_tokens.as_ref();
        items.add("instanceMetadataOptions.httpTokens", tokens);
        items.add("instanceMetadataOptions.httpPutResponseHopLimit", hops);
    }
    if let Some(cpu) = &config.cpu_options {
        items.add("cpuOptions.coreCount", cpu.core_count);
        items.add("cpuOptions.threadsPerCore", cpu.threads_per_core);
    }
    if let Some(reservation) = &config.capacity_reservation {
        let field = |name| format!("capacityReservation.capacityReservation{name}");
        items.add(field("Preference"), reservation.preference.as_ref());
        items.add(field("Id"), reservation.id.as_ref());
        items.add(field("ResourceGroupArn"), reservation.group_arn.as_ref());
    }
    let market = config.instance_market_options.as_ref();
    let market = market.map(|options| &options.market_type);
    items.add("instanceMarketOptions.marketType", market);
    for (index, interface) in config.network_interfaces.iter().enumerate() {
        let field = |name| format!("networkInterfaces[{index}].{name}");
        let range = interface.network_card_index_range.as_ref();
        items.add(field("type"), Some(interface.interface_type()));
        items.add(field("deviceIndex"), Some(interface.device_index()));
        items.add(field("networkCardIndex"), interface.network_card_index);
        items.add(field("networkCardIndexRange.from"), range.map(|r| r.from));
        items.add(field("networkCardIndexRange.to"), range.map(|r| r.to));
        items.add(field("subnetID"), interface.subnet_id.as_ref());
    }
    if let Some(placement) = &config.placement {
        items.add("placement.groupId", placement.group_id.as_ref());
        items.add("placement.tenancy", placement.tenancy.as_ref());
        items.add("placement.hostId", placement.host_id.as_ref());
        items.add("placement.partitionNumber", placement.partition_number);
        items.add("placement.affinity", placement.affinity.as_ref());
    }
}
