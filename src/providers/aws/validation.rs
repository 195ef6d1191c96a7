//! Refusing a `WorkerConfig` with which no instance could start.
//!
//! Gardener's admission webhook is stricter, but a live Worker may be older than its rules. What
//! the Go controller turns into working machines must pass here, or a take-over would stop the pool.

use std::ops::RangeInclusive;

use super::config::{IndexRange, InstanceProfile, NetworkInterface, Volume, WorkerConfig};
use crate::api::Pool;
use crate::delegate::{ConfigFindings, Error, checked_worker_config};

const NOT_NEGATIVE: RangeInclusive<i32> = 0..=i32::MAX;
const POSITIVE: RangeInclusive<i32> = 1..=i32::MAX;
const MARKETS: [&str; 4] = [
    "spot",
    "capacity-block",
    "interruptible-capacity-reservation",
    "on-demand",
];
/// Far above any instance type. It keeps a mistyped range from filling the memory.
const MAX_INTERFACES: usize = 1024;

pub(super) fn worker_config(pool: &Pool) -> Result<WorkerConfig, Error> {
    checked_worker_config("aws", pool, check)
}

fn check(config: &WorkerConfig) -> Result<(), Error> {
    let mut found = ConfigFindings::default();
    speed(&mut found, "volume", config.volume.unwrap_or_default());
    for (index, volume) in config.data_volumes.iter().enumerate() {
        speed(&mut found, &format!("dataVolumes[{index}]"), volume.speed());
    }
    if let Some(options) = &config.instance_metadata_options {
        let field = |name| format!("instanceMetadataOptions.{name}");
        let tokens = options.http_tokens.as_deref();
        found.one_of(field("httpTokens"), tokens, &["required", "optional"]);
        let hops = options.http_put_response_hop_limit;
        found.within(field("httpPutResponseHopLimit"), hops, 1..=64);
    }
    if let Some(cpu) = &config.cpu_options {
        found.within("cpuOptions.coreCount", cpu.core_count, POSITIVE);
        found.within("cpuOptions.threadsPerCore", cpu.threads_per_core, 1..=2);
        let mode = cpu.amd_sev_snp.as_deref();
        found.one_of("cpuOptions.amdSevSnp", mode, &["enabled", "disabled"]);
    }
    if let Some(reservation) = &config.capacity_reservation {
        found.one_of(
            "capacityReservation.capacityReservationPreference",
            reservation.preference.as_deref(),
            &["open", "none", "capacity-reservations-only"],
        );
        if reservation.id.is_some() && reservation.group_arn.is_some() {
            let problem = "names both a reservation and a resource group";
            found.add("capacityReservation", problem, "keep one");
        }
    }
    if let Some(placement) = &config.placement {
        let field = |name| format!("placement.{name}");
        let (tenancy, affinity) = (placement.tenancy.as_deref(), placement.affinity.as_deref());
        found.one_of(field("tenancy"), tenancy, &["default", "dedicated", "host"]);
        found.one_of(field("affinity"), affinity, &["default", "host"]);
        let partition = placement.partition_number;
        found.within(field("partitionNumber"), partition, POSITIVE);
    }
    let market = config.instance_market_options.as_ref();
    let market = market.map(|options| options.market_type.as_str());
    found.one_of("instanceMarketOptions.marketType", market, &MARKETS);
    if let Some(InstanceProfile { name, arn }) = &config.iam_instance_profile
        && name.as_ref().or(arn.as_ref()).is_none_or(String::is_empty)
    {
        let cure = "give either name or arn";
        found.add("iamInstanceProfile", "names no profile", cure);
    }
    interfaces(&mut found, &config.network_interfaces);
    found.into_result()
}

fn speed(found: &mut ConfigFindings, field: &str, volume: Volume) {
    found.within(format!("{field}.iops"), volume.iops, NOT_NEGATIVE);
    found.within(format!("{field}.throughput"), volume.throughput, POSITIVE);
}

fn interfaces(found: &mut ConfigFindings, interfaces: &[NetworkInterface]) {
    for (index, interface) in interfaces.iter().enumerate() {
        let field = |name| format!("networkInterfaces[{index}].{name}");
        let (type_, device) = (interface.interface_type(), interface.device_index());
        let allowed = ["interface", "efa", "efa-only"];
        found.one_of(field("type"), Some(type_), &allowed);
        found.within(field("deviceIndex"), Some(device), NOT_NEGATIVE);
        let card = interface.network_card_index;
        found.within(field("networkCardIndex"), card, NOT_NEGATIVE);
        if let Some(IndexRange { from, to }) = interface.network_card_index_range {
            let range = field("networkCardIndexRange");
            found.within(format!("{range}.from"), Some(from), NOT_NEGATIVE);
            found.within(format!("{range}.to"), Some(to), from..=i32::MAX);
        }
        if type_ == "efa-only" && device == 0 && interface.cards().contains(&0) {
            let problem = "the primary interface (card 0, device 0) needs an IP address";
            found.add(field("type"), problem, "write efa or interface");
        }
    }
    let mut all = interfaces.iter().flat_map(NetworkInterface::cards);
    if all.nth(MAX_INTERFACES).is_some() {
        let problem = format!("makes more than {MAX_INTERFACES} interfaces");
        found.add("networkInterfaces", problem, "narrow the ranges");
    }
}
