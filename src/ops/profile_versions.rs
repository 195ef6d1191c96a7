//! The versions that a CloudProfile offers, and until when. No delegate needs them.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::Value;

use crate::api::json::{items, text};

#[derive(Debug, Default)]
pub(super) struct ProfileVersions {
    /// By the name of the image.
    pub(super) images: Vec<(String, Version)>,
    pub(super) kubernetes: Vec<Version>,
}

#[derive(Debug)]
pub(super) struct Version {
    pub(super) number: String,
    /// `preview`, `supported` or `deprecated`.
    pub(super) classification: Option<String>,
    pub(super) expires: Option<Timestamp>,
}

impl ProfileVersions {
    pub(super) fn of(cluster: &Value) -> Self {
        let profile = &cluster["spec"]["cloudProfile"]["spec"];
        let images = |list: &Value| -> Vec<(String, Version)> {
            let named = items(list).flat_map(|image| {
                versions(image).filter_map(move |version| Some((text(&image["name"])?, version)))
            });
            // The provider's list has an entry for each architecture.
            let mut seen = BTreeSet::new();
            named
                .filter(|(name, v)| seen.insert((name.clone(), v.number.clone())))
                .collect()
        };
        let mut all = Self {
            images: images(&profile["machineImages"]),
            kubernetes: versions(&profile["kubernetes"]).collect(),
        };
        // A profile written by hand may have only the provider's list.
        if all.images.is_empty() {
            all.images = images(&profile["providerConfig"]["machineImages"]);
        }
        all
    }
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
