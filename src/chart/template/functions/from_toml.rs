//! Turns TOML into the types that Helm's `fromToml` gives.

use jiff::civil;
use jiff::tz::Offset;
use toml::value::{Datetime, Value as Toml};

use super::Outcome;
use crate::chart::template::time::{self, Time};
use crate::chart::template::{Budget, Problem, Value};

/// Converts a parsed document, whose depth the parser has limited. Unlike in values files,
/// integers stay integers.
pub(super) fn convert(toml: Toml, budget: &Budget) -> Outcome {
    Ok(match toml {
        Toml::String(text) => text.into(),
        Toml::Integer(number) => Value::int64(number),
        Toml::Float(number) => number.into(),
        Toml::Boolean(value) => value.into(),
        Toml::Datetime(datetime) => {
            budget.steps(time::STEPS)?;
            to_time(datetime)
                .ok_or("a date or time is out of range")?
                .into()
        }
        Toml::Array(items) => {
            let items = items.into_iter().map(|item| convert(item, budget));
            Value::list(items.collect::<Result<Vec<_>, _>>()?)
        }
        Toml::Table(table) => {
            let entries = table
                .into_iter()
                .map(|(key, item)| Ok((key, convert(item, budget)?)));
            Value::map(entries.collect::<Result<Vec<_>, Problem>>()?)
        }
    })
}

/// Go fills in the parts that are lacking, and says which they were in the name of the zone.
fn to_time(Datetime { date, time, offset }: Datetime) -> Option<Time> {
    let (minutes, zone) = match (offset, date, time) {
        (Some(toml::value::Offset::Z | toml::value::Offset::Custom { minutes: 0 }), ..) => {
            (0, "UTC")
        }
        (Some(toml::value::Offset::Custom { minutes }), ..) => (minutes, ""),
        (None, None, _) => (0, "time-local"),
        (None, _, None) => (0, "date-local"),
        (None, ..) => (0, "datetime-local"),
    };
    let date = date.map_or(Ok(civil::Date::ZERO), |date| date.to_string().parse());
    let time = time.map_or(Ok(civil::Time::MIN), |time| time.to_string().parse());
    let offset = Offset::from_seconds(i32::from(minutes) * 60).ok()?;
    Some(Time::new(date.ok()?.to_datetime(time.ok()?), offset, zone))
}
