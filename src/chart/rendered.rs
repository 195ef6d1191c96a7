//! The output of a chart: split into objects, checked, and sorted as Helm sorts it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::{Error, limits, pattern};
use crate::yaml;

/// The kinds that Helm installs first, in its order. The rest follow by name.
const INSTALL_ORDER: &str = "PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy \
    PodDisruptionBudget ServiceAccount Secret SecretList ConfigMap StorageClass PersistentVolume \
    PersistentVolumeClaim CustomResourceDefinition ClusterRole ClusterRoleList ClusterRoleBinding \
    ClusterRoleBindingList Role RoleList RoleBinding RoleBindingList Service DaemonSet Pod \
    ReplicationController ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet Job CronJob \
    IngressClass Ingress APIService MutatingWebhookConfiguration ValidatingWebhookConfiguration";

const HOOKS: &str = "pre-install post-install pre-delete post-delete pre-upgrade post-upgrade \
    pre-rollback post-rollback test test-success";

/// What a chart rendered. `Display` gives the text of `helm template`, Secrets included.
#[derive(Clone, Default)]
pub struct Rendered {
    /// The files in `crds/`, which are not templates.
    crds: Vec<(String, Arc<[u8]>)>,
    manifests: Vec<Manifest>,
}

/// One document of a template's output.
#[derive(Clone)]
struct Manifest {
    source: String,
    /// Where it starts in that output.
    line: usize,
    text: String,
    /// None if it is only comments.
    objects: Vec<Value>,
    /// The events of its `helm.sh/hook` annotation.
    hooks: Vec<String>,
}

impl Rendered {
    /// The objects that `helm install` would create, in its order: those in `crds/`, pre-install
    /// hooks, ordinary objects by kind, and post-install hooks. Tests and other hooks are left
    /// out, and a `List` gives its items.
    pub fn objects(&self) -> Result<Vec<Value>, Error> {
        let mut objects = Vec::new();
        let mut size = 0;
        for (source, bytes) in &self.crds {
            for document in yaml::read_as_helm(source, bytes).map_err(Error::yaml)? {
                add_size(&mut size, source, &document)?;
                flatten(&document.value, &mut objects)
                    .map_err(|problem| Error::at_line(source, document.line_of(""), problem))?;
            }
        }
        let mut manifests: Vec<_> = self
            .manifests
            .iter()
            .filter_map(|manifest| Some((manifest.phase()?, manifest)))
            .collect();
        manifests.sort_by_key(|(phase, _)| *phase);
        for (_, manifest) in manifests {
            for object in &manifest.objects {
                flatten(object, &mut objects)
                    .map_err(|problem| output_error(&manifest.source, manifest.line, problem))?;
            }
        }
        Ok(objects)
    }

    /// The text of `helm template` with `--include-crds` and `--show-only`.
    pub(crate) fn text(&self, include_crds: bool, show_only: &[String]) -> Result<String, Error> {
        let text = self.whole_text(include_crds);
        if show_only.is_empty() {
            return Ok(text);
        }
        let mut shown = String::new();
        for wanted in show_only {
            let glob = pattern::path_pattern(wanted.trim_start_matches("./"));
            let is_wanted = |document: &str| {
                let source = document.lines().next()?.strip_prefix("# Source: ")?;
                Some(glob.as_ref()?.is_match(source.split_once('/')?.1))
            };
            let before = shown.len();
            for (_, document) in split(&text).filter(|(_, text)| is_wanted(text) == Some(true)) {
                shown.extend(["---\n", document, "\n"]);
            }
            if shown.len() == before {
                let problem =
                    "no such template rendered anything; name it like templates/service.yaml";
                return Err(Error::chart(wanted, problem));
            }
        }
        Ok(shown)
    }

    fn whole_text(&self, include_crds: bool) -> String {
        let section = |source: &str, text: &str| format!("---\n# Source: {source}\n{text}\n");
        let (mut ordinary, mut hooks) = (String::new(), String::new());
        for (source, bytes) in self.crds.iter().filter(|_| include_crds) {
            ordinary += &section(source, &String::from_utf8_lossy(bytes));
        }
        for manifest in &self.manifests {
            let text = section(&manifest.source, &manifest.text);
            if manifest.hooks.is_empty() {
                ordinary += &text;
            } else {
                hooks += &text;
            }
        }
        format!("{}\n{hooks}", ordinary.trim())
    }

    pub(super) fn add_crds(&mut self, source: String, bytes: Arc<[u8]>) {
        self.crds.push((source, bytes));
    }

    /// Takes the output of each template, by the template's name.
    pub(super) fn with_outputs(mut self, outputs: BTreeMap<&str, String>) -> Result<Self, Error> {
        let mut size = 0;
        for (source, output) in outputs {
            for (line, text) in split(&output) {
                let manifest = Manifest::parse(source, line, text, &mut size)?;
                // Helm drops an object with a hook that it does not know.
                let is_known = |hook: &String| HOOKS.split(' ').any(|known| known == hook);
                if manifest.hooks.iter().all(is_known) {
                    self.manifests.push(manifest);
                }
            }
        }
        self.manifests.sort_by_cached_key(|manifest| {
            let kind = manifest.first()["kind"].as_str().unwrap_or_default();
            let rank = INSTALL_ORDER.split(' ').position(|known| known == kind);
            (rank.unwrap_or(usize::MAX), kind.to_owned())
        });
        Ok(self)
    }
}

