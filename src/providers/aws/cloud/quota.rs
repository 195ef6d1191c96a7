//! Whether the account's quotas of vCPUs cover the peak of a roll.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::ec2;
use super::launch::named;
use super::session::Session;
use crate::delegate::cloud::Stop;
use crate::delegate::{Doubt, Error, Launch};

/// The letters that a type's name starts with, and the codes of its quotas on demand and as Spot.
const FAMILIES: [(&[&str], &str, Option<&str>); 10] = [
    (
        &["a", "c", "d", "h", "i", "im", "is", "m", "r", "t", "z"],
        "L-1216C47A",
        Some("L-34B43A08"),
    ),
    (&["g", "gr", "vt"], "L-DB2E81BA", Some("L-3819A6DF")),
    (&["p"], "L-417A185B", Some("L-7212CCBC")),
    (&["x"], "L-7295265B", Some("L-E3A00192")),
    (&["f"], "L-74FC7D96", Some("L-88CF9481")),
    (&["inf"], "L-1945791B", Some("L-B5D1601B")),
    (&["dl"], "L-6E869C2A", Some("L-85EED4F7")),
    (&["trn"], "L-2C3B7624", Some("L-6B0D517C")),
    (&["hpc"], "L-F7808C92", None),
    (&["u"], "L-43DA4232", None),
];

/// The quota that a type counts against. `market` is `None` on demand.
fn code(machine_type: &str, market: Option<&str>) -> Option<&'static str> {
    let letters = machine_type
        .split(|c: char| !c.is_ascii_alphabetic())
        .next()?;
    let (_, on_demand, spot) = FAMILIES.iter().find(|(all, ..)| all.contains(&letters))?;
    match market {
        None => Some(on_demand),
        Some("spot") => *spot,
        Some(_) => None,
    }
}

/// The most vCPUs above today's, if old machines have `old` in this quota and new ones `new`.
///
/// Four machines go from 2 vCPUs to 8, with a peak of five. Just before the end, four new ones and
/// one old one have 34, which is 26 more than today's 8.
fn extra(launch: &Launch, old: u32, new: u32) -> u64 {
    let [running, peak, target, old, new] =
        [launch.running, launch.peak, launch.target, old, new].map(u64::from);
    let at_start = (peak - running) * new;
    let at_end = target * new + peak.saturating_sub(target).min(running) * old;
    at_start.max(at_end.saturating_sub(running * old))
}

pub(super) async fn check(session: &Session<'_>, launches: &[Launch]) -> Result<Vec<Doubt>, Stop> {
    let mut instances = ec2::instances(session, None).await?;
    instances.retain(ec2::Instance::is_running);
    let wanted = launches.iter().map(|launch| named(launch, "machineType"));
    let former = launches.iter().filter_map(|l| l.running_type.as_deref());
    let running = instances.iter().map(|i| i.instance_type.as_str());
    let types: BTreeSet<_> = wanted.chain(former).chain(running).collect();
    let vcpus = BTreeMap::from_iter(ec2::vcpus(session, &Vec::from_iter(types)).await?);
    let size = |name: &str| vcpus.get(name).copied();

    let mut errors = Vec::new();
    let mut needs: BTreeMap<&str, Vec<(&Launch, u64)>> = BTreeMap::new();
    for launch in launches {
        let name = named(launch, "machineType");
        let market = launch.class.provider_spec["instanceMarketOptions"]["marketType"].as_str();
        let Some((quota, new)) = code(name, market).zip(size(name)) else {
            errors.push(unknown(launch, "no quota of vCPUs is known for it"));
            continue;
        };
        let former = launch.running_type.as_deref().unwrap_or(name);
        let former_market = former_market(launch, market, &instances);
        let old = size(former).filter(|_| code(former, former_market) == Some(quota));
        match extra(launch, old.unwrap_or(0), new) {
            0 => {}
            extra => needs.entry(quota).or_default().push((launch, extra)),
        }
    }
    for (quota, needs) in needs {
        let Some(limit) = limit(session, quota).await? else {
            errors.extend(
                needs
                    .iter()
                    .map(|(l, _)| unknown(l, &format!("AWS has no quota {quota}"))),
            );
            continue;
        };
        let counted = (instances.iter())
            .filter(|i| code(&i.instance_type, i.instance_lifecycle.as_deref()) == Some(quota));
        let used: u64 = counted
            .filter_map(|i| size(&i.instance_type))
            .map(u64::from)
            .sum();
        let needed: u64 = needs.iter().map(|(_, extra)| extra).sum();
        if used + needed > limit {
            let problem = format!(
                "the pools need {needed} more vCPUs at their peak, and {used} of the {limit} of \
                 quota {quota} are in use"
            );
            let cure = format!(
                "raise that quota of EC2 to {} or more, or lower maxSurge",
                used + needed
            );
            let error =
                |(l, _): &(&Launch, _)| Error::field(l.field("maxSurge"), &problem).cure(&cure);
            errors.extend(needs.iter().map(error).map(Doubt::Fails));
        }
    }
    Ok(errors)
}

