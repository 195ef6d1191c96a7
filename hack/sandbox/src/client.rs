//! A blocking client for objects of any kind.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use http::Method;
use serde_json::{Value, json};

use crate::error::unless;
use crate::manifest::Json;
use crate::rest::{self, Resource};
use crate::runtime::{PATIENCE, block_on, lock, poll};
use crate::{Error, Result};

/// Reads and writes objects as JSON. Kinds are named as in a manifest (`MachineDeployment`), and
/// the namespace is ignored for those that have none.
#[derive(Clone)]
pub struct Client {
    kube: kube::Client,
    kinds: Arc<Mutex<HashMap<String, Resource>>>,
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
        unless(
            404,
            self.read(&self.resource(kind)?.object(namespace, name)),
        )
    }

    /// The objects of a namespace, or of all if it is empty, in order of name.
    pub fn list(&self, kind: &str, namespace: &str) -> Result<Vec<Value>> {
        let list = self.read(&self.resource(kind)?.collection(namespace))?;
        Ok(list["items"].items().to_vec())
    }

    /// Creates the object or merges it into the live one, and then does the same for its status.
    /// A CRD is being served when this returns.
    pub fn apply(&self, object: &Value) -> Result<Value> {
        let (kind, namespace, name) = (object["kind"].text(), object.namespace(), object.name());
        let collection = self.resource(kind)?.collection(namespace);
        let live = match unless(409, self.send("POST", &collection, object))? {
            Some(created) => created,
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
        self.send(
            "PATCH",
            &self.resource(kind)?.object(namespace, name),
            patch,
        )
    }

    /// Merges `status` into an object's status.
    pub fn patch_status(
        &self,
        kind: &str,
        namespace: &str,
        name: &str,
        status: &Value,
    ) -> Result<Value> {
        self.patch(
            kind,
            namespace,
            &format!("{name}/status"),
            &json!({"status": status}),
        )
    }

    /// Asks for the deletion of an object, without waiting for its finalizers.
    pub fn delete(&self, kind: &str, namespace: &str, name: &str) -> Result<()> {
        let path = self.resource(kind)?.object(namespace, name);
        self.send("DELETE", &path, &Value::Null).map(drop)
    }

    pub(crate) fn read(&self, path: &str) -> Result<Value> {
        self.send("GET", path, &Value::Null)
    }

    fn await_crd(&self, crd: &Value) -> Result<()> {
        let spec = &crd["spec"];
        let version = spec["versions"]
            .items()
            .iter()
            .find(|version| version["served"] == true);
        let Some(version) = version else {
            return Ok(());
        };
        let root = format!("/apis/{}/{}", spec["group"].text(), version["name"].text());
        let served = poll(PATIENCE, || {
            let api = unless(404, self.read(&root))?.unwrap_or_default();
            let mut resources = api["resources"].items().iter();
            Ok(resources
                .any(|found| found["name"] == spec["names"]["plural"])
                .then_some(()))
        })?;
        served.ok_or_else(|| Error::invalid(format!("CRD {} is not being served", crd.name())))
    }

    fn resource(&self, kind: &str) -> Result<Resource> {
        let mut kinds = lock(&self.kinds);
        if !kinds.contains_key(kind) {
            self.discover(&mut kinds)?;
        }
        let unknown = || Error::invalid(format!("the API server has no kind {kind:?}"));
        kinds.get(kind).cloned().ok_or_else(unknown)
    }

    /// The core group comes first, so `Event` means its own.
    fn discover(&self, kinds: &mut HashMap<String, Resource>) -> Result<()> {
        let groups = self.read("/apis")?;
        let groups = groups["groups"].items().iter();
        let versions = groups.map(|group| group["preferredVersion"]["groupVersion"].text());
        for api_version in std::iter::once("v1").chain(versions) {
            let api = unless(404, self.read(&rest::api_root(api_version)))?.unwrap_or_default();
            for resource in api["resources"].items() {
                let plural = resource["name"].text();
                if !plural.contains('/') {
                    kinds
                        .entry(resource["kind"].text().to_owned())
                        .or_insert(Resource {
                            api_version: api_version.to_owned(),
                            plural: plural.to_owned(),
                            namespaced: resource["namespaced"] == true,
                        });
                }
            }
        }
        Ok(())
    }
}
