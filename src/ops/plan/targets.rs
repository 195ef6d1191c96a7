//! The edited objects, completed from what was there before.

use crate::api::{Cluster, Kind, Worker};
use crate::delegate::Input;
use crate::gardener::Profiles;
use crate::manifests::{Manifest, Manifests, lint};
use crate::ops::Error;
use crate::preview::{Existing, Origin};

/// An object in the edited files for which a plan is made.
pub(super) enum PlanTarget<'a> {
    Shoot(&'a Manifest),
    Worker(&'a Manifest),
    /// A Cluster that comes without any Worker or Shoot stands for the Worker of its namespace.
    Cluster(&'a Manifest),
}

impl<'a> PlanTarget<'a> {
    pub(super) fn all(files: &'a Manifests) -> Vec<Self> {
        let shoots = files.all(const { &Kind::SHOOT }).map(Self::Shoot);
        let workers = files.all(const { &Kind::WORKER }).map(Self::Worker);
        let mut all: Vec<Self> = shoots.chain(workers).collect();
        if all.is_empty() {
            all.extend(files.all(const { &Kind::CLUSTER }).map(Self::Cluster));
        }
        all
    }

    /// The error for `files` that hold nothing to plan.
    pub(super) fn none_in(files: &Manifests) -> Error {
        let cure = match files.all(const { &Kind::CLOUD_PROFILE }).next() {
            Some(_) => "for what an edited CloudProfile does to its Shoots, use `forecast`",
            None => "give the manifest that you have edited",
        };
        Error::input(format!(
            "{} holds no Shoot, Worker or Cluster; {cure}",
            files.sources
        ))
    }

    /// The profiles in `files`. They are not even read unless a target is a Shoot.
    pub(super) fn profiles(targets: &[Self], files: &Manifests) -> Result<Profiles, Error> {
        if targets
            .iter()
            .any(|target| matches!(target, Self::Shoot(_)))
        {
            Ok(files.profiles()?)
        } else {
            Ok(Profiles::default())
        }
    }

    pub(super) fn manifest(&self) -> &'a Manifest {
        let (Self::Shoot(manifest) | Self::Worker(manifest) | Self::Cluster(manifest)) = self;
        manifest
    }

    /// For a Worker or a Cluster, the namespace of the machines.
    pub(super) fn namespace(&self) -> &'a str {
        match self {
            Self::Cluster(cluster) => cluster.name(),
            _ => self.manifest().namespace(),
        }
    }

    /// The Worker and the Cluster after the edit. What `files` lack is as it was.
    pub(super) fn edited(&self, files: &Manifests, former: &mut Former) -> Result<Input, Error> {
        let (manifest, namespace) = (self.manifest(), self.namespace());
        let lacks = |what: &str, cure: &str| {
            manifest.error("metadata", &format!("its {what} is missing; {cure}"))
        };
        let mut worker = match self {
            Self::Worker(manifest) => lint::worker(manifest)?,
            _ => former
                .worker
                .clone()
                .ok_or_else(|| lacks("Worker", "add it with -f"))?,
        };
        let cluster = files.cluster(namespace)?.or_else(|| former.cluster.clone());
        let cure = format!("add the Cluster named {namespace} with -f");
        let cluster = cluster.ok_or_else(|| lacks("Cluster", &cure))?;
        former.cluster.get_or_insert_with(|| cluster.clone());

        if let Some(old) = &mut former.worker {
            let ours = &mut worker.spec.infrastructure_provider_status;
            let theirs = &mut old.spec.infrastructure_provider_status;
            *ours = ours.take().or_else(|| theirs.clone());
            *theirs = theirs.take().or_else(|| ours.clone());
            // Applying a manifest never writes its status, and keeps the annotations that it lacks.
            let live = former.existing.origin == Origin::Seed;
            let status = &mut worker.status.provider_status;
            if live || status.is_none() {
                status.clone_from(&old.status.provider_status);
            }
            for (key, value) in old.metadata.annotations.iter().flatten().filter(|_| live) {
                let annotations = worker.metadata.annotations.get_or_insert_default();
                annotations
                    .entry(key.clone())
                    .or_insert_with(|| value.clone());
            }
        }
        Ok(Input::new(worker, cluster))
    }
}

/// What is known of a namespace before the edit.
#[derive(Default)]
pub(super) struct Former {
    pub(super) worker: Option<Worker>,
    pub(super) cluster: Option<Cluster>,
    pub(super) existing: Existing,
}

impl Former {
    pub(super) fn input(&self) -> Option<Input> {
        Some(Input::new(self.worker.clone()?, self.cluster.clone()?))
    }
}
