//! The providerSpec that MCM's driver reads.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::config::WorkerConfig;

use super::{groups, network, tags};
use crate::api::{Pool, Quantity};
use crate::delegate::{ConfigFindings, Error, Input, disk_size_gib, drop_nulls, images, join};

/// Nova takes 65,535 bytes of user data in base64.
const MAX_USER_DATA: usize = 65_535 / 4 * 3;

/// An image's ID in the Worker's region, or else its name, which holds everywhere.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "Listed")]
pub(super) struct ImageReference {
    id: Option<String>,
    image: Option<String>,
}

#[derive(Deserialize)]
struct Listed {
    id: Option<String>,
    image: Option<String>,
}

impl TryFrom<Listed> for ImageReference {
    type Error = &'static str;

    fn try_from(listed: Listed) -> Result<Self, Self::Error> {
        let id = listed.id.filter(|id| !id.is_empty());
        let image = listed.image.filter(|name| id.is_none() && !name.is_empty());
        if id.is_none() && image.is_none() {
            return Err("names no image, neither by the region's id nor by an image name");
        }
        Ok(Self { id, image })
    }
}

pub(super) fn provider_spec(
    input: &Input,
    pool: &Pool,
    config: &WorkerConfig,
    zone: &str,
) -> Result<Value, Error> {
    let resources = input.infrastructure().and_then(|status| {
        join((
            status.for_nodes("securityGroups", "name"),
            status.required("networks.id"),
            network::subnet_ids(status),
            Ok(status.text("node.keyName")),
        ))
    });
    let group = config.policy().map(|p| groups::saved_id(input, pool, p));
    let (resources, image, (disk_size, disk_type), group) = join((
        resources,
        images::select::<ImageReference>(input, pool).map(|image| image.reference),
        root_disk(input, pool),
        group.transpose(),
    ))?;
    let (security_group, network, subnets, key_name) = resources;
    let mut security_groups = vec![security_group];
    security_groups.extend(config.additional_security_groups.iter().map(String::as_str));
    let pods = input.cluster.shoot().pod_networks();
    let mut spec = json!({
        "region": input.worker.spec.region,
        "availabilityZone": zone,
        "flavorName": pool.machine_type,
        "keyName": key_name,
        "imageID": image.id,
        "imageName": image.image,
        "networkID": network,
        "subnetIDs": subnets,
        "podNetworkCIDRs": (!pods.is_empty()).then_some(pods),
        "rootDiskSize": disk_size,
        "rootDiskType": disk_type.filter(|name| !name.is_empty()),
        "serverGroupID": group.map(|id| id.unwrap_or_else(|| "(not yet known)".into())),
        "securityGroups": security_groups,
        "tags": tags::of_server(input, pool, config),
    });
    drop_nulls(&mut spec);
    Ok(json!({
        "apiVersion": "openstack.machine.gardener.cloud/v1alpha1",
        "kind": "MachineProviderConfig",
        "spec": spec,
    }))
}

/// Returns the root disk's size in GiB and its type. Without a size, a server boots from its
/// flavor's own disk.
fn root_disk<'a>(
    input: &'a Input,
    pool: &'a Pool,
) -> Result<(Option<i32>, Option<&'a str>), Error> {
    let volume = pool.volume.as_ref();
    let sized = volume.filter(|v| !matches!(Quantity::from(&*v.size).value(), Ok(0)));
    let size = sized.map(|volume| disk_size_gib("volume.size", &volume.size));
    let size = size.transpose()?;
    if let Some(name) = volume.and_then(|volume| volume.type_.as_deref()) {
        return Ok((size, Some(name)));
    }
    let profile = input.cluster.cloud_profile();
    let machine_type = profile.machine_type(&pool.machine_type);
    let storage = machine_type.and_then(|machine_type| machine_type.storage.as_ref());
    let Some(storage) = storage.filter(|s| !matches!(&*s.type_, "" | "default")) else {
        return Ok((size, None));
    };
    // The pool's owner cannot mend the CloudProfile, so a size there is never an error.
    let offered = storage.size.as_ref().and_then(|size| {
        let text = size.to_string();
        let gib = text.parse().ok().filter(|gib| *gib > 0);
        gib.or_else(|| disk_size_gib("storage.size", &text).ok())
    });
    Ok((size.or(offered), Some(&storage.type_)))
}

/// Returns the errors that Go accepts, but with which the driver or Nova creates no server.
pub(super) fn preflight(input: &Input) -> Vec<Error> {
    let status = input.infrastructure().ok();
    let mut errors =
        Vec::from_iter(status.and_then(|status| status.required("node.keyName").err()));
    if input.cluster.shoot().pod_networks().is_empty() {
        let field = "the Cluster's spec.shoot.spec.networking.pods";
        let problem = "is missing, and the driver creates no server without it";
        errors.push(Error::field(field, problem).cure("give the pods' range"));
    }
    errors.extend(input.preflight_pools(MAX_USER_DATA, |pool| {
        let config = WorkerConfig::of(input, pool).unwrap_or_default();
        let mut found = ConfigFindings::default();
        if config.policy() == Some("affinity") && pool.zones.len() > 1 {
            let problem = "affinity puts all servers on one host, which cannot be in several zones";
            found.add(
                "serverGroup.policy",
                problem,
                "keep one zone, or write soft-affinity",
            );
        }
        found.0
    }));
    errors
}
