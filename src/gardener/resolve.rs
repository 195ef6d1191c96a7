//! What Gardener's API server fills into a Shoot from its CloudProfile: the versions that are left
//! out or cut short, and each pool's architecture.

use serde::Serialize;
use serde_json::{Value, json};

use super::defaults::{fill, workers_mut};
use super::profile::{Image, ProfileAt};
use super::validation::{Rejection, choose};
use super::version::{Classification, ProfileVersion, latest, preferred};
use super::worker::{Worker, string};

/// What a version is the version of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Subject {
    Kubernetes,
    Image,
}

/// A version that the manifest leaves to Gardener.
#[derive(Clone, Debug)]
pub(crate) struct Pick {
    /// `None` stands for the control plane.
    pub(crate) pool: Option<String>,
    pub(crate) subject: Subject,
    /// A prefix such as `1877`, or nothing.
    pub(crate) written: String,
    /// Such as `gardenlinux 1877.7.0`.
    pub(crate) picked: String,
}

#[derive(Default)]
pub(super) struct Resolution {
    pub(super) picks: Vec<Pick>,
    pub(super) rejections: Vec<Rejection>,
}

/// Completes `shoot`. An image version that equals that of `former` is never looked up.
pub(super) fn resolve(shoot: &mut Value, former: Option<&Value>, at: ProfileAt) -> Resolution {
    let mut resolution = Resolution::default();
    // A copy from the garden has whole versions, even if they are as short as `22.04`.
    let is_copy = former.is_none() && shoot["metadata"]["uid"].is_string();
    if let Some(kubernetes) = shoot.pointer_mut("/spec/kubernetes") {
        resolution.kubernetes(kubernetes, None, at);
    }
    for worker in workers_mut(shoot) {
        let name = string(&worker["name"]).to_owned();
        if let Some(own) = (worker.get_mut("kubernetes")).filter(|own| own["version"].is_string()) {
            resolution.kubernetes(own, Some(&name), at);
        }
        let Some(machine) = worker.get_mut("machine") else {
            continue;
        };
        if let Some(machine_type) = at.profile.machine_type(string(&machine["type"])) {
            let architecture = at.profile.architecture(machine_type);
            fill(machine, &json!({"architecture": architecture}));
        }
        let image = &worker["machine"]["image"];
        let former = former.and_then(|former| Worker::named(former, &name));
        let same =
            |f: Worker| image["name"] == f.image_name() && image["version"] == f.image_version();
        let stays = former.map_or(is_copy && image["version"].is_string(), same);
        if !stays {
            resolution.image(worker, &name, at);
        }
    }
    resolution
}

/// The numbers that a version gives if it leaves some to Gardener. One that is no text is complete
/// here, and is refused when it is decoded.
fn prefix(version: &Value) -> Option<Vec<u64>> {
    let text = version.as_str().or(version.is_null().then_some(""))?;
    let parts = text.trim_start_matches('v').split_terminator('.');
    let numbers: Option<Vec<u64>> = parts.map(|part| part.parse().ok()).collect();
    numbers.filter(|numbers| numbers.len() < 3)
}

fn begins_with(version: &ProfileVersion, prefix: &[u64]) -> bool {
    [version.version.parsed.major, version.version.parsed.minor].starts_with(prefix)
}

impl Resolution {
    fn kubernetes(&mut self, parent: &mut Value, pool: Option<&str>, at: ProfileAt) {
        let all = &at.profile.kubernetes.versions;
        let prefix = prefix(&parent["version"]).filter(|_| parent.is_object() && !all.is_empty());
        let Some(prefix) = prefix else { return };
        let written = string(&parent["version"]).to_owned();
        let supported = || (all.iter()).filter(|v| v.stage(at.now) == Classification::Supported);
        if let Some(found) = latest(supported().filter(|v| begins_with(v, &prefix))) {
            parent["version"] = found.version.text.as_str().into();
            self.picks.push(Pick {
                pool: pool.map(Into::into),
                subject: Subject::Kubernetes,
                written,
                picked: format!("Kubernetes {}", found.version.text),
            });
        } else {
            let field = pool.map_or("spec.kubernetes.version", |_| "kubernetes.version");
            let problem = format!("no supported version in the CloudProfile matches {written:?}");
            let cure = choose(&written, supported().map(|v| &*v.version.text));
            let rejection = Rejection::invalid(pool, field, problem, cure);
            self.rejections.push(rejection);
        }
    }

    fn image(&mut self, worker: &mut Value, pool: &str, at: ProfileAt) {
        let (profile, machine) = (at.profile, &worker["machine"]);
        let (name, written) = (&machine["image"]["name"], &machine["image"]["version"]);
        let exact = profile.image_version(string(name), string(written));
        let Some(prefix) = prefix(written).filter(|_| exact.is_none()) else {
            return;
        };
        let machine_type = profile.machine_type(string(&machine["type"]));
        let architecture = machine["architecture"].as_str().unwrap_or("amd64");
        let built = |v: &ProfileVersion| profile.is_built_for(v, architecture);
        let flavored = |v: &ProfileVersion| machine_type.map(|t| profile.has_flavor_for(v, t));
        let may_serve = |image: &&Image| {
            let mut versions = image.versions.iter();
            versions.any(|v| built(v) || flavored(v) == Some(true))
        };
        let image = match name.as_str() {
            Some(name) => profile.image(name),
            None => profile.machine_images.iter().find(may_serve),
        };
        // Validation reports an image that the profile lacks.
        let Some(image) = image else { return };

        let in_place = string(&worker["updateStrategy"]).ends_with("InPlaceUpdate");
        let suitable = || {
            let versions = image.versions.iter();
            versions
                .filter(|v| built(v) && flavored(v) != Some(false))
                .filter(|v| !in_place || v.in_place_updates.supported)
        };
        let written = string(written).to_owned();
        let Some(found) = preferred(suitable().filter(|v| begins_with(v, &prefix)), at.now) else {
            let problem = format!(
                "no version of {} in the CloudProfile matches {written:?} and suits this pool",
                image.name
            );
            let cure = choose(&written, suitable().map(|v| &*v.version.text));
            let rejection = Rejection::invalid(Some(pool), "machine.image.version", problem, cure);
            return self.rejections.push(rejection);
        };
        let version = &found.version.text;
        let named = json!({"name": image.name, "version": ""});
        fill(worker, &json!({"machine": {"image": named}}));
        if let Some(field) = worker.pointer_mut("/machine/image/version") {
            *field = version.as_str().into();
        }
        self.picks.push(Pick {
            pool: Some(pool.into()),
            subject: Subject::Image,
            written,
            picked: format!("{} {version}", image.name),
        });
    }
}
