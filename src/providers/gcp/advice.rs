//! Warning of what Gardener's admission webhook or Compute Engine would refuse.
//!
//! None of it stops a pool. The Go controller accepts it all, and a live Worker may be older than
//! the webhook's rules, so a refusal here could halt a pool at its take-over.

use std::fmt::Display;

use regex::Regex;

use super::config::{DiskSettings, WorkerConfig};
use super::disks::{self, INTERFACES, SCRATCH};
use super::labels;
use crate::api::Pool;
use crate::delegate::{Error, Input};

/// The webhook's pattern for a text, and an example of it.
struct Form(&'static str, &'static str);

const ACCELERATOR: Form = Form("[a-z0-9-]+", "nvidia-tesla-t4");
const CPU_PLATFORM: Form = Form(r"[A-Za-z0-9 \t\n\f\r]+", "Intel Ice Lake");
const IMAGE: Form = Form("[a-z0-9/-]+", "projects/P/global/images/NAME");
const KEY: Form = Form(
    "[a-zA-Z0-9_/-]+",
    "projects/P/locations/L/keyRings/R/cryptoKeys/K",
);
const ACCOUNT: Form = Form(
    r"[a-zA-Z0-9_.-]+@[a-zA-Z0-9.-]+\.gserviceaccount\.com",
    "NAME@PROJECT.iam.gserviceaccount.com",
);
const SCOPE: Form = Form(
    r"https://www\.googleapis\.com/[a-z0-9./_-]+",
    "https://www.googleapis.com/auth/cloud-platform",
);
const MAX_LENGTH: usize = 250;
const MAX_LABELS: usize = 64;

pub(super) fn of(input: &Input, pool: &Pool, config: &WorkerConfig) -> Vec<Error> {
    let mut advice = Advice::default();
    advice.disk_types(pool, config);
    advice.disk_settings(pool, config);
    advice.texts(config);
    advice.capacities(config);
    advice.labels(input, pool);
    advice.0
}

#[derive(Default)]
struct Advice(Vec<Error>);

impl Advice {
    fn refused(&mut self, field: impl Display, problem: impl Display, cure: impl Display) {
        let text = format!("{problem}, which Gardener refuses in a Shoot");
        self.0.push(Error::field(field, text).cure(cure));
    }

    fn disk_types(&mut self, pool: &Pool, config: &WorkerConfig) {
        let boot = pool.volume.iter().map(|v| ("volume".into(), &v.type_));
        let data = pool.data_volumes.iter().enumerate();
        let data = data.map(|(index, v)| (format!("dataVolumes[{index}]"), &v.type_));
        for (field, _) in boot.chain(data).filter(|(_, type_)| type_.is_none()) {
            let cure = "name one, such as pd-balanced";
            self.refused(format!("{field}.type"), "is missing", cure);
        }
        if let Some(interface) = config.interface() {
            let field = "providerConfig.volume.interface";
            let mut types = pool.data_volumes.iter().filter_map(|v| v.type_.as_ref());
            if !INTERFACES.contains(&interface) {
                let cure = format!("write {}", INTERFACES.join(" or "));
                self.refused(field, format!("is {interface:?}"), cure);
            } else if let Some(other) = types.find(|type_| *type_ != SCRATCH) {
                let cure = format!("keep {SCRATCH} volumes and others in separate pools");
                self.refused(field, format!("is set beside a {other} volume"), cure);
            }
        }
        if config.encryption().is_some() && disks::has_scratch(pool) {
            self.refused(
                "providerConfig.volume.encryption",
                format!("is set beside a {SCRATCH} volume"),
                "remove one of them, since local SSDs take only Google's keys",
            );
        }
    }

    fn disk_settings(&mut self, pool: &Pool, config: &WorkerConfig) {
        if let Some((volume, settings)) = pool.volume.as_ref().zip(config.boot_volume.as_ref()) {
            self.speeds("providerConfig.bootVolume", volume.type_.as_ref(), settings);
        }
        for (index, extra) in config.data_volumes.iter().enumerate() {
            let (field, name) = (format!("providerConfig.dataVolumes[{index}]"), &extra.name);
            let mut earlier = config.data_volumes.iter().take(index);
            let Some(volume) = pool.data_volumes.iter().find(|v| v.name == *name) else {
                let problem = format!("{name:?} is none of the pool's dataVolumes");
                self.refused(format!("{field}.name"), problem, "correct or remove it");
                continue;
            };
            if earlier.any(|other| other.name == *name) {
                let problem = format!("{name:?} occurs twice");
                self.refused(format!("{field}.name"), problem, "merge the entries");
            } else {
                self.speeds(&field, volume.type_.as_ref(), &extra.settings());
            }
        }
    }

