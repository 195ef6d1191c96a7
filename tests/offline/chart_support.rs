//! Charts on disk, and the real Helm to compare with.

use std::path::Path;
use std::process::Command;

use gardener_worker::chart::{Capabilities, Chart, Error, Release, Rendered};
use serde_json::Value;
use tempfile::TempDir;

pub const CHART_YAML: &str = "{apiVersion: v2, name: probe, version: 1.0.0}";

pub fn write(root: &Path, path: &str, content: impl AsRef<[u8]>) {
    let path = root.join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

/// A folder with these files, and a plain `Chart.yaml` unless they have one.
pub fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (path, content) in [("Chart.yaml", CHART_YAML)].iter().chain(files) {
        write(folder.path(), path, content);
    }
    folder
}

pub fn render(chart: &Chart, values: &Value) -> Result<Rendered, Error> {
    chart.render(
        &Release::new("release-name", "default"),
        values,
        &Capabilities::default(),
    )
}

/// Renders a chart whose only template is `templates/a.yaml`.
pub fn render_template(template: &str, values: &Value) -> Result<Rendered, Error> {
    let files = [("Chart.yaml", CHART_YAML), ("templates/a.yaml", template)];
    render(
        &Chart::from_files(files.map(|(path, text)| (path.into(), text.into())))?,
        values,
    )
}

/// The standard output of a program, or its standard error if it fails.
pub fn output(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() {
        Ok(text(output.stdout))
    } else {
        Err(text(output.stderr))
    }
}

/// Runs Helm in `folder`, away from the user's plugins and kubeconfig.
pub fn helm(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let home = TempDir::new().unwrap();
    let mut command = Command::new(sandbox::tool("helm").unwrap());
    output(
        command
            .env_clear()
            .env("HOME", home.path())
            .env("TZ", "UTC")
            .current_dir(folder)
            .args(arguments),
    )
}

/// Asserts that we render the text that Helm renders, or that both fail. Gives our result.
#[track_caller]
pub fn compare(chart: &Path, values: &Value) -> Result<String, String> {
    let scratch = TempDir::new().unwrap();
    write(scratch.path(), "values.json", values.to_string());
    let theirs = helm(
        scratch.path(),
        &["template", chart.to_str().unwrap(), "-f", "values.json"],
    );
    let ours = Chart::load(chart).and_then(|chart| render(&chart, values));
    let ours = ours
        .map(|rendered| rendered.to_string())
        .map_err(|error| error.to_string());
    assert_same(
        &ours,
        &theirs,
        &format!("{} with {values}", chart.display()),
    );
    ours
}

#[track_caller]
pub fn assert_same(ours: &Result<String, String>, theirs: &Result<String, String>, case: &str) {
    match (ours, theirs) {
        (Ok(ours), Ok(theirs)) => {
            for (our_line, their_line) in ours.lines().zip(theirs.lines()) {
                assert_eq!(our_line, their_line, "we (left) differ from Helm on {case}");
            }
            assert_eq!(ours, theirs, "we (left) differ from Helm on {case}");
        }
        (Err(_), Err(_)) => {}
        _ => panic!("on {case}\nwe gave {ours:?}\nHelm gave {theirs:?}"),
    }
}
