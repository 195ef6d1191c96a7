//! The versions that a CloudProfile offers, and until when. No delegate needs them.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::json::{items, text};
use crate::gardener::{Classification, Profile, ProfileVersion};

#[derive(Debug, Default)]
pub(super) struct ProfileVersions {
    pub(super) images: Vec<Image>,
    pub(super) kubernetes: Vec<Version>,
    /// The rest of the profile. It is empty if it cannot be read.
    pub(super) profile: Profile,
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
    /// Such as `preview`, `supported` or `deprecated`.
    pub(crate) classification: Option<String>,
    #[serde(rename = "expirationDate")]
    pub(super) expires: Option<Timestamp>,
    /// Its stage as Gardener works it out, from the lifecycle or else from the two fields above.
    #[serde(skip)]
    pub(super) stage: Classification,
}

impl Image {
    pub(crate) fn id(&self) -> String {
        format!("{}/{}", self.name, self.version.number)
    }
}

impl ProfileVersions {
    pub(super) fn of(cluster: &Value, now: Timestamp) -> Self {
        let profile = &cluster["spec"]["cloudProfile"]["spec"];
        let mut all = images(&profile["machineImages"], now);
        // A profile written by hand may have only the provider's list.
        if all.is_empty() {
            all = images(&profile["providerConfig"]["machineImages"], now);
        }
        Self {
            images: all,
            kubernetes: versions(&profile["kubernetes"], now).collect(),
            profile: Profile::deserialize(profile).unwrap_or_default(),
        }
    }
}

fn images(list: &Value, now: Timestamp) -> Vec<Image> {
    let all = items(list).flat_map(|image| {
        versions(image, now)
            .filter_map(|version| text(&image["name"]).map(|name| Image { name, version }))
    });
    // The provider's list has an entry for each architecture.
    let mut seen = BTreeSet::new();
    all.filter(|image| seen.insert(image.id())).collect()
}

fn versions(parent: &Value, now: Timestamp) -> impl Iterator<Item = Version> {
    items(&parent["versions"]).filter_map(move |entry| match ProfileVersion::deserialize(entry) {
        Ok(listed) => Some(Version::new(&listed, now)),
        // A provider's own list may have any text for a version.
        Err(_) => text(&entry["version"]).map(|number| Version {
            number,
            classification: None,
            expires: None,
            stage: Classification::Supported,
        }),
    })
}

impl Version {
    pub(super) fn new(listed: &ProfileVersion, now: Timestamp) -> Self {
        Self {
            number: listed.version.text.clone(),
            classification: listed.stated(now).map(|stage| stage.to_string()),
            expires: listed.expiry(),
            stage: listed.stage(now),
        }
    }

    /// Whether a new pool may use it.
    pub(super) fn is_active(&self) -> bool {
        !matches!(
            self.stage,
            Classification::Expired | Classification::Unavailable
        )
    }
}
