//! Why a file cannot be read. No message quotes a value: the file may hold a Secret.

use serde_saphyr::granit_parser::{ErrorKind, ScanError};

use super::limits::{MAX_ALIAS_BYTES, MAX_BYTES, MAX_DEPTH, MAX_MAPS, MAX_NODES};

/// A problem, with the file and line where it is.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{name}:{line}: {problem}")]
pub(crate) struct Error {
    pub name: String,
    pub line: usize,
    pub problem: Problem,
}

impl Error {
    /// Whether the input may be valid, but is past one of our limits.
    pub(crate) fn is_limit(&self) -> bool {
        use Problem::{AliasExpansion, TooDeep, TooLarge, TooManyNodes};
        matches!(
            self.problem,
            TooLarge | TooManyNodes | TooDeep | AliasExpansion
        )
    }

    pub(crate) fn is_repeated_key(&self) -> bool {
        matches!(self.problem, Problem::RepeatedKey { .. })
    }

    pub(super) fn new(name: &str, line: usize, problem: Problem) -> Self {
        let name = name.to_owned();
        Self {
            name,
            line,
            problem,
        }
    }
}

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Problem {
    #[error("the file is larger than the limit of {} MiB; split it", MAX_BYTES >> 20)]
    TooLarge,
    #[error(
        "the file has more than the limit of {MAX_NODES} keys and values, or of {MAX_MAPS} maps; split it"
    )]
    TooManyNodes,
    #[error("lists and maps nest deeper than the limit of {MAX_DEPTH} levels; flatten them")]
    TooDeep,
    #[error("aliases expand to more than the limit of {} MiB; use fewer", MAX_ALIAS_BYTES >> 20)]
    AliasExpansion,
    #[error("the text is neither UTF-8 nor UTF-16; save the file as UTF-8")]
    Encoding,
    #[error(
        "the text holds U+0000, as do UTF-32 and UTF-16 without a byte order mark; save the file as UTF-8"
    )]
    ZeroByte,
    #[error(
        "the control character U+{0:04X} is not allowed; remove it, or escape it inside double quotes"
    )]
    ControlCharacter(u32),
    #[error(
        "a no-break space stands for a space, as in text copied from a web page; use plain spaces"
    )]
    NoBreakSpace,
    #[error("the text is in a Markdown code block; remove the lines with ```")]
    CodeFence,
    #[error("`//` does not start a comment in YAML or JSON; remove it, or use `#`")]
    SlashComment,
    #[error("invalid YAML: {what}; {cure}")]
    Syntax { what: String, cure: &'static str },
    #[error("an alias stands inside the value that it names; move it out")]
    AliasCycle,
    #[error(
        "a key must be text, a number or a boolean; quote it, and any value that starts with `{{{{`"
    )]
    KeyType,
    #[error(
        "the key {key:?} is already on line {first}; remove one, or put `---` between two documents"
    )]
    RepeatedKey { key: String, first: usize },
    #[error("the merge key `<<` takes a map or a list of maps; give it one, or quote it")]
    MergeType,
    #[error("JSON has no infinity or NaN; quote the value")]
    NotFinite,
    #[error("the value does not fit its tag `!!{0}`; remove the tag")]
    Tag(String),
}

impl Problem {
    /// Recognises what pasting leaves in a line. That is a better message than the parser's.
    pub(super) fn of_pasted(line: &str) -> Option<Self> {
        match line.trim_start_matches([' ', '\t']) {
            line if line.starts_with("```") => Some(Self::CodeFence),
            line if line.starts_with("//") => Some(Self::SlashComment),
            line if line.starts_with('\u{a0}')
                || line.contains(":\u{a0}")
                || line.starts_with("-\u{a0}") =>
            {
                Some(Self::NoBreakSpace)
            }
            _ => None,
        }
    }
}

impl From<&ScanError> for Problem {
    fn from(error: &ScanError) -> Self {
        let mut what = error.info();
        let cure = match error.kind() {
            ErrorKind::RecursionLimitExceeded => return Self::TooDeep,
            ErrorKind::UnexpectedCharacter { .. } => {
                "no unquoted value may start with this character".clone_into(&mut what);
                "quote the value"
            }
            ErrorKind::TabNotAllowed
            | ErrorKind::TabInBlockIndentation
            | ErrorKind::TabInIndentation
            | ErrorKind::TabAtBlockScalarStart
            | ErrorKind::TabInPlainScalar => "indent with spaces",
            ErrorKind::UnknownAnchor => {
                "define the anchor earlier in the same document, or quote a value that starts with `*`"
            }
            ErrorKind::UnclosedQuotedScalar
            | ErrorKind::DocumentIndicatorInQuotedScalar
            | ErrorKind::InvalidQuotedScalarIndent
            | ErrorKind::InvalidTrailingSingleQuotedScalar
            | ErrorKind::InvalidTrailingDoubleQuotedScalar => "check that the quotes pair up",
            ErrorKind::UnknownQuotedScalarEscape | ErrorKind::InvalidQuotedScalarHexEscape => {
                "double the backslash, or use single quotes"
            }
            ErrorKind::UnclosedFlowCollection { .. }
            | ErrorKind::MismatchedFlowCollectionEnd { .. }
            | ErrorKind::MisplacedFlowCollectionEnd
            | ErrorKind::ExpectedFlowMappingSeparator
            | ErrorKind::ExpectedFlowSequenceSeparator => "check the brackets and commas",
            _ => "check the indentation, and quote any value that holds `: `",
        };
        Self::Syntax { what, cure }
    }
}
