//! Versions and ranges as Helm reads them: `v1.30` is a version, and ranges are npm's, not Cargo's.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;
use semver::{BuildMetadata, Prerelease, Version};

use super::pattern;

/// Parses a version that may start with `v` and may lack its minor and patch numbers.
pub(crate) fn parse(text: &str) -> Option<Version> {
    let bound = Bound::parse(text)?;
    (!bound.wildcard).then_some(bound.version)
}

/// Whether `version` lies in `range`, or `None` if the range is malformed.
pub(crate) fn satisfies(version: &Version, range: &str) -> Option<bool> {
    static SPAN: LazyLock<Regex> = LazyLock::new(|| pattern::constant(r"([^ ,|]+) +- +([^ ,|]+)"));
    let mut satisfied = false;
    for alternative in SPAN.replace_all(range, ">=$1 <=$2").split("||") {
        let bounds = comparisons(alternative)?;
        // A prerelease only counts where the range names one, as in `>=1.30-0`.
        let counts = version.pre.is_empty()
            || bounds
                .iter()
                .any(|(_, bound)| !bound.version.pre.is_empty());
        satisfied |= counts
            && bounds
                .iter()
                .all(|(operator, bound)| bound.admits(operator, version));
    }
    Some(satisfied)
}

fn comparisons(text: &str) -> Option<Vec<(&'static str, Bound)>> {
    const OPERATORS: [&str; 12] = [
        "!=", ">=", "=>", "<=", "=<", "~>", "=", ">", "<", "~", "^", "",
    ];
    let mut found = Vec::new();
    let mut rest = text.trim();
    loop {
        let (operator, after) = OPERATORS
            .iter()
            .find_map(|op| Some((*op, rest.strip_prefix(op)?)))?;
        let after = after.trim_start();
        let end = after
            .find(|c: char| c == ',' || c.is_whitespace())
            .unwrap_or(after.len());
        let (bound, after) = after.split_at_checked(end)?;
        found.push((operator, Bound::parse(bound)?));
        if after.is_empty() {
            return Some(found);
        }
        rest = after.trim_start();
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_start();
    }
}

/// A version in a range, such as `1.2.x`.
struct Bound {
    /// With zero for each number that is left open.
    version: Version,
    /// How many of major, minor and patch are given.
    given: usize,
    wildcard: bool,
}

impl Bound {
    fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let (text, build) = text
            .split_once('+')
            .map_or((text, None), |(a, b)| (a, Some(b)));
        let (text, pre) = text
            .split_once('-')
            .map_or((text, None), |(a, b)| (a, Some(b)));
        if pre == Some("") || build == Some("") || text.split('.').count() > 3 {
            return None;
        }
        let numbers = text
            .split('.')
            .take_while(|part| !matches!(*part, "x" | "X" | "*"));
        let numbers: Vec<u64> = numbers
            .map(|part| part.parse().ok())
            .collect::<Option<_>>()?;
        let number = |index| numbers.get(index).copied().unwrap_or(0);
        Some(Self {
            version: Version {
                pre: Prerelease::new(pre.unwrap_or_default()).ok()?,
                build: BuildMetadata::new(build.unwrap_or_default()).ok()?,
                ..Version::new(number(0), number(1), number(2))
            },
            given: numbers.len(),
            wildcard: numbers.len() < text.split('.').count(),
        })
    }

    fn admits(&self, operator: &str, version: &Version) -> bool {
        let order = version.cmp_precedence(&self.version);
        let numbers = |version: &Version| [version.major, version.minor, version.patch];
        let leading = |count| -> Ordering {
            numbers(version)
                .iter()
                .take(count)
                .cmp(numbers(&self.version).iter().take(count))
        };
        match (operator, self.given) {
            (">=" | "=>", _) => order.is_ge(),
            ("<", _) => order.is_lt(),
            (">", 1 | 2) => leading(self.given).is_gt(),
            (">", _) => order.is_gt(),
            ("<=" | "=<", 3) => order.is_le(),
            ("<=" | "=<", 1) => leading(1).is_le(),
            ("<=" | "=<", _) => leading(2).is_le(),
            ("!=", 1) => leading(1).is_ne(),
            ("!=", 2) => leading(2).is_ne() || version.pre != self.version.pre,
            ("!=", _) => order.is_ne(),
            ("=" | "", 3) => order.is_eq(),
            ("^", _) => {
                let fixed = match (self.version.major, self.version.minor, self.given) {
                    (1.., _, _) | (_, _, 1) => 1,
                    (_, 1.., _) | (_, _, 2) => 2,
                    _ => 3,
                };
                order.is_ge() && leading(fixed).is_eq()
            }
            // What is left is `~`, and `=` with an open number.
            (_, 0 | 3) if numbers(&self.version) == [0; 3] => order.is_ge(),
            (_, given) => order.is_ge() && leading(given.min(2)).is_eq(),
        }
    }
}
