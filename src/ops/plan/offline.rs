//! Compares files with files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::ptr;

use serde::de::DeserializeOwned;

use super::planner::{Planned, Planner, embedded_shoot};
use super::targets::{Former, PlanTarget};
use crate::api::Kind;
use crate::api::machine::MachineDeployment;
use crate::gardener::{ProfileRef, Profiles, Shoot, assume_user_data, technical_id};
use crate::machines::Observed;
use crate::manifests::{Manifest, Manifests, Unplaced, lint};
use crate::ops::garden::Garden;
use crate::ops::{Error, shoots};
use crate::preview::{self, Existing, Origin, WorkerReport};

impl Planner<'_> {
    /// Plans the edit from the files `old` to `new`. `namespace` is for objects that name none.
    ///
    /// A profile that one side lacks is taken from the other, or else from the `garden`.
    pub(crate) async fn between_files(
        self,
        old: &[PathBuf],
        new: &[PathBuf],
        namespace: Option<&str>,
        garden: Option<&Garden>,
    ) -> Result<Vec<Planned>, Error> {
        let files = Unplaced::read(new, self.warnings)?.refuse_empty()?;
        let from = Unplaced::read(old, self.warnings)?.refuse_empty()?;
        let namespace = namespace.or(files.only_cluster()).or(from.only_cluster());
        let home = garden.map_or("default", |garden| garden.client.default_namespace());
        let namespace = namespace.unwrap_or(home).to_owned();
        let (files, from) = (files.place(Some(&namespace)), from.place(Some(&namespace)));
        let targets = PlanTarget::all(&files);
        let edited = PlanTarget::profiles(&targets, &files)?;
        let mut former = PlanTarget::profiles(&targets, &from)?;
        if let Some(garden) = garden {
            let all = [&files, &from].map(|side| side.all(const { &Kind::SHOOT }));
            let named = all
                .into_iter()
                .flatten()
                .filter_map(|m| ProfileRef::of(&m.value));
            let with_parent =
                |own: ProfileRef| edited.parent(&own).cloned().into_iter().chain([own]);
            garden
                .add_profiles(&mut former, named.flat_map(with_parent))
                .await?;
        }
        let sides = Sides {
            old_profiles: former.or(&edited),
            new_profiles: edited.or(&former),
            planner: self,
            files: &files,
            from: &from,
            targets: &targets,
        };
        let deleted = sides.deleted(old, new)?;
        let plan = |target: &PlanTarget| match target {
            PlanTarget::Shoot(manifest) => Planned::of(target, sides.shoot(manifest)),
            _ => Planned::of(target, sides.worker(target)),
        };
        let plan_deletion = |target: &PlanTarget| Planned::of(target, sides.deletion(target));
        let deletions = deleted.iter().map(plan_deletion);
        Ok(targets.iter().map(plan).chain(deletions).collect())
    }
}

struct Sides<'a> {
    planner: Planner<'a>,
    files: &'a Manifests,
    from: &'a Manifests,
    targets: &'a [PlanTarget<'a>],
    old_profiles: Profiles,
    new_profiles: Profiles,
}

impl<'s> Sides<'s> {
    fn decoded<T: DeserializeOwned>(&self, kind: &Kind, namespace: &str) -> Result<Vec<T>, Error> {
        self.from
            .in_namespace(kind, namespace)
            .map(|manifest| Ok(manifest.decode()?))
            .collect()
    }

    /// The Shoot before the edit, or a Cluster that holds it.
    fn former_shoot(&self, new: &Manifest) -> Option<&Manifest> {
        let named = |name: &str| name == new.name();
        let only = |mut all: Vec<_>| all.pop().filter(|_| all.is_empty());
        // One of the two may leave its namespace to kubectl.
        let placed = |m: &Manifest| m.namespace().starts_with("garden");
        let namesakes = self
            .from
            .all(const { &Kind::SHOOT })
            .filter(|old| named(old.name()) && !(placed(old) && placed(new)));
        let cluster = || self.from.get(&Kind::CLUSTER, "", &technical_id(&new.value));
        let holders = self.from.all(const { &Kind::CLUSTER }).filter(|cluster| {
            let metadata = &cluster.value["spec"]["shoot"]["metadata"];
            metadata["name"] == new.name()
                && (!placed(new) || metadata["namespace"] == new.namespace())
        });
        self.from
            .get(&Kind::SHOOT, new.namespace(), new.name())
            .or_else(|| only(namesakes.collect()))
            .or_else(cluster)
            .or_else(|| only(holders.collect()))
    }

