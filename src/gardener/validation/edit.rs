//! The steps from one Shoot to another that Gardener refuses.

use serde_json::Value;

use super::{PoolCheck, Rejection, change};
use crate::api::json::items;
use crate::api::{Quantity, duration};
use crate::gardener::version::{is_lower, minors_ahead, numbers};
use crate::gardener::worker::{Worker, shoot_version};
use crate::gardener::{Defaults, FROM_PROFILE, Shoot, Subject, operations};
use crate::plan::{Difference, differences};

const NEW_POOL: &str = "add a new pool, then remove this one";

pub(super) fn check(shoot: &Shoot, former: &Shoot) -> Vec<Rejection> {
    let (old, new) = (&former.stored, &shoot.stored);
    let known = |pool: Option<&str>, subject, version| {
        former.pick(pool, subject).map_or(version, |p| &*p.written)
    };
    let old_version = known(None, Subject::Kubernetes, shoot_version(old));
    let step = kubernetes_step(old_version, shoot_version(new), false);
    let mut found = Vec::from_iter(step.map(|(problem, cure)| {
        let field = "spec.kubernetes.version";
        let change = change(field, shoot_version(old), shoot_version(new));
        Rejection::of_edit(None, change, problem, cure)
    }));
    let control_plane_refused = !found.is_empty();

    let [had, has] = [old, new].map(|shoot| Worker::all(shoot).count());
    if (had == 0) != (has == 0) {
        let problem = "a Shoot cannot gain its first pool, nor lose its last";
        let change = change("spec.provider.workers", had, has);
        found.push(Rejection::of_edit(
            None,
            change,
            problem,
            "create another shoot",
        ));
    }
    for worker in Worker::all(new) {
        let Some(before) = Worker::named(old, worker.name()) else {
            continue;
        };
        let (mut check, pool) = (PoolCheck::new(worker), Some(worker.name()));
        let pinned = before.pinned_version();
        if !control_plane_refused || pinned.or(worker.pinned_version()).is_some() {
            let from = pinned.map_or(old_version, |own| known(pool, Subject::Kubernetes, own));
            check.kubelet_step(before, from);
        }
        check.in_place_step(before, known(pool, Subject::Image, before.image_version()));
        check.update_under_way(before, shoot, former);
        found.append(&mut check.found);
    }
    found.extend(node_local_dns(old, new));
    found
}

/// The problem and the cure, if Kubernetes cannot go from `old` to `new`.
fn kubernetes_step(old: &str, new: &str, may_skip: bool) -> Option<(String, String)> {
    if is_lower(new, old) {
        let cure = format!("write {old} or later; maintenance may have raised it");
        return Some((format!("{new} would be a downgrade from {old}"), cure));
    }
    let [major, minor, ..] = numbers(old)[..] else {
        return None;
    };
    (!may_skip && minors_ahead(new, old) > 1).then(|| {
        let cure = format!("update to {major}.{} first", minor.saturating_add(1));
        (
            format!("{new} would skip a minor version after {old}"),
            cure,
        )
    })
}

/// Node-local DNS cannot be switched where that would have to replace a pool that is updated in
/// place. The former pools count, even one that goes with this edit.
fn node_local_dns(old: &Value, new: &Value) -> Vec<Rejection> {
    let [was, is] =
        [old, new].map(|s| s["spec"]["systemComponents"]["nodeLocalDNS"]["enabled"] == true);
    let proxy = &old["spec"]["kubernetes"]["kubeProxy"];
    let ipvs = proxy["enabled"] == true && proxy["mode"] == "IPVS";
    let stuck = Worker::all(old).filter(|worker| {
        was != is
            && worker.updates_in_place()
            && (ipvs || is_lower(worker.kubelet_version(), "1.34"))
    });
    let reject = |worker: Worker| {
        let name = worker.name();
        Rejection::of_edit(
            Worker::named(new, name).map(Worker::name),
            change("shoot.systemComponents.nodeLocalDNS", was, is),
            format!("before Kubernetes 1.34, and with IPVS, pool {name} cannot follow it in place"),
            "leave it as it is, or first move to pools that roll",
        )
    };
    stuck.map(reject).collect()
}

