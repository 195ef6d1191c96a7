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
mod error;
mod folder;
mod reader;
mod template;

use std::path::Path;

use regex::Regex;

use crate::api::ErrorCode;
use crate::delegate::{DelegateFactory, Input, Read, VersionReq, WorkerDelegate};
use addons::AddonSource;
pub(crate) use error::{Error, Place};
use folder::Folder;
use template::{Data, Template};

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
    /// Each expression, with the field name by which `plan` explains a roll.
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

impl FileProvider {
    /// Returns the paths in the context that the provider's templates read.
    fn reads(&self) -> Vec<Read> {
        let hashed = self.hash_inputs.iter().map(|(_, template)| template);
        let templates = hashed
            .chain(&self.deployment_name)
            .chain([&self.provider_spec]);
        let data = [
            &self.class_labels,
            &self.node_labels,
            &self.seed_values,
            &self.shoot_values,
        ];
        let node_template = Read {
            path: ["pool", "providerConfig", "nodeTemplate"]
                .map(Into::into)
                .to_vec(),
            whole: true,
        };
        (templates.flat_map(Template::reads))
            .chain(
                data.into_iter()
                    .chain(&self.default_image)
                    .flat_map(Data::reads),
            )
            .chain(self.addons.iter().flat_map(AddonSource::reads))
            .chain([node_template])
            .collect()
    }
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

    /// Returns only the first match, because a wrong code may stop Gardener's retries.
    fn error_codes(&self, message: &str) -> Vec<ErrorCode> {
        let mut rules = self.error_codes.iter();
        let found = rules.find(|(_, pattern)| pattern.is_match(message));
        found.map(|(code, _)| *code).into_iter().collect()
    }
}
