//! A pool's `providerConfig`.

use serde::{Deserialize, Serialize};

use crate::api::{PoolNodeTemplate, nullable};

/// A pool's `providerConfig`.
///
/// The parts that are `Serialize` have the same shape in the providerSpec.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct WorkerConfig {
    pub(super) node_template: Option<PoolNodeTemplate>,
    pub(super) volume: Option<Volume>,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) data_volumes: Vec<DataVolume>,
    pub(super) iam_instance_profile: Option<InstanceProfile>,
    pub(super) instance_metadata_options: Option<MetadataOptions>,
    pub(super) cpu_options: Option<CpuOptions>,
    pub(super) capacity_reservation: Option<CapacityReservation>,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) network_interfaces: Vec<NetworkInterface>,
    pub(super) placement: Option<Placement>,
    pub(super) instance_market_options: Option<MarketOptions>,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Volume {
    pub(super) iops: Option<i32>,
    pub(super) throughput: Option<i32>,
}

#[derive(Deserialize)]
pub(super) struct DataVolume {
    pub(super) name: String,
    iops: Option<i32>,
    throughput: Option<i32>,
    #[serde(rename = "snapshotID")]
    pub(super) snapshot_id: Option<String>,
}

impl DataVolume {
    pub(super) fn speed(&self) -> Volume {
        Volume {
            iops: self.iops,
            throughput: self.throughput,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct InstanceProfile {
    pub(super) name: Option<String>,
    pub(super) arn: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct MetadataOptions {
    pub(super) http_tokens: Option<String>,
    pub(super) http_put_response_hop_limit: Option<i32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CpuOptions {
    pub(super) core_count: Option<i32>,
    pub(super) threads_per_core: Option<i32>,
    pub(super) amd_sev_snp: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct CapacityReservation {
    #[serde(rename = "capacityReservationPreference")]
    pub(super) preference: Option<String>,
    #[serde(rename = "capacityReservationId")]
    pub(super) id: Option<String>,
    #[serde(rename = "capacityReservationResourceGroupArn")]
    pub(super) group_arn: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct NetworkInterface {
    pub(super) network_card_index: Option<i32>,
    pub(super) network_card_index_range: Option<IndexRange>,
    device_index: Option<i32>,
    #[serde(rename = "type")]
    type_: Option<String>,
    pub(super) description: Option<String>,
    #[serde(rename = "subnetID")]
    pub(super) subnet_id: Option<String>,
}

impl NetworkInterface {
    pub(super) fn device_index(&self) -> i32 {
        self.device_index.unwrap_or(0)
    }

    pub(super) fn interface_type(&self) -> &str {
        let given = self.type_.as_deref().filter(|t| !t.is_empty());
        given.unwrap_or("interface")
    }

    /// The network cards that each get such an interface.
    pub(super) fn cards(&self) -> std::ops::RangeInclusive<i32> {
        let single = self.network_card_index.unwrap_or(0);
        let range = self.network_card_index_range.as_ref();
        range.map_or(single..=single, |range| range.from..=range.to)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct IndexRange {
    pub(super) from: i32,
    pub(super) to: i32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Placement {
    pub(super) group_id: Option<String>,
    pub(super) tenancy: Option<String>,
    pub(super) host_id: Option<String>,
    pub(super) partition_number: Option<i32>,
    pub(super) affinity: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct MarketOptions {
    pub(super) market_type: String,
}
