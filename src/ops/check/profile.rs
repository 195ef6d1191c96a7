//! What the controller accepts in a pool, but the cloud or Kubernetes would not.

use super::finding::{Finding, Topic};
use crate::api::{Pool, Region};
use crate::delegate::{Input, Network};
use crate::gardener::{self, Classification, Ground, MAX_SKEW, Profile, Rejection, choose};
use crate::ops::choices::architecture;
use crate::ops::profile_versions::{ProfileVersions, Version};

fn own_region(input: &Input) -> Option<&Region> {
    let mut regions = input.cluster.cloud_profile().spec.regions.iter();
    regions.find(|region| region.name == input.worker.spec.region)
}

pub(super) fn region(input: &Input) -> Option<Finding> {
    let regions = input.cluster.cloud_profile().spec.regions.iter();
    let known: Vec<&str> = regions.map(|region| region.name.as_str()).collect();
    (!known.is_empty() && own_region(input).is_none()).then(|| {
        let problem = format!("{:?} is not in the CloudProfile", input.worker.spec.region);
        let cure = choose(&input.worker.spec.region, known.iter().copied());
        Finding::error(Topic::Spec, problem, cure).at("spec.region")
    })
}

/// Compares `pool` with the CloudProfile. The fields of the findings are paths within the pool.
pub(super) fn pool(
    input: &Input,
    pool: &Pool,
    versions: &ProfileVersions,
    network: Option<&Network>,
) -> Vec<Finding> {
    let mut findings = machine_type(input, pool);
    findings.extend(zones(input, pool, network));
    findings.extend(root_volume(input, pool, &versions.profile));
    findings.extend(image(pool, versions));
    findings.extend(kubernetes(input, pool, versions));
    findings
}

fn machine_type(input: &Input, pool: &Pool) -> Vec<Finding> {
    let (name, topic) = (&pool.machine_type, Topic::MachineTypes);
    let Some(offered) = input.cluster.cloud_profile().machine_type(name) else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    if offered.usable == Some(false) {
        let problem = format!("{name} is marked as not usable");
        let cure = "move to a type that `providers` lists";
        findings.push(Finding::warning(topic, problem, cure).at("machineType"));
    }
    if let Some(needed) = architecture(offered).filter(|needed| *needed != pool.architecture()) {
        let problem = format!("is {}, but {name} is {needed}", pool.architecture());
        let cure = format!("write `architecture: {needed}`");
        findings.push(Finding::error(topic, problem, cure).at("architecture"));
    }
    for zone in own_region(input).iter().flat_map(|region| &region.zones) {
        if pool.zones.contains(&zone.name) && zone.unavailable_machine_types.contains(name) {
            let problem = format!("{name} is not available in zone {}", zone.name);
            let cure = "choose a type that `providers` lists for that zone";
            findings.push(Finding::error(topic, problem, cure).at("machineType"));
        }
    }
    findings
}

fn zones(input: &Input, pool: &Pool, network: Option<&Network>) -> Vec<Finding> {
    let offered = own_region(input).into_iter().flat_map(|r| &r.zones);
    let offered: Vec<&str> = offered.map(|zone| zone.name.as_str()).collect();
    let subnets = network.map_or(&[][..], |network| &network.subnets);
    let finding = |(index, zone): (usize, &String)| {
        let mut reach = subnets.iter().map(|subnet| subnet.zone.as_ref());
        let finding = if !offered.is_empty() && !offered.contains(&zone.as_str()) {
            let problem = format!("{zone:?} is no zone of {}", input.worker.spec.region);
            Finding::error(Topic::Spec, problem, choose(zone, offered.iter().copied()))
        } else if !subnets.is_empty() && !reach.any(|own| own.is_none_or(|own| own == zone)) {
            let problem = format!("{zone:?} has no subnet for nodes");
            let cure = "add the zone to the shoot's networks";
            Finding::error(Topic::Subnets, problem, cure)
        } else {
            return None;
        };
        Some(finding.at(format!("zones[{index}]")))
    };
    pool.zones.iter().enumerate().filter_map(finding).collect()
}

fn root_volume(input: &Input, pool: &Pool, profile: &Profile) -> Vec<Finding> {
    let volume = pool.volume.as_ref();
    let Some(volume) = volume.and_then(|v| Some((v.type_.as_deref()?, &*v.size))) else {
        return Vec::new();
    };
    let zones: Vec<&str> = pool.zones.iter().map(String::as_str).collect();
    let place = (&*input.worker.spec.region, &zones[..]);
    let convert = |found: Rejection| {
        let finding = Finding::error(Topic::Spec, found.problem, found.cure).at(found.field);
        match found.ground {
            Ground::Retired => finding.into_warning(),
            _ => finding,
        }
    };
    gardener::root_volume(profile, volume, &pool.machine_type, place)
        .map(convert)
        .collect()
}

fn image(pool: &Pool, versions: &ProfileVersions) -> Option<Finding> {
    let wanted = &pool.machine_image;
    let mut images = versions.images.iter();
    let image = images.find(|i| i.name == wanted.name && i.version.number == wanted.version)?;
    let prefix = format!("{}/", image.name);
    let finding = deprecation(Topic::Images, &prefix, &image.version)?;
    Some(finding.at("machineImage.version"))
}

fn kubernetes(input: &Input, pool: &Pool, versions: &ProfileVersions) -> Option<Finding> {
    let topic = Topic::KubernetesVersions;
    let kubelet = input.kubernetes_version(pool).ok()?;
    let mut unpinned = pool.clone();
    unpinned.kubernetes_version = None;
    let server = input.kubernetes_version(&unpinned).ok()?;
    let mut offered = versions.kubernetes.iter();
    let finding = if kubelet > server {
        let problem = format!("{kubelet} is newer than the control plane's {server}");
        Finding::error(topic, problem, "update the control plane first")
    } else if server.minor.saturating_sub(kubelet.minor) > MAX_SKEW {
        let problem = format!(
            "{kubelet} is more than {MAX_SKEW} minor versions behind the control plane's {server}"
        );
        let cure = format!("update the pool to 1.{} or later", server.minor - MAX_SKEW);
        Finding::error(topic, problem, cure)
    } else if let Some(version) = offered.find(|v| v.number == kubelet.to_string()) {
        deprecation(topic, "Kubernetes ", version)?
    } else if versions.kubernetes.is_empty() {
        return None;
    } else {
        let known = versions.kubernetes.iter().map(|v| &*v.number);
        let problem = format!("Kubernetes {kubelet} is not in the CloudProfile");
        Finding::warning(topic, problem, choose(&kubelet.to_string(), known))
    };
    Some(finding.at("kubernetesVersion"))
}

/// Returns a warning if `version` is deprecated, has expired or is going to.
pub(super) fn deprecation(topic: Topic, prefix: &str, version: &Version) -> Option<Finding> {
    let state = match (version.stage, version.expires) {
        (Classification::Unavailable, _) => "is not yet available".into(),
        (Classification::Expired, _) => "has expired".into(),
        (_, Some(time)) => format!("expires on {}", time.strftime("%F")),
        (Classification::Deprecated, None) => "is deprecated".into(),
        _ => return None,
    };
    Some(Finding::warning(
        topic,
        format!("{prefix}{} {state}", version.number),
        "update at a time of your choice, before Gardener's maintenance does",
    ))
}
