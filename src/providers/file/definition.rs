//! Reads `provider.yaml` and checks all that it names, so that a mistake stops the program's start.

use std::collections::BTreeMap;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::addons::AddonSource;
use super::context::Scope;
use super::error::Error;
use super::folder::Folder;
use super::hash_inputs::HashInput;
use super::provider::FileProvider;
use super::reader::Reader;
use super::template::{Data, Template};
use crate::api::{ErrorCode, Labels, nullable};
use crate::chart::merge_values;
use crate::delegate::{VersionReq, unknown_name};
use crate::net::is_dns_label;

const CODES: [ErrorCode; 9] = [
    ErrorCode::Unauthenticated,
    ErrorCode::Unauthorized,
    ErrorCode::QuotaExceeded,
    ErrorCode::RateLimitsExceeded,
    ErrorCode::Dependencies,
    ErrorCode::RetryableDependencies,
    ErrorCode::ResourcesDepleted,
    ErrorCode::ConfigurationProblem,
    ErrorCode::RetryableConfigurationProblem,
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Definition {
    #[serde(rename = "type")]
    provider_type: String,
    kubernetes_versions: Option<String>,
    #[serde(default, deserialize_with = "nullable")]
    machine_class: Class,
    #[serde(default, deserialize_with = "nullable")]
    images: Images,
    /// Null is refused here, because a value that is left empty by mistake would rename every
    /// deployment.
    #[serde(default, deserialize_with = "text")]
    deployment_name: Option<String>,
    #[serde(default, deserialize_with = "nullable")]
    hash_inputs: Vec<Value>,
    #[serde(default, deserialize_with = "nullable")]
    zones_from_region: bool,
    max_user_data_bytes: Option<usize>,
    #[serde(default, deserialize_with = "nullable")]
    node_labels: Labels,
    pool_config_fields: Option<Vec<String>>,
    #[serde(default, deserialize_with = "nullable")]
    credentials: BTreeMap<String, Value>,
    #[serde(default, deserialize_with = "nullable")]
    error_codes: Vec<CodeRule>,
    mcm: Mcm,
    #[serde(default, deserialize_with = "nullable")]
    addons: Vec<super::addons::Entry>,
}

fn text<'de, D: serde::Deserializer<'de>>(source: D) -> Result<Option<String>, D::Error> {
    String::deserialize(source).map(Some)
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Class {
    provider: Option<String>,
    provider_spec: Option<String>,
    #[serde(deserialize_with = "nullable")]
    labels: Labels,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Images {
    multi_arch: bool,
    default: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CodeRule {
    code: String,
    pattern: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Mcm {
    sidecar: Sidecar,
    #[serde(default, deserialize_with = "nullable")]
    seed_values: Map<String, Value>,
    #[serde(default, deserialize_with = "nullable")]
    shoot_values: Map<String, Value>,
}

/// The `sidecar` of the seed chart's values.
#[derive(Deserialize, serde::Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Sidecar {
    image: String,
    command: Option<Vec<String>>,
    extra_args: Option<Vec<String>>,
    env: Option<Vec<Map<String, Value>>>,
    port: Option<u16>,
    resources: Option<Map<String, Value>>,
}

pub(super) fn read(folder: &Folder) -> Result<FileProvider, Error> {
    let reader = Reader::new(folder)?;
    let definition: Definition = reader.decode()?;
    let class = definition.machine_class;
    let provider_type = reader.provider_type(definition.provider_type)?;
    let spec = class.provider_spec.as_deref();
    let spec = folder.read(
        spec.unwrap_or("providerSpec.yaml.hbs"),
        &reader.place("machineClass.providerSpec"),
    )?;
    let addons = definition.addons.into_iter().enumerate();
    let addons = addons.map(|(index, entry)| AddonSource::read(&reader, index, entry));
    let config_fields = definition.pool_config_fields.as_deref();
    let hash_inputs = definition.hash_inputs.iter().enumerate();
    let hash_inputs =
        hash_inputs.map(|(index, entry)| HashInput::read(&reader, index, entry, config_fields));
    Ok(FileProvider {
        origin: reader.place("type"),
        kubernetes_versions: reader.versions(definition.kubernetes_versions.as_deref())?,
        driver: class.provider.unwrap_or_else(|| provider_type.clone()),
        provider_spec: Template::file(&spec, Scope::Zone)?,
        class_labels: reader.data("machineClass.labels", &json!(class.labels), Scope::Zone)?,
        node_labels: reader.data("nodeLabels", &json!(definition.node_labels), Scope::Zone)?,
        deployment_name: (definition.deployment_name)
            .map(|text| Template::inline(&text, reader.place("deploymentName"), Scope::Zone))
            .transpose()?,
        multi_arch: definition.images.multi_arch,
        default_image: (definition.images.default)
            .map(|image| reader.data("images.default", &image.into(), Scope::Pool))
            .transpose()?,
        hash_inputs: hash_inputs.collect::<Result<_, _>>()?,
        zones_from_region: definition.zones_from_region,
        max_user_data: definition.max_user_data_bytes.unwrap_or(usize::MAX),
        pool_config_fields: definition.pool_config_fields,
        credentials: reader.credentials(definition.credentials)?,
        error_codes: reader.error_codes(&definition.error_codes)?,
        seed_values: reader.seed_values(&definition.mcm)?,
        shoot_values: reader.data(
            "mcm.shootValues",
            &definition.mcm.shoot_values.into(),
            Scope::Worker,
        )?,
        addons: addons.collect::<Result<_, _>>()?,
        provider_type,
    })
}

impl Reader<'_> {
    /// Checks the provider's type, which becomes part of container names and of an API group.
    fn provider_type(&self, name: String) -> Result<String, Error> {
        if is_dns_label(&name, 27) {
            return Ok(name);
        }
        let cure = "use 1 to 27 lower-case letters, digits and inner '-'";
        Err(self.refuse("type", format!("{name:?} is not a name"), cure))
    }

    fn versions(&self, range: Option<&str>) -> Result<VersionReq, Error> {
        let Some(range) = range else {
            return Ok(VersionReq::STAR);
        };
        // To Cargo's parser a bare `1.30` means every version from 1.30 on.
        let bare = |part: &str| {
            part.trim().starts_with(|c: char| c.is_ascii_digit()) && !part.contains(['*', 'x'])
        };
        match VersionReq::parse(range) {
            Ok(parsed) if !range.split(',').any(bare) => Ok(parsed),
            _ => {
                let problem = format!("{range:?} is not a range");
                let cure = "write one such as \">=1.30, <1.35\"";
                Err(self.refuse("kubernetesVersions", problem, cure))
            }
        }
    }

    fn credentials(
        &self,
        keys: BTreeMap<String, Value>,
    ) -> Result<Vec<(String, Vec<String>)>, Error> {
        let entry = |(key, from): (String, Value)| {
            let path = format!("credentials.{key}");
            let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
            if key == "userData" || key.is_empty() || !key.chars().all(allowed) {
                let cure = "use letters, digits, '-', '_' and '.', and not userData";
                return Err(self.refuse(&path, "cannot be a key of the Secret", cure));
            }
            let from = if from.is_array() { from } else { json!([from]) };
            let from = Vec::<String>::deserialize(from).unwrap_or_default();
            if from.is_empty() {
                let cure = "write a key of the Worker's Secret, or a list of them";
                return Err(self.refuse(&path, "names no key", cure));
            }
            Ok((key, from))
        };
        keys.into_iter().map(entry).collect()
    }

    fn error_codes(&self, rules: &[CodeRule]) -> Result<Vec<(ErrorCode, Regex)>, Error> {
        let rule = |(index, rule): (usize, &CodeRule)| {
            let code = CODES.into_iter().find(|code| code.as_str() == rule.code);
            let code = code.ok_or_else(|| {
                let problem = unknown_name("code", &rule.code, &CODES.map(ErrorCode::as_str));
                self.error(&format!("errorCodes[{index}].code"), problem)
            })?;
            let path = format!("errorCodes[{index}].pattern");
            let pattern = Regex::new(&rule.pattern).map_err(|error| {
                let error = error.to_string();
                let reason = error.lines().last().unwrap_or_default();
                let reason = reason.trim_start_matches("error: ");
                self.refuse(&path, reason, "write a regular expression")
            })?;
            if pattern.is_match("") {
                return Err(self.refuse(&path, "matches an empty message", "narrow it"));
            }
            Ok((code, pattern))
        };
        rules.iter().enumerate().map(rule).collect()
    }

    fn seed_values(&self, mcm: &Mcm) -> Result<Data, Error> {
        if mcm.sidecar.image.is_empty() {
            return Err(self.refuse("mcm.sidecar.image", "is empty", "name the driver's image"));
        }
        let mut sidecar = json!(mcm.sidecar);
        crate::delegate::drop_nulls(&mut sidecar);
        let mut values = Value::from(mcm.seed_values.clone());
        merge_values(&mut values, json!({"sidecar": sidecar}));
        let place = |path: &str| {
            if path.starts_with(".sidecar") {
                self.place(&format!("mcm{path}"))
            } else {
                self.place(&format!("mcm.seedValues{path}"))
            }
        };
        Data::new(&values, "", &place, Scope::Worker)
    }
}
