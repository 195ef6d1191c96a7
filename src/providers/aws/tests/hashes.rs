use serde_json::{Value, json};

use super::Example;

/// One version for each form of the V2 extras.
const VERSIONS: [&str; 2] = ["1.33.5", "1.34.0"];

fn hash(version: &str, config: &Value) -> String {
    let pool = json!({"kubernetesVersion": version, "providerConfig": config});
    Example::new().pool(&pool).hash()
}

#[test]
fn virtual_capacity_never_rolls_a_pool() {
    for config in [
        json!({"kind": "WorkerConfig"}),
        json!({"kind": "WorkerConfig", "nodeTemplate": {"capacity": {"cpu": "2"}}}),
        json!({"kind": "WorkerConfig", "volume": {"iops": 3000}}),
    ] {
        for added in [json!({}), json!({"a.b/c": 10, "a.b/memory": "2048Mi"})] {
            let mut edited = config.clone();
            edited["nodeTemplate"]["virtualCapacity"] = added;
            for version in VERSIONS {
                assert_eq!(hash(version, &edited), hash(version, &config), "{edited}");
            }
        }
    }
}

#[test]
fn the_order_of_keys_never_rolls_a_pool() {
    let [one, other] = [
        r#"{"kind": "WorkerConfig", "volume": {"iops": 3000, "throughput": 125}}"#,
        r#"{"volume": {"throughput": 125, "iops": 3000}, "kind": "WorkerConfig"}"#,
    ]
    .map(|text| serde_json::from_str(text).unwrap());
    for version in VERSIONS {
        assert_eq!(hash(version, &one), hash(version, &other));
    }
}

#[test]
fn spelling_counts_only_before_kubernetes_1_34() {
    let memory = |amount| json!({"nodeTemplate": {"capacity": {"memory": amount}}});
    let same = |version, amount| hash(version, &memory("8Gi")) == hash(version, &memory(amount));
    assert_eq!(VERSIONS.map(|v| same(v, "8192Mi")), [false, true]);
    assert_eq!(VERSIONS.map(|v| same(v, "9Gi")), [false, false]);
}

#[test]
fn a_pool_that_updates_in_place_hashes_no_config() {
    let example = || Example::new().pool(&json!({"updateStrategy": "AutoInPlaceUpdate"}));
    let faster = example().config(&json!({"volume": {"iops": 3000}}));
    assert_eq!(faster.hash(), example().hash());
    let plain_text = example().pool(&json!({"volume": {"size": "50Gi", "encrypted": false}}));
    assert_ne!(plain_text.hash(), example().hash());
}
