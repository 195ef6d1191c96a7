//! The functions of Go's templates, of Sprig and of Helm. Each file has a table of its own.

mod arguments;
mod case;
mod data;
mod decimal;
mod dicts;
mod encoding;
mod lists;
mod logic;
mod numbers;
mod paths;
mod patterns;
mod table;
mod text;
mod toml;
mod urls;

pub(super) use arguments::{Arguments, Context};
pub(super) use paths::base_name;

use self::arguments::check_count;
use self::table::{Body, MANY, Outcome, Table};
use super::Problem;

const TABLES: [Table; 12] = [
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
    UNSUPPORTED,
];

/// Each of these exists twice, as `first` and `mustFirst`. Both fail on the same input.
const MUST: &str = "append chunk compact deepCopy first has initial last merge mergeOverwrite prepend push \
    regexFind regexFindAll regexReplaceAll regexReplaceAllLiteral regexSplit rest reverse slice toJson \
    toPrettyJson toRawJson toToml toYaml uniq without";

/// Helm's functions that we lack. They fail when called, so a chart may keep one in a branch
/// that its values switch off. `docs/reference/charts.md` lists them.
const UNSUPPORTED: Table = &[
    (RANDOM, 0, MANY, |_| {
        Err(
            "not supported, because each rendering would differ; pass the result in as a value"
                .into(),
        )
    }),
    (KEYS, 0, MANY, |_| {
        Err(
            "not supported; make keys and certificates beforehand and pass them in as values"
                .into(),
        )
    }),
    (DATES, 0, MANY, |_| {
        Err("not supported, because rendering has no clock; pass the time in as a value".into())
    }),
    ("getHostByName lookup", 0, MANY, |_| {
        Err("not supported, because rendering asks neither cluster nor network; pass the result in as a value".into())
    }),
    ("fromToml", 0, MANY, |_| {
        Err("not supported; use `fromYaml` or `fromJson`".into())
    }),
];
const RANDOM: &str =
    "randAlpha randAlphaNum randAscii randBytes randInt randNumeric shuffle uuidv4";
const KEYS: &str = "bcrypt buildCustomCert decryptAES derivePassword encryptAES genCA genCAWithKey genPrivateKey \
    genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey htpasswd";
const DATES: &str = "ago date dateInZone dateModify date_in_zone date_modify durationRound htmlDate htmlDateInZone \
    mustDateModify mustToDate must_date_modify now toDate unixEpoch";

#[derive(Clone, Copy)]
pub(super) enum Function {
    Plain {
        fewest: usize,
        most: usize,
        body: Body,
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
    Some(Function::Plain { fewest, most, body })
}

fn without_must(name: &str) -> Option<&'static str> {
    let (initial, rest) = name.strip_prefix("must")?.split_at_checked(1)?;
    let wanted = initial.to_lowercase() + rest;
    MUST.split(' ')
        .find(|plain| *plain == wanted && !plain.starts_with(initial))
}
