//! Compares files, or the seed's own Workers, with the seed. It only reads.

use futures::future::try_join;
use futures::{StreamExt, stream};
use serde_json::Value;

use super::subjects::{Former, Subject, embedded_shoot};
use super::{Args, Planned, Planner};
use crate::api::{Cluster, Kind, Meta, Worker, WorkerHead, decode};
use crate::cli::files::{Manifest, Manifests, Unplaced};
use crate::cli::{Error, say};
use crate::plan::preview::{self, Existing, Origin, WorkerReport};
use crate::plan::shoot;
use crate::plan::trigger;
use crate::seed::{self, Seed};

/// How many namespaces are read at once, each with several requests.
const PARALLEL: usize = 4;

pub(super) async fn plan(args: &Args, planner: Planner<'_>) -> Result<Vec<Planned>, Error> {
    let files = Some(&args.files).filter(|files| !files.is_empty());
    let files = files.map(|files| Unplaced::read(files)).transpose()?;
    let seed = match args.connection.connect(crate::cli::scope::DEADLINE).await {
        Err(Error::Seed(error @ seed::Error::Kubeconfig(_))) if files.is_some() => {
            return Err(Error::input(format!(
                "{error}. To compare with a file instead of a seed, pass --from"
            )));
        }
        seed => seed?,
    };
    let live = Live { seed, planner };
    let only_cluster = files.as_ref().and_then(Unplaced::only_cluster);
    let namespace = args.namespace.as_deref().or(only_cluster);
    let namespace = namespace.unwrap_or(live.seed.home()).to_owned();
    let Some(files) = files else {
        return live
            .audit(Some(&*namespace).filter(|_| !args.all_namespaces))
            .await;
    };

    let files = files.place(&namespace);
    let mut all = Vec::new();
    for subject in Subject::all(&files)? {
        let result = match subject {
            Subject::Shoot(manifest) => live.shoot(manifest, args.namespace.as_deref()).await,
            _ => Box::pin(live.worker(&subject, &files)).await,
        };
        if let Err(error @ Error::Seed(_)) = result {
            return Err(error);
        }
        all.push(subject.planned(result));
    }
    Ok(all)
}

struct Live<'a> {
    seed: Seed,
    planner: Planner<'a>,
}

impl Live<'_> {
    async fn existing(&self, namespace: &str) -> Result<Existing, Error> {
        let machines = self
            .seed
            .list(const { &Kind::MACHINE }, Some(namespace), "");
        let (observed, machines) = try_join(self.seed.observe(namespace), machines).await?;
        Ok(Existing {
            origin: Origin::Seed,
            observed,
            machines,
        })
    }

    async fn worker(
        &self,
        subject: &Subject<'_>,
        files: &Manifests,
    ) -> Result<WorkerReport, Error> {
        let namespace = subject.namespace();
        let mut workers: Vec<Value> = self.seed.list(&Kind::WORKER, Some(namespace), "").await?;
        workers.sort_by_key(|worker| worker["metadata"]["name"] != subject.manifest().name());
        let mut former = Former {
            // The edit may be the cure for a Worker that cannot be read.
            worker: workers.first().and_then(|worker| decode(worker).ok()),
            cluster: self.seed.get(&Kind::CLUSTER, "", namespace).await?,
            existing: Some(self.existing(namespace).await?),
        };
        let after = subject.edited(files, &mut former)?;
        let mut after = self.seed.input(after.worker, after.cluster).await?;
        files.add_secrets(&mut after)?;
        let before = match former.input() {
            Some(input) => Some(self.seed.input(input.worker, input.cluster).await?),
            None => None,
        };
        let report = self
            .planner
            .worker(subject, before, former.existing, after)?;
        Ok(self.with_volumes(report, namespace).await)
    }

    /// A Shoot is compared with gardenlet's copy of it in the Cluster.
    async fn shoot(
        &self,
        manifest: &Manifest,
        namespace: Option<&str>,
    ) -> Result<WorkerReport, Error> {
        let given = namespace.filter(|name| !name.starts_with("garden"));
        let id = given.map_or_else(|| shoot::technical_id(&manifest.value), Into::into);
        let cluster: Option<Value> = self.seed.get(&Kind::CLUSTER, "", &id).await?;
        let cluster = cluster.filter(|c| c["spec"]["shoot"]["metadata"]["name"] == manifest.name());
        let cluster = cluster.ok_or_else(|| {
            let problem = format!(
                "the seed has no Cluster {id} for it; give the Shoot as it was with --from, or its \
                 namespace in the seed with -n"
            );
            Error::input(manifest.finding("metadata", &problem))
        })?;
        let real = self.existing(&id).await?;
        let former = embedded_shoot(&cluster)?;
        let report = self.planner.shoot(manifest, Some(&former), Some(real))?;
        Ok(self.with_volumes(report, &id).await)
    }

    async fn with_volumes(&self, mut report: WorkerReport, namespace: &str) -> WorkerReport {
        if report.changes() {
            match self.seed.storage_clusters(Some(namespace)).await {
                Ok(clusters) => report.add_volumes(&clusters),
                Err(error) => report
                    .notes
                    .push(format!("bound volumes are unknown: {error}")),
            }
        }
        report
    }

    /// What this controller would do to the Workers as they are.
    async fn audit(&self, namespace: Option<&str>) -> Result<Vec<Planned>, Error> {
        let workers: Vec<Value> = self.seed.list(&Kind::WORKER, namespace, "").await?;
        match namespace {
            _ if !workers.is_empty() => {}
            Some(namespace) => {
                return Err(Error::input(format!(
                    "namespace {namespace} has no Worker; pass -n NAMESPACE, -A, or files with -f"
                )));
            }
            None => say("warning", &"the seed has no Worker"),
        }
        let audit = async |worker: &Value| {
            let head: WorkerHead = decode(worker).unwrap_or_default();
            let mut blank =
                WorkerReport::new("Worker", head.metadata.namespace(), head.metadata.name());
            blank.skipped = self.reason_to_skip(&head);
            if blank.skipped.is_some() {
                return Planned {
                    report: blank,
                    findings: Vec::new(),
                };
            }
            Planned::new(blank, None, Box::pin(self.audit_one(worker)).await)
        };
        Ok(stream::iter(&workers)
            .map(audit)
            .buffered(PARALLEL)
            .collect()
            .await)
    }

    fn reason_to_skip(&self, head: &WorkerHead) -> Option<String> {
        let provider = &head.spec.provider_type;
        if self.planner.registry.factory(provider).is_err() {
            Some(format!("this program has no provider {provider}"))
        } else {
            trigger::departure(head).map(Into::into)
        }
    }

    async fn audit_one(&self, worker: &Value) -> Result<WorkerReport, Error> {
        let refuse = |error: &dyn std::fmt::Display| Error::input(error.to_string());
        let worker: Worker = decode(worker).map_err(|error| refuse(&error))?;
        let factory = self.planner.registry.factory(&worker.spec.provider_type)?;
        let cluster: Option<Cluster> = self
            .seed
            .get(&Kind::CLUSTER, "", worker.namespace())
            .await?;
        let cluster = cluster.ok_or_else(|| {
            refuse(&"its Cluster is missing; wait until gardenlet has written it")
        })?;
        let namespace = worker.namespace().to_owned();
        let existing = self.existing(&namespace).await?;
        let input = self.seed.input(worker, cluster).await?;
        let report = preview::worker(
            factory,
            self.planner.settings,
            Some(input.clone()),
            Some(existing),
            input,
        );
        let report = report.map_err(|error| refuse(&error))?;
        Ok(self.with_volumes(report, &namespace).await)
    }
}
