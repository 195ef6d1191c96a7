use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

/// Fills `text` with `status` as the Worker's status.
fn fill(text: &str, status: &Value) -> Result<Value, String> {
    let source = Source {
        name: "t.hbs".into(),
        text: text.into(),
    };
    let context = Context::from(json!({"status": status, "zone": "b", "pool": {"name": "cpu"}}));
    let filled = Template::file(&source, Scope::Zone).and_then(|t| t.map(&context));
    filled.map_err(|error| error.to_string())
}

const EVERYWHERE: &str = "\
plain: {{status}}
double: \"{{status}}\"
single: '{{status}}'
unescaped: {{{status}}}
within: a {{status}} b
flow: [{{status}}, {k: {{status}} }]
keys:
  {{status}}: 1
  x{{status}}y: 2
block: |
  {{status}}
";

fn assert_stays_text(text: &str) {
    let expected = json!({
        "plain": text, "double": text, "single": text, "unescaped": text,
        "within": format!("a {text} b"),
        "flow": [text, {"k": text}],
        "keys": {text: 1, format!("x{text}y"): 2},
        "block": format!("{text}\n"),
    });
    assert_eq!(fill(EVERYWHERE, &json!(text)), Ok(expected), "{text:?}");
}

#[test]
fn text_stays_text_wherever_it_is_inserted() {
    let texts = "0123|no|null|~|1.30||a: b|a\nb: c|\"|'|\\|{{zone}}|# c|*a|<<|[1]|<&>|\n---\n|\u{e000}0\u{e000}|\u{e001}";
    texts.split('|').for_each(assert_stays_text);
}

#[test]
fn a_lone_unquoted_expression_keeps_its_type() {
    let status = json!({"n": 7, "b": false, "l": [1, "2"], "m": {"a.b": null}});
    let text = "{i: {{status.n}}, q: '{{status.n}}', u: {{status.n}}Gi, b: {{status.b}}, \
                l: {{status.l}}, a.m: {{status.m}} }";
    let expected =
        json!({"i": 7, "q": "7", "u": "7Gi", "b": false, "l": [1, "2"], "a.m": {"a.b": null}});
    assert_eq!(fill(text, &status), Ok(expected));
}

#[test]
fn helpers_and_blocks() {
    let status = json!({"size": "1Ti", "off": false, "nets": [{"zone": "a", "id": 1}, {"zone": "b", "id": 2}]});
    for (text, expected) in [
        ("{{gib status.size}}", json!(1024)),
        ("{{int \"0123\"}}", json!(123)),
        ("{{default status.none status.off 1}}", json!(false)),
        ("{{default status.none null}}", json!(null)),
        ("{{lower (concat \"A\" 1 zone)}}", json!("a1b")),
        ("{{replace \"1+2\" \"+\" \"_\"}}", json!("1_2")),
        ("{{lookup (find status.nets zone=zone) \"id\"}}", json!(2)),
        ("{{#with (lookup status.nets 0)}}{{id}}{{/with}}", json!(1)),
        ("{{#if (lookup status \"x\")}}1{{else}}2{{/if}}", json!(2)),
        (
            "{{#if status.off}}1{{else if (eq zone \"b\")}}3{{/if}}",
            json!(3),
        ),
        (
            "[{{#each status.nets}}{{id}}-{{@root.zone}},{{/each}}]",
            json!(["1-b", "2-b"]),
        ),
        ("'\\{{zone}}'", json!("{{zone}}")),
    ] {
        let filled = fill(&format!("a: {text}"), &status);
        assert_eq!(filled, Ok(json!({"a": expected})), "{text}");
    }
}

