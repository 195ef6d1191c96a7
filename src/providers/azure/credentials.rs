//! The keys in the Worker's Secret.

use serde::Deserialize;

use crate::delegate::{Error, Input};

/// A key of the Secret, and the other name that MCM's driver accepts for it.
type Key = [&'static str; 2];
const SUBSCRIPTION: Key = ["subscriptionID", "azureSubscriptionId"];
const TENANT: Key = ["tenantID", "azureTenantId"];
const CLIENT: Key = ["clientID", "azureClientId"];
const SECRET: Key = ["clientSecret", "azureClientSecret"];
const TOKEN_FILE: &str = "workloadIdentityTokenFile";

/// What the hooks sign in with. It has no `Debug`, so that it cannot reach a log.
pub(super) struct Credentials {
    pub(super) subscription: String,
    pub(super) tenant: String,
    pub(super) client: String,
    pub(super) proof: Proof,
}

pub(super) enum Proof {
    ClientSecret(String),
    /// The token of a workload identity, which gardenlet renews in the Secret.
    Assertion(String),
}

/// The key `config`, from which Gardener's webhook for Azure copies the IDs to their own keys.
#[derive(Default, Deserialize)]
struct WorkloadIdentityConfig {
    #[serde(rename = "subscriptionID")]
    subscription: Option<String>,
    #[serde(rename = "tenantID")]
    tenant: Option<String>,
    #[serde(rename = "clientID")]
    client: Option<String>,
}

impl Credentials {
    pub(super) fn of(input: &Input) -> Result<Self, Error> {
        let (proof, config) = match text(input, "token") {
            Ok(token) => (Proof::Assertion(token), workload_identity(input)),
            Err(_) => (Proof::ClientSecret(either(input, SECRET)?), None),
        };
        let config = config.unwrap_or_default();
        let id = |key: Key, fallback: Option<String>| {
            let id = either(input, key).or_else(|error| fallback.ok_or(error))?;
            // It becomes part of an address. A tenant may also be named by its domain.
            let plain = |c: char| c.is_ascii_alphanumeric();
            if id.starts_with(plain) && id.chars().all(|c| plain(c) || "-._".contains(c)) {
                return Ok(id);
            }
            let problem = format!("key {:?} of its Secret is not an ID", key[0]);
            Err(Error::field("spec.secretRef", problem).cure("give a GUID"))
        };
        Ok(Self {
            subscription: id(SUBSCRIPTION, config.subscription)?,
            tenant: id(TENANT, config.tenant)?,
            client: id(CLIENT, config.client)?,
            proof,
        })
    }
}

fn workload_identity(input: &Input) -> Option<WorkloadIdentityConfig> {
    serde_saphyr::from_str(&text(input, "config").ok()?).ok()
}

/// Returns a key's value without surrounding white space, which the driver ignores too.
fn text(input: &Input, key: &str) -> Result<String, Error> {
    let value = input.credential(key)?.expose();
    Ok(String::from_utf8_lossy(value).trim().into())
}

fn either(input: &Input, [usual, other]: Key) -> Result<String, Error> {
    text(input, usual).or_else(|error| text(input, other).map_err(|_| error))
}

/// Whether MCM's driver can sign in. It reads a workload identity's token from a file.
pub(super) fn check_for_driver(input: &Input) -> Result<(), Error> {
    for key in [SUBSCRIPTION, TENANT, CLIENT] {
        either(input, key)?;
    }
    match (either(input, SECRET), text(input, TOKEN_FILE)) {
        (Ok(_), Ok(_)) => Err(Error::field(
            "spec.secretRef",
            format!("its Secret has both {} and {TOKEN_FILE}", SECRET[0]),
        )
        .cure("keep one")),
        (Err(_), Err(error)) if input.credential("token").is_ok() => Err(error),
        (Err(error), Err(_)) => Err(error),
        _ => Ok(()),
    }
}
