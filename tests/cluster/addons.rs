//! Add-ons on their way to the shoot, and providers that are defined by files.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Shoot, name};
use crate::mcm_charts::{text_of, write};

const LOCAL: &str = include_str!("../../manifests/examples/local.yaml");
const PLUGIN: &str = "extension-worker-addon-nvidia-device-plugin";
const SWITCH: &str = "gardener-worker.extensions.gardener.cloud/nvidia-device-plugin";

fn with_gpus() -> Shoot {
    let shoot = Shoot::new();
    shoot.load_with(LOCAL, |object| {
        if object["kind"] == "Worker" {
            object["metadata"]["annotations"][SWITCH] = "true".into();
            object["spec"]["pools"][0]["nodeTemplate"]["capacity"]["gpu"] = "1".into();
        }
    });
    shoot
}

fn set_gpus(shoot: &Shoot, gpus: &str, minimum: i32) {
    shoot.edit_worker(|worker| {
        let pool = &mut worker["spec"]["pools"][0];
        pool["nodeTemplate"]["capacity"]["gpu"] = gpus.into();
        pool["minimum"] = minimum.into();
    });
    shoot.request("reconcile");
}

fn is_installed(shoot: &Shoot, addon: &str) -> bool {
    let resource = shoot.find("ManagedResource", addon);
    resource.is_some_and(|resource| resource["metadata"]["deletionTimestamp"].is_null())
}

fn await_withdrawal(shoot: &Shoot, addon: &str) {
    shoot.eventually("the add-on to go", || {
        (shoot.find("ManagedResource", addon))
            .or(shoot.find("Secret", addon))
            .is_none()
    });
}

#[test]
fn the_device_plugin_follows_the_pools_in_both_modes() {
    for mode in ["--mcm=managed", "--mcm=external"] {
        let shoot = with_gpus();
        let _controller = shoot.run(&[mode]);
        shoot.await_success();
        let spec = shoot.get("ManagedResource", PLUGIN)["spec"].take();
        assert_eq!(spec["secretRefs"], json!([{"name": PLUGIN}]));
        assert_eq!(
            spec["class"],
            Value::Null,
            "a class would keep it in the seed"
        );
        let text = text_of(&shoot.get("Secret", PLUGIN), "nvidia-device-plugin.yaml");
        let path =
            "/apis/apps/v1/namespaces/kube-system/daemonsets?dryRun=All&fieldValidation=Strict";
        let plugin = sandbox::parse_yaml(&text).unwrap().remove(0);
        shoot.client().send("POST", path, &plugin).unwrap();

        set_gpus(&shoot, "0", 99);
        shoot.await_error("above the maximum");
        assert!(is_installed(&shoot, PLUGIN), "a faulty pool keeps it");

        shoot.tune(|mcm| mcm.hold_managed_resources = true);
        set_gpus(&shoot, "0", 4);
        shoot.await_success();
        assert!(!is_installed(&shoot, PLUGIN));
        set_gpus(&shoot, "1", 4);
        shoot.await_error("is still being deleted");
        shoot.tune(|mcm| mcm.hold_managed_resources = false);
        shoot.await_success();
        assert!(is_installed(&shoot, PLUGIN) && shoot.find("Secret", PLUGIN).is_some());

        shoot.delete("Worker", "local");
        await_withdrawal(&shoot, PLUGIN);
    }
}

#[test]
fn a_migration_leaves_addons_in_the_shoot() {
    for mode in ["--mcm=managed", "--mcm=external"] {
        let shoot = with_gpus();
        let _controller = shoot.run(&[mode]);
        shoot.await_success();
        shoot.tune(|mcm| mcm.hold_managed_resources = true);
        shoot.request("migrate");
        shoot.eventually("its deletion to begin", || !is_installed(&shoot, PLUGIN));
        assert_eq!(
            shoot.get("ManagedResource", PLUGIN)["spec"]["keepObjects"],
            true
        );
        shoot.tune(|mcm| mcm.hold_managed_resources = false);
        shoot.await_success();
        await_withdrawal(&shoot, PLUGIN);
    }
}

