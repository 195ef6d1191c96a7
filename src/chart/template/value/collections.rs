//! Lists and maps, which values share as they do in Go.

use std::cell::{Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use super::Value;
use crate::chart::limits;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::chart) enum ListType {
    Any,
    Strings,
    Ints,
    Lists,
    ApiVersions,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::chart) enum MapType {
    Any,
    Strings,
    /// `.` and `.Values`.
    Values,
    Files,
}

#[derive(Clone)]
pub(in crate::chart) struct List {
    pub of: ListType,
    /// Go's nil slice is empty, but `null` in JSON.
    pub is_nil: bool,
    items: Rc<Contents<Vec<Value>>>,
}

/// A handle: clones see each other's changes.
#[derive(Clone)]
pub(in crate::chart) struct Map {
    pub of: MapType,
    pub is_nil: bool,
    entries: Rc<Entries>,
}

type Entries = Contents<RefCell<BTreeMap<String, Value>>>;

/// Grows the stack while dropping, because a loop can nest values without bound.
struct Contents<T: Default>(T);

impl<T: Default> Drop for Contents<T> {
    fn drop(&mut self) {
        limits::with_stack(|| drop(std::mem::take(&mut self.0)));
    }
}

impl List {
    pub fn new<T: Into<Value>>(of: ListType, items: impl IntoIterator<Item = T>) -> Self {
        let items = items.into_iter().map(|item| item.into().stored()).collect();
        Self {
            of,
            is_nil: false,
            items: Rc::new(Contents(items)),
        }
    }

    /// Go's nil slice.
    pub fn nil(of: ListType) -> Self {
        Self::new::<Value>(of, []).nil_if_empty()
    }

    #[must_use]
    pub fn nil_if_empty(self) -> Self {
        let is_nil = self.items().is_empty();
        Self { is_nil, ..self }
    }

    pub(super) fn is_shared(&self) -> bool {
        Rc::strong_count(&self.items) > 1
    }

    pub fn items(&self) -> &[Value] {
        &self.items.0
    }
}

impl Map {
    pub fn new<K: Into<String>>(
        of: MapType,
        entries: impl IntoIterator<Item = (K, Value)>,
    ) -> Self {
        let entries = entries
            .into_iter()
            .map(|(key, value)| (key.into(), value.stored()));
        Self {
            of,
            is_nil: false,
            entries: Rc::new(Contents(RefCell::new(entries.collect()))),
        }
    }

    pub fn empty(of: MapType) -> Self {
        Self::new::<String>(of, [])
    }

    /// The same map under another Go type.
    #[must_use]
    pub fn cast(&self, of: MapType) -> Self {
        Self { of, ..self.clone() }
    }

    #[must_use]
    pub fn nil_if_empty(self) -> Self {
        let is_nil = self.entries().is_empty();
        Self { is_nil, ..self }
    }

    /// Must be dropped before any map is changed; see [`Self::snapshot`].
    pub fn entries(&self) -> Ref<'_, BTreeMap<String, Value>> {
        self.entries.0.borrow()
    }

    pub fn snapshot(&self) -> BTreeMap<String, Value> {
        self.entries().clone()
    }

    pub fn get(&self, key: &str) -> Option<Value> {
        self.entries().get(key).cloned()
    }

    /// The value of a key, or else the zero of the map's type.
    pub fn get_or_zero(&self, key: &str) -> Value {
        self.get(key).unwrap_or_else(|| match self.of {
            MapType::Any | MapType::Values => Value::Nil,
            MapType::Strings => "".into(),
            MapType::Files => Value::Bytes(Arc::default()),
        })
    }

    pub fn insert(&self, key: &str, value: Value) {
        self.entries
            .0
            .borrow_mut()
            .insert(key.to_owned(), value.stored());
    }

    pub fn remove(&self, key: &str) {
        self.entries.0.borrow_mut().remove(key);
    }

    pub(super) fn is_shared(&self) -> bool {
        Rc::strong_count(&self.entries) > 1
    }

    /// The same for all handles of one map, for as long as one of them lives.
    pub fn address(&self) -> usize {
        Rc::as_ptr(&self.entries).addr()
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.entries, &other.entries)
    }
}

/// The maps that a template has changed. It empties them when dropped, since `set . "root" $`
/// makes a cycle that would otherwise leak on each rendering.
#[derive(Default)]
pub(in crate::chart::template) struct ChangedMaps(RefCell<BTreeMap<*const Entries, Weak<Entries>>>);

impl ChangedMaps {
    pub fn insert(&self, map: &Map, key: &str, value: Value) {
        self.0
            .borrow_mut()
            .insert(Rc::as_ptr(&map.entries), Rc::downgrade(&map.entries));
        map.insert(key, value);
    }
}

impl Drop for ChangedMaps {
    fn drop(&mut self) {
        for entries in self.0.get_mut().values().filter_map(Weak::upgrade) {
            drop(entries.0.take());
        }
    }
}
