//! The versions of Kubernetes and of images that a CloudProfile lists, and their life cycles.

use std::cmp::Ordering;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};

use super::defaults::LATEST_MINOR;
use crate::api::{Capabilities, nullable};
use crate::chart::version as masterminds;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Classification {
    Unavailable,
    Preview,
    Supported,
    Deprecated,
    Expired,
}

impl fmt::Display for Classification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A version as it is written, and as it is ordered.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Number {
    pub(crate) text: String,
    pub(super) parsed: semver::Version,
}

impl TryFrom<String> for Number {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match masterminds::parse(&text) {
            Some(parsed) => Ok(Self { text, parsed }),
            None => Err(format!(
                "{text:?} is not a version; write one such as \"1.33.4\""
            )),
        }
    }
}

impl Number {
    pub(super) fn order(&self, other: &Self) -> Ordering {
        self.parsed.cmp_precedence(&other.parsed)
    }
}

/// A version in a CloudProfile. The fields from `architectures` on are for images.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ProfileVersion {
    pub(crate) version: Number,
    pub(super) classification: Option<Classification>,
    #[serde(default, deserialize_with = "time")]
    pub(super) expiration_date: Option<Timestamp>,
    #[serde(default, deserialize_with = "nullable")]
    lifecycle: Vec<Stage>,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) architectures: Vec<String>,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) capability_flavors: Vec<Capabilities>,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) cri: Vec<Cri>,
    pub(super) kubelet_version_constraint: Option<String>,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) in_place_updates: InPlaceUpdates,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stage {
    classification: Classification,
    #[serde(default, deserialize_with = "time")]
    start_time: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Cri {
    name: String,
    #[serde(deserialize_with = "nullable")]
    container_runtimes: Vec<Runtime>,
}

#[derive(Clone, Debug, Deserialize)]
struct Runtime {
    #[serde(rename = "type")]
    type_: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct InPlaceUpdates {
    pub(super) supported: bool,
    min_version_for_update: Option<String>,
}

fn time<'de, D: Deserializer<'de>>(source: D) -> Result<Option<Timestamp>, D::Error> {
    let parse = |text: String| {
        text.parse().map_err(|_| {
            serde::de::Error::custom(format!(
                "{text:?} is not a time; write one such as \"2027-03-01T23:59:59Z\""
            ))
        })
    };
    Option::deserialize(source)?.map(parse).transpose()
}

impl ProfileVersion {
    /// Its stage at `now`. A `lifecycle` wins over `classification` and `expirationDate`.
    pub(crate) fn stage(&self, now: Timestamp) -> Classification {
        if !self.lifecycle.is_empty() {
            let begun = |stage: &&Stage| stage.start_time.is_none_or(|start| start < now);
            let stage = self.lifecycle.iter().rfind(begun);
            stage.map_or(Classification::Unavailable, |stage| stage.classification)
        } else if self.expiration_date.is_some_and(|date| date < now) {
            Classification::Expired
        } else {
            self.classification.unwrap_or(Classification::Supported)
        }
    }

    /// The classification that the profile states for `now`, if it states one.
    pub(crate) fn stated(&self, now: Timestamp) -> Option<Classification> {
        if self.lifecycle.is_empty() {
            self.classification
        } else {
            Some(self.stage(now))
        }
    }

    /// When it expires, or has expired.
    pub(crate) fn expiry(&self) -> Option<Timestamp> {
        let mut stages = self.lifecycle.iter();
        match stages.find(|stage| stage.classification == Classification::Expired) {
            Some(stage) => stage.start_time,
            None => self.expiration_date.filter(|_| self.lifecycle.is_empty()),
        }
    }

    /// Why nothing new may use it at `now`, such as `expired on 2026-03-01`.
    pub(super) fn why_inactive(&self, now: Timestamp) -> Option<String> {
        match (self.stage(now), self.expiry()) {
            (Classification::Expired, Some(time)) => {
                Some(format!("expired on {}", time.strftime("%F")))
            }
            (Classification::Expired, None) => Some("has expired".into()),
            (Classification::Unavailable, _) => Some("is not yet available".into()),
            _ => None,
        }
    }

    /// The times at which its stage changes.
    pub(super) fn transitions(&self) -> impl Iterator<Item = Timestamp> {
        let starts = self.lifecycle.iter().filter_map(|stage| stage.start_time);
        starts.chain(self.expiration_date)
    }

    /// Whether the image has that container runtime interface, with all those `runtimes`.
    pub(super) fn has_cri<'a>(
        &self,
        name: &str,
        mut runtimes: impl Iterator<Item = &'a str>,
    ) -> bool {
        match self.cri.iter().find(|cri| cri.name == name) {
            Some(cri) => runtimes.all(|r| cri.container_runtimes.iter().any(|own| own.type_ == r)),
            None => self.cri.is_empty() && name == "containerd" && runtimes.next().is_none(),
        }
    }

    /// Whether the image runs this version of kubelet. What cannot be read is left to others.
    pub(super) fn runs_kubelet(&self, kubelet: &str) -> bool {
        let range = self.kubelet_version_constraint.as_deref();
        let check = |range| masterminds::satisfies(&masterminds::parse(kubelet)?, range);
        range.and_then(check).unwrap_or(true)
    }

    /// Whether a machine that runs version `from` can be updated to this one in place.
    pub(super) fn follows_in_place(&self, from: &str) -> bool {
        let least = self.in_place_updates.min_version_for_update.as_deref();
        self.in_place_updates.supported && least.is_some_and(|least| !is_lower(from, least))
    }
}

/// The numbers that a version gives. One that is left to Gardener gives none.
pub(super) fn numbers(text: &str) -> Vec<u64> {
    let text = text.trim_start_matches('v');
    let text = text.split(['-', '+', '~']).next().unwrap_or_default();
    if text.starts_with(LATEST_MINOR) {
        return Vec::new();
    }
    text.split('.').map_while(|n| n.parse().ok()).collect()
}

/// Whether `a` is known to be below `b`. `1.34` is neither below nor above `1.34.2`.
pub(crate) fn is_lower(a: &str, b: &str) -> bool {
    let mut pairs = numbers(a).into_iter().zip(numbers(b));
    pairs.find(|(a, b)| a != b).is_some_and(|(a, b)| a < b)
}

/// By how many minor versions Kubernetes `a` is known to be ahead of `b`.
pub(super) fn minors_ahead(a: &str, b: &str) -> u64 {
    match (&numbers(a)[..], &numbers(b)[..]) {
        ([a, ..], [b, ..]) if a > b => u64::MAX,
        ([a, minor_a, ..], [b, minor_b, ..]) if a == b => minor_a.saturating_sub(*minor_b),
        _ => 0,
    }
}

/// The highest of some versions.
pub(super) fn latest<'a>(
    versions: impl Iterator<Item = &'a ProfileVersion>,
) -> Option<&'a ProfileVersion> {
    versions.max_by(|a, b| a.version.order(&b.version))
}

