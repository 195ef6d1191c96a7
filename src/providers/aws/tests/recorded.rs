//! The answers of Go's own functions. `tests/cases/README.md` says how they were taken.

use serde_json::{Value, json};

use super::Example;
use crate::delegate::in_place_hash;

fn check(lines: &str, answer: impl Fn(&Value) -> Value) {
    assert!(!lines.is_empty());
    for (index, line) in lines.lines().enumerate() {
        let case: Value = serde_json::from_str(line).unwrap();
        assert_eq!(
            answer(&case["input"]),
            case["expected"],
            "line {}",
            index + 1
        );
    }
}

#[test]
fn v2_and_in_place_hashes_equal_gos() {
    let lines = include_str!("../../../../tests/cases/aws-functions/hashes.jsonl");
    check(lines, |case| {
        let unversioned = Example::new().pool(&json!({"kubernetesVersion": null}));
        let mut example = unversioned.pool(&case["pool"]);
        example.shoot()["status"]["credentials"] = case["credentials"].clone();
        let mut answer = json!({"hash": example.hash()});
        let input = example.input();
        let pool = &input.worker.spec.pools[0];
        if pool.updates_in_place() {
            answer["inPlaceHash"] = in_place_hash(&input, pool).unwrap().into();
        }
        answer
    });
}

#[test]
fn the_chosen_image_equals_gos() {
    let lines = include_str!("../../../../tests/cases/aws-functions/images.jsonl");
    check(lines, |case| {
        let mut example = Example::new().pool(&json!({"architecture": case["architecture"]}));
        let profile = example.profile();
        profile["machineCapabilities"] = case["machineCapabilities"].clone();
        profile["machineTypes"][0]["capabilities"] = case["typeCapabilities"].clone();
        profile["providerConfig"]["machineImages"][0]["versions"] = case["versions"].clone();
        let class = example.generate().ok().map(|(_, class)| class);
        json!({"ami": class.map(|class| class.provider_spec["ami"].clone())})
    });
}
