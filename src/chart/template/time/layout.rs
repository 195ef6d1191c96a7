//! Splits a layout, which shows how `Mon Jan 2 15:04:05 MST 2006` would be written.

pub(super) const MONTHS: &str =
    "January February March April May June July August September October November December";
pub(super) const WEEKDAYS: &str = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";

/// The fields, each before those that it starts with.
const FIELDS: &str = "January Jan Monday Mon MST 2006 002 01 02 03 04 05 06 15 __2 _2 1 2 3 4 5 PM pm \
    -070000 -07:00:00 -0700 -07:00 -07 Z070000 Z07:00:00 Z0700 Z07:00 Z07";

/// The fields of a layout, and one by one the characters that stand for themselves.
pub(super) fn pieces(mut layout: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let literal = layout.chars().next()?.len_utf8();
        let length = field_length(layout).or_else(|| fraction_length(layout));
        let (piece, rest) = layout.split_at_checked(length.unwrap_or(literal))?;
        layout = rest;
        Some(piece)
    })
}

fn field_length(layout: &str) -> Option<usize> {
    let field = FIELDS.split(' ').find(|field| layout.starts_with(field))?;
    let after = layout.get(field.len()..)?;
    let is_literal = match field {
        "Jan" | "Mon" => after.starts_with(|c: char| c.is_ascii_lowercase()),
        "_2" => after.starts_with("006"),
        _ => false,
    };
    (!is_literal).then_some(field.len())
}

fn fraction_length(layout: &str) -> Option<usize> {
    let digits = layout.strip_prefix(['.', ','])?;
    let digit = digits.chars().next().filter(|c| matches!(c, '0' | '9'))?;
    let after = digits.trim_start_matches(digit);
    let is_number = after.starts_with(|c: char| c.is_ascii_digit());
    (!is_number).then_some(layout.len() - after.len())
}

/// Whether a piece is the fraction of a second: `.000` has three digits, and `.999` up to three.
pub(super) fn is_fraction(piece: &str) -> bool {
    piece.len() > 1 && piece.starts_with(['.', ','])
}

/// Whether a piece is an offset from UTC, such as `-0700`. With `Z`, that letter stands for UTC.
pub(super) fn is_offset(piece: &str) -> bool {
    piece.len() > 1 && piece.starts_with(['-', 'Z'])
}
