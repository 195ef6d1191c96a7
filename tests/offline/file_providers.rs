//! Providers that are defined by files, and add-ons, through `render`.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::chart_support::{CHART_YAML, write};
use crate::render_support::{
    LOCAL, assert_refused, decoded, edited, objects, of_kind, render, scratch, utf16,
};

const HCLOUD: &str = include_str!("../../manifests/examples/hcloud.yaml");
const ALICLOUD: &str = include_str!("../../manifests/examples/alicloud.yaml");
const RENDER: &str = "render --provider-dir p -f in.yaml";
const MINIMAL: &str = "type: toy\nmcm:\n  sidecar:\n    image: driver:v1\n";
const SPEC: &str = "size: {{pool.machineType}}\nimage: {{image.image}}\n";

/// Renders `input` with the providers that the project ships.
fn shipped(input: &str) -> Result<Vec<Value>, String> {
    let folder = scratch(&[("in.yaml", input)]);
    let providers = sandbox::checkout().join("providers");
    symlink(providers, folder.path().join("p")).unwrap();
    objects(folder.path(), RENDER)
}

fn toy_worker() -> String {
    edited(LOCAL, "\n  type: local", "\n  type: toy")
}

/// A provider in `p`, with `more` in its definition, and a Worker for it.
fn toy(more: &str) -> TempDir {
    scratch(&[
        ("p/provider.yaml", &*format!("{MINIMAL}{more}")),
        ("p/providerSpec.yaml.hbs", SPEC),
        ("in.yaml", &toy_worker()),
    ])
}

fn with_pool_fields(input: &str, fields: &str) -> String {
    edited(
        input,
        "maxSurge: 1",
        &format!("maxSurge: 1\n      {fields}"),
    )
}

fn addon(all: &[Value], name: &str) -> Vec<Value> {
    let resource = format!("extension-worker-addon-{name}");
    let secrets = of_kind(all, "Secret");
    let secret = secrets.iter().find(|s| s["metadata"]["name"] == resource);
    sandbox::parse_yaml(&decoded(&secret.unwrap()["data"][format!("{name}.yaml")])).unwrap()
}

#[test]
fn hetzner_gets_what_its_driver_reads() {
    let all = shipped(HCLOUD).unwrap();
    let mut spec = json!({
        "cluster": "shoot--demo--hcloud",
        "zone": "hel1-dc2",
        "serverType": "cx33",
        "imageName": "ubuntu-24.04",
        "sshFingerprint": "00:11:22:33:44:55:66:77:88:99:aa:bb:cc:dd:ee:ff",
        "networkName": "shoot--demo--hcloud-workers",
        "tags": {"mcm.gardener.cloud/cluster": "shoot--demo--hcloud", "mcm.gardener.cloud/role": "node"},
    });
    assert_eq!(of_kind(&all, "MachineClass")[0]["providerSpec"], spec);
    let deployment = of_kind(&all, "MachineDeployment")[0];
    assert_eq!(
        deployment["metadata"]["name"],
        "shoot--demo--hcloud-cpu-hel1-dc2"
    );
    assert_eq!(decoded(&all[0]["data"]["token"]), "not-a-real-token");

    let input = edited(HCLOUD, "stringData:", "stringData:\n  hcloudTokenMCM: own");
    let input = edited(
        &input,
        "    sshF",
        "    floatingPoolName: \"0123\"\n    sshF",
    );
    let input = edited(
        &input,
        "        version: 24.4.0\n      min",
        "        version: \"22.04\"\n      min",
    );
    let status = "status: {providerStatus: {placementGroupIds: {shoot--demo--hcloud-cpu: 42}}}";
    let all = shipped(&format!("{input}{status}")).unwrap();
    spec["floatingPoolName"] = "0123".into();
    spec["placementGroupID"] = "42".into();
    spec["imageName"] = "ubuntu-22.04".into();
    assert_eq!(of_kind(&all, "MachineClass")[0]["providerSpec"], spec);
    assert_eq!(decoded(&all[0]["data"]["token"]), "own");
}

fn class_names(all: &[Value]) -> Vec<&str> {
    let classes = of_kind(all, "MachineClass").into_iter();
    classes
        .map(|class| class["metadata"]["name"].as_str().unwrap())
        .collect()
}

