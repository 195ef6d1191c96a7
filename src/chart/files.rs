//! A chart's files, and reading them from an archive within limits. No path may leave the chart.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use super::{Error, limits};
use crate::yaml::{self, Document};

/// Contents by path from the chart's root, with `/` between folders.
pub(super) type Files = BTreeMap<String, Arc<[u8]>>;

/// What is left of the limits, which a chart shares with the archives inside it.
pub(super) struct Allowance {
    bytes: usize,
    files: usize,
}

impl Default for Allowance {
    fn default() -> Self {
        Self {
            bytes: limits::CHART_BYTES,
            files: limits::FILES,
        }
    }
}

impl Allowance {
    pub fn take(&mut self, file: &str, bytes: usize) -> Result<(), Error> {
        let exceeded = |limit| {
            let problem = format!("the chart has more than the limit of {limit}; leave files out");
            Error::chart(file, problem)
        };
        let (files, bytes) = (self.files.checked_sub(1), self.bytes.checked_sub(bytes));
        self.files = files.ok_or_else(|| exceeded(format!("{} files", limits::FILES)))?;
        self.bytes =
            bytes.ok_or_else(|| exceeded(format!("{} MiB unpacked", limits::CHART_BYTES >> 20)))?;
        Ok(())
    }

    /// Reads one of the chart's YAML files, and counts what its aliases expand to.
    pub fn read_yaml(&mut self, file: &str, bytes: &[u8]) -> Result<Vec<Document>, Error> {
        let documents = yaml::read_as_helm(file, bytes).map_err(Error::yaml)?;
        self.take(file, documents.iter().map(Document::size).sum())?;
        Ok(documents)
    }

    /// Reads to the end, or to one byte more than is allowed.
    pub fn read(&self, source: impl Read) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        source.take(self.bytes as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

pub(super) fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    |source| Error::Read {
        path: path.to_owned(),
        source,
    }
}

pub(super) fn collect(
    entries: impl IntoIterator<Item = (String, Vec<u8>)>,
    allowance: &mut Allowance,
) -> Result<Files, Error> {
    let mut files = Files::new();
    for (path, bytes) in entries {
        allowance.take(&path, bytes.len())?;
        files.insert(segments(&path)?.join("/"), without_mark(&bytes));
    }
    Ok(files)
}

/// Unpacks a gzipped tar archive into memory, without its top folder.
pub(super) fn unpack(
    name: &str,
    archive: impl Read,
    allowance: &mut Allowance,
) -> Result<Files, Error> {
    let refuse = |problem: String| Error::chart(name, problem);
    let damaged = |error| refuse(format!("not a chart's folder or .tgz archive ({error})"));
    // The tar reader holds a long name in memory, so the stream is bounded as well as the files.
    let stream = flate2::read::MultiGzDecoder::new(archive).take(2 * limits::CHART_BYTES as u64);
    let mut files = Files::new();
    for entry in tar::Archive::new(stream).entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let size = usize::try_from(entry.size()).unwrap_or(usize::MAX);
        allowance.take(name, size.saturating_add(path.len()))?;
        let kind = entry.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() {
            continue;
        }
        if !kind.is_file() {
            return Err(refuse(format!(
                "{path:?} is a link or a device; pack the chart with `helm package`"
            )));
        }
        let inside = match segments(&path)?.as_slice() {
            // `tar -C chart .` makes `.` the top folder.
            inside if path.starts_with("./") => inside.join("/"),
            [_, inside @ ..] if !inside.is_empty() => inside.join("/"),
            _ => {
                return Err(refuse(format!(
                    "{path:?} is not in the chart's folder; pack the folder itself"
                )));
            }
        };
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).map_err(damaged)?;
        files.insert(inside, without_mark(&bytes));
    }
    Ok(files)
}

fn segments(path: &str) -> Result<Vec<&str>, Error> {
    let mut segments: Vec<&str> = path.split(['/', '\\']).collect();
    let is_root = |first: &&str| first.is_empty() || first.ends_with(':');
    if segments.contains(&"..") || segments.first().is_some_and(is_root) {
        let problem = "the path leaves the chart's folder; make it relative, without `..`";
        return Err(Error::chart(path, problem));
    }
    segments.retain(|segment| !matches!(*segment, "" | "."));
    Ok(segments)
}

pub(super) fn without_mark(bytes: &[u8]) -> Arc<[u8]> {
    bytes
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(bytes)
        .into()
}
