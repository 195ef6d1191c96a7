//! Holds the table and the examples of the two pages on `plan` true.

use serde_json::{Value, json};

use crate::plan_support::{Side, compare, plan, text};

const PAGE: &str = concat!(
    include_str!("../../docs/tasks/plan.md"),
    include_str!("../../docs/reference/plan.md"),
);

/// The edit that a row of the table stands for.
fn edit(row: &str, side: &Side) -> Side {
    let config = |field: &str, value: Value| json!({"apiVersion": "aws.provider.extensions.gardener.cloud/v1alpha1", "kind": "WorkerConfig", field: value});
    let time = json!("2026-01-01T00:00:00Z");
    let (path, value) = match row {
        "Machine type" => ("pool/machineType", json!("m6i.xlarge")),
        "Image version" => ("pool/machineImage/version", json!("1877.8.0")),
        "Root volume: size" => ("pool/volume/size", json!("80Gi")),
        "Root volume: type" => ("pool/volume/type", json!("gp2")),
        "Kubernetes minor version" => ("pool/kubernetesVersion", json!("1.35.0")),
        "Kubernetes patch version" => ("pool/kubernetesVersion", json!("1.34.3")),
        "Container runtime" => (
            "shoot/spec/provider/workers",
            json!([{"name": "cpu", "cri": {"name": "containerd"}}]),
        ),
        "kubelet: `kubeReserved`" => ("pool/kubeletConfig/kubeReserved/cpu", json!("100m")),
        "kubelet: `evictionHard`" => (
            "pool/kubeletConfig/evictionHard/memoryAvailable",
            json!("1Gi"),
        ),
        "kubelet: `cpuManagerPolicy`" => ("pool/kubeletConfig/cpuManagerPolicy", json!("static")),
        "kubelet: other settings" => ("pool/kubeletConfig/maxPods", json!(64)),
        "Rotation of the certificate authorities" => (
            "shoot/status/credentials/rotation/certificateAuthorities/lastInitiationTime",
            time,
        ),
        "Rotation of the service account key" => (
            "shoot/status/credentials/rotation/serviceAccountKey/lastInitiationTime",
            time,
        ),
        "Node-local DNS, from Kubernetes 1.34 without IPVS" => (
            "shoot/spec/systemComponents/nodeLocalDNS/enabled",
            json!(true),
        ),
        "Node-local DNS, otherwise" => {
            let ipvs = side.with(
                "shoot/spec/kubernetes/kubeProxy",
                json!({"enabled": true, "mode": "IPVS"}),
            );
            return ipvs.with(
                "shoot/spec/systemComponents/nodeLocalDNS/enabled",
                json!(true),
            );
        }
        "`nodeAgentSecretName`" => ("pool/nodeAgentSecretName", json!("another")),
        "Labels" => ("pool/labels/a", json!("b")),
        "Annotations" => ("pool/annotations/a", json!("b")),
        "Taints" => ("pool/taints", json!([{"key": "a", "effect": "NoSchedule"}])),
        "Minimum or maximum" => ("pool/minimum", json!(4)),
        "`maxSurge` or `maxUnavailable`" => ("pool/maxSurge", json!(4)),
        "Timeouts of machine-controller-manager" => (
            "pool/machineControllerManager/machineDrainTimeout",
            json!("1h"),
        ),
        "User data" => ("Secret/stringData/cloud_config", json!("other")),
        "AWS: root volume's `encrypted`" => ("pool/volume/encrypted", json!(false)),
        "AWS: data volumes" => (
            "pool/dataVolumes",
            json!([{"name": "d", "type": "gp3", "size": "9Gi"}]),
        ),
        "AWS: `providerConfig`, such as IOPS" => (
            "pool/providerConfig",
            config("volume", json!({"iops": 4000})),
        ),
        "AWS: `providerConfig`, only `virtualCapacity`" => (
            "pool/providerConfig",
            config("nodeTemplate", json!({"virtualCapacity": {"a/b": "1"}})),
        ),
        _ => panic!("no edit is known for the row {row:?}"),
    };
    side.with(path, value)
}

#[test]
fn the_table_of_edits_is_true() {
    let kinds = [
        Side::aws().with("pool/nodeAgentSecretName", Value::Null),
        Side::aws(),
        Side::aws().with("pool/updateStrategy", json!("AutoInPlaceUpdate")),
    ];
    let table = PAGE
        .lines()
        .skip_while(|line| !line.starts_with("| Edit |"));
    let rows: Vec<&str> = table
        .skip(2)
        .take_while(|line| line.starts_with('|'))
        .collect();
    assert!(rows.len() > 20);
    let found = rows.iter().map(|row| {
        let name = row.split('|').nth(1).unwrap().trim();
        let cells = kinds.iter().map(|old| {
            let report = plan(old, &edit(name, old));
            let pool = &report["pools"][0];
            let cell = match (
                pool["action"].as_str().unwrap(),
                pool["actionNow"] == "rolled",
            ) {
                ("rolled", true) => "rolls",
                ("rolled", false) => "by gardenlet",
                ("updatedInPlace", _) => "in place",
                ("refused", _) => "refused",
                _ => "no",
            };
            assert!(cell == "no" || report["rolls"] == true, "{name}");
            cell
        });
        format!("| {name} | {} |", cells.collect::<Vec<_>>().join(" | "))
    });
    assert_eq!(found.collect::<Vec<_>>().join("\n"), rows.join("\n"));
}

#[test]
fn the_example_is_real_output() {
    let old = Side::shoot();
    let output = compare(
        &old,
        &old.with("pool/machine/type", json!("m6i.xlarge")),
        &[],
    );
    assert!(
        PAGE.contains(text(&output.stdout)),
        "{}",
        text(&output.stdout)
    );
    assert!(text(&output.stdout).contains("pool cpu: rolled"));
}

#[test]
fn every_field_of_the_json_is_described() {
    fn check(value: &Value) {
        for (key, inner) in value.as_object().into_iter().flatten() {
            assert!(PAGE.contains(&format!("`{key}`")), "{key}");
            check(inner);
        }
        value.as_array().into_iter().flatten().for_each(check);
    }
    let old = Side::aws();
    let output = compare(
        &old,
        &old.with("pool/volume/size", json!("80Gi")),
        &["-ojson"],
    );
    check(&serde_json::from_slice(&output.stdout).unwrap());
}