    /// The Worker before the edit: that of the same name, or else any of the namespace.
    fn former_worker<'a>(&'a self, target: &PlanTarget<'a>) -> Option<&'a Manifest> {
        let namespace = target.namespace();
        let same = self
            .from
            .get(&Kind::WORKER, namespace, target.manifest().name());
        same.or_else(|| {
            self.from
                .in_namespace(const { &Kind::WORKER }, namespace)
                .next()
        })
    }

    /// Returns the Shoots and Workers that only the old files have.
    ///
    /// Single files against a whole folder select some of its shoots, and delete none. Two files
    /// that have nothing in common are an error, and must not pass for a harmless creation.
    fn deleted(
        &self,
        old_paths: &[PathBuf],
        new_paths: &[PathBuf],
    ) -> Result<Vec<PlanTarget<'s>>, Error> {
        let formers: Vec<&Manifest> = self
            .targets
            .iter()
            .filter_map(|target| match target {
                PlanTarget::Shoot(manifest) => self.former_shoot(manifest),
                _ => self.former_worker(target).or_else(|| {
                    self.from
                        .in_namespace(const { &Kind::MACHINE_DEPLOYMENT }, target.namespace())
                        .next()
                }),
            })
            .collect();
        let has_folder = |paths: &[PathBuf]| paths.iter().any(|path| path.is_dir());
        let is_null = |path: &PathBuf| path == Path::new("/dev/null");
        let whole = has_folder(new_paths) || new_paths.iter().all(is_null);
        let kinds = const { &[Kind::SHOOT, Kind::WORKER, Kind::MACHINE_DEPLOYMENT] };
        let first_old = kinds.iter().flat_map(|kind| self.from.all(kind)).next();
        match (first_old, self.targets.first()) {
            (old, None) if old.is_none() || !whole => return Err(PlanTarget::none_in(self.files)),
            (None, _) if formers.is_empty() => self.nothing_before(old_paths),
            (Some(old), Some(new)) if formers.is_empty() && !whole => {
                let problem = format!(
                    "{} holds no earlier version of it, but {} {}/{}; give the same object on \
                     both sides",
                    self.from.sources,
                    old.value["kind"].as_str().unwrap_or_default(),
                    old.namespace(),
                    old.name(),
                );
                return Err(new.manifest().error("metadata", &problem).into());
            }
            _ => {}
        }

