//! Reading what the Infrastructure controller has created for the shoot.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Error, Input, decode_lenient};
use crate::api::json::items;

const FIELD: &str = "spec.infrastructureProviderStatus";

/// The Worker's `infrastructureProviderStatus`, read by paths such as `vpc.subnets`.
#[derive(Clone, Copy, Debug)]
pub struct Infrastructure<'a>(&'a Value);

impl Input {
    /// The provider's status of the Infrastructure.
    pub fn infrastructure(&self) -> Result<Infrastructure<'_>, Error> {
        let status = self.worker.spec.infrastructure_provider_status.as_ref();
        status.map(Infrastructure).ok_or_else(|| {
            Error::field(FIELD, "is missing").cure("wait until the Infrastructure is reconciled")
        })
    }

    /// The same, decoded. Fields that `T` lacks are ignored.
    pub fn infrastructure_status<T: DeserializeOwned>(&self) -> Result<T, Error> {
        decode_lenient(FIELD, self.infrastructure()?.0)
    }
}

impl<'a> Infrastructure<'a> {
    /// The value at `path`, or null.
    pub fn get(self, path: &str) -> &'a Value {
        path.split('.').fold(self.0, |value, key| &value[key])
    }

    /// The text at `path`, unless it is missing or empty.
    pub fn text(self, path: &str) -> Option<&'a str> {
        self.get(path).as_str().filter(|text| !text.is_empty())
    }

    /// Like [`text`](Self::text), for one that machines cannot do without.
    pub fn required(self, path: &str) -> Result<&'a str, Error> {
        self.text(path).ok_or_else(|| Self::gap(path, "is missing"))
    }

    /// The entries of the `list` that have this `purpose`.
    pub fn entries(self, list: &str, purpose: &'a str) -> Vec<Self> {
        let entries = items(self.get(list)).filter(|entry| entry["purpose"] == purpose);
        entries.map(Self).collect()
    }

    /// The text at `key` in the first entry of the `list` that has the purpose `nodes`.
    pub fn for_nodes(self, list: &str, key: &str) -> Result<&'a str, Error> {
        let text = self
            .entries(list, "nodes")
            .first()
            .and_then(|entry| entry.text(key));
        text.ok_or_else(|| Self::gap(list, "has no entry with purpose \"nodes\""))
    }

    /// Like [`for_nodes`](Self::for_nodes), in a list of subnets that has one for each zone.
    pub fn in_zone(self, list: &str, zone: &str, key: &str) -> Result<&'a str, Error> {
        self.for_nodes(list, key)?;
        let subnets = self.entries(list, "nodes");
        let own = subnets.iter().find(|subnet| subnet.get("zone") == zone);
        own.and_then(|subnet| subnet.text(key)).ok_or_else(|| {
            let zones: Vec<&str> = subnets.iter().filter_map(|s| s.text("zone")).collect();
            let zones = zones.join(", ");
            Error::field(
                "zones",
                format!("{zone:?} has no subnet for nodes in {FIELD}"),
            )
            .cure(format!(
                "add the zone to the shoot's networks, or choose among {zones}"
            ))
        })
    }

    fn gap(path: &str, problem: &str) -> Error {
        Error::field(format!("{FIELD}.{path}"), problem).cure("reconcile the Infrastructure")
    }
}
