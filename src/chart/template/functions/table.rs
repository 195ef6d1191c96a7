//! The shape of a table of functions.

use super::arguments::Arguments;
use crate::chart::template::{Problem, Value};

pub(super) type Outcome = Result<Value, Problem>;
pub(super) type Body = fn(&Arguments<'_>) -> Outcome;
/// The names of a function, separated by spaces; the fewest and the most arguments; what it does.
pub(super) type Table = &'static [(&'static str, usize, usize, Body)];

/// No limit on the number of arguments.
pub(super) const MANY: usize = usize::MAX;
