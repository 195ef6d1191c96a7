//! `-o markdown`, and the recipe that posts it.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::plan_support::{BINARY, Side, compare, run, text};
use crate::render_support::scratch;

const LIMIT: usize = 65_536;

fn plan(old: &Side, new: &Side) -> String {
    text(&compare(old, new, &["-o", "markdown"]).stdout).into()
}

fn forecast(side: &Side) -> String {
    text(
        &run(
            side,
            side,
            &["forecast", "-f", "new.json", "-o", "markdown"],
        )
        .stdout,
    )
    .into()
}

/// A landscape in which maintenance has work.
fn outdated() -> Side {
    Side::offered().with(
        "CloudProfile/spec/machineImages/0/updateStrategy",
        json!("minor"),
    )
}

#[test]
fn the_verdict_comes_first_and_the_details_are_folded() {
    let old = Side::offered();
    for (path, value, headline) in [
        ("pool/machine/type", json!("m6i.xlarge"), "1 pool rolled"),
        ("pool/machine/type", json!("x"), "1 error"),
        (
            "shoot/spec/kubernetes/version",
            json!("1.33.5"),
            "an edit is refused",
        ),
        ("pool/maximum", json!(4), "machines may go"),
        ("pool/labels/a", json!("b"), "no machine is replaced"),
        ("shoot/spec/purpose", json!("testing"), "no changes"),
    ] {
        let comment = plan(&old, &old.with(path, value));
        assert_eq!(
            comment.lines().next().unwrap(),
            format!("### Plan: {headline}")
        );
    }
    let comment = plan(&old, &old.with("pool/machine/type", json!("m6i.xlarge")));
    let (summary, details) = comment.split_once("<details>").unwrap();
    let row = "| <code>garden-demo/aws</code> | <code>cpu</code> | rolled | 4 to 10 | <code>machine.type: m6i.large -> m6i.xlarge</code> |";
    assert!(
        summary.contains(row) && details.contains("eu-west-1a  rolled"),
        "{comment}"
    );
    assert!(
        forecast(&outdated()).starts_with("### Forecast: 8 to 20 machines replaced in 1 Shoot\n")
    );
}

#[test]
fn nobodys_text_becomes_markup() {
    let text = json!(
        "</pre></details><img src=x>|`a`*b*[c](https://d) www.e.f @g $h$\n\n# i ~j~ &amp;\u{1b}"
    );
    let old = Side::shoot();
    let edited = ["pool/machine/type", "pool/annotations/a", "pool/name"];
    let mut comments = Vec::from(edited.map(|path| plan(&old, &old.with(path, text.clone()))));
    let elsewhere = old.with("shoot/metadata/namespace", text.clone());
    comments.push(plan(&elsewhere, &elsewhere.with("pool/maximum", json!(5))));
    for path in [
        "shoot/spec/credentialsBindingName",
        "pool/machine/type",
        "shoot/spec/cloudProfile/name",
    ] {
        comments.push(forecast(&outdated().with(path, text.clone())));
    }
    for comment in comments {
        assert!(
            comment.contains("&#60;img src=x>&#124;&#96;a&#96;"),
            "{comment}"
        );
        let mut rest = comment.clone();
        for tag in ["code", "pre", "details", "summary", "br"] {
            let [open, close] = [format!("<{tag}>"), format!("</{tag}>")];
            assert!(
                tag == "br" || rest.matches(&open).count() == rest.matches(&close).count(),
                "{comment}"
            );
            rest = rest.replace(&open, "").replace(&close, "");
        }
        let markup = [
            "<", "`", "*", "[", "@", "$", "~", "://", "www.", "&amp;", "\u{1b}", "\n# ",
        ];
        assert_eq!(
            markup.iter().find(|mark| rest.contains(**mark)),
            None,
            "{comment}"
        );
    }
}

