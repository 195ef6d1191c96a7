//! Whole charts against the real Helm: ours, `helm create`'s, subcharts and archives.

use gardener_worker::chart::{Capabilities, Chart, Release};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::chart_support::{compare, folder, helm, render, render_template};

const SHOW: &str = "chart: {{ .Chart.Name }}\nvalues: {{ toJson .Values }}\nwho: {{ include \"who\" . }}\n\
    dependencies: {{ toJson .Chart.Dependencies }}\ntemplate: {{ toJson .Template }}";

#[test]
fn our_charts_render_as_in_helm() {
    let charts = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/charts")).unwrap();
    let charts: Vec<_> = charts
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert!(charts.len() >= 2);
    for chart in charts {
        // A chart may insist on values, as the seed chart does on its sidecar's image.
        let needed = json!({"sidecar": {"image": "example.com/driver:v1"}});
        let text = compare(&chart, &json!({})).or_else(|_| compare(&chart, &needed));
        assert!(text.unwrap().contains("\nkind: "), "{}", chart.display());
    }
}

#[test]
fn the_output_of_helm_create_renders_as_in_helm() {
    let scratch = TempDir::new().unwrap();
    helm(scratch.path(), &["create", "web"]).unwrap();
    helm(scratch.path(), &["package", "web"]).unwrap();
    let everything = json!({
        "ingress": {"enabled": true, "tls": [{"secretName": "tls", "hosts": ["example.com"]}]},
        "httpRoute": {"enabled": true},
        "autoscaling": {"enabled": true},
        "livenessProbe": null,
        "podAnnotations": {"on": "yes", "note": "word ".repeat(30)},
        "resources": {"limits": {"cpu": 0.5, "memory": 1_000_000_000}},
    });
    for chart in ["web", "web-0.1.0.tgz"] {
        for values in [&json!({}), &everything] {
            assert!(
                compare(&scratch.path().join(chart), values)
                    .unwrap()
                    .contains("kind: Deployment")
            );
        }
    }
}

fn family() -> TempDir {
    let parent = "apiVersion: v2\nname: parent\nversion: 1.0.0\nappVersion: 1.10\ndependencies:
- {name: child, version: ^1, alias: first, condition: 'first.enabled,global.all', import-values: [data]}
- {name: child, version: 1.x, alias: second, tags: [extra, more], import-values: [{child: own, parent: taken.over}]}
- {name: library, version: '*'}";
    let child = "{apiVersion: v2, name: child, version: 1.2.0, dependencies: [{name: leaf, version: 1.0.0, condition: leaf.run}]}";
    let chart = folder(&[
        ("Chart.yaml", parent),
        (
            "values.yaml",
            "global: {g: parent, map: {a: 1}}\nfirst: {own: {x: parent, gone: null}}\ntaken: {over: {z: kept}}\nunset: null\nmap: {a: 1, b: null}",
        ),
        ("templates/show.yaml", SHOW),
        (
            "templates/more.yaml",
            "app: {{ .Chart.AppVersion }}\nsubcharts: {{ keys .Subcharts | sortAlpha }}\nlibrary: {{ include \"library\" . }}",
        ),
        ("templates/_who.tpl", "{{ define \"who\" }}parent{{ end }}"),
        ("charts/child/Chart.yaml", child),
        (
            "charts/child/values.yaml",
            "global: {g: child, c: 1, map: {b: 2}}\nown: {x: child, z: child, gone: 1}\nexports: {data: {exported: 1}}\nleaf: {run: true}",
        ),
        ("charts/child/templates/show.yaml", SHOW),
        (
            "charts/child/templates/_who.tpl",
            "{{ define \"who\" }}child{{ end }}",
        ),
        (
            "charts/child/charts/leaf/Chart.yaml",
            "{name: leaf, version: 1.0.0}",
        ),
        ("charts/child/charts/leaf/templates/show.yaml", SHOW),
        (
            "charts/library/Chart.yaml",
            "{apiVersion: v2, name: library, version: 1.0.0, type: library}",
        ),
        (
            "charts/library/templates/_a.tpl",
            "{{ define \"library\" }}{{ .Chart.Name }}{{ end }}",
        ),
        ("charts/library/templates/ignored.yaml", "{{ broken"),
        ("charts/_skipped/anything", ""),
    ]);
    let unlisted = folder(&[("templates/show.yaml", SHOW), ("values.yaml", "packed: 1")]);
    helm(
        &chart.path().join("charts"),
        &["package", unlisted.path().to_str().unwrap()],
    )
    .unwrap();
    chart
}

