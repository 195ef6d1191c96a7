//! Go's `Time.Format`.

use super::layout::{is_fraction, is_offset, pieces};
use super::moment::Time;

pub(in crate::chart::template) fn format(time: &Time, layout: &str) -> String {
    pieces(layout).map(|piece| field(time, piece)).collect()
}

fn field(time: &Time, piece: &str) -> String {
    let directive = match piece {
        "2006" => "%Y",
        "06" => return format!("{:02}", time.civil.year() % 100),
        "January" => "%B",
        "Jan" => "%b",
        "01" => "%m",
        "1" => "%-m",
        "Monday" => "%A",
        "Mon" => "%a",
        "02" => "%d",
        "_2" => "%e",
        "2" => "%-d",
        "002" => "%j",
        "__2" => "%_j",
        "15" => "%H",
        "03" => "%I",
        "3" => "%-I",
        "04" => "%M",
        "4" => "%-M",
        "05" => "%S",
        "5" => "%-S",
        "PM" => "%p",
        "pm" => "%P",
        "MST" if time.zone.is_empty() => return offset(time, "-0700"),
        "MST" => return time.zone.clone(),
        _ if is_offset(piece) => return offset(time, piece),
        _ if is_fraction(piece) => return fraction(time, piece),
        _ => return piece.to_owned(),
    };
    time.civil.strftime(directive).to_string()
}

fn offset(time: &Time, piece: &str) -> String {
    if piece.starts_with('Z') && time.offset.is_zero() {
        return "Z".into();
    }
    let sign = if time.offset.is_negative() { '-' } else { '+' };
    let seconds = time.offset.seconds().abs();
    let parts = [seconds / 3600, seconds / 60 % 60, seconds % 60];
    let count = piece.matches(char::is_numeric).count() / 2;
    let parts: Vec<String> = parts
        .iter()
        .take(count)
        .map(|n| format!("{n:02}"))
        .collect();
    let separator = if piece.contains(':') { ":" } else { "" };
    format!("{sign}{}", parts.join(separator))
}

fn fraction(time: &Time, piece: &str) -> String {
    let point = piece.trim_end_matches(['0', '9']);
    let mut text = format!("{point}{:09}", time.civil.subsec_nanosecond());
    text.truncate(piece.len());
    if piece.ends_with('9') {
        text = text.trim_end_matches('0').trim_end_matches(point).into();
    }
    text
}
