//! What a provider installs in the shoot.

mod device_plugin;

use serde_json::Value;

use super::{Error, Input};
use crate::chart::{Capabilities, Chart, Release};
use crate::net::is_dns_label;
use crate::yaml;

/// Helm's limit on a release's name.
const MAX_NAME: usize = 53;
const MAX_NAMESPACE: usize = 63;
/// What one Secret can hold.
const MAX_BYTES: usize = 1 << 20;

/// Kubernetes' own kinds without a namespace. Gardener corrects any other that is given one.
const CLUSTER_KINDS: &str = "APIService CSIDriver CSINode ClusterRole ClusterRoleBinding \
    CustomResourceDefinition DeviceClass FlowSchema IngressClass MutatingAdmissionPolicy \
    MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume \
    PriorityClass PriorityLevelConfiguration RuntimeClass StorageClass ValidatingAdmissionPolicy \
    ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttributesClass";

/// Objects that Gardener keeps in the shoot for as long as the delegate names them.
///
/// Objects without a namespace land in the add-on's, which must exist or be among them. Names are
/// lower-case letters, digits and `-`, and unique within the Worker.
#[derive(Clone)]
pub struct Addon {
    name: String,
    namespace: String,
    content: Content,
}

#[derive(Clone)]
enum Content {
    Chart(Chart, Value),
    Manifests(Vec<Value>),
    Failed(Error),
}

impl Addon {
    /// What `helm install RELEASE CHART --namespace NAMESPACE` would create with `values`.
    pub fn chart(
        chart: Chart,
        release: impl Into<String>,
        namespace: impl Into<String>,
        values: Value,
    ) -> Self {
        Self {
            name: release.into(),
            namespace: namespace.into(),
            content: Content::Chart(chart, values),
        }
    }

    /// Plain objects, each with `apiVersion`, `kind` and `metadata.name`.
    pub fn manifests(
        name: impl Into<String>,
        namespace: impl Into<String>,
        objects: Vec<Value>,
    ) -> Self {
        Self {
            name: name.into(),
            namespace: namespace.into(),
            content: Content::Manifests(objects),
        }
    }

    /// An add-on that cannot be made now. It stays as it is in the shoot, and the others go on.
    pub fn failed(name: impl Into<String>, error: Error) -> Self {
        Self {
            name: name.into(),
            namespace: "default".into(),
            content: Content::Failed(error),
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn check_names(name: &str, namespace: &str) -> Result<(), Error> {
        for (field, text, most) in [
            ("release", name, MAX_NAME),
            ("namespace", namespace, MAX_NAMESPACE),
        ] {
            if !is_dns_label(text, most) {
                let problem = format!("{text:?} is not a name");
                return Err(Error::field(field, problem).cure(format!(
                    "use 1 to {most} lower-case letters, digits and inner '-'"
                )));
            }
        }
        Ok(())
    }

    pub(crate) fn check_identity(object: &Value, number: u32) -> Result<(), Error> {
        for (field, value) in [
            ("apiVersion", &object["apiVersion"]),
            ("kind", &object["kind"]),
            ("metadata.name", &object["metadata"]["name"]),
        ] {
            if value.as_str().is_none_or(str::is_empty) {
                return Err(
                    Error::new(format!("object {number} has no {field}")).cure("add it, as text")
                );
            }
        }
        Ok(())
    }

    /// The objects, as YAML documents.
    pub(crate) fn render(&self, input: &Input) -> Result<String, Error> {
        Self::check_names(&self.name, &self.namespace)?;
        let objects = match &self.content {
            Content::Failed(error) => return Err(error.clone()),
            Content::Manifests(objects) => objects.clone(),
            Content::Chart(chart, values) => {
                let release = Release::new(&self.name, &self.namespace);
                let version = &input.cluster.shoot().spec.kubernetes.version;
                let capabilities = Capabilities::from_flags(Some(version), &[]);
                chart
                    .render(&release, values, &capabilities)
                    .and_then(|rendered| rendered.objects())
                    .map_err(|error| Error::new(error.to_string()))?
            }
        };
        let own_cluster_kinds: Vec<Value> = objects
            .iter()
            .filter(|o| o["kind"] == "CustomResourceDefinition" && o["spec"]["scope"] == "Cluster")
            .map(|crd| crd["spec"]["names"]["kind"].clone())
            .collect();
        let mut text = String::new();
        for (mut object, number) in objects.into_iter().zip(1..) {
            Self::check_identity(&object, number)?;
            let kind = &object["kind"];
            let global = CLUSTER_KINDS.split(' ').any(|known| kind == known)
                || own_cluster_kinds.contains(kind);
            let namespace = &object["metadata"]["namespace"];
            if !global && (namespace.is_null() || namespace == "") {
                object["metadata"]["namespace"] = self.namespace.as_str().into();
            }
            text.push_str("---\n");
            text.push_str(&yaml::to_string(&object));
            if text.len() > MAX_BYTES {
                return Err(
                    Error::new("its objects exceed the 1 MiB that a Secret holds")
                        .cure("split it into several add-ons"),
                );
            }
        }
        Ok(text)
    }
}

/// Leaves out the content, which may hold credentials.
impl std::fmt::Debug for Addon {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Addon").field(&self.name).finish()
    }
}
