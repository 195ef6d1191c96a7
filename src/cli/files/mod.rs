//! The manifests that `-f` names, as the API server would hold them.

pub(super) mod lint;
mod manifest;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub(super) use manifest::Manifest;
use serde::Deserialize;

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
}

impl Unplaced {
    pub(super) fn read(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut all = Vec::new();
        for path in paths
            .iter()
            .map(|path| files_in(path))
            .collect::<Result<Vec<_>, _>>()?
            .concat()
        {
            let name = name_of(&path);
            for document in yaml::read(&name, &read(&path)?)? {
                all.extend(Manifest::all_in(&name, document)?);
            }
        }
        let sources = paths
            .iter()
            .map(|path| name_of(path))
            .collect::<Vec<_>>()
            .join(", ");
        Ok(Self { all, sources })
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

/// As for kubectl, a folder stands for the manifests directly in it.
fn files_in(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries =
        fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|source| Error::Read {
        path: path.display().to_string(),
        source,
    })?;
    files.retain(|file| {
        let known = |extension: &std::ffi::OsStr| {
            ["yaml", "yml", "json"]
                .iter()
                .any(|e| extension.eq_ignore_ascii_case(e))
        };
        // macOS and editors leave hidden files beside the real ones.
        let hidden = file
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        file.extension().is_some_and(known) && !hidden && file.is_file()
    });
    files.sort();
    Ok(files)
}
