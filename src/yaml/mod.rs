//! Reads and writes YAML as Go's Kubernetes tools (`sigs.k8s.io/yaml`) do.
//!
//! A file must mean to us what it means to kubectl and Helm, which follow YAML 1.1 in part:
//! `yes` is true and `0644` is 420. Only the syntax is left to a parser crate.
//!
//! - `encoding` turns bytes into text, and `dialect` makes it YAML 1.2 where Go is more lenient.
//! - `reader` builds a tree of `node`s from the parser's events, within the limits below.
//! - `scalar` says what unquoted text means, to the reader and to the writer.
//! - `writer` gives the text of Go's `yaml.Marshal`, because charts take checksums of it.

mod dialect;
mod encoding;
mod error;
mod node;
mod reader;
mod scalar;
#[cfg(test)]
mod tests;
mod writer;

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

pub(crate) use encoding::decode;
pub(crate) use error::Error;
use node::Node;
use reader::{Reader, RepeatedKeys};
pub(crate) use scalar::{format_float, json_float, parse_integer};
pub(crate) use writer::{to_pretty_string, to_string};

/// The size of the largest input, in bytes.
pub(crate) const MAX_BYTES: usize = 64 << 20;
/// How deep lists and maps may nest.
pub(crate) const MAX_DEPTH: usize = 128;
/// How many keys and values one input may spell out.
const MAX_NODES: usize = 4_000_000;
/// How many bytes of memory the aliases of one input may expand to.
const MAX_ALIAS_BYTES: usize = 32 << 20;

/// One document of a file, which remembers where its values stood.
#[derive(Clone)]
pub(crate) struct Document {
    /// The content, with aliases and merge keys resolved.
    pub value: Value,
    root: Arc<Node>,
}

impl Document {
    /// The line of a path such as `spec.pools[0].name`, or of its nearest ancestor that exists.
    pub(crate) fn line_of(&self, path: &str) -> usize {
        self.root.find(path).line
    }

    /// Roughly the bytes of memory that `value` takes, which aliases can make far more than its text.
    pub(crate) fn size(&self) -> usize {
        self.root.size
    }

    /// The text of an unquoted value as it was typed: `1.30` where the value is 1.3.
    pub(crate) fn source_text(&self, path: &str) -> Option<&str> {
        self.root.find(path).node?.plain_text()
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

/// Reads the documents of a YAML or JSON file, leaving out the empty ones. `name` is for errors.
///
/// A key that is given two different values is refused: the usual cause is a missing `---`, and
/// Go would drop a whole object without a word.
pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Vec<Document>, Error> {
    Reader::new(name, RepeatedKeys::Refuse).read(&decode(name, bytes)?)
}

/// As [`read`], but the last of a repeated key wins. Charts rely on that.
pub(crate) fn read_as_helm(name: &str, bytes: &[u8]) -> Result<Vec<Document>, Error> {
    Reader::new(name, RepeatedKeys::LastWins).read(&decode(name, bytes)?)
}
