//! Lists. They never change: each function makes a new one.

use super::numbers::to_int;
use super::{Arguments, MANY, Outcome, Table};
use crate::chart::template::{List, ListType, Problem, Value};
use crate::text::listed;

pub(super) const TABLE: Table = &[
    ("list tuple", 0, MANY, |a| Ok(Value::list(a.all()))),
    ("append push", 2, 2, |a| {
        Ok(Value::list(a.list(0)?.iter().chain(a.from(1))))
    }),
    ("prepend", 2, 2, |a| {
        Ok(Value::list(a.from(1).iter().chain(a.list(0)?)))
    }),
    ("concat", 0, MANY, |a| {
        let lists = a.each(0, Arguments::list)?;
        a.room_for(lists.iter().map(|list| list.len()).sum())?;
        let list = List::new(ListType::Any, lists.into_iter().flatten());
        Ok(list.nil_if_empty().into())
    }),
    ("first", 1, 1, |a| {
        Ok(a.list(0)?.first().cloned().unwrap_or(Value::Nil))
    }),
    ("last", 1, 1, |a| {
        Ok(a.list(0)?.last().cloned().unwrap_or(Value::Nil))
    }),
    ("rest", 1, 1, |a| Ok(remainder(a.list(0)?.split_first()))),
    ("initial", 1, 1, |a| Ok(remainder(a.list(0)?.split_last()))),
    ("reverse", 1, 1, |a| {
        Ok(Value::list(a.list(0)?.iter().rev()))
    }),
    ("compact", 1, 1, |a| {
        let items = a.list(0)?.iter().map(Value::stable);
        let items: Vec<&Value> = items.collect::<Result<_, _>>()?;
        Ok(Value::list(items.into_iter().filter(|item| item.is_true())))
    }),
    ("uniq", 1, 1, |a| {
        let mut kept = Vec::new();
        for item in a.list(0)? {
            if !holds(a, &kept, item)? {
                kept.push(item.clone());
            }
        }
        Ok(Value::list(kept))
    }),
    ("without", 1, MANY, |a| {
        let mut kept = Vec::new();
        for item in a.list(0)? {
            if !holds(a, a.from(1), item)? {
                kept.push(item);
            }
        }
        Ok(Value::list(kept))
    }),
    ("has", 2, 2, |a| {
        Ok((!a.any(1).is_nil() && holds(a, a.list(1)?, a.any(0))?).into())
    }),
    ("slice", 1, MANY, slice),
    ("chunk", 2, 2, |a| match a.count(0)? {
        0 => Err("the size must be at least 1".into()),
        size => Ok(List::new(ListType::Lists, a.list(1)?.chunks(size).map(Value::list)).into()),
    }),
    ("sortAlpha", 1, 1, |a| {
        let mut items = if a.any(0).is_nil() {
            vec![a.string_of(a.any(0))?]
        } else {
            a.strings(0)?
        };
        items.sort();
        Ok(Value::strings(items.iter().map(|item| &**item)))
    }),
    ("until", 1, 1, |a| {
        let end = a.int(0)?;
        Ok(List::new(ListType::Ints, steps(a, 0, end, end.signum())?).into())
    }),
    ("untilStep", 3, 3, |a| {
        Ok(List::new(ListType::Ints, steps(a, a.int(0)?, a.int(1)?, a.int(2)?)?).into())
    }),
    ("seq", 0, MANY, seq),
];

fn remainder(split: Option<(&Value, &[Value])>) -> Value {
    match split {
        Some((_, rest)) => Value::list(rest),
        None => List::nil(ListType::Any).into(),
    }
}

fn holds(arguments: &Arguments<'_>, items: &[Value], wanted: &Value) -> Result<bool, Problem> {
    let budget = arguments.budget();
    for item in items {
        if budget.walk(wanted)?.equals(budget.walk(item)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn slice(arguments: &Arguments<'_>) -> Outcome {
    let Value::List(list) = arguments.any(0) else {
        return Err(arguments.wrong_type(0, "a list"));
    };
    if list.items().is_empty() {
        return Ok(Value::Nil);
    }
    let position = |index, default| match arguments.all().get(index) {
        Some(value) => usize::try_from(to_int(value)).unwrap_or(usize::MAX),
        None => default,
    };
    let range = position(1, 0)..position(2, list.items().len());
    let items = list.items().get(range);
    Ok(List::new(list.of, items.ok_or("the positions are out of range")?).into())
}

/// The numbers from `start` up to but not including `end`; none if `step` leads away from it.
fn steps(arguments: &Arguments<'_>, start: i64, end: i64, step: i64) -> Result<Vec<i64>, Problem> {
    if step == 0 || (end > start) != (step > 0) {
        return Ok(Vec::new());
    }
    let count =
        usize::try_from(end.abs_diff(start).div_ceil(step.unsigned_abs())).unwrap_or(usize::MAX);
    arguments.room_for(count)?;
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(step));
    Ok(numbers.take(count).collect())
}

fn seq(arguments: &Arguments<'_>) -> Outcome {
    let (start, step, end) = match *arguments.each(0, Arguments::int)? {
        [end] => (1, None, end),
        [start, end] => (start, None, end),
        [start, step, end] => (start, Some(step), end),
        _ => return Ok("".into()),
    };
    let direction = if end < start { -1 } else { 1 };
    let (end, step) = (end.saturating_add(direction), step.unwrap_or(direction));
    let numbers = steps(arguments, start, end, step)?;
    Ok(listed(&numbers, usize::MAX, " ").into())
}
