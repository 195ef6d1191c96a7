//! To and from YAML, JSON and TOML.

use serde::{Serialize, Serializer, ser::Error as _};
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

use super::{Arguments, Outcome, Table, from_toml, toml};
use crate::chart::template::{List, ListType, Map, MapType, Problem, Value};
use crate::chart::values::as_floats;
use crate::yaml;

pub(super) const TABLE: Table = &[
    ("toYaml", 1, 1, |a| to_yaml(a, yaml::to_string)),
    ("toYamlPretty", 1, 1, |a| to_yaml(a, yaml::to_pretty_string)),
    ("toJson", 1, 1, |a| Ok(html_safe(&to_json(a, false)?))),
    ("toPrettyJson", 1, 1, |a| Ok(html_safe(&to_json(a, true)?))),
    ("toRawJson", 1, 1, |a| Ok(to_json(a, false)?.into())),
    ("toToml", 1, 1, |a| toml::write(&json(a)?).map(Value::from)),
    ("fromYaml", 1, 1, |a| Ok(as_dict(read_yaml(a, json!({}))?))),
    ("fromYamlArray", 1, 1, |a| {
        Ok(as_list(read_yaml(a, json!([]))?))
    }),
    ("fromJson", 1, 1, |a| Ok(as_dict(read_json(a)?))),
    ("fromJsonArray", 1, 1, |a| Ok(as_list(read_json(a)?))),
    ("fromToml", 1, 1, |a| {
        match ::toml::from_slice::<::toml::Table>(source(a)?) {
            Ok(table) => from_toml::convert(table.into(), a.budget()),
            Err(error) => Ok(error_dict(format!("toml: {}", error.message()))),
        }
    }),
    ("mustFromJson", 1, 1, |a| {
        Ok(Value::from(&as_floats(read_json(a)??)))
    }),
];

/// How many times its size a text costs in the budget when it is parsed.
const PARSING_COST: usize = 32;

fn json(arguments: &Arguments<'_>) -> Result<Json, Problem> {
    arguments
        .whole(0)?
        .to_json()
        .ok_or_else(|| "JSON has no infinity or NaN".into())
}

fn to_yaml(arguments: &Arguments<'_>, write: fn(&Json) -> String) -> Outcome {
    let text = write(&json(arguments)?);
    Ok(text.strip_suffix('\n').unwrap_or(&text).into())
}

fn to_json(arguments: &Arguments<'_>, indented: bool) -> Result<String, Problem> {
    let value = GoJson(&json(arguments)?);
    let text = if indented {
        serde_json::to_string_pretty(&value)
    } else {
        serde_json::to_string(&value)
    };
    let text = text.map_err(|error| error.to_string())?;
    Ok(text
        .replace('\u{2028}', "\\u2028")
        .replace('\u{2029}', "\\u2029"))
}

fn html_safe(json: &str) -> Value {
    let json = json.replace('<', "\\u003c").replace('>', "\\u003e");
    json.replace('&', "\\u0026").into()
}

/// JSON whose floats are written as Go writes them.
struct GoJson<'a>(&'a Json);

impl Serialize for GoJson<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Json::Array(items) => to.collect_seq(items.iter().map(Self)),
            Json::Object(entries) => to.collect_map(entries.iter().map(|(k, v)| (k, Self(v)))),
            Json::Number(number) if number.is_f64() => {
                let text = yaml::json_float(number.as_f64().unwrap_or_default());
                RawValue::from_string(text)
                    .map_err(S::Error::custom)?
                    .serialize(to)
            }
            other => other.serialize(to),
        }
    }
}

/// The result of parsing. The outer error stops the rendering; the inner one goes to the chart.
type Reading = Result<Result<Json, String>, Problem>;

fn source<'a>(arguments: &Arguments<'a>) -> Result<&'a [u8], Problem> {
    let bytes = arguments.bytes(0)?;
    arguments
        .budget()
        .spend(bytes.len().saturating_mul(PARSING_COST))?;
    Ok(bytes)
}

fn read_yaml(arguments: &Arguments<'_>, empty: Json) -> Reading {
    let value = match yaml::read_as_helm("error converting YAML to JSON", source(arguments)?) {
        Ok(documents) => {
            // Aliases can make a document far larger than its text.
            let size = documents.iter().map(yaml::Document::size).sum();
            arguments.budget().spend(size)?;
            documents.into_iter().next().map_or(empty, |d| d.value)
        }
        Err(error) if error.is_limit() => return Err(error.problem.to_string()),
        Err(error) => return Ok(Err(error.to_string())),
    };
    Ok(Ok(value))
}

fn read_json(arguments: &Arguments<'_>) -> Reading {
    Ok(serde_json::from_slice(source(arguments)?).map_err(|error| error.to_string()))
}

/// Returns the parsed map, or the error under the key `Error`, as Helm does.
fn as_dict(read: Result<Json, String>) -> Value {
    match read {
        Ok(Json::Null) => Value::Map(Map::empty(MapType::Any).nil_if_empty()),
        Ok(json @ Json::Object(_)) => Value::from(&as_floats(json)),
        Ok(_) => error_dict("cannot unmarshal: the text is not a map".into()),
        Err(message) => error_dict(message),
    }
}

fn error_dict(message: String) -> Value {
    Value::map([("Error", message.into())])
}

/// Returns the parsed list, or the error as its only item, as Helm does.
fn as_list(read: Result<Json, String>) -> Value {
    match read {
        Ok(Json::Null) => List::nil(ListType::Any).into(),
        Ok(json @ Json::Array(_)) => Value::from(&as_floats(json)),
        Ok(_) => Value::list(["cannot unmarshal: the text is not a list"]),
        Err(message) => Value::list([message]),
    }
}
