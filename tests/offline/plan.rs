//! `plan` on Workers in files, and its manners.

use std::net::TcpListener;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::plan_support::{Side, compare, each, plan, program, run, text};

fn v1() -> Side {
    Side::aws().with("pool/nodeAgentSecretName", Value::Null)
}

/// The objects that `side` settles into, and its Cluster, without the Worker.
fn rendered(side: &Side) -> Side {
    let output = run(side, side, &["render", "-f", "old.json", "-o", "json"]);
    let objects = Side(sandbox::parse_yaml(text(&output.stdout)).unwrap());
    Side(
        [
            objects
                .only(&["MachineDeployment", "MachineClass", "Secret"])
                .0,
            side.only(&["Cluster"]).0,
        ]
        .concat(),
    )
}

#[test]
fn the_exit_status_follows_fail_on() {
    let old = v1();
    let without_pool = old.with("Worker/spec/pools", json!([old.0[4]["spec"]["pools"][0]]));
    for (new, statuses) in [
        (old.clone(), [0, 0, 0]),
        (old.with("pool/maximum", json!(8)), [0, 0, 3]),
        (old.with("pool/labels/a", json!("b")), [0, 0, 3]),
        (old.with("pool/machineType", json!("m6i.xlarge")), [0, 3, 3]),
        (old.with("pool/zones", json!(["eu-west-1a"])), [0, 3, 3]),
        (without_pool, [0, 3, 3]),
        (old.with("pool/zones", json!([])), [1, 1, 1]),
    ] {
        let flags = [&[][..], &["--fail-on", "roll"], &["--fail-on", "change"]];
        let found = flags.map(|flag| compare(&old, &new, flag).status.code().unwrap());
        assert_eq!(
            found,
            statuses,
            "{}",
            text(&compare(&old, &new, &[]).stdout)
        );
    }
}

#[test]
fn a_roll_names_its_cause_and_its_cost() {
    let report = plan(&v1(), &v1().with("pool/machineType", json!("m6i.xlarge")));
    assert_eq!(
        each(&report["pools"], "action"),
        json!(["rolled", "unchanged"])
    );
    assert_eq!(
        report["pools"][0]["causes"],
        json!([{"field": "machineType", "old": "m6i.large", "new": "m6i.xlarge"}])
    );
    assert_eq!(
        report["impact"],
        json!({"replaced": 2, "updatedInPlace": 0, "added": 0, "removed": 0, "peakExtra": 2, "worstLoss": 0})
    );
    assert_eq!(
        each(&report["pools"][0]["zones"], "machinesAtMost"),
        json!([3, 3])
    );
}

#[test]
fn a_new_secret_name_is_explained_by_what_it_is_derived_from() {
    let new = Side::aws()
        .with("pool/volume/size", json!("80Gi"))
        .with("pool/nodeAgentSecretName", json!("new"));
    let pool = &plan(&Side::aws(), &new)["pools"][0];
    assert_eq!(pool["actionNow"], "rolled");
    assert_eq!(
        each(&pool["causes"], "field"),
        json!(["volume.size", "nodeAgentSecretName"])
    );
}

#[test]
fn an_edit_under_the_old_secret_name_is_seen_in_the_class_alone() {
    let (old, objects) = (Side::aws(), rendered(&Side::aws()));
    assert_eq!(
        each(&plan(&objects, &old)["pools"], "action"),
        json!(["unchanged", "unchanged"])
    );
    for (path, value, action) in [
        ("pool/machineType", json!("m6i.xlarge"), "rolled"),
        ("pool/machineImage/version", json!("1877.8.0"), "rolled"),
        ("pool/volume/size", json!("80Gi"), "rolled"),
        ("pool/volume/type", json!("gp2"), "rolled"),
        ("pool/labels/a", json!("b"), "updated"),
    ] {
        let pool = &plan(&objects, &old.with(path, value))["pools"][0];
        assert_eq!(
            [&pool["action"], &pool["actionNow"]],
            [action, "updated"],
            "{path}"
        );
    }
}