impl fmt::Display for Rendered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.whole_text(false))
    }
}

/// Names the templates only, because their output may hold Secrets.
impl fmt::Debug for Rendered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries(self.manifests.iter().map(|manifest| &manifest.source))
            .finish()
    }
}

impl Manifest {
    fn parse(source: &str, line: usize, text: &str, size: &mut usize) -> Result<Self, Error> {
        let documents = yaml::read_as_helm(source, text.as_bytes());
        let documents = documents
            .map_err(|error| output_error(source, line + error.line - 1, &error.problem))?;
        let mut objects = Vec::new();
        for document in documents {
            add_size(size, source, &document)?;
            if let Some((path, problem)) = misshapen(&document.value) {
                let line = line + document.line_of(&path) - 1;
                return Err(output_error(source, line, problem));
            }
            objects.push(document.value);
        }
        let hooks = objects
            .first()
            .and_then(|first| first["metadata"]["annotations"]["helm.sh/hook"].as_str());
        let hooks = hooks.into_iter().flat_map(|hooks| hooks.split(','));
        Ok(Self {
            source: source.to_owned(),
            line,
            text: text.to_owned(),
            hooks: hooks.map(|hook| hook.trim().to_lowercase()).collect(),
            objects,
        })
    }

    /// The object that Helm sorts it by.
    fn first(&self) -> &Value {
        self.objects.first().unwrap_or(&Value::Null)
    }

    /// When `helm install` creates it, and its weight among the hooks of that time.
    fn phase(&self) -> Option<(u8, i64)> {
        let weight = self.first()["metadata"]["annotations"]["helm.sh/hook-weight"].as_str();
        let weight = weight.and_then(|weight| weight.parse().ok());
        let runs_at = |event| self.hooks.iter().any(|hook| hook == event);
        match weight.unwrap_or(0) {
            _ if self.hooks.is_empty() => Some((1, 0)),
            weight if runs_at("pre-install") => Some((0, weight)),
            weight => runs_at("post-install").then_some((2, weight)),
        }
    }
}

/// Adds a document's size to `total`, within a limit, since a loop can write any number of them.
fn add_size(total: &mut usize, source: &str, document: &yaml::Document) -> Result<(), Error> {
    *total += document.size();
    if *total > limits::OBJECT_BYTES {
        let limit = limits::OBJECT_BYTES >> 20;
        let problem =
            format!("the objects take more than the limit of {limit} MiB of memory; render fewer");
        return Err(Error::chart(source, problem));
    }
    Ok(())
}

fn output_error(file: &str, line: usize, problem: impl fmt::Display) -> Error {
    Error::Output {
        file: file.to_owned(),
        line,
        problem: problem.to_string(),
    }
}

/// Splits at `---` as Helm does, which is before any parsing. Gives each document and its line.
fn split(text: &str) -> impl Iterator<Item = (usize, &str)> {
    static SEPARATOR: LazyLock<Regex> =
        LazyLock::new(|| pattern::constant(r"(?:^\s*|[\t\n\f\r ]*\n)---[\t\n\f\r ]*"));
    let separators = SEPARATOR.find_iter(text).map(|found| found.range());
    let (mut start, mut line) = (0, 1);
    separators
        .chain(std::iter::once(text.len()..text.len()))
        .filter_map(move |separator| {
            let document = text.get(start..separator.start)?.trim_start();
            let blank = text.get(start..separator.start - document.len())?;
            let first_line = line + blank.matches('\n').count();
            line += text.get(start..separator.end)?.matches('\n').count();
            start = separator.end;
            (!document.is_empty()).then_some((first_line, document))
        })
}

/// Checks the few fields that Helm reads, and gives the path and problem of a wrong one.
fn misshapen(document: &Value) -> Option<(String, String)> {
    if !document.is_object() {
        let problem = "expected an object; check for stray text, or `-}}` before `apiVersion`";
        return Some((String::new(), problem.into()));
    }
    let wrong = |path: &str, wanted: &str| {
        let problem = format!("`{path}` must be {wanted}; check its indentation and quotes");
        Some((path.to_owned(), problem))
    };
    let at = |path: &str| path.split('.').fold(document, |value, key| &value[key]);
    let is_nested = |value: &Value| value.is_object() || value.is_array();
    for path in ["metadata", "metadata.annotations"] {
        if !at(path).is_null() && !at(path).is_object() {
            return wrong(path, "a map");
        }
    }
    for path in ["apiVersion", "kind", "metadata.name"] {
        if is_nested(at(path)) {
            return wrong(path, "text");
        }
    }
    let mut annotations = at("metadata.annotations").as_object()?.iter();
    let (key, _) = annotations.find(|(_, value)| is_nested(value))?;
    wrong(&format!("metadata.annotations.{key}"), "text")
}

fn flatten(document: &Value, objects: &mut Vec<Value>) -> Result<(), &'static str> {
    let text = |key| document[key].as_str().filter(|text| !text.is_empty());
    match (text("apiVersion").and(text("kind")), document.get("items")) {
        (None, _) if document.as_object().is_some_and(serde_json::Map::is_empty) => {}
        (None, _) => return Err("the object has no `apiVersion` or no `kind`; add them"),
        (Some("List"), None | Some(Value::Null)) => {}
        (Some(kind), Some(Value::Array(items))) if kind.ends_with("List") => {
            items.iter().try_for_each(|item| flatten(item, objects))?;
        }
        _ => objects.push(document.clone()),
    }
    Ok(())
}
