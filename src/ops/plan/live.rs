//! Compares files, or the seed's own Workers, with the seed. It only reads.

use futures::{StreamExt, stream};
use serde_json::Value;
use tokio::sync::OnceCell;

use super::planner::{Planned, Planner, embedded_shoot};
use super::targets::{Former, PlanTarget};
use crate::api::{Cluster, Kind, Meta, Worker, WorkerHead, decode};
use crate::client::Client;
use crate::gardener::{Profiles, technical_id};
use crate::machines::workers;
use crate::manifests::{Manifest, Manifests, Unplaced};
use crate::ops::Error;
use crate::ops::read;
use crate::plan::rollout::Policy;
use crate::plan::{TakeOver, trigger};
use crate::preview::{self, Existing, Origin, WorkerReport};

/// How many namespaces are read at once, each with several requests.
const PARALLEL: usize = 4;

impl Planner<'_> {
    /// Plans the edit from what the seed has to `files`. `namespace` is for objects that name none.
    pub(crate) async fn against_seed(
        self,
        seed: &Client,
        files: Unplaced,
        namespace: Option<&str>,
    ) -> Result<Vec<Planned>, Error> {
        let live = Live {
            seed,
            planner: self,
            policies: OnceCell::new(),
        };
        let home = namespace
            .or(files.only_cluster())
            .unwrap_or(seed.default_namespace())
            .to_owned();
        let files = files.place(Some(&home));
        let targets = PlanTarget::all(&files);
        if targets.is_empty() {
            return Err(PlanTarget::none_in(&files));
        }
        let (mut all, profiles) = (Vec::new(), PlanTarget::profiles(&targets, &files)?);
        for target in targets {
            let result = match target {
                PlanTarget::Shoot(manifest) => {
                    Box::pin(live.shoot(manifest, namespace, &profiles)).await
                }
                _ => Box::pin(live.worker(&target, &files)).await,
            };
            if let Err(error @ Error::Client(_)) = result {
                return Err(error);
            }
            all.push(Planned::of(&target, result));
        }
        Ok(all)
    }

    /// Plans what this controller would do to the Workers of one namespace, or of all, as they are.
    pub(crate) async fn audit(
        self,
        seed: &Client,
        namespace: Option<&str>,
    ) -> Result<Vec<Planned>, Error> {
        let live = Live {
            seed,
            planner: self,
            policies: OnceCell::new(),
        };
        let workers: Vec<Value> = seed.list(&Kind::WORKER, namespace, "").await?;
        match namespace {
            _ if !workers.is_empty() => {}
            Some(namespace) => {
                return Err(Error::input(format!(
                    "namespace {namespace} has no Worker; pass -n NAMESPACE, -A, or files with -f"
                )));
            }
            None => self.warnings.push("the seed has no Worker".into()),
        }
        let heads: Vec<WorkerHead> = workers
            .iter()
            .map(|w| decode(w).unwrap_or_default())
            .collect();
        let audit = async |(worker, head): (&Value, &WorkerHead)| {
            let mut blank =
                WorkerReport::new("Worker", head.metadata.namespace(), head.metadata.name());
            let neighbours = heads.iter().map(|other| &other.metadata);
            let served =
                workers::served(neighbours.filter(|m| m.namespace == head.metadata.namespace));
            blank.skipped = match served.filter(|served| *served != head.metadata.name()) {
                Some(served) => Some(format!(
                    "its namespace's machines belong to Worker {served}"
                )),
                None => live.reason_to_skip(head),
            };
            if blank.skipped.is_some() {
                return Planned {
                    report: blank,
                    errors: None,
                };
            }
            Planned::new(blank, None, Box::pin(live.audit_one(worker)).await)
        };
        Ok(stream::iter(workers.iter().zip(&heads))
            .map(audit)
            .buffered(PARALLEL)
            .collect()
            .await)
    }
}

struct Live<'a> {
    seed: &'a Client,
    planner: Planner<'a>,
    /// The seed's policies, or why they cannot be read.
    policies: OnceCell<Result<Vec<Policy>, String>>,
}

