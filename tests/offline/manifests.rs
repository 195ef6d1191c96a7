//! The manifests that install the extension are those of its chart. `UPDATE_MANIFESTS=1` rewrites them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use base64::Engine;
use flate2::Compression;
use flate2::write::GzEncoder;
use sandbox::{checkout, parse_yaml};
use serde_json::{Value, json};

const NAME: &str = "gardener-extension-worker";
const ADMISSION: &str = "gardener-extension-admission-worker";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const HEADER: &str = "# Generated from charts/gardener-extension-worker by `make manifests`.";

fn chart() -> PathBuf {
    checkout().join("charts").join(NAME)
}

fn helm_template(chart: &Path, values: &Value) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, values.to_string()).unwrap();
    let output = Command::new(sandbox::tool("helm").unwrap())
        .args([
            "template",
            NAME,
            "--namespace",
            NAME,
            "--kube-version",
            "1.34.0",
        ])
        .arg(chart)
        .arg("--values")
        .arg(file.path())
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() {
        Ok(text(output.stdout))
    } else {
        Err(text(output.stderr))
    }
}

fn render(values: &Value) -> Vec<Value> {
    parse_yaml(&helm_template(&chart(), values).unwrap()).unwrap()
}

fn only<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    let found: Vec<_> = objects
        .iter()
        .filter(|object| object["kind"] == kind)
        .collect();
    assert_eq!(found.len(), 1, "{kind}");
    found[0]
}

fn pod(values: &Value) -> Value {
    only(&render(values), "Deployment")["spec"]["template"].clone()
}

