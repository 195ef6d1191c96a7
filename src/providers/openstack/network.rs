//! The shoot's network, as the Infrastructure has made it.

use crate::delegate::{Error, Infrastructure, Input, Network};

const SUBNETS: &str = "networks.subnets";

/// The IDs of the subnets for nodes, of which one must be for IPv4.
pub(super) fn subnet_ids(status: Infrastructure<'_>) -> Result<Vec<&str>, Error> {
    status.for_nodes(SUBNETS, "id")?;
    Ok(subnets(status).filter_map(|s| s.text("id")).collect())
}

pub(super) fn of_shoot(input: &Input) -> Result<Network, Error> {
    let status = input.infrastructure()?;
    let asked = input.cluster.shoot().workers_network();
    let id = status.text("networks.id").unwrap_or_default();
    let mut network = Network::new(id, asked.map(Into::into));
    for subnet in subnets(status) {
        let asked = asked.filter(|_| subnet.get("purpose") == "nodes");
        let cidr = subnet.text("cidr").or(asked).map(Into::into);
        network.add_subnet(subnet.text("id").unwrap_or_default(), None, cidr);
    }
    Ok(network)
}

/// Those for IPv4, then those for IPv6. The subnets of pods and services get no machine.
fn subnets(status: Infrastructure<'_>) -> impl Iterator<Item = Infrastructure<'_>> {
    let purposes = ["nodes", "nodes-ipv6"].into_iter();
    purposes.flat_map(move |purpose| status.entries(SUBNETS, purpose))
}
