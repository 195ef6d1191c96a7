//! A blocking client for objects of any kind.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use futures::TryFutureExt;
use http::Method;
use kube::Discovery;
use kube::api::{
    Api, ApiResource, DeleteParams, DynamicObject, ListParams, Patch, PatchParams, PostParams,
};
use kube::discovery::{ApiCapabilities, ApiGroup, Scope};
use serde_json::{Value, json};

use crate::error::unless;
use crate::manifest::Json;
use crate::runtime::{PATIENCE, block_on, lock, poll};
use crate::{Error, Result, rest};

/// Reads and writes objects as JSON. Kinds are named as in a manifest (`MachineDeployment`), and
/// the namespace is ignored for those that have none.
#[derive(Clone)]
pub struct Client {
    kube: kube::Client,
    kinds: Arc<Mutex<HashMap<String, (ApiResource, ApiCapabilities)>>>,
}

impl Client {
    /// Connects to the current context of a kubeconfig.
    pub fn connect(kubeconfig: &Path) -> Result<Self> {
        let kubeconfig = kubeconfig.to_owned();
        let kube = block_on(async move { rest::connect(&kubeconfig).await })?;
        Ok(Self {
            kube,
            kinds: Arc::default(),
        })
    }

    /// The underlying client, for async code.
    pub fn kube(&self) -> kube::Client {
        self.kube.clone()
    }

    /// Sends any request, with no body if `body` is null. A patch is a JSON patch if it is an
    /// array, else a merge patch.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        let method: Method = method.parse().map_err(Error::invalid)?;
        let (kube, path, body) = (self.kube(), path.to_owned(), body.clone());
        block_on(async move { rest::send(&kube, method, &path, &body).await })
    }

    /// The object, if it exists.
    pub fn get(&self, kind: &str, namespace: &str, name: &str) -> Result<Option<Value>> {
        let name = name.to_owned();
        self.call("get", kind, namespace, |api| async move {
            api.get_opt(&name).await
        })
        .map(|object| object.map(|object| json!(object)))
    }

    /// The objects of a namespace, or of all if it is empty, in order of name.
    pub fn list(&self, kind: &str, namespace: &str) -> Result<Vec<Value>> {
        let list = self.call("list", kind, namespace, |api| async move {
            api.list(&ListParams::default()).await
        })?;
        Ok(list.iter().map(|object| json!(object)).collect())
    }

    /// Creates the object or merges it into the live one, and then does the same for its status.
    /// A CRD is being served when this returns.
    pub fn apply(&self, object: &Value) -> Result<Value> {
        let (kind, namespace, name) = (object["kind"].text(), object.namespace(), object.name());
        let new = serde_json::from_value(object.clone()).map_err(Error::invalid)?;
        let created = self.call("create", kind, namespace, |api| async move {
            api.create(&PostParams::default(), &new).await
        });
        let live = match unless(409, created)? {
            Some(created) => json!(created),
            None => self.patch(kind, namespace, name, object)?,
        };
        if kind == "CustomResourceDefinition" {
            self.await_crd(object)?;
            return Ok(live);
        }
        let status = &object["status"];
        if status.is_null() || *status == live["status"] {
            return Ok(live);
        }
        Ok(unless(404, self.patch_status(kind, namespace, name, status))?.unwrap_or(live))
    }

    /// Patches an object: with a JSON patch if `patch` is an array, else with a merge patch.
    pub fn patch(&self, kind: &str, namespace: &str, name: &str, patch: &Value) -> Result<Value> {
        let patch = match patch.clone() {
            steps @ Value::Array(_) => {
                Patch::Json(serde_json::from_value(steps).map_err(Error::invalid)?)
            }
            fields => Patch::Merge(fields),
        };
        let name = name.to_owned();
        self.call("patch", kind, namespace, |api| async move {
            api.patch(&name, &PatchParams::default(), &patch).await
        })
        .map(|object| json!(object))
    }

    /// Merges `status` into an object's status.
    pub fn patch_status(
        &self,
        kind: &str,
        namespace: &str,
        name: &str,
        status: &Value,
    ) -> Result<Value> {
        let (name, patch) = (name.to_owned(), Patch::Merge(json!({"status": status})));
        self.call("patch the status of", kind, namespace, |api| async move {
            api.patch_status(&name, &PatchParams::default(), &patch)
                .await
        })
        .map(|object| json!(object))
    }

    /// Asks for the deletion of an object, without waiting for its finalizers.
    pub fn delete(&self, kind: &str, namespace: &str, name: &str) -> Result<()> {
        let name = name.to_owned();
        self.call("delete", kind, namespace, |api| async move {
            api.delete(&name, &DeleteParams::default()).await.map(drop)
        })
    }

    pub(crate) fn read(&self, path: &str) -> Result<Value> {
        self.send("GET", path, &Value::Null)
    }

    fn await_crd(&self, crd: &Value) -> Result<()> {
        let kind = crd["spec"]["names"]["kind"].text();
        let served = poll(PATIENCE, || self.resource(kind))?;
        let unserved = || Error::invalid(format!("CRD {} is not being served", crd.name()));
        served.map(drop).ok_or_else(unserved)
    }

    /// Runs `request` on the objects of a kind, in a namespace or, if that is empty, in all.
    fn call<T: Send + 'static, F: Future<Output = kube::Result<T>> + Send + 'static>(
        &self,
        verb: &str,
        kind: &str,
        namespace: &str,
        request: impl FnOnce(Api<DynamicObject>) -> F,
    ) -> Result<T> {
        let unknown = || Error::invalid(format!("the API server has no kind {kind:?}"));
        let (resource, capabilities) = self.resource(kind)?.ok_or_else(unknown)?;
        let api = if capabilities.scope == Scope::Namespaced && !namespace.is_empty() {
            Api::namespaced_with(self.kube(), namespace, &resource)
        } else {
            Api::all_with(self.kube(), &resource)
        };
        block_on(request(api).map_err(Error::api(format!("{verb} {kind} in {namespace:?}"))))
    }

    /// Looks a kind up, and asks the server if it is new. `Event` means that of the core group.
    fn resource(&self, kind: &str) -> Result<Option<(ApiResource, ApiCapabilities)>> {
        let mut kinds = lock(&self.kinds);
        if !kinds.contains_key(kind) {
            let discovery = Discovery::new(self.kube()).run_aggregated();
            let discovery = block_on(discovery.map_err(Error::api("discovery".into())))?;
            let groups = discovery.groups_alphabetical().into_iter();
            for found in groups.flat_map(ApiGroup::recommended_resources) {
                kinds.entry(found.0.kind.clone()).or_insert(found);
            }
        }
        Ok(kinds.get(kind).cloned())
    }
}
