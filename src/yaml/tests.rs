//! The module is private, so its tests are here. `tests/offline` compares it with Helm.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

fn values(bytes: impl AsRef<[u8]>) -> Vec<Value> {
    let documents = read("f.yaml", bytes.as_ref()).unwrap();
    documents
        .into_iter()
        .map(|document| document.value)
        .collect()
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    read("f.yaml", bytes.as_ref()).unwrap_err().to_string()
}

#[test]
fn scalars_mean_what_they_mean_to_go() {
    for (text, expected) in [
        ("yes", json!(true)),
        ("Off", json!(false)),
        ("n", json!(false)),
        ("yEs", json!("yEs")),
        ("'yes'", json!("yes")),
        ("", json!(null)),
        ("~", json!(null)),
        ("0644", json!(420)),
        ("0o17", json!(15)),
        ("089", json!(89)),
        ("-0x1F", json!(-31)),
        ("1_000", json!(1000)),
        ("1.30", json!(1.3)),
        ("2.0", json!(2)),
        ("1e3", json!(1000)),
        (".5", json!(0.5)),
        ("1e999", json!("1e999")),
        ("+inf", json!("+inf")),
        ("18446744073709551615", json!(u64::MAX)),
        ("1:30", json!("1:30")),
        ("2024-01-02", json!("2024-01-02")),
        ("!!str 12", json!("12")),
        ("!!int '12'", json!(12)),
        ("!!binary aGk=", json!("hi")),
        ("!other 12", json!("12")),
    ] {
        assert_eq!(
            values(format!("a: {text}")),
            [json!({"a": expected})],
            "{text}"
        );
    }
}

#[test]
fn every_way_to_save_a_file_reads_the_same() {
    let text = "a: |\n  é\n  😀\n---\nb: 1\n";
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let forms: [Vec<u8>; 8] = [
        text.into(),
        marked.clone().into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        format!("---\n# nothing\n---\n{text}...\n---\n").into(),
        text.replace("b:", "\u{feff}b:").into(),
        "{\n\t\"a\":\t\"é\\n\\ud83d\\ude00\\n\"\n}\n{\"b\":1}".into(),
        "{\"a\": \"é\\n😀\\n\"}\n---\n{b: 1}".into(),
    ];
    for form in forms {
        assert_eq!(values(form), [json!({"a": "é\n😀\n"}), json!({"b": 1})]);
    }
}

#[test]
fn paths_lead_to_lines_and_source_text() {
    let text =
        "a: 1\n---\nspec:\n  pools:\n  - name: 'x'\n    version: 1.30\n    k8s.io/arch: on\n";
    let document = &read("f.yaml", text.as_bytes()).unwrap()[1];
    for (path, line, source) in [
        (".", 3, None),
        ("spec.pools", 4, None),
        ("spec.pools[0].name", 5, None),
        ("spec.pools[0].version", 6, Some("1.30")),
        ("spec.pools[0].version.more", 6, None),
        ("spec.pools[0].k8s.io/arch", 7, Some("on")),
        ("spec.pools[1].name", 4, None),
    ] {
        assert_eq!(
            (document.line_of(path), document.source_text(path)),
            (line, source),
            "{path}"
        );
    }
    assert_eq!(read("f", b"{}\n\n{\n\"a\": 1}").unwrap()[1].line_of("a"), 4);
}