#[test]
fn zones_that_would_drain_first_get_a_spare_machine_unless_safe_surge_is_off() {
    let old = v1().with("pool/maxSurge", json!(1));
    let new = old.with("pool/machineImage/version", json!("1877.8.0"));
    let safe = plan(&old, &new);
    assert_eq!(safe["warnings"], json!([]));
    assert_eq!(
        [&safe["impact"]["peakExtra"], &safe["impact"]["worstLoss"]],
        [2, 0]
    );
    assert!(
        safe["notes"]
            .to_string()
            .contains("1 zone without a spare machine")
    );

    let go = compare(&old, &new, &["--safe-surge=false", "-o", "json"]);
    let go = &serde_json::from_slice::<Value>(&go.stdout).unwrap()["workers"][0];
    assert_eq!(each(&go["warnings"], "code"), json!(["ZonesDrainFirst"]));
    assert!(go["warnings"].to_string().contains("both 0 in eu-west-1b"));
    assert_eq!(
        [&go["impact"]["peakExtra"], &go["impact"]["worstLoss"]],
        [1, 1]
    );
    assert_eq!(
        compare(&old, &new, &["--safe-surge"]).stdout,
        compare(&old, &new, &[]).stdout
    );
}

#[test]
fn the_surge_of_an_update_in_place_counts_as_replaced() {
    for (surge, replaced, in_place, codes) in [
        (0, 0, 2, json!([])),
        (2, 2, 0, json!(["SurgeReplacesMachines"])),
    ] {
        let old = Side::aws()
            .with("pool/updateStrategy", json!("AutoInPlaceUpdate"))
            .with("pool/kubernetesVersion", json!("1.34.2"))
            .with("pool/maxSurge", json!(surge))
            .with("pool/maxUnavailable", json!(2));
        let report = plan(
            &old,
            &old.with("pool/machineImage/version", json!("1877.8.0")),
        );
        let impact = &report["impact"];
        assert_eq!(
            [&impact["replaced"], &impact["updatedInPlace"]],
            [replaced, in_place]
        );
        assert_eq!(each(&report["warnings"], "code"), codes);
    }
}

#[test]
fn an_empty_file_is_an_error_and_dev_null_is_no_shoot() {
    let shoot = Side::shoot().text();
    let folder = crate::render_support::scratch(&[
        ("shoot.json", shoot.as_str()),
        ("empty.yaml", ""),
        ("comment.yaml", "# nothing\n"),
        ("cut/a/shoot.yaml", "\n"),
        ("retired/shoot.yaml", "# kind: Shoot\n"),
        ("retired/.git/broken.yaml", "{"),
    ]);
    for (from, to, status, says) in [
        ("empty.yaml", "shoot.json", 1, "empty.yaml is empty"),
        ("comment.yaml", "shoot.json", 1, "comment.yaml is empty"),
        ("shoot.json", "empty.yaml", 1, "empty.yaml is empty"),
        ("cut", "shoot.json", 1, "cut/a/shoot.yaml is empty"),
        ("/dev/null", "shoot.json", 0, "pool cpu: created"),
        ("shoot.json", "/dev/null", 3, "pool cpu: deleted"),
        ("shoot.json", "retired", 3, "pool cpu: deleted"),
    ] {
        let arguments = ["plan", "--from", from, "-f", to, "--fail-on", "roll"];
        let mut command = crate::plan_support::program();
        let output = command
            .current_dir(&folder)
            .args(arguments)
            .output()
            .unwrap();
        let printed = [text(&output.stdout), text(&output.stderr)].concat();
        assert_eq!(output.status.code(), Some(status), "{from} {to}: {printed}");
        assert!(printed.contains(says), "{from} {to}: {printed}");
    }
}

#[test]
fn a_zone_that_shrinks_for_new_zones_costs_no_capacity() {
    let one_zone = v1()
        .with("pool/zones", json!(["eu-west-1a"]))
        .with("pool/maximum", json!(20));
    let mut old = rendered(&one_zone);
    let deployment = old
        .0
        .iter_mut()
        .find(|o| o["kind"] == "MachineDeployment")
        .unwrap();
    deployment["spec"]["replicas"] = json!(12);
    let new = v1().with("pool/maximum", json!(20));
    let report = plan(&old, &new);
    let zones = &report["pools"][0]["zones"];
    assert_eq!(each(zones, "action"), json!(["scaled", "created"]));
    assert_eq!(each(zones, "machinesAfter"), json!([10, 2]));
    assert_eq!(
        (
            &report["impact"]["peakExtra"],
            &report["impact"]["worstLoss"]
        ),
        (&json!(2), &json!(0))
    );
    assert_eq!(each(&report["warnings"], "code"), json!(["ZoneShrinks"]));
    assert_eq!(
        each(&plan(&one_zone, &new)["warnings"], "code"),
        json!(["ZoneShrinks"])
    );
}

