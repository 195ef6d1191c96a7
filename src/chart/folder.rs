//! Reads a chart's files from the file system. No link may leave the chart.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use regex::Regex;

use super::files::{Allowance, Files, unpack, unreadable, without_mark};
use super::{Error, pattern};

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
    // Do not read all of a folder that was named by mistake.
    if !path.join("Chart.yaml").exists() {
        return Ok(Files::new());
    }
    Walk {
        boundaries,
        allowance,
    }
    .files(path)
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
            glob: pattern::path_pattern(glob.trim_start_matches('/'))
                .filter(|_| !line.contains("**"))?,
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
    allowance: &'a mut Allowance,
}

impl Walk<'_> {
    fn files(&mut self, chart: &Path) -> Result<Files, Error> {
        let rules = self.ignore_rules(&chart.join(".helmignore"))?;
        let mut files = Files::new();
        let mut folders = vec![(chart.to_owned(), String::new())];
        while let Some((folder, prefix)) = folders.pop() {
            for entry in std::fs::read_dir(&folder).map_err(unreadable(&folder))? {
                let entry = entry.map_err(unreadable(&folder))?;
                let name = format!("{prefix}{}", entry.file_name().display());
                let path = entry.path();
                let is_folder = path.is_dir();
                if rules.iter().any(|rule| rule.ignores(&name, is_folder)) {
                    continue;
                }
                if !is_folder {
                    files.insert(name, self.read_file(&path)?);
                } else if self.resolve(&folder)?.starts_with(self.resolve(&path)?) {
                    let problem = "the link leads to a folder above it; remove it";
                    return Err(Error::chart(path.to_string_lossy(), problem));
                } else {
                    self.allowance.take(&name, 0)?;
                    folders.push((path, name + "/"));
                }
            }
        }
        Ok(files)
    }

    fn ignore_rules(&mut self, path: &Path) -> Result<Vec<Rule>, Error> {
        let bytes = path.exists().then(|| self.read_file(path)).transpose()?;
        let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
        let problem = "the pattern is malformed or has `**`, which Helm refuses; use `*`";
        let malformed = |number| Error::at_line(path.to_string_lossy(), number, problem);
        (1..)
            .zip(text.lines().map(str::trim).chain(["templates/.?*"]))
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
            .map(|(number, line)| Rule::parse(line).ok_or_else(|| malformed(number)))
            .collect()
    }

    fn resolve(&self, path: &Path) -> Result<PathBuf, Error> {
        let target = path.canonicalize().map_err(unreadable(path))?;
        if self.boundaries.iter().any(|root| target.starts_with(root)) {
            return Ok(target);
        }
        let problem = "the link leaves the chart's folder; copy its target in, or pack the chart with `helm package`";
        Err(Error::chart(path.display().to_string(), problem))
    }

    fn read_file(&mut self, path: &Path) -> Result<Arc<[u8]>, Error> {
        let (target, name) = (self.resolve(path)?, path.display().to_string());
        if !target.is_file() {
            let problem = "not a regular file; remove it, or list it in .helmignore";
            return Err(Error::chart(name, problem));
        }
        let bytes = std::fs::File::open(target)
            .and_then(|file| self.allowance.read(file))
            .map_err(unreadable(path))?;
        self.allowance.take(&name, bytes.len())?;
        Ok(without_mark(&bytes))
    }
}
