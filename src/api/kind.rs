//! Where a kind of object is served.

use std::borrow::Cow;

use serde::Serialize;

/// A kind of object and what is needed to address it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Kind {
    pub(crate) api_version: Cow<'static, str>,
    pub(crate) name: Cow<'static, str>,
    pub(crate) plural: Cow<'static, str>,
    pub(crate) namespaced: bool,
}

const CORE: &str = "core.gardener.cloud/v1beta1";
const EXTENSIONS: &str = "extensions.gardener.cloud/v1alpha1";
const OURS: &str = "gardener-worker.extensions.gardener.cloud/v1alpha1";
const MACHINES: &str = "machine.sapcloud.io/v1alpha1";

impl Kind {
    pub(crate) const WORKER: Self = Self::new(EXTENSIONS, "Worker", "workers");
    pub(crate) const CLUSTER: Self = Self::global(EXTENSIONS, "Cluster", "clusters");
    pub(crate) const MACHINE_CLASS: Self = Self::new(MACHINES, "MachineClass", "machineclasses");
    pub(crate) const MACHINE_DEPLOYMENT: Self =
        Self::new(MACHINES, "MachineDeployment", "machinedeployments");
    pub(crate) const MACHINE_SET: Self = Self::new(MACHINES, "MachineSet", "machinesets");
    pub(crate) const MACHINE: Self = Self::new(MACHINES, "Machine", "machines");
    pub(crate) const MANAGED_RESOURCE: Self = Self::new(
        "resources.gardener.cloud/v1alpha1",
        "ManagedResource",
        "managedresources",
    );
    pub(crate) const SHOOT: Self = Self::new("core.gardener.cloud/v1beta1", "Shoot", "shoots");
    pub(crate) const CLOUD_PROFILE: Self = Self::global(CORE, "CloudProfile", "cloudprofiles");
    pub(crate) const NAMESPACED_CLOUD_PROFILE: Self =
        Self::new(CORE, "NamespacedCloudProfile", "namespacedcloudprofiles");
    pub(crate) const SECRET_BINDING: Self = Self::new(CORE, "SecretBinding", "secretbindings");
    pub(crate) const CREDENTIALS_BINDING: Self = Self::new(
        "security.gardener.cloud/v1alpha1",
        "CredentialsBinding",
        "credentialsbindings",
    );
    pub(crate) const SHOOT_STATE: Self =
        Self::new("core.gardener.cloud/v1beta1", "ShootState", "shootstates");
    pub(crate) const STORAGE_CLUSTER: Self = Self::new(OURS, "StorageCluster", "storageclusters");
    pub(crate) const ROLLOUT_POLICY: Self = Self::global(OURS, "RolloutPolicy", "rolloutpolicies");
    pub(crate) const CRD: Self = Self::global(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "customresourcedefinitions",
    );
    pub(crate) const DEPLOYMENT: Self = Self::new("apps/v1", "Deployment", "deployments");
    pub(crate) const EVENT: Self = Self::new("v1", "Event", "events");
    pub(crate) const NAMESPACE: Self = Self::global("v1", "Namespace", "namespaces");
    pub(crate) const NODE: Self = Self::global("v1", "Node", "nodes");
    pub(crate) const PERSISTENT_VOLUME: Self =
        Self::global("v1", "PersistentVolume", "persistentvolumes");
    pub(crate) const POD: Self = Self::new("v1", "Pod", "pods");
    pub(crate) const DISRUPTION_BUDGET: Self =
        Self::new("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets");
    pub(crate) const CONFIG_MAP: Self = Self::new("v1", "ConfigMap", "configmaps");
    pub(crate) const LEASE: Self = Self::new("coordination.k8s.io/v1", "Lease", "leases");
    pub(crate) const SECRET: Self = Self::new("v1", "Secret", "secrets");

    pub(crate) const fn new(
        api_version: &'static str,
        name: &'static str,
        plural: &'static str,
    ) -> Self {
        Self {
            api_version: Cow::Borrowed(api_version),
            name: Cow::Borrowed(name),
            plural: Cow::Borrowed(plural),
            namespaced: true,
        }
    }

    /// A kind whose objects belong to no namespace.
    pub(crate) const fn global(
        api_version: &'static str,
        name: &'static str,
        plural: &'static str,
    ) -> Self {
        let mut kind = Self::new(api_version, name, plural);
        kind.namespaced = false;
        kind
    }

    /// The group, which is empty for the core kinds, and the version.
    pub(crate) fn group_version(&self) -> (&str, &str) {
        self.api_version
            .split_once('/')
            .unwrap_or(("", &self.api_version))
    }

    /// The name of its CustomResourceDefinition.
    pub(crate) fn crd_name(&self) -> String {
        format!("{}.{}", self.plural, self.group_version().0)
    }

    /// As [`manifest`](Self::manifest), to be serialized without building a tree.
    pub(crate) fn tagged<'a>(&'a self, object: &'a impl Serialize) -> impl Serialize {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Tagged<'a, T> {
            api_version: &'a str,
            kind: &'a str,
            #[serde(flatten)]
            object: &'a T,
        }
        Tagged {
            api_version: &self.api_version,
            kind: &self.name,
            object,
        }
    }

    /// `object` as JSON, with `apiVersion` and `kind`.
    pub(crate) fn manifest(&self, object: &impl Serialize) -> serde_json::Value {
        let mut manifest = serde_json::json!(object);
        if let Some(fields) = manifest.as_object_mut() {
            fields.insert("apiVersion".into(), self.api_version.as_ref().into());
            fields.insert("kind".into(), self.name.as_ref().into());
        }
        manifest
    }
}
