//! `forecast` on files. `hack/gardener` holds its choice of versions against Gardener's own code.

use serde_json::{Value, json};

use crate::plan_support::{Side, each, program, run, text};

const START: [&str; 2] = ["--start", "2027-03-01"];
const IMAGES: &str = "CloudProfile/spec/machineImages/0/versions";

/// The example's Shoot with only the pool `cpu`, on gardenlinux 1.1.0, among these versions.
fn with_images(strategy: &str, versions: Value) -> Side {
    let side = Side::offered().with("pool/machine/image/version", json!("1.1.0"));
    let cpu = side.0[0]["spec"]["provider"]["workers"][0].clone();
    side.with("shoot/spec/provider/workers", json!([cpu]))
        .with(
            "CloudProfile/spec/machineImages/0/updateStrategy",
            json!(strategy),
        )
        .with(IMAGES, versions)
}

fn version(number: &str) -> Value {
    json!({"version": number})
}

fn expiring(number: &str, day: u8) -> Value {
    json!({"version": number, "expirationDate": format!("2027-03-{day:02}T23:59:59Z")})
}

#[track_caller]
fn forecast(old: &Side, new: &Side, more: &[&str]) -> Value {
    let start = if more.contains(&"--start") {
        &[][..]
    } else {
        &START
    };
    let output = run(
        old,
        new,
        &[&["forecast", "-o", "json", "-f", "new.json"], start, more].concat(),
    );
    assert!(output.status.success(), "{}", text(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Each update as `day:version`, and each failure as `day:reason`.
#[track_caller]
fn timeline(side: &Side, more: &[&str]) -> String {
    let forecast = forecast(side, side, more);
    let items = |list: &Value| list.as_array().unwrap().clone();
    let line = |time: &Value, what: &Value| {
        format!(
            "{}:{}",
            &time.as_str().unwrap()[8..10],
            what.as_str().unwrap()
        )
    };
    let mut lines = Vec::new();
    for event in items(&forecast["events"]) {
        lines.extend(
            items(&event["updates"])
                .iter()
                .map(|u| line(&event["begin"], &u["to"])),
        );
    }
    lines.extend(
        items(&forecast["failures"])
            .iter()
            .map(|f| line(&f["since"], &f["reason"])),
    );
    lines.join(" ")
}

#[test]
fn an_image_goes_as_far_as_its_strategy_allows_and_further_when_it_expires() {
    let all = json!(["1.1.0", "1.1.1", "1.2.0", "2.0.0"].map(version));
    let staged = json!({"version": "1.1.1", "lifecycle": [
        {"classification": "preview"}, {"classification": "supported", "startTime": "2027-03-05T00:00:00Z"},
    ]});
    let deprecated = json!({"version": "1.1.2", "classification": "deprecated"});
    let arm = json!({"version": "1.1.1", "architectures": ["arm64"]});
    let current = || version("1.1.0");
    for (strategy, automatic, versions, expected) in [
        ("patch", true, all.clone(), "01:1.1.1"),
        ("minor", true, all.clone(), "01:1.1.1 02:1.2.0"),
        ("major", true, all.clone(), "01:1.1.1 02:2.0.0"),
        ("major", false, all, ""),
        ("patch", true, json!([current(), staged]), "05:1.1.1"),
        (
            "patch",
            true,
            json!([current(), version("1.1.1"), deprecated]),
            "01:1.1.1 02:1.1.2",
        ),
        ("patch", true, json!([current(), arm]), ""),
        ("patch", false, json!([version("1.1.1")]), "01:1.1.1"),
        (
            "patch",
            false,
            json!([expiring("1.1.0", 9), expiring("1.2.0", 3), version("1.4.0")]),
            "10:1.2.0 11:1.4.0",
        ),
        (
            "patch",
            false,
            json!([expiring("1.1.0", 9), version("2.0.0")]),
            "10:noVersion",
        ),
        (
            "minor",
            false,
            json!([expiring("1.1.0", 9), version("2.0.0"), version("3.0.0")]),
            "10:2.0.0",
        ),
        ("major", true, json!([expiring("1.1.0", 9)]), "10:noVersion"),
    ] {
        let side = with_images(strategy, versions.clone());
        let side = side.with(
            "shoot/spec/maintenance/autoUpdate/machineImageVersion",
            json!(automatic),
        );
        assert_eq!(
            timeline(&side, &[]),
            expected,
            "{strategy} {automatic} {versions}"
        );
    }
}

#[test]
fn kubernetes_rolls_only_for_a_minor_version_and_only_the_pools_that_follow() {
    let versions = json!([
        expiring("1.34.2", 2),
        expiring("1.34.3", 4),
        version("1.35.1"),
        version("1.33.5")
    ]);
    let side = Side::offered().with("CloudProfile/spec/kubernetes/versions", versions);
    let pinned = side.with("pool/kubernetes/version", json!("1.33.5"));
    let events = &forecast(&pinned, &pinned, &[])["events"];
    let rolled = events
        .as_array()
        .unwrap()
        .iter()
        .map(|event| each(&event["pools"], "name"));
    assert_eq!(rolled.collect::<Value>(), json!([[], ["storage"]]));
    assert_eq!(timeline(&side, &[]), "01:1.34.3 05:1.35.1");
    // An autoUpdate that says nothing of Kubernetes turns its updates off.
    let forced = side.with("shoot/spec/maintenance/autoUpdate", json!({}));
    assert_eq!(timeline(&forced, &[]), "03:1.34.3 05:1.35.1");
    let bound = side.with(
        &format!("{IMAGES}/3/kubeletVersionConstraint"),
        json!("< 1.35"),
    );
    assert_eq!(timeline(&bound, &[]), "01:1.34.3 05:rejected 05:rejected");
}

#[test]
fn an_update_comes_in_the_first_window_that_can_bring_it() {
    let side = with_images("patch", json!([version("1.1.0"), version("1.1.1")]));
    let first = |side: &Side, start: &str| {
        let event = &forecast(side, side, &["--start", start])["events"][0];
        format!(
            "{} {}",
            event["begin"].as_str().unwrap_or("never"),
            event["certain"]
        )
    };
    let (noon, within) = ("2027-03-01T12:00:00Z", "2027-03-01T21:30:00Z");
    let done = side.with(
        "shoot/status/lastMaintenance/triggeredTime",
        json!("2027-03-01T21:10:00Z"),
    );
    let now = side.with(
        "shoot/metadata/annotations",
        json!({"gardener.cloud/operation": "maintain"}),
    );
    let midway =
        json!([{"version": "1.1.0", "expirationDate": "2027-03-04T21:20:00Z"}, version("1.2.0")]);
    let deleted = side.with("shoot/metadata/deletionTimestamp", json!(noon));
    for (side, start, expected) in [
        (&side, noon, "2027-03-01T21:00:00Z true"),
        (&side, within, "2027-03-01T21:00:00Z false"),
        (&side, "2027-03-01T21:50:00Z", "2027-03-02T21:00:00Z true"),
        (&done, within, "2027-03-02T21:00:00Z true"),
        (&now, noon, "2027-03-01T12:00:00Z true"),
        (
            &side.with(IMAGES, midway),
            noon,
            "2027-03-04T21:00:00Z false",
        ),
        (
            &side.with("shoot/spec/maintenance", Value::Null),
            noon,
            "2027-03-01T00:00:00Z false",
        ),
        (&deleted, noon, "never null"),
    ] {
        assert_eq!(first(side, start), expected);
    }
    let later = side.with(IMAGES, json!([expiring("1.1.0", 9), version("1.2.0")]));
    for (until, expected) in [
        ("2027-03-09", ""),
        ("2027-03-10", "10:1.2.0"),
        ("9d", ""),
        ("240h", "10:1.2.0"),
    ] {
        assert_eq!(timeline(&later, &["--until", until]), expected, "{until}");
    }
}

#[test]
fn machines_are_counted_for_what_really_happens_to_them() {
    let images = json!(["1.1.0", "1.1.1"].map(|v| json!({"version": v, "inPlaceUpdates": {"supported": true, "minVersionForUpdate": "1.0.0"}})));
    let side = with_images("patch", images);
    let in_place = side
        .with("pool/updateStrategy", json!("AutoInPlaceUpdate"))
        .with("pool/maxSurge", Value::Null)
        .with("pool/maxUnavailable", Value::Null);
    let asleep = side.with("shoot/spec/hibernation/enabled", json!(true));
    let operation = json!({"maintenance.gardener.cloud/operation": "rotate-ca-start"});
    let rotating = Side::offered().with("shoot/metadata/annotations", operation);
    for (side, expected) in [
        (&side, [4, 10, 0, 0]),
        (&in_place, [0, 0, 4, 10]),
        (&asleep, [0; 4]),
        (&rotating, [5, 12, 0, 0]),
    ] {
        let forecast = forecast(side, side, &[]);
        let found = [
            "replaced",
            "replacedAtMost",
            "updatedInPlace",
            "updatedInPlaceAtMost",
        ]
        .map(|key| &forecast["total"][key]);
        assert_eq!(json!(found), json!(expected));
        assert_eq!(forecast["events"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn extra_machines_add_up_where_windows_meet_in_one_account() {
    let side = with_images("patch", json!([version("1.1.0"), version("1.1.1")]))
        .with("pool/maxSurge", json!("50%"));
    let shoot = |name: &str, project: &str, begin: u8| {
        let window =
            json!({"begin": format!("{begin}0000+0000"), "end": format!("{}0000+0000", begin + 2)});
        let own = side.with(
            "shoot/metadata",
            json!({"name": name, "namespace": project}),
        );
        own.with("shoot/spec/maintenance/timeWindow", window).0[0].clone()
    };
    let binding = |project: &str| {
        json!({
            "apiVersion": "security.gardener.cloud/v1alpha1", "kind": "CredentialsBinding",
            "metadata": {"name": "aws", "namespace": project},
            "credentialsRef": {"name": "shared", "namespace": "garden"},
        })
    };
    let shoots = [
        shoot("a", "garden-x", 10),
        shoot("b", "garden-y", 11),
        shoot("c", "garden-x", 13),
        shoot("d", "garden-z", 11),
    ];
    let all = Side(
        [
            &shoots[..],
            &side.0[1..],
            &[binding("garden-x"), binding("garden-y")],
        ]
        .concat(),
    );
    let peaks = &forecast(&all, &all, &[])["peaks"];
    assert_eq!(
        ["account", "peakExtra", "peakExtraAtMost"].map(|key| each(peaks, key)),
        [
            json!(["garden/shared", "garden-z/aws"]),
            json!([4, 2]),
            json!([12, 6])
        ]
    );
    assert_eq!(peaks[0]["time"], "2027-03-01T11:00:00Z");
    assert_eq!(
        each(&forecast(&all, &all, &["-n", "garden-x"])["events"], "name"),
        json!(["a", "c"])
    );
    assert_eq!(
        each(&forecast(&all, &all, &["d"])["events"], "name"),
        json!(["d"])
    );
}

#[test]
fn what_an_edit_of_the_profile_adds_is_marked() {
    let old = with_images("minor", json!([version("1.1.0"), version("1.1.1")]));
    let new = old
        .with(IMAGES, json!(["1.1.0", "1.1.1", "1.2.0"].map(version)))
        .only(&["CloudProfile"]);
    let forecast = forecast(&old, &new, &["--from", "old.json"]);
    assert_eq!(
        each(&forecast["events"], "becauseOfEdit"),
        json!([false, true])
    );
    assert_eq!(
        [
            &forecast["total"]["replaced"],
            &forecast["withoutEdit"]["replaced"]
        ],
        [8, 4]
    );
    let misspelt = new.with("CloudProfile/metadata/name", json!("asw"));
    let notes = self::forecast(&old, &misspelt, &["--from", "old.json"])["notes"].to_string();
    assert!(
        notes.contains("none of these Shoots uses CloudProfile asw"),
        "{notes}"
    );
}

#[test]
fn every_layout_of_a_landscape_gives_the_same_forecast() {
    let side = with_images("patch", json!([version("1.1.0"), version("1.1.1")]));
    let [shoot, profile] = [&side.0[0], &side.0[1]];
    let mut bare = shoot.clone();
    bare.as_object_mut()
        .unwrap()
        .retain(|key, _| key != "kind" && key != "apiVersion");
    let typed = json!({"apiVersion": shoot["apiVersion"], "kind": "ShootList", "items": [bare]});
    let expected = forecast(&side, &side, &[]);
    for content in [
        format!("{profile}\n{shoot}"),
        json!([shoot, shoot, profile]).to_string(),
        format!("{typed}\n{profile}"),
        format!("---\n{shoot}\n---\n---\n{profile}\n"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &content).unwrap();
        let output = program()
            .args(["forecast", "-o", "json"])
            .args(START)
            .arg("-f")
            .arg(file.path())
            .output()
            .unwrap();
        assert_eq!(
            serde_json::from_slice::<Value>(&output.stdout)
                .ok()
                .as_ref(),
            Some(&expected),
            "{content}"
        );
    }
}

#[test]
fn what_cannot_be_followed_is_an_error_and_stops_no_other_shoot() {
    let good = with_images("patch", json!([version("1.1.0"), version("1.1.1")]));
    let other = good.with("shoot/metadata/name", json!("other"));
    for (path, value, complaint) in [
        (
            "pool/maximum",
            json!(3),
            "pool cpu: minimum: 4 is above the maximum",
        ),
        (
            "shoot/spec/cloudProfile/name",
            json!("gcp"),
            "CloudProfile gcp is not there",
        ),
        (
            "shoot/spec/cloudProfile",
            Value::Null,
            "names no CloudProfile",
        ),
        (
            "shoot/spec/maintenance/autoUpdate/kubernetesVersion",
            json!("no"),
            "is not a boolean",
        ),
        (
            "shoot/spec/kubernetes/version",
            json!(1.34),
            "spec.kubernetes.version: YAML does not read",
        ),
        (
            "pool/machine/image/version",
            json!("7"),
            "workers[0].machine.image.version: no version",
        ),
    ] {
        let all = Side([&other.with(path, value).0[..1], &good.0].concat());
        let output = run(&all, &all, &["forecast", "-f", "new.json"]);
        let (printed, said) = (text(&output.stdout), text(&output.stderr));
        assert!(
            said.contains("Shoot garden-demo/other") && said.contains(complaint),
            "{said}"
        );
        assert!(
            printed.contains("garden-demo/aws") && printed.contains("leaves out what has errors"),
            "{printed}"
        );
        assert_eq!(output.status.code(), Some(1));
    }
    let twice = Side([&good.with("pool/minimum", json!(1)).0[..1], &good.0].concat());
    for (side, more, status, complaint) in [
        (
            &good.only(&["CloudProfile"]),
            &[][..],
            1,
            "there is no Shoot in new.json",
        ),
        (
            &good,
            &["-n", "garden-x"],
            1,
            "no Shoot of namespace garden-x",
        ),
        (&twice, &[], 1, "another version of it stands at"),
        (&good, &["--until", "2020-01-01"], 2, "--until is before"),
        (&good, &["--until", "03/04/2027"], 2, "write a day such as"),
    ] {
        let output = run(
            side,
            side,
            &[&["forecast", "-f", "new.json"], more].concat(),
        );
        assert!(
            text(&output.stderr).contains(complaint),
            "{}",
            text(&output.stderr)
        );
        assert_eq!(
            (output.status.code(), text(&output.stdout)),
            (Some(status), "")
        );
    }
}

#[test]
fn a_busy_day_is_summed_up_by_update() {
    let side = with_images("patch", json!([version("1.1.0"), version("1.1.1")]));
    let shoots =
        (0..20).map(|n| side.with("shoot/metadata/name", json!(format!("s{n}"))).0[0].clone());
    let all = Side(shoots.chain([side.0[1].clone()]).collect());
    let output = run(
        &all,
        &all,
        &[&["forecast", "-f", "new.json"][..], &START].concat(),
    );
    let day = "Mon 2027-03-01  ██████████  20 Shoots: 80 to 200 machines replaced\n  \
               20 Shoots  80 to 200 replaced  gardenlinux 1.1.0 -> 1.1.1 (automatic)\n\n";
    assert!(
        text(&output.stdout).contains(day),
        "{}",
        text(&output.stdout)
    );
}

#[test]
fn the_timeline_in_the_docs_is_the_one_that_is_printed() {
    let files = [
        "-f",
        "manifests/examples/shoot.yaml",
        "-f",
        "manifests/edits/cloudprofile.yaml",
    ];
    let output = program()
        .current_dir(sandbox::checkout())
        .arg("forecast")
        .args(files)
        .args(START)
        .output()
        .unwrap();
    let page = include_str!("../../docs/tasks/forecast.md");
    assert!(
        output.status.success() && page.contains(text(&output.stdout)),
        "{}",
        text(&output.stdout)
    );
}
