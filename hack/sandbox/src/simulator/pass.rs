//! One look at a namespace, and the reads and writes that the simulated controllers share.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::Method;
use serde_json::{Value, json};

use super::cache::{Kind, MACHINE_API, MCM_DEPLOYMENT, NODE_HOME, Object};
use super::{Knobs, Namespace, RETRY, class, deployment, machine, neighbours, set, template};
use crate::error::unless;
use crate::manifest::Json;
use crate::runtime::lock;
use crate::{Result, rest};

/// MCM's finalizer on its own four kinds.
pub(super) const FINALIZER: &str = "machine.sapcloud.io/machine-controller-manager";

/// What one pass leaves to the next.
#[derive(Default)]
pub(super) struct Memory {
    timers: HashMap<String, Instant>,
    was_down: bool,
}

pub(super) struct Pass<'a> {
    pub knobs: Knobs,
    client: &'a kube::Client,
    namespace: &'a Namespace,
    memory: &'a mut Memory,
    again: Option<Duration>,
}

impl<'a> Pass<'a> {
    pub(super) fn new(
        client: &'a kube::Client,
        namespace: &'a Namespace,
        knobs: Knobs,
        memory: &'a mut Memory,
    ) -> Self {
        Self {
            knobs,
            client,
            namespace,
            memory,
            again: None,
        }
    }

    /// Returns when to look again if nothing changes.
    pub(super) async fn run(mut self) -> Option<Duration> {
        let result = self.simulate().await;
        self.tolerate(result);
        self.again
    }

    async fn simulate(&mut self) -> Result<()> {
        self.refresh().await?;
        let result = neighbours::sync(self).await;
        self.tolerate(result);
        if self.mcm_is_down() {
            self.memory.was_down = true;
            return Ok(());
        }
        // An MCM that starts sees all that was written before, such as restored Machines.
        if std::mem::take(&mut self.memory.was_down) {
            lock(&self.namespace.cache).invalidate_all();
            self.refresh().await?;
        }
        for deployment in self.all(Kind::MachineDeployment) {
            let result = deployment::sync(self, deployment).await;
            self.tolerate(result);
        }
        for set in self.all(Kind::MachineSet) {
            let result = set::sync(self, set).await;
            self.tolerate(result);
        }
        let result = class::sync(self).await;
        self.tolerate(result);
        for machine in self.all(Kind::Machine) {
            let result = machine::sync(self, machine).await;
            self.tolerate(result);
        }
        Ok(())
    }

    fn mcm_is_down(&self) -> bool {
        let follows =
            !self.knobs.ignore_mcm_deployment && lock(&self.namespace.cache).has_seen_mcm();
        let stopped = || {
            self.get(Kind::Deployment, MCM_DEPLOYMENT)
                .is_none_or(|mcm| mcm.replicas() == 0)
        };
        self.knobs.paused || (follows && stopped())
    }

    async fn refresh(&mut self) -> Result<()> {
        loop {
            let Some(kind) = lock(&self.namespace.cache).take_invalid() else {
                return Ok(());
            };
            let mut path = kind.collection(self.namespace());
            if kind == Kind::Node {
                path = format!("{path}?labelSelector={NODE_HOME}%3D{}", self.namespace());
            }
            if self.namespace().is_empty() {
                continue;
            }
            let list = unless(
                404,
                rest::send(self.client, Method::GET, &path, &Value::Null).await,
            );
            let mut cache = lock(&self.namespace.cache);
            let list = list.inspect_err(|_| cache.invalidate(kind))?;
            cache.replace(kind, &list.unwrap_or_default());
        }
    }

    /// One object's trouble must not hold up the others.
    fn tolerate(&mut self, result: Result<()>) {
        let Err(error) = result else { return };
        if matches!(error.status(), Some(404 | 409)) {
            self.wake_in(RETRY);
        } else {
            self.remark(error.to_string());
            self.wake_in(5 * RETRY);
        }
    }

    fn wake_in(&mut self, delay: Duration) {
        self.again = Some(self.again.map_or(delay, |sooner| sooner.min(delay)));
    }

    /// Whether `delay` has passed since this was first asked for this step of this object.
    pub(super) fn has_waited(&mut self, object: &Value, step: &str, delay: Duration) -> bool {
        if delay.is_zero() {
            return true;
        }
        let key = format!("{} {step}", object.uid());
        let since = self
            .memory
            .timers
            .entry(key.clone())
            .or_insert_with(Instant::now);
        let left = delay.saturating_sub(since.elapsed());
        if left.is_zero() {
            self.memory.timers.remove(&key);
        } else {
            self.wake_in(left);
        }
        left.is_zero()
    }

    pub(super) fn remark(&self, remark: String) {
        self.namespace.remark(remark);
    }

    pub(super) fn namespace(&self) -> &str {
        &self.namespace.name
    }

    pub(super) fn get(&self, kind: Kind, name: &str) -> Option<Object> {
        lock(&self.namespace.cache).get(kind, name)
    }

    pub(super) fn all(&self, kind: Kind) -> Vec<Object> {
        lock(&self.namespace.cache).all(kind)
    }

    pub(super) fn is_deleted(&self, uid: &str) -> bool {
        lock(&self.namespace.cache).is_deleted(uid)
    }

    /// What the owner controls and still selects, oldest first.
    pub(super) fn owned(&self, kind: Kind, owner: &Value) -> Vec<Object> {
        let mut objects = self.all(kind);
        objects.retain(|object| {
            object.owner() == Some(owner.uid())
                && template::selects(&owner["spec"]["selector"], object)
        });
        objects
            .sort_by_cached_key(|object| object["metadata"]["creationTimestamp"].text().to_owned());
        objects
    }

