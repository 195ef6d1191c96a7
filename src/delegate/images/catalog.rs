//! Reading the flavors of one image version from the CloudProfile and from the Worker's status.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::flavor::{ARCHITECTURE, Flavor, Legacy};
use crate::api::{Capabilities, Pool};
use crate::delegate::{Error, Input, decode_lenient};

/// The keys that all providers share. Any other is part of the reference.
const COMMON_KEYS: [&str; 6] = [
    "name",
    "version",
    "regions",
    "capabilityFlavors",
    "capabilities",
    ARCHITECTURE,
];

/// A place in a document.
#[derive(Clone)]
struct Entry<'a> {
    value: &'a Value,
    path: String,
}

impl<'a> Entry<'a> {
    fn root(value: Option<&'a Value>, path: &str) -> Self {
        Self {
            value: value.unwrap_or(&Value::Null),
            path: path.into(),
        }
    }

    fn text(&self, key: &str) -> Option<&'a str> {
        self.value.get(key)?.as_str()
    }

    fn values(&self, list: &str) -> &'a [Value] {
        let values = self.value.get(list).and_then(Value::as_array);
        values.map_or(&[], Vec::as_slice)
    }

    fn items(&self, list: &str, keep: impl Fn(&Value) -> bool) -> Vec<Self> {
        let kept = self.values(list).iter().enumerate();
        kept.filter(|(_, value)| keep(value))
            .map(|(index, value)| Self {
                value,
                path: format!("{}.{list}[{index}]", self.path),
            })
            .collect()
    }

    fn reference(&self) -> Map<String, Value> {
        let fields = self.value.as_object().into_iter().flatten();
        fields
            .filter(|(key, value)| !COMMON_KEYS.contains(&key.as_str()) && !value.is_null())
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    }

    fn capabilities(&self) -> Result<Capabilities, Error> {
        let field = format!("{}.capabilities", self.path);
        let value = self.value.get("capabilities").unwrap_or(&Value::Null);
        decode_lenient::<Option<_>>(&field, value).map(Option::unwrap_or_default)
    }

    fn architecture(&self, default: Option<&str>) -> Capabilities {
        let architecture = self.text(ARCHITECTURE).or(default);
        let only = architecture.map(|value| (ARCHITECTURE.into(), vec![value.into()]));
        only.into_iter().collect()
    }

    /// Returns the architecture of a reference that stands beside `regions`, such as an image's name.
    ///
    /// It names the same image as the regional entries, so it has their architecture if they all
    /// state the same one. Otherwise it has the `default`.
    fn shared_architecture(&self, default: &'a str) -> &'a str {
        let regions = self.values("regions").iter();
        let mut stated = regions.map(|region| region[ARCHITECTURE].as_str().unwrap_or(default));
        let first = stated.next().unwrap_or(default);
        if stated.all(|other| other == first) {
            first
        } else {
            default
        }
    }

    /// One flavor for each set of capabilities that has a reference in `region`.
    fn flavors(&self, region: &str, capabilities: impl Fn(&Self) -> Capabilities) -> Vec<Flavor> {
        let everywhere = self.reference();
        let mut places = BTreeMap::new();
        if !everywhere.is_empty() {
            places.insert(capabilities(self), self.clone());
        }
        // Of two entries for one region the last wins, as in Go.
        for regional in self.items("regions", |r| r["name"] == region) {
            places.insert(capabilities(&regional), regional);
        }
        let flavors = places.into_iter().map(|(capabilities, place)| {
            let mut reference = everywhere.clone();
            reference.extend(place.reference());
            Flavor {
                capabilities,
                reference: reference.into(),
                path: place.path,
            }
        });
        flavors.collect()
    }
}

fn profile(input: &Input) -> Entry<'_> {
    let config = input.cluster.cloud_profile().config();
    Entry::root(Some(config), "the CloudProfile's providerConfig")
}

