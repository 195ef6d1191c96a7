//! The providerSpec that `machine-controller-manager-provider-azure` reads.

use serde_json::{Value, json};

use super::config::WorkerConfig;
use super::endpoints::Cloud;
use super::infrastructure::InfrastructureStatus;
use super::{deployments, disks, image, scale_sets};
use crate::api::{Labels, Pool};
use crate::delegate::{Error, Input, drop_nulls};

pub(super) fn provider_spec(
    input: &Input,
    pool: &Pool,
    config: &WorkerConfig,
    zone: Option<&str>,
) -> Result<Value, Error> {
    let infrastructure = InfrastructureStatus::of(input)?;
    let (region, (image, accelerated)) = (&input.worker.spec.region, image::select(input, pool)?);
    let (vnet, vnet_group) = infrastructure.vnet()?;
    let confidential = is_confidential(&pool.machine_type);
    let security = json!({"securityType": "ConfidentialVM", "uefiSettings": {"vtpmEnabled": true}});
    let reservation = config.reservation_group().filter(|id| !id.is_empty());
    let scale_set = zone.is_none().then(|| scale_sets::id(input, pool));
    let mut spec = json!({
        "cloudConfiguration": {"name": Cloud::of_region(region).name},
        "location": region,
        "resourceGroup": infrastructure.resource_group()?,
        "subnetInfo": {
            "vnetName": vnet,
            "vnetResourceGroup": vnet_group,
            "subnetName": infrastructure.subnet(zone)?.name,
        },
        "tags": tags(input, pool),
        "properties": {
            "zone": zone.map(deployments::number).transpose()?,
            "machineSet": scale_set.transpose()?.map(|id| json!({"id": id, "kind": "vmo"})),
            "identityID": infrastructure.identity(),
            "hardwareProfile": {"vmSize": pool.machine_type},
            "securityProfile": confidential.then_some(security),
            "networkProfile": accelerated.then(|| json!({"acceleratedNetworking": true})),
            "diagnosticsProfile": config.diagnostics_profile,
            "capacityReservation": reservation.map(|id| json!({"capacityReservationGroupID": id})),
            "storageProfile": {
                "imageReference": image::reference(&image, pool)?,
                "osDisk": disks::root(pool, config, confidential)?,
                "dataDisks": Some(disks::data(pool, config)?).filter(|disks| !disks.is_empty()),
            },
        },
    });
    drop_nulls(&mut spec);
    // Go's chart leaves a null here, and for a missing key.
    let properties = &mut spec["properties"];
    let managed = &mut properties["storageProfile"]["osDisk"]["managedDisk"];
    if *managed == json!({}) {
        *managed = Value::Null;
    }
    properties["osProfile"] = os_profile(input);
    Ok(spec)
}

/// The DC and EC families.
fn is_confidential(machine_type: &str) -> bool {
    let name = machine_type.to_lowercase();
    name.starts_with("standard_dc") || name.starts_with("standard_ec")
}

/// Without a key, the driver makes one up and throws the private half away.
fn os_profile(input: &Input) -> Value {
    let key = input.worker.spec.ssh_public_key.as_ref();
    let key = key.map(|key| String::from_utf8_lossy(key.expose()));
    let key = key.as_deref().map(str::trim).filter(|key| !key.is_empty());
    json!({
        "adminUsername": "core",
        "linuxConfiguration": {
            "disablePasswordAuthentication": true,
            "ssh": {"publicKeys": {"path": "/home/core/.ssh/authorized_keys", "keyData": key}},
        },
    })
}

/// The tag by which the driver finds the shoot's VMs.
pub(super) fn cluster_tag(input: &Input) -> String {
    tag_name(&format!("kubernetes.io-cluster-{}", input.technical_id()))
}

fn tags(input: &Input, pool: &Pool) -> Labels {
    let mut tags = Labels::from([
        ("Name".into(), input.technical_id().into()),
        (cluster_tag(input), "1".into()),
        ("kubernetes.io-role-node".into(), "1".into()),
    ]);
    let labels = pool.labels.iter();
    tags.extend(labels.map(|(key, value)| (tag_name(key), value.clone())));
    tags
}

/// Azure forbids these characters in the name of a tag.
fn tag_name(label: &str) -> String {
    let forbidden = ['<', '>', '%', '\\', '&', '?', '/', ' '];
    label.to_lowercase().replace(forbidden, "_")
}
