//! Writes the text that Go writes: the same key order, quotes, escapes and line folding.

use std::fmt::Write as _;

use serde_json::{Map, Value};

use super::scalar;

const INDENT: usize = 2;
/// A longer key is written in the explicit form, after `? `.
const MAX_SIMPLE_KEY: usize = 128;
/// The only key of a map that stands for text with the tag `!unsafe`, as Ansible writes it in JSON.
pub(crate) const ANSIBLE_UNSAFE: &str = "__ansible_unsafe";

/// The text of `sigs.k8s.io/yaml`'s `Marshal`, which kubectl prints and Helm's `toYaml` returns.
pub(crate) fn to_string(value: &Value) -> String {
    Writer::new(80, Flavor::Kubectl).document(value)
}

/// The text of Helm's `toYamlPretty`: lists are indented under their key, and no line is folded.
pub(crate) fn to_pretty_string(value: &Value) -> String {
    Writer::new(usize::MAX, Flavor::Pretty).document(value)
}

/// YAML for Ansible, in which a map with the key [`ANSIBLE_UNSAFE`] becomes text tagged `!unsafe`.
pub(crate) fn to_ansible_string(value: &Value) -> String {
    Writer::new(usize::MAX, Flavor::Ansible).document(value)
}

#[derive(Clone, Copy, PartialEq)]
enum Flavor {
    Kubectl,
    /// Lists are indented under their key, and whole floats keep their exponent.
    Pretty,
    /// Has the tag `!unsafe`, and quotes all text that does not start with a letter: Python's
    /// reader fails on some that Go leaves bare, such as `=` and `2024-13-45`.
    Ansible,
}

struct Writer {
    out: String,
    column: usize,
    /// Text is folded at the first space past this column.
    width: usize,
    flavor: Flavor,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
}

impl Writer {
    fn new(width: usize, flavor: Flavor) -> Self {
        Self {
            out: String::new(),
            column: 0,
            width,
            flavor,
        }
    }

    fn document(mut self, value: &Value) -> String {
        self.value(value, if is_block(value) { 0 } else { INDENT });
        self.start_line(0);
        self.out
    }

    /// The text that `value` stands for, if it is to be tagged `!unsafe`.
    fn unsafe_text<'a>(&self, value: &'a Value) -> Option<&'a str> {
        let text = value.get(ANSIBLE_UNSAFE)?.as_str();
        text.filter(|_| self.flavor == Flavor::Ansible)
    }

    fn style(&self, text: &str) -> Style {
        match style(text) {
            Style::Plain if text.starts_with(|c: char| c.is_ascii_alphabetic()) => Style::Plain,
            _ if self.flavor == Flavor::Ansible => Style::DoubleQuoted,
            style => style,
        }
    }

    fn push(&mut self, c: char) {
        self.out.push(c);
        self.column = if is_break(c) { 0 } else { self.column + 1 };
    }

    fn push_str(&mut self, text: &str) {
        text.chars().for_each(|c| self.push(c));
    }

    fn start_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.push('\n');
        }
        self.out.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    /// Writes a value from the present column; its further lines start at `indent`.
    fn value(&mut self, value: &Value, indent: usize) {
        if let Some(text) = self.unsafe_text(value) {
            self.push_str("!unsafe ");
            return self.text(text, Style::DoubleQuoted, indent, self.width);
        }
        match value {
            Value::Object(map) if !map.is_empty() => self.map(map, indent),
            Value::Array(items) if !items.is_empty() => {
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.start_line(indent);
                    }
                    self.push_str("- ");
                    self.value(item, indent + INDENT);
                }
            }
            Value::String(text) => self.text(text, self.style(text), indent, self.width),
            Value::Number(number) if number.is_f64() => {
                let float = number.as_f64().unwrap_or_default();
                match scalar::float_to_json(float) {
                    Some(whole) if !whole.is_f64() && self.flavor != Flavor::Pretty => {
                        self.push_str(&whole.to_string());
                    }
                    _ => self.push_str(&scalar::format_float(float)),
                }
            }
            _ => self.push_str(&value.to_string()),
        }
    }

    fn map(&mut self, map: &Map<String, Value>, indent: usize) {
        let inner = indent + INDENT;
        for (index, (key, value)) in sorted(map).into_iter().enumerate() {
            if index > 0 {
                self.start_line(indent);
            }
            if key.len() > MAX_SIMPLE_KEY || key.contains(is_break) {
                self.push_str("? ");
                self.text(key, self.style(key), inner, self.width);
                self.start_line(indent);
                self.push_str(": ");
                self.value(value, inner);
                continue;
            }
            // Go leaves `<<` bare, which turns the user's key into a merge.
            let style = if key == "<<" {
                Style::DoubleQuoted
            } else {
                self.style(key)
            };
            self.text(key, style, inner, usize::MAX);
            self.push(':');
            if is_block(value) && self.unsafe_text(value).is_none() {
                let inner = if value.is_array() && self.flavor != Flavor::Pretty {
                    indent
                } else {
                    inner
                };
                self.start_line(inner);
                self.value(value, inner);
            } else {
                self.push(' ');
                self.value(value, inner);
            }
        }
    }

    fn text(&mut self, text: &str, style: Style, indent: usize, width: usize) {
        let quote = match style {
            Style::Literal => return self.literal(text, indent),
            Style::Plain => "",
            Style::SingleQuoted => "'",
            Style::DoubleQuoted => "\"",
        };
        self.push_str(quote);
        let mut chars = text.chars().peekable();
        let mut previous = None;
        while let Some(c) = chars.next() {
            let next = chars.peek().copied();
            let folds = c == ' '
                && self.column > width
                && previous.is_some_and(|previous| previous != ' ')
                && next.is_some_and(|next| next != ' ' || style == Style::DoubleQuoted);
            if folds {
                self.start_line(indent);
                if next == Some(' ') {
                    self.push('\\');
                }
            } else if style == Style::DoubleQuoted {
                self.escaped(c);
            } else {
                if previous.is_some_and(is_break) && !is_break(c) {
                    self.start_line(indent);
                }
                if c == '\'' {
                    self.push_str(quote);
                }
                self.push(c);
            }
            previous = Some(c);
        }
        self.push_str(quote);
    }

    fn escaped(&mut self, c: char) {
        let start = self.out.len();
        let code = u32::from(c);
        let _ = match c {
            '"' | '\\' => write!(self.out, "\\{c}"),
            '\0' => write!(self.out, "\\0"),
            '\x07' => write!(self.out, "\\a"),
            '\x08' => write!(self.out, "\\b"),
            '\t' => write!(self.out, "\\t"),
            '\n' => write!(self.out, "\\n"),
            '\x0b' => write!(self.out, "\\v"),
            '\x0c' => write!(self.out, "\\f"),
            '\r' => write!(self.out, "\\r"),
            '\x1b' => write!(self.out, "\\e"),
            '\u{85}' => write!(self.out, "\\N"),
            '\u{2028}' => write!(self.out, "\\L"),
            '\u{2029}' => write!(self.out, "\\P"),
            _ if is_printable(c) => return self.push(c),
            ..='\u{ff}' => write!(self.out, "\\x{code:02X}"),
            '\u{100}'..='\u{ffff}' => write!(self.out, "\\u{code:04X}"),
            _ => write!(self.out, "\\U{code:08X}"),
        };
        self.column += self.out.len() - start;
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.push('|');
        if text.starts_with(|c| c == ' ' || is_break(c)) {
            self.push_str(&INDENT.to_string());
        }
        match text.strip_suffix(is_break) {
            None => self.push('-'),
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => self.push('+'),
            Some(_) => {}
        }
        self.push('\n');
        for c in text.chars() {
            if self.column == 0 && !is_break(c) {
                self.start_line(indent);
            }
            self.push(c);
        }
    }
}