#[test]
fn a_comment_fits_however_many_shoots_there_are() {
    let many = |side: &Side| {
        let name = |n| json!(format!("shoot-{n}"));
        let shoots = (0..150).map(|n| side.with("shoot/metadata/name", name(n)).0[0].clone());
        Side(shoots.chain([side.0[1].clone()]).collect())
    };
    let old = outdated();
    let new = old
        .with("pool/volume/size", json!("80Gi"))
        .with("pool/annotations/a", json!("<".repeat(500)));
    let plan = plan(&many(&old), &many(&new));
    assert!(plan.starts_with("### Plan: 150 pools rolled\n") && plan.contains("And 110 more."));
    assert!(plan.contains("more did not fit into a comment"));
    let forecast = forecast(&many(&old));
    assert!(forecast.contains("in 150 Shoots") && forecast.contains("more lines"));
    for comment in [plan, forecast] {
        assert!(comment.len() < LIMIT, "{}", comment.len());
        assert_eq!(
            comment.matches("<details>").count(),
            comment.matches("</details>").count()
        );
    }
}

/// Runs the last step of the workflow in the docs, in a repository whose last commit makes `edit`.
/// Returns the exit status and what `gh` was asked to post.
fn recipe(step: &Value, edit: impl Fn(&str) -> String) -> (Option<i32>, String) {
    let shoot = include_str!("../../manifests/examples/shoot.yaml");
    let gh = "#!/bin/sh\nwhile [ \"$1\" != --body-file ]; do shift; done\ncp \"$2\" posted\n";
    let folder = scratch(&[("shoots/shoot.yaml", shoot), ("bin/gh", gh)]);
    let (root, executable) = (folder.path(), std::fs::Permissions::from_mode(0o755));
    std::fs::set_permissions(root.join("bin/gh"), executable).unwrap();
    let binaries = Path::new(BINARY).parent().unwrap().display();
    let path = format!(
        "{}/bin:{binaries}:{}",
        root.display(),
        std::env::var("PATH").unwrap()
    );
    let bash = |script: &str| {
        let mut command = Command::new("bash");
        command
            .args(["-ec", script])
            .current_dir(root)
            .env_clear()
            .env("PATH", &path);
        command
            .env("RUNNER_TEMP", root)
            .env("GITHUB_STEP_SUMMARY", root.join("summary"))
            .env("PR", "1");
        command.output().unwrap().status.code()
    };
    let commit =
        "git add shoots && git -c user.name=test -c user.email=test@example.com commit -qm edit";
    assert_eq!(bash(&format!("git init -q && {commit}")), Some(0));
    std::fs::write(root.join("shoots/shoot.yaml"), edit(shoot)).unwrap();
    assert_eq!(bash(commit), Some(0));
    let status = bash(step["run"].as_str().unwrap());
    (
        status,
        std::fs::read_to_string(root.join("posted")).unwrap_or_default(),
    )
}

#[test]
fn the_recipe_in_the_docs_posts_the_plan_and_fails_on_an_error() {
    let page = include_str!("../../docs/tasks/pull-requests.md");
    let workflow = page
        .split("```")
        .find_map(|block| block.strip_prefix("yaml\n"))
        .unwrap();
    let folder = scratch(&[("plan.yaml", workflow)]);
    let mut actionlint = Command::new(sandbox::tool("actionlint").unwrap());
    let linted = actionlint
        .arg(folder.path().join("plan.yaml"))
        .output()
        .unwrap();
    assert!(linted.status.success(), "{}", text(&linted.stdout));

    let workflow = sandbox::parse_yaml(workflow).unwrap();
    let step = workflow[0]["jobs"]["plan"]["steps"]
        .as_array()
        .unwrap()
        .last()
        .unwrap();
    let (status, posted) = recipe(step, |shoot| shoot.replace("m6i.large", "m6i.xlarge"));
    assert!(
        status == Some(0) && posted.starts_with("### Plan: 1 pool rolled"),
        "{status:?} {posted}"
    );
    let (status, posted) = recipe(step, |shoot| shoot.replace("maxSurge", "maxsurge"));
    assert!(
        status == Some(1) && posted.contains("did you mean maxSurge?"),
        "{status:?} {posted}"
    );
    let (status, posted) = recipe(step, |shoot| shoot.replace("zones: [", "zones: [["));
    assert!(
        status == Some(1) && posted.contains("shoots/shoot.yaml:"),
        "{status:?} {posted}"
    );
}
