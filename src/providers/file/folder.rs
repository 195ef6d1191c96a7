//! Finds providers' folders and reads their files. No path may leave the folder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use super::error::{Error, Place};
use crate::yaml;

const DEFINITIONS: [&str; 2] = ["provider.yaml", "provider.yml"];
const MAX_FILE_BYTES: usize = 1 << 20;

pub(super) struct Folder {
    /// As it was typed, for messages.
    shown: PathBuf,
    /// Without symbolic links.
    pub(super) root: PathBuf,
    pub(super) definition: &'static str,
}

/// A file's text, with `\n` for line ends.
pub(super) struct Source {
    pub(super) name: String,
    pub(super) text: String,
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    |source| Error::Read {
        path: path.into(),
        source,
    }
}

impl Folder {
    pub(super) fn find(path: &Path) -> Result<Vec<Self>, Error> {
        // Shell completion often runs on to the file.
        let path = match path.parent() {
            Some(parent) if DEFINITIONS.iter().any(|name| path.ends_with(name)) => {
                Some(parent).filter(|parent| *parent != Path::new(""))
            }
            _ => Some(path),
        };
        let path = path.unwrap_or(Path::new("."));
        if let Some(folder) = Self::open(path)? {
            return Ok(vec![folder]);
        }
        let mut folders = Vec::new();
        for entry in fs::read_dir(path).map_err(unreadable(path))? {
            let entry = entry.map_err(unreadable(path))?;
            // A mounted ConfigMap has each folder again, below `..data` and a dated name.
            if !entry.file_name().as_encoded_bytes().starts_with(b".") {
                folders.extend(Self::open(&entry.path())?);
            }
        }
        if folders.is_empty() {
            return Err(Error::NoProvider(path.into()));
        }
        folders.sort_by(|a, b| a.shown.cmp(&b.shown));
        Ok(folders)
    }

    fn open(path: &Path) -> Result<Option<Self>, Error> {
        let exists = |name: &&str| path.join(name).symlink_metadata().is_ok();
        let Some(definition) = DEFINITIONS.into_iter().find(exists) else {
            return Ok(None);
        };
        Ok(Some(Self {
            shown: path.into(),
            root: path.canonicalize().map_err(unreadable(path))?,
            definition,
        }))
    }

    pub(super) fn start_of(&self, file: &str) -> Place {
        Place {
            file: self.shown.join(file).display().to_string(),
            line: 1,
        }
    }

    /// The real path of `relative`, which is named at `place`.
    pub(super) fn resolve(&self, relative: &str, place: &Place) -> Result<PathBuf, Error> {
        let outside = || {
            let cure = "copy it into the folder, and name it by a relative path without `..`";
            place.refuse(format!("{relative} leaves the provider's folder"), cure)
        };
        let inner = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(relative).components().all(inner) {
            return Err(outside());
        }
        let path = self.root.join(relative).canonicalize().map_err(|error| {
            let folder = self.shown.display();
            let problem = format!("cannot find {relative} in {folder}: {error}");
            place.refuse(problem, "add it, or correct the path")
        })?;
        if !path.starts_with(&self.root) {
            return Err(outside());
        }
        // Opening a named pipe would block.
        if !path.is_file() && !path.is_dir() {
            return Err(place.refuse(format!("{relative} is not a regular file"), "replace it"));
        }
        Ok(path)
    }

    pub(super) fn read(&self, relative: &str, place: &Place) -> Result<Source, Error> {
        let mut bytes = Vec::new();
        File::open(self.resolve(relative, place)?)
            .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(unreadable(&self.shown.join(relative)))?;
        let start = self.start_of(relative);
        if bytes.len() > MAX_FILE_BYTES {
            return Err(start.refuse("the file is larger than the limit of 1 MiB", "shorten it"));
        }
        let text = yaml::decode(&start.file, &bytes)?;
        Ok(Source {
            text: text.replace("\r\n", "\n").replace('\r', "\n"),
            name: start.file,
        })
    }
}
