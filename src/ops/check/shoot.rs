//! Checks one Shoot: what Gardener would reject, what its provider would, and what will expire.

use jiff::Timestamp;

use super::finding::{Finding, Severity, Topic};
use super::profile::deprecation;
use crate::delegate::{Error, Registry};
use crate::gardener::maintenance::{self, Failure};
use crate::gardener::{Ground, Profile, Rejection, Shoot};
use crate::ops::profile_versions::Version;
use crate::plan::Settings;
use crate::preview::{Code, Existing, HORIZON};

/// Returns all findings of a Shoot, with paths from its top.
///
/// If it `exists` and is judged as though it were new, it may keep what has expired.
pub(super) fn shoot(
    registry: &Registry,
    mut shoot: Shoot,
    exists: bool,
    profile: Option<&Profile>,
    now: Timestamp,
) -> Vec<Finding> {
    let mut all = Findings::default();
    for rejection in std::mem::take(&mut shoot.rejections) {
        let Rejection {
            pool,
            field,
            problem,
            cure,
            ground,
        } = rejection;
        let finding = Finding::error(topic(&field), problem, cure).at(field);
        let tolerated = exists && ground == Ground::Retired;
        all.add(
            &shoot,
            pool.as_deref(),
            if tolerated {
                finding.into_warning()
            } else {
                finding
            },
        );
    }
    all.of_provider(registry, &shoot);
    if let Some(profile) = profile {
        all.deprecations(&shoot, profile, now);
        if all
            .0
            .iter()
            .all(|finding| finding.severity != Severity::Error)
        {
            all.of_maintenance(&shoot, profile, now);
        }
    }
    all.0
}

fn topic(field: &str) -> Topic {
    let is = |prefix| field.trim_start_matches("spec.").starts_with(prefix);
    match () {
        () if is("machine.image") => Topic::Images,
        () if is("machine.") => Topic::MachineTypes,
        () if is("kubernetes.version") => Topic::KubernetesVersions,
        () if is("name") => Topic::Names,
        () => Topic::Spec,
    }
}

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    /// Adds a finding whose field is a path within `pool`, or within the Shoot if there is none.
    fn add(&mut self, shoot: &Shoot, pool: Option<&str>, mut finding: Finding) {
        if let Some(pool) = pool {
            let field = finding.field.as_deref().unwrap_or_default();
            if !field.starts_with("spec.") {
                finding.field = Some(shoot.path_in_pool(pool, field));
            }
            finding.pool = Some(pool.into());
        }
        self.0.push(finding);
    }

    fn of_provider(&mut self, registry: &Registry, shoot: &Shoot) {
        let report = match shoot.plan(
            None,
            Existing::default(),
            None,
            registry,
            Settings::default(),
        ) {
            Ok(report) => report,
            Err(error) => return self.0.extend(Finding::all(Topic::Spec, &error)),
        };
        for pool in &report.pools {
            for found in pool.error.iter().flat_map(Error::findings) {
                let finding = Finding::of(topic(found.field().unwrap_or_default()), found);
                self.add(shoot, Some(&pool.name), finding);
            }
        }
        for warning in report.warnings.iter().filter(|w| w.code == Code::NoEffect) {
            for found in warning.findings.iter().flat_map(Error::findings) {
                let finding = Finding::of(Topic::Spec, found).into_warning();
                self.add(shoot, warning.pool.as_deref(), finding);
            }
        }
    }

    fn deprecations(&mut self, shoot: &Shoot, profile: &Profile, now: Timestamp) {
        let server = &shoot.input.cluster.shoot().spec.kubernetes.version;
        let kubernetes = |version| (profile.kubernetes_version(version), "Kubernetes");
        let mut used = vec![(None, "spec.kubernetes.version", kubernetes(server))];
        for pool in &shoot.input.worker.spec.pools {
            let (name, image) = (Some(&*pool.name), &pool.machine_image);
            let listed = profile.image_version(&image.name, &image.version);
            used.push((name, "machine.image.version", (listed, &image.name)));
            let own = pool
                .kubernetes_version
                .as_ref()
                .filter(|own| *own != server);
            used.extend(own.map(|own| (name, "kubernetes.version", kubernetes(own))));
        }
        for (pool, field, (listed, name)) in used {
            let path = pool.map_or(field.into(), |pool| shoot.path_in_pool(pool, field));
            let said = self
                .0
                .iter()
                .any(|other| other.field.as_ref() == Some(&path));
            let version = listed
                .filter(|_| !said)
                .map(|listed| Version::new(listed, now));
            if let Some(found) =
                version.and_then(|v| deprecation(topic(field), &format!("{name} "), &v))
            {
                self.add(shoot, pool, found.at(field));
            }
        }
    }

    fn of_maintenance(&mut self, shoot: &Shoot, profile: &Profile, now: Timestamp) {
        let until = now.checked_add(HORIZON).unwrap_or(now);
        for run in maintenance::runs(shoot, profile, now, until)
            .into_iter()
            .flatten()
        {
            let day = run.begin.max(now).strftime("%F");
            for Failure { pool, message, .. } in &run.failures {
                let problem = format!("from {day} on, maintenance fails: {message}");
                let cure = "update it by hand, or ask the landscape's operator for a version";
                self.add(
                    shoot,
                    pool.as_deref(),
                    Finding::warning(Topic::Maintenance, problem, cure),
                );
            }
        }
    }
}
