//! An instance's network interfaces and its access to the metadata service.

use serde_json::{Value, json};

use super::config::WorkerConfig;

const IPV6: &str = "IPv6";

/// The configured interfaces with their ranges written out, or else one in the zone's subnet.
pub(super) fn interfaces(
    config: &WorkerConfig,
    ip_families: &[String],
    subnet: &str,
    security_group: &str,
) -> Vec<Value> {
    let configured = config.network_interfaces().iter().flat_map(|interface| {
        interface.cards().map(move |card| {
            json!({
                "networkCardIndex": card,
                "deviceIndex": interface.device_index(),
                "interfaceType": interface.interface_type(),
                "description": interface.description,
                "subnetID": interface.subnet_id.as_deref().unwrap_or(subnet),
                "securityGroupIDs": [security_group],
                "associatePublicIPAddress": false,
                "deleteOnTermination": true,
            })
        })
    });
    let mut interfaces: Vec<Value> = configured.collect();
    if interfaces.is_empty() {
        interfaces.push(json!({"subnetID": subnet, "securityGroupIDs": [security_group]}));
    }
    if let Some(first) = interfaces.first_mut()
        && ip_families.iter().any(|family| family == IPV6)
    {
        // An address for the node and a prefix for its pods.
        first["ipv6AddressCount"] = 1.into();
        first["ipv6PrefixCount"] = 1.into();
    }
    interfaces
}

/// Builds the metadata options. Any given replace both defaults. Two hops let pods reach them.
pub(super) fn metadata_options(config: &WorkerConfig, ip_families: &[String]) -> Value {
    let mut options = match &config.instance_metadata_options {
        Some(given) => json!(given),
        None => json!({"httpTokens": "required", "httpPutResponseHopLimit": 2}),
    };
    if ip_families == [IPV6] {
        options["httpProtocolIpv6"] = "enabled".into();
    }
    options
}
