//! `plan` and `check` on Shoots with their CloudProfile. `hack/gardener` holds the same rules
//! against Gardener itself.

use serde_json::{Value, json};

use crate::plan_support::{Side, compare, each, plan, run, text};

const ANNOTATIONS: &str = "shoot/metadata/annotations";
const KUBERNETES: &str = "shoot/spec/kubernetes/version";
const IMAGE: &str = "pool/machine/image/version";

fn in_place() -> Side {
    Side::offered().with("pool/updateStrategy", json!("AutoInPlaceUpdate"))
}

#[test]
fn what_is_left_to_gardener_is_taken_from_the_profile() {
    let old = Side::offered();
    for (path, value, picked) in [
        // Neither a preview nor, while there is another, a deprecated version.
        (IMAGE, json!("1877"), json!("gardenlinux 1877.8.0")),
        (IMAGE, json!("1877.9"), json!("gardenlinux 1877.9.0")),
        (IMAGE, json!("1877.7"), Value::Null),
        (IMAGE, Value::Null, Value::Null),
        (KUBERNETES, json!("1.34"), Value::Null),
        (KUBERNETES, Value::Null, json!("1.35")),
    ] {
        let pool = &plan(&old, &old.with(path, value.clone()))["pools"][0];
        let found = (&pool["causes"][0]["new"], &pool["certain"]);
        assert_eq!(found, (&picked, &json!(true)), "{path}: {value}");
    }
    let inferred = old.with(
        "shoot/spec/provider/workers/1/machine/architecture",
        Value::Null,
    );
    assert_eq!(
        each(&plan(&old, &inferred)["pools"], "action"),
        json!(["unchanged", "unchanged"])
    );
}

#[test]
fn a_prefix_follows_an_edit_of_the_profile() {
    let old = Side::offered().with(IMAGE, json!("1877"));
    let new = old.with(
        "CloudProfile/spec/machineImages/0/versions/1/classification",
        json!("supported"),
    );
    let pool = &plan(&old, &new)["pools"][0];
    assert_eq!(
        (&pool["causes"][0]["new"], &pool["certain"]),
        (&json!("gardenlinux 1877.9.0"), &json!(false))
    );
}

/// Both `plan` and `check` must fail on each edit, with its line and that complaint.
#[track_caller]
fn expect_errors(edits: &[(&str, Value, &str)]) {
    let old = Side::offered();
    for (path, value, complaint) in edits {
        let new = old.with(path, value.clone());
        for output in [
            compare(&old, &new, &[]),
            run(&old, &new, &["check", "-f", "new.json"]),
        ] {
            let said = [text(&output.stdout), text(&output.stderr)].concat();
            let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
            // `check` prints the place and the cure apart.
            let complains = complaint.split("; ").all(|part| said.contains(part));
            assert!(
                complains && said.contains("new.json:"),
                "{complaint}: {said}"
            );
            assert_eq!(output.status.code(), Some(1), "{said}");
        }
    }
}

#[test]
fn what_the_profile_does_not_offer_is_an_error() {
    expect_errors(&[
        (
            "pool/machine/type",
            json!("m6i.larg"),
            "is not in the CloudProfile; did you mean m6i.large?",
        ),
        (
            "pool/machine/type",
            json!("m4.large"),
            "machine.type: m4.large is marked as not usable",
        ),
        (
            "pool/machine/type",
            json!("g5.xlarge"),
            "is not available in zone eu-west-1b",
        ),
        (
            "pool/machine/architecture",
            json!("arm64"),
            "is arm64, but m6i.large is amd64",
        ),
        (
            "pool/machine/image/name",
            json!("ubuntu"),
            "machine.image.name: \"ubuntu\" is not in",
        ),
        (
            IMAGE,
            json!("1877.99.0"),
            "1877.99.0 is not in the CloudProfile; choose one of 2150.0.0, 1877.9.0",
        ),
        (IMAGE, json!("1592.0.0"), "expired on 2020-01-01"),
        (
            IMAGE,
            json!("2150"),
            "no version of gardenlinux in the CloudProfile matches \"2150\"",
        ),
        (
            IMAGE,
            json!("2150.0.0"),
            "needs kubelet >= 1.35, and the pool's is 1.34.2",
        ),
        (
            "pool/cri/containerRuntimes",
            json!([{"type": "gvisor"}]),
            "does not have containerd with gvisor",
        ),
        (
            "pool/volume/type",
            json!("io2"),
            "volume.type: \"io2\" is not in the CloudProfile",
        ),
        (
            "pool/volume/size",
            json!("10Gi"),
            "minSize for gp3; write 20Gi or more",
        ),
    ]);
}

