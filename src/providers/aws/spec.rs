//! The providerSpec that `machine-controller-manager-provider-aws` reads.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::config::{CpuOptions, WorkerConfig};

use super::{disks, network};
use crate::api::{Labels, Pool};
use crate::delegate::{Error, Infrastructure, Input, drop_nulls, images, join};

/// An image of the CloudProfile.
#[derive(Serialize, Deserialize)]
pub(super) struct ImageReference {
    ami: String,
}

pub(super) fn provider_spec(
    input: &Input,
    pool: &Pool,
    config: &WorkerConfig,
    zone: &str,
) -> Result<Value, Error> {
    let ip_families = &input.cluster.shoot().spec.networking.ip_families;
    let resources = input.infrastructure().and_then(|status| {
        join((
            status.in_zone("vpc.subnets", zone, "id"),
            status.for_nodes("vpc.securityGroups", "id"),
            instance_profile(config, status),
            // A shoot that has switched SSH access off has no key.
            Ok(status.text("ec2.keyName")),
        ))
    });
    let (image, (subnet, group, profile, key_name), disks) = join((
        images::select::<ImageReference>(input, pool),
        resources,
        disks::block_devices(pool, config),
    ))?;
    let mut spec = json!({
        "ami": image.reference.ami,
        "region": input.worker.spec.region,
        "machineType": pool.machine_type,
        "iam": profile,
        "keyName": key_name,
        "tags": tags(input, pool),
        "blockDevices": disks,
        "networkInterfaces": network::interfaces(config, ip_families, subnet, group)?,
        // Nodes forward the traffic of their pods.
        "srcAndDstChecksEnabled": false,
        "instanceMetadataOptions": network::metadata_options(config, ip_families),
        "capacityReservation": config.capacity_reservation,
        "instanceMarketOptions": config.instance_market_options,
        "placement": config.placement,
    });
    drop_nulls(&mut spec);
    if let Some(cpu) = &config.cpu_options {
        spec["cpuOptions"] = cpu_options(cpu);
    }
    Ok(spec)
}

/// Returns an instance's tags.
fn tags(input: &Input, pool: &Pool) -> Labels {
    let own = driver_tags(input).map(|key| (key, "1".into()));
    own.into_iter().chain(pool.labels.clone()).collect()
}

/// The keys by which the driver finds the shoot's instances. Their disks and interfaces have both.
pub(super) fn driver_tags(input: &Input) -> [String; 2] {
    let cluster = format!("kubernetes.io/cluster/{}", input.technical_id());
    [cluster, "kubernetes.io/role/node".into()]
}

fn instance_profile(config: &WorkerConfig, status: Infrastructure<'_>) -> Result<Value, Error> {
    Ok(match &config.iam_instance_profile {
        None => json!({"name": status.for_nodes("iam.instanceProfiles", "name")?}),
        Some(given) if given.name.is_some() => json!({"name": given.name}),
        Some(given) => json!({"arn": given.arn}),
    })
}

/// Returns the `cpuOptions`. EC2 takes both counts or neither, and Go writes unset ones as `null`.
fn cpu_options(cpu: &CpuOptions) -> Value {
    let (cores, threads) = cpu.core_count.zip(cpu.threads_per_core).unzip();
    let mut options = json!({"coreCount": cores, "threadsPerCore": threads});
    if let Some(mode) = &cpu.amd_sev_snp {
        options["amdSevSnp"] = json!(mode);
    }
    options
}