fn is_block(value: &Value) -> bool {
    match value {
        Value::Object(map) => !map.is_empty(),
        Value::Array(items) => !items.is_empty(),
        _ => false,
    }
}

fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}'
}

fn style(text: &str) -> Style {
    let pairs = || text.chars().zip(text.chars().skip(1));
    let breaks = text.contains(is_break);
    if !text.chars().all(is_printable) || breaks && pairs().any(|(a, b)| a == ' ' && is_break(b)) {
        Style::DoubleQuoted
    } else if text.contains('\n') {
        if text.ends_with(' ') {
            Style::DoubleQuoted
        } else {
            Style::Literal
        }
    } else if scalar::needs_quotes(text) || breaks && pairs().any(|(a, b)| is_break(a) && b == ' ')
    {
        Style::DoubleQuoted
    } else if breaks || looks_like_syntax(text) {
        Style::SingleQuoted
    } else {
        Style::Plain
    }
}

fn looks_like_syntax(text: &str) -> bool {
    text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["---", "...", "- ", "? "]
            .iter()
            .any(|start| text.starts_with(start))
        || matches!(text, "-" | "?")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
}

/// Sorts by insertion, because Go's order is not total and `sort_by` may panic on such an order.
fn sorted(map: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut entries: Vec<(&String, &Value)> = Vec::with_capacity(map.len());
    for entry in map {
        let at = entries.partition_point(|(key, _)| !precedes(entry.0, key));
        entries.insert(at, entry);
    }
    entries
}

/// Go's key order: numbers by value (`a2` before `a10`), and letters after everything else.
fn precedes(a: &str, b: &str) -> bool {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len() < b.len();
    };
    match (x.is_alphabetic(), y.is_alphabetic()) {
        (true, true) => return x < y,
        (false, false) => {}
        (_, second) => return second,
    }
    let common = a.get(..at).unwrap_or_default();
    let inside_number = (x == '0' || y == '0')
        && common
            .bytes()
            .rev()
            .take_while(u8::is_ascii_digit)
            .any(|digit| digit != b'0');
    let number = |key: &str| {
        let digits = key.bytes().skip(at).take_while(u8::is_ascii_digit);
        digits.fold(
            (i64::from(inside_number), 0_usize),
            |(value, length), digit| {
                (
                    value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')),
                    length + 1,
                )
            },
        )
    };
    (number(a), x) < (number(b), y)
}
