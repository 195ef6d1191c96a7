//! The scale sets in the Worker's status, and the names of new ones.

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::api::Pool;
use crate::delegate::{Error, HashItem, Input, Outcome};
use crate::providers::azure::profile;

const KEY: &str = "vmoDependencies";
const FIELD: &str = "status.providerStatus.vmoDependencies";
/// The most fault domains to try when reading a name. Azure has three.
const MAX_FAULT_DOMAINS: u64 = 16;

/// A scale set in the Worker's status. Go decodes this strictly, so it can have no further field.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    pub(super) pool_name: String,
    pub(super) id: String,
    pub(super) name: String,
}

pub(super) fn read(input: &Input) -> Result<Vec<Entry>, Error> {
    input.saved(KEY)
}

pub(super) fn write(outcome: Outcome, entries: &[Entry]) -> Outcome {
    outcome.save(KEY, json!(Some(entries).filter(|list| !list.is_empty())))
}

/// Returns the name for a new set.
///
/// Go ends the name with eight random characters. Ours follow from what the set is made for, so a
/// repeated request can make no second set, and the name tells `plan` when the set is outdated.
pub(super) fn name_for(input: &Input, pool: &str, fault_domains: u64) -> String {
    let digest = Sha256::digest(format!("{}/{pool}/{fault_domains}", input.technical_id()));
    format!("vmo-{pool}-{}", hex::encode(&digest[..4]))
}

impl Entry {
    /// Turns this into the entry of a set that its pool has left. No pool has such a name, so
    /// `clean_up` deletes the set once nothing uses it.
    pub(super) fn into_replaced(mut self) -> Self {
        self.pool_name.push_str("/replaced");
        self
    }

    /// Returns the set's number of fault domains, or `None` if its name does not show it.
    pub(super) fn fault_domains(&self, input: &Input) -> Option<u64> {
        (0..=MAX_FAULT_DOMAINS).find(|count| name_for(input, &self.pool_name, *count) == self.name)
    }

    /// Whether the name shows that the CloudProfile now asks for another set.
    pub(super) fn is_outdated(&self, input: &Input) -> bool {
        let counts = self.fault_domains(input).zip(profile::fault_domains(input));
        counts.is_some_and(|(has, wanted)| has != wanted)
    }
}

/// The number of fault domains for a new set.
pub(super) fn wanted_fault_domains(input: &Input) -> Result<u64, Error> {
    profile::fault_domains(input).ok_or_else(|| {
        let region = &input.worker.spec.region;
        Error::field(
            "the CloudProfile's providerConfig.countFaultDomains",
            format!("has no count for region {region}, which a pool without zones needs"),
        )
        .cure("add one")
    })
}

/// The pool's set, unless the hook has yet to make or replace it.
fn current(input: &Input, pool: &Pool) -> Result<Option<Entry>, Error> {
    let mut own = read(input)?;
    own.retain(|entry| entry.pool_name == pool.name);
    if own.len() > 1 {
        return Err(Error::field(FIELD, "lists two scale sets for the pool").cure("keep one"));
    }
    Ok(own.pop().filter(|entry| !entry.is_outdated(input)))
}

pub(in crate::providers::azure) fn hash_item(
    input: &Input,
    pool: &Pool,
) -> Result<HashItem, Error> {
    let field = "scaleSet";
    if let Some(entry) = current(input, pool)? {
        return Ok(HashItem::new(field, entry.name));
    }
    let what = format!(
        "a scale set with {} fault domains",
        wanted_fault_domains(input)?
    );
    Ok(HashItem::not_yet_known(field, what))
}

pub(in crate::providers::azure) fn id(input: &Input, pool: &Pool) -> Result<String, Error> {
    Ok(current(input, pool)?.map_or_else(|| "(not yet known)".into(), |entry| entry.id))
}
