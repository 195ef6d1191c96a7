//! Go's `text/template` language, with the functions that Helm adds to it.
//!
//! `lexer` and `parser` turn text into a `syntax` tree once. An [`Engine`] then runs trees over
//! [`Value`]s, which keep Go's types and its shared, changeable maps because charts can tell.
//! Everything that a rendering does is paid for from its `budget`.
//!
//! A random number or the time is `unstable`: a template may hold one, but not print or test it.

mod budget;
mod engine;
mod functions;
mod lexer;
mod methods;
mod number;
mod parser;
mod print;
mod syntax;
mod time;
mod unset;
mod unstable;
mod value;

use std::sync::Arc;

pub(super) use budget::Budget;
pub(super) use engine::{Engine, Watch};
pub(super) use parser::parse;
pub(super) use syntax::Parsed;
pub(super) use unstable::UnstableCall;
pub(super) use value::{List, ListType, Map, MapType, Object, Value};

/// An error's text, without its place. It names types, and no value unless `tpl` has run it.
type Problem = String;

/// A problem at a line of a template.
#[derive(Debug, Clone)]
pub(super) struct Error {
    /// `None` in text that was given to `tpl`.
    pub file: Option<Arc<str>>,
    pub line: usize,
    pub problem: Problem,
}

impl Error {
    /// An error whose file is not known yet.
    pub fn new(line: usize, problem: impl Into<Problem>) -> Self {
        let problem = problem.into();
        Self {
            file: None,
            line,
            problem,
        }
    }

    /// The error for the user, who is also told the file that led to it.
    pub fn while_rendering(mut self, rendering: &str) -> super::Error {
        let file = self.file.as_deref().unwrap_or(rendering);
        if file != rendering {
            self.problem = format!("{} (reached from {rendering})", self.problem);
        }
        super::Error::at_line(file, self.line, self.problem)
    }
}
