//! The preflight of a seed.

use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde_json::Value;

use super::finding::{Finding, Topic};
use super::preflight::Preflight;
use super::worker::worker;
use super::{cloud, controllers, permissions};
use crate::api::json::text;
use crate::api::{self, DecodeError, Kind, Worker};
use crate::client::{self, Discovery};
use crate::ops::{Error, PARALLEL};

const KINDS: [Kind; 7] = [
    Kind::WORKER,
    Kind::CLUSTER,
    Kind::MANAGED_RESOURCE,
    Kind::MACHINE_CLASS,
    Kind::MACHINE_DEPLOYMENT,
    Kind::MACHINE_SET,
    Kind::MACHINE,
];

impl Preflight<'_> {
    /// Returns the number of Workers and the findings. It fails only if the seed does not answer.
    pub(crate) async fn run(&self) -> Result<(usize, Vec<Finding>), Error> {
        let mut findings = self.crds().await?;
        let served = findings.is_empty();
        findings.extend(permissions::check(self).await);
        let workers = match self.seed.list(&Kind::WORKER, self.namespace, "").await {
            Ok(workers) => workers,
            Err(error) if error.is_not_found() && !served => Vec::new(),
            Err(error) => {
                findings.extend(Finding::all(Topic::Permissions, &error.explain()));
                Vec::new()
            }
        };
        if let Some(namespace) = self.namespace.filter(|_| workers.is_empty()) {
            let problem = format!("no Worker was found in namespace {namespace}");
            let cure = "name a shoot's namespace with -n, or use -A";
            findings.push(Finding::warning(Topic::Spec, problem, cure));
        }
        let now = Timestamp::now();
        let mut types: Vec<&str> = self.registry.types().collect();
        let of_type = |name: &str, worker: &Value| worker["spec"]["type"] == name;
        if !workers.is_empty() {
            types.retain(|name| workers.iter().any(|worker| of_type(name, worker)));
        }
        findings.extend(controllers::running(self.seed, &types).await);
        findings.extend(self.policies().await);
        let checked = stream::iter(&workers).map(|worker| self.worker(worker, now));
        findings.extend(checked.buffered(PARALLEL).concat().await);
        Ok((workers.len(), findings))
    }

    async fn crds(&self) -> Result<Vec<Finding>, client::Error> {
        let (discovery, mut findings) = (Discovery::default(), Vec::new());
        let optional = self.storage.then_some(Kind::STORAGE_CLUSTER);
        for kind in KINDS.into_iter().chain(optional) {
            let served = discovery.kind(self.seed, &kind.api_version, &kind.name);
            match served.await {
                Ok(_) => {}
                Err(client::Error::UnknownKind { .. }) => findings.push(Finding::error(
                    Topic::Crds,
                    format!(
                        "the seed does not serve {} in {}",
                        kind.name, kind.api_version
                    ),
                    if kind == Kind::STORAGE_CLUSTER {
                        "install the chart with storage.enabled=true"
                    } else {
                        "gardenlet installs it; without Gardener, apply manifests/crds"
                    },
                )),
                Err(error) => return Err(error),
            }
        }
        Ok(findings)
    }

    /// An error for each invalid RolloutPolicy. The check of permissions tells of a failed read.
    async fn policies(&self) -> Vec<Finding> {
        let policies = self.seed.policies().await.ok().flatten();
        let invalid = policies.iter().flatten().filter_map(|policy| {
            let (name, error) = (policy.name(), policy.rules.error.as_ref()?);
            let problem = format!("RolloutPolicy {name} is invalid: {error}");
            let cure = "correct or delete it; until then no roll starts in the seed";
            Some(Finding::error(Topic::Spec, problem, cure))
        });
        invalid.collect()
    }

    async fn worker(&self, manifest: &Value, now: Timestamp) -> Vec<Finding> {
        let field = |key: &str| text(&manifest["metadata"][key]).unwrap_or_default();
        let provider = text(&manifest["spec"]["type"]).unwrap_or_default();
        // A seed may well have Workers that are another extension's.
        let mut findings = if self.namespace.is_none() && self.registry.factory(&provider).is_err()
        {
            let problem = format!("type {provider:?} is not ours, so it was not checked");
            let cure = "leave it to its own extension";
            vec![Finding::warning(Topic::Spec, problem, cure).at("spec.type")]
        } else {
            let contents = self.contents(manifest, &field("namespace"), now).await;
            let mut findings = contents.unwrap_or_else(|findings| findings);
            findings.extend(controllers::writer(manifest));
            findings
        };
        for finding in &mut findings {
            finding.worker = Some(format!("{}/{}", field("namespace"), field("name")));
        }
        findings
    }

    async fn contents(
        &self,
        manifest: &Value,
        namespace: &str,
        now: Timestamp,
    ) -> Result<Vec<Finding>, Vec<Finding>> {
        let decoded = api::decode::<Worker, _>(manifest);
        let decoded = decoded.map_err(|error| Finding::all(Topic::Spec, &error.into()))?;
        let unread = |error: client::Error| Finding::all(Topic::Permissions, &error.explain());
        let cluster = self
            .seed
            .get::<Value>(const { &Kind::CLUSTER }, "", namespace);
        let cluster = cluster.await.map_err(unread)?.ok_or_else(|| {
            let cure = "gardenlet creates it; without Gardener, apply one of that name";
            let problem = format!("Cluster {namespace} is missing");
            vec![Finding::error(Topic::Spec, problem, cure)]
        })?;
        let typed = api::decode(&cluster).map_err(|mut error: DecodeError| {
            error.path.insert_str(0, "its Cluster's ");
            Finding::all(Topic::Spec, &error.into())
        })?;
        let input = self.seed.input(decoded, typed).await.map_err(unread)?;
        let mut findings = worker(self.registry, &input, &cluster, now);
        if self.cloud {
            match Box::pin(self.seed.observe_machines(namespace)).await {
                Ok(observed) => {
                    findings.extend(cloud::check(self.registry, &input, Some(&observed)).await);
                }
                Err(error) => findings.extend(unread(error)),
            }
        }
        Ok(findings)
    }
}
