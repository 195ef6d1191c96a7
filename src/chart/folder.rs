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