/// Returns the architecture of the pool's image if the CloudProfile's own list gives it only one.
fn sole_architecture<'a>(input: &'a Input, pool: &Pool) -> Option<&'a str> {
    let (wanted, profile) = (&pool.machine_image, input.cluster.cloud_profile());
    let images = profile.spec.machine_images.iter();
    let images = images.filter(|image| image.name == wanted.name);
    let mut versions = images.flat_map(|image| &image.versions);
    let listed = versions.find(|v| v.version == wanted.version)?;
    match &listed.architectures[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// The flavors of the pool's image, from each item of `machineImages` that has its version.
pub(super) fn offered(
    input: &Input,
    pool: &Pool,
    legacy: Legacy,
) -> Result<Vec<Vec<Flavor>>, Error> {
    let (wanted, region) = (&pool.machine_image, &input.worker.spec.region);
    let mut listings = Vec::new();
    for image in profile(input).items("machineImages", |i| i["name"] == wanted.name) {
        let versions = image.items("versions", |v| v["version"] == wanted.version);
        let mut flavors = Vec::new();
        for version in &versions {
            let declared = version.items("capabilityFlavors", |_| true);
            if declared.is_empty() {
                let default = version.text(ARCHITECTURE).or(legacy.architecture);
                let shared = legacy.architecture.map(|default| {
                    let listed = sole_architecture(input, pool);
                    listed.unwrap_or_else(|| version.shared_architecture(default))
                });
                let own = version.flavors(region, |place| {
                    let is_regional = place.path != version.path;
                    place.architecture(if is_regional { default } else { shared })
                });
                flavors.extend(
                    own.into_iter()
                        .map(|f| f.with_flag(legacy.flag, Some(false))),
                );
            }
            for flavor in declared {
                let capabilities = flavor.capabilities()?;
                flavors.extend(flavor.flavors(region, |_| capabilities.clone()));
            }
        }
        if !versions.is_empty() {
            listings.push(flavors);
        }
    }
    Ok(listings)
}

/// The flavors of the pool's image that the Worker's status records, in either form: the
/// CloudProfile may have gained or lost its capabilities since.
pub(super) fn recorded(input: &Input, pool: &Pool, legacy: Legacy) -> Vec<Flavor> {
    let wanted = &pool.machine_image;
    let status = input.worker.status.provider_status.as_ref();
    let entries = Entry::root(status, "status.providerStatus").items("machineImages", |image| {
        image["name"] == wanted.name && image["version"] == wanted.version
    });
    let flavors = entries.into_iter().filter_map(|entry| {
        let mut capabilities = entry.capabilities().ok()?;
        if capabilities.is_empty() {
            capabilities = entry.architecture(legacy.architecture);
        }
        let flavor = Flavor {
            capabilities,
            reference: entry.reference().into(),
            path: entry.path,
        };
        // Go drops the flag from its status, and then takes the image to have it.
        Some(flavor.with_flag(legacy.flag, None))
    });
    flavors.collect()
}

/// What to choose instead of an unknown version of the image `name`.
pub(super) fn alternatives(input: &Input, name: &str) -> String {
    const SHOWN: usize = 8;
    let profile = profile(input);
    let same_name = profile.items("machineImages", |image| image["name"] == name);
    let (what, key, entries): (_, _, Vec<&Value>) = if same_name.is_empty() {
        let images = profile.values("machineImages");
        ("images", "name", images.iter().collect())
    } else {
        let versions = same_name.iter().flat_map(|image| image.values("versions"));
        ("versions", "version", versions.collect())
    };
    let mut known: Vec<&str> = entries.iter().filter_map(|e| e[key].as_str()).collect();
    known.dedup();
    if known.is_empty() {
        return "add it to the CloudProfile's providerConfig.machineImages".into();
    }
    let more = if known.len() > SHOWN { ", …" } else { "" };
    known.truncate(SHOWN);
    format!("choose one of the {what} {}{more}", known.join(", "))
}
