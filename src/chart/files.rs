//! Reads a chart's files from a folder or an archive. No path may leave the chart.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regex::Regex;

use super::{Error, limits, pattern};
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
    fn take(&mut self, file: &str, bytes: usize) -> Result<(), Error> {
        let exceeded = |limit| {
            Error::chart(
                file,
                format!("the chart has more than the limit of {limit}; leave files out"),
            )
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
    fn read(&self, source: impl Read) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        source.take(self.bytes as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    |source| Error::Read {
        path: path.to_owned(),
        source,
    }
}

pub(super) fn read(
    path: &Path,
    link_root: Option<&Path>,
    allowance: &mut Allowance,
) -> Result<Files, Error> {
    if !path.is_dir() {
        let archive = std::fs::File::open(path).map_err(unreadable(path))?;
        return unpack(&path.display().to_string(), archive, allowance);
    }
    let root = path.canonicalize().map_err(unreadable(path))?;
    let mut boundaries = vec![outermost_chart(&root).to_owned()];
    if let Some(folder) = link_root {
        boundaries.push(folder.canonicalize().map_err(unreadable(folder))?);
    }
    let mut walk = Walk {
        boundaries,
        ignore: Vec::new(),
        allowance,
        files: Files::new(),
    };
    walk.run(path)?;
    Ok(walk.files)
}

/// The chart that `folder` is a subchart of, or else itself. Subcharts often link to their
/// parent's values, and are rendered on their own.
fn outermost_chart(mut folder: &Path) -> &Path {
    while let Some(parent) = folder
        .parent()
        .filter(|charts| charts.ends_with("charts"))
        .and_then(Path::parent)
        && parent.join("Chart.yaml").is_file()
    {
        folder = parent;
    }
    folder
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
    let damaged = |error| {
        Error::chart(
            name,
            format!("not a chart's folder or .tgz archive ({error})"),
        )
    };
    // The tar reader holds a long name in memory, so the stream is bounded as well as the files.
    let stream = flate2::read::MultiGzDecoder::new(archive).take(2 * limits::CHART_BYTES as u64);
    let mut files = Files::new();
    for entry in tar::Archive::new(stream).entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        allowance.take(
            name,
            usize::try_from(entry.size())
                .unwrap_or(usize::MAX)
                .saturating_add(path.len()),
        )?;
        let kind = entry.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() {
            continue;
        }
        if !kind.is_file() {
            return Err(Error::chart(
                name,
                format!("{path:?} is a link or a device; pack the chart with `helm package`"),
            ));
        }
        let inside = match segments(&path)?.as_slice() {
            // `tar -C chart .` makes `.` the top folder.
            inside if path.starts_with("./") => inside.join("/"),
            [_, inside @ ..] if !inside.is_empty() => inside.join("/"),
            _ => {
                return Err(Error::chart(
                    name,
                    format!("{path:?} is not in the chart's folder; pack the folder itself"),
                ));
            }
        };
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).map_err(damaged)?;
        files.insert(inside, without_mark(&bytes));
    }
    Ok(files)
}

fn segments(path: &str) -> Result<Vec<&str>, Error> {
    let segments: Vec<&str> = path.split(['/', '\\']).collect();
    if segments.contains(&"..")
        || segments
            .first()
            .is_some_and(|first| first.is_empty() || first.ends_with(':'))
    {
        return Err(Error::chart(
            path,
            "the path leaves the chart's folder; make it relative, without `..`",
        ));
    }
    Ok(segments
        .into_iter()
        .filter(|segment| !matches!(*segment, "" | "."))
        .collect())
}

fn without_mark(bytes: &[u8]) -> Arc<[u8]> {
    bytes
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(bytes)
        .into()
}

/// A line of `.helmignore`.
struct Rule {
    glob: Regex,
    negated: bool,
    folders_only: bool,
    /// Whether it matches the whole path, or else the last name.
    whole_path: bool,
}

