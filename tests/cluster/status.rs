//! `status`, and the helpers that the tests of `machines` and `check` share with it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use sandbox::{Process, Request};
use serde_json::{Value, json};

use crate::harness::{BINARY, Shoot, private_sandbox};

pub const LOCAL: &str = include_str!("../../manifests/examples/local.yaml");
pub const AWS: &str = include_str!("../../manifests/examples/aws.yaml");

/// A shoot whose machines run, without a controller.
pub fn settled(shoot: Shoot, manifest: &str) -> Shoot {
    shoot.load(manifest);
    let _controller = shoot.run(&[]);
    shoot.await_success();
    shoot
}

/// The output of a command in the shoot's namespace, which must end with `status`.
#[track_caller]
pub fn run(shoot: &Shoot, command: &str, status: i32) -> String {
    let words: Vec<&str> = command.split(' ').chain(["-n", &shoot.namespace]).collect();
    let output = shoot.cli(&words);
    let [stdout, stderr] = [output.stdout, output.stderr].map(|o| String::from_utf8(o).unwrap());
    assert_eq!(
        output.status.code(),
        Some(status),
        "{command}:\n{stdout}{stderr}"
    );
    println!("$ {command}\n{stdout}{stderr}");
    // Data, the rows of wide tables and commands to copy are never wrapped.
    let unwrapped = ["json", "inventory", "history", "status -A", "wide"];
    for line in stdout.lines().filter(|line| !line.contains("  $ ")) {
        assert!(
            line.chars().count() <= 80 || unwrapped.iter().any(|word| command.contains(word)),
            "too wide: {line}"
        );
    }
    if status == 0 {
        stdout
    } else {
        stdout + &stderr
    }
}

#[track_caller]
pub fn run_json(shoot: &Shoot, command: &str) -> Value {
    serde_json::from_str(&run(shoot, &format!("{command} -o json"), 0)).unwrap()
}

/// Starts a command in the shoot's namespace.
pub fn spawn(shoot: &Shoot, command: &str) -> Process {
    let log = tempfile::NamedTempFile::new_in(shoot.sandbox.dir()).unwrap();
    let mut process = Command::new(BINARY);
    process
        .args(command.split(' '))
        .args(["-n", &shoot.namespace]);
    process.env("KUBECONFIG", shoot.kubeconfig("cli"));
    Process::spawn(&mut process, &log.keep().unwrap().1).unwrap()
}

/// All that the shoot's commands have asked of the API server, which must be something.
pub fn requests(shoot: &Shoot) -> Vec<Request> {
    let user = shoot.user("cli");
    let audit = shoot.sandbox.audit();
    let requests = audit.since(0, |request| request.user == user).unwrap();
    assert!(!requests.is_empty());
    requests
}

#[track_caller]
pub fn assert_no_write(shoot: &Shoot) {
    let mut writes = requests(shoot);
    writes.retain(|request| {
        !matches!(&*request.verb, "get" | "list" | "watch")
            && request.resource != "selfsubjectaccessreviews"
    });
    assert_eq!(writes, []);
}

