//! The template language and its functions, against the real Helm.

use gardener_worker::chart::Error;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::chart_support::{compare, folder, render_template, write};

const RENDERS: &str = include_str!("fixtures/chart/renders.txt");
const FAILS: &str = include_str!("fixtures/chart/fails.txt");
const VALUES: &str = include_str!("fixtures/chart/values.yaml");

/// The probes of a table, each with its line.
fn probes(table: &str) -> impl Iterator<Item = (usize, String)> {
    let lines = (1..)
        .zip(table.lines())
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    lines.map(|(number, line)| (number, line.replace('⏎', "\n")))
}

fn probe_chart() -> TempDir {
    let chart = folder(&[("values.yaml", VALUES), ("files/a.txt", "one\ntwo\n")]);
    write(chart.path(), "files/deep/b.bin", b"\xff\0a");
    chart
}

#[test]
fn probes_render_as_in_helm() {
    let chart = probe_chart();
    let mut calls = Vec::new();
    for (line, probe) in probes(RENDERS) {
        write(chart.path(), &format!("templates/_{line}"), probe);
        calls.push(format!(
            "line {line}: {{{{ include \"probe/templates/_{line}\" . | quote }}}}"
        ));
    }
    write(chart.path(), "templates/all.yaml", calls.join("\n"));
    let text = compare(chart.path(), &json!({})).unwrap();
    assert_eq!(text.matches("\nline ").count(), calls.len());
}

#[test]
fn probes_fail_as_in_helm_and_say_where() {
    let chart = probe_chart();
    for (_, probe) in probes(FAILS) {
        let (template, expected) = probe.split_once(" ⇒ ").unwrap();
        // Behind `#`, no output can be what fails.
        let is_action = template.contains("{{");
        write(
            chart.path(),
            "templates/a.yaml",
            format!("\n{}{template}", if is_action { "# " } else { "" }),
        );
        let message = compare(chart.path(), &json!({})).expect_err(template);
        let place = if is_action {
            "templates/a.yaml:2: "
        } else {
            "templates/a.yaml: line 2 of its output: "
        };
        assert!(
            message.contains(expected) && message.contains(place),
            "{template}: {message}"
        );
    }
}

#[test]
fn functions_that_the_manual_lists_as_missing_fail_with_file_and_line() {
    let manual = include_str!("../../docs/reference/charts.md");
    let section = manual
        .split("\n## ")
        .find(|section| section.starts_with("Functions"))
        .unwrap();
    let cells = section
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    let names: Vec<&str> = cells
        .flat_map(|cell| cell.split('`').step_by(2))
        .filter(|name| !name.is_empty())
        .collect();
    assert_eq!(names.len(), 23);
    for name in names {
        let message = render_template(&format!("a: 1\nb: {{{{ {name} }}}}"), &Value::Null)
            .unwrap_err()
            .to_string();
        assert!(
            message.starts_with(&format!("probe/templates/a.yaml:2: {name}: not supported")),
            "{message}"
        );
    }
}

#[test]
fn errors_leave_values_out() {
    for template in [
        "{{ .Values.secret.field }}",
        "{{ range .Values.secret }}{{ end }}",
        "{{ indent .Values.secret 1 }}",
        "{{ eq .Values.secret 1 }}",
        "{{ b64dec .Values.secret }}",
        "{{ semver .Values.secret }}",
        "{{ regexFind .Values.secret \"\" }}",
        "{{ mustToDate \"2006\" .Values.secret }}",
        "# {{ index .Values .Values.secret | default now }}",
        "{{ mustFromJson .Values.secret }}",
        "{{ .Values.secret }}",
        "a: {{ .Values.secret }}: b",
    ] {
        let message = render_template(template, &json!({"secret": "hunter2("}))
            .unwrap_err()
            .to_string();
        assert!(!message.contains("hunter2"), "{message}");
    }
}

fn text() -> impl Strategy<Value = String> {
    r#"([-?:,\[\]{}#&*!|>'"%@`~\\ \n\t\r._0-9a-cAé😀]|yes|null|---|: |0x|1e|word word word word ){0,12}"#
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![1 => any::<i32>().prop_map(Value::from), 1 => (-1e7..1e7).prop_map(|n: f64| json!((n * 8.0).round() / 8.0)), 6 => text().prop_map(Value::from)];
    leaf.prop_recursive(4, 16, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded(2))]

    #[test]
    fn any_value_is_written_as_in_helm(items in prop::collection::vec(any_value(), 300)) {
        let template = "{{ range .Values.items }}\n# {{ list (toYaml .) (toJson .) (toString .) | quote }}{{ end }}";
        let chart = folder(&[("templates/a.yaml", template)]);
        compare(chart.path(), &json!({"items": items})).unwrap();
    }
}

/// Arguments at the edges of what functions take.
const ARGUMENTS: [&str; 22] = [
    "nil",
    "0",
    "-1",
    "2",
    "7",
    "9223372036854775807",
    "-9223372036854775808",
    "1e308",
    "(float64 `NaN`)",
    "``",
    "`é😀 é`",
    "`%[1]*.[9]d%`",
    "(b64dec `/w==`)",
    "list",
    "(list nil 1 `a`)",
    "dict",
    "$loop",
    ".",
    ".Capabilities",
    "true",
    "now",
    "(toDate `2006-01-02` `9999-12-31`)",
];

/// The words of the probes, which name every function.
fn words() -> Vec<&'static str> {
    let starts = RENDERS
        .split(['{', '(', '|'])
        .filter_map(|part| part.split_whitespace().next());
    let words: std::collections::BTreeSet<_> = starts
        .filter(|word| word.chars().all(char::is_alphanumeric))
        .collect();
    words.into_iter().collect()
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_mangled_template_renders_or_fails_at_one_of_its_lines(
        probe in select(probes(RENDERS).chain(probes(FAILS)).map(|(_, probe)| probe).filter(|probe| probe.len() < 300).collect::<Vec<_>>()),
        at: Index,
        cut in 0..6_usize,
        noise in r#"([{}()|$.,:="'`\\ \n0-9é-]|\{\{|\}\}|end|else|/\*){0,3}"#,
    ) {
        let mut chars: Vec<char> = probe.chars().collect();
        let at = at.index(chars.len());
        chars.splice(at..chars.len().min(at + cut), noise.chars());
        let template: String = chars.into_iter().collect();
        if let Err(Error::Source { line, .. }) = render_template(&template, &json!({"list": [1], "map": {"a": 1}})) {
            prop_assert!((1..=template.split('\n').count()).contains(&line));
        }
    }

    #[test]
    fn no_arguments_make_a_function_panic(
        function in select(words()),
        calls in prop::collection::vec(prop::collection::vec(select(&ARGUMENTS[..]), 1..4), 8),
    ) {
        for arguments in calls {
            let call = format!("{function} {}", arguments.join(" "));
            let template = format!("{{{{ $loop := dict }}}}{{{{ $_ := set $loop `a` $loop }}}}{{{{ $_ := {call} }}}}");
            let result = render_template(&template, &Value::Null);
            let is_expected = matches!(result, Ok(_) | Err(Error::Source { line: 1, .. }));
            prop_assert!(is_expected, "{call}: {result:?}");
        }
    }
}
