//! A pool's `providerConfig`.
//!
//! Gardener's admission webhook is stricter, but a live Worker may be older than its rules. Only
//! what could start no VM is refused here, or a take-over would stop the pool.

use serde::{Deserialize, Serialize};

use super::image::Source;
use crate::api::{Pool, PoolNodeTemplate, nullable};
use crate::delegate::{ConfigFindings, Error, checked_worker_config};

const CACHING: [&str; 3] = ["None", "ReadOnly", "ReadWrite"];

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct WorkerConfig {
    pub(super) node_template: Option<PoolNodeTemplate>,
    pub(super) diagnostics_profile: Option<DiagnosticsProfile>,
    volume: Option<Volume>,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) data_volumes: Vec<DataVolume>,
    capacity_reservation: Option<CapacityReservation>,
}

/// It has the same shape in the providerSpec.
#[derive(Serialize, Deserialize)]
pub(super) struct DiagnosticsProfile {
    #[serde(default)]
    pub(super) enabled: bool,
    #[serde(rename = "storageURI")]
    pub(super) storage_uri: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Volume {
    caching: Option<String>,
    disk_controller_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DataVolume {
    pub(super) name: String,
    pub(super) image_ref: Option<Source>,
}

#[derive(Deserialize)]
struct CapacityReservation {
    #[serde(rename = "capacityReservationGroupID")]
    group_id: Option<String>,
}

impl WorkerConfig {
    pub(super) fn of(pool: &Pool) -> Result<Self, Error> {
        checked_worker_config("azure", pool, Self::check)
    }

    fn check(&self) -> Result<(), Error> {
        // Azure ignores the case of a mode, and takes an empty one for its default.
        let known =
            |mode: &&str| mode.is_empty() || CACHING.iter().any(|c| c.eq_ignore_ascii_case(mode));
        let unknown = self.caching().filter(|mode| !known(mode));
        let mut found = ConfigFindings::default();
        found.one_of("volume.caching", unknown, &CACHING);
        let controller = self.disk_controller().filter(|name| !name.is_empty());
        found.one_of("volume.diskControllerType", controller, &["SCSI", "NVMe"]);
        found.into_result()
    }

    pub(super) fn disk_controller(&self) -> Option<&str> {
        self.volume.as_ref()?.disk_controller_type.as_deref()
    }

    pub(super) fn caching(&self) -> Option<&str> {
        self.volume.as_ref()?.caching.as_deref()
    }

    pub(super) fn reservation_group(&self) -> Option<&str> {
        self.capacity_reservation.as_ref()?.group_id.as_deref()
    }
}
