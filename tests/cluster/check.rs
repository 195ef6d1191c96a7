//! `check` and `providers` on a live seed.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::harness::{Shoot, private_sandbox};
use crate::status::{AWS, LOCAL, assert_no_write, assert_says, run, run_json, settled};

const RBAC: &str = "rbac.authorization.k8s.io";

fn bind(shoot: &Shoot, subject: &Value, rules: &Value) {
    let (api_version, metadata) = (format!("{RBAC}/v1"), json!({"name": "reader"}));
    shoot.apply(
        json!({"apiVersion": api_version, "kind": "Role", "metadata": metadata, "rules": rules}),
    );
    shoot.apply(json!({
        "apiVersion": api_version, "kind": "RoleBinding", "metadata": metadata,
        "roleRef": {"apiGroup": RBAC, "kind": "Role", "name": "reader"}, "subjects": [subject],
    }));
}

#[test]
fn a_sound_shoot_passes_and_a_broken_one_shows_every_finding() {
    let shoot = settled(Shoot::new(), AWS);
    let mut outcome = run_json(&shoot, "check");
    // Other tests' controllers hold leases in this seed.
    let findings = outcome["findings"].as_array_mut().unwrap();
    findings.retain(|finding| finding["check"] != "controllers" || !finding["worker"].is_null());
    assert_eq!(
        (&outcome["workers"], &outcome["findings"]),
        (&json!(1), &json!([]))
    );

    shoot.delete("Secret", "user-data");
    shoot.patch(
        "Secret",
        "cloudprovider",
        &json!({"data": {"accessKeyID": null}}),
    );
    shoot.edit_worker(|worker| worker["spec"]["pools"][0]["zones"][1] = "eu-west-1c".into());
    assert_says(
        &run(&shoot, "check", 1),
        &[
            "key \"accessKeyID\"",
            "pool cpu: zones: \"eu-west-1c\" has no subnet",
            "pool cpu: userDataSecretRef:",
            "pool storage: userDataSecretRef:",
            "4 errors",
        ],
    );
    assert_no_write(&shoot);
    assert_says(&run(&Shoot::new(), "check", 0), &["no Worker was found"]);
}

#[test]
fn the_permissions_are_those_of_the_named_user() {
    let shoot = Shoot::new();
    shoot.load(LOCAL);
    let user = shoot.user("limited");
    let rules =
        json!([{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch"]}]);
    bind(&shoot, &json!({"kind": "User", "name": user}), &rules);
    let check = format!("check --as {user} --mcm external");
    let expected = format!("{user} may not create, patch, delete secrets");
    shoot.eventually("the binding to count", || {
        run(&shoot, &check, 1).contains(&expected)
    });
    assert!(!run(&shoot, &check, 1).contains("poddisruptionbudgets"));
    assert_says(
        &run(&shoot, &format!("check --as {user}"), 1),
        &["poddisruptionbudgets"],
    );
}

#[test]
fn a_missing_crd_and_a_second_controller_are_found() {
    let shoot = settled(Shoot::on(&private_sandbox()), LOCAL);
    let lease = |name: &str| {
        let now = format!("{:.6}", Timestamp::now());
        shoot.apply(json!({
            "apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": name},
            "spec": {"holderIdentity": "pod", "renewTime": now},
        }));
    };
    lease("provider-local-leader-election");
    assert_says(
        &run(&shoot, "check -A", 0),
        &["warning provider-local runs in"],
    );
    lease("gardener-worker-leader-election");
    assert_says(
        &run(&shoot, "check -A", 1),
        &["error provider-local runs in"],
    );
    shoot.load(
        "
apiVersion: apps/v1
kind: Deployment
metadata: {name: provider}
spec:
  selector: {matchLabels: {a: b}}
  template:
    metadata: {labels: {a: b}}
    spec: {containers: [{name: c, image: c, command: [x, '--disable-controllers=bastion,worker']}]}
",
    );
    assert_says(
        &run(&shoot, "check -A", 0),
        &["Checked 1 Worker: no findings."],
    );

    let operation = json!({"description": "theirs", "lastUpdateTime": "2030-01-01T00:00:00Z"});
    shoot.patch_status("Worker", "local", &json!({"lastOperation": operation}));
    shoot.delete(
        "CustomResourceDefinition",
        "clusters.extensions.gardener.cloud",
    );
    shoot.eventually("the kind to go", || {
        run(&shoot, "check -A", 1).contains("does not serve Cluster")
    });
    assert_says(&run(&shoot, "check -A", 1), &["after gardener-worker did"]);
    assert_no_write(&shoot);
}

#[test]
fn access_lists_users_and_groups() {
    let shoot = Shoot::new();
    let team = shoot.user("team");
    bind(&shoot, &json!({"kind": "Group", "name": team}), &json!([]));
    let kubeconfig = shoot.kubeconfig("cli");
    let command = format!("check access --shoot-kubeconfig {}", kubeconfig.display());
    let line = format!("{team} - Role reader in {}", shoot.namespace);
    assert_says(
        &run(&shoot, &command, 0),
        &[
            &line,
            "system:masters - ClusterRole cluster-admin in all namespaces",
        ],
    );
    let access = run_json(&shoot, &command);
    assert_eq!(
        access["groups"],
        run_json(&shoot, &command.replace("shoot-kubeconfig", "kubeconfig"))["groups"]
    );
    let has = |list: &str, name: &str| {
        let mut subjects = access[list].as_array().unwrap().iter();
        subjects.any(|subject| subject["name"] == name)
    };
    assert!(has("users", "system:kube-scheduler") && has("groups", &team) && !has("users", &team));
    assert_no_write(&shoot);
}

#[test]
fn providers_reads_a_live_cluster_and_who_owns_mcm() {
    let shoot = Shoot::new();
    shoot.load(AWS);
    assert_says(
        &run(&shoot, "providers", 0),
        &[
            "aws managed MachineClass",
            "m7g.xlarge 4 0 16Gi arm64 all",
            "gardenlinux/1877.8.0",
        ],
    );
    shoot.apply(json!({
        "apiVersion": "resources.gardener.cloud/v1alpha1", "kind": "ManagedResource",
        "metadata": {"name": "shoot-core-machine-controller-manager"}, "spec": {"secretRefs": []},
    }));
    assert_eq!(
        run_json(&shoot, "providers")["providers"][0]["mcm"],
        "external"
    );
    assert_says(
        &run(&Shoot::new(), "providers", 1),
        &["there is no Cluster"],
    );
    assert_no_write(&shoot);
}
