//! Random numbers, keys and the clock: refused where the output depends on them, with the cure.

use gardener_worker::chart::Chart;
use serde_json::json;

use crate::chart_support::{compare, folder, render, render_template};

fn refusal(template: &str) -> String {
    let values = json!({"auth": {"password": "", "user": "a"}, "suffix": "", "seconds": 5});
    let result = render_template(&format!("# {template}"), &values);
    result.expect_err(template).to_string()
}

#[test]
fn nothing_in_the_output_can_depend_on_an_unstable_value() {
    for template in [
        "{{ $r | len }}",
        "{{ empty $r }}",
        "{{ kindIs `string` $r }}",
        "{{ default 1 $r }}",
        "{{ $r.Field }}",
        "{{ .Files.Get $r }}",
        "{{ if $r }}{{ end }}",
        "{{ with eq $r `a` }}{{ end }}",
        "{{ range until $r }}{{ end }}",
        "{{ and $r 1 }}",
        "{{ ternary 1 2 (eq $r `a`) }}",
        "{{ list $r }}",
        "{{ dict `a` $r | toJson }}",
        "{{ dict $r 1 | len }}",
        "{{ index (dict `a` $r) `a` 0 }}",
        "{{ dig `a` `b` 1 (dict `a` $r) }}",
        "{{ list $r | compact | len }}",
        "{{ list $r | has `a` }}",
        "{{ deepEqual (list `a`) (list $r) }}",
        "{{ $d := dict }}{{ $_ := set $d $r 1 }}{{ len $d }}",
        "{{ $d := dict }}{{ $_ := merge $d (fromYaml $r) }}{{ len $d }}",
        "{{ $_ := tpl $r . }}",
        "{{ tpl `{{ . }}` $r | len }}",
        "{{ template `t` $r }}{{ define `t` }}{{ . }}{{ end }}",
        "{{ include `t` $r | sha256sum }}{{ define `t` }}{{ . }}{{ end }}",
    ] {
        let message = refusal(&format!("{{{{ $r := randAlpha 1 }}}}\n# {template}"));
        let start = "probe/templates/a.yaml:1: randAlpha: not supported";
        assert!(message.starts_with(start), "{template}: {message}");
    }
}

#[test]
fn the_error_names_a_value_only_if_setting_it_helps() {
    let password = "set the value `auth.password`";
    let general = "pass the result in as a value";
    for (template, cure) in [
        ("{{ .Values.auth.password | default uuidv4 }}", password),
        ("{{ default uuidv4 .Values.auth.password }}", password),
        (
            "{{ .Values.absent | default uuidv4 }}",
            "set the value `absent`",
        ),
        (
            "{{ with .Values.auth }}{{ if not .password }}{{ $.Values.suffix }}{{ uuidv4 }}{{ else }}{{ b64enc .password }}{{ end }}{{ end }}",
            password,
        ),
        (
            "{{ $p := index .Values `auth` `password` }}{{ .Values.suffix }}{{ or $p uuidv4 }}",
            password,
        ),
        (
            "{{ .Values.auth.password | default uuidv4 }}{{ now }}",
            password,
        ),
        ("{{ .Values.suffix }}{{ uuidv4 }}", general),
        (
            "{{ if not .Values.allowEmpty }}{{ uuidv4 }}{{ end }}",
            general,
        ),
        (
            "{{ if and .Values.a .Values.b }}{{ .Values.a }}{{ else }}{{ uuidv4 }}{{ end }}",
            general,
        ),
        (
            "{{ date `2006` .Values.seconds }}",
            "seconds through `int64`",
        ),
        (
            "{{ toDate `2006` `2024` | durationRound }}",
            "pass the time in as a value",
        ),
    ] {
        let message = refusal(template);
        assert!(message.ends_with(cure), "{template}: {message}");
    }
}

#[test]
fn the_value_of_a_subchart_is_named_from_the_top() {
    let chart = folder(&[
        (
            "charts/db/Chart.yaml",
            "{apiVersion: v2, name: db, version: 1.0.0}",
        ),
        (
            "charts/db/templates/_key.tpl",
            "{{ define `key` }}{{ . | default (randAscii 9) }}{{ end }}",
        ),
        (
            "charts/db/templates/a.yaml",
            "a: {{ include `key` .Values.key }}\nb: {{ include `key` .Values.global.key }}",
        ),
    ]);
    let loaded = Chart::load(chart.path()).unwrap();
    assert_eq!(
        render(&loaded, &json!({})).unwrap_err().to_string(),
        "probe/charts/db/templates/_key.tpl:1: randAscii: not supported, because each rendering \
         would differ; set the value `db.key` (reached from probe/charts/db/templates/a.yaml)"
    );
    let second = render(&loaded, &json!({"db": {"key": "a"}})).unwrap_err();
    assert!(second.to_string().contains("`global.key`"), "{second}");
    let both = json!({"db": {"key": "a"}, "global": {"key": "b"}});
    assert!(compare(chart.path(), &both).unwrap().contains("a: a\nb: b"));
}

#[test]
fn the_notes_may_be_unstable() {
    let chart = folder(&[
        ("templates/NOTES.txt", "{{ now }}"),
        ("templates/a.yaml", "a: 1"),
    ]);
    assert!(compare(chart.path(), &json!({})).unwrap().contains("a: 1"));
}
