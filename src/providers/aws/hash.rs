//! What AWS adds to the pool hash. Changing an item or its position replaces nodes.

use std::fmt::Display;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::config::{Volume, WorkerConfig};
use crate::api::{Pool, go_json};
use crate::delegate::{Error, HashExtras, HashItem, Input, Version};

/// From this version of a pool on, the values of its `WorkerConfig` are hashed instead of its text.
const HASHES_VALUES: Version = Version::new(1, 34, 0);

pub(super) fn extras(
    input: &Input,
    pool: &Pool,
    config: &WorkerConfig,
) -> Result<HashExtras, Error> {
    let mut extras = HashExtras::default();
    let mut items = Items::below("");
    items.add(
        "volume.encrypted",
        pool.volume.as_ref().and_then(|v| v.encrypted),
    );
    extras.in_place.clone_from(&items.list);
    for volume in &pool.data_volumes {
        let field = |name| format!("dataVolumes[{}].{name}", volume.name);
        items.add(field("size"), Some(&volume.size));
        items.add(field("type"), volume.type_.as_ref());
        items.add(field("encrypted"), volume.encrypted);
    }
    extras.v1.clone_from(&items.list);
    extras.v2 = items.list;
    // Go does not fall back on the shoot's version here.
    if pool.kubernetes_version.is_some() && input.kubernetes_version(pool)? >= HASHES_VALUES {
        extras.v2.extend(values(config)?);
    } else if let Some(raw) = &pool.provider_config {
        extras.v2.push(HashItem::new("providerConfig", text(raw)));
    }
    Ok(extras)
}

struct Items {
    prefix: &'static str,
    list: Vec<HashItem>,
}

impl Items {
    fn below(prefix: &'static str) -> Self {
        Self {
            prefix,
            list: Vec::new(),
        }
    }

    /// An unset field adds nothing, not even an empty item.
    fn add(&mut self, field: impl Display, value: Option<impl Display>) {
        let item = value.map(|value| HashItem::new(format!("{}{field}", self.prefix), value));
        self.list.extend(item);
    }

    fn add_speed(&mut self, field: &str, volume: Volume) {
        self.add(format!("{field}.iops"), volume.iops);
        self.add(format!("{field}.throughput"), volume.throughput);
    }
}

/// Leaves out `virtualCapacity`, `amdSevSnp` and the descriptions of interfaces.
fn values(config: &WorkerConfig) -> Result<Vec<HashItem>, Error> {
    let mut items = Items::below("providerConfig.");
    for (name, amount) in config.node_template.iter().flat_map(|t| &t.capacity) {
        let field = format!("nodeTemplate.capacity.{name}");
        let amount = amount.value();
        let amount = amount.map_err(|e| Error::field(format!("providerConfig.{field}"), e))?;
        items.add(field, Some(format!("{name}={amount}")));
    }
    items.add_speed("volume", config.volume.unwrap_or_default());
    for volume in config.data_volumes() {
        let field = format!("dataVolumes[{}]", volume.name);
        items.add(format!("{field}.name"), Some(&volume.name));
        items.add_speed(&field, volume.speed());
        items.add(format!("{field}.snapshotID"), volume.snapshot_id.as_ref());
    }
    if let Some(profile) = &config.iam_instance_profile {
        items.add("iamInstanceProfile.name", profile.name.as_ref());
        items.add("iamInstanceProfile.arn", profile.arn.as_ref());
    }
    if let Some(options) = &config.instance_metadata_options {
        let hops = options.http_put_response_hop_limit;
        items.add(
            "instanceMetadataOptions.httpTokens",
            options.http_tokens.as_ref(),
        );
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
    if let Some(market) = &config.instance_market_options {
        items.add(
            "instanceMarketOptions.marketType",
            Some(&market.market_type),
        );
    }
    for (index, interface) in config.network_interfaces().iter().enumerate() {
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
    Ok(items.list)
}

/// The configuration as the API server serves it, without its `virtualCapacity`.
///
/// Go edits the text, and so must we: its last edit also reaches into strings, so removing the
/// field from the value would give other bytes.
fn text(config: &Value) -> String {
    #[expect(clippy::expect_used, reason = "the patterns are constants")]
    static EDITS: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
        [
            (r#""nodeTemplate":\{"virtualCapacity":\{[^{}]*\}\},?"#, ""),
            (r#","virtualCapacity":\{[^{}]*\}"#, ""),
            (r", *\}", "}"),
        ]
        .map(|(pattern, with)| (Regex::new(pattern).expect("a valid pattern"), with))
    });
    let mut text = go_json(config);
    if config["nodeTemplate"]["virtualCapacity"].is_object() {
        for (pattern, with) in EDITS.iter() {
            text = pattern.replace_all(&text, *with).into_owned();
        }
    }
    text
}
