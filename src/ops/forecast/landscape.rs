//! The Shoots, the CloudProfiles and the cloud accounts of a forecast, from files or a garden.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::Value;

use crate::api::Kind;
use crate::api::json::text;
use crate::delegate;
use crate::gardener::{self, Profile, ProfileRef, Profiles};
use crate::manifests::{Manifest, Manifests, Unplaced, Warnings, lint};
use crate::ops::Error;
use crate::ops::garden::{Garden, Packed};
use crate::text::listed;

/// The kinds that bind a Shoot to credentials, each with the Shoot's field and its own.
static BINDINGS: [(Kind, &str, &str); 2] = [
    (
        Kind::CREDENTIALS_BINDING,
        "credentialsBindingName",
        "credentialsRef",
    ),
    (Kind::SECRET_BINDING, "secretBindingName", "secretRef"),
];

/// Which Shoots are meant.
#[derive(Clone, Copy)]
pub(crate) struct Selection<'a> {
    /// Only those of this namespace. It is also that of objects which name none.
    pub(crate) namespace: Option<&'a str>,
    /// Only those of these names, unless there are none.
    pub(crate) names: &'a [String],
}

impl Selection<'_> {
    fn has(self, namespace: &str, name: &str) -> bool {
        self.namespace.is_none_or(|own| own == namespace)
            && (self.names.is_empty() || self.names.iter().any(|own| own == name))
    }
}

pub(super) struct Entry {
    pub(super) shoot: Packed,
    /// Where it comes from, for errors.
    pub(super) heading: String,
}

#[derive(Default)]
pub(crate) struct Landscape {
    pub(super) shoots: Vec<Entry>,
    /// The profiles that count: the `edited` ones, and else the `former` ones.
    pub(super) profiles: Profiles,
    /// The same the other way round.
    unedited: Profiles,
    edited: Profiles,
    former: Profiles,
    /// The credentials behind each binding, by the Shoot's field, the namespace and the name.
    accounts: BTreeMap<(&'static str, String, String), String>,
    /// The Shoots that cannot be read.
    pub(super) errors: Vec<delegate::Error>,
    pub(super) notes: Vec<String>,
}

impl Landscape {
    /// Reads the `files`. The `former` ones give the profiles before an edit, and all that the
    /// others lack.
    pub(crate) fn from_files(
        files: &[PathBuf],
        former: &[PathBuf],
        selection: Selection,
        warnings: &Warnings,
    ) -> Result<Self, Error> {
        let mut landscape = Self::default();
        let files = landscape.read(files, Some(selection), warnings)?;
        let none_yet = landscape.shoots.is_empty() && landscape.errors.is_empty();
        let former = landscape.read(former, Some(selection).filter(|_| none_yet), warnings)?;
        let [files, former] = [files, former].map(|all| all.place(selection.namespace));
        (landscape.edited, landscape.former) = (files.profiles()?, former.profiles()?);
        landscape.add_bindings(&former);
        landscape.add_bindings(&files);
        let place = format!("in {}", files.sources);
        landscape.finish(
            selection,
            &place,
            "add Shoots with -f, or pass --garden-kubeconfig",
        )
    }

    /// Reads a garden. The profiles in `files` replace its own. If they have Shoots, those are
    /// followed instead of the garden's, as they would be once applied.
    pub(crate) async fn from_garden(
        garden: &Garden,
        files: Unplaced,
        selection: Selection<'_>,
        now: Timestamp,
    ) -> Result<Self, Error> {
        let files = files.place(selection.namespace);
        let mut landscape = Self {
            edited: files.profiles()?,
            ..Self::default()
        };
        let mut own = files.all(const { &Kind::SHOOT }).peekable();
        if own.peek().is_none() {
            let all = garden.shoots(selection.namespace).await?.into_iter();
            let all = all.filter(|shoot| selection.has(&shoot.namespace, &shoot.name));
            landscape.shoots.extend(all.map(|shoot| Entry {
                heading: format!("Shoot {}/{}", shoot.namespace, shoot.name),
                shoot,
            }));
        }
        let mut profiles = landscape.edited.clone();
        let named = Selection {
            namespace: None,
            ..selection
        };
        for manifest in own.filter(|m| named.has(m.namespace(), m.name())) {
            let applied =
                Box::pin(garden.apply(manifest, &mut profiles, &landscape.edited, now)).await?;
            let shoot = applied.shoot;
            let rejections = shoot
                .rejections
                .iter()
                .map(|r| r.error().at(r.path(&shoot)));
            match delegate::Error::merge(rejections) {
                Some(error) => landscape
                    .errors
                    .push(manifest.locate_all(error).into_findings()),
                None => landscape.shoots.push(Entry {
                    shoot: shoot.stored.into(),
                    heading: manifest.heading(""),
                }),
            }
        }
        let named = landscape
            .shoots
            .iter()
            .filter_map(|entry| entry.shoot.profile.as_ref());
        let wanted = named.flat_map(|own| landscape.edited.parent(own).into_iter().chain([own]));
        garden
            .add_profiles(&mut landscape.former, wanted.cloned())
            .await?;

        for (kind, ..) in &BINDINGS {
            match garden
                .client
                .list::<Value>(kind, selection.namespace, "")
                .await
            {
                Ok(all) => all
                    .iter()
                    .for_each(|binding| landscape.add_binding(kind, binding)),
                Err(error) if error.is_not_found() => {}
                Err(error) if error.is_forbidden() => landscape.notes.push(format!(
                    "you may not list {}s, so each counts as an account of its own",
                    kind.name
                )),
                Err(error) => return Err(error.into()),
            }
        }
        landscape.finish(selection, "in the garden", "check -n and the kubeconfig")
    }

