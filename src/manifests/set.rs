//! The objects of all files together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::error::{Error, Warnings};
use super::manifest::{self, Manifest};
use super::{files, lint};
use crate::api::{Cluster, Kind, Labels, SecretData, nullable};
use crate::delegate::{self, Input};
use crate::gardener::Profiles;
use crate::yaml;

/// Objects in no particular order, among which those of other kinds do no harm.
pub(crate) struct Manifests {
    /// By group and kind, namespace, and name.
    objects: BTreeMap<(String, String, String), Manifest>,
    /// The paths, for messages.
    pub(crate) sources: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SecretManifest {
    #[serde(deserialize_with = "nullable")]
    data: SecretData,
    #[serde(deserialize_with = "nullable")]
    string_data: Labels,
}

/// Manifests of which some may still lack a namespace.
#[derive(Default)]
pub(crate) struct Unplaced {
    all: Vec<Manifest>,
    sources: String,
    /// The first file that was probably meant to have content.
    empty: Option<String>,
}

impl Unplaced {
    /// Reads files, the manifests of folders, and standard input for `-`.
    pub(crate) fn read(paths: &[PathBuf], warnings: &Warnings) -> Result<Self, Error> {
        Self::read_with(paths, |read, name, bytes| {
            read.add(name, yaml::read(name, bytes)?, warnings)
        })
    }

    /// As [`read`](Self::read), but hands each object of one `kind` to `take` and does not keep it,
    /// so that a file may hold thousands. `take` may get the same object twice.
    pub(crate) fn read_apart(
        paths: &[PathBuf],
        warnings: &Warnings,
        kind: &Kind,
        mut take: impl FnMut(Manifest) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let mut read = Self::read_with(paths, |read, name, bytes| {
            let (mut taken, mut result) = (0, Ok(()));
            let rest = yaml::read_sifting(name, bytes, &kind.name, &mut |document| {
                let is = |key: &str, wanted: &str| document.value[key] == wanted;
                if !is("kind", &kind.name) || !is("apiVersion", &kind.api_version) {
                    return false;
                }
                taken += 1;
                if result.is_ok() {
                    let all = Manifest::all_in(name, document, warnings);
                    result = all.and_then(|all| all.into_iter().try_for_each(&mut take));
                }
                true
            })?;
            result?;
            Ok(taken + read.add(name, rest, warnings)?)
        })?;
        // The items of a typed list get their kind only from the list.
        (read.all.extract_if(.., |manifest| manifest.is(kind))).try_for_each(take)?;
        Ok(read)
    }

    /// `add` reads one file, and returns the number of its documents.
    fn read_with(
        paths: &[PathBuf],
        mut add: impl FnMut(&mut Self, &str, &[u8]) -> Result<usize, Error>,
    ) -> Result<Self, Error> {
        let names: Vec<String> = paths.iter().map(|path| files::name_of(path)).collect();
        let mut read = Self {
            sources: names.join(", "),
            ..Self::default()
        };
        for given in paths {
            for path in files::files_in(given)? {
                let (name, bytes) = (files::name_of(&path), files::read(&path)?);
                let documents = add(&mut read, &name, &bytes)?;
                // In a folder, a file whose objects are commented out is deliberate.
                let suspect = path == *given || bytes.trim_ascii().is_empty();
                if documents == 0 && suspect && path != Path::new("/dev/null") {
                    read.empty.get_or_insert(name);
                }
            }
        }
        Ok(read)
    }

    /// Reads text that stands in no file.
    pub(crate) fn parse(text: &str, warnings: &Warnings) -> Result<Self, Error> {
        let mut read = Self {
            sources: "input".into(),
            ..Self::default()
        };
        read.add("input", yaml::read("input", text.as_bytes())?, warnings)?;
        Ok(read)
    }

    /// Adds the objects of one file, and returns the number of its documents.
    fn add(
        &mut self,
        name: &str,
        documents: Vec<yaml::Document>,
        warnings: &Warnings,
    ) -> Result<usize, Error> {
        let count = documents.len();
        for document in documents {
            self.all.extend(Manifest::all_in(name, document, warnings)?);
        }
        Ok(count)
    }

    /// Refuses an empty file. It is what a failed `git show` leaves, and a plan would take it for a
    /// shoot that does not exist.
    pub(crate) fn refuse_empty(self) -> Result<Self, Error> {
        match &self.empty {
            None => Ok(self),
            Some(name) => Err(Error::input(format!(
                "{name} is empty; check the command that wrote it, or pass /dev/null for a shoot \
                 that does not exist"
            ))),
        }
    }

    /// The name of the Cluster, if there is just one.
    pub(crate) fn only_cluster(&self) -> Option<&str> {
        let clusters = self.all.iter().filter(|m| m.is(&Kind::CLUSTER));
        let mut names = clusters.map(Manifest::name);
        let first = names.next()?;
        names.all(|name| name == first).then_some(first)
    }

