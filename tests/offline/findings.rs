//! All findings of a pool come in one run, and each field without effect is named.

use std::process::Output;

use serde_json::{Value, json};

use crate::check::command;
use crate::render_support::scratch;

/// A provider's example, with its first pool alone.
struct Case {
    objects: Vec<Value>,
    /// The files of a provider.
    files: Vec<(&'static str, String)>,
}

impl Case {
    fn new(provider: &str) -> Self {
        let path = sandbox::checkout().join(format!("manifests/examples/{provider}.yaml"));
        let mut case = Self {
            objects: sandbox::parse_yaml(&std::fs::read_to_string(path).unwrap()).unwrap(),
            files: Vec::new(),
        };
        let pools = &mut case.spec("Worker")["pools"];
        pools.as_array_mut().unwrap().truncate(1);
        case
    }

    /// The Worker of Hetzner's example, under a provider with this template.
    fn with_template(template: &str, definition: &str) -> Self {
        let definition = format!(
            "type: hcloud\nimages: {{multiArch: true}}\nmcm: {{sidecar: {{image: d}}}}\n{definition}"
        );
        let files = vec![
            ("p/provider.yaml", definition),
            (
                "p/providerSpec.yaml.hbs",
                format!("zone: {{{{zone}}}}\n{template}\n"),
            ),
        ];
        Self {
            files,
            ..Self::new("hcloud")
        }
    }

    fn spec(&mut self, kind: &str) -> &mut Value {
        let mut objects = self.objects.iter_mut();
        &mut objects.find(|object| object["kind"] == kind).unwrap()["spec"]
    }

    fn pool(mut self, fields: &Value) -> Self {
        let pool = self.spec("Worker")["pools"][0].as_object_mut().unwrap();
        pool.extend(fields.as_object().unwrap().clone());
        self
    }

    fn run(&self, words: &str) -> Output {
        let mut files = self.files.clone();
        files.push(("in.json", format!("{:#}", json!(self.objects))));
        let folder = scratch(&files);
        let provider = if self.files.is_empty() {
            ""
        } else {
            " --provider-dir p"
        };
        let mut command = command(&format!("{words}{provider} -f in.json"));
        command.current_dir(folder.path()).output().unwrap()
    }

    fn findings(&self, severity: &str) -> Vec<Value> {
        let output = self.run("check -o json");
        let outcome: Value = serde_json::from_slice(&output.stdout).expect("a report");
        let mut findings = outcome["findings"].as_array().unwrap().clone();
        findings.retain(|finding| finding["severity"] == severity);
        findings
    }

