//! A provider as its files define it, parsed and checked.

use regex::Regex;

use super::addons::AddonSource;
use super::error::Place;
use super::hash_inputs::HashInput;
use super::template::{Data, Template};
use crate::api::ErrorCode;
use crate::delegate::{Read, VersionReq};

pub(crate) struct FileProvider {
    /// Where its type is given.
    pub(crate) origin: Place,
    pub(super) provider_type: String,
    pub(super) kubernetes_versions: VersionReq,
    pub(super) driver: String,
    pub(super) provider_spec: Template,
    pub(super) class_labels: Data,
    pub(super) node_labels: Data,
    pub(super) deployment_name: Option<Template>,
    pub(super) multi_arch: bool,
    pub(super) default_image: Option<Data>,
    pub(super) hash_inputs: Vec<HashInput>,
    /// Whether a pool without zones gets those of its region.
    pub(super) zones_from_region: bool,
    pub(super) max_user_data: usize,
    pub(super) pool_config_fields: Option<Vec<String>>,
    /// A key of the class Secret, and the keys of the Worker's Secret that may supply it.
    pub(super) credentials: Vec<(String, Vec<String>)>,
    pub(super) error_codes: Vec<(ErrorCode, Regex)>,
    pub(super) seed_values: Data,
    pub(super) shoot_values: Data,
    pub(super) addons: Vec<AddonSource>,
}

impl FileProvider {
    /// Returns the paths in the context that the provider's templates read.
    pub(super) fn reads(&self) -> Vec<Read> {
        let hashed = self.hash_inputs.iter().map(|input| &input.template);
        let templates = hashed
            .chain(&self.deployment_name)
            .chain([&self.provider_spec]);
        let data = [
            &self.class_labels,
            &self.node_labels,
            &self.seed_values,
            &self.shoot_values,
        ];
        let data = data.into_iter().chain(&self.default_image);
        let path = ["pool", "providerConfig", "nodeTemplate"];
        let path = path.map(Into::into).to_vec();
        (templates.flat_map(Template::reads))
            .chain(data.flat_map(Data::reads))
            .chain(self.addons.iter().flat_map(AddonSource::reads))
            .chain([Read { path, whole: true }])
            .collect()
    }
}