#[test]
fn hetzner_takes_what_a_pool_leaves_out_from_the_profile() {
    // The name that release 0.1.0 gives.
    let name = "shoot--demo--hcloud-cpu-hel1-dc2-1870a";
    assert_eq!(class_names(&shipped(HCLOUD).unwrap()), [name]);

    let zoneless = edited(HCLOUD, "      zones: [hel1-dc2]\n", "");
    assert_refused(shipped(&zoneless), &["zones: is empty"]);
    let regions =
        "regions: [{name: fsn1, zones: [{name: other}]}, {name: hel1, zones: [{name: hel1-dc2}]}]";
    let input = edited(
        &zoneless,
        "machineTypes:",
        &format!("{regions}\n      machineTypes:"),
    );
    assert_eq!(class_names(&shipped(&input).unwrap()), [name]);

    let spec =
        |input: &str| of_kind(&shipped(input).unwrap(), "MachineClass")[0]["providerSpec"].clone();
    for empty in ["imageName: \"\"", "imageName: null"] {
        let input = edited(HCLOUD, "imageName: ubuntu-24.04", empty);
        assert_eq!(spec(&input)["imageName"], "ubuntu-24.4.0");
    }
    let options = "machineTypeOptions: [{name: cx33, extraConfig: {a: b}}]\n        machineImages:";
    assert_eq!(
        spec(&edited(HCLOUD, "machineImages:", options))["extraConfig"],
        json!({"a": "b"})
    );
}

/// The hashes were worked out apart from the product, by the steps in the Go extension's source.
#[test]
fn alibaba_gets_the_names_and_hashes_of_its_go_extension() {
    let disks = edited(
        ALICLOUD,
        "size: 50Gi}",
        "size: 50Gi, encrypted: true}\n      labels: {team: a, bare: ''}\n      dataVolumes: \
         [{name: z, size: 20Gi, type: cloud_ssd, encrypted: false}, {name: a, size: 30Gi}]",
    );
    let v2 = |input: &str| {
        edited(
            input,
            "minimum:",
            "nodeAgentSecretName: agent\n      minimum:",
        )
    };
    for (input, hash) in [
        (ALICLOUD.to_owned(), "e95a5"),
        (disks.clone(), "a7471"),
        (v2(ALICLOUD), "9b6b6"),
        (v2(&disks), "a06dc"),
    ] {
        let names =
            ["a", "b"].map(|zone| format!("shoot--demo--alicloud-cpu-eu-central-1{zone}-{hash}"));
        assert_eq!(class_names(&shipped(&input).unwrap()), names);
    }

    let spec =
        |input: &str| of_kind(&shipped(input).unwrap(), "MachineClass")[1]["providerSpec"].clone();
    assert_eq!(spec(ALICLOUD)["imageID"], "m-plain");
    let expected = json!({
        "imageID": "m-encrypted", "instanceType": "ecs.g7.xlarge",
        "region": "eu-central-1", "zoneID": "eu-central-1b",
        "securityGroupID": "sg-1", "vSwitchID": "vsw-b",
        "systemDisk": {"category": "cloud_essd", "size": 50},
        "dataDisks": [
            {"name": "z", "description": "shoot--demo--alicloud-datavol-z", "size": 20,
             "deleteWithInstance": true, "category": "cloud_ssd", "encrypted": false},
            {"name": "a", "description": "shoot--demo--alicloud-datavol-a", "size": 30,
             "deleteWithInstance": true},
        ],
        "instanceChargeType": "PostPaid", "internetChargeType": "PayByTraffic",
        "internetMaxBandwidthIn": 5, "spotStrategy": "NoSpot",
        "tags": {
            "kubernetes.io/cluster/shoot--demo--alicloud": "1",
            "kubernetes.io/role/worker/shoot--demo--alicloud": "1",
            "team": "a",
        },
    });
    assert_eq!(spec(&disks), expected);
    assert_refused(
        shipped(&edited(&disks, "m-encrypted, encrypted: true", "m-2")),
        &["no encrypted copy"],
    );
    assert_refused(
        shipped(&edited(ALICLOUD, "eu-central-1b]", "eu-central-1c]")),
        &["eu-central-1c has no vSwitch"],
    );
}

#[test]
fn a_loop_that_could_never_roll_a_pool_is_refused() {
    for (entry, cure) in [
        ("{each: pool.dataVolumes, inputs: [sise]}", "mean size?"),
        (
            "{each: pool.dataVolums, inputs: [size]}",
            "mean dataVolumes?",
        ),
        ("{each: pool.zones}", "inputs: [size, type]"),
        ("'{{#each pool.zones}}{{/each}}'", "inputs: [size, type]"),
    ] {
        let folder = toy(&format!("hashInputs: [{entry}]"));
        assert_refused(objects(folder.path(), RENDER), &["provider.yaml:5", cure]);
    }
}

