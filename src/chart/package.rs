//! A chart's files, sorted by their role and parsed.

use std::collections::BTreeMap;

use super::files::{self, Allowance, Files};
use super::metadata::Metadata;
use super::schema::Schema;
use super::template::{self, Parsed};
use super::values::{self, Table};
use super::{Error, limits};
use crate::yaml;

#[derive(Default)]
pub(super) struct Package {
    /// Where it was loaded from, to go before a file's path in messages.
    pub origin: String,
    pub metadata: Metadata,
    pub values: Table,
    /// The memory that `values` takes.
    pub values_size: usize,
    pub schema: Option<Schema>,
    /// By path. As in Helm, a syntax error does not matter in a subchart that is switched off.
    pub templates: BTreeMap<String, Result<Parsed, template::Error>>,
    /// What `.Files` holds.
    pub files: Files,
    pub subcharts: Vec<Package>,
}

impl Package {
    pub fn new(
        origin: &str,
        mut files: Files,
        allowance: &mut Allowance,
        depth: usize,
    ) -> Result<Self, Error> {
        let located = |path: &str| format!("{origin}{path}");
        let Some(chart) = files.remove("Chart.yaml") else {
            let problem = "missing; each chart and subchart needs one";
            return Err(Error::chart(located("Chart.yaml"), problem));
        };
        let requirements = files.get("requirements.yaml").map(|bytes| &**bytes);
        let mut package = Self {
            origin: origin.to_owned(),
            metadata: Metadata::read(origin, &chart, requirements, allowance)?,
            ..Self::default()
        };
        let mut subcharts = BTreeMap::<String, Files>::new();
        for (path, bytes) in files {
            match path.split_once('/').unwrap_or(("", &path)) {
                ("", "Chart.lock") => {}
                ("", "requirements.yaml" | "requirements.lock") if !package.metadata.is_v1() => {}
                ("", "values.yaml") => {
                    let file = located(&path);
                    let documents = allowance.read_yaml(&file, &bytes)?;
                    package.values_size = documents.iter().map(yaml::Document::size).sum();
                    package.values = values::from_documents(&file, documents)?;
                }
                ("", "values.schema.json") => {
                    package.schema = Some(Schema::read(located(&path), &bytes)?);
                }
                ("templates", _) if package.metadata.is_library() && !is_partial(&path) => {}
                ("templates", _) => {
                    let text = yaml::decode(&located(&path), &bytes);
                    let text =
                        text.map_err(|e| template::Error::new(e.line, e.problem.to_string()));
                    let parsed = text.and_then(|text| template::parse(&text));
                    package.templates.insert(path, parsed);
                }
                ("charts", inside) if !has_extension(inside, "prov") => {
                    match inside.split_once('/') {
                        _ if inside.starts_with(['_', '.']) => {}
                        Some((name, path)) => {
                            let files = subcharts.entry(name.to_owned()).or_default();
                            files.insert(path.to_owned(), bytes);
                        }
                        None if has_extension(inside, "tgz") => {
                            let files = files::unpack(&located(&path), &*bytes, allowance)?;
                            subcharts.insert(inside.to_owned(), files);
                        }
                        None => {
                            let problem = "not a chart; move it, or list it in .helmignore";
                            return Err(Error::chart(located(&path), problem));
                        }
                    }
                }
                _ => _ = package.files.insert(path, bytes),
            }
        }
        for (name, files) in subcharts {
            let origin = located(&format!("charts/{name}/"));
            if depth >= limits::SUBCHART_DEPTH {
                let limit = limits::SUBCHART_DEPTH;
                let problem = format!("subcharts nest deeper than the limit of {limit}");
                return Err(Error::chart(origin, problem));
            }
            package
                .subcharts
                .push(Self::new(&origin, files, allowance, depth + 1)?);
        }
        Ok(package)
    }

    /// An error in its `Chart.yaml`.
    pub fn error(&self, problem: impl Into<String>) -> Error {
        Error::chart(format!("{}Chart.yaml", self.origin), problem)
    }

    /// Finds at load time what would fail every rendering of this chart as the top one.
    pub fn check_installable(&self) -> Result<(), Error> {
        if self.metadata.is_library() {
            return Err(self.error("a library chart renders nothing; use it as a dependency"));
        }
        for dependency in self.metadata.dependencies.iter().flatten() {
            let name = &*dependency.name;
            let is_named = |subchart: &Self| &*subchart.metadata.name == name;
            if !self.subcharts.iter().any(is_named) {
                return Err(self.error(format!(
                    "the dependency {name:?} is missing in charts/; run `helm dependency build`"
                )));
            }
        }
        self.parsed_templates()
            .try_for_each(|template| template.map(drop))
    }

    pub fn parsed_templates(&self) -> impl Iterator<Item = Result<(&str, &Parsed), Error>> {
        self.templates.iter().map(|(path, parsed)| match parsed {
            Ok(parsed) => Ok((path.as_str(), parsed)),
            Err(e) => Err(Error::at_line(
                self.origin.clone() + path,
                e.line,
                &e.problem,
            )),
        })
    }
}

/// Whether a template only holds definitions, as `_helpers.tpl` does.
pub(super) fn is_partial(path: &str) -> bool {
    path.rsplit('/')
        .next()
        .is_some_and(|name| name.starts_with('_'))
}

pub(super) fn has_extension(path: &str, wanted: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, extension)| extension.eq_ignore_ascii_case(wanted))
}
