//! The keys in the Worker's Secret.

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

/// What we sign in with. It has no `Debug`, so that it cannot reach a log.
pub(super) enum Proof {
    Key {
        id: String,
        secret: String,
    },
    /// The token of a workload identity. The file that the driver reads it from is in MCM's pod.
    WebIdentity {
        role: String,
        token: String,
    },
}

impl Proof {
    pub(super) fn of(input: &Input) -> Result<Self, Error> {
        let text = |key: &str| {
            let value = input.credential(key)?.expose();
            Ok::<String, Error>(String::from_utf8_lossy(value).trim().into())
        };
        let [usual, other, [role, _]] = KEYS;
        if let Ok(role) = text(role) {
            let token = text("token")?;
            return Ok(Self::WebIdentity { role, token });
        }
        let key = |[id, secret]: [&str; 2]| {
            let (id, secret) = (text(id)?, text(secret)?);
            Ok::<_, Error>(Self::Key { id, secret })
        };
        key(usual).or_else(|error| key(other).map_err(|_| error))
    }
}
