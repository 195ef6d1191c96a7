//! Compares one Worker or Shoot with what was there before, and says where its errors stand.

use jiff::Timestamp;
use serde_json::Value;

use super::targets::PlanTarget;
use crate::delegate::{self, Input, Registry};
use crate::gardener::{Profiles, Shoot, assume_user_data};
use crate::manifests::{Manifest, Warnings};
use crate::ops::{Error, shoots};
use crate::plan::{PoolError, Settings};
use crate::preview::{self, Existing, Origin, WorkerReport};

/// What all comparisons share.
#[derive(Clone, Copy)]
pub(crate) struct Planner<'a> {
    pub(crate) registry: &'a Registry,
    pub(crate) settings: Settings,
    pub(crate) warnings: &'a Warnings,
    /// The time by which versions have expired or not.
    pub(crate) now: Timestamp,
}

/// The report on one Worker or Shoot, and its errors, each with its place.
pub(crate) struct Planned {
    pub(crate) report: WorkerReport,
    pub(crate) errors: Option<delegate::Error>,
}

impl Planned {
    pub(super) fn of(target: &PlanTarget, result: Result<WorkerReport, Error>) -> Self {
        let kind = if matches!(target, PlanTarget::Shoot(_)) {
            "Shoot"
        } else {
            "Worker"
        };
        let blank = WorkerReport::new(kind, target.namespace(), target.manifest().name());
        Self::new(blank, Some(target.manifest()), result)
    }

    /// Wraps a result. `blank` is the report to use on an error, and `manifest` locates errors.
    pub(super) fn new(
        mut blank: WorkerReport,
        manifest: Option<&Manifest>,
        result: Result<WorkerReport, Error>,
    ) -> Self {
        let object = format!("{} {}/{}", blank.kind, blank.namespace, blank.name);
        let (report, errors) = match result {
            Ok(report) => {
                let invalid = report.pools.iter().filter_map(|pool| {
                    let (pool, error) = (pool.name.clone(), pool.error.clone()?);
                    Some(match manifest {
                        Some(manifest) => manifest.locate_in_pool(&PoolError { pool, error }),
                        None => error.context(format!("{object}: pool {pool}")),
                    })
                });
                let errors = delegate::Error::merge(invalid);
                (report, errors)
            }
            Err(error) => {
                blank.error = Some(error.to_string());
                let error = match error {
                    Error::Manifests(error) => error.into_findings(),
                    error => delegate::Error::new(error.to_string()),
                };
                match manifest {
                    Some(_) => (blank, Some(error)),
                    None => (blank, Some(error.context(object))),
                }
            }
        };
        Self { report, errors }
    }
}

impl Planner<'_> {
    pub(super) fn worker(
        self,
        target: &PlanTarget,
        mut before: Option<Input>,
        existing: Existing,
        mut after: Input,
    ) -> Result<WorkerReport, Error> {
        let manifest = target.manifest();
        let factory = self.registry.factory(&after.worker.spec.provider_type);
        let factory = factory.map_err(|error| manifest.error("spec.type", &error))?;
        let mut absent = assume_user_data(&mut after);
        let absent_before = before.as_mut().map(assume_user_data).unwrap_or_default();
        // A Secret that neither side has is the same on both.
        let live = existing.origin == Origin::Seed;
        absent.retain(|name| live || before.is_some() && !absent_before.contains(name));

        let report = preview::worker(factory, self.settings, before, existing, after);
        let mut report = report.map_err(|error| manifest.error("spec", &error))?;
        report.notes.extend(absent.iter().map(|name| {
            format!(
                "Secret {name} is missing, so its user data is taken to have \
                 changed; the controller waits for that Secret"
            )
        }));
        Ok(report)
    }

    pub(super) fn shoot(
        self,
        manifest: &Manifest,
        former: Option<&Shoot>,
        existing: Existing,
        profiles: &Profiles,
    ) -> Result<WorkerReport, Error> {
        let profile = shoots::profile_of(profiles, manifest);
        let profile = shoots::at(profile.as_deref(), self.now);
        let shoot = shoots::edited(manifest, former, profile)?;
        let report = shoot.plan(former, existing, profile, self.registry, self.settings);
        Ok(report.map_err(|error| manifest.locate_all(error))?)
    }
}

/// The Shoot that a Cluster holds, as far as its `worker` has followed it.
pub(super) fn embedded_shoot(cluster: &Value, worker: Option<&Value>) -> Result<Shoot, Error> {
    let manifest = cluster["spec"]["shoot"].clone();
    let shoot = match worker {
        Some(worker) => Shoot::from_worker(manifest, worker),
        None => Shoot::from_garden(manifest, None),
    };
    shoot.map_err(|error| {
        let name = cluster["metadata"]["name"].as_str().unwrap_or_default();
        Error::input(format!("Cluster {name}: spec.shoot.{error}"))
    })
}
