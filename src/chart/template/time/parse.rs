//! Go's `time.Parse`.

use std::ops::RangeInclusive;

use jiff::civil::{self, Date};
use jiff::tz::Offset;

use super::layout::{MONTHS, WEEKDAYS, is_fraction, is_offset, pieces};
use super::moment::Time;

/// `None` if the text does not follow the layout, or names a day that does not exist.
pub(in crate::chart::template) fn parse(layout: &str, text: &str) -> Option<Time> {
    let mut parser = Parser {
        rest: text,
        ..Parser::default()
    };
    let mut pieces = pieces(layout).peekable();
    while let Some(piece) = pieces.next() {
        // Any number of spaces counts as one.
        while piece == " " && pieces.next_if_eq(&" ").is_some() {}
        parser.piece(piece)?;
        // A fraction may follow the seconds even if the layout has none.
        if matches!(piece, "5" | "05") && !pieces.peek().is_some_and(|next| is_fraction(next)) {
            parser.fraction();
        }
    }
    parser.rest.is_empty().then(|| parser.time())?
}

/// What is left of the text, and the fields so far.
#[derive(Default)]
struct Parser<'a> {
    rest: &'a str,
    year: i16,
    month: Option<i8>,
    day: Option<i8>,
    day_of_year: Option<i16>,
    hour: i8,
    minute: i8,
    second: i8,
    nanosecond: i32,
    afternoon: Option<bool>,
    offset: Option<Offset>,
    zone: &'a str,
}

impl<'a> Parser<'a> {
    fn piece(&mut self, piece: &str) -> Option<()> {
        // A field with a leading zero takes its full width, and one with `_` may start with spaces.
        let fewest = if piece.starts_with('0') {
            piece.len()
        } else {
            1
        };
        for _ in piece.matches('_').filter(|_| piece != "_") {
            self.eat(" ");
        }
        match piece {
            "2006" => self.year = self.number(4..=4)?,
            "06" => {
                let year: i16 = self.number(2..=2)?;
                self.year = year + if year >= 69 { 1900 } else { 2000 };
            }
            "January" | "Jan" => self.month = Some(self.name(MONTHS, piece)?),
            "Monday" | "Mon" => _ = self.name(WEEKDAYS, piece)?,
            "01" | "1" => self.month = Some(self.number(fewest..=2)?),
            "02" | "_2" | "2" => self.day = Some(self.number(fewest..=2)?),
            "002" | "__2" => self.day_of_year = Some(self.number(fewest..=3)?),
            "15" => self.hour = self.number(1..=2)?,
            "03" | "3" => self.hour = self.number(fewest..=2).filter(|hour| *hour <= 12)?,
            "04" | "4" => self.minute = self.number(fewest..=2)?,
            "05" | "5" => self.second = self.number(fewest..=2)?,
            "PM" | "pm" => {
                let morning = if piece == "PM" { "AM" } else { "am" };
                let afternoon = self.eat(piece);
                self.afternoon = Some((afternoon || self.eat(morning)).then_some(afternoon)?);
            }
            "MST" => self.zone = self.zone_name()?,
            " " if self.rest.is_empty() || self.eat(" ") => {
                self.rest = self.rest.trim_start_matches(' ');
            }
            _ if is_offset(piece) && piece.starts_with('Z') && self.eat("Z") => self.zone = "UTC",
            _ if is_offset(piece) => self.offset = Some(self.read_offset(piece)?),
            _ if is_fraction(piece) => {
                let length = self.fraction();
                (piece.ends_with('9') || length == piece.len()).then_some(())?;
            }
            _ => self.eat(piece).then_some(())?,
        }
        Some(())
    }

