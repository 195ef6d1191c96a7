//! Splits a template into text and the tokens of its actions, applying `{{-` and `-}}`.

use super::{Error, Problem, number};

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Kind<'a> {
    Text(&'a str),
    Open,
    Close,
    Word(&'a str),
    /// Without its dot.
    Field(&'a str),
    /// With its dollar sign.
    Variable(&'a str),
    Quoted(String),
    Int(i64),
    Float(f64),
    /// One of `.`, `|`, `(`, `)`, `,`, `=` and `:=`.
    Sign(&'a str),
    End,
}

#[derive(Debug, Clone)]
pub(super) struct Token<'a> {
    pub kind: Kind<'a>,
    pub line: usize,
    /// Whether white space comes before it, which tells `.a .b` from `.a.b`.
    pub spaced: bool,
}

pub(super) fn tokenize(source: &str) -> Result<Vec<Token<'_>>, Error> {
    let mut lexer = Lexer {
        rest: source,
        line: 1,
        tokens: Vec::new(),
    };
    match lexer.run() {
        Ok(()) => Ok(lexer.tokens),
        Err(problem) => Err(Error::new(lexer.line, problem)),
    }
}

struct Lexer<'a> {
    rest: &'a str,
    line: usize,
    tokens: Vec<Token<'a>>,
}

impl<'a> Lexer<'a> {
    fn run(&mut self) -> Result<(), Problem> {
        while let Some((text, action)) = self.rest.split_once("{{") {
            let trimmed = action
                .strip_prefix('-')
                .and_then(|rest| rest.strip_prefix(SPACE));
            self.text(if trimmed.is_some() {
                text.trim_end_matches(SPACE)
            } else {
                text
            });
            self.skip_to(trimmed.unwrap_or(action));
            if let Some(comment) = self.rest.strip_prefix("/*") {
                let (_, after) = comment.split_once("*/").ok_or("the comment has no `*/`")?;
                self.skip_to(after);
                if !self.close() {
                    return Err("`*/` must be followed by `}}` or ` -}}`".into());
                }
            } else {
                self.action()?;
            }
        }
        self.text(self.rest);
        self.skip_to("");
        self.push(Kind::End, self.line, false);
        Ok(())
    }

    fn push(&mut self, kind: Kind<'a>, line: usize, spaced: bool) {
        self.tokens.push(Token { kind, line, spaced });
    }

    fn text(&mut self, text: &'a str) {
        if !text.is_empty() {
            self.push(Kind::Text(text), self.line, false);
        }
    }

    /// Moves on to `rest`, which is an end of what is left, and returns what was passed.
    fn skip_to(&mut self, rest: &'a str) -> &'a str {
        let passed = self
            .rest
            .get(..self.rest.len() - rest.len())
            .unwrap_or_default();
        self.line += passed.matches('\n').count();
        self.rest = rest;
        passed
    }

    fn take_while(&mut self, wanted: impl FnMut(char) -> bool) -> &'a str {
        self.skip_to(self.rest.trim_start_matches(wanted))
    }

    /// Passes `}}` or ` -}}`, if that is next.
    fn close(&mut self) -> bool {
        let trimming = self
            .rest
            .strip_prefix(SPACE)
            .and_then(|rest| rest.strip_prefix("-}}"));
        let after = trimming.map(|rest| rest.trim_start_matches(SPACE));
        after
            .or(self.rest.strip_prefix("}}"))
            .map(|rest| self.skip_to(rest))
            .is_some()
    }

    fn action(&mut self) -> Result<(), Problem> {
        let opened = self.line;
        self.push(Kind::Open, opened, false);
        let mut spaced = false;
        loop {
            let line = self.line;
            if self.close() {
                self.push(Kind::Close, line, spaced);
                return Ok(());
            }
            if let Some(rest) = self.rest.strip_prefix(SPACE) {
                self.skip_to(rest);
                spaced = true;
            } else if self.rest.is_empty() {
                self.line = opened;
                return Err("this `{{` has no `}}`".into());
            } else {
                let kind = self.token()?;
                self.push(kind, line, std::mem::take(&mut spaced));
            }
        }
    }

    fn token(&mut self) -> Result<Kind<'a>, Problem> {
        let is_name = |c: char| c == '_' || c.is_alphanumeric();
        let mut chars = self.rest.chars();
        let first = chars.next().unwrap_or_default();
        let after = chars.as_str();
        Ok(match (first, chars.next().unwrap_or_default()) {
            ('"', _) => Kind::Quoted(self.quoted(after, '"')?),
            ('\'', _) => {
                let problem = "single quotes hold one character; put text in double quotes";
                let c: char = self.quoted(after, '\'')?.parse().map_err(|_| problem)?;
                Kind::Int(u32::from(c).into())
            }
            ('`', _) => {
                let (text, rest) = after
                    .split_once('`')
                    .ok_or("the text has no closing backquote")?;
                self.skip_to(rest);
                Kind::Quoted(text.replace('\r', ""))
            }
            ('0'..='9' | '+' | '-', _) | ('.', '0'..='9') => self.number()?,
            ('$', _) => Kind::Variable(self.skip_to(after.trim_start_matches(is_name))),
            ('.', next) if is_name(next) => {
                self.skip_to(after);
                Kind::Field(self.take_while(is_name))
            }
            (':', '=') => Kind::Sign(self.skip_to(chars.as_str())),
            ('.' | '|' | '(' | ')' | ',' | '=', _) => Kind::Sign(self.skip_to(after)),
            _ if is_name(first) => Kind::Word(self.take_while(is_name)),
            _ => return Err(format!("unexpected {first:?} inside `{{{{ }}}}`")),
        })
    }

    fn number(&mut self) -> Result<Kind<'a>, Problem> {
        let mut previous = None;
        let text = self.take_while(|c| {
            let may_be_sign = matches!(previous.replace(c), None | Some('e' | 'E' | 'p' | 'P'));
            c.is_alphanumeric() || matches!(c, '_' | '.') || may_be_sign && matches!(c, '+' | '-')
        });
        let is_float = text.contains(['.', 'e', 'E', 'p', 'P']);
        let float = || number::parse_float(text).filter(|_| is_float);
        number::parse_int(text)
            .map(Kind::Int)
            .or_else(|| float().map(Kind::Float))
            .ok_or_else(|| {
                "malformed number; for a key that holds `-` or starts with a digit, use `index`"
                    .into()
            })
    }

    fn quoted(&mut self, after: &'a str, quote: char) -> Result<String, Problem> {
        let mut chars = after.chars();
        let mut bytes = Vec::new();
        loop {
            match chars.next() {
                None | Some('\n') => return Err("the text has no closing quote on its line".into()),
                Some(c) if c == quote => break,
                Some('\\') => unescape(&mut chars, quote, &mut bytes)
                    .ok_or("unknown escape; double the backslash, or use backquotes")?,
                Some(c) => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        self.skip_to(chars.as_str());
        String::from_utf8(bytes).map_err(|_| "the escapes do not spell UTF-8; use `b64dec`".into())
    }
}

fn unescape(chars: &mut std::str::Chars<'_>, quote: char, bytes: &mut Vec<u8>) -> Option<()> {
    let first = chars.next()?;
    let mut number = |start: u32, digits: usize, radix: u32| {
        (0..digits).try_fold(start, |sum, _| {
            Some(sum * radix + chars.next()?.to_digit(radix)?)
        })
    };
    let c = match first {
        'x' | '0'..='7' => {
            let code = if first == 'x' {
                number(0, 2, 16)
            } else {
                number(first.to_digit(8)?, 2, 8)
            };
            bytes.push(code?.try_into().ok()?);
            return Some(());
        }
        'u' => char::from_u32(number(0, 4, 16)?)?,
        'U' => char::from_u32(number(0, 8, 16)?)?,
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        c if c == quote || c == '\\' => c,
        _ => return None,
    };
    bytes.extend(c.encode_utf8(&mut [0; 4]).bytes());
    Some(())
}
