//! Builds documents from the parser's events, without recursion and within the limits.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use base64::Engine as _;
use serde_json::{Number, Value};
use serde_saphyr::granit_parser::{ErrorKind, Event, Options, Parser, ScalarStyle, ScanError, Tag};

use super::dialect::{mend, split_json};
use super::document::Document;
use super::encoding::last_line;
use super::error::{Error, Problem};
use super::limits::{MAX_ALIAS_BYTES, MAX_DEPTH};
use super::node::{Content, Entry, Node};
use super::scalar::{self, Plain};
use super::skim;
use super::tally::Tally;

/// How much text may be parsed again after mending.
const MAX_REREAD_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum RepeatedKeys {
    #[default]
    Refuse,
    LastWins,
}

#[derive(Default)]
pub(super) struct Reader<'a> {
    name: &'a str,
    repeated_keys: RepeatedKeys,
    documents: Vec<Document>,
    open: Vec<Open>,
    anchors: HashMap<usize, Arc<Node>>,
    nodes: Tally,
    alias_bytes: usize,
    reread_bytes: usize,
    take: Option<&'a mut dyn FnMut(Document) -> bool>,
    /// The kind of the objects that `take` may take.
    apart: Option<&'a str>,
    /// `nodes` after the last object that was offered to `take`.
    nodes_kept: Tally,
}

/// A list or map whose end is still to come.
struct Open {
    line: usize,
    anchor: usize,
    content: Collection,
    /// In a map, the key that waits for its value.
    key: Option<Arc<Node>>,
}

enum Collection {
    List(Vec<Arc<Node>>),
    Map(BTreeMap<String, Entry>),
}

