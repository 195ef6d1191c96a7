//! The manifests that `-f` names, as the API server would hold them.

pub(super) mod lint;
mod manifest;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub(super) use manifest::Manifest;
use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use super::Error;
use crate::api::{Kind, Labels, SecretData, nullable};
use crate::delegate::{self, Input};
use crate::yaml;

/// Objects in no particular order, among which those of other kinds do no harm.
pub(super) struct Manifests {
    /// By group and kind, namespace, and name.
    objects: BTreeMap<(String, String, String), Manifest>,
    /// The paths, for messages.
    pub(super) sources: String,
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
pub(super) struct Unplaced {
    all: Vec<Manifest>,
    sources: String,
    /// The first file that was probably meant to have content.
    empty: Option<String>,
}

impl Unplaced {
    pub(super) fn read(paths: &[PathBuf]) -> Result<Self, Error> {
        let (mut all, mut empty) = (Vec::new(), None);
        for path in paths
            .iter()
            .map(|path| files_in(path))
            .collect::<Result<Vec<_>, _>>()?
            .concat()
        {
            let name = name_of(&path);
            let bytes = read(&path)?;
            let documents = yaml::read(&name, &bytes)?;
            // In a folder, a file whose objects are commented out is deliberate.
            let suspect = paths.contains(&path) || bytes.trim_ascii().is_empty();
            if documents.is_empty() && suspect && path != Path::new("/dev/null") {
                empty.get_or_insert_with(|| name.clone());
            }
            for document in documents {
                all.extend(Manifest::all_in(&name, document)?);
            }
        }
        let sources = paths
            .iter()
            .map(|path| name_of(path))
            .collect::<Vec<_>>()
            .join(", ");
        Ok(Self {
            all,
            sources,
            empty,
        })
    }

    /// Refuses an empty file. It is what a failed `git show` leaves, and a plan would take it for a
    /// shoot that does not exist.
    pub(super) fn refuse_empty(self) -> Result<Self, Error> {
        match &self.empty {
            None => Ok(self),
            Some(name) => Err(Error::input(format!(
                "{name} is empty; check the command that wrote it, or pass /dev/null for a shoot \
                 that does not exist"
            ))),
        }
    }

    /// The name of the Cluster, if there is just one.
    pub(super) fn only_cluster(&self) -> Option<&str> {
        let clusters = self.all.iter().filter(|m| m.is(&Kind::CLUSTER));
        let mut names = clusters.map(Manifest::name);
        let first = names.next()?;
        names.all(|name| name == first).then_some(first)
    }

    /// Puts the objects that name no namespace into `namespace`.
    pub(super) fn place(self, namespace: &str) -> Manifests {
        let mut manifests = Manifests {
            objects: BTreeMap::new(),
            sources: self.sources,
        };
        for mut manifest in self.all {
            let scope = if manifest.is(&Kind::CLUSTER) {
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
    /// Reads files, the manifests of folders, and standard input for `-`.
    pub(super) fn read(paths: &[PathBuf], namespace: Option<&str>) -> Result<Self, Error> {
        let unplaced = Unplaced::read(paths)?;
        let namespace = namespace
            .or(unplaced.only_cluster())
            .unwrap_or("default")
            .to_owned();
        Ok(unplaced.place(&namespace))
    }

    /// The objects of a kind, by namespace and name.
    pub(super) fn all<'a>(&'a self, kind: &'a Kind) -> impl Iterator<Item = &'a Manifest> {
        self.objects.values().filter(|manifest| manifest.is(kind))
    }

    pub(super) fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Option<&Manifest> {
        let group_kind = manifest::group_kind(&kind.api_version, &kind.name);
        self.objects.get(&(
            group_kind,
            if kind.namespaced { namespace } else { "" }.into(),
            name.into(),
        ))
    }

    /// The Workers, of which there must be one at least.
    pub(super) fn workers(&self) -> Result<Vec<&Manifest>, Error> {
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
    pub(super) fn input(&self, worker: &Manifest) -> Result<Input, Error> {
        let namespace = worker.namespace();
        let decoded = lint::worker(worker)?;
        let cluster = self.get(&Kind::CLUSTER, "", namespace).ok_or_else(|| {
            let problem = delegate::Error::new("its Cluster is missing")
                .cure(format!("add the Cluster named {namespace} with -f"));
            Error::Manifests(worker.locate("metadata.namespace", problem))
        })?;
        let mut input = Input::new(decoded, lint::cluster(cluster)?);
        self.add_secrets(&mut input)?;
        Ok(input)
    }

    /// Adds those of the Worker's Secrets that are among the manifests.
    pub(super) fn add_secrets(&self, input: &mut Input) -> Result<(), Error> {
        for (namespace, name) in input.secret_refs() {
            if let Some(secret) = self.get(&Kind::SECRET, &namespace, &name) {
                lint::refuse(lint::misspelt(secret))?;
                let SecretManifest {
                    mut data,
                    string_data,
                } = secret.decode()?;
                data.extend(
                    string_data
                        .into_iter()
                        .map(|(key, text)| (key, text.into_bytes().into())),
                );
                input.add_secret(&namespace, &name, data);
            }
        }
        Ok(())
    }
}

fn name_of(path: &Path) -> String {
    if path == Path::new("-") {
        "stdin".into()
    } else {
        path.display().to_string()
    }
}

/// The content of a file, or of standard input for `-`.
pub(super) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    // One byte too many lets the reader refuse an endless input with its own message.
    let limit = yaml::MAX_BYTES as u64 + 1;
    let mut bytes = Vec::new();
    let read = if path == Path::new("-") {
        io::stdin().take(limit).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes))
    };
    read.map(|_| bytes).map_err(|source| Error::Read {
        path: path.display().to_string(),
        source,
    })
}

/// The file itself, or the manifests in a folder and its subfolders.
fn files_in(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    // Git, macOS and editors leave hidden files beside the real ones.
    let hidden = |entry: &DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk
        .into_iter()
        .filter_entry(|e| e.depth() == 0 || !hidden(e))
    {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_manifest(entry.path()) => {
                files.push(entry.into_path());
            }
            Err(error) if !is_harmless(&error) => {
                let path = error.path().unwrap_or(path).display().to_string();
                let source = error.into();
                return Err(Error::Read { path, source });
            }
            _ => {}
        }
    }
    Ok(files)
}

fn is_manifest(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml", "json"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether no manifest is missed: the link leads to a folder that is read anyway, or it is a broken
/// one such as an editor's lock.
fn is_harmless(error: &walkdir::Error) -> bool {
    let broken = error
        .io_error()
        .is_some_and(|e| e.kind() == io::ErrorKind::NotFound);
    let ignored = |path: &Path| {
        let name = path.file_name().unwrap_or_default();
        !is_manifest(path) || name.as_encoded_bytes().starts_with(b".")
    };
    error.loop_ancestor().is_some() || broken && error.path().is_some_and(ignored)
}
