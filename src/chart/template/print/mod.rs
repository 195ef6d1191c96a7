//! Go's `fmt`. Values must have passed `Budget::walk`.
//!
//! A verb that does not suit its value prints `%!d(float64=1)` as in Go, and is no error.

mod quote;
mod verb;

use std::fmt::Write as _;
use std::iter::Peekable;
use std::str::Chars;

pub(super) use self::quote::{is_printable, quoted};
pub(super) use self::verb::{NOT_TEXT, plain};
use self::verb::{Verb, typed};
use super::{Problem, Value};

/// Go's limit on a width or precision.
const MAX_WIDTH: usize = 1_000_000;

/// Go's `Sprintf`.
pub(super) fn format(pattern: &str, values: &[Value]) -> Result<String, Problem> {
    let mut out = String::new();
    let mut cursor = Cursor {
        chars: pattern.chars().peekable(),
        values,
        next: 0,
        reordered: false,
    };
    while let Some(c) = cursor.chars.next() {
        if c != '%' {
            out.push(c);
            continue;
        }
        let (verb, index_is_valid) = cursor.verb(&mut out);
        match verb {
            None => out.push_str("%!(NOVERB)"),
            Some(Verb { letter: '%', .. }) => out.push('%'),
            Some(verb) if !index_is_valid => _ = write!(out, "%!{}(BADINDEX)", verb.letter),
            Some(verb) => match cursor.take() {
                Some(value) => verb.write(&mut out, value, false)?,
                None => _ = write!(out, "%!{}(MISSING)", verb.letter),
            },
        }
    }
    if let Some(extra @ [_, ..]) = values.get(cursor.next..).filter(|_| !cursor.reordered) {
        let extra: Vec<String> = extra.iter().map(typed).collect::<Result<_, _>>()?;
        _ = write!(out, "%!(EXTRA {})", extra.join(", "));
    }
    Ok(out)
}

/// A place in a pattern and in its arguments.
struct Cursor<'a> {
    chars: Peekable<Chars<'a>>,
    values: &'a [Value],
    next: usize,
    reordered: bool,
}

impl<'a> Cursor<'a> {
    fn take(&mut self) -> Option<&'a Value> {
        self.values.get(self.next).inspect(|_| self.next += 1)
    }

    fn digits(&mut self) -> Option<usize> {
        let digits: String =
            std::iter::from_fn(|| self.chars.next_if(char::is_ascii_digit)).collect();
        digits.parse().ok().filter(|number| *number <= MAX_WIDTH)
    }

    /// Reads an index such as `[2]`, and says whether all is well.
    fn index(&mut self) -> bool {
        if self.chars.next_if_eq(&'[').is_none() {
            return true;
        }
        self.reordered = true;
        let index = self
            .digits()
            .filter(|index| (1..=self.values.len()).contains(index));
        let closed = self.chars.next_if_eq(&']').is_some();
        index
            .filter(|_| closed)
            .map(|index| self.next = index - 1)
            .is_some()
    }

    /// Reads a width or precision: digits, or `*` for the next argument.
    fn size(&mut self, out: &mut String, error_text: &str) -> Option<isize> {
        if self.chars.next_if_eq(&'*').is_none() {
            return self.digits()?.try_into().ok();
        }
        let size = match self.take() {
            Some(Value::Int(size, _)) => isize::try_from(*size).ok(),
            _ => None,
        };
        let size = size.filter(|size| size.unsigned_abs() <= MAX_WIDTH);
        out.extend(size.is_none().then_some(error_text));
        size
    }

    /// Reads what follows `%`, and says whether its indexes are in range.
    fn verb(&mut self, out: &mut String) -> (Option<Verb>, bool) {
        let mut flags: String =
            std::iter::from_fn(|| self.chars.next_if(|c| "+-# 0".contains(*c))).collect();
        let mut valid = self.index();
        let width = self.size(out, "%!(BADWIDTH)").unwrap_or(0);
        flags.extend((width < 0).then_some('-'));
        let precision = self.chars.next_if_eq(&'.').and_then(|_| {
            valid &= self.index();
            self.size(out, "%!(BADPREC)").unwrap_or(0).try_into().ok()
        });
        valid &= self.index();
        (
            self.chars.next().map(|letter| Verb {
                letter,
                flags,
                width: width.unsigned_abs(),
                precision,
            }),
            valid,
        )
    }
}