#[test]
fn subcharts_and_nulls_work_as_in_helm() {
    let chart = family();
    for (values, charts) in [
        (json!({}), 6),
        (json!({"first": {"enabled": false}}), 4),
        (
            json!({"first": {"enabled": "no"}, "global": {"all": false}}),
            4,
        ),
        (
            json!({"first": {"enabled": true}, "global": {"all": false}}),
            6,
        ),
        (json!({"tags": {"extra": false}}), 4),
        (
            json!({"tags": {"extra": false, "more": true}, "second": {"leaf": {"run": false}}}),
            5,
        ),
        (
            json!({"map": {"a": null, "b": null, "c": null}, "unset": null, "new": null, "taken": null}),
            6,
        ),
        (
            json!({"first": {"own": {"x": null, "z": null, "other": null}}, "probe": {"packed": null}}),
            6,
        ),
        (
            json!({"global": {"g": null, "map": {"a": 5}, "c": {"d": 1}}, "second": {"global": {"g": 1}}}),
            6,
        ),
        (json!({"map": 1, "first": {"own": [1]}, "exported": 2}), 6),
    ] {
        assert_eq!(
            compare(chart.path(), &values)
                .unwrap()
                .matches("\nchart: ")
                .count(),
            charts,
            "{values}"
        );
    }
    assert!(
        compare(chart.path(), &json!({"first": 1}))
            .unwrap_err()
            .contains("`first` must be a map")
    );
}