impl Rule {
    fn parse(line: &str) -> Option<Self> {
        let glob = line.strip_prefix('!').unwrap_or(line).trim_end_matches('/');
        Some(Self {
            glob: pattern::glob(glob.trim_start_matches('/')).filter(|_| !line.contains("**"))?,
            negated: line.starts_with('!'),
            folders_only: line.ends_with('/'),
            whole_path: glob.contains('/'),
        })
    }

    /// In Helm, unlike in git, a negated rule ignores all that it does not match.
    fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let subject = if self.whole_path {
            path
        } else {
            path.rsplit('/').next().unwrap_or(path)
        };
        self.negated != ((is_folder || !self.folders_only) && self.glob.is_match(subject))
    }
}

struct Walk<'a> {
    /// The folders in which links may lead.
    boundaries: Vec<PathBuf>,
    ignore: Vec<Rule>,
    allowance: &'a mut Allowance,
    files: Files,
}

impl Walk<'_> {
    fn run(&mut self, chart: &Path) -> Result<(), Error> {
        // Do not read all of a folder that was named by mistake.
        if !chart.join("Chart.yaml").exists() {
            return Ok(());
        }
        self.read_ignore_rules(&chart.join(".helmignore"))?;
        let mut folders = vec![(chart.to_owned(), String::new())];
        while let Some((folder, prefix)) = folders.pop() {
            for entry in std::fs::read_dir(&folder).map_err(unreadable(&folder))? {
                let entry = entry.map_err(unreadable(&folder))?;
                let (path, name) = (
                    entry.path(),
                    format!("{prefix}{}", entry.file_name().display()),
                );
                let is_folder = path.is_dir();
                if self
                    .ignore
                    .iter()
                    .any(|rule| rule.ignores(&name, is_folder))
                {
                    continue;
                }
                if is_folder {
                    if self.resolve(&folder)?.starts_with(self.resolve(&path)?) {
                        return Err(Error::chart(
                            path.display().to_string(),
                            "the link leads to a folder above it; remove it",
                        ));
                    }
                    self.allowance.take(&name, 0)?;
                    folders.push((path, name + "/"));
                } else {
                    let bytes = self.read_file(&path)?;
                    self.files.insert(name, bytes);
                }
            }
        }
        Ok(())
    }

    fn read_ignore_rules(&mut self, path: &Path) -> Result<(), Error> {
        let bytes = if path.exists() {
            self.read_file(path)?
        } else {
            Arc::default()
        };
        let text = String::from_utf8_lossy(&bytes);
        for (index, line) in text
            .lines()
            .map(str::trim)
            .chain(["templates/.?*"])
            .enumerate()
        {
            if !line.is_empty() && !line.starts_with('#') {
                self.ignore.push(Rule::parse(line).ok_or_else(|| {
                    Error::Source {
                        file: path.display().to_string(),
                        line: index + 1,
                        problem:
                            "the pattern is malformed or has `**`, which Helm refuses; use `*`"
                                .to_owned(),
                    }
                })?);
            }
        }
        Ok(())
    }

    fn resolve(&self, path: &Path) -> Result<PathBuf, Error> {
        let target = path.canonicalize().map_err(unreadable(path))?;
        if self
            .boundaries
            .iter()
            .any(|folder| target.starts_with(folder))
        {
            return Ok(target);
        }
        let problem = "the link leaves the chart's folder; copy its target in, or pack the chart with `helm package`";
        Err(Error::chart(path.display().to_string(), problem))
    }

    fn read_file(&mut self, path: &Path) -> Result<Arc<[u8]>, Error> {
        let (target, name) = (self.resolve(path)?, path.display().to_string());
        if !target.is_file() {
            return Err(Error::chart(
                name,
                "not a regular file; remove it, or list it in .helmignore",
            ));
        }
        let bytes = std::fs::File::open(target)
            .and_then(|file| self.allowance.read(file))
            .map_err(unreadable(path))?;
        self.allowance.take(&name, bytes.len())?;
        Ok(without_mark(&bytes))
    }
}
