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
    let others = ["status", "machines", "check", "check access", "providers"];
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