#[test]
fn swapped_zones_are_refused_even_where_the_minimum_is_0() {
    let old = v1().with("pool/minimum", json!(0));
    let new = old.with("pool/zones", json!(["eu-west-1b", "eu-west-1a"]));
    let report = plan(&old, &new);
    assert_eq!(
        (&report["pools"][0]["action"], &report["rolls"]),
        (&json!("refused"), &json!(true))
    );
    assert_eq!(each(&report["warnings"], "code"), json!(["ZoneMoved"]));

    let accepted = json!({"gardener-worker.extensions.gardener.cloud/accept-zone-change": "cpu"});
    let report = plan(&old, &new.with("Worker/metadata/annotations", accepted));
    assert_eq!(report["pools"][0]["action"], "updated");
    assert!(
        each(&report["warnings"], "code")
            .as_array()
            .unwrap()
            .contains(&json!("ZoneMoved"))
    );
}

#[test]
fn a_renamed_pool_is_created_and_deleted() {
    let report = plan(&v1(), &v1().with("pool/name", json!("general")));
    assert_eq!(
        each(&report["pools"], "action"),
        json!(["created", "unchanged", "deleted"])
    );
    assert_eq!(each(&report["warnings"], "code"), json!(["PoolRenamed"]));
    assert_eq!(
        each(&report["pools"][2]["zones"], "zone"),
        json!(["eu-west-1a", "eu-west-1b"])
    );
}

#[test]
fn either_side_may_have_the_cluster_and_neither_needs_secrets() {
    let (old, new) = (v1(), v1().with("pool/machineType", json!("m6i.xlarge")));
    let (worker, both) = (&["Worker"][..], &["Worker", "Cluster"][..]);
    for (from, files) in [
        (both, worker),
        (worker, both),
        (&["Worker", "Cluster", "Secret"], worker),
    ] {
        let bare = |side: &Side, kinds| {
            side.only(kinds)
                .with("Worker/metadata/namespace", Value::Null)
        };
        let report = plan(&bare(&old, from), &bare(&new, files));
        assert_eq!(
            each(&report["pools"], "action"),
            json!(["rolled", "unchanged"])
        );
    }
    let asleep = old
        .with("shoot/spec/hibernation/enabled", json!(true))
        .only(&["Cluster"]);
    let report = plan(&old, &asleep);
    assert_eq!(
        (&report["impact"]["removed"], &report["rolls"]),
        (&json!(3), &json!(true))
    );
    assert_eq!(
        each(&report["warnings"], "code"),
        json!(["Hibernates", "Hibernates"])
    );
}

#[test]
fn an_image_that_the_cloud_profile_has_dropped_still_has_machines() {
    let versions = "Cluster/spec/cloudProfile/spec/providerConfig/machineImages/0/versions";
    let later = v1().with(&format!("{versions}/0/version"), json!("1877.9.0"));
    assert_eq!(plan(&v1(), &later)["rolls"], false);

    let new = later
        .with("pool/machineImage/version", json!("1877.8.0"))
        .with(
            "Worker/spec/pools/1/machineImage/version",
            json!("1877.8.0"),
        );
    assert_eq!(
        each(&plan(&v1().only(&["Worker"]), &new)["pools"], "action"),
        json!(["rolled", "rolled"])
    );
}

#[test]
fn an_invalid_pool_is_placed_and_hides_no_other() {
    let new = v1()
        .with("pool/machineType", json!("m6i.xlarge"))
        .with("Worker/spec/pools/1/minimum", json!(9));
    let output = compare(&v1(), &new, &[]);
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stdout).contains("pool cpu: rolled"));
    let line = new
        .text()
        .lines()
        .position(|line| line.contains("\"minimum\": 9"))
        .unwrap()
        + 1;
    let expected =
        format!("new.json:{line}: Worker shoot--demo--aws/aws: pool storage: minimum: 9 is above");
    assert!(
        text(&output.stderr).contains(&expected),
        "{}",
        text(&output.stderr)
    );
}