    /// Adopts the orphans that match the owner's selector.
    ///
    /// What no longer matches stops counting but keeps its owner reference, and so is collected
    /// with the owner. MCM means to remove the reference, but with a `$patch` directive, which the
    /// API server ignores on custom resources.
    pub(super) async fn claim(
        &mut self,
        kind: Kind,
        owner_kind: Kind,
        owner: &Value,
    ) -> Result<Vec<Object>> {
        for object in self.all(kind) {
            let free = object.owner().is_none() && !object.deleting();
            if free && !owner.deleting() && template::selects(&owner["spec"]["selector"], &object) {
                let patch = json!({"metadata": {"ownerReferences": owned_by(owner_kind, owner)}});
                self.patch_unchanged(kind, &object, patch).await?;
            }
        }
        Ok(self.owned(kind, owner))
    }

    pub(super) fn has_lost_node(&self, name: &str) -> bool {
        lock(&self.namespace.cache).has_lost_node(name)
    }

    pub(super) async fn create(&mut self, kind: Kind, mut object: Value) -> Result<Object> {
        object["apiVersion"] = kind.api_resource().api_version.into();
        object["kind"] = format!("{kind:?}").into();
        let path = kind.collection(self.namespace());
        self.write(kind, Method::POST, &path, &object).await
    }

    /// A merge patch.
    pub(super) async fn patch(
        &mut self,
        kind: Kind,
        object: &Value,
        patch: Value,
    ) -> Result<Object> {
        self.write(kind, Method::PATCH, &self.path(kind, object), &patch)
            .await
    }

    /// A merge patch that fails if someone else has written the object since we saw it.
    pub(super) async fn patch_unchanged(
        &mut self,
        kind: Kind,
        object: &Value,
        mut patch: Value,
    ) -> Result<Object> {
        patch["metadata"]["resourceVersion"] = object["metadata"]["resourceVersion"].clone();
        self.patch(kind, object, patch).await
    }

    pub(super) async fn set_status(
        &mut self,
        kind: Kind,
        object: &Object,
        status: Value,
    ) -> Result<Object> {
        if object["status"] == status {
            return Ok(Arc::clone(object));
        }
        let patch = json!([
            {"op": "replace", "path": "/metadata/resourceVersion", "value": object["metadata"]["resourceVersion"]},
            {"op": "add", "path": "/status", "value": status},
        ]);
        self.write(
            kind,
            Method::PATCH,
            &format!("{}/status", self.path(kind, object)),
            &patch,
        )
        .await
    }

    /// Adds a finalizer, unless the deletion has begun.
    pub(super) async fn hold(
        &mut self,
        kind: Kind,
        object: &Object,
        finalizer: &str,
    ) -> Result<Object> {
        if object.deleting() || object.has_finalizer(finalizer) {
            return Ok(Arc::clone(object));
        }
        let finalizers = [object.finalizers(), &[finalizer.into()]].concat();
        self.patch_unchanged(
            kind,
            object,
            json!({"metadata": {"finalizers": finalizers}}),
        )
        .await
    }

    pub(super) async fn release(
        &mut self,
        kind: Kind,
        object: &Value,
        finalizer: &str,
    ) -> Result<()> {
        if !object.has_finalizer(finalizer) {
            return Ok(());
        }
        let others: Vec<_> = object
            .finalizers()
            .iter()
            .filter(|held| *held != finalizer)
            .collect();
        self.patch_unchanged(kind, object, json!({"metadata": {"finalizers": others}}))
            .await?;
        if object.deleting() && others.is_empty() {
            self.forget(kind, object);
        }
        Ok(())
    }

    pub(super) async fn delete(&mut self, kind: Kind, object: &Value) -> Result<()> {
        if object.deleting() {
            return Ok(());
        }
        let options = json!({"preconditions": {"uid": object.uid()}});
        let answer = rest::send(
            self.client,
            Method::DELETE,
            &self.path(kind, object),
            &options,
        )
        .await;
        match unless(404, answer)? {
            Some(held) if held.deleting() && !held.finalizers().is_empty() => {
                self.remember(kind, held);
            }
            _ => self.forget(kind, object),
        }
        Ok(())
    }

    fn path(&self, kind: Kind, object: &Value) -> String {
        format!("{}/{}", kind.collection(self.namespace()), object.name())
    }

    async fn write(
        &mut self,
        kind: Kind,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<Object> {
        let answer = rest::send(self.client, method, path, body).await?;
        self.remember(kind, answer.clone());
        Ok(Arc::new(answer))
    }

    fn remember(&mut self, kind: Kind, object: Value) {
        if lock(&self.namespace.cache).store(kind, object) {
            self.namespace.changed.notify_one();
        }
    }

    fn forget(&mut self, kind: Kind, object: &Value) {
        lock(&self.namespace.cache).remove(kind, object.clone());
        self.namespace.changed.notify_one();
    }
}

/// The `ownerReferences` of an object that `owner` controls.
pub(super) fn owned_by(kind: Kind, owner: &Value) -> Value {
    json!([{
        "apiVersion": MACHINE_API,
        "kind": format!("{kind:?}"),
        "name": owner.name(),
        "uid": owner.uid(),
        "controller": true,
        "blockOwnerDeletion": true,
    }])
}
