//! Refusing a pool with which no instance could start.
//!
//! MCM's driver checks a class before it deletes a machine too, so a class that it refuses would
//! also trap the machines that exist. What only Gardener's admission refuses is in `advice`.

use super::config::WorkerConfig;
use super::disks::{self, INTERFACES, SCRATCH};
use crate::api::Pool;
use crate::delegate::{Error, checked_worker_config};

pub(super) fn worker_config(pool: &Pool) -> Result<WorkerConfig, Error> {
    checked_worker_config("gcp", pool, |config| check(pool, config))
}

fn check(pool: &Pool, config: &WorkerConfig) -> Result<(), Error> {
    let mut errors = Vec::new();
    let mut refuse = |field: &str, problem: &str, cure: &str| {
        errors.push(Error::field(format!("providerConfig.{field}"), problem).cure(cure));
    };
    if let Some(gpu) = &config.gpu {
        if gpu.accelerator_type.is_empty() {
            let cure = "name one, such as nvidia-tesla-t4";
            refuse("gpu.acceleratorType", "is missing", cure);
        }
        if gpu.count < 1 {
            let problem = format!("is {}", gpu.count);
            refuse("gpu.count", &problem, "write 1 or more, or remove gpu");
        }
    }
    if let Some(encryption) = config.encryption() {
        let key = encryption.kms_key_name.as_deref().unwrap_or_default();
        if key.trim().is_empty() {
            let cure = "name a Cloud KMS key, or remove encryption to use Google's";
            refuse("volume.encryption.kmsKeyName", "is missing", cure);
        }
        let account = encryption.kms_key_service_account.as_deref();
        if account.is_some_and(|account| !account.is_empty() && account.trim().is_empty()) {
            let cure = "write an account's address, or remove the field";
            refuse("volume.encryption.kmsKeyServiceAccount", "is blank", cure);
        }
    }
    if (config.service_account.as_ref()).is_some_and(|account| account.email.is_empty()) {
        let cure = "write the account's address, or remove serviceAccount";
        refuse("serviceAccount.email", "is missing", cure);
    }
    if disks::has_scratch(pool) && !config.interface().is_some_and(|i| INTERFACES.contains(&i)) {
        let given = config.interface();
        let problem = given.map_or("is missing".into(), |i| format!("{i:?} is not allowed"));
        let problem = format!("{problem} with a {SCRATCH} volume");
        let cure = format!("write {}", INTERFACES.join(" or "));
        refuse("volume.interface", &problem, &cure);
    }
    Error::merge(errors).map_or(Ok(()), Err)
}
