//! What a CloudProfile does not let a Shoot choose. Most of what a Shoot has already, it may keep.

use std::cmp::Ordering;

use serde::Deserialize;
use serde_json::Value;

use super::{PoolCheck, Rejection, change, choose};
use crate::api::{MachineType, Quantity, Zone};
use crate::gardener::profile::{Profile, ProfileAt, VolumeType};
use crate::gardener::version::{Classification, ProfileVersion, is_lower};
use crate::gardener::worker::{Worker, shoot_version, string};
use crate::gardener::{FROM_PROFILE, Shoot};

pub(super) fn check(shoot: &Shoot, former: Option<&Shoot>, at: ProfileAt) -> Vec<Rejection> {
    let (new, old) = (&shoot.stored, former.map(|former| &former.stored));
    let (profile, region) = (at.profile, string(&new["spec"]["region"]));
    let mut found = whole_shoot(new, old, profile);
    let version = shoot_version(new);
    if old.map(shoot_version) != Some(version) {
        found.extend(kubernetes(None, version, old.is_none(), at));
    }
    // Gardener judges a pool that has only a version by the kubelet of the last pool that had one.
    let mut kubelet = &new["spec"]["kubernetes"]["kubelet"];
    for worker in Worker::all(new) {
        let before = old.and_then(|old| Worker::named(old, worker.name()));
        let (mut check, pool) = (PoolCheck::new(worker), Some(worker.name()));
        let zones = zones_of(profile, region, &worker.zones());
        check.machine_type(before, profile, &zones);
        check.image(before, at);
        check.fit_of_image(before, profile);
        check.zones(before, profile, region);
        found.append(&mut check.found);

        let volume = &worker.value["volume"];
        if let Some(kind) = volume["type"].as_str() {
            let is_new = before.is_none_or(|before| before.value["volume"]["type"] != kind);
            found.extend(volume_type(pool, kind, profile, &zones).filter(|_| is_new));
            let size = string(&volume["size"]);
            found.extend(volume_size(
                pool,
                kind,
                size,
                worker.machine_type(),
                profile,
            ));
        }
        let own = &worker.value["kubernetes"];
        kubelet = own.get("kubelet").unwrap_or(kubelet);
        if let Some(machine) = profile
            .machine_type(worker.machine_type())
            .filter(|_| !own.is_null())
        {
            found.extend(reserved(pool, &kubelet["kubeReserved"], machine));
        }
        let had = before
            .map(Worker::kubelet_version)
            .or(old.map(shoot_version));
        if let Some(version) = worker.pinned_version().filter(|own| had != Some(own)) {
            found.extend(kubernetes(pool, version, before.is_none(), at));
        }
    }
    found
}

/// What the profile has against a root volume of the type `kind`, in a pool that is new.
pub(crate) fn root_volume(
    profile: &Profile,
    (kind, size): (&str, &str),
    machine_type: &str,
    (region, zones): (&str, &[&str]),
) -> impl Iterator<Item = Rejection> + use<> {
    let of_type = volume_type(None, kind, profile, &zones_of(profile, region, zones));
    of_type
        .into_iter()
        .chain(volume_size(None, kind, size, machine_type, profile))
}

fn zones_of<'a>(profile: &'a Profile, region: &str, names: &[&str]) -> Vec<&'a Zone> {
    let all = profile.region(region).into_iter().flat_map(|r| &r.zones);
    all.filter(|zone| names.contains(&&*zone.name)).collect()
}

fn whole_shoot(new: &Value, old: Option<&Value>, profile: &Profile) -> Vec<Rejection> {
    let mut found = Vec::new();
    let mut invalid = |field, problem: String, cure: String| {
        found.push(Rejection::invalid(None, field, problem, cure));
    };
    let (provider, wanted) = (
        string(&new["spec"]["provider"]["type"]),
        &profile.provider_type,
    );
    if provider != wanted && !wanted.is_empty() {
        let problem = format!("is {provider}, but the CloudProfile is for {wanted}");
        invalid(
            "spec.provider.type",
            problem,
            "name another CloudProfile".into(),
        );
    }
    let region = string(&new["spec"]["region"]);
    if old.is_none() && !profile.regions.is_empty() && profile.region(region).is_none() {
        let cure = choose(region, profile.regions.iter().map(|r| &*r.name));
        invalid(
            "spec.region",
            format!("{region:?} is not in the CloudProfile"),
            cure,
        );
    }
    let minimums = Worker::all(new).filter_map(|worker| worker.value["minimum"].as_i64());
    let total = minimums.fold(0, i64::saturating_add);
    if let Some(limit) = profile
        .limits
        .max_nodes_total
        .filter(|limit| total > *limit)
    {
        let problem =
            format!("their minimums add up to {total}, and the CloudProfile allows {limit} nodes");
        invalid("spec.provider.workers", problem, "lower them".into());
    }
    found
}