#[test]
fn a_loop_over_no_items_adds_nothing_to_the_hash() {
    let names = |definition: &str, config: &str| {
        let folder = toy(definition);
        let fields = format!("nodeAgentSecretName: agent\n      providerConfig: {config}");
        write(
            folder.path(),
            "in.yaml",
            with_pool_fields(&toy_worker(), &fields),
        );
        class_names(&objects(folder.path(), RENDER).unwrap()).join(" ")
    };
    let looped = |config| {
        names(
            "hashInputs: [{each: pool.providerConfig.disks, inputs: ['@key', this]}]",
            config,
        )
    };
    let plain = names("hashInputs: []", "{}");
    for config in ["{}", "{disks: null}", "{disks: []}", "{disks: {}}"] {
        assert_eq!(looped(config), plain, "{config}");
    }
    assert_ne!(looped("{disks: [1]}"), plain);
    assert_ne!(looped("{disks: {a: 1}}"), looped("{disks: {b: 1}}"));
}

#[test]
fn hetzner_refuses_what_cannot_work() {
    let config = |fields| with_pool_fields(HCLOUD, &format!("providerConfig: {{{fields}}}"));
    for (input, message) in [
        (
            edited(HCLOUD, "hcloudToken", "other"),
            "key \"hcloudToken\"",
        ),
        (
            edited(HCLOUD, "sshFingerprint", "other"),
            "providerSpec.yaml.hbs:5: infrastructure.sshFingerprint has no value",
        ),
        (
            edited(HCLOUD, "1.34.3", "1.26.1"),
            "does not support 1.26.1",
        ),
        (
            edited(HCLOUD, "- version: 24.4.0", "- version: 24.4.1"),
            "choose one of the versions",
        ),
        (
            config("placementGroupType: spread"),
            "cannot create a placement group",
        ),
        (config("nodeTemplat: {}"), "did you mean nodeTemplate?"),
    ] {
        assert_refused(shipped(&input), &["in.yaml:", message]);
    }
}

#[test]
fn hash_inputs_roll_a_pool_and_labels_stay_text() {
    let folder = toy("hashInputs: [pool.providerConfig.disk]\n\
        nodeLabels: {'z/{{zone}}': '{{zoneIndex}}', none: '{{default pool.labels.a null}}'}\n\
        machineClass: {provider: Toy, labels: {os: '{{pool.machineImage.name}}'}}");
    let with = |config: &str| {
        let fields = format!("nodeAgentSecretName: agent\n      providerConfig: {config}");
        write(
            folder.path(),
            "in.yaml",
            with_pool_fields(&toy_worker(), &fields),
        );
        objects(folder.path(), RENDER).unwrap()
    };
    let name = |config| of_kind(&with(config), "MachineClass")[0]["metadata"]["name"].clone();
    assert_eq!(name("{}"), name("{other: 1}"));
    assert_ne!(name("{}"), name("{disk: ssd}"));
    assert_ne!(name("{disk: {size: 1}}"), name("{disk: {size: 2}}"));

    let all = with("{}");
    let class = of_kind(&all, "MachineClass")[0];
    assert_eq!(class["provider"], "Toy");
    assert_eq!(class["metadata"]["labels"]["os"], "local");
    let template = &of_kind(&all, "MachineDeployment")[1]["spec"]["template"];
    assert_eq!(
        template["spec"]["nodeTemplate"]["metadata"]["labels"],
        json!({"z/b": "1"})
    );
}