#[test]
fn refusals_give_line_and_cure_but_no_value() {
    for (text, line, cure) in [
        (&b"a: 1\nb: hunter2: c"[..], 2, "quote any value"),
        (b"a:\n\tb: hunter2", 2, "indent with spaces"),
        (b"a: 1\nb: *hunter2", 2, "define the anchor"),
        (b"a: &a [*a]", 1, "move it out"),
        (b"a: hunter2\nb: 1\na: other", 3, "already on line 1"),
        (b"a: {{ hunter2 }}", 1, "quote it"),
        (b"a: !!int hunter2", 1, "remove the tag"),
        (b"a: .inf", 1, "quote the value"),
        (b"<<: hunter2", 1, "takes a map"),
        (b"a: 1\nb: hunter2\xe9", 2, "save the file as UTF-8"),
        (b"a\0:\0 \0\xe9\0", 1, "UTF-16 without a byte order mark"),
        (b"\xff\xfe\0\0a\0\0\0", 1, "UTF-32"),
        (b"\xff\xfea\0\n\0\0\xd8", 2, "neither UTF-8 nor UTF-16"),
        (b"a: 1\n\x01b: hunter2", 2, "U+0001"),
        (b"a: 1\n\0b: hunter2", 2, "U+0000"),
        (b"a:\n\xc2\xa0\xc2\xa0b: hunter2", 2, "plain spaces"),
        (b"a:\xc2\xa0hunter2\nb: 1", 1, "plain spaces"),
        (b"```yaml\na: hunter2\n```", 1, "Markdown"),
        (
            b"{\n  // note\n  \"a\": \"hunter2\"\n}",
            2,
            "does not start a comment",
        ),
        (
            b"// note\n{\n  \"a\": \"hunter2\"\n}",
            1,
            "does not start a comment",
        ),
        (b"{}\n{\"a\": [\"hunter2\"}", 2, "brackets"),
    ] {
        let message = refusal(text);
        assert!(
            message.starts_with(&format!("f.yaml:{line}: ")),
            "{message}"
        );
        assert!(
            message.contains(cure) && !message.contains("hunter2"),
            "{message}"
        );
    }
    assert_eq!(
        read_as_helm("f", b"a: 1\na: 2").unwrap()[0].value,
        json!({"a": 2})
    );
}

#[test]
fn limits_hold() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert_eq!(values(nested(MAX_DEPTH)).len(), 1);
    assert!(refusal(nested(MAX_DEPTH + 1)).contains("nest deeper"));
    assert!(refusal("- ".repeat(100_000)).contains("nest deeper"));
    assert!(refusal(format!("- &a {}\n- [*a]", nested(MAX_DEPTH - 1))).contains("nest deeper"));
    assert!(refusal(vec![b' '; MAX_BYTES + 1]).contains("64 MiB"));

    let levels = (1..40).map(|level| format!("- &a{level} [*a{0}, *a{0}]\n", level - 1));
    assert!(
        refusal(format!("- &a0 x\n{}", levels.collect::<Vec<_>>().concat()))
            .contains("aliases expand")
    );
}

#[test]
fn too_many_values_are_refused_before_any_is_read() {
    // The parser would stop at the unknown alias.
    let text = format!("- *unknown\n{}", "- 1\n".repeat(limits::MAX_NODES));
    let sifted = read_sifting("f.yaml", text.as_bytes(), "Shoot", &mut |_| true);
    for error in [refusal(&text), sifted.unwrap_err().to_string()] {
        assert!(error.starts_with("f.yaml:4000001: "), "{error}");
        assert!(error.contains("4000000 keys and values"), "{error}");
    }
}

/// Text that is thick with YAML's syntax.
const TEXT: &str = r#"([-?:,\[\]{}#&*!|>'"%@`~\\ \n\t\r.0-9a-cé😀\x00\x7f\u{85}\u{a0}\u{feff}]|yes|null|<<|---|: |word word word word ){0,12}"#;

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        1 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<f64>().prop_map(|number| scalar::float_to_json(number).into()),
        6 => TEXT.prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        let key = TEXT.prop_filter("refused", |key| !key.starts_with('\u{a0}'));
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((key, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_written_reads_back(value in any_value()) {
        let expected = [json!({"root": value})];
        prop_assert_eq!(&values(to_string(&expected[0])), &expected);
        prop_assert_eq!(&values(to_pretty_string(&expected[0])), &expected);
        prop_assert_eq!(&values(expected[0].to_string()), &expected);
    }

    #[test]
    fn mangled_input_is_read_or_refused(value in any_value(), at: prop::sample::Index, noise in TEXT, byte: u8) {
        let mut bytes = to_string(&value).into_bytes();
        let at = at.index(bytes.len());
        bytes.splice(at..=at, noise.bytes().chain([byte]));
        if let Err(error) = read("f.yaml", &bytes) {
            prop_assert!(error.line >= 1 && error.line <= bytes.len() + 1);
        }
    }
}
