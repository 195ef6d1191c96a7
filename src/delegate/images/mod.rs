//! Finding a pool's image in the CloudProfile, or else in the Worker's status.
//!
//! Every provider's `CloudProfileConfig` has the same outer structure. The other fields of an
//! entry are the provider's *reference* to the image, here `ami`:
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
mod flavor;
mod matching;
#[cfg(test)]
mod tests;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Error, Input, decode_lenient, decode_strict, join};
use crate::api::Pool;
pub use flavor::Flag;
use flavor::{AMD64, ARCHITECTURE, Flavor, Legacy};
use matching::Needs;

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
    find(input, pool, Legacy::new(Some(AMD64), None)).map(|(image, _)| image)
}

/// As [`select`], and whether both that image and the machine type have the `flag`'s value.
pub fn select_with_flag<R: Serialize + DeserializeOwned>(
    input: &Input,
    pool: &Pool,
    flag: Flag,
) -> Result<(Image<R>, bool), Error> {
    find(input, pool, Legacy::new(Some(AMD64), Some(flag)))
}

/// As [`select`], where an entry that names no architecture serves all of them instead of `amd64`
/// alone, as a container image does.
pub fn select_multi_arch<R: Serialize + DeserializeOwned>(
    input: &Input,
    pool: &Pool,
) -> Result<Image<R>, Error> {
    find(input, pool, Legacy::new(None, None)).map(|(image, _)| image)
}

fn find<R: Serialize + DeserializeOwned>(
    input: &Input,
    pool: &Pool,
    legacy: Legacy,
) -> Result<(Image<R>, bool), Error> {
    // An unknown machine type accepts any image, so that the image's own errors are still found.
    let machine = matching::type_capabilities(input, pool);
    let capabilities = machine.clone().unwrap_or_default();
    let needs = Needs::of(input, pool, capabilities, legacy.flag);
    join((machine, find_for(input, pool, &needs, legacy))).map(|(_, found)| found)
}

fn find_for<R: Serialize + DeserializeOwned>(
    input: &Input,
    pool: &Pool,
    needs: &Needs,
    legacy: Legacy,
) -> Result<(Image<R>, bool), Error> {
    let offered = offered(input, pool, needs, legacy).and_then(|flavor| {
        let reference = decode_strict(&flavor.path, &flavor.reference)?;
        Ok((flavor, reference))
    });
    let (flavor, reference) = offered.or_else(|error| {
        // An entry without an architecture is most likely of `amd64`, but Go lets it serve any.
        let lenient = Legacy::new(None, legacy.flag);
        let recorded = [legacy, lenient].map(|legacy| catalog::recorded(input, pool, legacy));
        let flavor = recorded.into_iter().flatten().find(|f| needs.accepts(f));
        let flavor = flavor.ok_or(error)?;
        let reference = decode_lenient(&flavor.path, &flavor.reference)?;
        Ok::<_, Error>((flavor, reference))
    })?;
    let flagged =
        (legacy.flag).is_some_and(|flag| needs.shares(&flavor, flag.capability, flag.with));
    let image = Image {
        status_entry: status_entry(input, pool, &flavor, &reference, legacy.flag)?,
        reference,
    };
    Ok((image, flagged))
}

fn offered(input: &Input, pool: &Pool, needs: &Needs, legacy: Legacy) -> Result<Flavor, Error> {
    let (name, version) = (&pool.machine_image.name, &pool.machine_image.version);
    let refuse =
        |problem: &str| Error::field("machineImage", format!("{name}/{version} {problem}"));
    let listings = catalog::offered(input, pool, legacy)?;
    if listings.is_empty() {
        let choice = catalog::alternatives(input, name);
        let problem = "is neither in the CloudProfile nor in the Worker's status";
        return Err(refuse(problem).cure(choice));
    }
    let region = &input.worker.spec.region;
    let mut best = listings.into_iter().map(|flavors| needs.best(flavors));
    let mut best = best.find(|best| !best.is_empty()).unwrap_or_default();
    match best.pop() {
        Some(flavor) if best.is_empty() => Ok(flavor),
        Some(flavor) => {
            let others: Vec<&str> = best.iter().map(|other| other.path.as_str()).collect();
            let others = others.join(", ");
            let cure = format!("remove or tell apart {others} and {}", flavor.path);
            Err(refuse(&format!("is ambiguous for {needs}")).cure(cure))
        }
        None => Err(
            refuse(&format!("has no image for {needs} in region {region}"))
                .cure("choose another, or add one to the CloudProfile"),
        ),
    }
}

/// Builds the image's entry in the Worker's status. Go decodes it strictly, so it holds the typed
/// reference and nothing else of the CloudProfile's entry.
fn status_entry(
    input: &Input,
    pool: &Pool,
    flavor: &Flavor,
    reference: &impl Serialize,
    flag: Option<Flag>,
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
        if let Some(flag) = flag
            && let Some(values) = flavor.capabilities.get(flag.capability)
        {
            let is_set = values.iter().any(|value| value == flag.with);
            entry.insert(flag.field.into(), is_set.into());
        }
    } else if !flavor.capabilities.is_empty() {
        entry.insert("capabilities".into(), json!(flavor.capabilities));
    }
    Ok(entry.into())
}