/// Compares words, so that it does not matter where lines break.
#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    let words = text.split_whitespace().filter(|word| *word != "│");
    let flat = words.collect::<Vec<_>>().join(" ");
    for phrase in phrases {
        assert!(flat.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}

fn new_image(shoot: &Shoot) {
    shoot.edit_worker(|w| w["spec"]["pools"][0]["machineImage"]["version"] = "2.0.0".into());
    shoot.request("reconcile");
}

#[test]
fn a_healthy_worker_is_folded_and_absent_sources_are_unknown() {
    let shoot = settled(Shoot::new(), LOCAL);
    let text = run(&shoot, "status", 0);
    assert_says(
        &text,
        &[
            "/local Ready type local, region local",
            "pool cpu 4/4 ready local local/1.0.0",
            "zone a 2/2 ready min 2, max 4",
            "└─ unknown: API addresses, API ingress,",
        ],
    );
    let machines = shoot.names("Machine");
    assert!(!text.contains(&machines[0]) && !text.contains('\x1b'));
    assert_says(
        &run(&shoot, "status --expand", 0),
        &[
            &machines[0],
            &machines[3],
            "API ingress unknown: there is no Service kube-apiserver",
            "network unknown: provider local reports none",
        ],
    );

    let worker = &run_json(&shoot, "status")["workers"][0];
    assert_eq!(
        (&worker["health"], &worker["problems"]),
        (&json!("Ready"), &json!([]))
    );
    assert_eq!(
        worker["pools"][0]["groups"][1]["machines"][1]["name"],
        machines[3]
    );
    assert_eq!(worker["join"]["etcdClusters"], Value::Null);
    assert!(worker["join"]["unknown"]["etcdClusters"].is_string());

    let all = run(&shoot, "status -A", 0);
    assert_says(
        &all,
        &[&format!("{} Ready 4/4 - local/1.0.0", shoot.namespace)],
    );
    assert_no_write(&shoot);
    assert!(requests(&shoot).iter().all(|r| r.resource != "secrets"));
}

#[test]
fn a_watch_follows_a_roll_through_a_failure_to_its_end() {
    let shoot = settled(Shoot::new(), LOCAL);
    let _controller = shoot.run(&[]);
    shoot.tune(|mcm| mcm.fail_creation = Some("quota \x1b[2Jexceeded".into()));
    new_image(&shoot);
    let mut watch = spawn(&shoot, "status --watch --until-ready");
    shoot.eventually("the failure of both zones", || {
        watch.log().contains("2 Machines")
    });
    let text = run(&shoot, "status", 0);
    assert_says(
        &text,
        &[
            "Failing",
            "0 of 4 updated",
            "CrashLoopBackOff",
            "2 machines Running outdated",
        ],
    );
    assert!(text.find("quota").unwrap() < text.find("pool cpu  ").unwrap());
    assert!(!text.contains('\x1b'));
    assert_says(&run(&shoot, "status -A --tree", 0), &["quota"]);

    let typo = run(&shoot, "status --watch --until-ready --image typo", 1);
    assert_says(&typo, &["no Worker has that image"]);
    let mut filtered = spawn(&shoot, "status --watch --until-ready --health failing");
    shoot.eventually("its first page", || filtered.log().contains("Failing"));
    shoot.tune(|mcm| (mcm.fail_creation, mcm.hold_pending) = (None, true));
    shoot.eventually("the filter to match nothing", || {
        filtered.log().contains("No Worker matches")
    });
    assert!(filtered.exited().unwrap().is_none());
    shoot.tune(|mcm| mcm.hold_pending = false);
    shoot.eventually("the watches to end", || {
        watch.exited().unwrap().is_some() && filtered.exited().unwrap().is_some()
    });
    assert!(watch.exited().unwrap().unwrap().success());
    let log = watch.log();
    assert_says(
        log.trim_end().rsplit("\n\n").next().unwrap(),
        &["Ready", "local/2.0.0"],
    );
    assert_no_write(&shoot);
}

#[test]
fn it_says_why_a_shoot_is_stuck() {
    let shoot = settled(Shoot::new(), LOCAL);
    shoot.tune(|mcm| mcm.paused = true);
    shoot.edit_worker(|worker| worker["spec"]["pools"][0]["maximum"] = 10.into());
    let scale = json!({"spec": {"replicas": 0}});
    shoot.patch("Deployment", "machine-controller-manager", &scale);
    shoot.delete("Cluster", &shoot.namespace);
    assert_says(
        &run(&shoot, "status --expand", 0),
        &[
            "nothing has asked for a reconcile",
            "machine-controller-manager: is scaled to 0",
            "is missing, and the Worker waits for it",
            "API addresses unknown: there is no Cluster",
        ],
    );
    assert_says(
        &run(&Shoot::new(), "status", 1),
        &["has no Worker", "status -A"],
    );
}

#[test]
fn a_seed_is_a_table_with_the_worst_first_and_the_images_that_run() {
    let sandbox = private_sandbox();
    let [ready, rolling, failing] = [(); 3].map(|()| settled(Shoot::on(&sandbox), LOCAL));
    let _controllers = [&rolling, &failing].map(|shoot| shoot.run(&[]));
    rolling.tune(|mcm| mcm.hold_draining = true);
    failing.tune(|mcm| mcm.fail_creation = Some("quota exceeded".into()));
    [&rolling, &failing].into_iter().for_each(new_image);
    let rows = |flags: &str| -> Vec<String> {
        let text = run(&ready, format!("status -A {flags}").trim(), 0);
        let rows = text.lines().take_while(|line| !line.is_empty());
        rows.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "))
            .collect()
    };
    let row = |shoot: &Shoot, rest: &str| format!("{} {rest}", shoot.namespace);
    let table = [
        "NAMESPACE HEALTH READY WHY IMAGES".into(),
        row(&failing, "Failing 4/4 NoQuota local/1.0.0"),
        row(&rolling, "Progressing 4/4 Rolling:2/4 local/1.0.0,2.0.0"),
        row(&ready, "Ready 4/4 - local/1.0.0"),
    ];
    ready.eventually("the table", || rows("") == table);

    for (flags, shown) in [
        ("--health Failing,ready", &[1, 3][..]),
        ("--image local/2", &[1, 2]),
        ("--image 1.0.0 --health progressing", &[2]),
        ("--kubernetes-version 1.34", &[1, 2, 3]),
    ] {
        let expected: Vec<&String> = shown.iter().map(|&index| &table[index]).collect();
        assert_eq!(Vec::from_iter(&rows(flags)[1..]), expected, "{flags}");
        let json = run_json(&ready, &format!("status -A {flags}"));
        assert_eq!(json["workers"].as_array().unwrap().len(), shown.len());
    }
    assert_eq!(
        rows("--kubernetes-version 1.3"),
        ["No Worker matches the filters."]
    );
    assert_says(
        &run(&ready, "status -A -o wide", 0),
        &[
            "local local 2 Machines",
            "3 Workers: 1 failing, 1 progressing, 1 ready",
            "Machines: 12 on local/1.0.0, 2 on local/2.0.0",
        ],
    );
}

#[test]
fn a_reader_that_leaves_ends_the_watch_quietly() {
    let shoot = Shoot::new();
    shoot.load(LOCAL);
    let mut watch = Command::new(BINARY)
        .args(["status", "-w", "-o", "json", "-n", &shoot.namespace])
        .env("KUBECONFIG", shoot.kubeconfig("cli"))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let first = BufReader::new(watch.stdout.take().unwrap()).lines().next();
    let first: Value = serde_json::from_str(&first.unwrap().unwrap()).unwrap();
    assert_eq!(first["workers"][0]["requested"], "reconcile");
    let _controller = shoot.run(&[]);
    shoot.eventually("the watch to end", || watch.try_wait().unwrap().is_some());
    let output = watch.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

/// The control plane of a shoot, in the shapes of gardenlet and etcd-druid.
fn control_plane(shoot: &Shoot) {
    for (group, kind, plural) in [
        ("extensions.gardener.cloud", "DNSRecord", "dnsrecords"),
        ("druid.gardener.cloud", "Etcd", "etcds"),
    ] {
        let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        shoot.apply(json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {
                "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
            },
        }));
    }
    shoot.load(
        "
apiVersion: v1
kind: Service
metadata: {name: kube-apiserver}
spec: {type: LoadBalancer, ports: [{port: 443}]}
status: {loadBalancer: {ingress: [{hostname: lb.example.com}, {ip: 192.0.2.7}]}}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: DNSRecord
metadata: {name: aws-internal}
spec: {name: api.internal.example.com, recordType: CNAME, values: [lb.example.com]}
status: {lastOperation: {state: Error}, lastError: {description: no hosted zone}}
---
apiVersion: druid.gardener.cloud/v1alpha1
kind: Etcd
metadata: {name: etcd-main}
spec: {replicas: 2, volumeClaimTemplate: main-etcd}
status: {ready: true, members: [{name: etcd-main-0, role: Leader, status: Ready}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: main-etcd-etcd-main-0}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: pv-etcd}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pv-etcd}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-0123}
",
    );
    shoot.edit_shoot(|manifest| {
        manifest["status"]["advertisedAddresses"] = json!([
            {"name": "internal", "url": "https://api.internal.example.com"},
            {"name": "service-account-issuer", "url": "https://issuer.example.com"},
        ]);
        let zones = json!([{"name": "eu-west-1b", "workers": "10.250.32.0/19"}]);
        manifest["spec"]["provider"]["infrastructureConfig"] =
            json!({"networks": {"vpc": {"cidr": "10.250.0.0/16"}, "zones": zones}});
    });
}

