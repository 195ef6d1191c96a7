//! The functions that templates may call.

use handlebars::{
    Context, Handlebars, Helper, HelperDef, JsonTruthy, PathAndJson, RenderContext, RenderError,
    RenderErrorReason, ScopedJson,
};
use serde_json::Value;

use super::slots::{Slots, as_text};
use crate::delegate::disk_size_gib;
use crate::providers::file::error::Problem;

/// What `compile` wraps every expression in. Templates cannot name it.
pub(super) const INSERT: &str = "insert";
pub(super) const BLOCKS: [&str; 5] = ["if", "unless", "each", "with", "raw"];
const BUILT_IN: [&str; 7] = ["gt", "gte", "lt", "lte", "and", "or", "len"];
/// Bytes in a text that a helper makes.
const MAX_TEXT: usize = 1 << 20;

/// None is a result without a value, which only `if`, `unless` and `default` take.
type Answer = Result<Option<Value>, Problem>;
type Own = fn(&Helper<'_>) -> Answer;

const OWN: [(&str, Own); 12] = [
    // Handlebars' own three fail on a field that is absent, which is what they are used to ask.
    ("eq", |call| {
        Ok(Some((maybe(call, 0)? == maybe(call, 1)?).into()))
    }),
    ("ne", |call| {
        Ok(Some((maybe(call, 0)? != maybe(call, 1)?).into()))
    }),
    ("not", |call| {
        Ok(Some((!maybe(call, 0)?.is_truthy(false)).into()))
    }),
    ("concat", concat),
    ("default", default),
    ("fail", |call| Err(Problem::new(joined(call)?))),
    ("find", find),
    ("gib", gib),
    ("int", int),
    ("lookup", lookup),
    ("lower", |call| {
        Ok(Some(text(call, 0)?.to_lowercase().into()))
    }),
    ("replace", replace),
];

pub(super) fn functions() -> Vec<&'static str> {
    OWN.iter().map(|(name, _)| *name).chain(BUILT_IN).collect()
}

pub(super) fn registry(slots: &Slots) -> Handlebars<'_> {
    let mut registry = Handlebars::new();
    registry.set_strict_mode(true);
    registry.register_escape_fn(handlebars::no_escape);
    for (name, function) in OWN {
        registry.register_helper(name, Box::new(Function(function)));
    }
    let insert = |call: &Helper<'_>| {
        // A helper may give null on purpose. A path that is null has no value.
        let given = call
            .param(0)
            .filter(|param| param.relative_path().is_none() && !param.is_value_missing());
        let value = given.map_or_else(|| required(call, 0), |param| Ok(param.value()))?;
        Ok(Some(slots.add(value)?.into()))
    };
    registry.register_helper(INSERT, Box::new(Function(insert)));
    registry
}

struct Function<F>(F);

impl<F: Fn(&Helper<'_>) -> Answer> HelperDef for Function<F> {
    fn call_inner<'reg: 'rc, 'rc>(
        &self,
        call: &Helper<'rc>,
        _: &'reg Handlebars<'reg>,
        _: &'rc Context,
        _: &mut RenderContext<'reg, 'rc>,
    ) -> Result<ScopedJson<'rc>, RenderError> {
        let answer =
            self.0(call).map_err(|problem| RenderErrorReason::NestedError(problem.into()))?;
        Ok(answer.map_or(ScopedJson::Missing, ScopedJson::Derived))
    }
}

pub(super) fn no_value(path: Option<&str>) -> Problem {
    Problem::new(format!(
        "{} has no value",
        path.unwrap_or("what this line looks up")
    ))
    .cure("set it, or have the template do without it by {{#if}} or `default`")
}

fn present<'a>(param: &'a PathAndJson<'_>) -> Result<&'a Value, Problem> {
    match param.value() {
        Value::Null => Err(no_value(param.relative_path().map(String::as_str))),
        value => Ok(value),
    }
}

fn argument<'a, 'rc>(call: &'a Helper<'rc>, index: usize) -> Result<&'a PathAndJson<'rc>, Problem> {
    call.param(index).ok_or_else(|| {
        Problem::new(format!("{} lacks argument {}", call.name(), index + 1)).cure("add it")
    })
}

fn required<'a>(call: &'a Helper<'_>, index: usize) -> Result<&'a Value, Problem> {
    present(argument(call, index)?)
}

/// Null if the argument has no value.
fn maybe<'a>(call: &'a Helper<'_>, index: usize) -> Result<&'a Value, Problem> {
    argument(call, index).map(PathAndJson::value)
}

fn text(call: &Helper<'_>, index: usize) -> Result<String, Problem> {
    as_text(required(call, index)?)
}

fn field<'a>(call: &'a Helper<'_>) -> &'a str {
    let path = call.param(0).and_then(PathAndJson::relative_path);
    path.map_or(call.name(), String::as_str)
}

fn bounded(bytes: usize) -> Result<(), Problem> {
    if bytes > MAX_TEXT {
        return Err(Problem::new("a text is larger than the limit of 1 MiB").cure("shorten it"));
    }
    Ok(())
}

fn joined(call: &Helper<'_>) -> Result<String, Problem> {
    let mut all = String::new();
    for index in 0..call.params().len() {
        all.push_str(&text(call, index)?);
        bounded(all.len())?;
    }
    Ok(all)
}

fn concat(call: &Helper<'_>) -> Answer {
    Ok(Some(joined(call)?.into()))
}

/// The first argument that has a value. `false`, `0` and `""` are values.
fn default(call: &Helper<'_>) -> Answer {
    let mut values = call.params().iter().map(PathAndJson::value);
    match (values.find(|value| !value.is_null()), call.params().last()) {
        (Some(value), _) => Ok(Some(value.clone())),
        (None, Some(last)) if last.relative_path().is_some() => present(last).map(|_| None),
        (None, last) => Ok(last.and_then(PathAndJson::try_get_constant_value).cloned()),
    }
}

/// The first item of a list that has all the named fields: `find subnets zone=zone`.
fn find(call: &Helper<'_>) -> Answer {
    let mut wanted = Vec::new();
    for (key, param) in call.hash() {
        wanted.push((*key, present(param)?));
    }
    let list = call.param(0).and_then(|param| param.value().as_array());
    let mut items = list.into_iter().flatten();
    Ok(items
        .find(|item| wanted.iter().all(|(key, value)| item[key] == **value))
        .cloned())
}

/// Unlike handlebars' own, it can be asked by `if` whether a key exists.
fn lookup(call: &Helper<'_>) -> Answer {
    let key = text(call, 1)?;
    let found = match call.param(0).map(PathAndJson::value) {
        Some(Value::Array(items)) => key.parse().ok().and_then(|index: usize| items.get(index)),
        other => other.and_then(|map| map.get(&key)),
    };
    Ok(found.filter(|value| !value.is_null()).cloned())
}

fn gib(call: &Helper<'_>) -> Answer {
    let size = disk_size_gib(field(call), &text(call, 0)?)?;
    Ok(Some(size.into()))
}

fn int(call: &Helper<'_>) -> Answer {
    let text = text(call, 0)?;
    let number: i64 = text.parse().map_err(|_| {
        Problem::new(format!("{}: {text:?} is not a whole number", field(call)))
            .cure("write digits")
    })?;
    Ok(Some(number.into()))
}

fn replace(call: &Helper<'_>) -> Answer {
    let (whole, from, to) = (text(call, 0)?, text(call, 1)?, text(call, 2)?);
    bounded(whole.matches(&from).count().saturating_mul(to.len()))?;
    Ok(Some(whole.replace(&from, &to).into()))
}
