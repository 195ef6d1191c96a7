//! The functions of Go's templates, of Sprig and of Helm. Each file has a table of its own.

mod arguments;
mod case;
mod data;
mod dates;
mod decimal;
mod dicts;
mod encoding;
mod from_toml;
mod lists;
mod logic;
mod numbers;
mod outside;
mod paths;
mod patterns;
mod table;
mod text;
mod toml;
mod urls;

pub(super) use arguments::{Arguments, Context};
pub(super) use dates::time_method;
pub(super) use paths::base_name;

use self::arguments::check_count;
use self::table::{Body, MANY, Outcome, Table};
use super::Problem;

const TABLES: [Table; 13] = [
    logic::TABLE,
    text::TABLE,
    data::TABLE,
    dicts::TABLE,
    lists::TABLE,
    numbers::TABLE,
    encoding::TABLE,
    patterns::TABLE,
    case::TABLE,
    paths::TABLE,
    urls::TABLE,
    dates::TABLE,
    outside::TABLE,
];

/// Each of these exists twice, as `first` and `mustFirst`. Both fail on the same input.
const MUST: &str = "append chunk compact deepCopy first has initial last merge mergeOverwrite prepend push \
    regexFind regexFindAll regexReplaceAll regexReplaceAllLiteral regexSplit rest reverse slice toJson \
    toPrettyJson toRawJson toToml toYaml uniq without";

/// The functions that run even if an argument is unstable: they only store it or pass it on, or
/// they have an effect that must not be skipped. Any other call then has an unstable result.
const TAKE_UNSTABLE: &str = "append coalesce default dict dig fail list merge mergeOverwrite prepend push \
    required set ternary tuple unset";

#[derive(Clone, Copy)]
pub(super) enum Function {
    Plain {
        fewest: usize,
        most: usize,
        body: Body,
        takes_unstable: bool,
    },
    /// `and` and `or`, which stop at the first argument of this truth.
    ShortCircuit {
        stops_at: bool,
    },
    Include,
    Tpl,
}

impl Function {
    pub(super) fn accepts(self, count: usize) -> Result<(), Problem> {
        match self {
            Self::Plain { fewest, most, .. } => check_count(count, fewest, most),
            Self::ShortCircuit { .. } => check_count(count, 1, MANY),
            Self::Include | Self::Tpl => check_count(count, 2, 2),
        }
    }
}

pub(super) fn find(name: &str) -> Option<Function> {
    match name {
        "and" => Some(Function::ShortCircuit { stops_at: false }),
        "or" => Some(Function::ShortCircuit { stops_at: true }),
        "include" => Some(Function::Include),
        "tpl" => Some(Function::Tpl),
        _ => in_tables(name).or_else(|| in_tables(without_must(name)?)),
    }
}

fn in_tables(name: &str) -> Option<Function> {
    let mut entries = TABLES.into_iter().flatten();
    let &(_, fewest, most, body) = entries.find(|entry| entry.0.split(' ').any(|n| n == name))?;
    let takes_unstable = TAKE_UNSTABLE.split(' ').any(|known| known == name);
    Some(Function::Plain {
        fewest,
        most,
        body,
        takes_unstable,
    })
}

fn without_must(name: &str) -> Option<&'static str> {
    let (initial, rest) = name.strip_prefix("must")?.split_at_checked(1)?;
    let wanted = initial.to_lowercase() + rest;
    MUST.split(' ')
        .find(|plain| *plain == wanted && !plain.starts_with(initial))
}
