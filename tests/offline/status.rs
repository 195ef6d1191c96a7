//! The commands that read a seed, when there is none.

use std::net::TcpListener;

use serde_json::json;

use crate::check::command;

#[test]
fn an_unreachable_server_is_named() {
    // The listener is dropped at once, which leaves a closed port.
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kubeconfig");
    let kubeconfig = json!({
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        "clusters": [{"name": "c", "cluster": {"server": format!("http://{address}")}}],
    });
    std::fs::write(&path, kubeconfig.to_string()).unwrap();
    for arguments in [
        "status -A --kubeconfig",
        "status --watch --kubeconfig",
        "machines list --kubeconfig",
        "machines inventory --kubeconfig",
        "machines replace m --yes --kubeconfig",
        "history --kubeconfig",
        "check --kubeconfig",
        "check access --shoot-kubeconfig",
        "providers -n shoot --kubeconfig",
    ] {
        let output = command(arguments).arg(&path).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{arguments}: {message}");
        assert!(
            message.contains(&address.to_string()),
            "{arguments}: {message}"
        );
    }
}

#[test]
fn every_help_has_examples_and_fits_80_columns() {
    let machines = [
        "list",
        "delete",
        "detach",
        "deregister",
        "replace",
        "roll",
        "inventory",
    ];
    let machines = machines.map(|verb| format!("machines {verb}"));
    let others = [
        "status",
        "history",
        "machines",
        "check",
        "check access",
        "providers",
    ];
    for name in machines.iter().map(String::as_str).chain(others) {
        let output = command(&format!("{name} --help"))
            .env("COLUMNS", "80")
            .output();
        let help = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(
            help.contains(&format!("  gardener-worker {name} ")),
            "{help}"
        );
        assert!(
            help.lines().all(|line| line.chars().count() <= 80),
            "{help}"
        );
    }
}

#[test]
fn an_empty_namespace_never_stands_for_all() {
    for words in ["run", "plan", "render -f x", "status", "check"] {
        let output = crate::check::command(words)
            .args(["-n", ""])
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2), "{words}");
    }
}

#[test]
fn what_an_exec_plugin_prints_stays_out_of_errors() {
    for script in ["echo hunter2; exit 1", "echo '{hunter2'"] {
        let exec = serde_json::json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "/bin/sh", "args": ["-c", script], "interactiveMode": "Never"});
        let config = serde_json::json!({
            "current-context": "a",
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "clusters": [{"name": "a", "cluster": {"server": format!("http://127.0.0.1:{}", sandbox::free_port().unwrap())}}],
            "users": [{"name": "a", "user": {"exec": exec}}],
        });
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, config.to_string()).unwrap();
        let output = crate::check::command("status --kubeconfig")
            .arg(file.path())
            .output()
            .unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            error.contains("exec plugin") && !error.contains("hunter2"),
            "{error}"
        );
    }
}
