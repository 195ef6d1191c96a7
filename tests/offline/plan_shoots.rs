//! `plan` on two Shoots, with nothing else.

use serde_json::{Value, json};

use crate::plan_support::{Side, compare, each, plan, text};

#[track_caller]
fn expect(old: &Side, edits: &[(&str, Value, [&str; 2], &[&str])]) {
    for (path, value, actions, causes) in edits {
        let report = plan(old, &old.with(path, value.clone()));
        let found = (
            each(&report["pools"], "action"),
            each(&report["pools"][0]["causes"], "field"),
        );
        assert_eq!(found, (json!(actions), json!(causes)), "{path}: {value}");
    }
}

const ROLLED: &str = "rolled";
const SAME: &str = "unchanged";
const UPDATED: &str = "updated";

#[test]
fn edits_of_a_worker() {
    let config = json!({"apiVersion": "aws.provider.extensions.gardener.cloud/v1alpha1", "kind": "WorkerConfig", "volume": {"iops": 4000}});
    expect(
        &Side::shoot(),
        &[
            (
                "pool/machine/type",
                json!("any"),
                [ROLLED, SAME],
                &["machine.type"],
            ),
            (
                "pool/machine/image/version",
                json!("9.9.9"),
                [ROLLED, SAME],
                &["machine.image"],
            ),
            (
                "pool/volume/size",
                json!("80Gi"),
                [ROLLED, SAME],
                &["volume.size"],
            ),
            (
                "pool/volume/encrypted",
                json!(true),
                [ROLLED, SAME],
                &["volume.encrypted"],
            ),
            (
                "pool/providerConfig",
                config,
                [ROLLED, SAME],
                &["providerConfig.volume.iops"],
            ),
            (
                "pool/kubernetes/version",
                json!("1.33.0"),
                ["refused", SAME],
                &["kubernetes.version"],
            ),
            ("pool/labels/a", json!("b"), [UPDATED, SAME], &[]),
            ("pool/sysctls/a", json!("1"), [UPDATED, SAME], &[]),
            ("pool/maximum", json!(12), [UPDATED, SAME], &[]),
            ("pool/minimum", json!(6), ["scaled", SAME], &[]),
            (
                "pool/clusterAutoscaler/scaleDownUtilizationThreshold",
                json!(0.4),
                [UPDATED, SAME],
                &[],
            ),
            (
                "pool/zones",
                json!(["eu-west-1b", "eu-west-1a"]),
                ["refused", SAME],
                &["zones[0]", "zones[1]"],
            ),
            (
                "pool/updateStrategy",
                json!("AutoInPlaceUpdate"),
                ["refused", SAME],
                &["updateStrategy"],
            ),
        ],
    );
}

#[test]
fn edits_of_the_whole_shoot() {
    let dns = "shoot/spec/systemComponents/nodeLocalDNS/enabled";
    expect(
        &Side::shoot(),
        &[
            (
                "shoot/spec/kubernetes/version",
                json!("1.35.0"),
                [ROLLED, ROLLED],
                &["kubernetes.version"],
            ),
            (
                "shoot/spec/kubernetes/version",
                json!("1.34.9"),
                [UPDATED, UPDATED],
                &[],
            ),
            (
                "shoot/spec/kubernetes/kubelet/maxPods",
                json!(64),
                [UPDATED, UPDATED],
                &[],
            ),
            (
                "shoot/spec/kubernetes/kubelet/kubeReserved/cpu",
                json!("1"),
                [ROLLED, ROLLED],
                &["kubernetes.kubelet.kubeReserved.cpu"],
            ),
            (
                "shoot/spec/hibernation/enabled",
                json!(true),
                ["scaled", "scaled"],
                &[],
            ),
            ("shoot/spec/purpose", json!("production"), [SAME, SAME], &[]),
            (dns, json!(true), [UPDATED, UPDATED], &[]),
        ],
    );
    let rolls = [(
        dns,
        json!(true),
        [ROLLED, ROLLED],
        &["shoot.systemComponents.nodeLocalDNS"][..],
    )];
    expect(
        &Side::shoot().with("shoot/spec/kubernetes/version", json!("1.33.1")),
        &rolls,
    );
    expect(
        &Side::shoot().with("shoot/spec/kubernetes/kubeProxy/mode", json!("IPVS")),
        &rolls,
    );
}