#[test]
fn it_shows_what_nodes_need_to_join() {
    let shoot = settled(Shoot::new(), AWS);
    control_plane(&shoot);
    let text = run(&shoot, "status", 0);
    assert_says(&text, &["etcd-main-0 Leader vol-0123", "! no hosted zone"]);
    assert_eq!(
        run_json(&shoot, "status")["workers"][0]["join"],
        json!({
            "apiAddresses": [{"name": "internal", "url": "https://api.internal.example.com"}],
            "apiIngress": [{"ip": null, "hostname": "lb.example.com"}, {"ip": "192.0.2.7", "hostname": null}],
            "dnsRecords": [{
                "name": "api.internal.example.com", "type": "CNAME", "values": ["lb.example.com"],
                "state": "Error", "error": "no hosted zone",
            }],
            "etcdClusters": [{"name": "etcd-main", "ready": true, "members": [
                {"name": "etcd-main-0", "role": "Leader", "status": "Ready", "volumeID": "vol-0123"},
                {"name": "etcd-main-1", "role": null, "status": null, "volumeID": null},
            ]}],
            "network": {"id": "vpc-00000000000000001", "cidr": "10.250.0.0/16", "subnets": [
                {"id": "subnet-0000000000000000a", "zone": "eu-west-1a", "cidr": null},
                {"id": "subnet-0000000000000000b", "zone": "eu-west-1b", "cidr": "10.250.32.0/19"},
            ]},
            "unknown": {},
        })
    );
    shoot.request("reconcile");
    let problem = "Failing type aws, region eu-west-1 ! DNS record api.internal.example.com: no";
    assert_says(&run(&shoot, "status", 0), &[problem]);
    assert_no_write(&shoot);
}
