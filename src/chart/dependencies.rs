//! Decides which subcharts take part in a rendering, under which names and with which values.

use std::borrow::Cow;

use serde_json::Value;

use super::metadata::Dependency;
use super::package::Package;
use super::values::{self, Nulls, Table};
use super::{Error, limits, version};

/// One use of a chart. A subchart with two aliases has two.
pub(super) struct Instance<'a> {
    pub package: &'a Package,
    pub name: &'a str,
    /// The entries of `dependencies` that are switched on.
    pub enabled: Vec<&'a Dependency>,
    pub subcharts: Vec<Instance<'a>>,
    defaults: Cow<'a, Table>,
}

/// What the instances so far have taken. Each alias gets its own copy of the values.
#[derive(Default)]
struct Total {
    charts: usize,
    bytes: usize,
}

impl Total {
    fn add(&mut self, package: &Package) -> Result<(), Error> {
        self.charts += 1;
        self.bytes += package.values_size;
        let limit = if self.charts > limits::SUBCHARTS {
            format!("{} subcharts and aliases", limits::SUBCHARTS)
        } else if self.bytes > limits::CHART_BYTES {
            format!("{} MiB of values in its aliases", limits::CHART_BYTES >> 20)
        } else {
            return Ok(());
        };
        let problem = format!("the chart has more than the limit of {limit}; use fewer");
        Err(package.error(problem))
    }
}

impl<'a> Instance<'a> {
    /// Applies aliases, conditions, tags and `import-values`.
    pub fn resolve(package: &'a Package, user_values: &Table) -> Result<Self, Error> {
        let mut root = Self::new(package, &package.metadata.name, &mut Total::default())?;
        root.select(user_values, "", &mut Total::default())?;
        root.import_values()?;
        Ok(root)
    }

    fn new(package: &'a Package, name: &'a str, total: &mut Total) -> Result<Self, Error> {
        total.add(package)?;
        let subchart = |package: &'a Package| Self::new(package, &package.metadata.name, total);
        let subcharts = package.subcharts.iter().map(subchart);
        Ok(Self {
            package,
            name,
            enabled: Vec::new(),
            subcharts: subcharts.collect::<Result<_, _>>()?,
            defaults: Cow::Borrowed(&package.values),
        })
    }

    /// Lays `values` over the defaults of this chart and its subcharts.
    pub fn with_defaults(&self, mut values: Table, nulls: Nulls) -> Result<Table, Error> {
        let is_subchart = |key: &str| self.subcharts.iter().any(|subchart| subchart.name == key);
        values::fill_chart(&mut values, &self.defaults, nulls, is_subchart);
        for subchart in &self.subcharts {
            let name = subchart.name;
            let Value::Object(mut own) = values.remove(name).unwrap_or(Table::new().into()) else {
                let problem = format!("`{name}` must be a map, because it names a subchart");
                return Err(Error::Values(problem));
            };
            values::inherit_globals(&mut own, values.get("global"));
            values.insert(name.into(), subchart.with_defaults(own, nulls)?.into());
        }
        Ok(values)
    }

    /// `values` are the top chart's, and `path` leads from there to this chart's.
    fn select(&mut self, values: &Table, path: &str, total: &mut Total) -> Result<(), Error> {
        let Some(listed) = &self.package.metadata.dependencies else {
            return Ok(());
        };
        let is_listed = |package| listed.iter().any(|dependency| fulfils(package, dependency));
        self.subcharts
            .retain(|subchart| !is_listed(subchart.package));
        for dependency in listed {
            let mut packages = self.package.subcharts.iter();
            if let Some(package) = packages.find(|package| fulfils(package, dependency)) {
                self.subcharts
                    .push(Self::new(package, dependency.local_name(), total)?);
            }
        }
        let values = self.with_defaults(values.clone(), Nulls::Remove)?;
        for dependency in listed {
            if is_enabled(dependency, &values, path) {
                self.enabled.push(dependency);
            } else {
                self.subcharts
                    .retain(|subchart| subchart.name != dependency.local_name());
            }
        }
        for subchart in &mut self.subcharts {
            subchart.select(&values, &format!("{path}{}.", subchart.name), total)?;
        }
        Ok(())
    }

    fn import_values(&mut self) -> Result<(), Error> {
        for subchart in &mut self.subcharts {
            subchart.import_values()?;
        }
        if self.enabled.is_empty() {
            return Ok(());
        }
        let mut defaults = self.with_defaults(Table::new(), Nulls::Keep)?;
        let mut imported = Table::new();
        for dependency in &self.enabled {
            for (child, parent) in dependency.imports() {
                let path = format!("{}.{child}", dependency.local_name());
                let Some(Value::Object(table)) = values::lookup(&defaults, &path) else {
                    continue;
                };
                if parent.split('.').count() > limits::PATH_DEPTH {
                    let problem = "`import-values` has too deep a path; shorten it";
                    return Err(self.package.error(problem));
                }
                let keys = parent.rsplit('.').filter(|_| parent != ".");
                let nested = keys.fold(table.clone(), |inner, key| {
                    Table::from_iter([(key.to_owned(), inner.into())])
                });
                values::fill(&mut imported, nested, Nulls::Keep);
            }
        }
        values::fill(&mut defaults, imported, Nulls::Keep);
        self.defaults = Cow::Owned(defaults);
        Ok(())
    }
}

fn fulfils(package: &Package, dependency: &Dependency) -> bool {
    let version = version::parse(&package.metadata.version);
    *package.metadata.name == *dependency.name
        && version.and_then(|version| version::satisfies(&version, &dependency.version))
            == Some(true)
}

/// The first condition that is set decides; else any true tag, else any false one.
fn is_enabled(dependency: &Dependency, values: &Table, path: &str) -> bool {
    let conditions = dependency.condition.trim().split(',');
    let mut conditions = conditions
        .filter_map(|condition| values::lookup(values, &format!("{path}{condition}"))?.as_bool());
    let tags = dependency
        .tags
        .iter()
        .filter_map(|tag| values.get("tags")?.get(&**tag)?.as_bool());
    conditions.next().or(tags.max()).unwrap_or(true)
}
