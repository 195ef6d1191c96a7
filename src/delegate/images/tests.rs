use serde::Deserialize;
use serde_json::Map;

use super::*;

#[derive(Debug, Serialize, Deserialize)]
struct Id {
    id: String,
}

/// A Worker in region `here` whose one pool wants `os/1.0` on machine type `big`.
fn input(architecture: &str, profile: &Value, recorded: &Value) -> Input {
    let worker = json!({
        "metadata": {},
        "spec": {"type": "test", "region": "here", "secretRef": {}, "pools": [{
            "name": "cpu", "machineType": "big", "architecture": architecture,
            "machineImage": {"name": "os", "version": "1.0"},
            "minimum": 1, "maximum": 1, "maxSurge": 1, "maxUnavailable": 0,
        }]},
        "status": {"providerStatus": {"machineImages": recorded}},
    });
    let cluster = json!({"spec": {"cloudProfile": {"spec": profile}}});
    Input::new(
        serde_json::from_value(worker).unwrap(),
        serde_json::from_value(cluster).unwrap(),
    )
}

fn legacy(versions: &Value) -> Value {
    json!({
        "machineTypes": [{"name": "big"}],
        "providerConfig": {"machineImages": [{"name": "os", "versions": versions}]},
    })
}

fn capable(versions: &Value) -> Value {
    let mut profile = legacy(versions);
    profile["machineCapabilities"] = json!([
        {"name": "architecture", "values": ["amd64", "arm64"]},
        {"name": "boot", "values": ["uefi", "bios"]},
    ]);
    profile
}

fn entry<R: Serialize + DeserializeOwned>(input: &Input) -> Result<Value, String> {
    let image = select::<R>(input, &input.worker.spec.pools[0]);
    image.map(|i| i.status_entry).map_err(|e| e.to_string())
}

fn named(mut entry: Value) -> Value {
    entry["name"] = "os".into();
    entry["version"] = "1.0".into();
    entry
}

#[test]
fn a_region_adds_to_the_reference_that_holds_everywhere() {
    let profile = legacy(&json!([{"version": "1.0", "image": "global", "regions": [
        {"name": "there", "id": "a"},
        {"name": "here", "id": "b", "architecture": "arm64"},
    ]}]));
    for (architecture, expected) in [
        ("amd64", json!({"image": "global", "architecture": "amd64"})),
        (
            "arm64",
            json!({"image": "global", "id": "b", "architecture": "arm64"}),
        ),
    ] {
        let input = input(architecture, &profile, &Value::Null);
        assert_eq!(entry::<Map<String, Value>>(&input), Ok(named(expected)));
    }
}

#[test]
fn the_preferred_flavor_that_the_type_can_boot_is_recorded_with_its_capabilities() {
    let flavor =
        |id, boot| json!({"id": id, "capabilities": {"architecture": ["amd64"], "boot": [boot]}});
    let (old, new) = (flavor("old", "bios"), flavor("new", "uefi"));
    let mut profile = capable(&json!([{"version": "1.0", "capabilityFlavors": [old, new]}]));
    let chosen = |profile: &Value| entry::<Id>(&input("amd64", profile, &Value::Null));
    assert_eq!(chosen(&profile), Ok(named(new)));
    profile["machineTypes"][0]["capabilities"] = json!({"boot": ["bios"]});
    assert_eq!(chosen(&profile), Ok(named(old)));
}

#[test]
fn a_retired_image_is_found_in_the_status_in_either_form() {
    let arm = json!({"architecture": ["arm64"]});
    let by_architecture = json!([
        named(json!({"id": "arm", "architecture": "arm64"})),
        named(json!({"id": "x86"})),
    ]);
    let by_capabilities = json!([
        named(json!({"id": "arm", "capabilities": arm})),
        named(json!({"id": "x86", "capabilities": {"architecture": ["amd64"]}})),
    ]);
    for recorded in [by_architecture, by_capabilities] {
        for (architecture, id) in [("amd64", "x86"), ("arm64", "arm")] {
            let found = |profile| entry::<Id>(&input(architecture, &profile, &recorded));
            assert_eq!(
                found(legacy(&json!([]))),
                Ok(named(json!({"id": id, "architecture": architecture})))
            );
            assert_eq!(
                found(capable(&json!([]))),
                Ok(named(
                    json!({"id": id, "capabilities": {"architecture": [architecture]}})
                ))
            );
        }
    }
}

#[test]
fn the_profile_wins_over_the_status() {
    let profile = legacy(&json!([{"version": "1.0", "id": "new"}]));
    let input = input("amd64", &profile, &json!([named(json!({"id": "old"}))]));
    assert_eq!(entry::<Id>(&input).unwrap()["id"], "new");
}

#[test]
fn each_failure_is_explained_unless_the_status_has_the_image() {
    let one = json!({"version": "1.0", "id": "a"});
    for (versions, message) in [
        (
            json!([{"version": "2.0"}]),
            "choose one of the versions 2.0",
        ),
        (json!([]), "add it to the CloudProfile"),
        (json!([one, one]), "os/1.0 is ambiguous"),
        (
            json!([{"version": "1.0", "regions": [{"name": "there", "id": "a"}]}]),
            "no image for architecture amd64 in region here",
        ),
        (
            json!([{"version": "1.0", "regions": [{"name": "here", "id": "a", "arch": "arm64"}]}]),
            "machineImages[0].versions[0].regions[0].arch: unknown field",
        ),
    ] {
        let profile = legacy(&versions);
        let error = entry::<Id>(&input("amd64", &profile, &Value::Null)).unwrap_err();
        assert!(error.contains(message), "{error}");
        let recorded = json!([named(json!({"id": "kept"}))]);
        let kept = entry::<Id>(&input("amd64", &profile, &recorded));
        assert_eq!(kept.unwrap()["id"], "kept");
    }
}

#[test]
fn an_unknown_machine_type_stops_everything_but_a_deletion() {
    let mut profile = legacy(&json!([{"version": "1.0", "id": "a"}]));
    profile["machineTypes"][0]["name"] = "bag".into();
    let mut input = input("amd64", &profile, &json!([named(json!({"id": "a"}))]));
    assert_eq!(
        entry::<Id>(&input).unwrap_err(),
        r#"machineType: "big" is not in the CloudProfile; did you mean "bag"?"#
    );
    input.worker.metadata.deletion_timestamp =
        serde_json::from_value(json!("2025-01-01T00:00:00Z")).unwrap();
    assert_eq!(entry::<Id>(&input).unwrap()["id"], "a");
}

#[test]
fn a_multi_arch_image_serves_any_architecture() {
    let profile = legacy(&json!([{"version": "1.0", "id": "a"}]));
    let input = input("arm64", &profile, &Value::Null);
    assert!(entry::<Id>(&input).is_err());
    let image = select_multi_arch::<Id>(&input, &input.worker.spec.pools[0]).unwrap();
    assert_eq!(image.status_entry, named(json!({"id": "a"})));
}
