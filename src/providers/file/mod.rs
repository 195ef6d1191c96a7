//! Providers that are defined by files and need no compiler. `docs/tasks/writing-a-provider.md`
//! has the format.
//!
//! ```text
//! folder ─▶ definition (provider.yaml) ─▶ FileProvider ─▶ delegate
//!           template (handlebars)                         context: what templates see
//! ```
//!
//! Every file is read, parsed and checked once, by [`load`]. The delegate only fills in templates.

mod addons;
mod context;
mod definition;
mod delegate;
mod error;
mod folder;
mod hash_inputs;
mod provider;
mod reader;
mod template;

use std::path::Path;

pub(crate) use error::Error;
use folder::Folder;
use provider::FileProvider;

/// The providers in `paths`. Each is a provider's folder, or a folder of such folders.
pub(crate) fn load(paths: &[&Path]) -> Result<Vec<FileProvider>, Error> {
    let mut folders: Vec<Folder> = Vec::new();
    for path in paths {
        for folder in Folder::find(path)? {
            if folders.iter().all(|known| known.root != folder.root) {
                folders.push(folder);
            }
        }
    }
    folders.iter().map(definition::read).collect()
}
