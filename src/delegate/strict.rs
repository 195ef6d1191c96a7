//! Decodes a document that a person wrote, and finds all its mistakes.
//!
//! serde stops at the first value that does not fit. That value is then left out of a copy, and the
//! copy is decoded again.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Error;
use crate::api::DecodeError;

/// Limits the work for a document that is wrong throughout.
const MAX_MISFITS: usize = 32;

pub(super) struct Decoded<T> {
    /// The document without the values that do not fit, unless it cannot do without them.
    pub(super) value: Option<T>,
    /// An error for each field that `T` lacks.
    pub(super) unknown: Vec<Error>,
    /// An error for each value that does not fit.
    pub(super) misfits: Vec<Error>,
    /// The fields that were left out of `value`.
    pub(super) omitted: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Key(String),
    Index(usize),
}

type Path = Vec<Step>;

/// Decodes `document`, which stands at `field`.
pub(super) fn decode<T: DeserializeOwned>(field: &str, document: &Value) -> Decoded<T> {
    let mut copy = std::borrow::Cow::Borrowed(document);
    let (mut unknown, mut omitted) = (Vec::<Path>::new(), Vec::<Path>::new());
    let (mut value, mut misfits) = (None, Vec::new());
    for _ in 0..MAX_MISFITS {
        let mut note = |path: serde_ignored::Path<'_>| {
            unknown.push(in_original(&ignored_path(&path), &omitted));
        };
        let source = serde_ignored::Deserializer::new(&*copy, &mut note);
        let error = match serde_path_to_error::deserialize(source) {
            Ok(decoded) => {
                value = Some(decoded);
                break;
            }
            Err(error) => error,
        };
        let in_copy = misfit_path(error.path());
        let (path, error) = (in_original(&in_copy, &omitted), DecodeError::from(error));
        // A field that is misspelt, or was left out here, explains why one is missing.
        let is_child = |other: &Path| other.split_last().is_some_and(|(_, up)| up == path);
        let explained = unknown.iter().any(|p| is_child(p) && !is_type_meta(p));
        if !(omitted.iter().any(is_child) || explained && error.is_missing_field()) {
            let (_, cure) = error.advice(None);
            misfits.push(Error::field(shown(field, &path), error.problem).maybe_cure(cure));
        }
        if remove(copy.to_mut(), &in_copy).is_none() {
            break;
        }
        omitted.push(path);
    }
    let unknown = unknown.iter().filter(|path| !is_type_meta(path));
    let unknown = unknown.map(|path| {
        Error::field(shown(field, path), "unknown field").cure("correct its spelling or remove it")
    });
    Decoded {
        value,
        unknown: unknown.collect(),
        misfits,
        omitted: omitted.iter().map(|path| shown(field, path)).collect(),
    }
}

fn is_type_meta(path: &[Step]) -> bool {
    matches!(path, [Step::Key(key)] if key == "apiVersion" || key == "kind")
}

/// Translates a path in the copy, whose lists lack the `omitted` items, to one in the document.
fn in_original(path: &[Step], omitted: &[Path]) -> Path {
    let mut original = Path::new();
    for step in path {
        let is_kept = |index: &usize| {
            let item = [&original[..], &[Step::Index(*index)]].concat();
            !omitted.contains(&item)
        };
        let step = match step {
            Step::Index(index) if !omitted.is_empty() => {
                let mut kept = (0..=index + omitted.len()).filter(is_kept);
                Step::Index(kept.nth(*index).unwrap_or(*index))
            }
            other => other.clone(),
        };
        original.push(step);
    }
    original
}

fn remove(document: &mut Value, path: &[Step]) -> Option<Value> {
    let (last, parents) = path.split_last()?;
    let parent = parents
        .iter()
        .try_fold(document, |value, step| match step {
            Step::Key(key) => value.get_mut(key),
            Step::Index(index) => value.get_mut(index),
        })?;
    match (parent, last) {
        (Value::Object(fields), Step::Key(key)) => fields.remove(key),
        (Value::Array(items), Step::Index(at)) if *at < items.len() => Some(items.remove(*at)),
        _ => None,
    }
}

fn shown(field: &str, path: &[Step]) -> String {
    path.iter().fold(field.into(), |text, step| match step {
        Step::Key(key) => format!("{text}.{key}"),
        Step::Index(index) => format!("{text}[{index}]"),
    })
}

fn misfit_path(path: &serde_path_to_error::Path) -> Path {
    use serde_path_to_error::Segment;
    let steps = path.iter().map_while(|segment| match segment {
        Segment::Seq { index } => Some(Step::Index(*index)),
        Segment::Map { key } | Segment::Enum { variant: key } => Some(Step::Key(key.clone())),
        Segment::Unknown => None,
    });
    steps.collect()
}

fn ignored_path(path: &serde_ignored::Path<'_>) -> Path {
    use serde_ignored::Path::{Map, NewtypeStruct, NewtypeVariant, Root, Seq, Some};
    match path {
        Root => Path::new(),
        Seq { parent, index } => [ignored_path(parent), vec![Step::Index(*index)]].concat(),
        Map { parent, key } => [ignored_path(parent), vec![Step::Key(key.clone())]].concat(),
        Some { parent } | NewtypeStruct { parent } | NewtypeVariant { parent } => {
            ignored_path(parent)
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_mistake_is_found_at_its_own_position() {
        let disks = json!([{"size": 1}, {"sise": "1Gi"}, {"size": "1Gi"}, {"size": "1Gi", "encrypted": 3}, {}]);
        let decoded = decode::<Vec<crate::api::Volume>>("disks", &disks);
        let error = Error::merge([decoded.unknown, decoded.misfits].concat()).unwrap();
        let fields: Vec<_> = error.findings().iter().filter_map(|f| f.field()).collect();
        let expected = [
            "disks[1].sise",
            "disks[0].size",
            "disks[3].encrypted",
            "disks[4]",
        ];
        assert_eq!(fields, expected);
        assert_eq!(decoded.value.unwrap().len(), 2);
    }
}