#[test]
fn what_else_gardener_does_not_take_is_an_error() {
    expect_errors(&[
        ("pool/volume/size", json!("51200Mi"), "write whole Gi"),
        (
            "pool/zones",
            json!(["eu-west-1a", "eu-west-1b", "eu-west-1x"]),
            "zones[2]: \"eu-west-1x\" is no zone",
        ),
        ("pool/name", json!("sixteen-letters1"), "at most 15"),
        (
            "pool/maxSurge",
            json!("0%"),
            "may not be 0 while maxSurge is 0",
        ),
        (
            "pool/updateStrategy",
            json!("ManualInPlaceUpdate"),
            "maxSurge: may not be set",
        ),
        (
            "pool/kubeletDataVolumeName",
            json!("data"),
            "is none of its dataVolumes",
        ),
        (
            "pool/dataVolumes",
            json!([{"name": "a", "size": "9Gi"}, {"name": "a", "size": "9Gi"}]),
            "\"a\" is listed twice",
        ),
        (
            "pool/kubernetes/version",
            json!("1.35.1"),
            "is newer than the control plane's 1.34.2",
        ),
        (
            "pool/kubernetes/kubelet/kubeReserved/memory",
            json!("8Gi"),
            "leaves nothing of m6i.large's 8Gi",
        ),
        (
            "pool/minimum",
            json!(9),
            "add up to 10, and the CloudProfile allows 9 nodes",
        ),
        (
            KUBERNETES,
            json!("1.34.9"),
            "spec.kubernetes.version: Kubernetes 1.34.9 is not in",
        ),
        (
            "shoot/spec/maintenance/timeWindow/begin",
            json!("22:00"),
            "timeWindow.begin: \"22:00\" is no time of day",
        ),
        (
            "shoot/spec/maintenance/autoupdate",
            json!({}),
            "did you mean autoUpdate?",
        ),
        (
            "CloudProfile/spec/kubernetes/versions/2/expirationdate",
            json!("x"),
            "did you mean expirationDate?",
        ),
        (
            "CloudProfile/spec/kubernetes/versions/2/expirationDate",
            json!("2027-03-01"),
            "is not a time; write one such as",
        ),
        (
            "CloudProfile/spec/kubernetes/versions/2/version",
            json!(1.34),
            "put it in quotes",
        ),
        (
            "CloudProfile/spec/machineImages/0/updateStrategy",
            json!("all"),
            "expected one of `patch`, `minor`, `major`",
        ),
    ]);
}

#[test]
fn a_shoot_may_keep_what_it_could_not_choose() {
    let old = Side::offered().with("pool/machine/type", json!("m4.large"));
    let report = plan(&old, &old.with("pool/maximum", json!(12)));
    assert_eq!(report["pools"][0]["action"], "updated");

    // To `check`, a file is a new Shoot unless it is a copy from the garden.
    let copy = old.with("shoot/metadata/uid", json!("1"));
    for (side, severity) in [(&old, "error"), (&copy, "warning")] {
        let output = run(side, side, &["check", "-f", "new.json", "-o", "json"]);
        let outcome: Value = serde_json::from_slice(&output.stdout).unwrap();
        let expected = json!([
            severity,
            "machineTypes",
            "garden-demo/aws",
            "cpu",
            "spec.provider.workers[0].machine.type"
        ]);
        let found =
            ["severity", "check", "shoot", "pool", "field"].map(|key| &outcome["findings"][0][key]);
        assert_eq!((json!(found), &outcome["shoots"]), (expected, &json!(1)));
    }
}

#[test]
fn check_also_asks_the_provider_and_looks_ahead_to_maintenance() {
    let side = Side::offered();
    let expiry = "CloudProfile/spec/machineImages/0/versions/3/expirationDate";
    let ending = side
        .with(expiry, json!("2020-01-01T00:00:00Z"))
        .with("shoot/metadata/uid", json!("1"));
    for (side, expected) in [
        (
            side.with("pool/providerConfig/volum", json!({})),
            json!([["error", "spec"]]),
        ),
        (
            side.with("shoot/spec/provider/type", json!("local"))
                .only(&["Shoot"]),
            json!(vec![["warning", "spec"]; 4]),
        ),
        (
            ending,
            json!([
                ["warning", "images"],
                ["warning", "images"],
                ["warning", "maintenance"]
            ]),
        ),
    ] {
        let output = run(&side, &side, &["check", "-f", "new.json", "-o", "json"]);
        let outcome: Value = serde_json::from_slice(&output.stdout).unwrap();
        let findings = outcome["findings"].as_array().unwrap().iter();
        assert_eq!(
            findings
                .map(|f| json!([f["severity"], f["check"]]))
                .collect::<Value>(),
            expected,
            "{outcome}"
        );
    }
}

/// Pool `cpu` is refused for `reason`, and the action of the second pool is `other`.
#[track_caller]
fn assert_step_refused(old: &Side, new: &Side, other: &str, reason: &str) {
    let report = plan(old, new);
    assert_eq!(
        each(&report["pools"], "action"),
        json!(["refused", other]),
        "{reason}"
    );
    assert_eq!(
        (&report["refused"], &report["rolls"]),
        (&json!(true), &json!(true))
    );
    assert_eq!(report["impact"]["replaced"], 0);
    let warning = &report["warnings"][0];
    assert!(
        warning["code"] == "EditRefused" && warning["message"].as_str().unwrap().contains(reason),
        "{warning}"
    );
}