#[test]
fn an_upgrade_lists_only_what_was_edited() {
    let config = json!({"apiVersion": "aws.provider.extensions.gardener.cloud/v1alpha1", "kind": "WorkerConfig", "volume": {"iops": 4000}});
    let dns = "shoot/spec/systemComponents/nodeLocalDNS/enabled";
    let old = Side::shoot()
        .with(dns, json!(true))
        .with("pool/providerConfig", config);
    let at = |side: &Side, minor: u8| {
        side.with(
            "shoot/spec/kubernetes/version",
            json!(format!("1.{minor}.1")),
        )
    };
    let causes = |old: &Side, new: &Side| each(&plan(old, new)["pools"][0]["causes"], "field");
    for minor in 32..36 {
        let (old, new) = (at(&old, minor), at(&old, minor + 1));
        assert_eq!(causes(&old, &new), json!(["kubernetes.version"]), "{minor}");
    }
    let faster = at(&old, 34).with("pool/providerConfig/volume/iops", json!(5000));
    assert_eq!(
        causes(&at(&old, 33), &faster),
        json!(["kubernetes.version", "providerConfig.volume.iops"])
    );
    let ipvs = old.with("shoot/spec/kubernetes/kubeProxy/mode", json!("IPVS"));
    assert_eq!(
        causes(&old, &ipvs),
        json!(["shoot.kubernetes.kubeProxy.mode"])
    );
}

#[test]
fn a_worker_with_settings_of_its_own_inherits_none() {
    let own = json!({"version": "1.34.2", "kubelet": {"maxPods": 64}});
    let kubelet = "shoot/spec/kubernetes/kubelet/cpuManagerPolicy";
    expect(
        &Side::shoot().with("pool/kubernetes", own.clone()),
        &[
            (
                "shoot/spec/kubernetes/version",
                json!("1.35.0"),
                [SAME, ROLLED],
                &[],
            ),
            (kubelet, json!("static"), [SAME, ROLLED], &[]),
        ],
    );
    // It loses the reserved resources that Gardener gives the shoot's kubelet.
    let report = plan(&Side::shoot(), &Side::shoot().with("pool/kubernetes", own));
    assert_eq!(each(&report["pools"], "action"), json!([ROLLED, SAME]));
}

#[test]
fn writing_or_omitting_a_default_is_no_edit() {
    let same = |path, value| (path, value, [SAME, SAME], &[][..]);
    expect(
        &Side::shoot(),
        &[
            same("pool/cri/name", json!("containerd")),
            same("pool/updateStrategy", json!("AutoRollingUpdate")),
            same("pool/machine/architecture", json!("amd64")),
            same("pool/maxUnavailable", Value::Null),
            same("pool/machine/image", Value::Null),
            same("pool/machine/image/version", Value::Null),
            same("shoot/metadata/namespace", Value::Null),
            same("shoot/status/technicalID", json!("shoot--other--aws")),
            same(
                "shoot/spec/kubernetes/kubelet/kubeReserved",
                json!({"cpu": "80m", "pid": "20k"}),
            ),
        ],
    );
    let memory = Side::shoot().with(
        "shoot/spec/kubernetes/kubelet/kubeReserved/memory",
        json!("1024Mi"),
    );
    assert_eq!(plan(&Side::shoot(), &memory)["rolls"], false);
}

#[test]
fn operations_roll_the_pools_that_they_name() {
    let cause = &["shoot.annotations.gardener.cloud/operation"][..];
    let ask = |operation: &str, actions, causes| {
        (
            "shoot/metadata/annotations",
            json!({"gardener.cloud/operation": operation}),
            actions,
            causes,
        )
    };
    expect(
        &Side::shoot(),
        &[
            ask("rotate-credentials-start", [ROLLED, ROLLED], cause),
            ask("reconcile; rotate-ca-start", [ROLLED, ROLLED], cause),
            ask("rollout-workers=cpu", [ROLLED, SAME], cause),
            ask("rollout-workers=*", [ROLLED, ROLLED], cause),
            ask("rotate-rollout-workers=storage", [SAME, ROLLED], &[]),
            ask("rotate-ca-start-without-workers-rollout", [SAME, SAME], &[]),
            ask("rotate-credentials-complete", [SAME, SAME], &[]),
        ],
    );
    let rotation = json!({"lastInitiationTime": "2026-01-01T00:00:00Z", "pendingWorkersRollouts": [{"name": "cpu"}]});
    let waiting = Side::shoot().with(
        "shoot/status/credentials/rotation/certificateAuthorities",
        rotation,
    );
    expect(
        &waiting,
        &[
            ask("rotate-rollout-workers=cpu,storage", [ROLLED, SAME], cause),
            ("shoot/status", Value::Null, [SAME, SAME], &[]),
        ],
    );
}

#[test]
fn a_pool_that_is_updated_in_place_keeps_its_machine() {
    expect(
        &Side::shoot().with("pool/updateStrategy", json!("AutoInPlaceUpdate")),
        &[
            (
                "pool/machine/image/version",
                json!("1877.8.0"),
                ["updatedInPlace", SAME],
                &["machine.image.version"],
            ),
            (
                "pool/machine/type",
                json!("m6i.xlarge"),
                ["refused", SAME],
                &["machine.type"],
            ),
            (
                "pool/volume/size",
                json!("80Gi"),
                ["refused", SAME],
                &["volume.size"],
            ),
        ],
    );
}

