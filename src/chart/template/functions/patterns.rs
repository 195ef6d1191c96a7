//! Regular expressions and version ranges.

use std::rc::Rc;

use regex::Regex;

use super::{Arguments, Outcome, Table};
use crate::chart::template::budget::fits;
use crate::chart::template::value::semver::version_object;
use crate::chart::template::{List, ListType, Problem, Value};
use crate::chart::{pattern, version};

pub(super) const TABLE: Table = &[
    // Unlike the other functions, this one treats a malformed pattern as no match.
    ("regexMatch", 2, 2, |a| {
        let text = a.text(1)?;
        let regex = a.compiled(0, "regex", pattern::from_go)?;
        Ok(regex.is_some_and(|regex| regex.is_match(text)).into())
    }),
    ("mustRegexMatch", 2, 2, |a| {
        Ok(regex(a)?.is_match(a.text(1)?).into())
    }),
    ("regexFind", 2, 2, |a| {
        let found = regex(a)?.find(a.text(1)?);
        Ok(found.map_or("", |found| found.as_str()).into())
    }),
    ("regexFindAll", 3, 3, |a| {
        let (regex, text) = (regex(a)?, a.text(1)?);
        let found = regex
            .find_iter(text)
            .take(most(a)?)
            .map(|found| a.budget().steps(1).map(|()| found.as_str()));
        let found: Vec<&str> = found.collect::<Result<_, _>>()?;
        Ok(List::new(ListType::Strings, found).nil_if_empty().into())
    }),
    ("regexReplaceAll", 3, 3, |a| replace(a, true)),
    ("regexReplaceAllLiteral", 3, 3, |a| replace(a, false)),
    ("regexSplit", 3, 3, split),
    ("regexQuoteMeta", 1, 1, |a| {
        let mut out = String::new();
        for c in a.text(0)?.chars() {
            out.extend(r"\.+*?()|[]{}^$".contains(c).then_some('\\'));
            out.push(c);
        }
        Ok(out.into())
    }),
    ("semver", 1, 1, |a| {
        Ok(version_object(&semver(a, 0)?, a.text(0)?))
    }),
    ("semverCompare", 2, 2, |a| {
        let satisfied = version::satisfies(&semver(a, 1)?, a.text(0)?);
        Ok(satisfied
            .ok_or("argument 1 is not a version range; write it like `>=1.30-0`")?
            .into())
    }),
];

fn semver(arguments: &Arguments<'_>, index: usize) -> Result<semver::Version, Problem> {
    let version = version::parse(arguments.text(index)?);
    let position = index + 1;
    version.ok_or_else(|| format!("argument {position} is not a version; write it like 1.30.2"))
}

fn regex(arguments: &Arguments<'_>) -> Result<Rc<Regex>, Problem> {
    let regex = arguments.compiled(0, "regex", pattern::from_go)?;
    regex.ok_or_else(|| "the regular expression is malformed or too large".into())
}

/// The third argument, where a negative number means all.
fn most(arguments: &Arguments<'_>) -> Result<usize, Problem> {
    Ok(arguments.int(2)?.try_into().unwrap_or(usize::MAX))
}

fn replace(arguments: &Arguments<'_>, expands: bool) -> Outcome {
    let (regex, text, replacement) = (regex(arguments)?, arguments.text(1)?, arguments.text(2)?);
    let references = if expands {
        replacement.matches('$').count()
    } else {
        0
    };
    let mut out = String::new();
    let mut end = 0;
    for groups in regex.captures_iter(text) {
        let found = groups.get_match();
        arguments.budget().steps(1)?;
        fits(
            out.len()
                .saturating_add(references.saturating_mul(found.len())),
        )?;
        out.push_str(text.get(end..found.start()).unwrap_or_default());
        if expands {
            groups.expand(replacement, &mut out);
        } else {
            out.push_str(replacement);
        }
        end = found.end();
    }
    Ok((out + text.get(end..).unwrap_or_default()).into())
}

/// Unlike Rust, Go makes no empty part for an empty match at either end.
fn split(arguments: &Arguments<'_>) -> Outcome {
    let (regex, text, most) = (regex(arguments)?, arguments.text(1)?, most(arguments)?);
    if most == 0 {
        return Ok(List::nil(ListType::Strings).into());
    }
    if text.is_empty() && !regex.as_str().is_empty() {
        return Ok(Value::strings([""]));
    }
    let mut parts = Vec::new();
    let mut last = 0..0;
    for found in regex.find_iter(text) {
        if parts.len() + 1 == most {
            break;
        }
        arguments.budget().steps(1)?;
        if found.end() > 0 {
            parts.extend(text.get(last.end..found.start()));
        }
        last = found.range();
    }
    if last.start < text.len() {
        parts.extend(text.get(last.end..));
    }
    Ok(Value::strings(parts))
}