    fn eat(&mut self, text: &str) -> bool {
        let rest = self.rest.strip_prefix(text);
        rest.inspect(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn number<T: std::str::FromStr>(&mut self, digits: RangeInclusive<usize>) -> Option<T> {
        let length = count_digits(self.rest).min(*digits.end());
        self.take(length)
            .filter(|_| digits.contains(&length))?
            .parse()
            .ok()
    }

    /// Reads one of `names` in any case, and gives its position from 1. A short `piece` asks for
    /// the first three letters.
    fn name(&mut self, names: &str, piece: &str) -> Option<i8> {
        let names = names
            .split(' ')
            .map(|name| name.get(..3).filter(|_| piece.len() == 3).unwrap_or(name));
        let is_next = |name: &str| {
            self.rest
                .get(..name.len())
                .is_some_and(|next| next.eq_ignore_ascii_case(name))
        };
        let (position, name) = (1..).zip(names).find(|(_, name)| is_next(name))?;
        self.take(name.len()).and(Some(position))
    }

    /// Reads a point and its digits if they are next, and gives their length.
    fn fraction(&mut self) -> usize {
        let digits = self.rest.strip_prefix(['.', ',']).map_or(0, count_digits);
        let Some(text) = (digits > 0).then(|| self.take(1 + digits)).flatten() else {
            return 0;
        };
        let nanoseconds = format!("{:0<9.9}", text.trim_start_matches(['.', ',']));
        self.nanosecond = nanoseconds.parse().unwrap_or_default();
        text.len()
    }

    fn read_offset(&mut self, piece: &str) -> Option<Offset> {
        let sign = if self.eat("+") {
            1
        } else {
            self.eat("-").then_some(-1)?
        };
        let count = piece.matches(char::is_numeric).count() / 2;
        let mut seconds = 0;
        for (unit, most) in [(3600, 24), (60, 60), (1, 60)].into_iter().take(count) {
            if unit < 3600 && piece.contains(':') && !self.eat(":") {
                return None;
            }
            seconds += unit * self.number::<i32>(2..=2).filter(|part| *part <= most)?;
        }
        Offset::from_seconds(sign * seconds).ok()
    }

    /// Reads a name such as `CET`, `CEST`, `+03` or `GMT-2`.
    fn zone_name(&mut self) -> Option<&'a str> {
        let capitals = self.rest.bytes().take_while(u8::is_ascii_uppercase).count();
        let (name, after) = self.rest.split_at_checked(capitals)?;
        let digits = after.strip_prefix(['+', '-']).map_or(0, count_digits);
        let hours = after
            .get(1..=digits)
            .and_then(|hours| hours.parse::<u8>().ok());
        let length = match (name, capitals) {
            ("" | "GMT", _) if hours.is_some_and(|hours| hours < 24) => capitals + 1 + digits,
            _ if self.rest.starts_with("ChST") || self.rest.starts_with("MeST") => 4,
            (_, 3) | ("WITA", _) => capitals,
            (_, 4 | 5) if name.ends_with('T') => capitals,
            _ => return None,
        };
        self.take(length)
    }

    fn time(&self) -> Option<Time> {
        let mut date = Date::new(self.year, self.month.unwrap_or(1), self.day.unwrap_or(1)).ok()?;
        if let Some(day) = self.day_of_year {
            date = date.with().day_of_year(day).build().ok()?;
            let agrees = |given: Option<i8>, found| given.is_none_or(|given| given == found);
            (agrees(self.month, date.month()) && agrees(self.day, date.day())).then_some(())?;
        }
        let hour = match (self.afternoon, self.hour) {
            (Some(true), ..12) => self.hour + 12,
            (Some(false), 12) => 0,
            _ => self.hour,
        };
        let clock = civil::Time::new(hour, self.minute, self.second, self.nanosecond).ok()?;
        let at = |offset, zone| Time::new(date.to_datetime(clock), offset, zone);
        match (self.zone, self.offset) {
            ("UTC", _) | ("", None | Some(Offset::UTC)) => Some(at(Offset::UTC, "UTC")),
            (zone, Some(offset)) => Some(at(offset, zone)),
            // A name alone does not say where the zone is, so Go takes the time to be in UTC.
            (zone, None) => {
                let hours = zone
                    .strip_prefix("GMT")
                    .and_then(|hours| hours.parse().ok());
                at(Offset::UTC, zone).at(Offset::from_hours(hours.unwrap_or(0)).ok()?, zone)
            }
        }
    }
}

fn count_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}