#[test]
fn a_disk_that_running_machines_do_not_get_is_warned_of() {
    let old = Side::shoot().with("pool/updateStrategy", json!("AutoInPlaceUpdate"));
    let new = old.with("pool/dataVolumes", json!([{"name": "d", "size": "9Gi"}]));
    assert_eq!(
        each(&plan(&old, &new)["warnings"], "code"),
        json!(["NewMachinesOnly"])
    );
}

#[test]
fn what_is_not_known_is_said() {
    let alicloud = Side::shoot()
        .with("shoot/spec/provider/type", json!("alicloud"))
        .with("pool/zones", Value::Null);
    let no_image = Side::shoot().with("pool/machine/image", Value::Null);
    let no_version = Side::shoot().with("shoot/spec/kubernetes", Value::Null);
    assert_eq!(plan(&no_version, &no_version)["rolls"], false);
    assert_eq!(
        plan(&no_version, &Side::shoot())["pools"][0]["causes"][0]["old"],
        "(latest)"
    );
    for (old, new, certain, note) in [
        (
            &no_version,
            no_version.with("pool/machine/type", json!("x")),
            true,
            "names no Kubernetes version",
        ),
        (
            &Side::shoot(),
            no_version.clone(),
            false,
            "names no Kubernetes version",
        ),
        (
            &alicloud,
            alicloud.with("pool/machine/type", json!("x")),
            true,
            "no provider alicloud",
        ),
        (
            &alicloud,
            alicloud.with("pool/providerConfig/a", json!(1)),
            false,
            "no provider alicloud",
        ),
        (
            &no_image,
            Side::shoot(),
            false,
            "leaves the image to Gardener",
        ),
        (
            &Side::shoot(),
            Side::shoot().with("pool/machine/image/version", json!("1877")),
            false,
            "latest 1877.x",
        ),
    ] {
        let report = plan(old, &new);
        let pool = &report["pools"][0];
        assert_eq!(
            (&pool["action"], &pool["certain"]),
            (&json!(ROLLED), &json!(certain))
        );
        assert!(
            report["notes"].to_string().contains(note),
            "{}",
            report["notes"]
        );
    }
}

#[test]
fn a_slip_is_an_error_at_its_field() {
    for (path, value, complaint) in [
        (
            "pool/maxsurge",
            json!(3),
            "workers[0].maxsurge: unknown field; did you mean maxSurge?",
        ),
        (
            "pool/machine/type",
            Value::Null,
            "workers[0].machine.type: is missing",
        ),
        (
            "pool/machine",
            json!("m6i.large"),
            "workers[0].machine: is not a map",
        ),
        (
            "pool/machine/image/version",
            json!(1877.7),
            "workers[0].machine.image.version: YAML does not read 1877.7 as text",
        ),
        (
            "shoot/spec/kubernetes/version",
            json!(1.34),
            "spec.kubernetes.version: YAML does not read 1.34 as text",
        ),
        (
            "shoot/spec/kubernetes/version",
            json!("next"),
            "kubernetes.version: \"next\" is not a version",
        ),
        (
            "shoot/spec/provider/workers",
            json!({"name": "a"}),
            "workers: is not a list",
        ),
        (
            "pool/minimum",
            json!(11),
            "pool cpu: minimum: 11 is above the maximum",
        ),
        (
            "pool/providerConfig/volum",
            json!({}),
            "providerConfig.volum: unknown field",
        ),
    ] {
        let output = compare(&Side::shoot(), &Side::shoot().with(path, value), &[]);
        let said = text(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{path}");
        assert!(
            said.contains("new.json:") && said.contains(complaint),
            "{said}"
        );
    }
}

#[test]
fn what_plan_cannot_work_out_is_not_passed_as_harmless() {
    let old = Side::shoot();
    let moved = compare(
        &old,
        &old.with("Shoot/spec/region", json!("us-east-1")),
        &[],
    );
    assert_eq!(moved.status.code(), Some(1));
    assert!(
        [text(&moved.stdout), text(&moved.stderr)]
            .concat()
            .contains("spec.region: Gardener refuses")
    );

    let maintain = old.with(
        "Shoot/metadata/annotations",
        json!({"gardener.cloud/operation": "maintain"}),
    );
    assert!(
        plan(&old, &maintain)["notes"]
            .to_string()
            .contains("may raise the image")
    );

    let worker = Side::aws();
    let ahead = worker.with(
        "Cluster/spec/shoot/spec/kubernetes/version",
        json!("1.35.0"),
    );
    assert!(
        plan(&worker, &ahead)["notes"]
            .to_string()
            .contains("yet to follow")
    );
}
