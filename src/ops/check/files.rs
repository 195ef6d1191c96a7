//! Checks the Workers and the Shoots of some files.

use jiff::Timestamp;
use serde_json::Value;

use super::cloud;
use super::finding::{Checked, Finding, Topic};
use super::shoot::shoot;
use super::worker::worker;
use crate::api::Kind;
use crate::delegate::Registry;
use crate::gardener::{ProfileRef, Profiles};
use crate::manifests::{Manifest, Manifests};
use crate::ops::garden::Garden;
use crate::ops::{Error, shoots};

/// With a `garden`, a Shoot is checked as an edit of the live one. Otherwise it is taken to be new.
pub(crate) async fn files(
    registry: &Registry,
    manifests: &Manifests,
    garden: Option<&Garden>,
    ask_cloud: bool,
) -> Result<Checked, Error> {
    let (mut checked, now) = (Checked::default(), Timestamp::now());
    for manifest in manifests.all(const { &Kind::WORKER }) {
        let cluster = manifests.get(&Kind::CLUSTER, "", manifest.namespace());
        let cluster = cluster.map_or(&Value::Null, |cluster| &cluster.value);
        let found = async {
            let input = manifests.input(manifest)?;
            let mut found = worker(registry, &input, cluster, now);
            if ask_cloud {
                found.extend(cloud::check(registry, &input, None).await);
            }
            Ok(found)
        };
        let found = Box::pin(found).await;
        checked.findings.extend(placed(manifest, found)?);
        checked.workers += 1;
    }
    let all: Vec<&Manifest> = manifests.all(const { &Kind::SHOOT }).collect();
    let edited = if all.is_empty() {
        Profiles::default()
    } else {
        manifests.profiles()?
    };
    let mut profiles = edited.clone();
    for manifest in all {
        let mut found = match garden {
            Some(garden) => Box::pin(garden.apply(manifest, &mut profiles, &edited, now))
                .await
                .map(|applied| {
                    let profile =
                        shoots::profile(&profiles, ProfileRef::of(&applied.shoot.stored).as_ref());
                    shoot(registry, applied.shoot, false, profile.ok().as_deref(), now)
                }),
            None => by_itself(registry, manifest, &profiles, now),
        };
        if let (true, Ok(found)) = (ask_cloud, &mut found) {
            let problem =
                "unknown: a Shoot has no credentials and no subnets, so its cloud is not asked";
            let cure = "check its Worker in the seed, with -n";
            found.push(Finding::warning(Topic::Cloud, problem, cure));
        }
        for finding in found.iter_mut().flatten() {
            finding.shoot = Some(format!("{}/{}", manifest.namespace(), manifest.name()));
        }
        checked.findings.extend(placed(manifest, found)?);
        checked.shoots += 1;
    }
    if checked.workers + checked.shoots == 0 {
        return Err(Error::input(format!(
            "{} holds no Worker and no Shoot; give a manifest with `kind: Worker` or `kind: Shoot`",
            manifests.sources
        )));
    }
    Ok(checked)
}

fn by_itself(
    registry: &Registry,
    manifest: &Manifest,
    profiles: &Profiles,
    now: Timestamp,
) -> Result<Vec<Finding>, Error> {
    let profile = shoots::profile(profiles, ProfileRef::of(&manifest.value).as_ref());
    let known = profile.as_deref().ok();
    let read = shoots::edited(manifest, None, shoots::at(known, now))?;
    let exists = manifest.value["metadata"]["uid"].is_string();
    let mut found = shoot(registry, read, exists, known, now);
    found.extend(profile.as_ref().err().map(|cure| {
        let problem = "without its CloudProfile, types and versions are not checked";
        Finding::warning(Topic::Spec, problem, cure).at("spec.cloudProfile")
    }));
    Ok(found)
}

/// Gives each finding its line. What is wrong with the manifest as such is a finding too.
fn placed(manifest: &Manifest, found: Result<Vec<Finding>, Error>) -> Result<Vec<Finding>, Error> {
    match found {
        Ok(mut findings) => {
            for finding in &mut findings {
                finding.place = Some(manifest.place(finding.field.as_deref().unwrap_or_default()));
            }
            Ok(findings)
        }
        // These name their file, line and object themselves.
        Err(Error::Manifests(error)) => Ok(Finding::all(Topic::Spec, &error.into_findings())),
        Err(error) => Err(error),
    }
}
