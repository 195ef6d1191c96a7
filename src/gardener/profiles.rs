//! The CloudProfiles and NamespacedCloudProfiles that are known, and which one a Shoot uses.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use super::profile::Profile;
use crate::api::json::text;
use crate::api::{DecodeError, Kind, decode, nullable};

/// Names a CloudProfile, or with a namespace a NamespacedCloudProfile.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ProfileRef {
    pub(crate) namespace: Option<String>,
    pub(crate) name: String,
}

impl ProfileRef {
    /// The profile that a Shoot names.
    pub(crate) fn of(shoot: &Value) -> Option<Self> {
        let (spec, reference) = (&shoot["spec"], &shoot["spec"]["cloudProfile"]);
        let name = text(&reference["name"]).or_else(|| text(&spec["cloudProfileName"]))?;
        Some(Self::new(&reference["kind"], &shoot["metadata"], name))
    }

    fn new(kind: &Value, metadata: &Value, name: String) -> Self {
        let namespaced = *kind == *Kind::NAMESPACED_CLOUD_PROFILE.name;
        let namespace = namespaced.then(|| text(&metadata["namespace"]).unwrap_or_default());
        Self { namespace, name }
    }

    pub(crate) fn kind(&self) -> Kind {
        match self.namespace {
            Some(_) => Kind::NAMESPACED_CLOUD_PROFILE,
            None => Kind::CLOUD_PROFILE,
        }
    }
}

impl fmt::Display for ProfileRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind().name, self.name),
            None => write!(f, "{} {}", self.kind().name, self.name),
        }
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Entry {
    spec: Profile,
    #[serde(deserialize_with = "nullable")]
    status: Status,
    #[serde(skip)]
    parent: Option<ProfileRef>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    /// What Gardener has made of a NamespacedCloudProfile and its parent.
    cloud_profile_spec: Option<Profile>,
}

#[derive(Clone, Default)]
pub(crate) struct Profiles(BTreeMap<ProfileRef, Entry>);

impl Profiles {
    /// Adds a CloudProfile or a NamespacedCloudProfile, in place of one of the same name.
    pub(crate) fn insert(&mut self, manifest: &Value) -> Result<(), DecodeError> {
        let metadata = &manifest["metadata"];
        let name = text(&metadata["name"]).unwrap_or_default();
        let reference = ProfileRef::new(&manifest["kind"], metadata, name);
        let mut entry: Entry = decode(manifest)?;
        if reference.namespace.is_some() {
            let name = text(&manifest["spec"]["parent"]["name"]).ok_or_else(|| {
                super::shape::flaw("spec.parent.name", "is missing; name a CloudProfile")
            })?;
            let namespace = None;
            entry.parent = Some(ProfileRef { namespace, name });
        }
        self.0.insert(reference, entry);
        Ok(())
    }

    /// These profiles, and those of `others` that have no namesake here.
    pub(crate) fn or(&self, others: &Self) -> Self {
        let all = others.0.iter().chain(&self.0);
        Self(all.map(|(key, own)| (key.clone(), own.clone())).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = &ProfileRef> {
        self.0.keys()
    }

    pub(crate) fn contains(&self, reference: &ProfileRef) -> bool {
        self.0.contains_key(reference)
    }

    /// The parent of a NamespacedCloudProfile that is known.
    pub(crate) fn parent(&self, reference: &ProfileRef) -> Option<&ProfileRef> {
        self.0.get(reference)?.parent.as_ref()
    }

    /// Whether a profile, or its parent, is one of the `edited` ones.
    pub(crate) fn comes_from(&self, reference: &ProfileRef, edited: &Self) -> bool {
        edited.contains(reference) || self.parent(reference).is_some_and(|p| edited.contains(p))
    }

    /// The profile as Shoots see it. The error names the object that is lacking.
    ///
    /// A NamespacedCloudProfile is merged afresh, so that an edit of it or of its parent counts.
    pub(crate) fn get(&self, reference: &ProfileRef) -> Result<Cow<'_, Profile>, ProfileRef> {
        let entry = self.0.get(reference).ok_or_else(|| reference.clone())?;
        let Some(parent) = &entry.parent else {
            return Ok(Cow::Borrowed(&entry.spec));
        };
        if let Some(base) = self.0.get(parent) {
            return Ok(Cow::Owned(base.spec.clone().extended(&entry.spec)));
        }
        let merged = entry.status.cloud_profile_spec.as_ref();
        let merged = merged.filter(|profile| !profile.provider_type.is_empty());
        merged.map(Cow::Borrowed).ok_or_else(|| parent.clone())
    }
}
