//! Refusing a pool with which no instance could start.
//!
//! MCM's driver checks a class before it deletes a machine too, so a class that it refuses would
//! also trap the machines that exist. What only Gardener's admission refuses is in `advice`.

use super::config::WorkerConfig;
use super::disks::{self, INTERFACES, SCRATCH};
use crate::api::Pool;
use crate::delegate::Error;

pub(super) fn check(pool: &Pool, config: &WorkerConfig) -> Result<(), Error> {
    if let Some(gpu) = &config.gpu {
        if gpu.accelerator_type.is_empty() {
            let problem = "is missing; name one, such as nvidia-tesla-t4";
            return refuse("gpu.acceleratorType", problem);
        }
        if gpu.count < 1 {
            let problem = format!("is {}; write 1 or more, or remove gpu", gpu.count);
            return refuse("gpu.count", &problem);
        }
    }
    if let Some(encryption) = config.encryption() {
        let key = encryption.kms_key_name.as_deref().unwrap_or_default();
        if key.trim().is_empty() {
            let problem = "is missing; name a Cloud KMS key, or remove encryption to use Google's";
            return refuse("volume.encryption.kmsKeyName", problem);
        }
        let account = encryption.kms_key_service_account.as_deref();
        if account.is_some_and(|account| !account.is_empty() && account.trim().is_empty()) {
            let problem = "is blank; write an account's address, or remove the field";
            return refuse("volume.encryption.kmsKeyServiceAccount", problem);
        }
    }
    if (config.service_account.as_ref()).is_some_and(|account| account.email.is_empty()) {
        let problem = "is missing; write the account's address, or remove serviceAccount";
        return refuse("serviceAccount.email", problem);
    }
    if disks::has_scratch(pool) && !config.interface().is_some_and(|i| INTERFACES.contains(&i)) {
        let given = config.interface();
        let problem = given.map_or("is missing".into(), |i| format!("{i:?} is not allowed"));
        let cure = INTERFACES.join(" or ");
        let problem = format!("{problem} with a {SCRATCH} volume; write {cure}");
        return refuse("volume.interface", &problem);
    }
    Ok(())
}

fn refuse(field: &str, problem_and_cure: &str) -> Result<(), Error> {
    let field = format!("providerConfig.{field}");
    Err(Error::field(field, problem_and_cure))
}
