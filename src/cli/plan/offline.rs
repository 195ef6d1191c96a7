//! Compares files with files.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::subjects::{Former, Subject, embedded_shoot, read_shoot};
use super::{Args, Planned, Planner};
use crate::api::Kind;
use crate::api::machine::MachineDeployment;
use crate::cli::files::{Manifest, Manifests, Unplaced, lint};
use crate::cli::{Error, say};
use crate::plan::preview::{Existing, Origin, WorkerReport};
use crate::plan::{Observed, shoot};

pub(super) fn plan(args: &Args, planner: Planner) -> Result<Vec<Planned>, Error> {
    let (files, from) = (Unplaced::read(&args.files)?, Unplaced::read(&args.from)?);
    let namespace = args
        .namespace
        .as_deref()
        .or(files.only_cluster())
        .or(from.only_cluster());
    let namespace = namespace.unwrap_or("default").to_owned();
    let (files, from) = (files.place(&namespace), from.place(&namespace));
    let subjects = Subject::all(&files)?;
    let sides = Sides {
        planner,
        files: &files,
        from: &from,
        subjects: &subjects,
    };
    sides.check_pairs(&args.from)?;
    let plan = |subject: &Subject| {
        subject.planned(match subject {
            Subject::Shoot(manifest) => sides.shoot(manifest),
            _ => sides.worker(subject),
        })
    };
    Ok(subjects.iter().map(plan).collect())
}

struct Sides<'a> {
    planner: Planner<'a>,
    files: &'a Manifests,
    from: &'a Manifests,
    subjects: &'a [Subject<'a>],
}