impl From<Collection> for Content {
    fn from(collection: Collection) -> Self {
        match collection {
            Collection::List(items) => Self::List(items),
            Collection::Map(entries) => {
                // `collect` would make room for four.
                let mut sorted = Vec::with_capacity(entries.len());
                sorted.extend(entries);
                Self::Map(sorted)
            }
        }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn new(name: &'a str, repeated_keys: RepeatedKeys) -> Self {
        Self {
            name,
            repeated_keys,
            ..Self::default()
        }
    }

    pub(super) fn offering(
        mut self,
        kind: &'a str,
        take: &'a mut dyn FnMut(Document) -> bool,
    ) -> Self {
        (self.apart, self.take) = (Some(kind), Some(take));
        self
    }

    pub(super) fn read(mut self, text: &str) -> Result<Vec<Document>, Error> {
        // `cat` leaves each file's byte order mark in the middle, and DOS tools end with Ctrl-Z.
        let text = text.trim_end_matches('\x1a').replace("\n\u{feff}", "\n");
        let control = |c: u8| c < b' ' && !matches!(c, b'\t' | b'\n' | b'\r');
        if let Some((at, c)) = text.bytes().enumerate().find(|&(_, c)| control(c)) {
            let line = text.get(..at).map_or(1, last_line);
            return Err(self.error(line, Problem::ControlCharacter(c.into())));
        }
        let mut lines_before = 0;
        for part in split_json(&text).unwrap_or_else(|| vec![Cow::Borrowed(&text)]) {
            let lines = last_line(&part) - 1;
            self.parse(part, lines_before)?;
            lines_before += lines;
        }
        Ok(self.documents)
    }

    fn error(&self, line: usize, problem: Problem) -> Error {
        Error::new(self.name, line, problem)
    }

    /// Parses `text`. Where the parser refuses what Go accepts, rewrites that spot and retries.
    fn parse(&mut self, mut text: Cow<'_, str>, lines_before: usize) -> Result<(), Error> {
        let (documents, nodes, alias_bytes) = (self.documents.len(), self.nodes, self.alias_bytes);
        while let Some(error) = self.parse_once(&text, lines_before)? {
            self.reread_bytes += text.len();
            let Some(mended) =
                mend(&text, &error).filter(|_| self.reread_bytes <= MAX_REREAD_BYTES)
            else {
                let (line, problem) = diagnose(&text, &error);
                return Err(self.error(lines_before + line, problem));
            };
            text = mended.into();
            self.documents.truncate(documents);
            self.open.clear();
            self.anchors.clear();
            (self.nodes, self.nodes_kept, self.alias_bytes) = (nodes, nodes, alias_bytes);
        }
        Ok(())
    }

    /// Gives the first syntax error, if there is one.
    fn parse_once(&mut self, text: &str, lines_before: usize) -> Result<Option<ScanError>, Error> {
        if let Some(line) = skim::line_past_limit(text, self.nodes, self.apart) {
            return Err(self.error(lines_before + line, Problem::TooManyNodes));
        }
        for event in Parser::new_from_str_with_options(text, options()) {
            match event {
                Ok((event, span)) => self.accept(event, lines_before + span.start.line())?,
                Err(error) => return Ok(Some(error)),
            }
        }
        Ok(None)
    }

    fn accept(&mut self, event: Event<'_>, line: usize) -> Result<(), Error> {
        self.nodes.add(&event);
        if !self.nodes.is_within_limits() {
            return Err(self.error(line, Problem::TooManyNodes));
        }
        let (node, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let content = scalar(&text, style, tag.as_deref());
                let content = content.map_err(|problem| self.error(line, problem))?;
                (Arc::new(Node::new(line, content)), anchor)
            }
            Event::Alias(anchor) => (self.alias(anchor).map_err(|e| self.error(line, e))?, 0),
            Event::SequenceStart(_, anchor, _) => {
                return self.begin(line, anchor, Collection::List(Vec::new()));
            }
            Event::MappingStart(_, anchor, _) => {
                return self.begin(line, anchor, Collection::Map(BTreeMap::new()));
            }
            Event::SequenceEnd | Event::MappingEnd => match self.open.pop() {
                Some(open) => (
                    Arc::new(Node::new(open.line, open.content.into())),
                    open.anchor,
                ),
                None => return Ok(()),
            },
            Event::DocumentEnd => {
                self.anchors.clear();
                return Ok(());
            }
            _ => return Ok(()),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, Arc::clone(&node));
        }
        self.attach(node)
    }

    fn begin(&mut self, line: usize, anchor: usize, content: Collection) -> Result<(), Error> {
        if self.open.len() >= MAX_DEPTH {
            return Err(self.error(line, Problem::TooDeep));
        }
        self.open.push(Open {
            line,
            anchor,
            content,
            key: None,
        });
        Ok(())
    }

    fn alias(&mut self, anchor: usize) -> Result<Arc<Node>, Problem> {
        // The parser has seen the anchor, so if we lack its node, that node is still open.
        let node = self.anchors.get(&anchor).ok_or(Problem::AliasCycle)?;
        self.alias_bytes = self.alias_bytes.saturating_add(node.size);
        if self.alias_bytes > MAX_ALIAS_BYTES {
            return Err(Problem::AliasExpansion);
        }
        if self.open.len() + node.depth > MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        Ok(Arc::clone(node))
    }

    /// Offers a node that may be an object to `take`, and returns whether it is taken.
    fn offer(&mut self, node: &Arc<Node>) -> bool {
        let is_list = |open: &Open| matches!(open.content, Collection::List(_));
        let is_items = |key: &Arc<Node>| matches!(&key.content, Content::Scalar { value, .. } if value == "items");
        let in_place = match &self.open[..] {
            [] => true,
            [list] => is_list(list),
            [top, list] => is_list(list) && top.key.as_ref().is_some_and(is_items),
            _ => false,
        };
        let wanted = in_place && node.entry("kind").is_some() && node.entry("items").is_none();
        let Some(take) = self.take.as_mut().filter(|_| wanted) else {
            return false;
        };
        let (value, root) = (node.to_value(), Arc::clone(node));
        let taken = take(Document { value, root });
        // An anchor keeps its node in memory.
        if taken && self.anchors.is_empty() {
            self.nodes = self.nodes_kept;
        }
        self.nodes_kept = self.nodes;
        taken
    }

    fn attach(&mut self, node: Arc<Node>) -> Result<(), Error> {
        if self.offer(&node) {
            return Ok(());
        }
        let Some(parent) = self.open.last_mut() else {
            let value = node.to_value();
            if !value.is_null() {
                self.documents.push(Document { value, root: node });
            }
            return Ok(());
        };
        match (&mut parent.content, parent.key.take()) {
            (Collection::List(items), _) => items.push(node),
            (Collection::Map(entries), Some(key)) => {
                insert(entries, &key, node, self.repeated_keys)
                    .map_err(|problem| self.error(key.line, problem))?;
            }
            _ => parent.key = Some(node),
        }
        Ok(())
    }
}

fn options() -> Options {
    let mut options = Options::default();
    options.emit_comments = false;
    options.block_scalar_eof_without_line_feed = true;
    options.flow_nesting_limit = MAX_DEPTH + 1;
    options.block_nesting_limit = MAX_DEPTH + 1;
    options
}

