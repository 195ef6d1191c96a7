//! The sandbox survives a restart of its API server, and leaves nothing behind.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use sandbox::Sandbox;
use serde_json::json;

fn eventually(description: &str, check: impl Fn() -> bool) {
    let start = Instant::now();
    while !check() {
        assert!(
            start.elapsed() < Duration::from_mins(2),
            "timed out waiting for: {description}"
        );
        std::thread::sleep(Duration::from_millis(100));
    }
}

#[test]
fn a_killed_sandbox_leaves_no_process_and_no_file() {
    let ps = |arguments: &[&str]| {
        let output = Command::new("ps").args(arguments).output().unwrap();
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    let mut command = Command::new(env!("CARGO_BIN_EXE_sandbox"));
    let mut sandbox = command.arg("up").stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(sandbox.stdout.take().unwrap())
        .lines()
        .next();
    let parent = sandbox.id().to_string();
    let processes = ps(&["-A", "-o", "ppid=", "-o", "pid="]);
    sandbox.kill().unwrap();
    sandbox.wait().unwrap();

    let rows = processes
        .lines()
        .filter_map(|row| row.trim().split_once(' '));
    let children: Vec<_> = rows
        .filter(|(ppid, _)| *ppid == parent)
        .map(|(_, pid)| pid.trim())
        .collect();
    assert_eq!(children.len(), 5, "two servers and three watchdogs");
    // Whether an orphan is reaped is up to the machine's init.
    eventually("the children to end", || {
        ps(&["-o", "stat=", "-p", &children.join(",")])
            .lines()
            .all(|state| state.starts_with('Z'))
    });
    let line = line.unwrap().unwrap();
    let kubeconfig = Path::new(line.strip_prefix("export KUBECONFIG=").unwrap());
    assert!(!kubeconfig.parent().unwrap().exists());
}

#[test]
fn objects_simulator_and_audit_log_outlast_a_restart() {
    let sandbox = Sandbox::start().unwrap();
    let client = sandbox.client();
    client
        .apply(&json!({"kind": "Namespace", "metadata": {"name": "kept"}}))
        .unwrap();
    sandbox.stop_api_server();
    client.list("Namespace", "").unwrap_err();
    sandbox.restart_api_server().unwrap();

    let resource = json!({
        "apiVersion": "resources.gardener.cloud/v1alpha1", "kind": "ManagedResource",
        "metadata": {"name": "late", "namespace": "kept"}, "spec": {"secretRefs": []},
    });
    client.apply(&resource).unwrap();
    eventually("the simulator's finalizer", || {
        let resource = client
            .get("ManagedResource", "kept", "late")
            .unwrap()
            .unwrap();
        resource["metadata"]["finalizers"].is_array()
    });
    let writes = sandbox
        .audit()
        .since(0, |request| request.user == "admin" && request.is_write());
    let names: Vec<_> = writes
        .unwrap()
        .into_iter()
        .map(|write| write.name)
        .collect();
    assert!(
        names.ends_with(&["kept".to_owned(), "late".to_owned()]),
        "{names:?}"
    );

    let dir = sandbox.dir().to_owned();
    drop(sandbox);
    assert!(!dir.exists());
}