#[test]
fn errors_name_the_line_of_the_template() {
    let status = json!({"list": (0..200).collect::<Vec<_>>(), "key": "a", "none": null});
    let loops = "{{#each @root.status.list}}".repeat(9) + &"{{/each}}".repeat(9);
    let aliases = format!("b: [&a {{{{status.list}}}}{}]", ", *a".repeat(9000));
    let blocks = "{{#if zone}}".repeat(50_000);
    let brackets = format!("{{{{lower {}", "(lower ".repeat(50_000));
    for (text, message) in [
        ("b: {{status.typo}}", "status.typo has no value"),
        ("b: {{status.none}}", "status.none has no value"),
        ("b: {{lower status.typo}}", "status.typo has no value"),
        ("b: {{default status.a status.b}}", "status.b has no value"),
        ("b: {{lookup status 'x'}}", "looks up has no value"),
        ("{{#each status.typo}}{{/each}}", "status.typo has no value"),
        ("{{#if pool.volme}}{{/if}}", "did you mean volume?"),
        (
            "{{#with pool}}{{#if ../pool.volme}}{{/if}}{{/with}}",
            "did you mean volume?",
        ),
        ("{{#if pool.volume.sise}}{{/if}}", "did you mean size?"),
        ("{{#if (eq zoen 1)}}{{/if}}", "did you mean zone?"),
        ("b: {{lowr zone}}", "did you mean lower?"),
        ("b: {{insert zone}}", "unknown helper insert"),
        ("{{> other}}", "partials"),
        ("b: {{zone", "invalid handlebars"),
        ("b: x{{status.list}}", "cannot be part of a text"),
        ("{{status.key}}: 2", "gets two different values"),
        ("a: 2", "already in the map"),
        ("b: c: {{zone}}", "invalid YAML"),
        ("b: {{gib zone}}", "zone: \"b\" is not a size"),
        ("{{fail 'no ' zone}}", "no b"),
        (&loops, "limit of 4 MiB"),
        (&aliases, "limit of 4 MiB"),
        (&blocks, "limit of 32 levels"),
        (&"{{\t#if zone}}".repeat(5000), "limit of 32 levels"),
        (
            &format!("{{{{#if zone}}}}{}", "{{else\tif zone}}".repeat(5000)),
            "limit of 32 levels",
        ),
        (
            "{{#each pool.zones}}{{#if pool.name}}{{/if}}{{/each}}",
            "write @root.pool.name",
        ),
        (&brackets, "limit of 32 levels"),
    ] {
        // Before it, the output has more lines than the template.
        let head = "a: 1\nl:\n{{#each status.list}}\n- {{this}}\n{{/each}}\n";
        let error = fill(&format!("{head}{text}"), &status).unwrap_err();
        assert!(
            error.starts_with("t.hbs:6: ") && error.contains(message),
            "{text:.40}: {error}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_stays_text(text in "(?s)([ -~\n\t]|.){0,24}") {
        assert_stays_text(&text);
    }

    #[test]
    fn a_mangled_template_never_panics(cut in 0..EVERYWHERE.len(), extra in "(\\{\\{|\\}\\}|[#/^(~!\"' \n]|else|if|zone|\\.\\./){0,8}") {
        let (before, after) = EVERYWHERE.split_at(cut);
        if let Err(error) = fill(&format!("{before}{extra}{after}"), &json!("a")) {
            prop_assert!(error.starts_with("t.hbs:"), "{error}");
        }
    }
}

#[test]
fn an_absent_field_can_be_asked_about() {
    let text = "a: [{{not status.x}}, {{eq status.x 1}}, {{ne status.x 1}}, {{eq zone 'b'}}]";
    assert_eq!(
        fill(text, &json!({})),
        Ok(json!({"a": [true, false, true, true]}))
    );
}

#[test]
fn look_alikes_are_not_mistaken() {
    let escaped = format!("a: '{}'", "\\{{#x}} ".repeat(40));
    for (text, expected) in [
        (
            "a: {b: {{status}} }\na.b: x",
            json!({"a": {"b": [{"name": "n"}]}, "a.b": "x"}),
        ),
        (
            "{{#each status as |pool|}}a: {{pool.name}}{{/each}}",
            json!({"a": "n"}),
        ),
        (&escaped, json!({"a": "{{#x}} ".repeat(40)})),
    ] {
        assert_eq!(fill(text, &json!([{"name": "n"}])), Ok(expected));
    }
}
