//! The pool hash. It ends the name of every class, so a pool rolls exactly when it changes.
//!
//! It equals Gardener's to the byte. Changing an item, its spelling or its position replaces every
//! node of every shoot.

use std::fmt;

use sha2::{Digest, Sha256};

use super::config::not_a_quantity;
use super::{Error, Input};
use crate::api::{Pool, Quantity, go_json};

/// One input of a pool hash. Only the value is hashed; the field explains a roll to people.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HashItem {
    pub(crate) field: String,
    value: String,
    /// For people, where the hashed form is hard to read.
    shown: Option<String>,
    /// The value stands in for one that a hook has yet to get from the cloud.
    unknown: bool,
}

impl HashItem {
    /// `field` is the path within the pool, such as `volume.encrypted`. An empty value counts too.
    pub fn new(field: impl Into<String>, value: impl fmt::Display) -> Self {
        Self {
            field: field.into(),
            value: value.to_string(),
            shown: None,
            unknown: false,
        }
    }

    /// Stands in for an ID that a hook has yet to save, such as that of `a server group with policy
    /// affinity`. `render` and `plan` say so, and the controller leaves the pool as it is.
    ///
    /// Two such items differ when their descriptions do, so name all that would give another ID.
    pub fn not_yet_known(field: impl Into<String>, what: impl fmt::Display) -> Self {
        Self {
            unknown: true,
            ..Self::new(field, format!("(not yet known: {what})"))
        }
    }

    pub(crate) fn shown(&self) -> &str {
        self.shown.as_ref().unwrap_or(&self.value)
    }
}

/// What a provider adds to each kind of pool hash, in order.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HashExtras {
    /// For pools without a `nodeAgentSecretName`.
    pub v1: Vec<HashItem>,
    /// Leaves the text of `providerConfig` out of hash V1.
    pub v1_omits_provider_config: bool,
    /// For pools with one.
    pub v2: Vec<HashItem>,
    /// For pools that are updated in place.
    pub in_place: Vec<HashItem>,
}

/// The five hex digits that end a class name, and what went into them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PoolHash {
    digits: String,
    pub(crate) inputs: Vec<HashItem>,
    /// The field of an ID that is not yet known.
    pub(crate) awaited: Option<String>,
}

impl PoolHash {
    pub(super) fn placeholder() -> Self {
        Self {
            digits: "00000".into(),
            inputs: Vec::new(),
            awaited: None,
        }
    }
}

impl fmt::Display for PoolHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.digits.fmt(f)
    }
}

impl Input {
    /// The hash of `pool`, of the kind that the pool selects.
    pub fn pool_hash(&self, pool: &Pool, extras: HashExtras) -> Result<PoolHash, Error> {
        // The class needs an ID even where the pool's kind of hash leaves it out.
        let mut all = extras.v1.iter().chain(&extras.v2).chain(&extras.in_place);
        let awaited = all.find(|item| item.unknown).map(|item| item.field.clone());
        let secret_name = pool.node_agent_secret_name.as_ref();
        let secret_name = secret_name.map(|name| HashItem::new("nodeAgentSecretName", name));
        let (hashed, inputs) = if pool.updates_in_place() {
            let own = in_place_items(self, pool)?;
            let folded = HashItem::new("", digest(&own, 16));
            let around = |middle| [secret_name.as_slice(), middle, &extras.in_place].concat();
            (digest(&around(&[folded]), 5), around(&own))
        } else {
            let items = match secret_name {
                Some(name) => [vec![name], extras.v2].concat(),
                None if extras.v1_omits_provider_config => v1_items(self, pool, extras.v1)?,
                None => {
                    let config = pool.provider_config.iter();
                    let config = config.map(|c| HashItem::new("providerConfig", go_json(c)));
                    v1_items(self, pool, config.chain(extras.v1).collect())?
                }
            };
            (digest(&items, 5), items)
        };
        Ok(PoolHash {
            digits: hashed,
            inputs,
            awaited,
        })
    }
}

/// The hash by which gardenlet sees that an update in place has finished.
pub(crate) fn in_place_hash(input: &Input, pool: &Pool) -> Result<String, Error> {
    Ok(digest(&in_place_items(input, pool)?, 16))
}

/// What gardenlet v1.149 derives the `nodeAgentSecretName` of a pool that rolls from, in its order.
pub(crate) fn node_agent_items(input: &Input, pool: &Pool) -> Result<Vec<HashItem>, Error> {
    let mut items = v1_items(input, pool, Vec::new())?;
    items.extend(kubelet_items(pool)?);
    Ok(items)
}

/// The `nodeAgentSecretName` that gardenlet gives the pool.
pub(crate) fn node_agent_secret_name(input: &Input, pool: &Pool) -> Result<String, Error> {
    let stem = format!("gardener-node-agent-{}", pool.name);
    if pool.updates_in_place() {
        return Ok(stem);
    }
    let items = node_agent_items(input, pool)?;
    Ok(format!("{stem}-{}", digest(&items, 16)))
}

fn digest(items: &[HashItem], digits: usize) -> String {
    let mut outer = Sha256::new();
    for item in items {
        outer.update(hex::encode(Sha256::digest(&item.value)));
    }
    let mut text = hex::encode(outer.finalize());
    text.truncate(digits);
    text
}

