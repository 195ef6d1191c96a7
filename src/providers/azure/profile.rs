//! The CloudProfile's `providerConfig`, apart from its images.

use serde_json::Value;

use crate::delegate::Input;

fn entries<'a>(input: &'a Input, list: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    input.cluster.cloud_profile().config()[list]
        .as_array()
        .into_iter()
        .flatten()
}

/// The number of fault domains for scale sets in the Worker's region.
pub(super) fn fault_domains(input: &Input) -> Option<u64> {
    let region = &input.worker.spec.region;
    entries(input, "countFaultDomains").find(|entry| entry["region"] == *region)?["count"].as_u64()
}

/// Whether a machine type may have accelerated networking. Capabilities replace this list.
pub(super) fn accelerates(input: &Input, machine_type: &str) -> bool {
    let listed = |t: &Value| t["name"] == machine_type && t["acceleratedNetworking"] == true;
    let capabilities = &input.cluster.cloud_profile().spec.machine_capabilities;
    !capabilities.is_empty() || entries(input, "machineTypes").any(listed)
}

pub(super) fn cloud_name(input: &Input) -> Option<&str> {
    input.cluster.cloud_profile().config()["cloudConfiguration"]["name"].as_str()
}