    /// The fields of the findings within the pool, sorted and joined by spaces.
    fn fields(&self, severity: &str) -> String {
        let field = |finding: &Value| {
            assert_ne!(finding["cure"], "correct it, and check again", "{finding}");
            finding["field"]
                .as_str()
                .unwrap()
                .replace("spec.pools[0].", "")
        };
        let mut fields: Vec<String> = self.findings(severity).iter().map(field).collect();
        fields.sort();
        fields.join(" ")
    }
}

#[test]
fn a_semicolon_in_a_value_stays_in_the_problem() {
    let case = Case::new("aws").pool(&json!({"machineType": "m6i.large; a: b"}));
    let [finding] = &case.findings("error")[..] else {
        panic!("one finding is due");
    };
    assert_eq!(finding["field"], "spec.pools[0].machineType");
    assert_eq!(
        finding["problem"],
        r#""m6i.large; a: b" is not in the CloudProfile"#
    );
    assert_eq!(finding["cure"], "choose one that is");
}

#[test]
fn every_cloud_reports_all_findings_of_a_pool() {
    for (provider, config, own) in [
        (
            "aws",
            json!({"cpuOption": {}, "placment": {}, "volume": {"iops": "x", "throughput": 0}}),
            "cpuOption placment volume.iops volume.throughput",
        ),
        (
            "azure",
            json!({"a": 1, "b": 2, "diagnosticsProfile": 3, "volume": {"caching": "x"}}),
            "a b diagnosticsProfile volume.caching",
        ),
        (
            "gcp",
            json!({"a": 1, "gpu": {"count": "x"}, "serviceAccount": {}}),
            "a gpu.acceleratorType gpu.count serviceAccount.email",
        ),
        (
            "openstack",
            json!({"a": 1, "additionalSecurityGroups": ["", "x", ""], "serverGroup": {"policy": "x"}}),
            "a additionalSecurityGroups[0] additionalSecurityGroups[2] serverGroup.policy",
        ),
    ] {
        let case = Case::new(provider).pool(&json!({
            "providerConfig": config,
            "volume": {"type": "x", "size": "77"},
            "machineType": "none",
            "machineImage": {"name": "gardenlinux", "version": "0.0.1"},
            "userDataSecretRef": {"name": "absent", "key": "k"},
            "maxSurge": "x",
            "clusterAutoscaler": {"scaleDownUnneededTime": "x", "scaleDownUnreadyTime": "y"},
        }));
        let own: Vec<String> = own
            .split(' ')
            .map(|f| format!("providerConfig.{f}"))
            .collect();
        let expected = format!(
            "clusterAutoscaler.scaleDownUnneededTime clusterAutoscaler.scaleDownUnreadyTime \
             machineImage machineType maxSurge {} userDataSecretRef volume.size",
            own.join(" ")
        );
        assert_eq!(case.fields("error"), expected, "{provider}");
        let printed = String::from_utf8(case.run("render").stderr).unwrap();
        assert_eq!(
            printed.lines().count(),
            expected.split(' ').count(),
            "{printed}"
        );
    }
}

#[test]
fn bad_zones_hide_nothing_and_cause_nothing() {
    for provider in ["aws", "azure", "gcp", "openstack"] {
        let fields =
            json!({"zones": [], "volume": {"type": "x", "size": "7"}, "providerConfig": {"a": 1}});
        let found = Case::new(provider).pool(&fields).fields("error");
        assert_eq!(found, "providerConfig.a volume.size zones", "{provider}");
    }
    let fields = json!({"zones": ["x", "y"], "providerConfig": {"a": 1}});
    let found = Case::new("aws").pool(&fields).fields("error");
    assert_eq!(found, "providerConfig.a zones zones[1]");
    let fields = json!({"zones": [], "name": "p".repeat(50)});
    assert_eq!(Case::new("aws").pool(&fields).fields("error"), "name zones");
}

#[test]
fn a_file_provider_reports_its_template_beside_a_missing_image() {
    let template = "image: {{image.imageName}}\ndisk: {{gib pool.volume.size}}";
    let case = Case::with_template(template, "poolConfigFields: []").pool(&json!({
        "machineImage": {"name": "none", "version": "1"},
        "volume": {"size": "7"},
        "providerConfig": {"a": 1, "b": 2},
    }));
    assert_eq!(
        case.fields("error"),
        "machineImage providerConfig.a providerConfig.b spec.pools[0]"
    );
}

#[test]
fn a_missing_credential_hides_no_fault_of_a_pool() {
    let case = Case::with_template("", "credentials: {a: absent, b: gone}")
        .pool(&json!({"maxSurge": "x"}));
    assert_eq!(
        case.fields("error"),
        "maxSurge spec.secretRef spec.secretRef"
    );
}

fn with_volumes(case: Case) -> Case {
    case.pool(&json!({
        "volume": {"type": "pd-ssd", "size": "50Gi", "encrypted": true},
        "dataVolumes": [{"name": "d", "type": "pd-ssd", "size": "9Gi", "encrypted": true}],
        "kubeletDataVolumeName": "d",
        "providerConfig": null,
    }))
}

#[test]
fn each_provider_names_the_volume_settings_that_it_ignores() {
    for (provider, expected) in [
        ("aws", ""),
        ("azure", "dataVolumes[0].encrypted volume.encrypted"),
        ("gcp", "dataVolumes[0].encrypted volume.encrypted"),
        (
            "openstack",
            "dataVolumes kubeletDataVolumeName volume.encrypted",
        ),
        ("local", "dataVolumes kubeletDataVolumeName volume"),
    ] {
        let case = with_volumes(Case::new(provider));
        assert_eq!(case.fields("warning"), expected, "{provider}");
        let output = case.run("render");
        assert!(output.status.success(), "{output:?}");
        let printed = String::from_utf8(output.stderr).unwrap();
        let warnings = printed.matches("has no effect").count();
        assert_eq!(warnings, expected.split_whitespace().count(), "{printed}");
    }
}

#[test]
fn settings_that_another_one_overrides_are_named() {
    let case = Case::new("aws").pool(&json!({
        "machineControllerManager": {"autoPreserveFailedMachineMax": 1},
        "providerConfig": {"cpuOptions": {"coreCount": 1}, "dataVolumes": [{"name": "none"}]},
    }));
    assert_eq!(
        case.fields("warning"),
        "providerConfig.cpuOptions.coreCount providerConfig.dataVolumes[0].name"
    );
}

#[test]
fn a_file_provider_names_what_its_templates_do_not_read() {
    let data = "dataVolumes kubeletDataVolumeName";
    let disks = "dataVolumes[0].encrypted dataVolumes[0].type";
    for (template, definition, expected) in [
        ("", "", format!("{data} volume")),
        ("a: {{pool}}", "", String::new()),
        (
            "a: {{pool.volume}}\nb: {{pool.dataVolumes}}",
            "",
            String::new(),
        ),
        (
            "{{#if pool.volume}}\na: {{gib pool.volume.size}}\n{{/if}}",
            "",
            format!("{data} volume.encrypted volume.type"),
        ),
        (
            "{{#with pool.volume}}\na: {{size}}\n{{#if this.encrypted}}\nb: 1\n{{/if}}\n{{/with}}",
            "hashInputs: [pool.volume.type]",
            data.into(),
        ),
        (
            "a:\n{{#each pool.dataVolumes}}\n- [{{size}}, {{../pool.volume}}]\n{{/each}}",
            "",
            disks.into(),
        ),
        (
            "a:\n{{#each pool.dataVolumes as |disk|}}\n- {{disk.size}}\n{{/each}}",
            "nodeLabels: {a: '{{lookup pool.volume \"type\"}}'}",
            format!("{disks} volume.encrypted volume.size"),
        ),
    ] {
        let case = with_volumes(Case::with_template(template, definition));
        assert_eq!(case.fields("error"), "", "{template}");
        assert_eq!(case.fields("warning"), expected, "{template}");
    }
    let config = json!({"providerConfig": {"kind": "WorkerConfig", "a": {"b": 1, "c": 2}, "d": 3}});
    let case = Case::with_template("a: {{pool.providerConfig.a.b}}", "").pool(&config);
    assert_eq!(
        case.fields("warning"),
        "providerConfig.a.c providerConfig.d"
    );
}

#[test]
fn an_openstack_image_name_serves_only_its_own_architecture() {
    let elsewhere = json!([{"name": "elsewhere", "id": "1", "architecture": "arm64"}]);
    for (regions, listed) in [(elsewhere, json!([])), (json!([]), json!(["arm64"]))] {
        for architecture in ["amd64", "arm64"] {
            let image = json!({"name": "os", "version": "1.0.0"});
            let pool = json!({"architecture": architecture, "machineImage": image});
            let mut case = Case::new("openstack").pool(&pool);
            let images = |version: Value| json!([{"name": "os", "versions": [version]}]);
            let entry = json!({"version": "1.0.0", "image": "os-arm", "regions": regions});
            case.spec("Cluster")["cloudProfile"]["spec"] = json!({
                "machineImages": images(json!({"version": "1.0.0", "architectures": listed})),
                "providerConfig": {"machineImages": images(entry)},
            });
            let output = case.run("render");
            let boots = String::from_utf8_lossy(&output.stdout).contains("imageName: os-arm");
            let refused = String::from_utf8_lossy(&output.stderr).contains("has no image for");
            let is_arm = architecture == "arm64";
            assert_eq!((boots, refused), (is_arm, !is_arm), "{output:?}");
        }
    }
}

#[test]
fn the_guide_shows_the_example_provider_as_it_is() {
    let guide = include_str!("../../docs/tasks/writing-a-provider.md");
    let source = include_str!("../../examples/toy-cloud.rs");
    let code = &source[source.find("\nuse ").unwrap() + 1..];
    let block = format!("```rust\n{code}```\n");
    assert!(guide.contains(&block), "copy the example into the guide");
}
