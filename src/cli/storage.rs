//! The flags of `run` that turn storage on.

use std::sync::Arc;

use futures::FutureExt;

use super::Error;
use crate::controller::Companion;
use crate::storage;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Storage")]
#[group(id = "storage-flags")]
pub(super) struct Args {
    /// Serve StorageClusters, and hold back what would destroy their bound volumes
    #[arg(long)]
    pub(super) storage: bool,
    /// The image of a storage driver, for the StorageClusters that name none
    #[arg(long, value_name = "DRIVER=REF", requires = "storage", value_parser = image)]
    storage_image: Vec<(String, String)>,
}

impl Args {
    pub(super) fn companion(&self, namespace: Option<String>) -> Result<Option<Companion>, Error> {
        if !self.storage {
            return Ok(None);
        }
        let drivers = storage::drivers(&self.storage_image);
        let drivers = Arc::new(drivers.map_err(|error| Error::Usage(error.to_string()))?);
        Ok(Some(Box::new(move |actuator| {
            storage::run(actuator, Arc::clone(&drivers), namespace.clone()).boxed()
        })))
    }
}

fn image(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=');
    pair.map(|(driver, reference)| (driver.into(), reference.into()))
        .ok_or("write DRIVER=REF, such as nfs=registry.example.com/nfs-ganesha:4.3")
}
