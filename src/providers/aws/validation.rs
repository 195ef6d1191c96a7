//! Refusing a `WorkerConfig` with which no instance could start.
//!
//! Gardener's admission webhook is stricter, but a live Worker may be older than its rules. What
//! the Go controller turns into working machines must pass here, or a take-over would stop the pool.

use std::ops::RangeInclusive;

use super::config::{NetworkInterface, Volume, WorkerConfig};
use crate::api::Pool;
use crate::delegate::{self, Error, checked_worker_config, join_all};

const NOT_NEGATIVE: RangeInclusive<i32> = 0..=i32::MAX;
const POSITIVE: RangeInclusive<i32> = 1..=i32::MAX;
/// Far above any instance type. It keeps a mistyped range from filling the memory.
const MAX_INTERFACES: usize = 1024;

pub(super) fn worker_config(pool: &Pool) -> Result<WorkerConfig, Error> {
    checked_worker_config("aws", pool, check)
}

fn check(config: &WorkerConfig) -> Result<(), Error> {
    let mut results = Vec::new();
    results.push(speed("volume", config.volume.unwrap_or_default()));
    for (index, volume) in config.data_volumes().iter().enumerate() {
        results.push(speed(&format!("dataVolumes[{index}]"), volume.speed()));
    }
    if let Some(options) = &config.instance_metadata_options {
        let tokens = options.http_tokens.as_deref();
        let hops = options.http_put_response_hop_limit;
        results.push(one_of(
            "instanceMetadataOptions.httpTokens",
            tokens,
            &["required", "optional"],
        ));
        results.push(within(
            "instanceMetadataOptions.httpPutResponseHopLimit",
            hops,
            1..=64,
        ));
    }
    if let Some(cpu) = &config.cpu_options {
        results.push(within("cpuOptions.coreCount", cpu.core_count, POSITIVE));
        results.push(within(
            "cpuOptions.threadsPerCore",
            cpu.threads_per_core,
            1..=2,
        ));
        results.push(one_of(
            "cpuOptions.amdSevSnp",
            cpu.amd_sev_snp.as_deref(),
            &["enabled", "disabled"],
        ));
    }
    if let Some(reservation) = &config.capacity_reservation {
        results.push(one_of(
            "capacityReservation.capacityReservationPreference",
            reservation.preference.as_deref(),
            &["open", "none", "capacity-reservations-only"],
        ));
        if reservation.id.is_some() && reservation.group_arn.is_some() {
            let problem = "names both a reservation and a resource group";
            results.push(refuse("capacityReservation", problem, "keep one"));
        }
    }
    if let Some(placement) = &config.placement {
        let tenancy = placement.tenancy.as_deref();
        results.push(one_of(
            "placement.tenancy",
            tenancy,
            &["default", "dedicated", "host"],
        ));
        results.push(one_of(
            "placement.affinity",
            placement.affinity.as_deref(),
            &["default", "host"],
        ));
        results.push(within(
            "placement.partitionNumber",
            placement.partition_number,
            POSITIVE,
        ));
    }
    if let Some(market) = &config.instance_market_options {
        results.push(one_of(
            "instanceMarketOptions.marketType",
            Some(&market.market_type),
            &[
                "spot",
                "capacity-block",
                "interruptible-capacity-reservation",
                "on-demand",
            ],
        ));
    }
    if let Some(profile) = &config.iam_instance_profile
        && profile
            .name
            .as_ref()
            .or(profile.arn.as_ref())
            .is_none_or(String::is_empty)
    {
        results.push(refuse(
            "iamInstanceProfile",
            "names no profile",
            "give either name or arn",
        ));
    }
    results.push(interfaces(config.network_interfaces()));
    join_all(results).map(drop)
}

fn speed(field: &str, volume: Volume) -> Result<(), Error> {
    let results = [
        within(&format!("{field}.iops"), volume.iops, NOT_NEGATIVE),
        within(&format!("{field}.throughput"), volume.throughput, POSITIVE),
    ];
    join_all(results).map(drop)
}

fn interfaces(interfaces: &[NetworkInterface]) -> Result<(), Error> {
    let mut results = Vec::new();
    for (index, interface) in interfaces.iter().enumerate() {
        let field = |name| format!("networkInterfaces[{index}].{name}");
        let (type_, device) = (interface.interface_type(), interface.device_index());
        results.push(one_of(
            &field("type"),
            Some(type_),
            &["interface", "efa", "efa-only"],
        ));
        results.push(within(&field("deviceIndex"), Some(device), NOT_NEGATIVE));
        results.push(within(
            &field("networkCardIndex"),
            interface.network_card_index,
            NOT_NEGATIVE,
        ));
        if let Some(range) = &interface.network_card_index_range {
            results.push(within(
                &field("networkCardIndexRange.from"),
                Some(range.from),
                NOT_NEGATIVE,
            ));
            results.push(within(
                &field("networkCardIndexRange.to"),
                Some(range.to),
                range.from..=i32::MAX,
            ));
        }
        if type_ == "efa-only" && device == 0 && interface.cards().contains(&0) {
            let problem = "the primary interface (card 0, device 0) needs an IP address";
            results.push(refuse(&field("type"), problem, "write efa or interface"));
        }
    }
    let mut all = interfaces.iter().flat_map(NetworkInterface::cards);
    if all.nth(MAX_INTERFACES).is_some() {
        let problem = format!("makes more than {MAX_INTERFACES} interfaces");
        results.push(refuse("networkInterfaces", &problem, "narrow the ranges"));
    }
    join_all(results).map(drop)
}

fn one_of(field: &str, value: Option<&str>, allowed: &[&str]) -> Result<(), Error> {
    delegate::one_of(format_args!("providerConfig.{field}"), value, allowed)
}

fn within(field: &str, value: Option<i32>, allowed: RangeInclusive<i32>) -> Result<(), Error> {
    let Some(value) = value.filter(|value| !allowed.contains(value)) else {
        return Ok(());
    };
    let cure = match allowed.into_inner() {
        (least, i32::MAX) => format!("{least} or more"),
        (least, most) => format!("a number from {least} to {most}"),
    };
    refuse(
        field,
        &format!("{value} is out of range"),
        &format!("write {cure}"),
    )
}

fn refuse(field: &str, problem: &str, cure: &str) -> Result<(), Error> {
    Err(Error::field(format!("providerConfig.{field}"), problem).cure(cure))
}
