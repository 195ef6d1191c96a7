//! What `.name` means: a key of a map, or a field or method of one of Helm's objects.

use std::cmp::Ordering;

use base64::Engine as _;
use semver::Version;

use super::functions::{Arguments, base_name, time_method};
use super::value::semver::{VERSION, version_object};
use super::{ListType, Map, MapType, Object, Problem, Value, time};
use crate::chart::{pattern, version};
use crate::yaml;

pub(super) fn field(
    value: &Value,
    name: &str,
    arguments: &Arguments<'_>,
) -> Result<Value, Problem> {
    let method = match value {
        Value::Map(map) if map.of == MapType::Files => files(map, name, arguments)?,
        Value::Map(map) if map.of == MapType::Values => values(map, name, arguments)?,
        Value::List(list) if list.of == ListType::ApiVersions && name == "Has" => {
            let wanted = Value::from(arguments.exactly(1)?.text(0)?);
            Some(list.items().iter().any(|item| item.equals(&wanted)).into())
        }
        Value::Object(object) if object.type_name == VERSION => {
            version_method(object, name, arguments)?
        }
        Value::Unstable(_) => Some(value.clone()),
        _ => match time::of(value) {
            Some(time) => time_method(&time, name, arguments)?,
            None => None,
        },
    };
    if let Some(result) = method {
        arguments.budget().keep(&result)?;
        return Ok(result);
    }
    let found = match value {
        Value::Missing => return Ok(Value::Missing),
        Value::Nil => {
            return Err(format!(
                "nil pointer: the map that should hold {name:?} is not set; set it, or test it with `with`"
            ));
        }
        Value::Map(map) => {
            let found = map.get_or_zero(name);
            arguments.note_read(map, name, &found);
            Some(found)
        }
        Value::Object(object) => object
            .fields
            .iter()
            .find(|field| field.0 == name)
            .map(|field| field.1.clone()),
        _ => None,
    };
    let found = found.ok_or_else(|| format!("a {} has no field {name:?}", value.type_name()))?;
    if arguments.all().is_empty() {
        Ok(found)
    } else {
        Err(format!("{name:?} is not a method, but is given arguments"))
    }
}

fn values(map: &Map, name: &str, arguments: &Arguments<'_>) -> Result<Option<Value>, Problem> {
    Ok(Some(match name {
        "AsMap" => Value::Map(map.cast(MapType::Any)),
        "YAML" => {
            let json = arguments.budget().walk(&Value::Map(map.clone()))?.to_json();
            yaml::to_string(&json.ok_or("JSON has no infinity or NaN")?).into()
        }
        "Table" | "PathValue" => {
            let step = |value, key| match value {
                Value::Map(map) => map.get(key),
                _ => None,
            };
            let mut keys = arguments.exactly(1)?.text(0)?.split('.');
            let found = keys.try_fold(map.clone().into(), step);
            match (found, name) {
                (Some(Value::Map(table)), "Table") => Value::Map(table.cast(MapType::Values)),
                (Some(Value::Map(_)) | None, _) | (_, "Table") => {
                    return Err(
                        "nothing of that kind is at the path; check it against the values".into(),
                    );
                }
                (Some(value), _) => value,
            }
        }
        _ => return Ok(None),
    }))
}

fn files(map: &Map, name: &str, arguments: &Arguments<'_>) -> Result<Option<Value>, Problem> {
    let bytes = |value: Value| match value {
        Value::Bytes(bytes) => bytes,
        _ => [].into(),
    };
    let file = || Ok::<_, Problem>(bytes(map.get_or_zero(arguments.exactly(1)?.text(0)?)));
    let by_base_name = |encode: fn(&[u8]) -> String| {
        let entries = map.snapshot().into_iter();
        let entries =
            entries.map(|(path, value)| (base_name(&path).to_owned(), encode(&bytes(value))));
        let text = yaml::to_string(&entries.collect());
        text.strip_suffix('\n').unwrap_or(&text).into()
    };
    Ok(Some(match name {
        "Get" => Value::string(&file()?),
        "GetBytes" => Value::Bytes(file()?),
        "Lines" => match &*file()? {
            [] => Value::strings::<Value>([]),
            [text @ .., b'\n'] | text => {
                arguments.room_for(text.split(|byte| *byte == b'\n').count())?;
                Value::strings(text.split(|byte| *byte == b'\n').map(Value::string))
            }
        },
        "Glob" => {
            let glob = arguments
                .exactly(1)?
                .compiled(0, "glob", pattern::from_glob)?;
            arguments.budget().steps(map.entries().len() / 8)?;
            // Helm takes a malformed pattern for `**`.
            let mut files = map.snapshot();
            files.retain(|path, _| glob.as_ref().is_none_or(|glob| glob.is_match(path)));
            Map::new(MapType::Files, files).into()
        }
        "AsConfig" => by_base_name(|bytes| String::from_utf8_lossy(bytes).into_owned()),
        "AsSecrets" => by_base_name(|bytes| base64::prelude::BASE64_STANDARD.encode(bytes)),
        _ => return Ok(None),
    }))
}

fn version_method(
    object: &Object,
    name: &str,
    arguments: &Arguments<'_>,
) -> Result<Option<Value>, Problem> {
    let Some(this) = version::parse(&object.text) else {
        return Ok(None);
    };
    let order = || -> Result<Ordering, Problem> {
        let other = match arguments.exactly(1)?.any(0) {
            Value::Object(other) if other.type_name == VERSION => version::parse(&other.text),
            _ => None,
        };
        Ok(this.cmp_precedence(&other.ok_or("the argument must come from `semver`")?))
    };
    let next = |version: Version| version_object(&version, &version.to_string());
    Ok(Some(match name {
        "Compare" => (order()? as i64).into(),
        "Equal" => order()?.is_eq().into(),
        "LessThan" => order()?.is_lt().into(),
        "LessThanEqual" => order()?.is_le().into(),
        "GreaterThan" => order()?.is_gt().into(),
        "GreaterThanEqual" => order()?.is_ge().into(),
        "IncMajor" => next(Version::new(this.major.saturating_add(1), 0, 0)),
        "IncMinor" => next(Version::new(this.major, this.minor.saturating_add(1), 0)),
        "IncPatch" => {
            let patch = this.patch.saturating_add(this.pre.is_empty().into());
            next(Version::new(this.major, this.minor, patch))
        }
        _ => return Ok(None),
    }))
}
