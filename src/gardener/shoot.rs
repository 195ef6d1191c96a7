//! A Shoot, from its manifest to the Worker that gardenlet would write.

use serde_json::Value;

use super::resolve::{Pick, Resolution, Subject, resolve};
use super::validation::{Rejection, validate};
use super::worker::Worker;
use super::{ProfileAt, defaults, gardenlet, shape};
use crate::api::DecodeError;
use crate::api::json::items;
use crate::delegate::Input;

/// A Shoot as Gardener would store it, with the Worker that gardenlet would write.
pub(crate) struct Shoot {
    pub(crate) stored: Value,
    pub(crate) input: Input,
    pub(crate) defaults: Defaults,
    /// The versions that were taken from the CloudProfile.
    pub(crate) picks: Vec<Pick>,
    /// Why Gardener would not store it.
    pub(crate) rejections: Vec<Rejection>,
}

/// Who has filled in what the manifest leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Defaults {
    /// We have, with stand-ins for what only a CloudProfile can tell.
    Assumed,
    /// We have, from its CloudProfile.
    Profile,
    /// The garden's API server has.
    Garden,
    /// It has, and then the pools were rebuilt from a Worker, which spells out what they inherit.
    Worker,
}

/// The namespace that a Shoot has in its seed.
pub(crate) fn technical_id(shoot: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (id, metadata) = (text(&shoot["status"]["technicalID"]), &shoot["metadata"]);
    if !id.is_empty() {
        return id;
    }
    let namespace = text(&metadata["namespace"]);
    let project = namespace.strip_prefix("garden-").unwrap_or(&namespace);
    // Gardener's own limit for both names keeps the ID short; a made-up project must not break it.
    let name = text(&metadata["name"]);
    let project: String = project.chars().take(10).collect();
    format!("shoot--{}--{name}", project.trim_end_matches('-'))
}

impl Shoot {
    /// Reads a manifest that replaces `former`, from which Gardener keeps what it leaves out.
    pub(crate) fn new(
        mut stored: Value,
        former: Option<&Self>,
        profile: Option<ProfileAt>,
    ) -> Result<Self, DecodeError> {
        let old = former.map(|former| &former.stored);
        defaults::fixed(&mut stored, old);
        let resolved = profile.map(|at| resolve(&mut stored, old, at));
        let Resolution { picks, rejections } = resolved.unwrap_or_default();
        defaults::placeholders(&mut stored, old);

        let id = former.map_or_else(|| technical_id(&stored), |f| f.input.technical_id().into());
        if let Some(status) = stored.get_mut("status").and_then(Value::as_object_mut) {
            status.insert("technicalID".into(), id.as_str().into());
        }
        Ok(Self {
            input: gardenlet::input(&stored, &id)?,
            stored,
            defaults: profile.map_or(Defaults::Assumed, |_| Defaults::Profile),
            picks,
            rejections,
        })
    }

    /// As [`new`](Self::new), with all that Gardener's validation has against it.
    pub(crate) fn validated(
        manifest: Value,
        former: Option<&Self>,
        profile: Option<ProfileAt>,
    ) -> Result<Self, DecodeError> {
        let mut shoot = Self::new(manifest, former, profile)?;
        let mut found = std::mem::take(&mut shoot.rejections);
        validate(&shoot, former, profile, &mut found);
        shoot.rejections = found;
        Ok(shoot)
    }

    /// Reads a Shoot that the garden's API server has completed and accepted.
    pub(crate) fn from_garden(
        mut stored: Value,
        former: Option<&Self>,
    ) -> Result<Self, DecodeError> {
        shape::trim(&mut stored);
        let defaults = Defaults::Garden;
        Ok(Self {
            defaults,
            ..Self::new(stored, former, None)?
        })
    }

    /// The Shoot from which gardenlet last wrote `worker`.
    ///
    /// Gardenlet copies an edited Shoot into the Cluster first, and comes to the Worker minutes
    /// later, or never if a step between fails. So the pools are taken from the Worker.
    pub(crate) fn from_worker(mut manifest: Value, worker: &Value) -> Result<Self, DecodeError> {
        let pools = || items(&worker["spec"]["pools"]);
        let workers: Value = pools()
            .map(|pool| gardenlet::worker_of(&manifest, pool))
            .collect();
        if let Some(Value::Object(provider)) = manifest.pointer_mut("/spec/provider") {
            provider.insert("workers".into(), workers);
        }
        let mut shoot = Self::from_garden(manifest, None)?;
        shoot.defaults = Defaults::Worker;
        // A pool does not show a new kubelet setting or a rotation. Only this name follows those.
        if shoot.input.cluster.shoot().is_unfinished() {
            for (own, live) in shoot.input.worker.spec.pools.iter_mut().zip(pools()) {
                let name = live["nodeAgentSecretName"].as_str().map(Into::into);
                own.node_agent_secret_name = name.or(own.node_agent_secret_name.take());
            }
        }
        Ok(shoot)
    }

    /// This Shoot without its workers.
    pub(crate) fn emptied(&self) -> Self {
        let mut input = self.input.clone();
        input.worker.spec.pools.clear();
        Self {
            stored: self.stored.clone(),
            input,
            defaults: self.defaults,
            picks: Vec::new(),
            rejections: Vec::new(),
        }
    }

    /// A worker's settings for machines and nodes, which stand in for a class that cannot be built.
    pub(crate) fn machine_settings(&self, pool: &str) -> Value {
        gardenlet::machine_settings(&self.stored, &self.worker(pool))
    }

    /// A worker with all that it inherits, or null.
    pub(crate) fn worker(&self, pool: &str) -> Value {
        Worker::named(&self.stored, pool).map_or(Value::Null, Worker::effective)
    }

    /// The version of a pool, or of the control plane, if it was left to the CloudProfile.
    pub(crate) fn pick(&self, pool: Option<&str>, subject: Subject) -> Option<&Pick> {
        let mut picks = self.picks.iter();
        picks.find(|pick| (pick.pool.as_deref(), pick.subject) == (pool, subject))
    }

    /// The path of a pool's `field` from the top of the Shoot.
    pub(crate) fn path_in_pool(&self, pool: &str, field: &str) -> String {
        let index = Worker::all(&self.stored).position(|worker| worker.name() == pool);
        let path = format!("spec.provider.workers[{}].{field}", index.unwrap_or(0));
        path.trim_end_matches('.').into()
    }
}