    /// Puts the objects without a namespace into `namespace`, or else into the only Cluster's.
    pub(crate) fn place(self, namespace: Option<&str>) -> Manifests {
        let namespace = &namespace
            .or(self.only_cluster())
            .unwrap_or("default")
            .to_owned();
        let mut manifests = Manifests {
            objects: BTreeMap::new(),
            sources: self.sources,
        };
        for mut manifest in self.all {
            let scope = if manifest.is(&Kind::CLUSTER) || manifest.is(&Kind::CLOUD_PROFILE) {
                String::new()
            } else {
                manifest.default_namespace(namespace)
            };
            let key = (manifest.group_kind(), scope, manifest.name().to_owned());
            match manifests.objects.get(&key) {
                Some(first) if first.value != manifest.value => manifest.conflicts_with(first),
                _ => {}
            }
            manifests.objects.insert(key, manifest);
        }
        manifests
    }
}

impl Manifests {
    /// The objects of a kind, by namespace and name.
    pub(crate) fn all<'a>(&'a self, kind: &'a Kind) -> impl Iterator<Item = &'a Manifest> {
        self.starting_at(kind, "")
            .take_while(|manifest| manifest.is(kind))
    }

    /// The objects of a kind in one namespace, by name.
    pub(crate) fn in_namespace<'a>(
        &'a self,
        kind: &'a Kind,
        namespace: &'a str,
    ) -> impl Iterator<Item = &'a Manifest> {
        let within = move |m: &&Manifest| m.namespace() == namespace && m.is(kind);
        self.starting_at(kind, namespace).take_while(within)
    }

    fn starting_at(
        &self,
        kind: &Kind,
        namespace: &str,
    ) -> impl Iterator<Item = &Manifest> + use<'_> {
        let group_kind = manifest::group_kind(&kind.api_version, &kind.name);
        let first = (group_kind, namespace.to_owned(), String::new());
        self.objects.range(first..).map(|(_, manifest)| manifest)
    }

    pub(crate) fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Option<&Manifest> {
        let group_kind = manifest::group_kind(&kind.api_version, &kind.name);
        let scope = if kind.namespaced { namespace } else { "" };
        self.objects.get(&(group_kind, scope.into(), name.into()))
    }

    /// The Cluster of a namespace, decoded, if it is among the manifests.
    pub(crate) fn cluster(&self, namespace: &str) -> Result<Option<Cluster>, Error> {
        let manifest = self.get(&Kind::CLUSTER, "", namespace);
        manifest.map(lint::cluster).transpose()
    }

    /// The CloudProfiles and NamespacedCloudProfiles.
    pub(crate) fn profiles(&self) -> Result<Profiles, Error> {
        let mut profiles = Profiles::default();
        let kinds = const { &[Kind::CLOUD_PROFILE, Kind::NAMESPACED_CLOUD_PROFILE] };
        for manifest in kinds.iter().flat_map(|kind| self.all(kind)) {
            profiles
                .insert(&lint::profile(manifest)?)
                .map_err(|error| manifest.misfit(error))?;
        }
        Ok(profiles)
    }

    /// The Workers, of which there must be one at least.
    pub(crate) fn workers(&self) -> Result<Vec<&Manifest>, Error> {
        let workers: Vec<&Manifest> = self.all(const { &Kind::WORKER }).collect();
        if workers.is_empty() {
            return Err(Error::input(format!(
                "{} holds no Worker; give a manifest with `kind: Worker` and `apiVersion: {}`",
                self.sources,
                Kind::WORKER.api_version,
            )));
        }
        Ok(workers)
    }

    /// A Worker with its Cluster, and with those of its Secrets that are among the manifests.
    pub(crate) fn input(&self, worker: &Manifest) -> Result<Input, Error> {
        let namespace = worker.namespace();
        let decoded = lint::worker(worker)?;
        let cluster = self.cluster(namespace)?.ok_or_else(|| {
            let problem = delegate::Error::new("its Cluster is missing")
                .cure(format!("add the Cluster named {namespace} with -f"));
            Error::Invalid(worker.locate("metadata.namespace", problem))
        })?;
        let mut input = Input::new(decoded, cluster);
        self.add_secrets(&mut input)?;
        Ok(input)
    }

    /// Adds those of the Worker's Secrets that are among the manifests.
    pub(crate) fn add_secrets(&self, input: &mut Input) -> Result<(), Error> {
        for (namespace, name) in input.secret_refs() {
            if let Some(secret) = self.get(&Kind::SECRET, &namespace, &name) {
                lint::secret(secret)?;
                let mut secret: SecretManifest = secret.decode()?;
                for (key, text) in secret.string_data {
                    secret.data.insert(key, text.into_bytes().into());
                }
                input.add_secret(&namespace, &name, secret.data);
            }
        }
        Ok(())
    }
}