/// What exists may move to a version that has expired, as maintenance has to. What is new may not.
fn kubernetes(pool: Option<&str>, version: &str, is_new: bool, at: ProfileAt) -> Option<Rejection> {
    let all = &at.profile.kubernetes.versions;
    let reject = |problem: &str| {
        let field = pool.map_or("spec.kubernetes.version", |_| "kubernetes.version");
        let active = all.iter().filter(|v| v.why_inactive(at.now).is_none());
        let cure = choose(version, active.map(|v| &*v.version.text));
        Rejection::invalid(pool, field, format!("Kubernetes {version} {problem}"), cure)
    };
    match at.profile.kubernetes_version(version) {
        None => (!all.is_empty()).then(|| reject("is not in the CloudProfile")),
        Some(found) => Some(reject(&found.why_inactive(at.now).filter(|_| is_new)?).retired()),
    }
}

fn volume_type(
    pool: Option<&str>,
    kind: &str,
    profile: &Profile,
    zones: &[&Zone],
) -> Option<Rejection> {
    let lacking = |name: &String| {
        zones
            .iter()
            .find(|z| z.unavailable_volume_types.contains(name))
    };
    let usable = |t: &&VolumeType| t.usable != Some(false) && lacking(&t.name).is_none();
    let all = &profile.volume_types;
    let reject = |problem: String| {
        let cure = choose(kind, all.iter().filter(usable).map(|t| &*t.name));
        Rejection::invalid(pool, "volume.type", problem, cure)
    };
    let Some(found) = all.iter().find(|t| t.name == kind) else {
        return (!all.is_empty()).then(|| reject(format!("{kind:?} is not in the CloudProfile")));
    };
    if let Some(zone) = lacking(&found.name) {
        return Some(reject(format!(
            "{kind} is not available in zone {}",
            zone.name
        )));
    }
    (!usable(&found)).then(|| reject(format!("{kind} is marked as not usable")).retired())
}

fn volume_size(
    pool: Option<&str>,
    kind: &str,
    size: &str,
    machine_type: &str,
    profile: &Profile,
) -> Option<Rejection> {
    let storage = profile
        .machine_type(machine_type)
        .and_then(|t| t.storage.as_ref());
    let of_machine = storage
        .filter(|s| s.type_ == kind)
        .and_then(|s| s.min_size.as_ref());
    let of_type = profile.volume_types.iter().filter(|t| t.name == kind);
    let mut limits = of_machine
        .into_iter()
        .chain(of_type.filter_map(|t| t.min_size.as_ref()));
    let least = limits.find(|least| Quantity::from(size).compare(least) == Some(Ordering::Less))?;
    let problem = format!("{size} is below the CloudProfile's minSize for {kind}");
    Some(Rejection::invalid(
        pool,
        "volume.size",
        problem,
        format!("write {least} or more"),
    ))
}

fn reserved(pool: Option<&str>, reserved: &Value, machine: &MachineType) -> Vec<Rejection> {
    let exceeds = |(name, capacity): (&str, &Option<Quantity>)| {
        let (amount, capacity) = (
            Quantity::deserialize(&reserved[name]).ok()?,
            capacity.as_ref()?,
        );
        amount.compare(capacity)?.is_ge().then(|| {
            let field = format!("kubernetes.kubelet.kubeReserved.{name}");
            let problem = format!("{amount} leaves nothing of {}'s {capacity}", machine.name);
            Rejection::invalid(pool, &field, problem, "reserve less")
        })
    };
    let both = [("cpu", &machine.cpu), ("memory", &machine.memory)];
    both.into_iter().filter_map(exceeds).collect()
}

