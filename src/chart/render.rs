//! Gives each template of a chart and its subcharts its `.`, and runs them in Helm's order.

use std::cmp::Reverse;
use std::rc::Rc;
use std::sync::Arc;

use super::dependencies::Instance;
use super::package::{Package, has_extension, is_partial};
use super::refusal::{Failure, Refusal};
use super::template::{Budget, Engine, Map, MapType, Parsed, Value, Watch};
use super::values::{Nulls, Table};
use super::{Capabilities, Error, Rendered, limits, version};

/// The name and namespace that a chart is rendered under: `.Release`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Release {
    name: String,
    namespace: String,
}

impl Release {
    /// A name that Helm would refuse fails when a chart is rendered.
    pub fn new(name: impl Into<String>, namespace: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            namespace: namespace.into(),
        }
    }

    fn to_value(&self) -> Result<Value, Error> {
        let is_label = |label| crate::net::is_dns_label(label, 53);
        if self.name.len() > 53 || !self.name.split('.').all(is_label) {
            return Err(Error::ReleaseName(self.name.clone()));
        }
        Ok(Value::map([
            ("Name", self.name.as_str().into()),
            ("Namespace", self.namespace.as_str().into()),
            ("IsInstall", true.into()),
            ("IsUpgrade", false.into()),
            ("Revision", 1_i64.into()),
            ("Service", "Helm".into()),
        ]))
    }
}

pub(super) fn render(
    package: &Package,
    release: &Release,
    user_values: &Table,
    capabilities: &Capabilities,
) -> Result<Rendered, Error> {
    check_kube_version(package, capabilities)?;
    // The trials after a refusal share the budget, so an error takes no longer than a rendering may.
    let budget = Rc::new(Budget::default());
    let attempt = |user_values: &Table, watch: Rc<Watch>| {
        let root = Instance::resolve(package, user_values)?;
        let json = root
            .with_defaults(user_values.clone(), Nulls::Remove)?
            .into();
        check_schemas(&root, &json, "")?;

        let mut plan = Plan {
            release: release.to_value()?,
            capabilities: capabilities.to_value()?,
            jobs: Vec::new(),
            rendered: Rendered::default(),
        };
        let values = Value::from(&json);
        plan.add(&root, root.name, Some(values.clone()))?;
        plan.run(Engine::new(Rc::clone(&budget), watch), &values, &json)
    };
    attempt(user_values, Rc::default()).map_err(|failure| match failure {
        Failure::Error(error) => error,
        Failure::Refusal(refusal) => refusal.explain(user_values, attempt),
    })
}

fn check_kube_version(package: &Package, capabilities: &Capabilities) -> Result<(), Error> {
    let (range, (text, version)) = (&*package.metadata.kube_version, capabilities.release()?);
    let problem = match version::satisfies(&version, range) {
        Some(true) => return Ok(()),
        _ if range.is_empty() => return Ok(()),
        Some(false) => format!(
            "`kubeVersion` asks for Kubernetes {range}, which {text} is not; use another version of either"
        ),
        None => format!("`kubeVersion` is {range}, which is no range; write it like >=1.30-0"),
    };
    Err(package.error(problem))
}

fn check_schemas(
    chart: &Instance<'_>,
    values: &serde_json::Value,
    path: &str,
) -> Result<(), Error> {
    if let Some(schema) = &chart.package.schema {
        schema.check(values, path)?;
    }
    for subchart in &chart.subcharts {
        check_schemas(
            subchart,
            &values[subchart.name],
            &format!("{path}.{}", subchart.name),
        )?;
    }
    Ok(())
}

struct Plan<'a> {
    release: Value,
    capabilities: Value,
    jobs: Vec<Job<'a>>,
    rendered: Rendered,
}

/// A template, to be run with the `.` of its chart.
struct Job<'a> {
    /// Such as `parent/charts/alias/templates/a.yaml`.
    name: Arc<str>,
    base_path: String,
    parsed: &'a Parsed,
    dot: Map,
}

