//! The result of a function that would give another each time, such as `randAlphaNum` or `now`.
//!
//! Charts often compute one that they do not need, as in `default (randAlphaNum 9) .Values.key`.
//! So the call itself succeeds, and gives a value that only remembers it. What is computed from
//! that value is the same value. Rendering fails when it is printed or decides a condition.

use std::cell::Cell;
use std::sync::Arc;

use super::{Error, Problem};

#[derive(Clone, Copy)]
pub(super) enum Reason {
    Random,
    Keys,
    Clock,
    /// A date function was given no time, and Sprig would take the present one.
    NoTime,
}

/// A line of a template. Text that was given to `tpl` has no file.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Place {
    pub file: Option<Arc<str>>,
    pub line: usize,
}

pub(in crate::chart) struct UnstableCall {
    pub(super) reason: Reason,
    /// Empty until the engine has filled in this field and the next two.
    pub(super) function: String,
    /// The calls of templates that lead to it, and last the call itself.
    pub(super) places: Vec<Place>,
    /// How many unset values the templates had read by then.
    pub(super) reads: usize,
    pub(super) refused: Cell<bool>,
}

impl UnstableCall {
    pub(super) fn new(reason: Reason) -> Self {
        Self {
            reason,
            function: String::new(),
            places: Vec::new(),
            reads: 0,
            refused: Cell::new(false),
        }
    }

    /// Marks it as what ends the rendering, and gives the problem to end it with.
    pub(super) fn refuse(&self) -> Problem {
        self.refused.set(true);
        self.error(None).problem
    }

    /// The error at the place of the call. `value` is one that would make the call needless.
    pub fn error(&self, value: Option<&str>) -> Error {
        let (why, cure) = match self.reason {
            Reason::Random => (
                "each rendering would differ",
                "pass the result in as a value",
            ),
            Reason::Keys => (
                "rendering handles no keys",
                "make keys and certificates beforehand and pass them in as values",
            ),
            Reason::Clock => ("rendering has no clock", "pass the time in as a value"),
            Reason::NoTime => (
                "it is given no time, and rendering has no clock",
                "pass a date through `toDate`, or seconds through `int64`",
            ),
        };
        let cure = value.map_or(cure.into(), |path| format!("set the value `{path}`"));
        let place = self.places.iter().rfind(|place| place.file.is_some());
        let Place { file, line } = place.cloned().unwrap_or_default();
        let problem = format!("{}: not supported, because {why}; {cure}", self.function);
        Error {
            file,
            line,
            problem,
        }
    }

    /// Whether both are one call, although one may be reached from further away.
    pub fn is(&self, other: &Self) -> bool {
        let (own, others) = (&self.places, &other.places);
        self.function == other.function && (own.ends_with(others) || others.ends_with(own))
    }
}
