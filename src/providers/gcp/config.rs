//! A pool's `providerConfig`.

use serde::{Deserialize, Serialize};

use crate::api::{PoolNodeTemplate, nullable};

/// A pool's `providerConfig`.
///
/// The parts that are `Serialize` have the same shape in the providerSpec.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct WorkerConfig {
    pub(super) gpu: Option<Gpu>,
    pub(super) volume: Option<Volume>,
    pub(super) boot_volume: Option<DiskSettings>,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) data_volumes: Vec<DataVolume>,
    pub(super) min_cpu_platform: Option<String>,
    pub(super) service_account: Option<ServiceAccount>,
    pub(super) node_template: Option<PoolNodeTemplate>,
}

impl WorkerConfig {
    /// How local SSDs are attached.
    pub(super) fn interface(&self) -> Option<&str> {
        self.volume.as_ref()?.interface.as_deref()
    }

    pub(super) fn encryption(&self) -> Option<&Encryption> {
        self.volume.as_ref()?.encryption.as_ref()
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Gpu {
    pub(super) accelerator_type: String,
    pub(super) count: i32,
}

/// Holds for all disks of the pool.
#[derive(Deserialize)]
pub(super) struct Volume {
    interface: Option<String>,
    encryption: Option<Encryption>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Encryption {
    pub(super) kms_key_name: Option<String>,
    pub(super) kms_key_service_account: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DiskSettings {
    pub(super) provisioned_iops: Option<i64>,
    pub(super) provisioned_throughput: Option<i64>,
    pub(super) storage_pool: Option<String>,
}

/// It repeats the fields of [`DiskSettings`], because `flatten` would hide misspelt ones.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DataVolume {
    pub(super) name: String,
    pub(super) source_image: Option<String>,
    provisioned_iops: Option<i64>,
    provisioned_throughput: Option<i64>,
    storage_pool: Option<String>,
}

impl DataVolume {
    pub(super) fn settings(&self) -> DiskSettings {
        DiskSettings {
            provisioned_iops: self.provisioned_iops,
            provisioned_throughput: self.provisioned_throughput,
            storage_pool: self.storage_pool.clone(),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ServiceAccount {
    pub(super) email: String,
    scopes: Option<Vec<String>>,
}

impl ServiceAccount {
    pub(super) fn scopes(&self) -> &[String] {
        self.scopes.as_deref().unwrap_or_default()
    }
}
