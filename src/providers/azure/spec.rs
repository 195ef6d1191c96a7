//! The providerSpec that `machine-controller-manager-provider-azure` reads.

use serde_json::{Value, json};

use super::config::WorkerConfig;
use super::endpoints::Cloud;
use super::infrastructure::InfrastructureStatus;
use super::{deployments, disks, image, scale_sets, tags};
use crate::api::Pool;
use crate::delegate::{Error, Input, drop_nulls, join};

pub(super) fn provider_spec(
    input: &Input,
    pool: &Pool,
    config: &WorkerConfig,
    zone: Option<&str>,
) -> Result<Value, Error> {
    let region = &input.worker.spec.region;
    let confidential = is_confidential(&pool.machine_type);
    let infrastructure = InfrastructureStatus::of(input);
    let status = infrastructure.as_ref().map_err(Clone::clone);
    let resources = status.and_then(|status| {
        let subnet = zone.map(deployments::number).transpose();
        let subnet = subnet.and_then(|number| Ok((number, status.subnet(zone)?)));
        let scale_set = (!status.zoned).then(|| scale_sets::id(input, pool));
        join((
            status.vnet(),
            status.resource_group(),
            subnet,
            scale_set.transpose(),
            Ok(status.identity()),
        ))
    });
    let image = image::select(input, pool)
        .and_then(|(image, accelerated)| Ok((image::reference(&image, pool)?, accelerated)));
    let (resources, (image, accelerated), os_disk, data_disks) = join((
        resources,
        image,
        disks::root(pool, config, confidential),
        disks::data(pool, config),
    ))?;
    let ((vnet, vnet_group), group, (zone, subnet), scale_set, identity) = resources;
    let security = json!({"securityType": "ConfidentialVM", "uefiSettings": {"vtpmEnabled": true}});
    let reservation = config.reservation_group().filter(|id| !id.is_empty());

    let mut spec = json!({
        "cloudConfiguration": {"name": Cloud::of_region(region).name},
        "location": region,
        "resourceGroup": group,
        "subnetInfo": {
            "vnetName": vnet,
            "vnetResourceGroup": vnet_group,
            "subnetName": subnet.name,
        },
        "tags": tags::of_vm(input, pool),
        "properties": {
            "zone": zone,
            "machineSet": scale_set.map(|id| json!({"id": id, "kind": "vmo"})),
            "identityID": identity,
            "hardwareProfile": {"vmSize": pool.machine_type},
            "securityProfile": confidential.then_some(security),
            "networkProfile": accelerated.then(|| json!({"acceleratedNetworking": true})),
            "diagnosticsProfile": config.diagnostics_profile,
            "capacityReservation": reservation.map(|id| json!({"capacityReservationGroupID": id})),
            "storageProfile": {
                "imageReference": image,
                "osDisk": os_disk,
                "diskControllerType": config.disk_controller().filter(|name| !name.is_empty()),
                "dataDisks": Some(data_disks).filter(|disks| !disks.is_empty()),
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

/// Whether the type is a confidential VM, as those of the DC and EC families are.
fn is_confidential(machine_type: &str) -> bool {
    let name = machine_type.to_lowercase();
    name.starts_with("standard_dc") || name.starts_with("standard_ec")
}

/// Returns the `osProfile`. Without an SSH key, the driver generates one and discards its private
/// half.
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
