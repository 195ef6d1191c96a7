//! Reads the Shoots in files, each with its CloudProfile.

use std::borrow::Cow;

use jiff::Timestamp;

use super::Error;
use crate::gardener::{Profile, ProfileAt, ProfileRef, Profiles, Shoot};
use crate::manifests::{Manifest, lint};

pub(super) const NO_PROFILE: &str = "it names no CloudProfile; add spec.cloudProfile.name";

/// The profile of a Shoot, or else why it has none.
pub(super) fn profile<'a>(
    profiles: &'a Profiles,
    reference: Option<&ProfileRef>,
) -> Result<Cow<'a, Profile>, String> {
    let reference = reference.ok_or(NO_PROFILE)?;
    let found = profiles.get(reference);
    found.map_err(|lacking| format!("{lacking} is not there; correct the name, or add it with -f"))
}

/// The profile of the Shoot in `manifest`. To lack it is worth a warning only if others are given.
pub(super) fn profile_of<'a>(
    profiles: &'a Profiles,
    manifest: &Manifest,
) -> Option<Cow<'a, Profile>> {
    let found = profile(profiles, ProfileRef::of(&manifest.value).as_ref());
    let warn = |problem: &String| {
        if !profiles.is_empty() {
            manifest.warn("spec.cloudProfile", problem);
        }
    };
    found.inspect_err(warn).ok()
}

pub(super) fn at(profile: Option<&Profile>, now: Timestamp) -> Option<ProfileAt<'_>> {
    profile.map(|profile| ProfileAt { profile, now })
}

/// A Shoot from before an edit. Gardener has accepted it, so it is not judged.
pub(super) fn existing(
    manifest: &Manifest,
    profiles: &Profiles,
    now: Timestamp,
) -> Result<Shoot, Error> {
    let profile = profile(profiles, ProfileRef::of(&manifest.value).as_ref()).ok();
    let shoot = Shoot::new(lint::shoot(manifest)?, None, at(profile.as_deref(), now));
    Ok(shoot.map_err(|error| manifest.misfit(error))?)
}

/// A Shoot that is new or replaces `former`, with all that Gardener would have against it.
pub(super) fn edited(
    manifest: &Manifest,
    former: Option<&Shoot>,
    profile: Option<ProfileAt>,
) -> Result<Shoot, Error> {
    let shoot = Shoot::validated(lint::shoot(manifest)?, former, profile);
    Ok(shoot.map_err(|error| manifest.misfit(error))?)
}
