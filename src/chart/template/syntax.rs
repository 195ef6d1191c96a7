//! The tree of a parsed template.

use std::sync::Arc;

use super::functions::Function;

/// A file, or the text given to `tpl`.
pub(in crate::chart) struct Parsed {
    pub(super) body: Arc<[Node]>,
    pub(super) definitions: Vec<(Arc<str>, Arc<[Node]>)>,
}

pub(super) enum Node {
    Text {
        line: usize,
        text: Box<str>,
    },
    Action(Pipeline),
    /// `if` or `with`, and its `else if` or `else with` arms.
    Branch {
        sets_dot: bool,
        arms: Vec<(Pipeline, Vec<Node>)>,
        otherwise: Vec<Node>,
    },
    Range {
        over: Pipeline,
        body: Vec<Node>,
        otherwise: Vec<Node>,
    },
    Template {
        line: usize,
        name: Arc<str>,
        argument: Option<Pipeline>,
    },
    Break,
    Continue,
}

/// Whether a body is only white space. Such a definition does not replace another.
pub(super) fn is_blank(body: &[Node]) -> bool {
    body.iter()
        .all(|node| matches!(node, Node::Text { text, .. } if text.trim().is_empty()))
}

pub(super) struct Pipeline {
    pub line: usize,
    /// The variables before `:=` or `=`.
    pub variables: Vec<Arc<str>>,
    /// Whether that was `:=`.
    pub declares: bool,
    pub commands: Vec<Command>,
}

pub(super) struct Command {
    pub head: Operand,
    pub arguments: Vec<Operand>,
}

/// A term and the fields after it, such as `$pool.machine.type`.
pub(super) struct Operand {
    pub line: usize,
    pub term: Term,
    pub fields: Vec<Box<str>>,
}

pub(super) enum Term {
    Dot,
    Variable(Arc<str>),
    Function(Box<str>, Function),
    Parentheses(Pipeline),
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Arc<str>),
}