#[test]
fn a_mistake_in_the_definition_gets_file_line_and_cure() {
    for (line, cure) in [
        ("nodeLables: {}", "did you mean nodeLabels?"),
        ("    args: []", "choose from image, command, extraArgs"),
        ("kubernetesVersions: 1.30", "in quotes: \"1.30\""),
        ("kubernetesVersions: '1.30'", "such as \">=1.30, <1.35\""),
        ("nodeLabels: {spot: no}", "in quotes: \"no\""),
        ("nodeLabels: {a: {{zone}} }", "quote"),
        ("nodeLabels: {a: '{{zome}}'}", "did you mean zone?"),
        (
            "nodeLabels: {'{{zone}}': x, a: z}",
            "gets two different values",
        ),
        ("deploymentName:", "deploymentName: is empty"),
        ("deploymentName: A {{zone}}", "deploymentName gives \"A a\""),
        ("hashInputs: [zone]", "once for the pool"),
        (
            "hashInputs: [pool.providerConfig.dsik]\npoolConfigFields: [disk]",
            "did you mean disk?",
        ),
        ("hashInputs: pool.name", "write a list"),
        ("credentials: {userData: a}", "not userData"),
        ("credentials: {token: []}", "names no key"),
        (
            "errorCodes: [{code: ERR_INFRA_QUOTA_EXCEDED, pattern: a}]",
            "mean ERR_INFRA_QUOTA_EXCEEDED?",
        ),
        (
            "errorCodes: [{code: ERR_INFRA_UNAUTHORIZED, pattern: (}]",
            "unclosed group",
        ),
        (
            "errorCodes: [{code: ERR_INFRA_UNAUTHORIZED, pattern: a|}]",
            "narrow it",
        ),
        (
            "addons: [{release: A, namespace: b, chart: c}]",
            "lower-case",
        ),
        (
            "addons: [{release: a, namespace: '', chart: c}]",
            "namespace: \"\" is not a name",
        ),
        ("addons: [{release: a, chart: c}]", "`namespace`; add it"),
        ("addons: [{release: a, namespace: b}]", "either `chart`"),
        (
            "addons: [{release: a, namespace: b, chart: c}]",
            "cannot find c",
        ),
        (
            "addons: [{release: a, namespace: b, chart: ..}]",
            "leaves the provider's folder",
        ),
        (
            "machineClass: {providerSpec: ../in.yaml}",
            "leaves the provider's folder",
        ),
        (
            "machineClass: {providerSpec: link}",
            "leaves the provider's folder",
        ),
    ] {
        let folder = toy(line);
        symlink("../in.yaml", folder.path().join("p/link")).unwrap();
        assert_refused(
            objects(folder.path(), RENDER),
            &["p/provider.yaml:5: ", cure],
        );
    }
    for (definition, message) in [
        (edited(MINIMAL, "toy", "aws"), "registered twice"),
        (edited(MINIMAL, "toy", "My Cloud"), "lower-case"),
        ("type: toy".into(), "`mcm`; add it"),
        (String::new(), "start it with `type: NAME`"),
        ("#".repeat(2 << 20), "limit of 1 MiB"),
    ] {
        let folder = scratch(&[
            ("p/provider.yaml", definition),
            ("p/providerSpec.yaml.hbs", SPEC.into()),
        ]);
        assert_refused(
            objects(folder.path(), RENDER),
            &["p/provider.yaml:1: ", message],
        );
    }
    assert_refused(
        objects(scratch(&[("p/a", "")]).path(), RENDER),
        &["holds no provider.yaml"],
    );
}

#[test]
fn the_folder_is_found_however_it_is_named_saved_or_mounted() {
    let folder = toy("");
    let root = folder.path();
    let clean = objects(root, RENDER).unwrap();
    write(root, "windows/provider.yaml", utf16(MINIMAL));
    write(root, "windows/providerSpec.yaml.hbs", utf16(SPEC));
    write(root, "other/provider.yaml", edited(MINIMAL, "toy", "other"));
    write(root, "other/providerSpec.yaml.hbs", SPEC);
    // As kubelet mounts a ConfigMap: with its keys at the top, and with `items` in a folder.
    for (mount, inner, links) in [
        ("flat", "", &["provider.yaml", "providerSpec.yaml.hbs"][..]),
        ("nested", "toy/", &["toy"]),
    ] {
        let mount = root.join(mount);
        write(&mount, &format!("..2025/{inner}provider.yaml"), MINIMAL);
        write(
            &mount,
            &format!("..2025/{inner}providerSpec.yaml.hbs"),
            SPEC,
        );
        symlink("..2025", mount.join("..data")).unwrap();
        for link in links {
            symlink(format!("..data/{link}"), mount.join(link)).unwrap();
        }
    }
    for words in [
        "--provider-dir p render",
        "--provider-dir p render --provider-dir other",
        "render --provider-dir other --provider-dir p --provider-dir ./p/",
        "render --provider-dir p/provider.yaml",
        "render --provider-dir windows",
        "render --provider-dir flat",
        "render --provider-dir nested",
    ] {
        let found = objects(root, &format!("{words} -f in.yaml"));
        assert_eq!(found.as_ref(), Ok(&clean), "{words}");
    }
}