/// The highest of some versions that is no preview. A deprecated one is the last resort.
pub(super) fn preferred<'a>(
    versions: impl Iterator<Item = &'a ProfileVersion>,
    now: Timestamp,
) -> Option<&'a ProfileVersion> {
    let current = |v: &ProfileVersion| v.stage(now) != Classification::Deprecated;
    versions
        .filter(|v| v.stage(now) != Classification::Preview)
        .max_by(|a, b| (current(a).cmp(&current(b))).then_with(|| a.version.order(&b.version)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Classification::{Deprecated, Expired, Preview, Supported, Unavailable};
    use super::*;

    #[test]
    fn the_stage_follows_either_kind_of_life_cycle() {
        let (past, future) = ("2026-01-01T00:00:00Z", "2026-12-01T00:00:00Z");
        let stage = |name, start| json!({"classification": name, "startTime": start});
        let first = json!({"classification": "preview"});
        for (mut entry, expected) in [
            (json!({}), Supported),
            (json!({"classification": "preview"}), Preview),
            (json!({"expirationDate": future}), Supported),
            (
                json!({"classification": "deprecated", "expirationDate": past}),
                Expired,
            ),
            (
                json!({"lifecycle": [stage("supported", future)]}),
                Unavailable,
            ),
            (
                json!({"lifecycle": [first, stage("deprecated", past), stage("expired", future)]}),
                Deprecated,
            ),
            (
                json!({"lifecycle": [first], "expirationDate": past}),
                Preview,
            ),
        ] {
            entry["version"] = "1.0.0".into();
            let version = ProfileVersion::deserialize(&entry).unwrap();
            let now = "2026-06-01T00:00:00Z".parse().unwrap();
            assert_eq!(version.stage(now), expected, "{entry}");
        }
    }

    #[test]
    fn only_the_numbers_that_both_give_are_compared() {
        for (a, b, lower, ahead) in [
            ("1.33.9", "1.34.0", true, 0),
            ("1.34", "1.34.2", false, 0),
            ("1.36.0", "v1.34.2-gke", false, 2),
            ("1877.9.0", "1877.10.0", true, 0),
            ("1.999.0", "1.34.2", false, 0),
            ("1.34.2", "1.999.0", false, 0),
            ("next", "1.34.2", false, 0),
        ] {
            assert_eq!(
                (is_lower(a, b), minors_ahead(a, b)),
                (lower, ahead),
                "{a} {b}"
            );
        }
    }
}
