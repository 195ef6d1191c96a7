//! The `addons` of `provider.yaml`.

use handlebars::{Context, JsonTruthy};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::context::Scope;
use super::error::{Error, Place, Problem};
use super::folder::Source;
use super::reader::Reader;
use super::template::{Data, Template};
use crate::chart::Chart;
use crate::delegate::{Addon, Read};
use crate::yaml;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    #[serde(alias = "name")]
    release: String,
    namespace: String,
    chart: Option<String>,
    values: Option<Map<String, Value>>,
    manifests: Option<String>,
    when: Option<String>,
}

pub(super) struct AddonSource {
    name: String,
    namespace: String,
    when: Option<Template>,
    content: Content,
}

enum Content {
    Chart(Chart, Data),
    Plain(Vec<Value>),
    Template(Template),
}

impl AddonSource {
    pub(super) fn read(reader: &Reader<'_>, index: usize, entry: Entry) -> Result<Self, Error> {
        let path = format!("addons[{index}]");
        let field = |name: &str| format!("{path}.{name}");
        let folder = reader.folder;
        Addon::check_names(&entry.release, &entry.namespace)
            .map_err(|error| reader.error(&path, error))?;
        let content = match (entry.chart, entry.values, entry.manifests) {
            (Some(chart), values, None) => {
                let chart = folder.resolve(&chart, &reader.place(&field("chart")))?;
                let chart = Chart::load_within(&chart, Some(&folder.root)).map_err(|error| {
                    reader.error(&field("chart"), Problem::new(error.to_string()))
                })?;
                let values = values.unwrap_or_default().into();
                let values = reader.data(&field("values"), &values, Scope::Worker)?;
                Content::Chart(chart, values)
            }
            (None, None, Some(file)) => {
                let source = folder.read(&file, &reader.place(&field("manifests")))?;
                if file.rsplit('.').next() == Some("hbs") {
                    Content::Template(Template::file(&source, Scope::Worker)?)
                } else {
                    Content::Plain(plain_objects(&source)?)
                }
            }
            _ => {
                let cure = "give either `chart`, with its `values`, or `manifests`";
                return Err(reader.refuse(&path, "has no single source", cure));
            }
        };
        let when =
            |text: String| Template::expression(&text, reader.place(&field("when")), Scope::Worker);
        Ok(Self {
            when: entry.when.map(when).transpose()?,
            name: entry.release,
            namespace: entry.namespace,
            content,
        })
    }

    /// Returns the paths in the context that its templates read.
    pub(super) fn reads(&self) -> Vec<Read> {
        let mut reads = match &self.content {
            Content::Chart(_, values) => values.reads(),
            Content::Plain(_) => Vec::new(),
            Content::Template(template) => template.reads(),
        };
        reads.extend(self.when.iter().flat_map(Template::reads));
        reads
    }

    /// Returns the add-on, or `None` if its `when` does not hold.
    pub(super) fn addon(&self, context: &Context) -> Option<Addon> {
        self.filled(context)
            .unwrap_or_else(|error| Some(Addon::failed(&self.name, error.into())))
    }

    fn filled(&self, context: &Context) -> Result<Option<Addon>, Error> {
        if let Some(when) = &self.when
            && !when.value(context)?.is_truthy(false)
        {
            return Ok(None);
        }
        let (name, namespace) = (&self.name, &self.namespace);
        let documents = match &self.content {
            Content::Chart(chart, values) => {
                let values = values.fill(context)?;
                return Ok(Some(Addon::chart(chart.clone(), name, namespace, values)));
            }
            Content::Plain(documents) => documents.clone(),
            Content::Template(template) => template.documents(context)?,
        };
        let objects = documents.into_iter().flat_map(items).collect();
        Ok(Some(Addon::manifests(name, namespace, objects)))
    }
}

/// Reads a file of manifests that is no template, and checks that each object can be applied.
fn plain_objects(source: &Source) -> Result<Vec<Value>, Error> {
    let mut documents = Vec::new();
    for document in yaml::read(&source.name, source.text.as_bytes())? {
        let (file, line) = (source.name.clone(), document.line_of(""));
        let place = Place { file, line };
        for (object, number) in items(document.value.clone()).iter().zip(1..) {
            Addon::check_identity(object, number).map_err(|error| place.error(error))?;
        }
        documents.push(document.value);
    }
    Ok(documents)
}

/// The objects of a document or a list, without what the API server has added to them.
fn items(document: Value) -> Vec<Value> {
    let item_kind = document["kind"].as_str();
    let item_kind = item_kind.and_then(|kind| kind.strip_suffix("List"));
    let mut objects = match (item_kind, document["items"].as_array()) {
        (Some(""), items) => items.cloned().unwrap_or_default(),
        (Some(kind), Some(items)) => {
            let (mut items, version) = (items.clone(), &document["apiVersion"]);
            for fields in items.iter_mut().filter_map(Value::as_object_mut) {
                fields.entry("kind").or_insert(kind.into());
                fields.entry("apiVersion").or_insert(version.clone());
            }
            items
        }
        _ => vec![document],
    };
    let added = [
        "creationTimestamp",
        "generation",
        "managedFields",
        "resourceVersion",
        "uid",
    ];
    for fields in objects.iter_mut().filter_map(Value::as_object_mut) {
        fields.remove("status");
        if let Some(metadata) = fields.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.retain(|key, _| !added.contains(&key.as_str()));
        }
    }
    objects
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn what_the_api_server_lists_becomes_plain_objects() {
        let item =
            json!({"metadata": {"name": "a", "uid": "1", "resourceVersion": "2"}, "status": {}});
        let list = json!({"apiVersion": "v1", "kind": "ServiceList", "items": [item]});
        let plain = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}});
        assert_eq!(super::items(list), [plain]);
    }
}
