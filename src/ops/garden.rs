//! Reads Shoots and CloudProfiles from a garden cluster, and has it try edits. It stores nothing.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::shoots::NO_PROFILE;
use super::{Error, PARALLEL};
use crate::api::{DecodeError, Kind};
use crate::client::{self, Client};
use crate::gardener::{self, ProfileAt, ProfileRef, Profiles, Rejection, Shoot, apply};
use crate::manifests::{Manifest, lint};
use crate::net::is_dns_label;
use crate::plan::Difference;

/// How often an edit is tried if someone else writes the Shoot in between.
const TRIES: usize = 4;

/// A Shoot without its bulk, as JSON text. That takes a tenth of the memory of its tree.
#[derive(Deserialize)]
#[serde(from = "Value")]
pub(super) struct Packed {
    pub(super) namespace: String,
    pub(super) name: String,
    pub(super) profile: Option<ProfileRef>,
    pub(super) json: Box<str>,
}

impl From<Value> for Packed {
    fn from(mut shoot: Value) -> Self {
        gardener::trim(&mut shoot);
        let field = |key: &str| shoot["metadata"][key].as_str().unwrap_or_default().into();
        Self {
            namespace: field("namespace"),
            name: field("name"),
            profile: ProfileRef::of(&shoot),
            json: shoot.to_string().into(),
        }
    }
}

impl Packed {
    pub(super) fn unpack(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }
}

/// A manifest as the garden would take it.
pub(super) struct Applied {
    /// The live Shoot, unless it is new.
    pub(super) former: Option<Shoot>,
    pub(super) shoot: Shoot,
    pub(super) notes: Vec<String>,
}

pub(crate) struct Garden {
    pub(crate) client: Client,
}

/// Whether a name can be an object's. Any other could address something else in a URL.
fn is_name(name: &str) -> bool {
    name.split('.').all(|label| is_dns_label(label, 253))
}

impl Garden {
    /// The namespace that is meant: the `given` one, or that of the kubeconfig's context. `None`
    /// stands for all, because no Shoot lives in `default`.
    pub(crate) fn scope<'a>(&'a self, given: Option<&'a str>) -> Option<&'a str> {
        given.or(Some(self.client.default_namespace()).filter(|own| *own != "default"))
    }

    /// The Shoots of one namespace, or of all.
    pub(super) async fn shoots(&self, namespace: Option<&str>) -> Result<Vec<Packed>, Error> {
        let all = self.client.list(&Kind::SHOOT, namespace, "").await;
        all.map_err(|error| match error {
            error if error.is_not_found() => no_garden(),
            error if error.is_forbidden() && namespace.is_none() => {
                Error::input(format!("{error}, or name your project's namespace with -n"))
            }
            error => error.into(),
        })
    }

    /// Adds to `profiles` those of the `wanted` ones that it lacks and the garden has, and the
    /// parents of all.
    pub(super) async fn add_profiles(
        &self,
        profiles: &mut Profiles,
        wanted: impl Iterator<Item = ProfileRef>,
    ) -> Result<(), Error> {
        let wanted: BTreeSet<ProfileRef> = wanted.collect();
        self.read_profiles(profiles, &wanted).await?;
        let parents = wanted
            .iter()
            .filter_map(|own| profiles.parent(own))
            .cloned();
        let parents = parents.collect();
        self.read_profiles(profiles, &parents).await
    }

    async fn read_profiles(
        &self,
        profiles: &mut Profiles,
        wanted: &BTreeSet<ProfileRef>,
    ) -> Result<(), Error> {
        let lacking = wanted.iter().filter(|own| !profiles.contains(own));
        let lacking =
            lacking.filter(|own| own.namespace.iter().chain([&own.name]).all(|n| is_name(n)));
        let read = async |own: &ProfileRef| {
            let namespace = own.namespace.as_deref().unwrap_or_default();
            let found: Option<Value> = self.client.get(&own.kind(), namespace, &own.name).await?;
            Ok::<_, Error>((own.clone(), found))
        };
        let mut all = stream::iter(lacking.collect::<Vec<_>>())
            .map(read)
            .buffered(PARALLEL);
        while let Some((own, found)) = all.try_next().await? {
            let Some(Value::Object(mut fields)) = found else {
                continue;
            };
            // It repeats the parent, which is read anyway.
            fields.remove("status");
            let inserted = profiles.insert(&fields.into());
            inserted.map_err(|error| Error::input(format!("{own}: {error}")))?;
        }
        Ok(())
    }

