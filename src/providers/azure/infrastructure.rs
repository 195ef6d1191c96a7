//! What the Infrastructure controller has created for the shoot.

use serde::Deserialize;
use serde_json::Value;

use crate::delegate::{Error, Input, Network};

const FIELD: &str = "spec.infrastructureProviderStatus";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct InfrastructureStatus {
    networks: Networks,
    resource_group: Resource,
    identity: Option<Identity>,
    /// Without zones, each pool has a scale set.
    pub(super) zoned: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Networks {
    vnet: Resource,
    subnets: Option<Vec<Subnet>>,
    layout: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Resource {
    name: String,
    resource_group: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Identity {
    id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Subnet {
    pub(super) name: String,
    purpose: String,
    zone: Option<String>,
    /// It was the only subnet before each zone got its own.
    migrated: bool,
}

impl InfrastructureStatus {
    pub(super) fn of(input: &Input) -> Result<Self, Error> {
        input.infrastructure_status()
    }

    pub(super) fn resource_group(&self) -> Result<&str, Error> {
        required("resourceGroup.name", &self.resource_group.name)
    }

    /// Its name, and its resource group unless that is the shoot's.
    pub(super) fn vnet(&self) -> Result<(&str, Option<&str>), Error> {
        let vnet = &self.networks.vnet;
        let name = required("networks.vnet.name", &vnet.name)?;
        Ok((name, vnet.resource_group.as_deref()))
    }

    pub(super) fn identity(&self) -> Option<&str> {
        self.identity.as_ref().map(|identity| identity.id.as_str())
    }

    fn has_zonal_subnets(&self) -> bool {
        self.networks.layout == "MultipleSubnet"
    }

    fn subnets(&self) -> impl Iterator<Item = &Subnet> {
        let all = self.networks.subnets.iter().flatten();
        all.filter(|subnet| subnet.purpose == "nodes")
    }

    pub(super) fn subnet(&self, zone: Option<&str>) -> Result<&Subnet, Error> {
        let first = self.subnets().next().ok_or_else(|| {
            let problem = "has no entry with purpose \"nodes\"";
            Error::field(format!("{FIELD}.networks.subnets"), problem)
                .cure("reconcile the Infrastructure")
        })?;
        let Some(zone) = zone.filter(|_| self.has_zonal_subnets()) else {
            return Ok(first);
        };
        let own = self.subnets().find(|s| s.zone.as_deref() == Some(zone));
        own.ok_or_else(|| {
            let zones: Vec<&str> = self.subnets().filter_map(|s| s.zone.as_deref()).collect();
            let problem = format!("{zone:?} has no subnet for nodes in {FIELD}");
            Error::field("zones", problem).cure(format!(
                "add the zone to the shoot's networks.zones, or choose among {}",
                zones.join(", ")
            ))
        })
    }

    /// The name of the zone's subnet, unless that is the one which all zones once shared.
    pub(super) fn later_subnet(&self, zone: &str) -> Result<Option<&str>, Error> {
        let subnet = self.subnet(Some(zone))?;
        Ok((self.has_zonal_subnets() && !subnet.migrated).then_some(subnet.name.as_str()))
    }

    /// Returns the network, with names from the status and ranges from the Shoot's `config`.
    pub(super) fn network(&self, config: &Value) -> Network {
        let cidr = config["networks"]["vnet"]["cidr"].as_str().map(Into::into);
        let mut network = Network::new(&self.networks.vnet.name, cidr);
        for subnet in self.subnets() {
            let zone = subnet.zone.as_deref().filter(|_| self.has_zonal_subnets());
            network.add_subnet(&subnet.name, zone, range(config, zone).map(Into::into));
        }
        network
    }
}

/// The address range for the nodes of `zone`, according to a Shoot's `infrastructureConfig`.
pub(super) fn range<'a>(config: &'a Value, zone: Option<&str>) -> Option<&'a str> {
    let networks = &config["networks"];
    let number = zone.and_then(|zone| zone.parse::<u64>().ok());
    let mut zones = networks["zones"].as_array().into_iter().flatten();
    let own = zones.find(|entry| number.is_some_and(|number| entry["name"] == number));
    own.map_or(&networks["workers"], |own| &own["cidr"])
        .as_str()
}

fn required<'a>(field: &str, value: &'a str) -> Result<&'a str, Error> {
    if value.is_empty() {
        let problem = "is missing";
        return Err(
            Error::field(format!("{FIELD}.{field}"), problem).cure("reconcile the Infrastructure")
        );
    }
    Ok(value)
}