        let formers: HashSet<*const Manifest> = formers.into_iter().map(ptr::from_ref).collect();
        let olds = |kind: &'s Kind| {
            let all = self.from.all(kind);
            all.filter(|old| !formers.contains(&ptr::from_ref(*old)))
        };
        // An old Worker beside its Shoot is there to show what runs, and the other way round.
        let belong = |shoot: &Manifest, worker: &PlanTarget| {
            technical_id(&shoot.value) == worker.namespace()
                || shoot.name() == worker.manifest().name()
        };
        let is_shoot = |target: &&PlanTarget| matches!(target, PlanTarget::Shoot(_));
        let others = || self.targets.iter().filter(|target| !is_shoot(target));
        let shoots =
            olds(const { &Kind::SHOOT }).filter(|old| !others().any(|new| belong(old, new)));
        let mut deleted: Vec<PlanTarget> = shoots.map(PlanTarget::Shoot).collect();
        let shoots = self.targets.iter().filter(is_shoot).chain(&deleted);
        let shoots: Vec<&Manifest> = shoots.map(PlanTarget::manifest).collect();
        let workers = olds(const { &Kind::WORKER }).map(PlanTarget::Worker);
        deleted.extend(workers.filter(|old| !shoots.iter().any(|shoot| belong(shoot, old))));
        if has_folder(old_paths) && !whole {
            for target in deleted.drain(..) {
                let text = "it is not in the edited files, and is taken to stay as it is";
                target.manifest().warn("", &text);
            }
        }
        Ok(deleted)
    }

    fn deletion(&self, target: &PlanTarget) -> Result<WorkerReport, Error> {
        let Planner {
            registry, settings, ..
        } = self.planner;
        let manifest = target.manifest();
        let refuse = |error: &dyn std::fmt::Display| manifest.error("spec", error);
        let report = if let PlanTarget::Shoot(_) = target {
            let existing = self.existing(&technical_id(&manifest.value))?;
            self.old_shoot(manifest)?
                .plan_deletion(existing, registry, settings)
        } else {
            let namespace = target.namespace();
            let has_cluster =
                |files: &&Manifests| files.get(&Kind::CLUSTER, "", namespace).is_some();
            let source = Some(self.files).filter(has_cluster).unwrap_or(self.from);
            let mut before = source.input(manifest)?;
            assume_user_data(&mut before);
            let factory = registry.factory(&before.worker.spec.provider_type);
            let factory = factory.map_err(|error| refuse(&error))?;
            preview::worker_deletion(factory, settings, before, self.existing(namespace)?)
        };
        let mut report = report.map_err(|error| refuse(&error))?;
        report
            .notes
            .push("it is not in the edited files, so it is taken to be deleted".into());
        Ok(report)
    }

    fn nothing_before(&self, from: &[PathBuf]) {
        if from.iter().any(|path| path != Path::new("/dev/null")) {
            let sources = &self.from.sources;
            let text = format!(
                "{sources} holds no Shoot, Worker or MachineDeployment, so everything is taken to be new"
            );
            self.planner.warnings.push(text);
        }
    }

    fn shoot(&self, manifest: &Manifest) -> Result<WorkerReport, Error> {
        let (former, namespace) = match self.former_shoot(manifest) {
            Some(old) if old.value["kind"] == "Cluster" => {
                let mut workers = self.from.in_namespace(const { &Kind::WORKER }, old.name());
                let worker = workers.next().map(|worker| &worker.value);
                (Some(embedded_shoot(&old.value, worker)?), old.name().into())
            }
            Some(old) => (Some(self.old_shoot(old)?), technical_id(&manifest.value)),
            None => (None, technical_id(&manifest.value)),
        };
        let existing = self.existing(&namespace)?;
        (self.planner).shoot(manifest, former.as_ref(), existing, &self.new_profiles)
    }

    fn old_shoot(&self, manifest: &Manifest) -> Result<Shoot, Error> {
        shoots::existing(manifest, &self.old_profiles, self.planner.now)
    }

    fn worker(&self, target: &PlanTarget) -> Result<WorkerReport, Error> {
        let namespace = target.namespace();
        let existing = self.existing(namespace)?;
        let worker = self.former_worker(target).map(lint::worker).transpose();
        let mut former = Former {
            // The deployments say enough, and `render` hides a Worker's inline user data.
            worker: if existing.origin == Origin::Files {
                worker.ok().flatten()
            } else {
                worker?
            },
            cluster: self.from.cluster(namespace)?,
            existing,
        };
        let mut after = target.edited(self.files, &mut former)?;
        let mut before = former.input();
        // Each side's own Secrets come last, and win.
        self.from.add_secrets(&mut after)?;
        self.files.add_secrets(&mut after)?;
        if let Some(before) = &mut before {
            self.files.add_secrets(before)?;
            self.from.add_secrets(before)?;
        }
        self.planner.worker(target, before, former.existing, after)
    }

    /// What the old files hold of a namespace. Its machines count only beside a deployment.
    fn existing(&self, namespace: &str) -> Result<Existing, Error> {
        let storage = self.decoded(&Kind::STORAGE_CLUSTER, namespace)?;
        let deployments: Vec<MachineDeployment> =
            self.decoded(&Kind::MACHINE_DEPLOYMENT, namespace)?;
        if deployments.is_empty() {
            return Ok(Existing {
                storage,
                ..Existing::default()
            });
        }
        let classes = self.decoded(&Kind::MACHINE_CLASS, namespace)?;
        // One whose content is hidden cannot be compared.
        let secrets = self
            .from
            .in_namespace(const { &Kind::SECRET }, namespace)
            .filter_map(|m| m.decode().ok());
        let sets = self.decoded(&Kind::MACHINE_SET, namespace)?;
        let machines = self.decoded(&Kind::MACHINE, namespace)?;
        Ok(Existing {
            origin: Origin::Files,
            observed: Observed::new(deployments, sets, machines, classes, secrets.collect()),
            storage,
            take_over: None,
            policies: Vec::new(),
        })
    }
}