#[test]
fn sides_that_do_not_belong_together_are_an_error() {
    let other = v1().with("Worker/metadata/namespace", json!("shoot--other--aws"));
    for (old, new, complaint) in [
        (other, v1(), "holds no earlier version"),
        (Side::shoot(), v1(), "holds no earlier version"),
        (
            v1(),
            v1().only(&["Secret"]),
            "holds no Shoot, Worker or Cluster",
        ),
        (
            v1().only(&["Worker"]),
            v1().only(&["Worker"]),
            "its Cluster is missing",
        ),
    ] {
        let output = compare(&old, &new, &[]);
        assert_eq!((output.status.code(), text(&output.stdout)), (Some(1), ""));
        assert!(
            text(&output.stderr).contains(complaint),
            "{}",
            text(&output.stderr)
        );
    }
    assert_eq!(
        each(&plan(&Side(vec![]), &v1())["pools"], "action"),
        json!(["created", "created"])
    );
    let empty_pipe = run(&v1(), &v1(), &["plan", "--from", "-", "-f", "new.json"]);
    assert_eq!(empty_pipe.status.code(), Some(1));
    assert!(text(&empty_pipe.stderr).contains("stdin is empty"));
    for wrong in [
        &["--from", "-", "-f", "-"][..],
        &["--from", "old.json"],
        &["-A", "-f", "new.json"],
    ] {
        assert_eq!(
            run(&v1(), &v1(), &[&["plan"], wrong].concat())
                .status
                .code(),
            Some(2)
        );
    }
}

#[test]
fn the_text_fits_80_columns_without_colour_or_secrets() {
    let new = Side::aws()
        .with("pool/machineType", json!("m6i.xlarge"))
        .with("pool/maxSurge", json!(1))
        .with("pool/annotations/a", json!("\u{1b}[2J"))
        .with("Worker/spec/pools/1/name", json!("disks"))
        .with("Secret/stringData/cloud_config", json!("hunter2"));
    let page = compare(&Side::aws(), &new, &[]).stdout;
    assert!(text(&page).contains("userData"));
    let help = program()
        .args(["plan", "--help"])
        .env("COLUMNS", "80")
        .output()
        .unwrap()
        .stdout;
    assert!(text(&help).contains("Examples:"));
    for line in text(&page).lines().chain(text(&help).lines()) {
        assert!(
            line.chars().count() <= 80 && !line.contains('\u{1b}'),
            "{line}"
        );
    }
    for output in [page, compare(&Side::aws(), &new, &["-ojson"]).stdout] {
        assert!(!text(&output).contains("hunter2") && !text(&output).contains("aHVudGVyMg"));
    }
}

#[test]
fn a_closed_pipe_is_no_error_and_keeps_the_verdict() {
    let example = "manifests/examples/aws.yaml";
    let plan = ["plan", "--from", "/dev/null", "-f", example, "-ojson"];
    for (arguments, status) in [
        (&plan[..], 0),
        (&[&plan[..], &["--fail-on", "change"]].concat(), 3),
        (&["completions", "bash"], 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = program()
            .args(arguments)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(
            output.status.code(),
            Some(status),
            "{}",
            text(&output.stderr)
        );
    }
}

#[test]
fn an_unreachable_seed_is_named() {
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let kubeconfig = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "c",
        "clusters": [{"name": "c", "cluster": {"server": format!("http://{address}")}}],
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "users": [{"name": "u", "user": {}}],
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, kubeconfig.to_string()).unwrap();
    for what in [&["-A"][..], &["-f", "manifests/examples/aws.yaml"]] {
        let output = program()
            .arg("plan")
            .args(what)
            .env("KUBECONFIG", file.path())
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(
            text(&output.stderr).contains(&address.to_string()),
            "{}",
            text(&output.stderr)
        );
    }
    let output = run(&v1(), &v1(), &["plan", "-f", "new.json"]);
    assert!(text(&output.stderr).contains("pass --from"));
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let output = program().args(["completions", shell]).output().unwrap();
        assert!(output.status.success() && text(&output.stdout).contains("fail-on"));
    }
}

#[test]
fn the_last_shoot_of_a_folder_is_missed_beside_another_shoots_worker() {
    let (shoot, worker) = (Side::shoot().text(), crate::render_support::LOCAL);
    let files = [
        ("old/shoot.json", &*shoot),
        ("old/worker.yaml", worker),
        ("a/worker.yaml", worker),
        ("b/shoot.json", &shoot),
    ];
    let folder = crate::render_support::scratch(&files);
    for new in ["a", "b"] {
        let mut command = crate::plan_support::program();
        command.current_dir(&folder).args([
            "plan",
            "--from",
            "old",
            "-f",
            new,
            "--fail-on",
            "roll",
        ]);
        assert_eq!(command.output().unwrap().status.code(), Some(3), "{new}");
    }
}
