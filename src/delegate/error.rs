//! A provider's error, which is a list of findings.

use std::collections::HashSet;
use std::fmt::{self, Display};

use crate::api::ErrorCode;

/// One thing that is wrong: where, what, and how to mend it. It prints as `field: problem; cure`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    field: Option<String>,
    problem: String,
    cure: Option<String>,
    codes: Vec<ErrorCode>,
}

impl Finding {
    /// The path within the pool, or within the Worker if it starts with `spec.`.
    pub fn field(&self) -> Option<&str> {
        self.field.as_deref()
    }

    /// What is wrong.
    pub fn problem(&self) -> &str {
        &self.problem
    }

    /// What to do about it.
    pub fn cure(&self) -> Option<&str> {
        self.cure.as_deref()
    }

    /// The codes for Gardener.
    pub fn codes(&self) -> &[ErrorCode] {
        &self.codes
    }

    /// Whether the finding is about the field `path`, or about a field or an item within it.
    pub(crate) fn is_within(&self, path: &str) -> bool {
        let rest = self.field().and_then(|field| field.strip_prefix(path));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(field) = &self.field {
            write!(f, "{field}: ")?;
        }
        f.write_str(&self.problem)?;
        self.cure.iter().try_for_each(|cure| write!(f, "; {cure}"))
    }
}

/// Why a provider cannot serve a Worker or a pool: one [`Finding`] or several.
///
/// The shoot's owner reads it, so name the field and the cure, and never include a Secret's
/// content. [`join`](super::join) and [`join_all`](super::join_all) collect several errors in one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Never empty, and without duplicates.
    findings: Vec<Finding>,
    /// The codes of all findings, each once.
    codes: Vec<ErrorCode>,
}

impl Error {
    /// An error that is not about one field.
    pub fn new(problem: impl Into<String>) -> Self {
        Self::single(None, problem.into())
    }

    /// An error in `field`, which is a path within the pool or the Worker.
    ///
    /// ```
    /// # use gardener_worker::delegate::Error;
    /// let error = Error::field("volume", "is missing").cure("give the root disk a size");
    /// assert_eq!(error.to_string(), "volume: is missing; give the root disk a size");
    /// assert_eq!(error.findings()[0].cure(), Some("give the root disk a size"));
    /// ```
    pub fn field(field: impl Display, problem: impl Display) -> Self {
        Self::single(Some(field.to_string()), problem.to_string())
    }

    fn single(field: Option<String>, problem: String) -> Self {
        Self::from(Finding {
            field,
            problem,
            cure: None,
            codes: Vec::new(),
        })
    }

    /// Says how to mend the problem. A finding that already has a cure keeps it.
    #[must_use]
    pub fn cure(mut self, cure: impl Display) -> Self {
        for finding in &mut self.findings {
            finding.cure.get_or_insert_with(|| cure.to_string());
        }
        self
    }

    /// Adds a code for Gardener to every finding. Most codes stop its retries.
    #[must_use]
    pub fn with_code(mut self, code: ErrorCode) -> Self {
        for finding in &mut self.findings {
            add_code(&mut finding.codes, code);
        }
        add_code(&mut self.codes, code);
        self
    }

    /// The codes of all findings.
    pub fn codes(&self) -> &[ErrorCode] {
        &self.codes
    }

    /// The findings, in the order in which they were found. There is at least one.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Combines the findings of all `errors`, each once. Returns `None` if there are no errors.
    pub fn merge(errors: impl IntoIterator<Item = Self>) -> Option<Self> {
        let (mut findings, mut codes, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for finding in errors.into_iter().flat_map(|error| error.findings) {
            for code in &finding.codes {
                add_code(&mut codes, *code);
            }
            if seen.insert(finding.to_string()) {
                findings.push(finding);
            }
        }
        (!findings.is_empty()).then_some(Self { findings, codes })
    }

    /// Keeps the findings that `keep` accepts. Returns `None` if it accepts none.
    pub(crate) fn filter(self, keep: impl FnMut(&Finding) -> bool) -> Option<Self> {
        Self::merge(self.findings.into_iter().filter(keep).map(Self::from))
    }

    /// Puts `context` and the field before each problem. The cures and the codes stay.
    pub(crate) fn context(self, context: impl Display) -> Self {
        self.context_by(|_| context.to_string())
    }

    /// Like [`context`](Self::context), with a context for each finding.
    pub(crate) fn context_by(mut self, context: impl Fn(&Finding) -> String) -> Self {
        for finding in &mut self.findings {
            let context = context(finding);
            finding.problem = match finding.field.take() {
                Some(field) => format!("{context}: {field}: {}", finding.problem),
                None => format!("{context}: {}", finding.problem),
            };
        }
        self
    }

    /// Makes every finding one about `field`.
    pub(crate) fn at(mut self, field: impl Display) -> Self {
        for finding in &mut self.findings {
            finding.field = Some(field.to_string());
        }
        self
    }

    /// Gives each finding's field the path that `rename` returns for it.
    pub(crate) fn rename_fields(mut self, rename: impl Fn(&str) -> String) -> Self {
        for finding in &mut self.findings {
            finding.field = finding.field.as_deref().map(&rename);
        }
        self
    }

    /// Like [`cure`](Self::cure), for a cure that may be unknown.
    pub(crate) fn maybe_cure(self, cure: Option<impl Display>) -> Self {
        cure.into_iter().fold(self, Self::cure)
    }
}

fn add_code(codes: &mut Vec<ErrorCode>, code: ErrorCode) {
    if !codes.contains(&code) {
        codes.push(code);
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self {
            codes: finding.codes.clone(),
            findings: vec![finding],
        }
    }
}

/// Prints the findings on one line, as sentences.
impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for finding in &self.findings {
            write!(f, "{separator}{finding}")?;
            let end = finding.cure().unwrap_or(finding.problem());
            separator = if end.ends_with(['.', '?']) { " " } else { ". " };
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merging_keeps_each_finding_and_each_code_once() {
        let size = Error::field("volume.size", "\"1; 2\" is not a size").cure("did you mean 1Gi?");
        let quota = Error::new("the quota is used up").with_code(ErrorCode::QuotaExceeded);
        let zones = Error::field("zones", "is empty").with_code(ErrorCode::QuotaExceeded);
        let all = Error::merge([size.clone(), quota, size, zones]).unwrap();
        assert_eq!(
            all.to_string(),
            "volume.size: \"1; 2\" is not a size; did you mean 1Gi? the quota is used up. \
             zones: is empty"
        );
        assert_eq!(all.codes(), [ErrorCode::QuotaExceeded]);
        assert_eq!(all.findings()[0].problem(), "\"1; 2\" is not a size");
        assert_eq!(all.findings()[0].codes(), []);
        assert_eq!(Error::merge([]), None);
    }
}