    fn speeds(&mut self, field: &str, type_: Option<&String>, settings: &DiskSettings) {
        let Some(type_) = type_ else { return };
        for (name, types) in disks::ignored_speeds(Some(type_), settings) {
            let problem = format!("is set for a {type_} disk and so has no effect");
            let cure = format!("remove it, or choose {types}");
            self.refused(format!("{field}.{name}"), problem, cure);
        }
    }

    fn texts(&mut self, config: &WorkerConfig) {
        let accelerator = config.gpu.as_ref().map(|gpu| &gpu.accelerator_type);
        self.text("gpu.acceleratorType", accelerator, &ACCELERATOR);
        let platform = config.min_cpu_platform.as_ref();
        self.text("minCpuPlatform", platform, &CPU_PLATFORM);
        for (index, volume) in config.data_volumes.iter().enumerate() {
            let field = format!("dataVolumes[{index}].sourceImage");
            self.text(&field, volume.source_image.as_ref(), &IMAGE);
        }
        if let Some(encryption) = config.encryption() {
            let key = encryption.kms_key_name.as_ref();
            self.text("volume.encryption.kmsKeyName", key, &KEY);
            let account = encryption.kms_key_service_account.as_ref();
            self.text("volume.encryption.kmsKeyServiceAccount", account, &ACCOUNT);
        }
        let Some(account) = &config.service_account else {
            return;
        };
        self.text("serviceAccount.email", Some(&account.email), &ACCOUNT);
        let (field, scopes) = ("serviceAccount.scopes", account.scopes());
        if scopes.is_empty() {
            let cure = format!("add one, such as {}", SCOPE.1);
            self.refused(format!("providerConfig.{field}"), "is empty", cure);
        }
        for (index, scope) in scopes.iter().enumerate() {
            let field = format!("{field}[{index}]");
            self.text(&field, Some(scope), &SCOPE);
            if scopes.iter().take(index).any(|other| other == scope) {
                let problem = format!("{scope:?} occurs twice");
                self.refused(format!("providerConfig.{field}"), problem, "remove it");
            }
        }
    }

    fn text(&mut self, field: &str, text: Option<&String>, Form(pattern, example): &Form) {
        let Some(text) = text else { return };
        let fits = Regex::new(&format!("^{pattern}$")).is_ok_and(|form| form.is_match(text));
        if !fits || text.len() > MAX_LENGTH {
            self.refused(
                format!("providerConfig.{field}"),
                format!("{text:?} is malformed"),
                format!("write up to {MAX_LENGTH} characters in the form {example}"),
            );
        }
    }

    fn capacities(&mut self, config: &WorkerConfig) {
        let Some(template) = &config.node_template else {
            return;
        };
        let field = |list, name| format!("providerConfig.nodeTemplate.{list}.{name}");
        for name in ["cpu", "gpu", "memory"] {
            let amount = template.capacity.get(name);
            if amount.is_some_and(|amount| amount.value().is_ok_and(|value| value < 0)) {
                self.refused(field("capacity", name), "is negative", "write 0 or more");
            }
        }
        for (name, amount) in &template.virtual_capacity {
            let Ok(amount) = amount.canonical() else {
                continue;
            };
            // The canonical form of a fraction has a unit below one, or a negative exponent.
            let text = amount.to_string();
            if text.contains(['-', '.']) || text.ends_with(['m', 'u', 'n']) {
                let cure = "write a whole number, 0 or more";
                self.refused(field("virtualCapacity", name), format!("is {text}"), cure);
            }
        }
    }

    fn labels(&mut self, input: &Input, pool: &Pool) {
        let mut say = |problem: String, cure: &str| {
            self.0.push(Error::field("labels", problem).cure(cure));
        };
        let count = labels::of_instance(input, pool).len();
        if count > MAX_LABELS {
            let problem = format!(
                "make {count} labels of an instance, and Compute Engine takes {MAX_LABELS}"
            );
            say(problem, "remove some");
        }
        let mut seen = std::collections::BTreeMap::new();
        for given in pool.labels.keys() {
            let key = labels::key(given);
            if key.starts_with('-') {
                let problem = format!("{given:?} becomes {key:?}, which Compute Engine refuses");
                say(problem, "start it with a letter");
            } else if let Some(other) = seen.insert(key.clone(), given).filter(|_| !key.is_empty())
            {
                let both = format!("{other:?} and {given:?} both become {key:?}");
                say(
                    format!("{both} on an instance, where the latter wins"),
                    "rename one",
                );
            }
        }
    }
}
