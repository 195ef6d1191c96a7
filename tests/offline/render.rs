//! `render` as a function, and with the charts of machine-controller-manager.

use gardener_worker::{RenderOptions, providers, render};

use crate::render_support::{LOCAL, edited, line_of, objects, of_kind, scratch};

#[test]
fn the_function_gives_what_the_command_prints() {
    let (registry, folder) = (
        providers::built_in().unwrap(),
        scratch(&[("in.yaml", LOCAL)]),
    );
    let mut options = RenderOptions::default();
    options.show_secrets = true;
    for (managed, flags) in [
        (false, "render -f in.yaml"),
        (true, "render -f in.yaml --mcm managed"),
    ] {
        options.managed_mcm = managed;
        let rendered = render(&registry, LOCAL, &options).unwrap();
        assert_eq!(rendered.objects, objects(folder.path(), flags).unwrap());
        assert_eq!(
            of_kind(&rendered.objects, "Deployment").len(),
            usize::from(managed)
        );
    }
}

#[test]
fn the_function_returns_findings_and_warnings_with_their_lines() {
    let render = |to: &str| {
        let text = edited(LOCAL, "maxSurge: 1", to);
        render(
            &providers::built_in().unwrap(),
            &text,
            &RenderOptions::default(),
        )
    };
    let line = line_of(LOCAL, "maxSurge");
    let error = render("maxSurge: many").unwrap_err();
    let finding = &error.findings()[0];
    assert!(
        finding
            .problem()
            .starts_with(&format!("input:{line}: Worker"))
            && finding.cure().is_some(),
        "{error}"
    );
    let warnings = render("maxSurge: 1\n      dataVolumes: [{name: a, size: 1Gi}]")
        .unwrap()
        .warnings;
    assert!(
        warnings[0].starts_with(&format!("input:{}: ", line + 1)),
        "{warnings:?}"
    );
}

#[test]
fn a_managed_mcm_shows_both_charts_with_the_operators_images() {
    let folder = scratch(&[("in.yaml", LOCAL)]);
    let flags =
        "render -f in.yaml --mcm managed --image machine-controller-manager=example.com/mcm:v9";
    let all = objects(folder.path(), flags).unwrap();
    let deployment = of_kind(&all, "Deployment")[0];
    assert_eq!(deployment["metadata"]["namespace"], "shoot--demo--local");
    assert!(deployment.to_string().contains("example.com/mcm:v9"));
    let target = "gardener-worker.extensions.gardener.cloud/target-cluster";
    assert_eq!(
        of_kind(&all, "ClusterRole")[1]["metadata"]["annotations"][target],
        "shoot"
    );
    assert_eq!(of_kind(&all, "ManagedResource").len(), 1);
}