    /// Works out what `kubectl apply` would make of `manifest`, and adds its profile to `profiles`.
    ///
    /// The garden's own answer to a dry run counts, where there is one. It knows nothing of the
    /// `edited` profiles, so a Shoot that uses one of them is judged here alone.
    pub(super) async fn apply(
        &self,
        manifest: &Manifest,
        profiles: &mut Profiles,
        edited: &Profiles,
        now: Timestamp,
    ) -> Result<Applied, Error> {
        lint::shoot(manifest)?;
        if !is_name(manifest.namespace()) || !is_name(manifest.name()) {
            let problem = "no Shoot can have this name; use lower-case letters, digits and '-'";
            return Err(manifest.error("metadata", &problem).into());
        }
        for _ in 1..TRIES {
            match self.apply_once(manifest, profiles, edited, now).await {
                Err(Error::Client(error)) if error.is_conflict() => {}
                result => return result,
            }
        }
        self.apply_once(manifest, profiles, edited, now).await
    }

    async fn apply_once(
        &self,
        manifest: &Manifest,
        profiles: &mut Profiles,
        edited: &Profiles,
        now: Timestamp,
    ) -> Result<Applied, Error> {
        let (namespace, name) = (manifest.namespace(), manifest.name());
        let live: Option<Value> = self.client.get(&Kind::SHOOT, namespace, name).await?;
        let blank =
            Kind::SHOOT.manifest(&json!({"metadata": {"namespace": namespace, "name": name}}));
        let object = apply::applied(live.as_ref().unwrap_or(&blank), &manifest.value);
        let misread = |error: DecodeError| {
            Error::input(format!("the garden's Shoot {namespace}/{name}: {error}"))
        };
        let former = live
            .map(|live| Shoot::from_garden(live, None))
            .transpose()
            .map_err(misread)?;

        let reference =
            ProfileRef::of(&object).ok_or_else(|| manifest.error("spec", &NO_PROFILE))?;
        self.add_profiles(profiles, [reference.clone()].into_iter())
            .await?;
        let profile = profiles.get(&reference).map_err(|lacking| {
            let problem = format!(
                "the garden has no {lacking}; correct the name, or check --garden-kubeconfig"
            );
            manifest.error("spec.cloudProfile", &problem)
        })?;
        let mut own = object.clone();
        let at = ProfileAt {
            profile: &profile,
            now,
        };
        let shoot = gardener::check_shape(&mut own)
            .and_then(|_| Shoot::validated(own, former.as_ref(), Some(at)));
        let mut shoot = shoot.map_err(|error| manifest.misfit(error))?;

        let mut notes = Vec::new();
        if former.is_none() {
            notes.push(format!(
                "the garden has no Shoot {name} in {namespace}, so it is taken to be new"
            ));
        }
        let answer = if profiles.comes_from(&reference, edited) {
            Answer::NotAsked("its CloudProfile is taken from the files")
        } else {
            self.ask(&object, if former.is_some() { "update" } else { "create" })
                .await?
        };
        match answer {
            Answer::Accepted(stored) => shoot = Shoot::from_garden(stored, former.as_ref()).map_err(misread)?,
            Answer::Rejected(message) if shoot.rejections.is_empty() => {
                let change = Difference {
                    field: "spec".into(),
                    old: "(live)".into(),
                    new: "(edited)".into(),
                };
                shoot.rejections.push(Rejection::of_edit(None, change, message, "correct that"));
            }
            Answer::Rejected(message) => notes.push(format!("the garden answers: {message}")),
            Answer::NotAsked(why) => notes.push(format!(
                "{why}, so there was no dry run, and the landscape's own defaults and rules may differ"
            )),
        }
        Ok(Applied {
            former,
            shoot,
            notes,
        })
    }

    async fn ask(&self, object: &Value, verb: &str) -> Result<Answer, client::Error> {
        let (group, metadata) = (
            const { &Kind::SHOOT }.group_version().0,
            &object["metadata"],
        );
        let attributes = json!({
            "group": group, "resource": Kind::SHOOT.plural, "verb": verb,
            "namespace": metadata["namespace"], "name": metadata["name"],
        });
        match self.client.dry_run(&Kind::SHOOT, object).await {
            Ok(stored) => Ok(Answer::Accepted(stored)),
            // Admission and authorization answer with the same code.
            Err(error) if error.is_forbidden() && !self.client.allows(&attributes).await? => {
                Ok(Answer::NotAsked("you may not write this Shoot"))
            }
            Err(client::Error::Refused {
                code: 400 | 403 | 422,
                message,
                ..
            }) => Ok(Answer::Rejected(message)),
            Err(error) => Err(error),
        }
    }
}

/// What a dry run has come to.
enum Answer {
    Accepted(Value),
    Rejected(String),
    NotAsked(&'static str),
}

fn no_garden() -> Error {
    let text = "this cluster serves no Shoots; give --garden-kubeconfig the kubeconfig of a garden";
    Error::input(text.into())
}
