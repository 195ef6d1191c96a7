//! What a bad chart cannot do: leave its folder, or exhaust the stack, the memory or the time.

use std::io::Write as _;
use std::os::unix::fs::symlink;

use flate2::write::GzEncoder;
use gardener_worker::chart::Chart;
use serde_json::{Value, json};
use tar::EntryType;
use tempfile::TempDir;

use crate::chart_support::{CHART_YAML, folder, render, render_template, write};

#[test]
fn runaway_templates_are_refused_even_on_a_small_stack() {
    let nested = |open: &str, inside: &str, close: &str, depth| {
        [&open.repeat(depth), inside, &close.repeat(depth)].concat()
    };
    let deep_call = nested("{{ if 1 }}", "{{ include `a` . }}", "{{ end }}", 90);
    let bomb: Vec<String> = (1..17)
        .map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1))
        .collect();
    let cases = [
        ("{{ define `a` }}{{ include `a` . }}{{ end }}{{ include `a` . }}".to_owned(), "call each other deeper"),
        ("{{ define `a` }}{{ template `a` . }}{{ end }}{{ template `a` . }}".into(), "call each other deeper"),
        ("{{ tpl `{{ tpl . . }}` `{{ tpl . . }}` }}".into(), "call each other deeper"),
        (format!("{{{{ define `a` }}}}{deep_call}{{{{ end }}}}{{{{ include `a` . }}}}"), "call each other deeper"),
        (nested("{{ if 1 }}", "", "{{ end }}", 5000), "nest deeper than the limit of 100"),
        (format!("{{{{ {} }}}}", nested("(", "1", ")", 5000)), "nest deeper than the limit of 100"),
        ("{{ range 9999999999 }}{{ end }}".into(), "2000000 steps"),
        ("{{ range 99999 }}{{ $_ := toDate `` `` }}{{ end }}".into(), "2000000 steps"),
        ("{{ range 999999 }}{{ $_ := now }}{{ end }}".into(), "512 MiB"),
        (r"{{ range $i := until 9999 }}{{ regexMatch (print `\pL{90}` $i) `a` }}{{ end }}".into(), "512 MiB"),
        ("{{ until 9999999999 }}".into(), "32 MiB"),
        ("{{ repeat 9999999999 `ab` }}".into(), "32 MiB"),
        ("{{ indent 9999999999 `` }}".into(), "32 MiB"),
        ("{{ $a := repeat 1000000 `a` }}{{ range 99 }}{{ $a }}{{ end }}".into(), "32 MiB"),
        ("{{ $a := `a` }}{{ range 99 }}{{ $a = print $a $a }}{{ end }}".into(), "32 MiB"),
        ("{{ $a := repeat 9999 `a` }}{{ range 99 }}{{ $a = list $a $a }}{{ end }}{{ toJson $a }}".into(), "32 MiB"),
        ("{{ $a := list }}{{ range 999 }}{{ $a = append $a (repeat 9000000 `a`) }}{{ end }}".into(), "512 MiB"),
        (format!("{{{{ $a := list }}}}{{{{ range 200 }}}}{{{{ $a = append $a (fromYaml `a0: &a0 {}\n{}`) }}}}{{{{ end }}}}", "x".repeat(9999), bomb[..10].concat()), "512 MiB"),
        ("{{ $d := dict (repeat 9000000 `a`) 1 }}{{ $a := list }}{{ range 200 }}{{ $a = append $a (keys $d) }}{{ end }}".into(), "512 MiB"),
        ("{{ $d := dict (repeat 9000000 `a`) 1 }}{{ $a := list }}{{ range 200 }}{{ $a = append $a (omit $d) }}{{ end }}".into(), "512 MiB"),
        ("{{ $a := list }}{{ range 50000 }}{{ $a = list $a }}{{ end }}{{ toYaml $a }}".into(), "128 levels"),
        ("{{ $_ := set . `root` . }}{{ deepCopy . }}".into(), "holds itself"),
        ("{{ fromYaml (repeat 200 `- `) }}".into(), "128 levels"),
        (format!("{{{{ range 99 }}}}\n---\na0: &a0 {}\n{}{{{{ end }}}}", "x".repeat(9999), bomb[..10].concat()), "256 MiB"),
    ];
    let check = move || {
        for (template, expected) in cases {
            let message = render_template(&template, &Value::Null)
                .unwrap_err()
                .to_string();
            assert!(
                message.contains(expected) && message.len() < 300,
                "{message}"
            );
        }
    };
    // An eighth of a tokio worker's.
    std::thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(check)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn a_long_chain_of_else_if_is_not_nesting() {
    let template = format!(
        "{{{{ if 0 }}}}{}{{{{ else }}}}# end{{{{ end }}}}",
        "{{ else if 0 }}".repeat(5000)
    );
    assert!(
        render_template(&template, &Value::Null)
            .unwrap()
            .to_string()
            .ends_with("# end\n")
    );
}

#[test]
fn values_must_be_a_map_of_bounded_depth() {
    let deep = (0..200).fold(json!(1), |inner, _| json!({"a": inner}));
    assert!(
        render_template("", &deep)
            .unwrap_err()
            .to_string()
            .contains("128 levels")
    );
    assert!(
        render_template("", &json!([1]))
            .unwrap_err()
            .to_string()
            .contains("must be a map")
    );
}

