//! A snapshot of the machines of every namespace, kept current by the watches.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Mutex;

use crate::client::{Key, Update};
use crate::machines::Snapshot;
use crate::sync::lock;

#[derive(Default)]
pub(super) struct Cache {
    /// Only a hint, so a snapshot that a panic has left half updated does no harm.
    namespaces: Mutex<HashMap<String, Snapshot>>,
}

/// One object before and after an update that changed it.
pub(super) struct Changed<T> {
    pub(super) key: Key,
    pub(super) old: Option<T>,
    pub(super) new: Option<T>,
    /// It exists, but cannot be decoded.
    pub(super) broken: bool,
}

impl Cache {
    pub(super) fn view<R>(&self, namespace: &str, look: impl FnOnce(&Snapshot) -> R) -> R {
        look(
            lock(&self.namespaces)
                .get(namespace)
                .unwrap_or(&Snapshot::default()),
        )
    }

    /// The namespaces in which a zone rolls, waits to, or is paused.
    pub(super) fn with_rolls(&self) -> BTreeSet<String> {
        let namespaces = lock(&self.namespaces);
        let rolling = namespaces.iter().filter(|(_, s)| s.has_rolls());
        rolling.map(|(namespace, _)| namespace.clone()).collect()
    }

    /// Applies a watch's update to one `part` of the snapshots, and returns what has changed.
    pub(super) fn apply<T: Clone + PartialEq>(
        &self,
        update: Update<T>,
        part: fn(&mut Snapshot) -> &mut BTreeMap<String, T>,
    ) -> Vec<Changed<T>> {
        let mut namespaces = lock(&self.namespaces);
        let edits = match update {
            Update::Put(key, new) => vec![(key, new.is_none(), new)],
            Update::Gone(key) => vec![(key, false, None)],
            Update::Listed(keys) => {
                let known = namespaces.iter_mut().flat_map(|(namespace, snapshot)| {
                    part(snapshot).keys().map(|name| Key {
                        namespace: namespace.clone(),
                        name: name.clone(),
                    })
                });
                known
                    .filter(|key| !keys.contains(key))
                    .map(|key| (key, false, None))
                    .collect()
            }
        };
        let edit = |(key, broken, new): (Key, bool, Option<T>)| {
            let snapshot = namespaces.entry(key.namespace.clone()).or_default();
            let old = match &new {
                Some(new) => part(snapshot).insert(key.name.clone(), new.clone()),
                None => part(snapshot).remove(&key.name),
            };
            if snapshot.is_empty() {
                namespaces.remove(&key.namespace);
            }
            (broken || old != new).then_some(Changed {
                key,
                old,
                new,
                broken,
            })
        };
        edits.into_iter().filter_map(edit).collect()
    }
}