impl PoolCheck<'_> {
    fn kubelet_step(&mut self, before: Worker, from: &str) {
        let (to, may_skip) = (
            self.worker.kubelet_version(),
            !self.worker.updates_in_place(),
        );
        if let Some((problem, cure)) = kubernetes_step(from, to, may_skip) {
            let change = change("kubernetes.version", before.kubelet_version(), to);
            self.refuse(change, problem, cure);
        }
    }

    /// `image_version` is as much of the former one as is known.
    fn in_place_step(&mut self, before: Worker, image_version: &str) {
        let worker = self.worker;
        if before.updates_in_place() != worker.updates_in_place() {
            let change = change("updateStrategy", before.strategy(), worker.strategy());
            let problem = "a pool cannot switch between rolling and updates in place";
            return self.refuse(change, problem, NEW_POOL);
        }
        if !worker.updates_in_place() {
            return;
        }
        // Gardener does not look at these while the pool switches between automatic and manual.
        if before.strategy() == worker.strategy() {
            let image = Some(before.image_name()).filter(|name| *name != FROM_PROFILE);
            let fixed = [
                ("machine.type", before.machine_type(), worker.machine_type()),
                (
                    "machine.image.name",
                    image.unwrap_or(worker.image_name()),
                    worker.image_name(),
                ),
                ("cri.name", before.cri(), worker.cri()),
            ];
            let changed = fixed.into_iter().filter(|(_, old, new)| old != new);
            let changed = changed.map(|(field, old, new)| change(field, old, new));
            let volume = differences("volume", &before.value["volume"], &worker.value["volume"]);
            for change in changed.chain(volume) {
                self.refuse(change, "cannot be changed in place", NEW_POOL);
            }
        }
        let (old, new) = (before.image_version(), worker.image_version());
        if is_lower(new, image_version) {
            let problem = format!("{new} is below {old}, and an image is never lowered in place");
            let cure = format!("write {old} or later; or {NEW_POOL}");
            self.refuse(change("machine.image.version", old, new), problem, cure);
        }
    }

    /// A pool is frozen until its last machine has been updated in place.
    fn update_under_way(&mut self, before: Worker, shoot: &Shoot, former: &Shoot) {
        let pending = &former.stored["status"]["inPlaceUpdates"]["pendingWorkerUpdates"];
        let lists = ["autoInPlaceUpdate", "manualInPlaceUpdate"];
        let mut pending = lists.into_iter().flat_map(|list| items(&pending[list]));
        if !self.worker.updates_in_place()
            || !pending.any(|name| name == self.worker.name())
            || operations::asks_for(&shoot.stored, "force-in-place-update")
        {
            return;
        }
        let effective = [before, self.worker].map(Worker::effective);
        let all = differences("", &effective[0], &effective[1]);
        // Even to spell out what the pool inherits is a change to Gardener.
        let [old, new] = [before, self.worker].map(|worker| &worker.value["kubernetes"]);
        let spelt = (old.is_null(), before.pinned_version())
            != (new.is_null(), self.worker.pinned_version());
        let spelt = spelt.then(|| change("kubernetes", old.clone(), new.clone()));
        let spelt = (spelt.or_else(|| empty_section("", &effective[0], &effective[1])))
            .filter(|_| former.defaults != Defaults::Worker);
        if let Some(change) = all
            .into_iter()
            .find(|change| !is_respelling(change))
            .or(spelt)
        {
            let problem = "cannot be changed while the pool is being updated in place";
            let cure = "let that finish, or add gardener.cloud/operation=force-in-place-update";
            self.refuse(change, problem, cure);
        }
    }
}

/// A section such as `evictionSoft: {}` that only one side has. To Gardener an empty one differs
/// from none, unless it is a map of the user's own keys.
fn empty_section(field: &str, old: &Value, new: &Value) -> Option<Difference> {
    const MAPS: [&str; 4] = ["annotations", "featureGates", "labels", "sysctls"];
    let (Some(left), Some(right)) = (old.as_object(), new.as_object()) else {
        let differs = old.is_object() != new.is_object();
        return differs.then(|| change(field, old.clone(), new.clone()));
    };
    let mut keys = left
        .keys()
        .chain(right.keys())
        .filter(|key| !MAPS.contains(&key.as_str()));
    keys.find_map(|key| {
        let path = format!("{field}.{key}");
        empty_section(path.trim_start_matches('.'), &old[key], &new[key])
    })
}

/// Whether the two values are the same amount or duration, or both empty.
fn is_respelling(Difference { old, new, .. }: &Difference) -> bool {
    let is_empty = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    let Some((old, new)) = old.as_str().zip(new.as_str()) else {
        return is_empty(old) && is_empty(new);
    };
    let [old_time, new_time] = [old, new].map(duration::parse);
    Quantity::from(old).compare(&new.into()) == Some(std::cmp::Ordering::Equal)
        || old_time.is_some() && old_time == new_time
}
