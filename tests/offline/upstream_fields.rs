//! Fields that a Go extension has added to its `WorkerConfig`: finding them, and living with them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use regex::Regex;
use serde_json::{Map, Value, json};

use crate::clouds::{example, findings};
use crate::plan_support::{Side, each, plan, run, text};

/// Returns a value of the Go type `name` in which every field of every struct is present.
fn sample(structs: &BTreeMap<&str, &str>, name: &str) -> Value {
    let name = name.trim_start_matches('*');
    if let Some(item) = name.strip_prefix("[]") {
        let item = sample(structs, item);
        return if item.is_null() { item } else { json!([item]) };
    }
    let Some(body) = structs.get(name) else {
        return Value::Null;
    };
    let mut fields = Map::new();
    for line in body
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with("//"))
    {
        let (declaration, tags) = line.split_once('`').unwrap_or((line, ""));
        let value = sample(structs, declaration.split_whitespace().last().unwrap_or(""));
        let tag = tags.split_once("json:\"").map_or("", |(_, tag)| tag);
        match tag.split([',', '"']).next().unwrap() {
            "" => fields.extend(value.as_object().cloned().unwrap_or_default()),
            key => fields.extend([(key.to_owned(), value)]),
        }
    }
    fields.into()
}

/// Returns the fields of the `WorkerConfig` in the Go `source` that `provider` does not know.
fn added_fields(provider: &str, source: &str) -> Vec<String> {
    let pattern = Regex::new(r"(?ms)^type (\w+) struct \{$(.*?)^\}").unwrap();
    let structs = pattern
        .captures_iter(source)
        .map(|found| found.extract().1.into());
    let config = sample(&structs.collect(), "WorkerConfig");
    assert!(config.is_object(), "the source has no WorkerConfig");
    let side = example(provider).with("pool/providerConfig", config);
    let output = run(&side, &side, &["check", "-o", "json", "-f", "new.json"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    let unknown = findings.filter(|finding| finding["problem"] == "unknown field");
    let field = |finding: &Value| {
        finding["field"]
            .as_str()
            .unwrap()
            .replace("spec.pools[0].providerConfig.", "")
    };
    let mut fields: Vec<String> = unknown.map(field).collect();
    fields.sort();
    fields
}

#[test]
#[ignore = "needs a checkout of a Go extension in UPSTREAM"]
fn the_provider_knows_every_field_of_the_checkout() {
    let checkout = PathBuf::from(std::env::var_os("UPSTREAM").expect("UPSTREAM is not set"));
    let types = |provider: &str| checkout.join(format!("pkg/apis/{provider}/v1alpha1"));
    let provider = ["aws", "azure", "gcp", "openstack"]
        .into_iter()
        .find(|p| types(p).is_dir());
    let provider = provider.expect("UPSTREAM is no extension of a built-in cloud");
    let files = types(provider)
        .read_dir()
        .unwrap()
        .map(|e| e.unwrap().path());
    let source: String = files
        .filter_map(|path| std::fs::read_to_string(path).ok())
        .collect();
    assert_eq!(
        added_fields(provider, &source),
        [""; 0],
        "new in {provider}"
    );
}

#[test]
fn added_fields_are_found_at_any_depth() {
    let source = r#"
type WorkerConfig struct {
	metav1.TypeMeta `json:",inline"`
	// Old is gone. `json:"old"`
	Hibernate *bool `json:"hibernate,omitempty"`
	Volume *Speed `json:"volume,omitempty"`
	DataVolumes []Extra `json:"dataVolumes,omitempty"`
}
type Speed struct {
	IOPS *int64 `json:"iops,omitempty"`
	Burst *bool `json:"burst,omitempty"`
}
type Extra struct {
	Name string `json:"name"`
	Speed `json:",inline"`
}
"#;
    assert_eq!(
        added_fields("aws", source),
        ["dataVolumes[0].burst", "hibernate", "volume.burst"]
    );
}

/// The example with the status that the controller gives it.
fn running(side: &Side) -> Side {
    let output = run(side, side, &["render", "-o", "json", "-f", "new.json"]);
    let list: Value = serde_json::from_slice(&output.stdout).unwrap();
    let worker = list["items"].as_array().unwrap().last().unwrap();
    side.with("Worker/status", worker["status"].clone())
}

#[test]
fn an_unknown_field_stops_only_a_pool_that_has_never_run() {
    for provider in ["aws", "azure", "gcp", "openstack"] {
        let fresh = example(provider).with("pool/kubernetesVersion", "1.35.0".into());
        let add = |side: &Side| side.with("pool/providerConfig/tomorrow", true.into());
        let old = running(&fresh);

        // An edited manifest has no status of its own.
        let report = plan(&old, &add(&fresh));
        assert_eq!(report["pools"][0]["action"], "unchanged", "{report}");
        assert_eq!(each(&report["warnings"], "code"), json!(["NoEffect"]));
        assert!(
            report["warnings"]
                .to_string()
                .contains("providerConfig.tomorrow")
        );

        let new = add(&old);
        let larger = new.with("pool/nodeAgentSecretName", "other".into());
        assert_eq!(plan(&new, &larger)["pools"][0]["action"], "rolled");

        let renamed = new.with("pool/name", "cp".into());
        let output = crate::plan_support::compare(&old, &renamed, &[]);
        assert!(
            [text(&output.stdout), text(&output.stderr)]
                .concat()
                .contains("unknown field")
        );

        let error = "error spec.pools[0].providerConfig.tomorrow";
        assert_eq!(findings(&new)[0], error);
        assert!(
            !run(&new, &new, &["render", "-f", "new.json"])
                .status
                .success()
        );
    }
}

#[test]
fn an_unknown_field_in_a_hashed_text_replaces_no_machine() {
    let old = running(&example("aws").with("pool/kubernetesVersion", "1.33.0".into()));
    let new = old.with("pool/providerConfig/volume/iosp", 3000.into());
    let output = crate::plan_support::compare(&old, &new, &["-ojson"]);
    let report = text(&output.stdout);
    assert!(report.contains("\"unknownField\""), "{report}");
}
