//! The shoot's VPC, an instance's interfaces in it, and its access to the metadata service.

use serde_json::{Value, json};

use super::config::WorkerConfig;
use crate::delegate::{Error, Input, Network};

const IPV6: &str = "IPv6";
const MAX_INTERFACE_BYTES: usize = 1 << 20;

/// Returns the network, with the IDs from the status and the ranges from the Shoot.
pub(super) fn of_shoot(input: &Input) -> Result<Network, Error> {
    let status = input.infrastructure()?;
    let networks = &input.cluster.shoot().infrastructure_config()["networks"];
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let id = status.text("vpc.id").unwrap_or_default();
    let mut network = Network::new(id, text(&networks["vpc"]["cidr"]));
    for subnet in status.entries("vpc.subnets", "nodes") {
        let mut zones = networks["zones"].as_array().into_iter().flatten();
        let zone = zones.find(|zone| zone["name"] == *subnet.get("zone"));
        let cidr = zone.and_then(|zone| text(&zone["workers"]));
        let id = subnet.text("id").unwrap_or_default();
        network.add_subnet(id, subnet.text("zone"), cidr);
    }
    Ok(network)
}

/// The configured interfaces with their ranges written out, or else one in the zone's subnet.
pub(super) fn interfaces(
    config: &WorkerConfig,
    ip_families: &[String],
    subnet: &str,
    security_group: &str,
) -> Result<Vec<Value>, Error> {
    let bytes = config.network_interfaces.iter().map(|interface| {
        let own = [&interface.description, &interface.subnet_id]
            .into_iter()
            .flatten();
        let each = own.map(String::len).sum::<usize>() + subnet.len() + security_group.len();
        each.saturating_mul(interface.cards().count())
    });
    if bytes.fold(0, usize::saturating_add) > MAX_INTERFACE_BYTES {
        let problem = "repeats more than the limit of 1 MiB of text for its cards";
        let error = Error::field("providerConfig.networkInterfaces", problem);
        return Err(error.cure("shorten the descriptions, of which EC2 takes 255 characters"));
    }
    let configured = config.network_interfaces.iter().flat_map(|interface| {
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
    Ok(interfaces)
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