fn arguments(pod: &Value) -> Vec<String> {
    serde_json::from_value(pod["spec"]["containers"][0]["args"].clone()).unwrap()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// Unlike `helm package`, this leaves out times and owners, so equal charts give equal bytes.
fn archive() -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::best()));
    let mut paths = files(&chart());
    paths.sort();
    for path in paths {
        let content = fs::read(&path).unwrap();
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        let name = Path::new(NAME).join(path.strip_prefix(chart()).unwrap());
        archive
            .append_data(&mut header, name, content.as_slice())
            .unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

/// The values for a seed, as the lines of a map at this depth.
fn seed_values(indent: usize) -> String {
    let lines = [
        "image:",
        "  repository: registry.example.com/gardener-extension-worker",
        "# The same types as under `resources`.",
        "providers: [aws]",
        "vpa:",
        "  enabled: true",
        "metrics:",
        "  alerts: true",
        "  dashboard: true",
    ];
    lines.map(|line| format!("{:indent$}{line}", "")).join("\n")
}

fn registration() -> String {
    let chart = base64::engine::general_purpose::STANDARD.encode(archive());
    let values = seed_values(4);
    format!(
        "{HEADER}
# For the garden cluster. Set the image and the types: see docs/tasks/install.md.
---
apiVersion: core.gardener.cloud/v1
kind: ControllerDeployment
metadata:
  name: worker
injectGardenKubeconfig: true
helm:
  values:
{values}
  rawChart: {chart}
---
apiVersion: core.gardener.cloud/v1beta1
kind: ControllerRegistration
metadata:
  name: worker
  annotations:
    security.gardener.cloud/pod-security-enforce: restricted
spec:
  resources:
    - kind: Worker
      type: aws
      primary: true
  deployment:
    policy: OnDemand
    deploymentRefs:
      - name: worker
"
    )
}

fn extension() -> String {
    let values = seed_values(8);
    format!(
        "{HEADER}
# For gardener-operator. Set the charts, the image and the types: see docs/tasks/install.md.
---
apiVersion: operator.gardener.cloud/v1alpha1
kind: Extension
metadata:
  name: worker
  annotations:
    security.gardener.cloud/pod-security-enforce: restricted
spec:
  resources:
    - kind: Worker
      type: aws
      primary: true
  deployment:
    # The webhook needs a certificate: see docs/tasks/webhook.md. Remove this entry to do without it.
    admission:
      runtimeCluster:
        helm:
          ociRepository:
            ref: registry.example.com/charts/{ADMISSION}-runtime:{VERSION}
      virtualCluster:
        helm:
          ociRepository:
            ref: registry.example.com/charts/{ADMISSION}-application:{VERSION}
      values:
        image:
          repository: registry.example.com/gardener-extension-worker
        webhook:
          caBundle: \"\"
    extension:
      policy: OnDemand
      injectGardenKubeconfig: true
      helm:
        ociRepository:
          ref: registry.example.com/charts/{NAME}:{VERSION}
      values:
{values}
"
    )
}

fn plain() -> String {
    let rendered = helm_template(&chart(), &json!({})).unwrap();
    // Helm's versions differ in the blank lines that they keep.
    let lines: Vec<_> = rendered
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    format!(
        "{HEADER}
# For a cluster without Gardener. Apply manifests/crds first, and set the image.
---
apiVersion: v1
kind: Namespace
metadata:
  name: {NAME}
  labels:
    pod-security.kubernetes.io/enforce: restricted
{}
",
        lines.join("\n")
    )
}

#[test]
fn committed_manifests_are_current() {
    for (file, text) in [
        ("controller-registration.yaml", registration()),
        ("extension.yaml", extension()),
        ("install.yaml", plain()),
    ] {
        let path = checkout().join("manifests").join(file);
        if env::var_os("UPDATE_MANIFESTS").is_some() {
            fs::write(&path, &text).unwrap();
        }
        let current = fs::read_to_string(path).is_ok_and(|committed| committed == text);
        assert!(
            current,
            "manifests/{file} is out of date; run `make manifests`"
        );
    }
}

#[test]
fn the_chart_and_the_image_follow_the_crate() {
    let read = |path: PathBuf| fs::read_to_string(path).unwrap();
    let admission = ["runtime", "application"].map(|part| format!("{ADMISSION}-{part}"));
    for name in admission.iter().map(String::as_str).chain([NAME]) {
        let path = checkout().join("charts").join(name).join("Chart.yaml");
        let metadata = &parse_yaml(&read(path)).unwrap()[0];
        let versions = [&metadata["version"], &metadata["appVersion"]];
        assert_eq!(versions, [VERSION; 2], "{name}");
    }

    let rust = env!("CARGO_PKG_RUST_VERSION");
    let dockerfile = read(checkout().join("Dockerfile"));
    assert!(dockerfile.contains(&format!("FROM rust:{rust}-")));
    let user = &pod(&json!({}))["spec"]["securityContext"]["runAsUser"];
    assert!(dockerfile.contains(&format!("USER {user}:")));
    assert!(
        read(checkout().join(".github/workflows/ci.yaml"))
            .contains(&format!("TOOLCHAIN: \"{rust}\""))
    );
}

#[test]
fn the_registered_archive_renders_with_what_gardenlet_injects() {
    let deployment = &parse_yaml(&registration()).unwrap()[0];
    let encoded = deployment["helm"]["rawChart"].as_str().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let chart = folder.path().join("chart.tgz");
    fs::write(
        &chart,
        base64::engine::general_purpose::STANDARD
            .decode(encoded)
            .unwrap(),
    )
    .unwrap();
    let mut values = deployment["helm"]["values"].clone();
    values["gardener"] = json!({
        "version": "v1.149.3",
        "garden": {"clusterIdentity": "garden", "genericKubeconfigSecretName": "generic-garden-kubeconfig-1a2b"},
        "gardenlet": {"featureGates": {"InPlaceNodeUpdates": true}},
        "seed": {"name": "eu-1", "provider": "aws", "annotations": null, "spec": {}},
    });
    values["usablePorts"] = json!([40001, 40002, 40003, 40004, 40005]);
    values["addedByALaterGardenlet"] = true.into();

    let objects = parse_yaml(&helm_template(&chart, &values).unwrap()).unwrap();
    let pod = &only(&objects, "Deployment")["spec"]["template"];
    for argument in [
        "--mcm=external",
        "--provider=aws",
        "--metrics-bind-address=:40001",
        "--health-bind-address=:40002",
    ] {
        assert!(arguments(pod).contains(&argument.into()), "{argument}");
    }
    assert_eq!(pod["spec"]["priorityClassName"], "gardener-system-900");
    assert_eq!(
        pod["metadata"]["annotations"]["prometheus.io/port"],
        "40001"
    );
    assert_eq!(
        pod["metadata"]["labels"]["networking.gardener.cloud/to-public-networks"],
        "allowed"
    );
    assert_eq!(
        only(&objects, "VerticalPodAutoscaler")["spec"]["targetRef"]["name"],
        NAME
    );
    let rules = only(&objects, "PrometheusRule");
    assert_eq!(rules["metadata"]["namespace"], "garden");
    assert_eq!(rules["spec"]["groups"][0]["name"], "gardener-worker");
    let dashboard = only(&objects, "ConfigMap")["data"]["gardener-worker.json"]
        .as_str()
        .unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(dashboard).unwrap()["uid"],
        "gardener-worker"
    );
}

