//! Go's `time.Time`, and the layouts that it is written and read in. The local zone is UTC.

mod format;
mod layout;
mod moment;
mod parse;

pub(super) use format::format;
pub(super) use moment::Time;
pub(super) use parse::parse;

use super::{Object, Value};

/// How many steps of the budget it costs to read, write or compute a time.
pub(super) const STEPS: usize = 100;
/// The name of the Go type.
const TYPE: &str = "time.Time";
/// How a time prints, before the name of its zone.
const PRINTED: &str = "2006-01-02 15:04:05.999999999 -0700";
const RFC_3339: &str = "2006-01-02T15:04:05.999999999Z07:00";

impl From<Time> for Value {
    fn from(time: Time) -> Self {
        let text = format!("{} {}", format(&time, PRINTED), format(&time, "MST"));
        let (civil, int) = (time.civil, |number: i16| i64::from(number).into());
        let fields = vec![
            ("Year", int(civil.year())),
            ("YearDay", int(civil.day_of_year())),
            ("Day", int(civil.day().into())),
            ("Hour", int(civil.hour().into())),
            ("Minute", int(civil.minute().into())),
            ("Second", int(civil.second().into())),
            ("Unix", Self::int64(time.unix())),
            ("IsZero", time.cmp_instant(&Time::zero()).is_eq().into()),
            ("String", text.as_str().into()),
        ];
        let json = format(&time, RFC_3339).into();
        Object {
            type_name: TYPE,
            fields,
            text,
            json,
        }
        .into()
    }
}

/// The time that `value` is, if it is one.
pub(super) fn of(value: &Value) -> Option<Time> {
    let Value::Object(object) = value else {
        return None;
    };
    let (text, zone) = object.text.rsplit_once(' ')?;
    let time = parse(PRINTED, text).filter(|_| object.type_name == TYPE)?;
    Some(Time {
        zone: zone.into(),
        ..time
    })
}
