//! Why a chart cannot be loaded or rendered.

use std::fmt::Display;
use std::path::PathBuf;

use crate::yaml;

/// A chart that cannot be loaded or rendered. Values stay out of the message unless the chart
/// puts them there itself, with `fail` or `required`, or runs them with `tpl`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder cannot be read.
    #[error("cannot read {}: {source}", path.display())]
    Read {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// A file is missing, misplaced or too large, or the chart's metadata is wrong.
    #[error("{file}: {problem}")]
    Chart {
        /// The file at fault.
        file: String,
        /// What is wrong, and the cure.
        problem: String,
    },
    /// A template or a YAML file is wrong at a certain line.
    #[error("{file}:{line}: {problem}")]
    Source {
        /// The file at fault.
        file: String,
        /// The line, from 1.
        line: usize,
        /// What is wrong, and the cure.
        problem: String,
    },
    /// A template's output is not a Kubernetes object in YAML.
    #[error("{file}: line {line} of its output: {problem}")]
    Output {
        /// The template.
        file: String,
        /// The line of the template's output, from 1.
        line: usize,
        /// What is wrong, and the cure.
        problem: String,
    },
    /// The values do not suit the chart.
    #[error("invalid values: {0}")]
    Values(String),
    /// Helm would refuse the name of the release.
    #[error("invalid release name {0:?}: use at most 53 lower-case letters, digits, `-` and `.`")]
    ReleaseName(String),
    /// The Kubernetes version is malformed.
    #[error("invalid Kubernetes version {0:?}: write it like 1.33 or v1.33.2")]
    KubeVersion(String),
}

impl Error {
    pub(super) fn chart(file: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Chart {
            file: file.into(),
            problem: problem.into(),
        }
    }

    pub(super) fn at_line(file: impl Into<String>, line: usize, problem: impl Display) -> Self {
        Self::Source {
            file: file.into(),
            line,
            problem: problem.to_string(),
        }
    }

    pub(super) fn yaml(error: yaml::Error) -> Self {
        Self::at_line(error.name, error.line, error.problem)
    }
}
