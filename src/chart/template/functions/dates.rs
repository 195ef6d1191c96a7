//! Dates and durations. A call that would read the clock gives an unstable value.

use jiff::tz::{self, Offset, TimeZone};
use jiff::{SignedDuration, Span, Timestamp};

use super::{Arguments, Outcome, Table};
use crate::api;
use crate::chart::template::time::{self, Time};
use crate::chart::template::unstable::Reason;
use crate::chart::template::value::IntType;
use crate::chart::template::{Problem, Value};

const DAY: &str = "2006-01-02";
const OUT_OF_RANGE: &str = "the time is outside the years 0 to 9999";
/// What a layout costs in the budget for each of its bytes.
const LAYOUT_COST: usize = 64;

pub(super) const TABLE: Table = &[
    ("date", 2, 2, |a| write(a, layout(a)?, a.any(1), "UTC")),
    ("dateInZone date_in_zone", 3, 3, |a| {
        write(a, layout(a)?, a.any(1), a.text(2)?)
    }),
    ("htmlDate", 1, 1, |a| write(a, DAY, a.any(0), "UTC")),
    ("htmlDateInZone", 2, 2, |a| {
        write(a, DAY, a.any(0), a.text(1)?)
    }),
    ("toDate", 2, 2, |a| {
        let time = time::parse(layout(a)?, a.text(1)?);
        Ok(time.unwrap_or_else(Time::zero).into())
    }),
    ("mustToDate", 2, 2, |a| {
        let time = time::parse(layout(a)?, a.text(1)?);
        Ok(time.ok_or("the text is no date in that layout")?.into())
    }),
    ("dateModify date_modify", 2, 2, |a| {
        modify(a, parse_duration(a.text(0)?).unwrap_or_default())
    }),
    ("mustDateModify must_date_modify", 2, 2, |a| {
        let duration = parse_duration(a.text(0)?);
        modify(
            a,
            duration.ok_or("argument 1 is not a duration; write it like -1h30m")?,
        )
    }),
    ("unixEpoch", 1, 1, |a| {
        Ok(time_at(a, 0)?.unix().to_string().into())
    }),
    ("durationRound", 1, 1, |a| {
        a.budget().steps(time::STEPS)?;
        Ok(round(a.any(0)))
    }),
];

/// Calls a method of a time. `None` if it has none of that name.
pub(in crate::chart::template) fn time_method(
    this: &Time,
    name: &str,
    arguments: &Arguments<'_>,
) -> Result<Option<Value>, Problem> {
    arguments.budget().steps(time::STEPS)?;
    let order = || time_at(arguments.exactly(1)?, 0).map(|other| this.cmp_instant(&other));
    Ok(Some(match name {
        "Format" => time::format(this, layout(arguments.exactly(1)?)?).into(),
        "UTC" | "Local" => this.at(Offset::UTC, "UTC").ok_or(OUT_OF_RANGE)?.into(),
        "AddDate" => {
            let amounts = arguments.exactly(3)?.each(0, Arguments::int)?;
            add_date(this, &amounts).ok_or(OUT_OF_RANGE)?.into()
        }
        "Before" => order()?.is_lt().into(),
        "After" => order()?.is_gt().into(),
        "Equal" => order()?.is_eq().into(),
        _ => return Ok(None),
    }))
}

fn layout<'a>(arguments: &Arguments<'a>) -> Result<&'a str, Problem> {
    let layout = arguments.text(0)?;
    arguments.budget().steps(time::STEPS)?;
    arguments.budget().spend(layout.len() * LAYOUT_COST)?;
    Ok(layout)
}

fn time_at(arguments: &Arguments<'_>, index: usize) -> Result<Time, Problem> {
    arguments.budget().steps(time::STEPS)?;
    time::of(arguments.any(index))
        .ok_or_else(|| arguments.wrong_type(index, "a time from `toDate`"))
}

fn write(arguments: &Arguments<'_>, layout: &str, date: &Value, zone: &str) -> Outcome {
    arguments.budget().steps(time::STEPS)?;
    let time = match (date, time::of(date)) {
        (_, Some(time)) => time,
        (Value::Int(seconds, IntType::Int | IntType::Int64), _) => {
            Time::from_unix(*seconds).ok_or(OUT_OF_RANGE)?
        }
        _ => return Ok(Value::unstable(Reason::NoTime)),
    };
    // Only far outside the years that have rules for their zones is the range of a timestamp left.
    let instant = Timestamp::from_second(time.unix()).unwrap_or(Timestamp::MAX);
    let zone = find_zone(zone)?;
    let zone = zone.to_offset_info(instant);
    let time = time.at(zone.offset(), zone.abbreviation());
    Ok(time::format(&time.ok_or(OUT_OF_RANGE)?, layout).into())
}

/// As in Sprig, an unknown name stands for UTC. Without a database, every name would.
fn find_zone(name: &str) -> Result<TimeZone, Problem> {
    if matches!(name, "" | "UTC" | "Local") {
        return Ok(TimeZone::UTC);
    }
    if tz::db().is_definitively_empty() {
        return Err(
            "there is no time zone database; use UTC, or provide /usr/share/zoneinfo".into(),
        );
    }
    let zone = TimeZone::get(name).ok();
    Ok(zone
        .filter(|zone| zone.iana_name() == Some(name))
        .unwrap_or(TimeZone::UTC))
}

fn parse_duration(text: &str) -> Option<SignedDuration> {
    let (sign, length) = match text.strip_prefix('-') {
        Some(length) if !length.starts_with('+') => (-1, length),
        _ => (1, text),
    };
    SignedDuration::try_from(api::duration::parse(length)?)
        .ok()?
        .checked_mul(sign)
}

fn modify(arguments: &Arguments<'_>, duration: SignedDuration) -> Outcome {
    let time = time_at(arguments, 1)?.plus(duration);
    Ok(time.ok_or(OUT_OF_RANGE)?.into())
}

/// Adds years, months and days. As in Go, a day that the month lacks runs into the next month.
fn add_date(time: &Time, amounts: &[i64]) -> Option<Time> {
    let [years, months, days] = *amounts else {
        return None;
    };
    let months = years.checked_mul(12)?.checked_add(months)?;
    let days = days.checked_add(i64::from(time.civil.day()) - 1)?;
    let month = time
        .civil
        .first_of_month()
        .checked_add(Span::new().try_months(months).ok()?);
    let moved = month
        .ok()?
        .checked_add(Span::new().try_days(days).ok()?)
        .ok()?;
    time.plus(moved.duration_since(time.civil))
}

/// A duration in the largest unit that it exceeds. An `int64` counts nanoseconds.
fn round(value: &Value) -> Value {
    let duration = match value {
        Value::Text(text) => parse_duration(text).unwrap_or_default(),
        Value::Int(nanoseconds, IntType::Int64) => SignedDuration::from_nanos(*nanoseconds),
        _ if time::of(value).is_some() => return Value::unstable(Reason::Clock),
        _ => SignedDuration::ZERO,
    };
    let (length, day) = (duration.abs(), 86_400);
    let units = [
        (365 * day, "y"),
        (30 * day, "mo"),
        (day, "d"),
        (3600, "h"),
        (60, "m"),
        (1, "s"),
    ];
    let exceeded = |(seconds, _): &(i64, &str)| length > SignedDuration::from_secs(*seconds);
    match units.into_iter().find(exceeded) {
        Some((seconds, unit)) => format!("{}{unit}", length.as_secs() / seconds).into(),
        None => "0s".into(),
    }
}
