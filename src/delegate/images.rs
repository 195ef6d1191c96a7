//! Finding a pool's image in the CloudProfile, or else in the Worker's status.

use serde_json::{Value, json};

use super::{Error, Input};
use crate::api::Pool;

/// The status entry of the pool's image, whose field `image` holds the cloud's reference.
pub fn select(input: &Input, pool: &Pool) -> Result<Value, Error> {
    let wanted = &pool.machine_image;
    let list = |parent: Option<&Value>, key: &str| {
        let list = parent.and_then(|p| p.get(key)?.as_array().cloned());
        list.unwrap_or_default().into_iter()
    };
    let offered = list(
        input.cluster.cloud_profile().spec.provider_config.as_ref(),
        "machineImages",
    )
    .filter(|image| image["name"] == *wanted.name)
    .flat_map(|image| list(Some(&image), "versions"));
    let recorded = list(
        input.worker.status.provider_status.as_ref(),
        "machineImages",
    )
    .filter(|image| image["name"] == *wanted.name);
    let found = offered
        .chain(recorded)
        .find(|entry| entry["version"] == *wanted.version);
    let found = found.ok_or_else(|| {
        let problem = format!(
            "{} {} is not in the CloudProfile; choose one that is",
            wanted.name, wanted.version
        );
        Error::field("machineImage", problem)
    })?;
    Ok(json!({"name": wanted.name, "version": wanted.version, "image": found["image"]}))
}
