//! The sandbox's private folder.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::process::Watchdog;
use crate::{Error, Result};

/// A temporary folder that goes however our process ends.
#[derive(Debug)]
pub(crate) struct Scratch {
    dir: TempDir,
    _watchdog: Watchdog,
}

impl Scratch {
    pub(crate) fn new() -> Result<Self> {
        let dir = tempfile::Builder::new()
            .prefix("sandbox-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .map_err(Error::io("create a temporary folder"))?;
        // The pause lets the other watchdogs stop the servers that write here.
        let watchdog = Watchdog::spawn(r#"read -r _; sleep 1; rm -rf -- "$1""#, dir.path())?;
        Ok(Self {
            dir,
            _watchdog: watchdog,
        })
    }

    pub(crate) fn path(&self) -> &Path {
        self.dir.path()
    }

    /// Replaces the file in one step, since a running program may be reading it.
    pub(crate) fn write(&self, name: &str, content: &str) -> Result<PathBuf> {
        let path = self.path().join(name);
        let replace = || {
            let draft = tempfile::NamedTempFile::new_in(self.path())?;
            fs::write(&draft, content)?;
            draft.persist(&path).map_err(|failure| failure.error)
        };
        replace().map_err(Error::io(format!("write {}", path.display())))?;
        Ok(path)
    }
}