/// The market that the zone's VMs are leaving, or `market` if all are in it already.
fn former_market<'a>(
    launch: &Launch,
    market: Option<&'a str>,
    instances: &'a [ec2::Instance],
) -> Option<&'a str> {
    let prefix = format!("{}-", launch.deployment);
    let own = (instances.iter()).filter(|vm| vm.tag_set.name().starts_with(&prefix));
    let mut markets = own.map(|vm| vm.instance_lifecycle.as_deref());
    markets.find(|own| *own != market).unwrap_or(market)
}

fn unknown(launch: &Launch, why: &str) -> Doubt {
    let problem = format!("whether the quota is enough: {why}");
    let error = Error::field(launch.field("machineType"), problem);
    Doubt::Unknown(error.cure("look it up in Service Quotas"))
}

/// An account that has never changed a quota may have only its default.
async fn limit(session: &Session<'_>, code: &str) -> Result<Option<u64>, Stop> {
    let request = json!({"ServiceCode": "ec2", "QuotaCode": code});
    for action in ["GetServiceQuota", "GetAWSDefaultServiceQuota"] {
        if let Some(found) = session.quotas(action, &request).await? {
            let value = found["Quota"]["Value"].as_f64();
            return Ok(value.and_then(|value| value.floor().to_string().parse().ok()));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_counts_against_the_quota_of_its_family() {
        for (name, market, expected) in [
            ("m6i.large", None, Some("L-1216C47A")),
            ("is4gen.large", None, Some("L-1216C47A")),
            ("inf2.xlarge", None, Some("L-1945791B")),
            ("g5.xlarge", Some("spot"), Some("L-3819A6DF")),
            ("u-6tb1.metal", None, Some("L-43DA4232")),
            ("p5.48xlarge", Some("capacity-block"), None),
            ("mac2.metal", None, None),
        ] {
            assert_eq!(code(name, market), expected, "{name}");
        }
    }

    fn launch([running, peak, target]: [u32; 3]) -> Launch {
        Launch {
            zone: String::new(),
            deployment: "cpu-z1".into(),
            class: crate::api::MachineClass::default(),
            running,
            running_type: None,
            peak,
            target,
            pool_index: 0,
        }
    }

    #[test]
    fn old_vms_count_in_the_market_that_they_run_in() {
        let spot = Some("spot");
        for (vms, wanted, former) in [
            (vec![("cpu-z1-a", None), ("cpu-z1-b", spot)], spot, None),
            (vec![("cpu-z1-a", spot)], None, spot),
            (vec![("cpu-z1-a", spot), ("cpu-z10-a", None)], spot, spot),
            (vec![], spot, spot),
        ] {
            let instance = |(name, market)| {
                json!({
                    "instanceId": "i-1", "instanceType": "m6i.large", "instanceLifecycle": market,
                    "instanceState": {"name": "running"},
                    "tagSet": {"item": [{"key": "Name", "value": name}]},
                })
            };
            let all: Vec<_> =
                serde_json::from_value(vms.into_iter().map(instance).collect()).unwrap();
            assert_eq!(former_market(&launch([4, 5, 4]), wanted, &all), former);
        }
    }

    #[test]
    fn the_peak_is_at_the_start_or_at_the_end() {
        for ([running, peak, target], old, new, expected) in [
            ([4, 5, 4], 2, 2, 2),
            ([4, 5, 4], 2, 8, 26),
            ([4, 5, 4], 8, 2, 2),
            ([4, 5, 4], 0, 4, 16),
            ([4, 4, 4], 2, 2, 0),
            ([0, 3, 3], 2, 2, 6),
            ([4, 4, 2], 2, 2, 0),
        ] {
            let launch = launch([running, peak, target]);
            assert_eq!(extra(&launch, old, new), expected, "{launch:?} {old} {new}");
        }
    }
}
