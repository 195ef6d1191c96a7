//! `providers`, without a cluster.

use serde_json::{Value, json};

use crate::check::{command, on_example};

#[test]
fn it_lists_the_providers_without_a_cluster() {
    let output = command("providers -o json").output().unwrap();
    let document: Value = serde_json::from_slice(&output.stdout).unwrap();
    let local = json!({"type": "local", "mcm": "auto", "classKind": "MachineClass", "kubernetesVersions": "*"});
    assert!(document["providers"].as_array().unwrap().contains(&local));
    assert_eq!(document["offers"], json!([]));
}

#[test]
fn a_cluster_alone_gives_the_types_and_images_of_each_zone() {
    let offer = |arguments: &str| {
        let output = on_example(arguments, |profile, worker| {
            *worker = Value::Null;
            let zones =
                json!([{"name": "a", "unavailableMachineTypes": ["m7g.xlarge"]}, {"name": "b"}]);
            profile["regions"] = json!([{"name": "eu-west-1", "zones": zones}]);
            profile["machineTypes"][1]["usable"] = false.into();
            let versions = &mut profile["providerConfig"]["machineImages"][0]["versions"];
            versions[1]["regions"][1]["name"] = "elsewhere".into();
            let mut expired = versions[0].clone();
            expired["version"] = "1.0.0".into();
            versions.as_array_mut().unwrap().push(expired);
            profile["machineImages"] = json!([{"name": "gardenlinux", "versions": [
                {"version": "1877.7.0"},
                {"version": "1877.8.0", "classification": "preview"},
                {"version": "1.0.0", "expirationDate": "2020-01-01T00:00:00Z"},
            ]}]);
        });
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let document: Value = serde_json::from_str(&offer("providers -o json")).unwrap();
    let types = document["offers"][0]["machineTypes"]
        .as_array()
        .unwrap()
        .iter();
    let types: Value = types
        .map(|t| json!([t["name"], t["zones"], t["images"]]))
        .collect();
    assert_eq!(
        types,
        json!([
            [
                "m6i.large",
                ["a", "b"],
                ["gardenlinux/1877.7.0", "gardenlinux/1877.8.0"]
            ],
            ["m7g.xlarge", ["b"], ["gardenlinux/1877.7.0"]],
        ])
    );
    let text = offer("providers --zone a");
    assert!(
        text.contains("1877.8.0 (preview)") && !text.contains("m7g"),
        "{text}"
    );
}
