//! Finds files, and reads them within a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::error::Error;
use crate::yaml;

pub(super) fn name_of(path: &Path) -> String {
    if path == Path::new("-") {
        "stdin".into()
    } else {
        path.display().to_string()
    }
}

/// The content of a file, or of standard input for `-`.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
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
pub(super) fn files_in(path: &Path) -> Result<Vec<PathBuf>, Error> {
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

/// Whether an error of the walk hides no manifest: it is a link to a folder that is read anyway, or
/// a broken one such as an editor's lock.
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
