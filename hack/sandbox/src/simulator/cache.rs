//! The objects of one namespace, as told by watches and by the answers to our own writes.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use kube::Resource;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use serde_json::Value;

use crate::manifest::Json;

pub(super) const MACHINE_API: &str = "machine.sapcloud.io/v1alpha1";
pub(crate) const MCM_DEPLOYMENT: &str = "machine-controller-manager";
/// All shoots keep their Nodes in the one API server. This label says whose a Node is.
pub(super) const NODE_HOME: &str = "sandbox/namespace";

pub(super) type Object = Arc<Value>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Deployment,
    Machine,
    MachineClass,
    MachineDeployment,
    MachineSet,
    ManagedResource,
    Node,
    Secret,
}

impl Kind {
    pub(super) const ALL: [Self; 8] = [
        Self::Deployment,
        Self::Machine,
        Self::MachineClass,
        Self::MachineDeployment,
        Self::MachineSet,
        Self::ManagedResource,
        Self::Node,
        Self::Secret,
    ];

    pub(super) fn api_resource(self) -> ApiResource {
        let (group, version) = match self {
            Self::Deployment => ("apps", "v1"),
            Self::ManagedResource => ("resources.gardener.cloud", "v1alpha1"),
            Self::Node | Self::Secret => ("", "v1"),
            _ => ("machine.sapcloud.io", "v1alpha1"),
        };
        ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, &format!("{self:?}")))
    }

    /// The path of this kind's objects in a namespace.
    pub(super) fn collection(self, namespace: &str) -> String {
        let namespace = (self != Self::Node && !namespace.is_empty()).then_some(namespace);
        DynamicObject::url_path(&self.api_resource(), namespace)
    }

    pub(super) fn home_of(self, object: &Value) -> &str {
        if self == Self::Node {
            object.label(NODE_HOME)
        } else {
            object.namespace()
        }
    }
}

#[derive(Default)]
pub(super) struct Cache {
    objects: BTreeMap<Kind, BTreeMap<String, Object>>,
    /// Keeps a late event or answer from bringing an object back.
    deleted: HashSet<String>,
    lost_nodes: HashSet<String>,
    invalid: BTreeSet<Kind>,
    has_seen_mcm: bool,
}

impl Cache {
    /// Returns whether this was news.
    pub(super) fn store(&mut self, kind: Kind, mut object: Value) -> bool {
        let known = self.get(kind, object.name());
        if self.is_deleted(object.uid())
            || known.is_some_and(|known| known.version() >= object.version())
        {
            return false;
        }
        self.has_seen_mcm |= kind == Kind::Deployment && object.name() == MCM_DEPLOYMENT;
        if kind == Kind::Node {
            self.lost_nodes.remove(object.name());
        }
        if let Some(fields) = object.as_object_mut() {
            fields.remove("data");
        }
        if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.remove("managedFields");
        }
        self.objects
            .entry(kind)
            .or_default()
            .insert(object.name().to_owned(), Arc::new(object));
        true
    }

    /// Returns whether this was news.
    #[allow(
        clippy::needless_pass_by_value,
        reason = "has the signature of `store`"
    )]
    pub(super) fn remove(&mut self, kind: Kind, object: Value) -> bool {
        let objects = self.objects.entry(kind).or_default();
        if objects
            .get(object.name())
            .is_some_and(|known| known.uid() == object.uid())
        {
            objects.remove(object.name());
            if kind == Kind::Node {
                self.lost_nodes.insert(object.name().to_owned());
            }
        }
        self.deleted.insert(object.uid().to_owned())
    }

    pub(super) fn invalidate(&mut self, kind: Kind) {
        self.invalid.insert(kind);
    }

    pub(super) fn invalidate_all(&mut self) {
        self.invalid.extend(Kind::ALL);
    }

    pub(super) fn take_invalid(&mut self) -> Option<Kind> {
        self.invalid.pop_first()
    }

    /// Takes in a list, keeping what a watch has brought since it was made.
    pub(super) fn replace(&mut self, kind: Kind, list: &Value) {
        let listed = list["items"].items();
        let uids: HashSet<_> = listed.iter().map(Json::uid).collect();
        for known in self.all(kind) {
            if known.version() <= list.version() && !uids.contains(known.uid()) {
                self.remove(kind, Arc::unwrap_or_clone(known));
            }
        }
        for object in listed {
            self.store(kind, object.clone());
        }
    }

    pub(super) fn get(&self, kind: Kind, name: &str) -> Option<Object> {
        self.objects.get(&kind)?.get(name).cloned()
    }

    pub(super) fn all(&self, kind: Kind) -> Vec<Object> {
        self.objects
            .get(&kind)
            .into_iter()
            .flat_map(BTreeMap::values)
            .cloned()
            .collect()
    }

    pub(super) fn is_deleted(&self, uid: &str) -> bool {
        self.deleted.contains(uid)
    }

    pub(super) fn has_lost_node(&self, name: &str) -> bool {
        self.lost_nodes.contains(name)
    }

    pub(super) fn has_seen_mcm(&self) -> bool {
        self.has_seen_mcm
    }
}