impl Live<'_> {
    /// What the namespace holds, and a note if its volumes or the policies cannot be read.
    async fn existing(
        &self,
        namespace: &str,
        worker: Option<&Value>,
    ) -> Result<(Existing, Option<String>), Error> {
        let (policies, observed, storage) = tokio::join!(
            self.policies.get_or_init(|| async {
                let policies = self.seed.policies().await;
                policies
                    .map(Option::unwrap_or_default)
                    .map_err(|e| e.to_string())
            }),
            Box::pin(self.seed.observe(namespace)),
            self.seed.storage_clusters(Some(namespace)),
        );
        let note =
            (storage.as_ref().err()).map(|error| format!("bound volumes are unknown: {error}"));
        let unread = policies.as_ref().err();
        let note = note.or(unread.map(|error| format!("rollout policies are unknown: {error}")));
        let observed = observed?;
        let take_over = worker.and_then(|worker| {
            let head: WorkerHead = decode(worker).ok()?;
            TakeOver::of(&head, || worker["metadata"]["managedFields"].clone())
                .or_else(|| TakeOver::without_status(&head.status, &observed))
        });
        let existing = Existing {
            origin: Origin::Seed,
            observed,
            storage: storage.unwrap_or_default(),
            take_over,
            policies: policies.clone().unwrap_or_default(),
        };
        Ok((existing, note))
    }

    async fn worker(
        &self,
        target: &PlanTarget<'_>,
        files: &Manifests,
    ) -> Result<WorkerReport, Error> {
        let namespace = target.namespace();
        let live = read::worker(self.seed, namespace).await?;
        let head: WorkerHead = live
            .as_ref()
            .and_then(|w| decode(w).ok())
            .unwrap_or_default();
        if let (PlanTarget::Worker(manifest), Some(served)) =
            (target, workers::served([&head.metadata]))
            && served != manifest.name()
        {
            let problem = format!(
                "the machines of this namespace belong to Worker {served}, so the controller would \
                 refuse this one; edit that Worker"
            );
            return Err(manifest.error("metadata.name", &problem).into());
        }
        let (existing, note) = self.existing(namespace, live.as_ref()).await?;
        let mut former = Former {
            // The edit may be the cure for a Worker that cannot be read.
            worker: live.as_ref().and_then(|worker| decode(worker).ok()),
            cluster: self.seed.get(&Kind::CLUSTER, "", namespace).await?,
            existing,
        };
        if let (PlanTarget::Worker(manifest), Some(take_over)) =
            (target, &mut former.existing.take_over)
        {
            let edit = live
                .as_ref()
                .is_some_and(|w| w["spec"]["pools"] != manifest.value["spec"]["pools"]);
            take_over.edited |= edit && head.status.last_error.is_none();
        }
        let after = target.edited(files, &mut former)?;
        let mut after = self.seed.input(after.worker, after.cluster).await?;
        files.add_secrets(&mut after)?;
        let before = match former.input() {
            Some(input) => Some(self.seed.input(input.worker, input.cluster).await?),
            None => None,
        };
        let report = self
            .planner
            .worker(target, before, former.existing, after)?;
        Ok(with_note(report, note))
    }

    /// A Shoot is compared with the machines that run: with its Worker, and that with its objects.
    async fn shoot(
        &self,
        manifest: &Manifest,
        namespace: Option<&str>,
        profiles: &Profiles,
    ) -> Result<WorkerReport, Error> {
        let given = namespace.filter(|name| !name.starts_with("garden"));
        let id = given.map_or_else(|| technical_id(&manifest.value), Into::into);
        let cluster: Option<Value> = self.seed.get(&Kind::CLUSTER, "", &id).await?;
        let cluster = cluster.filter(|c| c["spec"]["shoot"]["metadata"]["name"] == manifest.name());
        let cluster = cluster.ok_or_else(|| {
            let problem = format!(
                "the seed has no Cluster {id} for it; give the Shoot as it was with --from, or its \
                 namespace in the seed with -n"
            );
            manifest.error("metadata", &problem)
        })?;
        let worker = read::worker(self.seed, &id).await?;
        let (mut existing, note) = self.existing(&id, worker.as_ref()).await?;
        // The guard compares real classes, which a Shoot alone does not give.
        let taken_over = existing.take_over.take().is_some();
        let former = embedded_shoot(&cluster, worker.as_ref())?;
        let mut report = self
            .planner
            .shoot(manifest, Some(&former), existing, profiles)?;
        if taken_over && report.changes() {
            let note = "another controller has served its Worker, so the take-over guard may hold this edit";
            report.notes.push(note.into());
        }
        let skipped = |w: &Value| self.reason_to_skip(&decode(w).unwrap_or_default());
        if let Some(worker) = worker.filter(|w| skipped(w).is_none()) {
            match Box::pin(self.audit_one(&worker)).await {
                Ok(pending) => report.add_pending(pending),
                Err(error) => {
                    let note =
                        format!("the live Worker cannot be compared with its machines: {error}");
                    report.notes.push(note);
                }
            }
        }
        Ok(with_note(report, note))
    }

    fn reason_to_skip(&self, head: &WorkerHead) -> Option<String> {
        let provider = &head.spec.provider_type;
        if self.planner.registry.factory(provider).is_err() {
            Some(format!("this program has no provider {provider}"))
        } else {
            trigger::reason_to_skip(head).map(Into::into)
        }
    }

    async fn audit_one(&self, manifest: &Value) -> Result<WorkerReport, Error> {
        let refuse = |error: &dyn std::fmt::Display| Error::input(error.to_string());
        let worker: Worker = decode(manifest).map_err(|error| refuse(&error))?;
        let factory = self.planner.registry.factory(&worker.spec.provider_type)?;
        let cluster: Option<Cluster> = self
            .seed
            .get(&Kind::CLUSTER, "", worker.namespace())
            .await?;
        let cluster = cluster.ok_or_else(|| {
            refuse(&"its Cluster is missing; wait until gardenlet has written it")
        })?;
        let (existing, note) = self.existing(worker.namespace(), Some(manifest)).await?;
        let input = self.seed.input(worker, cluster).await?;
        let (settings, before) = (self.planner.settings, Some(input.clone()));
        let report = preview::worker(factory, settings, before, existing, input);
        let report = report.map_err(|error| refuse(&error))?;
        Ok(with_note(report, note))
    }
}

/// Adds a note that matters only if something changes.
fn with_note(mut report: WorkerReport, note: Option<String>) -> WorkerReport {
    let note = note.filter(|_| report.changes());
    report.notes.extend(note);
    report
}
