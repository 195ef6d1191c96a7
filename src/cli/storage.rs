//! The flags of `run` that turn storage on.

use super::Error;
use super::support::name_and_value;
use crate::controller::storage::{self, Drivers};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Storage")]
#[group(id = "storage-flags")]
pub(super) struct Args {
    /// Serve StorageClusters, and hold back what would destroy their bound volumes
    #[arg(long)]
    storage: bool,
    /// The image of a storage driver, for the StorageClusters that name none
    #[arg(long, value_name = "DRIVER=REF", requires = "storage", value_parser = image)]
    storage_image: Vec<(String, String)>,
}

impl Args {
    /// `None` if storage is off.
    pub(super) fn drivers(&self) -> Result<Option<Drivers>, Error> {
        let drivers = self.storage.then(|| storage::drivers(&self.storage_image));
        drivers
            .transpose()
            .map_err(|error| Error::Usage(error.to_string()))
    }
}

fn image(text: &str) -> Result<(String, String), &'static str> {
    name_and_value(text).ok_or("write DRIVER=REF, such as nfs=registry.example.com/nfs-ganesha:4.3")
}
