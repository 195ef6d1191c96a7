//! The values that templates have read and found unset. One of them may be the reason why a chart
//! makes up a password.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::Value as Json;

use super::{Map, Value};

/// Further reads are not recorded, nor are those of longer keys.
const MAX_READS: usize = 200_000;
const MAX_KEY_BYTES: usize = 100;

/// The maps and keys, in the order in which they were read.
#[derive(Default)]
pub(super) struct UnsetReads(RefCell<Vec<(Map, String)>>);

impl UnsetReads {
    pub fn note(&self, map: &Map, key: &str, found: &Value) {
        let is_unset = found.is_nil() || found.as_string() == Some(b"");
        if is_unset && key.len() <= MAX_KEY_BYTES && self.count() < MAX_READS {
            self.0.borrow_mut().push((map.clone(), key.to_owned()));
        }
    }

    pub fn count(&self) -> usize {
        self.0.borrow().len()
    }

    /// The paths in `.Values` of at most `most` reads, the nearest to `position` first. `values` are
    /// what the templates were given, and `json` is what they were made from.
    pub fn nearest(
        &self,
        position: usize,
        most: usize,
        values: &Value,
        json: &Json,
    ) -> Vec<Vec<String>> {
        let mut paths = HashMap::new();
        index(values, json, &[], &mut paths);
        let reads = self.0.borrow();
        let mut reads: Vec<_> = reads.iter().enumerate().collect();
        reads.sort_by_key(|(at, _)| at.abs_diff(position));
        let mut found = Vec::new();
        for (_, (map, key)) in reads {
            let Some(parent) = paths.get(&map.address()).filter(|_| found.len() < most) else {
                continue;
            };
            // A subchart's `global` is a copy of the one at the top, which wins.
            let start = parent.iter().position(|key| *key == "global").unwrap_or(0);
            let keys = parent.iter().skip(start).copied().chain([key.as_str()]);
            let path: Vec<String> = keys.map(Into::into).collect();
            if !found.contains(&path) {
                found.push(path);
            }
        }
        found
    }
}

/// Records the path of each map by its address. It follows `json`, as templates can make cycles.
fn index<'a>(
    value: &Value,
    json: &'a Json,
    path: &[&'a str],
    paths: &mut HashMap<usize, Vec<&'a str>>,
) {
    if let (Value::Map(map), Json::Object(entries)) = (value, json) {
        paths.insert(map.address(), path.to_vec());
        for (key, json) in entries.iter().filter(|(_, json)| json.is_object()) {
            let inner = map.get_or_zero(key);
            index(&inner, json, &[path, &[key]].concat(), paths);
        }
    }
}