impl<'a> Plan<'a> {
    /// Adds the templates and CRDs of a chart and its subcharts, and returns the chart's `.`.
    fn add(
        &mut self,
        chart: &Instance<'a>,
        path: &str,
        values: Option<Value>,
    ) -> Result<Value, Error> {
        let package = chart.package;
        // A subchart shares its `.Values` map with its parent, so each sees the other's `set`.
        let values = match values {
            Some(Value::Map(values)) => values.cast(MapType::Values),
            _ => Map::empty(MapType::Values),
        };
        for (file, bytes) in &package.files {
            let is_manifest = ["yaml", "yml", "json"].map(|wanted| has_extension(file, wanted));
            if file.starts_with("crds/") && is_manifest.contains(&true) {
                self.rendered
                    .add_crds(format!("{path}/{file}"), Arc::clone(bytes));
            }
        }
        let subcharts = Map::empty(MapType::Any);
        for subchart in &chart.subcharts {
            let path = format!("{path}/charts/{}", subchart.name);
            let dot = self.add(subchart, &path, values.get(subchart.name))?;
            subcharts.insert(subchart.name, dot);
        }
        let files = package.files.iter();
        let files = files.map(|(file, bytes)| (file, Value::Bytes(Arc::clone(bytes))));
        let is_root = !path.contains('/');
        let metadata = package
            .metadata
            .to_value(chart.name, &chart.enabled, is_root);
        let dot = [
            ("Chart", metadata),
            ("Files", Map::new(MapType::Files, files).into()),
            ("Release", self.release.clone()),
            ("Capabilities", self.capabilities.clone()),
            ("Values", values.into()),
            ("Subcharts", subcharts.into()),
        ];
        let dot = Map::new(MapType::Any, dot);
        for template in package.parsed_templates() {
            let (file, parsed) = template?;
            self.jobs.push(Job {
                name: format!("{path}/{file}").into(),
                base_path: format!("{path}/templates"),
                parsed,
                dot: dot.cast(MapType::Values),
            });
        }
        Ok(Value::Map(dot))
    }

    /// `values` are those of the top chart, and `json` is what they were made from.
    fn run(
        mut self,
        mut engine: Engine,
        values: &Value,
        json: &serde_json::Value,
    ) -> Result<Rendered, Failure> {
        // The deepest come first, so that a parent's definitions replace its subcharts'.
        self.jobs.sort_by_cached_key(|job| {
            Reverse((job.name.matches('/').count(), Arc::clone(&job.name)))
        });
        for job in &self.jobs {
            engine.add(&job.name, job.parsed);
        }
        let mut outputs = std::collections::BTreeMap::new();
        let jobs = self.jobs.iter().filter(|job| !is_partial(&job.name));
        for (position, job) in jobs.enumerate() {
            let Job { name, dot, .. } = job;
            let template = [
                ("Name", (**name).into()),
                ("BasePath", job.base_path.as_str().into()),
            ];
            dot.insert("Template", Map::new(MapType::Values, template).into());
            let dot = dot.clone().into();
            let result = if name.ends_with("NOTES.txt") {
                engine.execute(name, &dot).map(drop)
            } else {
                engine
                    .render(name, &dot)
                    .map(|text| _ = outputs.insert(&**name, text))
            };
            let Err(error) = result else { continue };
            let Some(call) = engine.refused_call() else {
                return Err(error.while_rendering(name).into());
            };
            // Each trial copies the values, so large ones get fewer.
            let most = limits::CANDIDATES.min(limits::OUTPUT_BYTES / json.to_string().len());
            return Err(Failure::Refusal(Refusal {
                candidates: engine.unset_values(&call, most, values, json),
                template: Arc::clone(name),
                call,
                position,
            }));
        }
        Ok(self.rendered.with_outputs(outputs)?)
    }
}
