//! The providerSpec that `machine-controller-manager-provider-aws` reads.

use serde_json::{Value, json};

use super::config::{CpuOptions, WorkerConfig};
use super::infrastructure::InfrastructureStatus;
use super::{disks, network};
use crate::api::{Labels, Pool};
use crate::delegate::{Error, Input, drop_nulls};

pub(super) fn provider_spec(
    input: &Input,
    pool: &Pool,
    config: &WorkerConfig,
    zone: &str,
    ami: &str,
) -> Result<Value, Error> {
    let infrastructure: InfrastructureStatus = input.infrastructure_status()?;
    let ip_families = &input.cluster.shoot().spec.networking.ip_families;
    let (subnet, group) = (
        infrastructure.subnet(zone)?,
        infrastructure.security_group()?,
    );
    let mut spec = json!({
        "ami": ami,
        "region": input.worker.spec.region,
        "machineType": pool.machine_type,
        "iam": instance_profile(config, &infrastructure)?,
        "keyName": infrastructure.key_name(),
        "tags": tags(input, pool),
        "blockDevices": disks::block_devices(pool, config)?,
        "networkInterfaces": network::interfaces(config, ip_families, subnet, group),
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

/// The driver finds its instances by the first two.
fn tags(input: &Input, pool: &Pool) -> Labels {
    let cluster = format!("kubernetes.io/cluster/{}", input.technical_id());
    let own = [cluster, "kubernetes.io/role/node".into()].map(|key| (key, "1".into()));
    own.into_iter().chain(pool.labels.clone()).collect()
}

fn instance_profile(
    config: &WorkerConfig,
    infrastructure: &InfrastructureStatus,
) -> Result<Value, Error> {
    let Some(given) = &config.iam_instance_profile else {
        return Ok(json!({"name": infrastructure.instance_profile()?}));
    };
    match (&given.name, &given.arn) {
        (Some(name), _) if !name.is_empty() => Ok(json!({"name": name})),
        (None, Some(arn)) if !arn.is_empty() => Ok(json!({"arn": arn})),
        _ => Err(Error::field(
            "providerConfig.iamInstanceProfile",
            "names no profile; give either name or arn",
        )),
    }
}

/// EC2 takes both counts or neither. Go writes them as `null` when they are unset.
fn cpu_options(cpu: &CpuOptions) -> Value {
    let (cores, threads) = cpu.core_count.zip(cpu.threads_per_core).unzip();
    let mut options = json!({"coreCount": cores, "threadsPerCore": threads});
    if let Some(mode) = &cpu.amd_sev_snp {
        options["amdSevSnp"] = json!(mode);
    }
    options
}
