//! Finding a pool's image in the CloudProfile, or else in the Worker's status.
//!
//! Every provider's `CloudProfileConfig` has the same frame. What is left of an entry once the
//! frame is taken away is the provider's *reference* to the image, here `ami`:
//!
//! ```yaml
//! machineImages:
//! - name: gardenlinux
//!   versions:
//!   - version: 1877.7.0
//!     capabilityFlavors:
//!     - capabilities: {architecture: [arm64]}
//!       regions: [{name: eu-west-1, ami: ami-1}]
//!   - version: 1592.9.0 # the form from before capabilities
//!     regions: [{name: eu-west-1, ami: ami-2, architecture: arm64}]
//! ```
//!
//! A reference may also stand beside `regions` or without them. It then holds in every region, and
//! the entry of a region adds to it.

mod catalog;
mod matching;
#[cfg(test)]
mod tests;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Error, Input, decode_lenient, decode_strict};
use crate::api::Pool;
use catalog::Flavor;
use matching::Needs;

const ARCHITECTURE: &str = "architecture";

/// The image that a pool's machines boot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Image<R> {
    /// The cloud's identifier of the image.
    pub reference: R,
    /// What [`machine_image`](super::WorkerDelegate::machine_image) returns.
    pub status_entry: Value,
}

/// The flavor of the pool's image that suits its machine type best, in the Worker's region.
///
/// `R` has the fields of the provider's reference; any other in a wanted entry is an error. A
/// `serde_json::Map` takes them all. If the CloudProfile yields no image, for whatever reason, the
/// one that the Worker's status records is kept.
pub fn select<R: Serialize + DeserializeOwned>(
    input: &Input,
    pool: &Pool,
) -> Result<Image<R>, Error> {
    find(input, pool, Some("amd64"))
}

/// As [`select`], where an entry that names no architecture serves all of them instead of `amd64`
/// alone, as a container image does.
pub fn select_multi_arch<R: Serialize + DeserializeOwned>(
    input: &Input,
    pool: &Pool,
) -> Result<Image<R>, Error> {
    find(input, pool, None)
}

fn find<R: Serialize + DeserializeOwned>(
    input: &Input,
    pool: &Pool,
    default_architecture: Option<&str>,
) -> Result<Image<R>, Error> {
    let needs = Needs::of(input, pool)?;
    let offered = offered(input, pool, &needs, default_architecture).and_then(|flavor| {
        let reference = decode_strict(&flavor.path, &flavor.reference)?;
        Ok((flavor, reference))
    });
    let (flavor, reference) = offered.or_else(|error| {
        let recorded = catalog::recorded(input, pool, default_architecture);
        let flavor = recorded.into_iter().find(|f| needs.accepts(f));
        let flavor = flavor.ok_or(error)?;
        let reference = decode_lenient(&flavor.path, &flavor.reference)?;
        Ok::<_, Error>((flavor, reference))
    })?;
    Ok(Image {
        status_entry: status_entry(input, pool, &flavor, &reference)?,
        reference,
    })
}

fn offered(
    input: &Input,
    pool: &Pool,
    needs: &Needs,
    default_architecture: Option<&str>,
) -> Result<Flavor, Error> {
    let (name, version) = (&pool.machine_image.name, &pool.machine_image.version);
    let refuse =
        |problem: String| Error::field("machineImage", format!("{name}/{version} {problem}"));
    let listings = catalog::offered(input, pool, default_architecture)?;
    if listings.is_empty() {
        let choice = catalog::alternatives(input, name);
        return Err(refuse(format!(
            "is neither in the CloudProfile nor in the Worker's status; {choice}"
        )));
    }
    let region = &input.worker.spec.region;
    let mut best = listings.into_iter().map(|flavors| needs.best(flavors));
    let mut best = best.find(|best| !best.is_empty()).unwrap_or_default();
    match best.pop() {
        Some(flavor) if best.is_empty() => Ok(flavor),
        Some(flavor) => {
            let others: Vec<&str> = best.iter().map(|other| other.path.as_str()).collect();
            Err(refuse(format!(
                "is ambiguous for {needs}; remove or tell apart {} and {}",
                others.join(", "),
                flavor.path
            )))
        }
        None => Err(refuse(format!(
            "has no image for {needs} in region {region}; choose another, or add one to the CloudProfile"
        ))),
    }
}

/// Go decodes this strictly, so it holds the typed reference and nothing else of the entry.
fn status_entry(
    input: &Input,
    pool: &Pool,
    flavor: &Flavor,
    reference: &impl Serialize,
) -> Result<Value, Error> {
    let Ok(Value::Object(mut entry)) = serde_json::to_value(reference) else {
        return Err(Error::new(
            "the provider's image reference must serialize as an object",
        ));
    };
    entry.retain(|_, value| !value.is_null());
    entry.insert("name".into(), json!(pool.machine_image.name));
    entry.insert("version".into(), json!(pool.machine_image.version));
    let profile = &input.cluster.cloud_profile().spec;
    if profile.machine_capabilities.is_empty() {
        if let Some(values) = flavor.capabilities.get(ARCHITECTURE) {
            let own = values.iter().find(|value| *value == pool.architecture());
            entry.insert(ARCHITECTURE.into(), json!(own.or(values.first())));
        }
    } else if !flavor.capabilities.is_empty() {
        entry.insert("capabilities".into(), json!(flavor.capabilities));
    }
    Ok(entry.into())
}
