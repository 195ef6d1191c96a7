//! Renders Helm charts as `helm template` does, without Helm. It knows nothing of Gardener.
//!
//! ```
//! use gardener_worker::chart::{Capabilities, Chart, Release};
//! use serde_json::json;
//!
//! let template = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {{ .Values.team | quote }}";
//! let chart = Chart::from_files([
//!     ("Chart.yaml".into(), "{apiVersion: v2, name: teams, version: 1.0.0}".into()),
//!     ("templates/namespace.yaml".into(), template.into()),
//! ])?;
//! let release = Release::new("teams", "default");
//! let rendered = chart.render(&release, &json!({"team": "blue"}), &Capabilities::default())?;
//! assert_eq!(rendered.objects()?[0]["metadata"]["name"], "blue");
//! # Ok::<(), gardener_worker::chart::Error>(())
//! ```
//!
//! Loading happens once: `files` reads a folder or an archive, and `package` sorts the files
//! and parses the templates. Each rendering then goes through
//!
//! 1. `dependencies`, which decides on the subcharts and their names,
//! 2. `values`, which lays the user's values over the defaults, and `schema`, which checks them,
//! 3. `render`, which runs each `template`, and
//! 4. `rendered`, which splits the output into objects and sorts them.
//!
//! Rendering reads no clock, cluster or random number, and no file but the time zone database. It
//! stays within `limits`. If a chart needs one of those, `refusal` finds the value to set instead.

mod capabilities;
mod dependencies;
mod error;
mod files;
mod folder;
mod limits;
mod metadata;
mod overrides;
mod package;
mod pattern;
mod refusal;
mod render;
mod rendered;
mod schema;
mod template;
mod values;
pub(crate) mod version;

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

pub use capabilities::Capabilities;
pub use error::Error;
use files::{Allowance, Files};
pub(crate) use overrides::{Overrides, SetAs};
use package::Package;
pub use render::Release;
pub use rendered::Rendered;
pub(crate) use values::merge_values;

/// A loaded chart with its subcharts. Clones share it, and any thread may render it.
#[derive(Clone)]
pub struct Chart(Arc<Package>);

impl Chart {
    /// Loads a chart's folder or `.tgz` archive. A symbolic link that leaves the folder (for a
    /// subchart, its parent's folder) is refused.
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::load_within(path, None)
    }

    /// As [`Self::load`], but symbolic links may lead anywhere in `link_root` too.
    pub(crate) fn load_within(path: &Path, link_root: Option<&Path>) -> Result<Self, Error> {
        let mut allowance = Allowance::default();
        let files = folder::read(path, link_root, &mut allowance)?;
        let origin = format!("{}/", path.display()).replace("//", "/");
        Self::new(&origin, files, allowance)
    }

    /// Makes a chart of files whose paths are relative to its root, such as `templates/a.yaml`.
    pub fn from_files(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Result<Self, Error> {
        let mut allowance = Allowance::default();
        let files = files::collect(files, &mut allowance)?;
        Self::new("", files, allowance)
    }

    /// The chart in a folder that is compiled into the program.
    pub(crate) fn embedded(folder: &include_dir::Dir<'_>) -> Result<Self, Error> {
        let (mut files, mut folders) = (Vec::new(), vec![folder]);
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            files.extend(folder.files().map(|file| {
                let path = file.path().to_string_lossy();
                (path.into_owned(), file.contents().to_vec())
            }));
        }
        Self::from_files(files)
    }

    fn new(origin: &str, files: Files, mut allowance: Allowance) -> Result<Self, Error> {
        let package = limits::with_stack(|| Package::new(origin, files, &mut allowance, 0))?;
        package.check_installable()?;
        Ok(Self(Arc::new(package)))
    }

    /// The name in `Chart.yaml`.
    pub fn name(&self) -> &str {
        &self.0.metadata.name
    }

    /// Renders the chart with `values` over its defaults. They are a map or null, and count as a
    /// values file: a null removes a default, and templates see every number as a float.
    pub fn render(
        &self,
        release: &Release,
        values: &Value,
        capabilities: &Capabilities,
    ) -> Result<Rendered, Error> {
        self.render_overrides(release, &Overrides::from_value(values)?, capabilities)
    }

    pub(crate) fn render_overrides(
        &self,
        release: &Release,
        overrides: &Overrides,
        capabilities: &Capabilities,
    ) -> Result<Rendered, Error> {
        limits::with_stack(|| render::render(&self.0, release, overrides.table(), capabilities))
    }
}

impl std::fmt::Debug for Chart {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Chart").field(&self.name()).finish()
    }
}
