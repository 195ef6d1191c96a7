//! Providers that are defined by files and need no compiler. `docs/writing-a-provider.md` has the
//! format.
//!
//! ```text
//! folder ─▶ definition (provider.yaml) ─▶ FileProvider ─▶ delegate
//!           template (handlebars)                         context: what templates see
//! ```
//!
//! Every file is read, parsed and checked once, by [`load`]. The delegate only fills in templates.

mod addons;
mod context;
mod definition;
mod delegate;
mod folder;
mod template;

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::api::ErrorCode;
use crate::delegate::{DelegateFactory, Input, VersionReq, WorkerDelegate};
use addons::AddonSource;
use folder::Folder;
use template::{Data, Template};

/// Why a provider's files cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error(
        "{} holds no provider.yaml, nor does a folder in it; name a provider's folder, or a folder of them",
        .0.display()
    )]
    NoProvider(PathBuf),
    #[error("{place}: {problem}")]
    Invalid { place: Place, problem: String },
    #[error(transparent)]
    Yaml(#[from] crate::yaml::Error),
}

impl From<Error> for crate::delegate::Error {
    fn from(error: Error) -> Self {
        Self::new(error.to_string())
    }
}

/// A line of a file.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    file: String,
    line: usize,
}

impl Place {
    pub(crate) fn error(&self, problem: impl Display) -> Error {
        Error::Invalid {
            place: self.clone(),
            problem: problem.to_string(),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

pub(crate) struct FileProvider {
    /// Where its type is given.
    pub(crate) origin: Place,
    provider_type: String,
    kubernetes_versions: VersionReq,
    driver: String,
    provider_spec: Template,
    class_labels: Data,
    node_labels: Data,
    deployment_name: Option<Template>,
    multi_arch: bool,
    default_image: Option<Data>,
    /// With the field that explains a roll.
    hash_inputs: Vec<(String, Template)>,
    pool_config_fields: Option<Vec<String>>,
    /// A key of the class Secret, and the keys of the Worker's Secret that may supply it.
    credentials: Vec<(String, Vec<String>)>,
    error_codes: Vec<(ErrorCode, Regex)>,
    seed_values: Data,
    shoot_values: Data,
    addons: Vec<AddonSource>,
}

/// The providers in `paths`. Each is a provider's folder, or a folder of such folders.
pub(crate) fn load(paths: &[&Path]) -> Result<Vec<FileProvider>, Error> {
    let mut folders: Vec<Folder> = Vec::new();
    for path in paths {
        for folder in Folder::find(path)? {
            if folders.iter().all(|known| known.root != folder.root) {
                folders.push(folder);
            }
        }
    }
    folders.iter().map(definition::read).collect()
}

impl DelegateFactory for FileProvider {
    fn provider_type(&self) -> &str {
        &self.provider_type
    }

    fn kubernetes_versions(&self) -> VersionReq {
        self.kubernetes_versions.clone()
    }

    fn init<'a>(
        &'a self,
        input: &'a Input,
    ) -> Result<Box<dyn WorkerDelegate + 'a>, crate::delegate::Error> {
        Ok(Box::new(delegate::Delegate::new(self, input)?))
    }

    /// The first match alone: a code too many may stop Gardener's retries.
    fn error_codes(&self, message: &str) -> Vec<ErrorCode> {
        let mut rules = self.error_codes.iter();
        let found = rules.find(|(_, pattern)| pattern.is_match(message));
        found.map(|(code, _)| *code).into_iter().collect()
    }
}
