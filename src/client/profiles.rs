//! Reading a Cluster without decoding the same CloudProfile for every shoot.
//!
//! A decoded profile is ten times as large as its text, and the shoots of a seed have few different
//! ones. Each Cluster is still read afresh; a profile is reused only if its text is the same.

use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::api::{self, CloudProfile, Cluster, ObjectMeta, Shoot};
use crate::sync::lock;

/// The most text to keep, unless the last profile alone is longer.
const KEPT_BYTES: usize = 512 * 1024;
const PROFILE_KEY: &str = r#""spec":{"cloudProfile":"#;
/// The API server takes only an object for a profile.
const PLACEHOLDER: &str = "0";

type Recent = Vec<(Box<str>, Arc<CloudProfile>)>;

/// The profiles that were used last, the latest first.
#[derive(Default)]
pub(super) struct Profiles(Mutex<Recent>);

#[derive(Deserialize)]
struct RawCluster<'a> {
    #[serde(deserialize_with = "api::metadata")]
    metadata: ObjectMeta,
    #[serde(borrow)]
    spec: Spec<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec<'a> {
    #[serde(borrow)]
    cloud_profile: &'a RawValue,
    shoot: Shoot,
}

impl Profiles {
    /// Decodes a Cluster with a shared profile. On `None`, the caller decodes it in the usual way.
    pub(super) fn cluster(&self, body: &[u8]) -> Option<Cluster> {
        let body = str::from_utf8(body).ok()?;
        self.with_known_profile(body).or_else(|| {
            let RawCluster { metadata, spec } = serde_json::from_str(body).ok()?;
            let profile = self.profile(spec.cloud_profile.get())?;
            Some(Cluster::new(metadata, profile, spec.shoot))
        })
    }

    /// Cuts a known profile out of the text, because comparing it is far quicker than skipping it.
    fn with_known_profile(&self, body: &str) -> Option<Cluster> {
        let (before, rest) = body.split_once(PROFILE_KEY)?;
        let after = (lock(&self.0).iter()).find_map(|(known, _)| rest.strip_prefix(&**known))?;
        let short = [before, PROFILE_KEY, PLACEHOLDER, after].concat();
        let RawCluster { metadata, spec } = serde_json::from_str(&short).ok()?;
        // The key that was found may have been another's, such as the Shoot's.
        let text = rest
            .strip_suffix(after)
            .filter(|_| spec.cloud_profile.get() == PLACEHOLDER)?;
        Some(Cluster::new(metadata, self.profile(text)?, spec.shoot))
    }

    fn profile(&self, text: &str) -> Option<Arc<CloudProfile>> {
        let mut recent = lock(&self.0);
        let entry = match recent.iter().position(|(known, _)| **known == *text) {
            Some(index) => recent.remove(index),
            None => (text.into(), Arc::new(serde_json::from_str(text).ok()?)),
        };
        let mut bytes = text.len();
        recent.retain(|(known, _)| {
            bytes += known.len();
            bytes <= KEPT_BYTES
        });
        let profile = Arc::clone(&entry.1);
        recent.insert(0, entry);
        Some(profile)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(profiles: &Profiles, machine_type: &str, shoot: &str) -> Cluster {
        let spec = json!({
            "cloudProfile": {"spec": {"machineTypes": [{"name": machine_type}]}},
            "shoot": {"metadata": {"name": shoot}},
        });
        let body = json!({"metadata": {}, "spec": spec}).to_string();
        profiles.cluster(body.as_bytes()).unwrap()
    }

    #[test]
    fn shares_a_profile_only_while_its_text_is_the_same() {
        let profiles = Profiles::default();
        let first = read(&profiles, "small", "one");
        let edited = read(&profiles, "large", "one");
        let second = read(&profiles, "small", "two");
        assert!(edited.cloud_profile().machine_type("large").is_some());
        assert!(std::ptr::eq(first.cloud_profile(), second.cloud_profile()));
        assert_eq!(second.shoot().metadata.name.as_deref(), Some("two"));
    }

    #[test]
    fn a_known_profile_in_another_place_is_not_taken_for_the_clusters() {
        let profiles = Profiles::default();
        read(&profiles, "small", "one");
        let spec = |name| json!({"cloudProfile": {"spec": {"machineTypes": [{"name": name}]}}, "shoot": {}});
        let body = json!({"decoy": {"spec": spec("small")}, "metadata": {}, "spec": spec("large")});
        let cluster = profiles.cluster(body.to_string().as_bytes()).unwrap();
        assert!(cluster.cloud_profile().machine_type("large").is_some());
    }

    #[test]
    fn keeps_a_bounded_amount() {
        let profiles = Profiles::default();
        for letter in ["a", "b", "c", "d"] {
            read(&profiles, &letter.repeat(KEPT_BYTES / 3), "one");
        }
        assert_eq!(lock(&profiles.0).len(), 2);
        read(&profiles, &"e".repeat(2 * KEPT_BYTES), "one");
        assert_eq!(lock(&profiles.0).len(), 1);
    }
}
