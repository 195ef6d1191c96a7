//! Whether the region has the images, subnets and machine types that the classes name.

use std::collections::{BTreeMap, BTreeSet};

use super::ec2;
use super::session::Session;
use crate::delegate::cloud::Stop;
use crate::delegate::{Error, Launch};

/// A text of the class's `providerSpec`.
pub(super) fn named<'a>(launch: &'a Launch, key: &str) -> &'a str {
    launch.class.provider_spec[key].as_str().unwrap_or_default()
}

pub(super) async fn images(session: &Session<'_>, launches: &[Launch]) -> Result<Vec<Error>, Stop> {
    let mut errors = Vec::new();
    let amis: BTreeSet<&str> = launches.iter().map(|launch| named(launch, "ami")).collect();
    for ami in amis {
        let problem = match ec2::image_state(session, ami).await?.as_deref() {
            Some("available") => continue,
            Some(state) => format!("{ami} is {state}"),
            None => format!(
                "{ami} does not exist in {}, or is not shared with the account",
                session.region
            ),
        };
        let cure = "choose another version, or have the CloudProfile corrected";
        let users = launches.iter().filter(|launch| named(launch, "ami") == ami);
        errors.extend(users.map(|l| Error::field(l.field("machineImage"), &problem).cure(cure)));
    }
    Ok(errors)
}

/// The subnet of each address that one machine takes.
fn addresses(launch: &Launch) -> impl Iterator<Item = &str> {
    let interfaces = launch.class.provider_spec["networkInterfaces"].as_array();
    let interfaces = interfaces.into_iter().flatten();
    let addressed = interfaces.filter(|interface| interface["interfaceType"] != "efa-only");
    addressed.filter_map(|interface| interface["subnetID"].as_str())
}

pub(super) async fn subnets(
    session: &Session<'_>,
    launches: &[Launch],
) -> Result<Vec<Error>, Stop> {
    let mut users: BTreeMap<&str, Vec<&Launch>> = BTreeMap::new();
    for launch in launches {
        addresses(launch).for_each(|id| users.entry(id).or_default().push(launch));
    }
    let found = ec2::subnets(session, &users.keys().copied().collect::<Vec<_>>()).await?;
    let mut errors = Vec::new();
    for (id, users) in users {
        let subnet = found.iter().find(|subnet| subnet.id == id);
        let needed: u64 = users.iter().map(|l| u64::from(l.peak - l.running)).sum();
        errors.extend(users.iter().filter_map(|launch| {
            let zone = &launch.zone;
            let (problem, cure) = match subnet {
                None => (
                    format!("{id} of {zone} does not exist"),
                    "reconcile the Shoot, so that its infrastructure is mended",
                ),
                Some(subnet) if subnet.availability_zone != *zone => (
                    format!("{id} is in {}, not in {zone}", subnet.availability_zone),
                    "name a subnet of that zone",
                ),
                Some(subnet) if subnet.ipv6_native || launch.peak == launch.running => return None,
                Some(subnet) if needed <= subnet.available_ip_address_count.into() => return None,
                Some(subnet) => (
                    format!(
                        "{id} of {zone} has {} free addresses, and the pools need {needed} more at their peak",
                        subnet.available_ip_address_count
                    ),
                    "lower maxSurge, roll one pool at a time, or free addresses",
                ),
            };
            Some(Error::field(launch.field("zones"), problem).cure(cure))
        }));
    }
    Ok(errors)
}

pub(super) async fn machine_types(
    session: &Session<'_>,
    launches: &[Launch],
) -> Result<Vec<Error>, Stop> {
    let types: BTreeSet<_> = launches.iter().map(|l| named(l, "machineType")).collect();
    let offerings = ec2::offerings(session, &Vec::from_iter(types)).await?;
    let errors = launches.iter().filter_map(|launch| {
        let name = named(launch, "machineType");
        let own = offerings.iter().filter(|o| o.instance_type == name);
        let zones: BTreeSet<_> = own.map(|offering| offering.location.as_str()).collect();
        if zones.contains(launch.zone.as_str()) {
            return None;
        }
        let cure = match Vec::from_iter(zones).join(", ") {
            zones if zones.is_empty() => "choose another type".into(),
            zones => format!("choose another type, or a pool in {zones}"),
        };
        let problem = format!("{name} is not offered in {}", launch.zone);
        Some(Error::field(launch.field("machineType"), problem).cure(cure))
    });
    Ok(errors.collect())
}