    /// Packs the selected Shoots of some files, and returns their other objects.
    fn read(
        &mut self,
        paths: &[PathBuf],
        selection: Option<Selection>,
        warnings: &Warnings,
    ) -> Result<Unplaced, Error> {
        let mut found: BTreeMap<(String, String), Entry> = BTreeMap::new();
        let take = |mut manifest: Manifest| {
            let Some(selection) = selection else {
                return Ok(());
            };
            let namespace = manifest.default_namespace(selection.namespace.unwrap_or("default"));
            if !selection.has(&namespace, manifest.name()) {
                return Ok(());
            }
            gardener::trim(&mut manifest.value);
            let shoot = match lint::shoot(&manifest) {
                Ok(shoot) => Packed::from(shoot),
                Err(error) => {
                    self.errors.push(error.into_findings());
                    return Ok(());
                }
            };
            let key = (namespace, shoot.name.clone());
            if let Some(first) = found
                .get(&key)
                .filter(|first| first.shoot.json != shoot.json)
            {
                let problem = format!(
                    "another version of it stands at {}; keep one",
                    first.heading
                );
                return Err(manifest.error("", &problem));
            }
            let heading = manifest.heading("");
            found.insert(key, Entry { shoot, heading });
            Ok(())
        };
        let rest = Unplaced::read_apart(paths, warnings, &Kind::SHOOT, take)?.refuse_empty()?;
        self.shoots.extend(found.into_values());
        Ok(rest)
    }

    fn add_bindings(&mut self, files: &Manifests) {
        for (kind, ..) in &BINDINGS {
            files
                .all(kind)
                .for_each(|binding| self.add_binding(kind, &binding.value));
        }
    }

    fn add_binding(&mut self, kind: &Kind, binding: &Value) {
        for (_, field, reference) in BINDINGS.iter().filter(|(own, ..)| own == kind) {
            let (metadata, reference) = (&binding["metadata"], &binding[reference]);
            let [home, name] =
                ["namespace", "name"].map(|key| text(&metadata[key]).unwrap_or_default());
            if let Some(credentials) = text(&reference["name"]) {
                let namespace = text(&reference["namespace"]).unwrap_or_else(|| home.clone());
                self.accounts
                    .insert((field, home, name), format!("{namespace}/{credentials}"));
            }
        }
    }

    /// A profile as it was before the edit, if there is one from before and one from after.
    pub(super) fn before_edit(&self, reference: &ProfileRef) -> Option<Cow<'_, Profile>> {
        let both = [&self.edited, &self.former];
        let edited = both
            .iter()
            .all(|side| self.profiles.comes_from(reference, side));
        edited.then(|| self.unedited.get(reference).ok()).flatten()
    }

    /// The account of a Shoot with that `spec`: its credentials, or else its binding.
    pub(super) fn account(&self, namespace: &str, spec: &Value) -> String {
        let named = |(_, field, _): &(_, &'static str, _)| Some((*field, text(&spec[field])?));
        let Some((field, name)) = BINDINGS.iter().find_map(named) else {
            return namespace.into();
        };
        let own = format!("{namespace}/{name}");
        let credentials = self.accounts.get(&(field, namespace.into(), name));
        credentials.cloned().unwrap_or(own)
    }

    /// An empty forecast must not pass for a quiet one.
    fn finish(mut self, selection: Selection, place: &str, cure: &str) -> Result<Self, Error> {
        let found = |name: &&String| self.shoots.iter().any(|entry| entry.shoot.name == **name);
        let lacking = selection.names.iter().find(|name| !found(name));
        if self.errors.is_empty() && (self.shoots.is_empty() || lacking.is_some()) {
            let name = lacking.map(|name| format!(" {name}")).unwrap_or_default();
            let of = selection
                .namespace
                .map(|own| format!(" of namespace {own}"))
                .unwrap_or_default();
            return Err(Error::input(format!(
                "there is no Shoot{name}{of} {place}; {cure}"
            )));
        }
        self.profiles = self.edited.or(&self.former);
        self.unedited = self.former.or(&self.edited);
        self.notes.extend(self.unused_edit());
        Ok(self)
    }

    /// A note if the edit reaches no Shoot. A misspelt name must not pass for a harmless edit.
    fn unused_edit(&self) -> Option<String> {
        let mut named = self.shoots.iter().filter_map(|e| e.shoot.profile.as_ref());
        if self.former.is_empty()
            || self.edited.is_empty()
            || named.any(|own| self.profiles.comes_from(own, &self.edited))
        {
            return None;
        }
        let [edited, former] = [&self.edited, &self.former]
            .map(|all| listed(&all.references().collect::<Vec<_>>(), 5, ", "));
        Some(format!(
            "none of these Shoots uses {edited}, so it has no effect here; check its name against {former}"
        ))
    }
}
