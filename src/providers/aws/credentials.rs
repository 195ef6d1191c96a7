//! Whether MCM's driver can sign in with the Worker's Secret.

use crate::delegate::{Error, Input, Removal};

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

/// MCM drains a node before it calls EC2. Without credentials the pods would be gone, and the
/// instance neither terminated nor replaced.
pub(super) fn veto_removal(input: &Input, removal: Removal<'_>) -> Result<(), Error> {
    match (removal.provider_id, check(input)) {
        (Some(instance), Err(error)) => Err(Error::new(format!(
            "{instance} would be drained, and then neither terminated nor replaced: {error}"
        ))),
        _ => Ok(()),
    }
}