#[test]
fn addons_land_in_their_namespace() {
    let folder = toy("addons:\n\
        - {release: csi, namespace: storage, chart: csi, values: {pools: '{{len pools}}', id: 'x-{{region}}'}}\n\
        - {name: plain, namespace: kube-system, manifests: plain.yaml}\n\
        - {name: filled, namespace: kube-system, manifests: filled.hbs, when: 'eq region \"local\"'}\n\
        - {name: unasked, namespace: kube-system, manifests: plain.yaml, when: worker.providerConfig.a}");
    let object =
        |kind, metadata| format!("{{apiVersion: v1, kind: {kind}, metadata: {metadata} }}\n");
    let chart = object(
        "ConfigMap",
        "{name: {{ .Release.Name }}-{{ .Values.id }}-{{ add1 .Values.pools }} }",
    );
    let plain = [
        object("ClusterRole", "{name: '{{a}}'}"),
        object("Secret", "{name: b, namespace: own}"),
    ];
    for (path, content) in [
        ("p/csi/Chart.yaml", CHART_YAML),
        ("p/csi/templates/a.yaml", &chart),
        ("p/plain.yaml", &plain.join("---\n")),
        ("p/filled.hbs", &object("Service", "{name: {{region}} }")),
    ] {
        write(folder.path(), path, content);
    }
    let all = objects(folder.path(), RENDER).unwrap();
    assert_eq!(of_kind(&all, "ManagedResource").len(), 3);
    let metadata = |name| -> Value {
        addon(&all, name)
            .iter()
            .map(|o| o["metadata"].clone())
            .collect()
    };
    assert_eq!(
        metadata("csi"),
        json!([{"name": "csi-x-local-2", "namespace": "storage"}])
    );
    assert_eq!(
        metadata("plain"),
        json!([{"name": "{{a}}"}, {"name": "b", "namespace": "own"}])
    );
    assert_eq!(
        metadata("filled"),
        json!([{"name": "local", "namespace": "kube-system"}])
    );

    write(folder.path(), "p/plain.yaml", object("Secret", "{}"));
    assert_refused(
        objects(folder.path(), RENDER),
        &["p/plain.yaml:1: object 1 has no metadata.name"],
    );
    let entry = "{name: a, namespace: b, manifests: providerSpec.yaml.hbs}";
    let twice = toy(&format!("addons: [{entry}, {entry}]"));
    write(twice.path(), "p/providerSpec.yaml.hbs", "a: 1");
    assert_refused(objects(twice.path(), RENDER), &["add-on a: is named twice"]);
}

#[test]
fn the_device_plugin_needs_both_the_annotation_and_gpus() {
    let key = "gardener-worker.extensions.gardener.cloud/nvidia-device-plugin";
    let asked = |input: &str, value: &str| {
        let annotations =
            format!("garden-demo\n      annotations: {{{key}: '{value}', {key}-image: 'own:v1'}}");
        render(edited(input, "garden-demo", &annotations))
    };
    let by_type = edited(LOCAL, "gpu: \"0\"", "gpu: \"1\"");
    let by_template = edited(LOCAL, "capacity:", "capacity:\n          nvidia.com/gpu: 2");
    for off in [
        render(&by_type),
        asked(&by_type, "false"),
        asked(LOCAL, "true"),
    ] {
        assert!(of_kind(&off.unwrap(), "ManagedResource").is_empty());
    }
    for input in [&by_type, &by_template] {
        let plugin = addon(&asked(input, "true").unwrap(), "nvidia-device-plugin").remove(0);
        assert_eq!(plugin["metadata"]["namespace"], "kube-system");
        let pod = &plugin["spec"]["template"]["spec"];
        assert_eq!(pod["containers"][0]["image"], "own:v1");
        assert!(pod["affinity"].to_string().contains(r#""values":["cpu"]"#));
    }
    assert_refused(
        asked(&by_type, "yes"),
        &[key, "write \"true\" or \"false\""],
    );
}

#[test]
fn an_addon_sees_helms_default_api_versions() {
    let folder = toy("addons: [{release: a, namespace: b, chart: c}]");
    write(folder.path(), "p/providerSpec.yaml.hbs", "a: 1");
    write(folder.path(), "p/c/Chart.yaml", "{name: c, version: '1'}");
    let template =
        "{{ if not (.Capabilities.APIVersions.Has `policy/v1`) }}{{ fail `none` }}{{ end }}";
    write(folder.path(), "p/c/templates/a.yaml", template);
    objects(folder.path(), RENDER).unwrap();
}
