//! Which Worker the machines of a namespace belong to.
//!
//! Gardener has one in each namespace. Two would delete each other's machines as unwanted, so the
//! oldest one that a controller has put its finalizer on is served, and no other.

use crate::api::{Meta, ObjectMeta, WorkerHead, names};

/// The values of `spec.type` and `spec.class` that a controller serves.
#[derive(Clone, Debug)]
pub(crate) struct Selector {
    pub(crate) types: Vec<String>,
    pub(crate) classes: Vec<String>,
}

impl Selector {
    pub(crate) fn matches(&self, worker: &WorkerHead) -> bool {
        self.serves(&worker.spec.provider_type, worker.spec.class.as_deref())
    }

    pub(crate) fn serves(&self, provider_type: &str, class: Option<&str>) -> bool {
        let class = class.unwrap_or("shoot");
        self.types.iter().any(|t| t == provider_type) && self.classes.iter().any(|c| c == class)
    }
}

/// The name of the Worker that is served. `None` if no controller has taken one on.
pub(crate) fn served<'a>(workers: impl IntoIterator<Item = &'a ObjectMeta>) -> Option<&'a str> {
    let workers = workers.into_iter();
    let taken = workers.filter(|worker| worker.has_finalizer(names::WORKER_FINALIZER));
    let oldest = taken.min_by_key(|worker| (&worker.creation_timestamp, &worker.name));
    oldest.map(Meta::name)
}

/// The position of the only Worker, or else of the one that is served.
pub(crate) fn responsible(workers: &[&ObjectMeta]) -> Option<usize> {
    if workers.len() == 1 {
        return Some(0);
    }
    let served = served(workers.iter().copied())?;
    workers.iter().position(|worker| worker.name() == served)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_oldest_with_the_finalizer_is_responsible() {
        let worker = |name: &str, year: u16, taken: bool| -> ObjectMeta {
            let metadata = json!({
                "name": name,
                "creationTimestamp": format!("{year}-01-01T00:00:00Z"),
                "finalizers": taken.then_some([names::WORKER_FINALIZER]),
            });
            serde_json::from_value(metadata).unwrap()
        };
        for (workers, expected) in [
            (vec![], None),
            (vec![worker("a", 2025, false)], Some(0)),
            (
                vec![worker("a", 2024, false), worker("b", 2025, true)],
                Some(1),
            ),
            (
                vec![worker("a", 2026, true), worker("b", 2025, true)],
                Some(1),
            ),
            (
                vec![worker("a", 2024, false), worker("b", 2025, false)],
                None,
            ),
        ] {
            assert_eq!(responsible(&Vec::from_iter(&workers)), expected);
        }
    }
}
