//! `render` against the recordings of the Go extension.

use std::process::{Command, Output};

use serde_json::Value;

use crate::cases::{Case, REFUSED};

fn render(case: &Case) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &case.input).unwrap();
    Command::new(env!("CARGO_BIN_EXE_gardener-worker"))
        .args(["render", "-o", "json", "--show-secrets", "-f"])
        .arg(file.path())
        // A hash of Go's depends on the time zone, and the recordings were made in UTC.
        .env("TZ", "Asia/Kolkata")
        .output()
        .unwrap()
}

#[test]
fn render_gives_the_recorded_objects() {
    for case in Case::accepted() {
        let output = render(&case);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{}: {stderr}", case.name);
        let list: Value = serde_json::from_slice(&output.stdout).unwrap();
        case.assert_matches(list["items"].as_array().unwrap());
    }
}

#[test]
fn render_refuses_what_go_refused_and_names_pool_and_cause() {
    for (name, pool, cause) in REFUSED {
        let output = render(&Case::named(name));
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{name}: {stderr}");
        assert!(stderr.contains(pool) && stderr.contains(cause), "{stderr}");
    }
}