fn v1_items(input: &Input, pool: &Pool, extras: Vec<HashItem>) -> Result<Vec<HashItem>, Error> {
    let shoot = &input.cluster.shoot().spec;
    let image = &pool.machine_image;
    let mut items = vec![
        minor_version(input, pool)?,
        HashItem::new("machineType", &pool.machine_type),
        HashItem {
            shown: Some(format!("{} {}", image.name, image.version)),
            ..HashItem::new("machineImage", format!("{}{}", image.name, image.version))
        },
    ];
    if let Some(volume) = &pool.volume {
        items.push(HashItem::new("volume.size", &volume.size));
        items.extend(volume.type_.iter().map(|t| HashItem::new("volume.type", t)));
    }
    items.extend(extras);
    let workers = shoot.provider.workers.iter();
    let runtimes = workers.filter_map(|w| w.cri.as_ref().filter(|_| w.name == pool.name));
    items.extend(runtimes.map(|cri| HashItem::new("cri.name", &cri.name)));
    items.extend(rotations(input, pool));

    let proxy = &shoot.kubernetes.kube_proxy;
    let ipvs = proxy.enabled == Some(true) && proxy.mode.as_deref() == Some("IPVS");
    let version = input.kubernetes_version(pool)?;
    if shoot.system_components.node_local_dns.is_on()
        && (ipvs || (version.major, version.minor) < (1, 34))
    {
        let field = "shoot.systemComponents.nodeLocalDNS";
        items.push(HashItem::new(field, "node-local-dns"));
    }
    Ok(items)
}

fn in_place_items(input: &Input, pool: &Pool) -> Result<Vec<HashItem>, Error> {
    let mut items = vec![
        minor_version(input, pool)?,
        HashItem::new("machineImage.version", &pool.machine_image.version),
    ];
    items.extend(rotations(input, pool));
    items.extend(kubelet_items(pool)?);
    Ok(items)
}

fn kubelet_items(pool: &Pool) -> Result<Vec<HashItem>, Error> {
    let mut items = Vec::new();
    let Some(kubelet) = &pool.kubelet_config else {
        return Ok(items);
    };
    if let Some(r) = &kubelet.kube_reserved {
        let field = "kubeletConfig.kubeReserved";
        let text = |amount: &Option<Quantity>| match amount {
            Some(amount) => amount
                .canonical()
                .map(|q| q.to_string())
                .map_err(|_| not_a_quantity(field, amount)),
            None => Ok("<nil>".to_owned()),
        };
        let parts = [
            ("cpu", text(&r.cpu)?),
            ("memory", text(&r.memory)?),
            ("pid", text(&r.pid)?),
            ("ephemeralStorage", text(&r.ephemeral_storage)?),
        ];
        items.push(joined(field, &parts));
    }
    if let Some(e) = &kubelet.eviction_hard {
        let parts = [
            ("imageFSAvailable", &e.image_fs_available),
            ("imageFSInodesFree", &e.image_fs_inodes_free),
            ("memoryAvailable", &e.memory_available),
            ("nodeFSAvailable", &e.node_fs_available),
            ("nodeFSInodesFree", &e.node_fs_inodes_free),
        ];
        let parts = parts.map(|(name, part)| (name, part.clone().unwrap_or_default()));
        items.push(joined("kubeletConfig.evictionHard", &parts));
    }
    if let Some(policy) = &kubelet.cpu_manager_policy {
        items.push(HashItem::new("kubeletConfig.cpuManagerPolicy", policy));
    }
    Ok(items)
}

/// Parts that are hashed as one text, and shown by their names.
fn joined(field: &str, parts: &[(&str, String)]) -> HashItem {
    let is_set = |(_, part): &&(&str, String)| !matches!(part.as_str(), "" | "<nil>");
    let set: serde_json::Value = parts.iter().filter(is_set).cloned().collect();
    let parts: Vec<&str> = parts.iter().map(|(_, part)| part.as_str()).collect();
    HashItem {
        shown: Some(set.to_string()).map(|text| if text == "{}" { "(empty)".into() } else { text }),
        ..HashItem::new(field, parts.join("-"))
    }
}

fn minor_version(input: &Input, pool: &Pool) -> Result<HashItem, Error> {
    let version = input.kubernetes_version(pool)?;
    let minor = format!("{}.{}", version.major, version.minor);
    Ok(HashItem::new("kubernetesVersion", minor))
}

fn rotations(input: &Input, pool: &Pool) -> impl Iterator<Item = HashItem> {
    let rotation = &input.cluster.shoot().status.credentials.rotation;
    let both = [
        ("certificateAuthorities", &rotation.certificate_authorities),
        ("serviceAccountKey", &rotation.service_account_key),
    ];
    both.into_iter().filter_map(|(name, rotation)| {
        let time = rotation.as_ref()?.initiated_for(&pool.name)?;
        // Go's `Time.String` in a process that runs in UTC.
        let time = time.strftime("%Y-%m-%d %H:%M:%S%.f +0000 UTC");
        Some(HashItem::new(format!("shoot.rotation.{name}"), time))
    })
}