#[test]
fn broken_charts_fail_as_in_helm() {
    for (path, content, expected) in [
        (
            "Chart.yaml",
            "{apiVersion: v2, version: 1.0.0}",
            "`name` is missing",
        ),
        (
            "Chart.yaml",
            "{name: a, version: one}",
            "`version` is missing or malformed",
        ),
        (
            "Chart.yaml",
            "name: a\nversion: 1\nkeywords: a",
            "Chart.yaml:3: keywords",
        ),
        (
            "Chart.yaml",
            "{name: a, version: 1, type: library}",
            "a library chart renders nothing",
        ),
        (
            "Chart.yaml",
            "{name: a, version: 1, kubeVersion: <1.20}",
            "asks for Kubernetes <1.20",
        ),
        (
            "requirements.yaml",
            "dependencies: [{name: b}]",
            "run `helm dependency build`",
        ),
        (
            "values.yaml",
            "\n- a",
            "values.yaml:2: values must be a map",
        ),
        (
            "values.schema.json",
            "{\n,",
            "values.schema.json:2: invalid JSON",
        ),
        (
            "values.schema.json",
            r##"{"$ref": "#/nowhere"}"##,
            "is not in this file",
        ),
        (
            "values.schema.json",
            r##"{"$ref": "#"}"##,
            "leads to itself",
        ),
        ("charts/b/values.yaml", "", "charts/b/Chart.yaml: missing"),
        (
            "charts/b.tgz",
            "text",
            "not a chart's folder or .tgz archive",
        ),
        ("charts/README.md", "", "not a chart"),
        (".helmignore", "a\n**/b", ".helmignore:2: "),
        ("templates/NOTES.txt", "{{ fail \"noted\" }}", "noted"),
    ] {
        let message = compare(folder(&[(path, content)]).path(), &json!({})).expect_err(content);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn files_are_ignored_and_decoded_as_in_helm() {
    let chart = folder(&[
        (
            ".helmignore",
            "# comment\n*.bak\r\nbuild/\n/top.txt\ndocs/*.md\n{p,q}\n[!r]s\n",
        ),
        ("values.yaml", "\u{feff}a: |\r\n  x\r\n---\r\nb: 1\r\n"),
        (
            "templates/a.yaml",
            "\u{feff}values: {{ toJson .Values }}\r\nfiles:\r\n{{- range $path, $_ := .Files }}\r\n- {{ $path }}\r\n{{- end }}\r\n",
        ),
        ("templates/.swap", "{{"),
        ("templates/a.bak", "{{"),
        ("Chart.lock", ""),
        ("build/a", ""),
        ("top.txt", ""),
        ("docs/a.md", ""),
        ("other/build", ""),
        ("{p,q}", ""),
        ("p", ""),
        ("rs", ""),
        ("other/top.txt", ""),
    ]);
    let text = compare(chart.path(), &json!({})).unwrap();
    assert!(
        text.ends_with("- .helmignore\r\n- other/build\r\n- other/top.txt\r\n- p\n"),
        "{text:?}"
    );
}

#[test]
fn objects_come_in_the_order_of_an_install() {
    let object = |kind: &str, name: &str, annotations: &str| {
        format!(
            "apiVersion: v1\nkind: {kind}\nmetadata: {{name: {name}, annotations: {{{annotations}}}}}\n---\n"
        )
    };
    let first = [
        object("Widget", "h", ""),
        object("Job", "i", "helm.sh/hook: post-install"),
        object(
            "Job",
            "b",
            "helm.sh/hook: 'pre-upgrade, pre-install', helm.sh/hook-weight: '-1'",
        ),
        object("Secret", "c", "helm.sh/hook: pre-install"),
        object("Pod", "tested", "helm.sh/hook: test"),
        object("Pod", "unknown", "helm.sh/hook: crd-install"),
        "# only a comment\n---\n---\n".to_owned(),
        object("Service", "e", ""),
    ];
    let list = "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Gadget, metadata: {name: g}}]}";
    let chart = folder(&[
        ("crds/a.yaml", &object("CustomResourceDefinition", "a", "")),
        ("templates/a.yaml", &first.concat()),
        (
            "templates/b.yaml",
            &[
                object("Service", "f", ""),
                object("Namespace", "d", ""),
                list.to_owned(),
            ]
            .concat(),
        ),
    ]);
    compare(chart.path(), &json!({})).unwrap();
    let objects = render(&Chart::load(chart.path()).unwrap(), &Value::Null)
        .unwrap()
        .objects()
        .unwrap();
    let names: String = objects
        .iter()
        .map(|object| object["metadata"]["name"].as_str().unwrap())
        .collect();
    assert_eq!(names, "abcdefghi");

    let message = render_template("\n\nkind: Pod", &Value::Null)
        .unwrap()
        .objects()
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("line 3 of its output: the object has no `apiVersion`"),
        "{message}"
    );
}

#[test]
fn a_live_servers_capabilities_replace_the_defaults() {
    let chart = folder(&[
        (
            "Chart.yaml",
            "{name: a, version: 1.0.0, kubeVersion: '>=1.30'}",
        ),
        (
            "templates/a.yaml",
            "{{ with .Capabilities }}# {{ .KubeVersion.Version }} {{ .KubeVersion.Minor }} {{ .APIVersions }}{{ end }}",
        ),
    ]);
    let chart = Chart::load(chart.path()).unwrap();
    let render = |name, version| {
        chart.render(
            &Release::new(name, "b"),
            &Value::Null,
            &Capabilities::new(version, ["x/v1".into()]),
        )
    };
    assert!(
        render("a", "v1.33.4-gke.100")
            .unwrap()
            .to_string()
            .ends_with("# v1.33.4-gke.100 33 [x/v1]\n")
    );
    assert!(
        render("a", "1.29")
            .unwrap_err()
            .to_string()
            .contains("asks for Kubernetes >=1.30")
    );
    assert!(
        render("a", "latest")
            .unwrap_err()
            .to_string()
            .contains("invalid Kubernetes version")
    );
    assert!(
        render("A_", "1.33")
            .unwrap_err()
            .to_string()
            .contains("invalid release name")
    );
}

#[test]
fn one_rendering_leaves_nothing_for_the_next() {
    let template = "# {{ .Values.map.count }}{{ $_ := set .Values.map \"count\" 2 }}";
    let chart = folder(&[
        ("values.yaml", "map: {count: 1}"),
        ("templates/a.yaml", template),
    ]);
    let chart = Chart::load(chart.path()).unwrap();
    for _ in 0..2 {
        let chart = chart.clone();
        let rendered = std::thread::spawn(move || render(&chart, &Value::Null))
            .join()
            .unwrap();
        assert!(rendered.unwrap().to_string().ends_with("# 1\n"));
    }
}
