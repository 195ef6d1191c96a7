//! A document's value, with the lines and the text that it came from.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::node::Node;

/// One document of a file, which remembers where its values stood.
#[derive(Clone)]
pub(crate) struct Document {
    /// The content, with aliases and merge keys resolved.
    pub value: Value,
    pub(super) root: Arc<Node>,
}

impl Document {
    /// The line of a path such as `spec.pools[0].name`, or of its nearest ancestor that exists.
    pub(crate) fn line_of(&self, path: &str) -> usize {
        let (line, _) = self.root.find(path);
        line
    }

    /// Roughly the bytes of memory that `value` takes. With aliases that can far exceed its text.
    pub(crate) fn size(&self) -> usize {
        self.root.size
    }

    /// The text of an unquoted value as it was typed: `1.30` where the value is 1.3.
    pub(crate) fn source_text(&self, path: &str) -> Option<&str> {
        let (_, node) = self.root.find(path);
        node?.plain_text()
    }

    /// The texts of all unquoted values.
    pub(crate) fn unquoted(&self) -> HashSet<&str> {
        let mut texts = HashSet::new();
        self.root.collect_plain(&mut texts);
        texts
    }
}

/// Leaves out the content, which may be a Secret.
impl std::fmt::Debug for Document {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Document")
            .field("line", &self.root.line)
            .finish_non_exhaustive()
    }
}
