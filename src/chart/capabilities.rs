//! What a chart may know of the cluster: `.Capabilities`.

use serde_json::json;

use super::template::{List, ListType, Object, Value};
use super::{Error, version};

/// The Helm whose behaviour we follow, and the Kubernetes that it assumes.
const HELM_VERSION: &str = "v4.2.0";
const KUBE_VERSION: &str = "v1.36.0";

/// The groups that `helm template` assumes, with their versions in its order.
const API_GROUPS: [(&str, &str); 23] = [
    ("", "v1"),
    ("admissionregistration.k8s.io/", "v1 v1alpha1 v1beta1"),
    ("internal.apiserver.k8s.io/", "v1alpha1"),
    ("apps/", "v1 v1beta1 v1beta2"),
    ("authentication.k8s.io/", "v1 v1alpha1 v1beta1"),
    ("authorization.k8s.io/", "v1 v1beta1"),
    ("autoscaling/", "v1 v2"),
    ("batch/", "v1 v1beta1"),
    ("certificates.k8s.io/", "v1 v1beta1 v1alpha1"),
    ("coordination.k8s.io/", "v1alpha2 v1beta1 v1"),
    ("discovery.k8s.io/", "v1 v1beta1"),
    ("events.k8s.io/", "v1 v1beta1"),
    ("extensions/", "v1beta1"),
    (
        "flowcontrol.apiserver.k8s.io/",
        "v1 v1beta1 v1beta2 v1beta3",
    ),
    ("networking.k8s.io/", "v1 v1beta1"),
    ("node.k8s.io/", "v1 v1alpha1 v1beta1"),
    ("policy/", "v1 v1beta1"),
    ("rbac.authorization.k8s.io/", "v1 v1beta1 v1alpha1"),
    ("resource.k8s.io/", "v1 v1beta2 v1beta1 v1alpha3"),
    ("scheduling.k8s.io/", "v1alpha2 v1beta1 v1"),
    ("storage.k8s.io/", "v1beta1 v1 v1alpha1"),
    ("storagemigration.k8s.io/", "v1beta1"),
    ("apiextensions.k8s.io/", "v1beta1 v1"),
];

/// The Kubernetes version and APIs that a chart is rendered for. The default is `helm template`'s.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Capabilities {
    kube_version: String,
    api_versions: Vec<String>,
}

impl Default for Capabilities {
    fn default() -> Self {
        let all = API_GROUPS.iter().flat_map(|(group, versions)| {
            versions
                .split(' ')
                .map(move |name| format!("{group}{name}"))
        });
        Self::new(KUBE_VERSION, all)
    }
}

impl Capabilities {
    /// For a live server: its version, such as `v1.33.4-gke.100`, and all that it serves, such as
    /// `apps/v1` and `apps/v1/Deployment`. A malformed version fails when a chart is rendered.
    pub fn new(kube_version: &str, api_versions: impl IntoIterator<Item = String>) -> Self {
        let kube_version = kube_version.trim();
        let number = kube_version.strip_prefix('v').unwrap_or(kube_version);
        Self {
            kube_version: format!("v{number}"),
            api_versions: api_versions.into_iter().collect(),
        }
    }

    /// The default, changed as `--kube-version` and `--api-versions` change it.
    pub(crate) fn from_flags(kube_version: Option<&str>, more_api_versions: &[String]) -> Self {
        let api_versions = [&Self::default().api_versions, more_api_versions].concat();
        Self::new(kube_version.unwrap_or(KUBE_VERSION), api_versions)
    }

    /// The version without a vendor's suffix, which would make it a prerelease; and its numbers.
    pub(super) fn release(&self) -> Result<(&str, semver::Version), Error> {
        let mut parts = self
            .kube_version
            .split(|c: char| !c.is_ascii_digit() && !matches!(c, 'v' | '.'));
        let text = parts.next().filter(|text| text.contains('.'));
        text.and_then(|text| Some((text, version::parse(text)?)))
            .ok_or_else(|| Error::KubeVersion(self.kube_version.clone()))
    }

    pub(super) fn to_value(&self) -> Result<Value, Error> {
        let (full, (short, numbers)) = (self.kube_version.as_str(), self.release()?);
        let (major, minor) = (numbers.major.to_string(), numbers.minor.to_string());
        let api_versions = List::new(ListType::ApiVersions, self.api_versions.clone());
        let helm = Object {
            type_name: "version.BuildInfo",
            fields: vec![
                ("GitCommit", "".into()),
                ("GitTreeState", "".into()),
                ("GoVersion", "".into()),
                ("KubeClientVersion", "".into()),
                ("Version", HELM_VERSION.into()),
            ],
            text: format!("{{{HELM_VERSION}    }}"),
            json: json!({"version": HELM_VERSION}),
        };
        let kube = Object {
            type_name: "common.KubeVersion",
            json: json!({"Version": full, "Major": major, "Minor": minor}),
            text: short.to_owned(),
            fields: vec![
                ("Version", full.into()),
                ("GitVersion", full.into()),
                ("String", short.into()),
                ("Major", major.as_str().into()),
                ("Minor", minor.as_str().into()),
            ],
        };
        let capabilities = Object {
            type_name: "*common.Capabilities",
            json: json!({"KubeVersion": kube.json, "APIVersions": self.api_versions, "HelmVersion": helm.json}),
            text: format!(
                "&{{{{{full} {short} {major} {minor}}} [{}] {}}}",
                self.api_versions.join(" "),
                helm.text
            ),
            fields: vec![
                ("KubeVersion", kube.into()),
                ("APIVersions", api_versions.into()),
                ("HelmVersion", helm.into()),
            ],
        };
        Ok(capabilities.into())
    }
}
