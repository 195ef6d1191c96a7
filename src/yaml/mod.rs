//! Reads and writes YAML as Go's Kubernetes tools (`sigs.k8s.io/yaml`) do.
//!
//! A file must mean to us what it means to kubectl and Helm, which follow YAML 1.1 in part:
//! `yes` is true and `0644` is 420. Only the syntax is left to a parser crate.
//!
//! - `encoding` turns bytes into text, and `dialect` makes it YAML 1.2 where Go is more lenient.
//! - `reader` builds a tree of `node`s from the parser's events, within the `limits`. `tally` counts
//!   them, and `skim` does so beforehand in a large file.
//! - `scalar` says what unquoted text means, to the reader and to the writer.
//! - `writer` gives the text of Go's `yaml.Marshal`, because charts take checksums of it.

mod dialect;
mod document;
mod encoding;
mod error;
mod limits;
mod node;
mod reader;
mod scalar;
mod skim;
mod tally;
#[cfg(test)]
mod tests;
mod writer;

pub(crate) use document::Document;
pub(crate) use encoding::decode;
pub(crate) use error::Error;
pub(crate) use limits::{MAX_BYTES, MAX_DEPTH};
use reader::{Reader, RepeatedKeys};
pub(crate) use scalar::{float_to_json, format_float, json_float, parse_integer};
pub(crate) use writer::{ANSIBLE_UNSAFE, to_ansible_string, to_pretty_string, to_string};

/// Reads the documents of a YAML or JSON file, leaving out the empty ones. `name` is for errors.
///
/// A key that is given two different values is refused: the usual cause is a missing `---`, and
/// Go would drop a whole object silently.
pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Vec<Document>, Error> {
    Reader::new(name, RepeatedKeys::Refuse).read(&decode(name, bytes)?)
}

/// As [`read`], for a file that may be too large to hold as a tree. `take` is offered each document,
/// and each item of a list of objects, as soon as it is whole. What it takes must be of that
/// `kind`. It is left out of the result and does not count towards the limit on values. The same may
/// be offered twice.
pub(crate) fn read_sifting(
    name: &str,
    bytes: &[u8],
    kind: &str,
    take: &mut dyn FnMut(Document) -> bool,
) -> Result<Vec<Document>, Error> {
    let reader = Reader::new(name, RepeatedKeys::Refuse).offering(kind, take);
    reader.read(&decode(name, bytes)?)
}

/// As [`read`], but the last of a repeated key wins. Charts rely on that.
pub(crate) fn read_as_helm(name: &str, bytes: &[u8]) -> Result<Vec<Document>, Error> {
    Reader::new(name, RepeatedKeys::LastWins).read(&decode(name, bytes)?)
}