#[test]
fn a_step_that_gardener_does_not_take_is_refused() {
    let rolling = Side::offered();
    for (old, path, value, other, reason) in [
        (
            &rolling,
            KUBERNETES,
            json!("1.33.5"),
            "refused",
            "1.33.5 would be a downgrade from 1.34.2",
        ),
        (
            &rolling,
            KUBERNETES,
            json!("1.34.1"),
            "refused",
            "would be a downgrade",
        ),
        (
            &rolling,
            KUBERNETES,
            json!("1.36.0"),
            "refused",
            "update to 1.35 first",
        ),
        (
            &rolling,
            "pool/kubernetes/version",
            json!("1.33.5"),
            "unchanged",
            "would be a downgrade",
        ),
        (
            &rolling,
            "shoot/spec/provider/workers",
            json!([]),
            "refused",
            "nor lose its last",
        ),
        (
            &rolling,
            ANNOTATIONS,
            json!({"gardener.cloud/operation": "rollout-workers=gpu"}),
            "refused",
            "which the Shoot does not have",
        ),
    ] {
        assert_step_refused(old, &old.with(path, value), other, reason);
    }
    let workerless = rolling.with("shoot/spec/provider/workers", Value::Null);
    assert_eq!(
        plan(&workerless, &workerless.with(KUBERNETES, json!("1.33.5")))["rolls"],
        true
    );
}

#[test]
fn a_step_that_gardener_does_not_take_in_place_is_refused() {
    let in_place = in_place();
    let pending = json!({"pendingWorkerUpdates": {"autoInPlaceUpdate": ["cpu"]}});
    let updating = in_place.with("shoot/status/inPlaceUpdates", pending);
    for (old, path, value, other, reason) in [
        (
            &in_place,
            ANNOTATIONS,
            json!({"gardener.cloud/operation": "rollout-workers=*"}),
            "refused",
            "which is updated in place",
        ),
        (
            &in_place,
            IMAGE,
            json!("1877.6.0"),
            "unchanged",
            "1877.6.0 is below 1877.7.0",
        ),
        (
            &in_place,
            IMAGE,
            json!("1877.9.0"),
            "unchanged",
            "cannot be reached in place from 1877.7.0",
        ),
        (
            &updating,
            "pool/maximum",
            json!(12),
            "unchanged",
            "while the pool is being updated in place",
        ),
        (
            &updating,
            "shoot/spec/kubernetes/kubelet/evictionSoft",
            json!({}),
            "unchanged",
            "while the pool is being updated in place",
        ),
    ] {
        assert_step_refused(old, &old.with(path, value), other, reason);
    }
}

#[test]
fn a_plan_warns_of_what_maintenance_will_force_or_undo() {
    let old = Side::offered();
    let warned = |new: &Side| each(&plan(&old, new)["warnings"], "code");
    assert_eq!(warned(&old), json!([]));
    assert_eq!(
        warned(&old.with(IMAGE, json!("1877.6.0"))),
        json!(["ImageLowered"])
    );
    let lifecycle = json!([{"classification": "expired", "startTime": "2020-01-01T00:00:00Z"}]);
    let expired = old.with(
        "CloudProfile/spec/machineImages/0/versions/3/lifecycle",
        lifecycle,
    );
    // Only one of the pools has a version to go to.
    assert_eq!(
        warned(&expired),
        json!(["ForcedUpdate", "MaintenanceFails"])
    );
    assert_eq!(plan(&old, &expired)["rolls"], false);
}

#[test]
fn a_namespaced_profile_adds_to_its_parent() {
    let own = json!({
        "apiVersion": "core.gardener.cloud/v1beta1", "kind": "NamespacedCloudProfile",
        "metadata": {"name": "own", "namespace": "garden-demo"},
        "spec": {
            "parent": {"kind": "CloudProfile", "name": "aws"},
            "machineTypes": [{"name": "x9.large"}],
            "machineImages": [{"name": "gardenlinux", "versions": [{"version": "1592.0.0", "expirationDate": "2999-01-01T00:00:00Z"}]}],
        },
    });
    let reference = json!({"kind": "NamespacedCloudProfile", "name": "own"});
    let old =
        Side([Side::offered().0, vec![own]].concat()).with("shoot/spec/cloudProfile", reference);
    let new = old
        .with("pool/machine/type", json!("x9.large"))
        .with(IMAGE, json!("1592.0.0"));
    assert_eq!(plan(&old, &new)["pools"][0]["action"], "rolled");
    let unknown = compare(&old, &old.with("pool/machine/type", json!("x8.large")), &[]);
    assert_eq!(unknown.status.code(), Some(1));

    let orphan = old.only(&["Shoot", "NamespacedCloudProfile"]);
    let output = compare(&orphan, &orphan, &[]);
    assert!(text(&output.stderr).contains("CloudProfile aws is not there"));
}