#[test]
fn mcm_is_left_to_a_gardenlet_that_owns_it() {
    let gate = |on: bool| json!({"featureGates": {"MachineControllerManagerDeployment": on}});
    for (mode, gardener, expected) in [
        ("auto", json!({}), "auto"),
        (
            "auto",
            json!({"version": "v1.81.6", "gardenlet": gate(false)}),
            "auto",
        ),
        (
            "auto",
            json!({"version": "v1.75.0", "gardenlet": gate(true)}),
            "external",
        ),
        ("auto", json!({"version": "v1.82.0-dev"}), "external"),
        (
            "auto",
            json!({"version": "v0.0.0-master+$Format:%H$"}),
            "auto",
        ),
        ("managed", json!({"version": "v1.149.3"}), "managed"),
    ] {
        let pod = pod(&json!({"mcm": {"mode": mode}, "gardener": gardener}));
        assert_eq!(
            arguments(&pod)[1],
            format!("--mcm={expected}"),
            "{gardener}"
        );
    }
}

#[test]
fn the_chart_knows_each_built_in_provider_and_which_call_a_cloud() {
    let registry = gardener_worker::providers::built_in().unwrap();
    for name in registry.types() {
        let calls = registry.factory(name).unwrap().dependencies().is_some();
        let labels = &pod(&json!({"providers": [name]}))["metadata"]["labels"];
        let open = labels["networking.gardener.cloud/to-public-networks"] == "allowed";
        assert_eq!(open, calls, "{name}");
        let image = format!("machine-controller-manager-provider-{name}");
        let vector = json!({"images": [{"name": image, "repository": "r.example/d", "tag": "v1"}]});
        let given = arguments(&pod(&json!({"imageVectorOverwrite": vector.to_string()})));
        assert!(
            given.iter().any(|argument| argument.contains(&image)),
            "{name}"
        );
    }
}

#[test]
fn an_image_vector_becomes_arguments() {
    let vector = "images:
- {name: MCM, repository: example.com/a, tag: v1}
- {name: MCM-provider-aws, repository: example.com/b, tag: 'sha256:00'}
- {name: MCM-provider-local, ref: 'example.com/c:v1'}
- {name: MCM-provider-unknown, ref: 'example.com/d:v1'}
- {name: csi-driver, ref: 'example.com/e:v1'}
- {name: csi-driver, ref: 'example.com/e:v2'}";
    let mcm = "machine-controller-manager";
    let images = json!({format!("{mcm}-provider-local"): "example.com/c:v2"});
    let pod = pod(
        &json!({"imageVectorOverwrite": vector.replace("MCM", mcm), "mcm": {"images": images}}),
    );
    let arguments = arguments(&pod);
    let images: Vec<_> = arguments
        .iter()
        .filter_map(|argument| argument.strip_prefix("--image=")?.strip_prefix(mcm))
        .collect();
    assert_eq!(
        images,
        [
            "=example.com/a:v1",
            "-provider-aws=example.com/b@sha256:00",
            "-provider-local=example.com/c:v2"
        ]
    );
}

#[test]
fn storage_brings_its_flags_and_its_crd() {
    let on = json!({"enabled": true, "images": {"nfs": "example.com/nfs:1"}});
    let flags = ["--storage", "--storage-image=nfs=example.com/nfs:1"];
    for (values, flags, crds) in [
        (json!({}), &[][..], 0),
        (json!({"storage": on}), &flags, 1),
        (json!({"storage": on, "observeOnly": true}), &[], 1),
        (
            json!({"storage": {"enabled": true, "installCRD": false}}),
            &["--storage"],
            0,
        ),
    ] {
        let objects = render(&values);
        let mut found = arguments(&only(&objects, "Deployment")["spec"]["template"]);
        found.retain(|argument| argument.starts_with("--storage"));
        assert_eq!(found, flags, "{values}");
        let found = objects
            .iter()
            .filter(|o| o["spec"]["names"]["kind"] == "StorageCluster");
        assert_eq!(found.count(), crds, "{values}");
    }
}

#[test]
fn bad_values_are_refused_by_name() {
    for (values, named) in [
        (json!({"replicas": 1}), "replicas"),
        (json!({"mcm": {"mode": "off"}}), "mode"),
        (
            json!({"fileProviders": {"cloud": {"class.hbs": ""}}}),
            "provider.yaml",
        ),
        (
            json!({"fileProviders": {"cloud": {"provider.yaml": "", "../up": ""}}}),
            "../up",
        ),
        (
            json!({"imageVectorOverwrite": "images: [{name: machine-controller-manager, tag: v1}]"}),
            "machine-controller-manager needs a ref",
        ),
    ] {
        let error = helm_template(&chart(), &values).unwrap_err();
        assert!(error.contains(named), "{error}");
    }
}
