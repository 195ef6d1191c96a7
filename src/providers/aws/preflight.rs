//! What `check` says of a pool that the controller accepts.
//!
//! None of it stops a pool, because the Go controller writes these classes too.

use super::config::{DataVolume, WorkerConfig};
use crate::api::Pool;
use crate::delegate::{ConfigFindings, Error};

/// EC2's limit, before base64.
pub(super) const MAX_USER_DATA: usize = 16 << 10;
/// The volume types that v0.28.0 of the driver takes.
const TYPES: [&str; 6] = ["gp2", "gp3", "io1", "st1", "sc1", "standard"];
const IO2: &str = "io2";

/// One EBS volume of a pool.
struct Disk<'a> {
    field: String,
    type_: &'a str,
    has_iops: bool,
    /// Where its IOPS belong.
    settings: String,
}

fn disks<'a>(pool: &'a Pool, config: &WorkerConfig) -> Vec<Disk<'a>> {
    let root = pool.volume.iter().map(|volume| Disk {
        field: "volume.type".into(),
        type_: volume.type_.as_deref().unwrap_or_default(),
        has_iops: config
            .volume
            .and_then(|speed| speed.iops)
            .is_some_and(|iops| iops > 0),
        settings: "providerConfig.volume".into(),
    });
    let data = pool.data_volumes.iter().enumerate().map(|(index, volume)| {
        let entry = config.data_volumes.iter().find(|v| v.name == volume.name);
        let iops = entry.map(DataVolume::speed).and_then(|speed| speed.iops);
        Disk {
            field: format!("dataVolumes[{index}].type"),
            type_: volume.type_.as_deref().unwrap_or_default(),
            has_iops: iops.is_some_and(|iops| iops > 0),
            settings: format!(
                "an entry of providerConfig.dataVolumes named {}",
                volume.name
            ),
        }
    });
    root.chain(data).collect()
}

/// Returns what the driver or EC2 refuses.
pub(super) fn errors(pool: &Pool, config: &WorkerConfig) -> Vec<Error> {
    let mut found = ConfigFindings::default();
    for disk in disks(pool, config) {
        let (field, type_) = (&disk.field, disk.type_);
        if matches!(type_, "io1" | IO2) && !disk.has_iops {
            let problem = format!("is {type_} without iops, so no instance starts");
            let cure = format!("set iops in {}", disk.settings);
            found.0.push(Error::field(field, problem).cure(cure));
        } else if !TYPES.contains(&type_) && type_ != IO2 {
            let given = if type_.is_empty() { "missing" } else { type_ };
            let problem = format!("is {given}, so the driver creates no instance");
            let cure = format!("write one of {}", TYPES.join(", "));
            found.0.push(Error::field(field, problem).cure(cure));
        }
    }
    if let Some(placement) = &config.placement
        && placement.host_id.is_some()
        && placement.tenancy.as_deref() != Some("host")
    {
        let problem = "is set without tenancy host, so the driver creates no instance";
        found.add(
            "placement.hostId",
            problem,
            "set that tenancy, or remove it",
        );
    }
    found.0
}

/// Returns what weakens an instance, or what only some releases of the driver refuse.
pub(super) fn warnings(pool: &Pool, config: &WorkerConfig) -> Vec<Error> {
    let mut found = ConfigFindings::default();
    let options = config.instance_metadata_options.as_ref();
    if options.is_some_and(|options| options.http_tokens.is_none()) {
        found.add("instanceMetadataOptions.httpTokens", "is not set, and the other options replace its default, so IMDSv2 is no longer enforced", "write required, or optional if that is meant");
    }
    if let Some(reservation) = &config.capacity_reservation
        && reservation.preference.is_some()
        && (reservation.id.is_some() || reservation.group_arn.is_some())
    {
        found.add(
            "capacityReservation.capacityReservationPreference",
            "is set beside a reservation or a group, which v0.28.0 of the driver refuses",
            "remove it, unless your driver takes both",
        );
    }
    for disk in disks(pool, config) {
        if disk.type_ == IO2 && disk.has_iops {
            let problem = "is io2, which v0.28.0 of the driver refuses";
            let cure = "write io1 or gp3, unless your driver takes io2";
            found.0.push(Error::field(disk.field, problem).cure(cure));
        }
    }
    found.0
}
