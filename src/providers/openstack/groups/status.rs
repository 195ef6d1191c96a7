//! The groups that the Worker's status records.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::delegate::{Error, Input, Outcome};
use crate::providers::openstack::nova::Group;

const FIELD: &str = "serverGroupDependencies";
/// The suffix of the pool's name in the entry of a group that the pool is leaving. Go refuses an
/// unknown field, but takes such an entry for that of a removed pool, and deletes the group.
const REPLACED: &str = "/replaced";

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Entry {
    pub(super) pool_name: String,
    pub(super) id: String,
    pub(super) name: String,
}

impl Entry {
    pub(super) fn new(pool: &str, group: &Group) -> Self {
        Self {
            pool_name: pool.into(),
            id: group.id.clone(),
            name: group.name.clone(),
        }
    }

    /// The pool that has the group, or had it.
    pub(super) fn pool(&self) -> &str {
        let name = &self.pool_name;
        name.strip_suffix(REPLACED).unwrap_or(name)
    }
}

pub(super) struct Status {
    before: Vec<Entry>,
    pub(super) entries: Vec<Entry>,
}

impl Status {
    pub(super) fn of(input: &Input) -> Result<Self, Error> {
        let before: Vec<Entry> = input.saved(FIELD)?;
        let mut entries = before.clone();
        entries.retain(|entry| !entry.id.is_empty());
        Ok(Self { before, entries })
    }

    /// The pool's entry. Of two the last wins, as in Go.
    pub(super) fn current(&self, pool: &str) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.pool_name == pool)
    }

    pub(super) fn set(&mut self, entry: Entry) {
        self.retain(|old| {
            old.pool() != entry.pool_name
                || (old.pool_name != entry.pool_name && old.id != entry.id)
        });
        self.entries.push(entry);
    }

    /// Remembers a group that has to be deleted later, and whose name does not prove it ours.
    pub(super) fn retire(&mut self, mut entry: Entry) {
        entry.pool_name.push_str(REPLACED);
        if !self.entries.contains(&entry) {
            self.entries.push(entry);
        }
    }

    pub(super) fn retain(&mut self, keep: impl FnMut(&Entry) -> bool) {
        self.entries.retain(keep);
    }

    pub(super) fn save(mut self, outcome: Outcome) -> Outcome {
        self.entries.sort_by(|a, b| a.pool_name.cmp(&b.pool_name));
        match &self.entries {
            same if *same == self.before => outcome,
            none if none.is_empty() => outcome.save(FIELD, Value::Null),
            entries => outcome.save(FIELD, json!(entries)),
        }
    }
}
