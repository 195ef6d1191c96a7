//! The versions that a CloudProfile offers, and until when. No delegate needs them.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::api::json::{items, text};

#[derive(Debug, Default)]
pub(super) struct ProfileVersions {
    pub(super) images: Vec<Image>,
    pub(super) kubernetes: Vec<Version>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Image {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) version: Version,
}

#[derive(Debug, Serialize)]
pub(crate) struct Version {
    #[serde(rename = "version")]
    pub(super) number: String,
    /// `preview`, `supported` or `deprecated`.
    pub(crate) classification: Option<String>,
    #[serde(rename = "expirationDate")]
    pub(super) expires: Option<Timestamp>,
}

impl Image {
    pub(crate) fn id(&self) -> String {
        format!("{}/{}", self.name, self.version.number)
    }
}

impl ProfileVersions {
    pub(super) fn of(cluster: &Value) -> Self {
        let profile = &cluster["spec"]["cloudProfile"]["spec"];
        let mut all = images(&profile["machineImages"]);
        // A profile written by hand may have only the provider's list.
        if all.is_empty() {
            all = images(&profile["providerConfig"]["machineImages"]);
        }
        Self {
            images: all,
            kubernetes: versions(&profile["kubernetes"]).collect(),
        }
    }
}

fn images(list: &Value) -> Vec<Image> {
    let all = items(list).flat_map(|image| {
        versions(image)
            .filter_map(|version| text(&image["name"]).map(|name| Image { name, version }))
    });
    // The provider's list has an entry for each architecture.
    let mut seen = BTreeSet::new();
    all.filter(|image| seen.insert(image.id())).collect()
}

fn versions(parent: &Value) -> impl Iterator<Item = Version> {
    items(&parent["versions"]).filter_map(|entry| {
        Some(Version {
            number: text(&entry["version"])?,
            classification: text(&entry["classification"]),
            expires: text(&entry["expirationDate"]).and_then(|date| date.parse().ok()),
        })
    })
}

impl Version {
    pub(super) fn has_expired(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|time| time <= now)
            || self.classification.as_deref() == Some("expired")
    }
}
