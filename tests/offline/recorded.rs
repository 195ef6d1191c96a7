//! `render` against the recordings of the Go extensions.

use std::process::{Command, Output};

use serde_json::Value;

use crate::cases::{Case, SUITES};

/// `render` runs no hook, so the IDs that Go's hooks saved are put into the Worker's status.
fn render(case: &Case) -> Output {
    let mut input = case.input.clone();
    if !case.dependencies().is_empty() {
        let mut objects = sandbox::parse_yaml(&input).unwrap();
        let worker = objects.iter_mut().find(|o| o["kind"] == "Worker").unwrap();
        for (key, value) in case.dependencies() {
            worker["status"]["providerStatus"][key] = value;
        }
        let documents: Vec<String> = objects.iter().map(Value::to_string).collect();
        input = documents.join("\n---\n");
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    Command::new(env!("CARGO_BIN_EXE_gardener-worker"))
        .args([
            "render",
            "-o",
            "json",
            "--show-secrets",
            "--safe-surge=false",
            "-f",
        ])
        .arg(file.path())
        // A hash of Go's depends on the time zone, and the recordings were made in UTC.
        .env("TZ", "Asia/Kolkata")
        .output()
        .unwrap()
}

#[test]
fn render_gives_the_recorded_objects() {
    for case in SUITES.iter().flat_map(|suite| suite.accepted()) {
        let output = render(&case);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{}: {stderr}", case.name);
        let list: Value = serde_json::from_slice(&output.stdout).unwrap();
        case.assert_matches(list["items"].as_array().unwrap());
    }
}

#[test]
fn render_refuses_what_go_refused_and_names_pool_and_cause() {
    for suite in SUITES {
        for (name, pool, cause) in suite.refused {
            let output = render(&suite.case(name));
            let stderr = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), Some(1), "{name}: {stderr}");
            assert!(stderr.contains(pool) && stderr.contains(cause), "{stderr}");
        }
    }
}
