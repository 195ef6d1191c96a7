//! The class that `machine-controller-manager-provider-gcp` reads.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{disks, labels, validation};
use crate::api::{MachineClass, Pool, Quantity};
use crate::delegate::{Error, Infrastructure, Input, drop_nulls, images, join};

const COMPUTE_SCOPE: &str = "https://www.googleapis.com/auth/compute";
/// The subnet's secondary range, from which each node gets the addresses of its pods.
const POD_RANGE: &str = "ipv4-pod-cidr";
const GPU: &str = "gpu";
/// Compute Engine's limit on one value of an instance's metadata.
const MAX_USER_DATA: usize = 256 << 10;

/// An image of the CloudProfile.
#[derive(Serialize, Deserialize)]
pub(super) struct ImageReference {
    image: String,
}

pub(super) fn class(input: &Input, pool: &Pool, zone: &str) -> Result<MachineClass, Error> {
    let config = validation::worker_config(pool)?;
    let labels = labels::of_instance(input, pool);
    let image = images::select::<ImageReference>(input, pool).map(|image| image.reference.image);
    // Without an image the disks are still built, for their own findings.
    let disks = disks::of_instance(pool, &config, image.as_deref().unwrap_or(""), &labels);
    let (_, interface, mut template, disks) = join((
        image,
        input
            .infrastructure()
            .and_then(|status| interface(input, status)),
        input.node_template(pool, zone, config.node_template.as_ref()),
        disks,
    ))?;
    if let Some((template, gpu)) = template.as_mut().zip(config.gpu.as_ref()) {
        let count = Quantity::from(gpu.count.to_string().as_str());
        template.capacity.insert(GPU.into(), count);
    }
    // Go looks at the template alone, and the driver refuses what it makes of a pool without one.
    let gpus = template.as_ref().and_then(|t| t.capacity.get(GPU));
    let has_gpus = config.gpu.is_some() || gpus.is_some_and(|count| count.value() != Ok(0));
    let migrates = !has_gpus && migrates_live(&pool.machine_type);

    let id = input.technical_id();
    let shoot = input.worker.name();
    let mut spec = json!({
        "region": input.worker.spec.region,
        "zone": zone,
        "machineType": pool.machine_type,
        "description": format!("Machine of Shoot {shoot} created by machine-controller-manager."),
        // Nodes forward the traffic of their pods.
        "canIpForward": true,
        "deletionProtection": false,
        "disks": disks,
        "gpu": config.gpu,
        "labels": labels,
        "metadata": [{"key": "block-project-ssh-keys", "value": "TRUE"}],
        "minCpuPlatform": config.min_cpu_platform.as_ref().filter(|name| !name.is_empty()),
        "networkInterfaces": [interface],
        "scheduling": {
            "automaticRestart": true,
            "onHostMaintenance": if migrates { "MIGRATE" } else { "TERMINATE" },
            "preemptible": false,
        },
        // The firewall rules select by the first, and the driver finds its instances by the others.
        "tags": [id, format!("kubernetes-io-cluster-{id}"), "kubernetes-io-role-node"],
    });
    drop_nulls(&mut spec);
    // Newer shoots have no account of their own.
    let default = input.infrastructure()?.text("serviceAccountEmail");
    let default = default.map(|email| json!({"email": email, "scopes": [COMPUTE_SCOPE]}));
    if let Some(account) = config.service_account.map(|own| json!(own)).or(default) {
        spec["serviceAccounts"] = json!([account]);
    }

    let mut class = MachineClass::new("GCP", spec);
    class.node_template = template;
    class.label_image(&pool.machine_image);
    Ok(class)
}

/// Returns the network interface of an instance.
///
/// The Infrastructure says whether the subnet has a range for pods, and the Shoot whether nodes get
/// IPv6. They differ while a shoot moves from dual stack back to IPv4.
fn interface(input: &Input, status: Infrastructure<'_>) -> Result<Value, Error> {
    let subnet = status.for_nodes("networks.subnets", "name")?;
    let families = status.get("networks.ipfamilies").as_array();
    if families.is_none_or(|all| all.iter().all(|family| family == "IPv4")) {
        return Ok(json!({"subnetwork": subnet, "disableExternalIP": true}));
    }
    let shoot = input.cluster.shoot();
    let dual_stack = shoot.spec.networking.ip_families.len() > 1;
    Ok(json!({
        "subnetwork": subnet,
        "disableExternalIP": true,
        "stackType": if dual_stack { "IPV4_IPV6" } else { "IPV4_ONLY" },
        "ipv6accessType": "EXTERNAL",
        "useAliasIPs": true,
        "subnetworkRangeName": POD_RANGE,
        "ipCidrRange": format!("/{}", shoot.node_cidr_mask_size().unwrap_or(24)),
    }))
}

/// Returns the errors that Go accepts, but with which the driver or the cloud creates no instance.
pub(super) fn preflight(input: &Input) -> Vec<Error> {
    let mut errors = input.preflight_pools(MAX_USER_DATA, |_| Vec::new());
    let interface = input
        .infrastructure()
        .and_then(|status| interface(input, status));
    if let Some(size @ 33..) = input.cluster.shoot().node_cidr_mask_size()
        && interface.is_ok_and(|interface| interface["useAliasIPs"] == true)
    {
        let field =
            "the Cluster's spec.shoot.spec.kubernetes.kubeControllerManager.nodeCIDRMaskSize";
        let problem = format!("is {size}, so the driver creates no instance");
        errors
            .push(Error::field(field, problem).cure("write the size of an IPv4 range, such as 24"));
    }
    errors
}

/// Whether instances of this type can migrate during host maintenance.
///
/// Compute Engine cannot move bare metal, TPUs, H4D, or a Z3 with more than 18 TiB of local SSD.
fn migrates_live(machine_type: &str) -> bool {
    const ENDINGS: [&str; 4] = ["-metal", "-1t", "-4t", "-8t"];
    const LARGE_Z3: [&str; 2] = ["z3-highmem-176-standardlssd", "z3-highmem-88-highlssd"];
    !(ENDINGS.iter().any(|ending| machine_type.ends_with(ending))
        || machine_type.starts_with("h4d-")
        || LARGE_Z3.contains(&machine_type))
}