#[test]
fn links_are_followed_only_inside_the_chart() {
    let outside = TempDir::new().unwrap();
    write(outside.path(), "file", "a: 1");
    for (link, target, expected) in [
        (
            "values.yaml",
            outside.path().join("file"),
            "leaves the chart's folder",
        ),
        ("files", outside.path().into(), "leaves the chart's folder"),
        (
            ".helmignore",
            outside.path().join("file"),
            "leaves the chart's folder",
        ),
        ("templates/loop", "..".into(), "leads to a folder above it"),
        ("dangling", "nowhere".into(), "cannot read"),
    ] {
        let chart = folder(&[("templates/a.yaml", "")]);
        symlink(target, chart.path().join(link)).unwrap();
        let message = Chart::load(chart.path()).unwrap_err().to_string();
        assert!(
            message.contains(link) && message.contains(expected),
            "{message}"
        );
    }

    let parent = folder(&[
        ("values.yaml", "a: shared"),
        ("charts/b/Chart.yaml", CHART_YAML),
        ("charts/b/templates/a.yaml", "# {{ .Values.a }}"),
    ]);
    symlink(
        "../../values.yaml",
        parent.path().join("charts/b/values.yaml"),
    )
    .unwrap();
    let rendered = render(
        &Chart::load(&parent.path().join("charts/b")).unwrap(),
        &Value::Null,
    );
    assert!(rendered.unwrap().to_string().ends_with("# shared\n"));

    // The layout of a mounted ConfigMap.
    let chart = folder(&[("..2026/templates/a.yaml", "# linked")]);
    symlink("..2026", chart.path().join("..data")).unwrap();
    symlink("..data/templates", chart.path().join("templates")).unwrap();
    let rendered = render(&Chart::load(chart.path()).unwrap(), &Value::Null).unwrap();
    assert!(rendered.to_string().ends_with("# linked\n"));
}

/// An archive with one entry, which claims `size` bytes and has none.
fn archive(path: &str, kind: EntryType, size: u64) -> Vec<u8> {
    let mut header = tar::Header::new_old();
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(header.as_bytes()).unwrap();
    gzip.finish().unwrap()
}

#[test]
fn archives_cannot_reach_out_or_swell() {
    let scratch = TempDir::new().unwrap();
    for (path, kind, size, expected) in [
        (
            "a/../../b",
            EntryType::Regular,
            0,
            "leaves the chart's folder",
        ),
        (
            "a\\..\\..\\b",
            EntryType::Regular,
            0,
            "leaves the chart's folder",
        ),
        ("/a/b", EntryType::Regular, 0, "leaves the chart's folder"),
        (
            "Chart.yaml",
            EntryType::Regular,
            0,
            "pack the folder itself",
        ),
        ("a/b", EntryType::Symlink, 0, "is a link"),
        ("a/b", EntryType::Regular, 1 << 30, "100 MiB unpacked"),
        (
            "a/b",
            EntryType::Regular,
            1000,
            "not a chart's folder or .tgz archive",
        ),
    ] {
        write(scratch.path(), "a.tgz", archive(path, kind, size));
        let message = Chart::load(&scratch.path().join("a.tgz"))
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{path}: {message}");
    }
}

#[test]
fn embedded_files_have_the_same_limits() {
    let refusal = |paths: Vec<String>| {
        let files = paths
            .into_iter()
            .chain(["Chart.yaml".into()])
            .map(|path| (path, CHART_YAML.into()));
        Chart::from_files(files).unwrap_err().to_string()
    };
    assert!(refusal(vec!["../a".into()]).contains("leaves the chart's folder"));
    assert!(refusal((0..20_000).map(|n| n.to_string()).collect()).contains("20000 files"));
    assert!(
        refusal(
            (1..20)
                .map(|depth| "charts/a/".repeat(depth) + "Chart.yaml")
                .collect()
        )
        .contains("limit of 16")
    );
}

#[test]
fn aliases_cannot_multiply_subcharts_without_bound() {
    let aliases: Vec<Value> = (0..12)
        .map(|n| json!({"name": "a", "version": "1", "alias": format!("a{n}")}))
        .collect();
    let metadata = json!({"name": "a", "version": "1", "dependencies": aliases}).to_string();
    let files = (0..8).map(|depth| {
        (
            "charts/a/".repeat(depth) + "Chart.yaml",
            metadata.clone().into(),
        )
    });
    let message = render(&Chart::from_files(files).unwrap(), &Value::Null)
        .unwrap_err()
        .to_string();
    assert!(message.contains("1000 subcharts and aliases"), "{message}");
}

#[test]
fn aliases_cannot_multiply_values_without_bound() {
    let alias = |n| json!({"name": "a", "version": "1", "alias": format!("a{n}")});
    let top = json!({"name": "top", "version": "1", "dependencies": (0..200).map(alias).collect::<Value>()});
    let values = format!("a: &a {}\nb: [{}]", "x".repeat(9999), "*a, ".repeat(999));
    let chart = folder(&[
        ("Chart.yaml", &top.to_string()),
        ("charts/a/Chart.yaml", "{name: a, version: '1'}"),
        ("charts/a/values.yaml", &values),
    ]);
    let error = render(&Chart::load(chart.path()).unwrap(), &Value::Null).unwrap_err();
    assert!(error.to_string().contains("100 MiB of values"), "{error}");
}
