//! Whether MCM's driver can sign in with the Worker's Secret.

use crate::delegate::{Error, Input};

/// The driver takes any one of these pairs.
const KEYS: [[&str; 2]; 3] = [
    ["accessKeyID", "secretAccessKey"],
    ["providerAccessKeyId", "providerSecretAccessKey"],
    ["roleARN", "workloadIdentityTokenFile"],
];

pub(super) fn check(input: &Input) -> Result<(), Error> {
    let complete = |keys: &[&str; 2]| {
        keys.iter()
            .try_for_each(|key| input.credential(key).map(drop))
    };
    if KEYS.iter().any(|keys| complete(keys).is_ok()) {
        return Ok(());
    }
    complete(&KEYS[0])
}
