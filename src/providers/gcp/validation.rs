//! Refusing a pool with which no instance could start.
//!
//! MCM's driver checks a class before it deletes a machine too, so a class that it refuses would
//! also trap the machines that exist. What only Gardener's admission refuses is in `advice`.

use super::config::WorkerConfig;
use super::disks::{self, INTERFACES, SCRATCH};
use crate::api::Pool;
use crate::delegate::{ConfigFindings, Error, checked_worker_config};

pub(super) fn worker_config(pool: &Pool) -> Result<WorkerConfig, Error> {
    checked_worker_config("gcp", pool, |config| check(pool, config))
}

fn check(pool: &Pool, config: &WorkerConfig) -> Result<(), Error> {
    let mut found = ConfigFindings::default();
    if let Some(gpu) = &config.gpu {
        if gpu.accelerator_type.is_empty() {
            let cure = "name one, such as nvidia-tesla-t4";
            found.add("gpu.acceleratorType", "is missing", cure);
        }
        if gpu.count < 1 {
            let problem = format!("is {}", gpu.count);
            found.add("gpu.count", problem, "write 1 or more, or remove gpu");
        }
    }
    if let Some(encryption) = config.encryption() {
        let key = encryption.kms_key_name.as_deref().unwrap_or_default();
        if key.trim().is_empty() {
            let cure = "name a Cloud KMS key, or remove encryption to use Google's";
            found.add("volume.encryption.kmsKeyName", "is missing", cure);
        }
        let account = encryption.kms_key_service_account.as_deref();
        if account.is_some_and(|account| !account.is_empty() && account.trim().is_empty()) {
            let cure = "write an account's address, or remove the field";
            found.add("volume.encryption.kmsKeyServiceAccount", "is blank", cure);
        }
    }
    if (config.service_account.as_ref()).is_some_and(|account| account.email.is_empty()) {
        let cure = "write the account's address, or remove serviceAccount";
        found.add("serviceAccount.email", "is missing", cure);
    }
    if disks::has_scratch(pool) && !config.interface().is_some_and(|i| INTERFACES.contains(&i)) {
        let given = config.interface();
        let problem = given.map_or("is missing".into(), |i| format!("{i:?} is not allowed"));
        let problem = format!("{problem} with a {SCRATCH} volume");
        let cure = format!("write {}", INTERFACES.join(" or "));
        found.add("volume.interface", problem, cure);
    }
    found.into_result()
}