/// The line and cause of a syntax error. The parser often notices a fault a line or two late.
fn diagnose(text: &str, error: &ScanError) -> (usize, Problem) {
    let line = error.marker().line();
    // The parser reports a tab at the unquoted value before it, not on the tab's line.
    let line = match error.kind() {
        ErrorKind::TabInPlainScalar => {
            let mut later = (1..).zip(text.lines()).skip(line);
            let tabbed = later.find(|(_, text)| text.trim_start_matches(' ').starts_with('\t'));
            tabbed.map_or(line, |(line, _)| line)
        }
        _ => line,
    };
    let mut nearby = (1..)
        .zip(text.lines())
        .take(line)
        .skip(line.saturating_sub(3));
    nearby
        .find_map(|(line, text)| Some((line, Problem::of_pasted(text)?)))
        .unwrap_or_else(|| (line, error.into()))
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Content, Problem> {
    let plain = style == ScalarStyle::Plain;
    let meaning = match (tag.and_then(Tag::core_suffix), scalar::resolve(text)) {
        (Some("null"), meaning @ Plain::Null)
        | (Some("bool"), meaning @ Plain::Bool(_))
        | (Some("int" | "float"), meaning @ Plain::Integer(_))
        | (Some("float"), meaning @ Plain::Float(_)) => meaning,
        (Some(tag @ ("null" | "bool" | "int" | "float")), _) => {
            return Err(Problem::Tag(tag.to_owned()));
        }
        (_, meaning) if plain && tag.is_none() => meaning,
        _ => Plain::Text,
    };
    let value = match meaning {
        Plain::Null => Value::Null,
        Plain::Bool(value) => value.into(),
        Plain::Integer(value) => Number::from_i128(value).into(),
        Plain::Float(value) => scalar::float_to_json(value).ok_or(Problem::NotFinite)?,
        Plain::Text if tag.is_some_and(|tag| tag.parts() == ("tag:yaml.org,2002:", "binary")) => {
            let bytes = base64::prelude::BASE64_STANDARD.decode(text.replace(['\n', '\r'], ""));
            String::from_utf8_lossy(&bytes.map_err(|_| Problem::Tag("binary".to_owned()))?).into()
        }
        Plain::Text => text.into(),
    };
    let plain = plain.then(|| text.into());
    Ok(Content::Scalar { value, plain })
}

fn insert(
    entries: &mut BTreeMap<String, Entry>,
    key: &Node,
    node: Arc<Node>,
    repeated_keys: RepeatedKeys,
) -> Result<(), Problem> {
    match key.plain_text() {
        Some("<<") => return merge(entries, &node),
        Some(text) if text.starts_with('\u{a0}') => return Err(Problem::NoBreakSpace),
        // In JSON, a comment runs into the quoted key after it.
        Some(text) if text.starts_with("//") && text.ends_with('"') => {
            return Err(Problem::SlashComment);
        }
        _ => {}
    }
    let name = key_text(key)?;
    if repeated_keys == RepeatedKeys::Refuse
        && let Some(first) = entries.get(&name)
        && !first.merged
        && first.node.to_value() != node.to_value()
    {
        return Err(Problem::RepeatedKey {
            key: name,
            first: first.line,
        });
    }
    let (line, merged) = (key.line, false);
    entries.insert(name, Entry { line, merged, node });
    Ok(())
}

fn key_text(key: &Node) -> Result<String, Problem> {
    let Content::Scalar { value, .. } = &key.content else {
        return Err(Problem::KeyType);
    };
    match (value, key.plain_text().map(scalar::resolve)) {
        (Value::Null, _) => Err(Problem::KeyType),
        (Value::String(text), _) => Ok(text.clone()),
        #[expect(
            clippy::cast_possible_truncation,
            reason = "Go prints such keys in 32 bits"
        )]
        (_, Some(Plain::Float(number))) => Ok(scalar::format_float(number as f32)),
        _ => Ok(value.to_string()),
    }
}

/// As in Go, and unlike in the YAML specification, a merge overrides the keys above it.
fn merge(entries: &mut BTreeMap<String, Entry>, source: &Arc<Node>) -> Result<(), Problem> {
    let sources = match &source.content {
        Content::List(items) => items,
        _ => std::slice::from_ref(source),
    };
    for source in sources.iter().rev() {
        let Content::Map(merged) = &source.content else {
            return Err(Problem::MergeType);
        };
        for (key, mut entry) in merged.clone() {
            entry.merged = true;
            entries.insert(key, entry);
        }
    }
    Ok(())
}
