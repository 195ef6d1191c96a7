//! A document as it was written: values with their lines. An alias shares its anchor's node.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

/// What a value costs in memory besides its text, roughly.
const OVERHEAD: usize = 64;
/// The most dots that a key is taken to have when a path is followed.
const MAX_DOTS: usize = 32;

pub(super) struct Node {
    pub line: usize,
    pub content: Content,
    /// Bytes of memory once aliases are expanded.
    pub size: usize,
    /// Levels of lists and maps once aliases are expanded.
    pub depth: usize,
}

pub(super) enum Content {
    /// `plain` is the text as typed, unless it was quoted.
    Scalar {
        value: Value,
        plain: Option<Box<str>>,
    },
    List(Vec<Arc<Node>>),
    /// Sorted by key. A tree would take ten times the memory for a small map.
    Map(Vec<(String, Entry)>),
}

#[derive(Clone)]
pub(super) struct Entry {
    /// The line of the key.
    pub line: usize,
    /// Whether it came from a merge key, so that the map may override it.
    pub merged: bool,
    pub node: Arc<Node>,
}

impl Node {
    pub(super) fn new(line: usize, content: Content) -> Self {
        let add = |(size, depth): (usize, usize), (key, child): (usize, &Self)| {
            let size = size.saturating_add(key).saturating_add(child.size);
            (size, depth.max(child.depth + 1))
        };
        let (size, depth) = match &content {
            Content::Scalar { value, .. } => (OVERHEAD + value.as_str().map_or(0, str::len), 0),
            Content::List(items) => items
                .iter()
                .map(|item| (0, &**item))
                .fold((OVERHEAD, 1), add),
            Content::Map(entries) => entries
                .iter()
                .map(|(key, entry)| (OVERHEAD + key.len(), &*entry.node))
                .fold((OVERHEAD, 1), add),
        };
        Self {
            line,
            content,
            size,
            depth,
        }
    }

    pub(super) fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar { value, .. } => value.clone(),
            Content::List(items) => items.iter().map(|item| item.to_value()).collect(),
            Content::Map(entries) => entries
                .iter()
                .map(|(key, entry)| (key.clone(), entry.node.to_value()))
                .collect(),
        }
    }

    /// The entry of that key, if this is a map that has one.
    pub(super) fn entry(&self, key: &str) -> Option<&Entry> {
        let Content::Map(entries) = &self.content else {
            return None;
        };
        let index = entries.binary_search_by(|(own, _)| own.as_str().cmp(key));
        Some(&entries.get(index.ok()?)?.1)
    }

    pub(super) fn plain_text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar { plain, .. } => plain.as_deref(),
            _ => None,
        }
    }

    pub(super) fn collect_plain<'a>(&'a self, texts: &mut HashSet<&'a str>) {
        match &self.content {
            Content::Scalar { .. } => texts.extend(self.plain_text()),
            Content::List(items) => items.iter().for_each(|item| item.collect_plain(texts)),
            Content::Map(entries) => {
                for (_, entry) in entries {
                    entry.node.collect_plain(texts);
                }
            }
        }
    }

    /// The line of `path`, or of as much of it as exists; and its node if all of it does.
    pub(super) fn find(&self, mut path: &str) -> (usize, Option<&Self>) {
        let (mut node, mut line) = (self, self.line);
        while !matches!(path, "" | ".") {
            let Some(step) = node.step(path) else {
                return (line, None);
            };
            (node, line, path) = step;
        }
        (line, Some(node))
    }

    /// Follows the first segment of `path`, giving the child, its line and the rest of the path.
    fn step<'p>(&self, path: &'p str) -> Option<(&Self, usize, &'p str)> {
        match &self.content {
            Content::Scalar { .. } => None,
            Content::List(items) => {
                let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
                let item = items.get(index.parse::<usize>().ok()?)?;
                Some((item, item.line, rest))
            }
            Content::Map(_) => {
                // Keys such as `kubernetes.io/arch` hold dots, so the longest that exists wins.
                let path = path.strip_prefix('.').unwrap_or(path);
                let ends = path.match_indices(['.', '[']).map(|(end, _)| end);
                let ends = ends.take(MAX_DOTS).collect::<Vec<_>>().into_iter().rev();
                std::iter::once(path.len()).chain(ends).find_map(|end| {
                    let (key, rest) = path.split_at_checked(end)?;
                    let entry = self.entry(key)?;
                    Some((&*entry.node, entry.line, rest))
                })
            }
        }
    }
}
