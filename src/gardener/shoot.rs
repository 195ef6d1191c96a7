//! A Shoot, from its manifest to the Worker that gardenlet would write.

use serde_json::Value;

use super::{defaults, gardenlet, shape};
use crate::api::DecodeError;
use crate::api::json::items;
use crate::delegate::Input;

/// A Shoot as Gardener would store it, with the Worker that gardenlet would write.
pub(crate) struct Shoot {
    pub(crate) stored: Value,
    pub(crate) input: Input,
    /// The paths of the fields that have no effect.
    pub(crate) unknown_fields: Vec<String>,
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
    pub(crate) fn new(mut manifest: Value, former: Option<&Self>) -> Result<Self, DecodeError> {
        let unknown_fields = shape::check(&mut manifest)?;
        let mut stored = defaults::stored(&manifest, former.map(|former| &former.stored));
        let id = former.map_or_else(|| technical_id(&stored), |f| f.input.technical_id().into());
        if let Some(status) = stored.get_mut("status").and_then(Value::as_object_mut) {
            status.insert("technicalID".into(), id.as_str().into());
        }
        Ok(Self {
            input: gardenlet::input(&stored, &id)?,
            stored,
            unknown_fields,
        })
    }

    /// The Shoot from which gardenlet last wrote `worker`.
    ///
    /// Gardenlet copies an edited Shoot into the Cluster first, and comes to the Worker minutes
    /// later, or never if a step between fails. So the pools are taken from the Worker.
    pub(crate) fn behind(mut manifest: Value, worker: &Value) -> Result<Self, DecodeError> {
        let pools = || items(&worker["spec"]["pools"]);
        let workers: Value = pools()
            .map(|pool| gardenlet::worker_of(&manifest, pool))
            .collect();
        if let Some(Value::Object(provider)) = manifest.pointer_mut("/spec/provider") {
            provider.insert("workers".into(), workers);
        }
        let mut shoot = Self::new(manifest, None)?;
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
            unknown_fields: Vec::new(),
        }
    }

    /// A worker's settings for machines and nodes, which stand in for a class that cannot be built.
    pub(crate) fn machine_settings(&self, pool: &str) -> Value {
        let worker = defaults::worker(&self.stored, &pool.into());
        gardenlet::machine_settings(&self.stored, worker.unwrap_or(&Value::Null))
    }
}