impl PoolCheck<'_> {
    fn machine_type(&mut self, before: Option<Worker>, profile: &Profile, zones: &[&Zone]) {
        let (name, architecture) = (self.worker.machine_type(), self.worker.architecture());
        let kept =
            before.is_some_and(|b| (b.machine_type(), b.architecture()) == (name, architecture));
        if kept || profile.machine_types.is_empty() {
            return;
        }
        let lacking = |name: &String| {
            zones
                .iter()
                .find(|z| z.unavailable_machine_types.contains(name))
        };
        let usable = |t: &&MachineType| t.usable != Some(false) && lacking(&t.name).is_none();
        let cure = || {
            choose(
                name,
                profile
                    .machine_types
                    .iter()
                    .filter(usable)
                    .map(|t| &*t.name),
            )
        };
        let field = "machine.type";
        let Some(found) = profile.machine_type(name) else {
            return self.invalid(
                field,
                format!("{name:?} is not in the CloudProfile"),
                cure(),
            );
        };
        if let Some(zone) = lacking(&found.name) {
            self.invalid(
                field,
                format!("{name} is not available in zone {}", zone.name),
                cure(),
            );
        } else if !usable(&found) {
            self.retired(field, format!("{name} is marked as not usable"), cure());
        }
        let needed = profile.architecture(found);
        if needed != architecture {
            let problem = format!("is {architecture}, but {name} is {needed}");
            self.invalid(
                "machine.architecture",
                problem,
                format!("write `architecture: {needed}`"),
            );
        }
    }

    fn image(&mut self, before: Option<Worker>, ProfileAt { profile, now }: ProfileAt) {
        let worker = self.worker;
        let (name, version) = (worker.image_name(), worker.image_version());
        let kept = before.is_some_and(|b| {
            (b.image(), b.architecture()) == (worker.image(), worker.architecture())
        });
        if kept || profile.machine_images.is_empty() {
            return;
        }
        let Some(image) = profile.image(name) else {
            let cure = choose(name, profile.machine_images.iter().map(|i| &*i.name));
            let problem = match name {
                FROM_PROFILE => "is missing".into(),
                _ => format!("{name:?} is not in the CloudProfile"),
            };
            return self.invalid("machine.image.name", problem, cure);
        };
        let from = before.map(Worker::image_version);
        let built = |v: &ProfileVersion| profile.is_built_for(v, worker.architecture());
        let reachable = |v: &ProfileVersion| match from {
            _ if !worker.updates_in_place() => true,
            Some(from) => v.follows_in_place(from),
            None => v.in_place_updates.supported,
        };
        let cure = || {
            let active = image
                .versions
                .iter()
                .filter(|v| v.why_inactive(now).is_none());
            choose(
                version,
                active
                    .filter(|v| built(v) && reachable(v))
                    .map(|v| &*v.version.text),
            )
        };
        let (field, id) = ("machine.image.version", format!("{name} {version}"));
        let Some(found) = profile.image_version(name, version) else {
            return self.invalid(field, format!("{id} is not in the CloudProfile"), cure());
        };
        // Maintenance may have to lead a pool through a version that has expired.
        let passes = found.stage(now) == Classification::Expired
            && from.is_some_and(|from| !is_lower(version, from));
        if !built(found) {
            self.invalid(
                field,
                format!("{id} is not built for {}", worker.architecture()),
                cure(),
            );
        } else if let Some(why) = found.why_inactive(now).filter(|_| !passes) {
            self.retired(field, format!("{id} {why}"), cure());
        } else if !reachable(found) {
            let Some(from) = from else {
                return self.invalid(
                    field,
                    format!("{id} does not support updates in place"),
                    cure(),
                );
            };
            let problem = format!("{id} cannot be reached in place from {from}");
            self.refuse(change(field, from, version), problem, cure());
        }
    }

    /// Whether the image suits the machine type, the container runtime and kubelet.
    fn fit_of_image(&mut self, before: Option<Worker>, profile: &Profile) {
        let worker = self.worker;
        let (name, version) = (worker.image_name(), worker.image_version());
        let Some(image) = profile.image_version(name, version) else {
            return;
        };
        let mut invalid = |field, problem: String| {
            self.invalid(
                field,
                format!("{name} {version} {problem}"),
                "choose another image version",
            );
        };
        let machine = profile.machine_type(worker.machine_type());
        if let Some(machine) = machine.filter(|machine| !profile.has_flavor_for(image, machine)) {
            invalid(
                "machine.image.version",
                format!("has no flavor for the capabilities of {}", machine.name),
            );
        }
        let kept = before.is_some_and(|b| {
            (b.image(), &b.value["cri"]) == (worker.image(), &worker.value["cri"])
        });
        if !kept && !image.has_cri(worker.cri(), worker.runtimes()) {
            let wanted: Vec<&str> = [worker.cri()]
                .into_iter()
                .chain(worker.runtimes())
                .collect();
            invalid("cri", format!("does not have {}", wanted.join(" with ")));
        }
        let kubelet = worker.kubelet_version();
        if let Some(range) = image
            .kubelet_version_constraint
            .as_ref()
            .filter(|_| !image.runs_kubelet(kubelet))
        {
            invalid(
                "machine.image",
                format!("needs kubelet {range}, and the pool's is {kubelet}"),
            );
        }
    }

    fn zones(&mut self, before: Option<Worker>, profile: &Profile, region: &str) {
        let zones = self.worker.zones();
        let known = profile
            .region(region)
            .filter(|_| before.is_none_or(|b| b.zones() != zones));
        let Some(known) = known else { return };
        let names = || known.zones.iter().map(|zone| &*zone.name);
        for (index, zone) in zones.into_iter().enumerate() {
            if names().all(|name| name != zone) {
                let problem = format!("{zone:?} is no zone of {region}");
                self.invalid(&format!("zones[{index}]"), problem, choose("", names()));
            }
        }
    }
}