#[test]
fn a_broken_addon_is_reported_and_stops_nothing_else() {
    let (shoot, folder) = (Shoot::new(), TempDir::new().unwrap());
    let definition = "type: toy
mcm:
  sidecar: {image: 'driver:{{region}}'}
  shootValues: {extraRules: [{apiGroups: [toy.example], resources: [disks], verbs: [get]}]}
addons:
  - {release: first, namespace: a, chart: chart, values: {name: '{{default worker.labels.a null}}'}}
  - {release: second, namespace: a, chart: chart, values: {name: '{{worker.labels.b}}'}}";
    let provider = write(&folder, "provider.yaml", definition);
    write(&folder, "providerSpec.yaml.hbs", "zone: {{zone}}");
    write(
        &folder,
        "chart/Chart.yaml",
        "{apiVersion: v2, name: c, version: 1.0.0}",
    );
    let template = "{apiVersion: v1, kind: Secret, metadata: {name: {{ required `give a name` .Values.name }} }}";
    write(&folder, "chart/templates/a.yaml", template);
    shoot.load_with(LOCAL, |object| {
        if object["kind"] == "Worker" {
            object["spec"]["type"] = "toy".into();
            object["metadata"]["labels"] = json!({"a": "one", "b": "one"});
        }
    });
    let _controller = shoot.run(&["--provider-dir", &provider]);
    shoot.await_success();
    let mcm = "machine-controller-manager";
    assert!(
        shoot
            .get("Deployment", mcm)
            .to_string()
            .contains("\"driver:local\"")
    );
    assert!(
        text_of(&shoot.get("Secret", "extension-worker-mcm-shoot"), mcm).contains("toy.example")
    );

    let ask = |labels: Value, minimum: i32| {
        shoot.edit_worker(|worker| {
            worker["metadata"]["labels"] = labels.clone();
            worker["spec"]["pools"][0]["minimum"] = minimum.into();
        });
        shoot.request("reconcile");
    };
    let names = || {
        ["first", "second"].map(|addon| {
            let secret = shoot.get("Secret", &format!("extension-worker-addon-{addon}"));
            let objects = sandbox::parse_yaml(&text_of(&secret, &format!("{addon}.yaml")));
            name(&objects.unwrap()[0]).to_owned()
        })
    };
    ask(json!({"b": "two"}), 6);
    shoot.await_error("add-on first: ");
    shoot.eventually("six machines", || shoot.list("Node").len() == 6);
    assert_eq!(names(), ["one", "two"]);

    ask(json!({"a": "three"}), 8);
    shoot.await_error("provider.yaml:7: worker.labels.b has no value");
    shoot.eventually("eight machines", || shoot.list("Node").len() == 8);
    assert_eq!(names(), ["three", "two"]);

    ask(json!({"a": "four", "b": "four"}), 8);
    shoot.await_success();
    assert_eq!(names(), ["four", "four"]);
}

#[test]
fn hetzner_runs_from_its_files() {
    let shoot = Shoot::new();
    shoot.load(include_str!("../../manifests/examples/hcloud.yaml"));
    let failure = "server limit reached (resource_limit_exceeded)";
    shoot.tune(|mcm| mcm.fail_creation = Some(failure.into()));
    let providers = sandbox::checkout().join("providers");
    let _controller = shoot.run(&[
        "--provider=hcloud",
        "--provider-dir",
        providers.to_str().unwrap(),
    ]);
    let worker = shoot.await_error(failure);
    assert_eq!(
        worker["status"]["lastError"]["codes"],
        json!(["ERR_INFRA_QUOTA_EXCEEDED"])
    );

    shoot.tune(|mcm| mcm.fail_creation = None);
    shoot.await_success();
    let classes = shoot.names("MachineClass");
    shoot.patch(
        "Secret",
        "cloudprovider",
        &json!({"stringData": {"hcloudToken": "rotated"}}),
    );
    shoot.reconcile();
    assert_eq!(shoot.names("MachineClass"), classes);
    assert_eq!(
        text_of(&shoot.get("Secret", &classes[0]), "token"),
        "rotated"
    );

    shoot.delete("Worker", "hcloud");
    shoot.eventually("the Worker to go", || shoot.list("Worker").is_empty());
    assert!(shoot.list("Machine").is_empty());
}
