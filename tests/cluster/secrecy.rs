//! Credentials and user data show in Secrets, and nowhere else.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::harness::{Controller, Shoot};

const MARKER: &str = "zebra-quartz-7f3a9c1e";

/// The marker as text, as a list of bytes, in hex, and in base64 at each of its three alignments.
fn spellings() -> Vec<String> {
    let encoded = (0..3).map(|skip| STANDARD.encode(&MARKER[skip..skip + 18]));
    let bytes = format!("{:?}", MARKER.as_bytes());
    let bytes = bytes.trim_matches(['[', ']']).to_owned();
    [MARKER.into(), bytes, hex::encode(MARKER)]
        .into_iter()
        .chain(encoded)
        .collect()
}

fn shows_marker(text: &str) -> bool {
    spellings().iter().any(|spelling| text.contains(spelling))
}

fn plant(object: &mut Value) {
    if object["kind"] != "Secret" {
        return;
    }
    let mut keys = vec!["accessKeyID".to_owned(), "secretAccessKey".to_owned()];
    for field in ["data", "stringData"] {
        let own = object
            .as_object_mut()
            .unwrap()
            .remove(field)
            .unwrap_or_default();
        keys.extend(
            own.as_object()
                .into_iter()
                .flat_map(|data| data.keys().cloned()),
        );
    }
    for key in keys {
        object["data"][&key] = STANDARD.encode(format!("{key}={MARKER}")).into();
    }
}

/// All that the controller has said or written, and what the commands print about the shoot.
#[track_caller]
fn assert_hidden(shoot: &Shoot, controller: &Controller, file: &str) {
    let mut places = vec![("the log".to_owned(), controller.log())];
    for path in ["/metrics", "/readyz"] {
        places.push((path.into(), controller.fetch(path).1));
    }
    for kind in [
        "Worker",
        "Event",
        "MachineClass",
        "MachineDeployment",
        "Deployment",
        "ConfigMap",
        "ManagedResource",
    ] {
        let mut objects = shoot.list(kind);
        for worker in objects.iter_mut().filter(|_| kind == "Worker") {
            // Inline user data stands there by its author's choice.
            worker["spec"].take();
        }
        places.push((kind.into(), json!(objects).to_string()));
    }
    for secret in shoot.list("Secret") {
        places.push(("a Secret's metadata".into(), secret["metadata"].to_string()));
    }
    let namespace = &shoot.namespace;
    for arguments in [
        &["render", "-f", file][..],
        &["render", "-f", file, "-o", "json"],
        &["plan", "-f", file],
        &["plan", "-n", namespace],
        &["plan", "-n", namespace, "-o", "json"],
        &["status", "-n", namespace],
        &["status", "-n", namespace, "-o", "json"],
        &["machines", "list", "-n", namespace, "-o", "json"],
    ] {
        let output = shoot.cli(arguments);
        assert_ne!(
            output.status.code(),
            Some(2),
            "{arguments:?} is wrong usage"
        );
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        places.push((arguments.join(" "), text));
    }
    for (place, text) in places {
        assert!(!shows_marker(&text), "the marker is in {place}:\n{text}");
    }
}

fn save(shoot: &Shoot, objects: &[Value]) -> String {
    let path = shoot
        .sandbox
        .dir()
        .join(format!("{}.json", shoot.namespace));
    fs::write(
        &path,
        json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string(),
    )
    .unwrap();
    path.display().to_string()
}

#[test]
fn a_marker_in_credentials_and_user_data_stays_in_the_secrets() {
    let shoot = Shoot::new();
    let example = include_str!("../../manifests/examples/aws.yaml");
    shoot.load_with(example, plant);
    let mut objects = shoot.parse(example);
    objects.iter_mut().for_each(plant);
    let file = save(&shoot, &objects);
    let controller = shoot.run(&["--log-level=debug", "--log-format=json"]);
    shoot.await_success();

    // The search does find the marker where it belongs.
    let class = &shoot.names("MachineClass")[0];
    assert!(shows_marker(&shoot.get("Secret", class).to_string()));
    let shown = shoot.cli(&["render", "-f", &file, "--show-secrets"]).stdout;
    assert!(shows_marker(&String::from_utf8(shown).unwrap()));

    // New user data, a roll that fails, and a pool that is wrong.
    let reference = shoot.worker()["spec"]["pools"][0]["userDataSecretRef"].clone();
    let (secret, key) = (
        reference["name"].as_str().unwrap(),
        reference["key"].as_str().unwrap(),
    );
    shoot.patch(
        "Secret",
        secret,
        &json!({"stringData": {key: format!("new {MARKER}")}}),
    );
    shoot.tune(|mcm| mcm.fail_creation = Some("no capacity".into()));
    shoot
        .edit_worker(|worker| worker["spec"]["pools"][0]["nodeAgentSecretName"] = "another".into());
    shoot.request("reconcile");
    shoot.await_error("no capacity");
    assert_hidden(&shoot, &controller, &file);

    shoot.edit_worker(|worker| {
        worker["spec"]["pools"][0]["userDataSecretRef"]["key"] = "absent".into();
    });
    shoot.request("reconcile");
    shoot.await_error("absent");
    shoot.patch(
        "Secret",
        secret,
        &json!({"stringData": {key: format!("newer {MARKER}")}}),
    );
    assert_hidden(&shoot, &controller, &file);

    shoot.request("migrate");
    shoot.await_success();
    assert_hidden(&shoot, &controller, &file);
}

#[test]
fn a_file_that_is_broken_next_to_a_secret_is_not_quoted() {
    let shoot = Shoot::new();
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: cloudprovider, namespace: a}\n";
    let example = include_str!("../../manifests/examples/local.yaml");
    let pool = "      machineType: local\n";
    for text in [
        format!("{secret}data:\n  key: {MARKER}\n"),
        format!("{secret}data: {MARKER}\n"),
        format!("{secret}stringData:\n  key: \"{MARKER}\n"),
        format!("{secret}stringData:\n  key: {MARKER}: more\n"),
        format!("{secret}stringData:\n  key: [{MARKER}]\n"),
        example.replace(pool, &format!("{pool}      userData: {MARKER}\n")),
    ] {
        let path = shoot
            .sandbox
            .dir()
            .join(format!("{}.yaml", shoot.namespace));
        fs::write(&path, &text).unwrap();
        let output = shoot.cli(&["render", "-f", path.to_str().unwrap()]);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{text}");
        assert!(!shows_marker(&message), "{message}");
    }
}

#[test]
fn a_broken_kubeconfig_is_not_quoted() {
    let shoot = Shoot::new();
    let path = shoot
        .sandbox
        .dir()
        .join(format!("{}.broken", shoot.namespace));
    fs::write(&path, format!("users:\n- name: a\n  user: {MARKER}\n")).unwrap();
    let mut controller = Controller::start(&shoot.sandbox, &path, &[]);
    assert_eq!(controller.await_exit().code(), Some(1));
    assert!(!shows_marker(&controller.log()), "{}", controller.log());
}
