//! Files as people save them give what clean ones give, or an error with file, line and cure.

use std::fs::File;
use std::process::Command;

use serde_json::{Value, json};

use crate::chart_support::output;
use crate::render_support::{
    LOCAL, assert_refused, edited, line_of, objects, of_kind, render, scratch, utf16,
};

fn parsed() -> Vec<Value> {
    sandbox::parse_yaml(LOCAL).unwrap()
}

/// The example as `kubectl get -o yaml` has it.
fn from_the_server() -> Value {
    let mut items = parsed();
    for item in &mut items {
        let metadata = &mut item["metadata"];
        metadata["uid"] = "0b0e6f0c-6d0e-4a39-9d0c-3f2f6c7a1b11".into();
        metadata["resourceVersion"] = "4711".into();
        metadata["generation"] = 3.into();
        metadata["creationTimestamp"] = "2025-01-02T03:04:05Z".into();
        metadata["managedFields"] =
            json!([{"manager": "kubectl", "fieldsV1": {"f:spec": {".": {}}}}]);
        metadata["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] = "{}\n".into();
    }
    json!({"apiVersion": "v1", "kind": "List", "metadata": {"resourceVersion": ""}, "items": items})
}

#[test]
fn every_form_gives_the_same_objects() {
    let clean = render(LOCAL).unwrap();
    assert_eq!(of_kind(&clean, "MachineDeployment").len(), 2);
    let documents: Vec<&str> = LOCAL.split("---\n").collect();
    let reversed: Vec<&str> = documents.iter().rev().copied().collect();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": parsed()});
    let stream: Vec<String> = parsed()
        .iter()
        .map(|object| format!("{object:#}"))
        .collect();
    let unrelated = "{apiVersion: v1, kind: ConfigMap, metadata: {name: user-data}}\n---\n\
        {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: other}}\n---\n\
        {apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}\n---\n";
    let anchored = edited(
        LOCAL,
        "  type: local\n  region: local",
        "  type: &it local\n  region: *it",
    );
    let merged = edited(
        LOCAL,
        "      minimum: 4\n",
        "      <<: {minimum: 4, maximum: 99}\n",
    );
    let big_endian = utf16(LOCAL)
        .chunks(2)
        .flat_map(|unit| [unit[1], unit[0]])
        .collect();
    let forms: [(&str, Vec<u8>); 18] = [
        ("a byte order mark", format!("\u{feff}{LOCAL}").into()),
        (
            "a mark on each of joined files",
            documents.join("---\n\u{feff}").into(),
        ),
        ("CRLF", LOCAL.replace('\n', "\r\n").into()),
        ("UTF-16 from PowerShell", utf16(LOCAL)),
        ("big-endian UTF-16", big_endian),
        ("no last line end", LOCAL.trim_end().into()),
        ("a List", list.to_string().into()),
        ("JSON in UTF-16", utf16(&format!("{list:#}"))),
        ("a JSON array", json!(parsed()).to_string().into()),
        ("JSON objects in a row", stream.join("\n").into()),
        ("kubectl's output", from_the_server().to_string().into()),
        (
            "empty documents",
            format!("---\n---\n# none\n---\n{LOCAL}...\n---\nnull\n---\n").into(),
        ),
        ("another order", reversed.join("---\n").into()),
        ("unrelated kinds", format!("{unrelated}{LOCAL}").into()),
        ("everything twice", format!("{LOCAL}---\n{LOCAL}").into()),
        (
            "no namespaces",
            LOCAL
                .replace("\n  namespace: shoot--demo--local", "")
                .into(),
        ),
        ("anchors", anchored.into()),
        ("a merge key", merged.into()),
    ];
    for (form, content) in forms {
        assert_eq!(render(content).as_ref(), Ok(&clean), "{form}");
    }
}

#[test]
fn files_folders_and_standard_input_add_up() {
    let clean = render(LOCAL);
    let (rest, worker) = LOCAL.rsplit_once("---\n").unwrap();
    let folder = scratch(&[
        ("in/rest.YML", rest),
        ("in/README.md", "# not: [yaml"),
        ("in/._rest.yaml", "\0\u{5}"),
        ("worker", worker),
        ("all", LOCAL),
    ]);
    assert_eq!(objects(folder.path(), "render -f in -f worker"), clean);

    let mut piped = Command::new(env!("CARGO_BIN_EXE_gardener-worker"));
    piped.args(["render", "-f", "-", "-o", "json", "--show-secrets"]);
    piped.stdin(File::open(folder.path().join("all")).unwrap());
    let list: Value = serde_json::from_str(&output(&mut piped).unwrap()).unwrap();
    assert_eq!(list["items"], json!(clean.unwrap()));
}

#[test]
fn several_workers_each_get_their_own_cluster() {
    let other = LOCAL.replace("shoot--demo--local", "shoot--demo--other");
    let both = render(format!("{other}---\n{LOCAL}")).unwrap();
    assert_eq!(
        both,
        [render(LOCAL).unwrap(), render(other).unwrap()].concat()
    );
}

#[test]
fn unquoted_values_mean_what_they_mean_to_kubectl() {
    let settings = "maximum: 0644\n      machineControllerManager: {disableHealthTimeout: yes}\n      \
                    volume: {size: 9Gi, encrypted: no}";
    let all = render(edited(LOCAL, "maximum: 8", settings)).unwrap();
    let worker = of_kind(&all, "Worker")[0];
    assert_eq!(worker["status"]["machineDeployments"][0]["maximum"], 210);
    let pool = &worker["spec"]["pools"][0];
    assert_eq!(
        pool["machineControllerManager"]["disableHealthTimeout"],
        true
    );
    assert_eq!(pool["volume"]["encrypted"], false);
}

#[test]
fn what_is_ambiguous_gets_file_line_and_cure() {
    let zones = "zones: [a, b]";
    for (from, to, cure) in [
        ("version: 1.34.3", "version: 1.30", "in quotes: \"1.30\""),
        ("version: 2.0.0", "version: 22.10", "in quotes: \"22.10\""),
        (zones, "kubernetesVersion: 1.30", "in quotes: \"1.30\""),
        (zones, "labels: {spot: no}", "in quotes: \"no\""),
        (zones, "labels: {mode: 0644}", "in quotes: \"0644\""),
        (zones, "zones: [1, 2]", "in quotes: \"1\""),
        (zones, "zone: [a, b]", "did you mean zones?"),
        (zones, "zones: a", "write a list"),
        ("minimum: 4", "minimum: \"4\"", "without quotes"),
        ("minimum: 4", "minimum: 4.5", "a whole number"),
        ("maxSurge: 1", "maxsurge: 1", "did you mean maxSurge?"),
        ("maxSurge: 1", "max_surge: 1", "did you mean maxSurge?"),
        ("  secretRef:", "  secretRf:", "did you mean secretRef?"),
        ("stringData:", "stringdata:", "did you mean stringData?"),
        ("technicalID:", "technicalId:", "did you mean technicalID?"),
        ("ipFamilies:", "ipFamilys:", "did you mean ipFamilies?"),
        (
            "  annotations:",
            "  anotations:",
            "did you mean annotations?",
        ),
        ("kind: Worker", "kind: worker", "write Worker"),
        ("      maximum: 8", "\tmaximum: 8", "indent with spaces"),
        ("maximum: 8", "minimum: 8", "remove one"),
    ] {
        let text = edited(LOCAL, from, to);
        let place = format!("in.yaml:{}: ", line_of(&text, to));
        assert_refused(render(&text), &[&place, cure]);
    }
}

#[test]
fn what_is_missing_or_given_twice_is_named() {
    let without = |part| {
        let kept: Vec<&str> = LOCAL.split("---\n").filter(|d| !d.contains(part)).collect();
        kept.join("---\n")
    };
    let other = edited(LOCAL, "minimum: 4", "minimum: 5");
    for (text, message) in [
        (String::new(), "holds no Worker"),
        (without("kind: Cluster"), "add the Cluster named"),
        (without("stringData"), "user-data is missing"),
        (LOCAL.replace("---\n", ""), "put `---` between"),
        (format!("{LOCAL}---\n{other}"), "keep one"),
        ("just words".into(), "not a Kubernetes object"),
        ("{kind: List, items: {a: 1}}".into(), "items must be a list"),
    ] {
        assert_refused(render(text), &["in.yaml", message]);
    }
    let nothing = scratch(&[("a", "")]);
    assert_refused(
        objects(nothing.path(), "render -f b.yaml"),
        &["cannot read b.yaml"],
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    let levels = (1..12).map(|level| {
        let aliases = format!("*a{},", level - 1).repeat(9);
        format!("a{level}: &a{level} [{aliases}]")
    });
    let laughs = format!("a0: &a0 [x]\n{}", levels.collect::<Vec<_>>().join("\n"));
    assert_refused(render(laughs), &["in.yaml:", "aliases expand"]);
    assert_refused(render("[".repeat(10_000)), &["in.yaml:", "128 levels"]);

    let folder = scratch(&[("in.yaml", "")]);
    let file = File::create(folder.path().join("in.yaml")).unwrap();
    file.set_len(1 << 30).unwrap();
    assert_refused(objects(folder.path(), "render -f in.yaml"), &["64 MiB"]);
}

#[test]
fn a_broken_secret_is_never_quoted() {
    for data in [
        "data: {script: hunter2!}",
        "stringData: {script: 1234567}",
        "data: hunter2",
    ] {
        let script = "stringData:\n  script: |\n    #!/bin/bash\n    echo \"join the cluster\"";
        let error = render(edited(LOCAL, script, data)).unwrap_err();
        assert!(
            error.contains("Secret shoot--demo--local/user-data"),
            "{error}"
        );
        assert!(
            !error.contains("hunter2") && !error.contains("1234567"),
            "{error}"
        );
    }
}