impl Sides<'_> {
    fn former_objects<'a>(
        &'a self,
        kind: &'a Kind,
        namespace: &'a str,
    ) -> impl Iterator<Item = &'a Manifest> {
        self.from
            .all(kind)
            .filter(move |m| m.namespace() == namespace)
    }

    fn decoded<T: DeserializeOwned>(&self, kind: &Kind, namespace: &str) -> Result<Vec<T>, Error> {
        self.former_objects(kind, namespace)
            .map(Manifest::decode)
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
        let cluster = || {
            self.from
                .get(&Kind::CLUSTER, "", &shoot::technical_id(&new.value))
        };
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

    /// The machines of a namespace are its Worker's, whatever that is called.
    fn former_worker<'a>(&'a self, subject: &Subject<'a>) -> Option<&'a Manifest> {
        let namespace = subject.namespace();
        let same = self
            .from
            .get(&Kind::WORKER, namespace, subject.manifest().name());
        same.or_else(|| {
            self.former_objects(const { &Kind::WORKER }, namespace)
                .next()
        })
    }

    /// Two sides that have nothing in common are a mistake, and must not pass for a harmless
    /// creation.
    fn check_pairs(&self, from: &[PathBuf]) -> Result<(), Error> {
        let formers: Vec<&Manifest> = self
            .subjects
            .iter()
            .filter_map(|subject| match subject {
                Subject::Shoot(manifest) => self.former_shoot(manifest),
                _ => self.former_worker(subject).or_else(|| {
                    self.former_objects(const { &Kind::MACHINE_DEPLOYMENT }, subject.namespace())
                        .next()
                }),
            })
            .collect();
        let kinds = const { &[Kind::SHOOT, Kind::WORKER, Kind::MACHINE_DEPLOYMENT] };
        let mut olds = kinds.iter().flat_map(|kind| self.from.all(kind)).peekable();
        if formers.is_empty() && olds.peek().is_none() {
            self.nothing_before(from)?;
        }
        if let (true, Some(old), Some(new)) =
            (formers.is_empty(), olds.next(), self.subjects.first())
        {
            let problem = format!(
                "{} holds no earlier version of it, but {} {}/{}; give the \
                 same object on both sides",
                self.from.sources,
                old.value["kind"].as_str().unwrap_or_default(),
                old.namespace(),
                old.name(),
            );
            return Err(Error::input(new.manifest().finding("metadata", &problem)));
        }
        for kind in [Kind::SHOOT, Kind::WORKER]
            .iter()
            .filter(|kind| self.files.all(kind).next().is_some())
        {
            for old in self
                .from
                .all(kind)
                .filter(|old| !formers.iter().any(|former| std::ptr::eq(*former, *old)))
            {
                say(
                    "warning",
                    &old.finding(
                        "",
                        &"it is not in the edited files, and is taken to stay as it is",
                    ),
                );
            }
        }
        Ok(())
    }

    /// An empty pipe is most likely a command that has failed, such as `git show` of a wrong path.
    fn nothing_before(&self, from: &[PathBuf]) -> Result<(), Error> {
        let problem = format!(
            "{} holds no Shoot, Worker or MachineDeployment",
            self.from.sources
        );
        match from.iter().find(|path| *path != Path::new("/dev/null")) {
            Some(path) if !path.is_file() && !path.is_dir() => {
                return Err(Error::input(format!(
                    "{problem}; to plan a creation, pass --from /dev/null"
                )));
            }
            Some(_) => say(
                "warning",
                &format!("{problem}, so everything is taken to be new"),
            ),
            None => {}
        }
        Ok(())
    }

    fn shoot(&self, manifest: &Manifest) -> Result<WorkerReport, Error> {
        let (former, real) = match self.former_shoot(manifest) {
            Some(old) if old.value["kind"] == "Cluster" => (
                Some(embedded_shoot(&old.value)?),
                self.existing(old.name())?,
            ),
            Some(old) => (Some(read_shoot(old, None)?), None),
            None => (None, None),
        };
        let report = self.planner.shoot(manifest, former.as_ref(), real)?;
        let cluster = self
            .former_shoot(manifest)
            .filter(|old| old.value["kind"] == "Cluster");
        let id = cluster.map_or_else(|| shoot::technical_id(&manifest.value), |c| c.name().into());
        self.with_volumes(report, &id)
    }

    fn with_volumes(
        &self,
        mut report: WorkerReport,
        namespace: &str,
    ) -> Result<WorkerReport, Error> {
        report.add_volumes(&self.decoded(&Kind::STORAGE_CLUSTER, namespace)?);
        Ok(report)
    }

    fn worker(&self, subject: &Subject) -> Result<WorkerReport, Error> {
        let namespace = subject.namespace();
        let existing = self.existing(namespace)?;
        let worker = self.former_worker(subject).map(lint::worker).transpose();
        let mut former = Former {
            // The deployments say enough, and `render` hides a Worker's inline user data.
            worker: if existing.is_some() {
                worker.ok().flatten()
            } else {
                worker?
            },
            cluster: self
                .from
                .get(&Kind::CLUSTER, "", namespace)
                .map(lint::cluster)
                .transpose()?,
            existing,
        };
        let mut after = subject.edited(self.files, &mut former)?;
        let mut before = former.input();
        // Each side's own Secrets come last, and win.
        self.from.add_secrets(&mut after)?;
        self.files.add_secrets(&mut after)?;
        if let Some(before) = &mut before {
            self.files.add_secrets(before)?;
            self.from.add_secrets(before)?;
        }
        let report = self
            .planner
            .worker(subject, before, former.existing, after)?;
        self.with_volumes(report, namespace)
    }

    /// The machine objects among the old files, if they have any deployment.
    fn existing(&self, namespace: &str) -> Result<Option<Existing>, Error> {
        let deployments: Vec<MachineDeployment> =
            self.decoded(&Kind::MACHINE_DEPLOYMENT, namespace)?;
        if deployments.is_empty() {
            return Ok(None);
        }
        let classes = self.decoded(&Kind::MACHINE_CLASS, namespace)?;
        // One whose content is hidden cannot be compared.
        let secrets = self
            .former_objects(const { &Kind::SECRET }, namespace)
            .filter_map(|m| m.decode().ok());
        Ok(Some(Existing {
            origin: Origin::Files,
            observed: Observed::new(deployments, &[], &[], classes, secrets.collect()),
            machines: self.decoded(&Kind::MACHINE, namespace)?,
        }))
    }
}
