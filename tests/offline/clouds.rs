//! What `render`, `plan`, `check` and `providers` know of GCP, Azure and `OpenStack`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::plan_support::{Side, each, plan, run, text};

const STATUS: &str = "Worker/status/providerStatus";
const PROFILE: &str = "Cluster/spec/cloudProfile/spec/providerConfig";
const INFRASTRUCTURE: &str = "Worker/spec/infrastructureProviderStatus";

pub fn example(provider: &str) -> Side {
    let path = sandbox::checkout().join(format!("manifests/examples/{provider}.yaml"));
    Side(sandbox::parse_yaml(&std::fs::read_to_string(path).unwrap()).unwrap())
}

/// The first pool's verdict, and the fields that cause it.
fn verdict(old: &Side, new: &Side) -> Value {
    let pool = &plan(old, new)["pools"][0];
    json!([pool["action"], each(&pool["causes"], "field")])
}

/// Each finding as "severity field".
pub fn findings(side: &Side) -> Vec<String> {
    let output = run(side, side, &["check", "-o", "json", "-f", "new.json"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let line = |finding: &Value| {
        assert_ne!(finding["cure"], "correct it, and check again", "{finding}");
        ["severity", "field"]
            .map(|key| finding[key].as_str().unwrap_or("outside the Worker"))
            .join(" ")
    };
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

fn azure_without_zones() -> Side {
    let side = example("azure").with(&format!("{INFRASTRUCTURE}/zoned"), false.into());
    side.with("pool/zones", Value::Null)
        .with("Worker/spec/pools/1/zones", Value::Null)
}

fn openstack_with_policy(policy: &str) -> Side {
    example("openstack").with("pool/providerConfig/serverGroup/policy", policy.into())
}

#[test]
fn plan_knows_which_fields_roll_a_pool() {
    let label = |rolls| json!([{"name": "a", "value": "b", "triggerRollingOnUpdate": rolls}]);
    let disk = json!([{"name": "d", "type": "any", "size": "9Gi"}]);
    let virtual_only = json!({"virtualCapacity": {"slots": "1"}});
    for (provider, field, value, cause) in [
        (
            "gcp",
            "providerConfig/minCpuPlatform",
            json!("Intel Ice Lake"),
            Some("providerConfig.minCpuPlatform"),
        ),
        (
            "gcp",
            "dataVolumes",
            disk.clone(),
            Some("dataVolumes[d].name"),
        ),
        (
            "gcp",
            "providerConfig/nodeTemplate",
            virtual_only.clone(),
            None,
        ),
        ("gcp", "volume/encrypted", json!(true), None),
        (
            "azure",
            "providerConfig/volume/caching",
            json!("ReadOnly"),
            Some("providerConfig.volume.caching"),
        ),
        (
            "azure",
            "dataVolumes",
            disk.clone(),
            Some("dataVolumes[d].size"),
        ),
        ("azure", "providerConfig/nodeTemplate", virtual_only, None),
        (
            "azure",
            "providerConfig/volume/diskControllerType",
            json!("NVMe"),
            Some("providerConfig.volume.diskControllerType"),
        ),
        ("azure", "zones", json!(["3", "2"]), None),
        (
            "openstack",
            "providerConfig/machineLabels",
            label(true),
            Some("providerConfig.machineLabels[a]"),
        ),
        (
            "openstack",
            "providerConfig/machineLabels",
            label(false),
            None,
        ),
        (
            "openstack",
            "providerConfig/additionalSecurityGroups",
            json!(["web"]),
            Some("providerConfig.additionalSecurityGroups[web]"),
        ),
        (
            "openstack",
            "providerConfig/serverGroup/policy",
            json!("affinity"),
            Some("providerConfig.serverGroup"),
        ),
        ("openstack", "dataVolumes", disk, None),
    ] {
        let old = example(provider);
        let report = plan(&old, &old.with(&format!("pool/{field}"), value));
        assert_eq!(report["rolls"], cause.is_some(), "{provider} {field}");
        assert_eq!(
            report["pools"][0]["causes"][0]["field"],
            json!(cause),
            "{provider} {field}"
        );
    }
}

#[test]
fn plan_names_azures_zones_as_the_pool_does() {
    let old = example("azure");
    let report = plan(&old, &old.with("pool/zones", json!(["1", "3"])));
    let zones = &report["pools"][0]["zones"];
    assert_eq!(each(zones, "zone"), json!(["1", "3", "2"]));
    assert_eq!(
        each(zones, "action"),
        json!(["created", "unchanged", "deleted"])
    );
}

#[test]
fn an_id_comes_from_the_status_or_is_said_to_be_unknown() {
    let group = json!({"serverGroupDependencies": [{"poolName": "cpu", "id": "the-id", "name": "shoot--demo--openstack-cpu-a1b2c3d4e5"}]});
    let set = |pool: &str| json!({"poolName": pool, "id": "the-id", "name": format!("vmo-{pool}-Xy3kP0aQ")});
    let in_place =
        openstack_with_policy("affinity").with("pool/updateStrategy", "AutoInPlaceUpdate".into());
    for (side, status) in [
        (openstack_with_policy("affinity"), group.clone()),
        (in_place, group),
        (
            azure_without_zones(),
            json!({"vmoDependencies": [set("cpu"), set("db")]}),
        ),
    ] {
        let known = side.with(STATUS, status);
        let render = |side: &Side| run(side, side, &["render", "-f", "new.json"]);
        let (without, with) = (render(&side), render(&known));
        assert!(without.status.success() && with.status.success());
        assert!(text(&without.stderr).contains("is not yet known"));
        assert!(text(&with.stdout).matches("the-id").count() > 1 && with.stderr.is_empty());
        assert_eq!(plan(&side, &side)["warnings"][0]["code"], "NotYetKnown");
        // Either manifest may lack the IDs.
        let partial = side.with(STATUS, json!({"kind": "WorkerStatus"}));
        for (old, new) in [(&known, &side), (&known, &partial), (&side, &known)] {
            let report = plan(old, new);
            assert_eq!(report["pools"][0]["action"], "unchanged");
            assert_eq!(report["warnings"], json!([]));
        }
    }
}

#[test]
fn plan_foresees_that_a_dependency_is_replaced() {
    let entry =
        json!({"poolName": "cpu", "id": "the-id", "name": "shoot--demo--openstack-cpu-a1b2c3d4e5"});
    let old =
        openstack_with_policy("affinity").with(STATUS, json!({"serverGroupDependencies": [entry]}));
    let rolled = json!(["rolled", ["providerConfig.serverGroup"]]);
    let other_policy = old.with(
        "pool/providerConfig/serverGroup/policy",
        "anti-affinity".into(),
    );
    assert_eq!(verdict(&old, &other_policy), rolled);

    let entry = json!({"poolName": "cpu", "id": "the-id", "name": "vmo-cpu-Xy3kP0aQ"});
    let old = azure_without_zones().with(STATUS, json!({"vmoDependencies": [entry]}));
    let new = old.with(&format!("{PROFILE}/countFaultDomains/0/count"), 2.into());
    assert_eq!(verdict(&old, &new), json!(["rolled", ["scaleSet"]]));
}

#[test]
fn a_shoot_alone_is_planned_by_its_providers_own_rules() {
    for (provider, zones, field, value, rolls) in [
        (
            "gcp",
            json!(["a"]),
            "gpu",
            json!({"acceleratorType": "t4", "count": 1}),
            true,
        ),
        (
            "azure",
            json!(["1"]),
            "volume",
            json!({"caching": "ReadOnly"}),
            true,
        ),
        (
            "azure",
            json!([]),
            "volume",
            json!({"caching": "ReadOnly"}),
            true,
        ),
        (
            "openstack",
            json!(["a"]),
            "serverGroup",
            json!({"policy": "affinity"}),
            true,
        ),
        (
            "openstack",
            json!(["a"]),
            "machineLabels",
            json!([{"name": "a", "value": "b"}]),
            false,
        ),
    ] {
        let old = Side::shoot().with("shoot/spec/provider/type", provider.into());
        let mut old = old
            .with("pool/zones", zones)
            .with("pool/providerConfig", Value::Null);
        let pools = &mut old.0[0]["spec"]["provider"]["workers"];
        pools.as_array_mut().unwrap().truncate(1);
        let report = plan(
            &old,
            &old.with(&format!("pool/providerConfig/{field}"), value),
        );
        assert_eq!(report["rolls"], rolls, "{provider} {field}");
        assert_eq!(report["pools"][0]["certain"], true, "{provider} {field}");
        assert!(
            !report.to_string().contains("rules are unknown"),
            "{report}"
        );
    }
}

#[test]
fn check_names_the_field_at_fault() {
    let (gcp, azure, openstack) = (example("gcp"), example("azure"), example("openstack"));
    let config = |side: &Side, value: Value| side.with("pool/providerConfig", value);
    let no_keys = |side: &Side| {
        let mut side = side.clone();
        side.0[1]["stringData"] = json!({"other": "x"});
        side
    };
    let set = |pool| json!({"poolName": pool, "id": "a", "name": "b"});
    let sets = json!({"vmoDependencies": [set("cpu"), set("db")]});
    let mut by_ids = openstack_with_policy("anti-affinity")
        .with(STATUS, json!({"serverGroupDependencies": [set("cpu")]}));
    by_ids.0[1]["stringData"] =
        json!({"authURL": "a", "domainID": "b", "tenantID": "c", "username": "d", "password": "e"});
    for (side, expected) in [
        (
            config(&gcp, json!({"gpu": {"acceleratorType": "t4"}})),
            "error spec.pools[0].providerConfig.gpu.count",
        ),
        (
            config(&gcp, json!({"volume": {"encryption": {}}})),
            "error spec.pools[0].providerConfig.volume.encryption.kmsKeyName",
        ),
        (
            config(&gcp, json!({"bootVolume": {"provisionedIops": 9}})),
            "warning spec.pools[0].providerConfig.bootVolume.provisionedIops",
        ),
        (
            config(&gcp, json!({"dataVolumes": [{"name": "x"}]})),
            "warning spec.pools[0].providerConfig.dataVolumes[0].name",
        ),
        (
            config(&gcp, json!({"minCpuPlatform": "a/b"})),
            "warning spec.pools[0].providerConfig.minCpuPlatform",
        ),
        (
            gcp.with("pool/labels", json!({"a.b": "1", "a_b": "2"})),
            "warning spec.pools[0].labels",
        ),
        (
            gcp.with(
                "pool/dataVolumes",
                json!([{"name": "s", "type": "SCRATCH", "size": "375Gi"}]),
            ),
            "error spec.pools[0].providerConfig.volume.interface",
        ),
        (
            gcp.with("pool/volume", Value::Null),
            "error spec.pools[0].volume",
        ),
        (no_keys(&gcp), "error spec.secretRef"),
        (
            config(&azure, json!({"volume": {"caching": "Fast"}})),
            "error spec.pools[0].providerConfig.volume.caching",
        ),
        (
            azure.with("pool/zones", json!(["west"])),
            "error spec.pools[0].zones",
        ),
        (
            azure.with("pool/zones", json!([])),
            "error spec.pools[0].zones",
        ),
        (
            azure.with("pool/dataVolumes", json!([{"name": "d", "size": "9Gi"}])),
            "error spec.pools[0].dataVolumes[0].type",
        ),
        (no_keys(&azure), "error spec.secretRef"),
        (
            config(&azure, json!({"kind": "workerconfig"})),
            "error spec.pools[0].providerConfig.kind",
        ),
        (
            azure
                .with(&format!("{INFRASTRUCTURE}/zoned"), false.into())
                .with(STATUS, sets)
                .with("pool/zones", Value::Null),
            "warning spec.pools[1].zones",
        ),
        (by_ids, "error spec.secretRef"),
        (
            config(&openstack, json!({"serverGroup": {"policy": "near"}})),
            "error spec.pools[0].providerConfig.serverGroup.policy",
        ),
        (
            config(&openstack, json!({"machineLabel": []})),
            "error spec.pools[0].providerConfig.machineLabel",
        ),
        (
            openstack_with_policy("anti-affinity"),
            "warning spec.pools[0].providerConfig.serverGroup",
        ),
        (
            openstack.with(&format!("{INFRASTRUCTURE}/node"), Value::Null),
            "error spec.infrastructureProviderStatus.node.keyName",
        ),
        (no_keys(&openstack), "error spec.secretRef"),
    ] {
        assert_eq!(findings(&side), [expected]);
    }
}

#[test]
fn check_finds_what_starts_no_vm_and_render_still_serves_it() {
    let (aws, azure) = (example("aws"), example("azure"));
    let config = |side: &Side, value: Value| side.with("pool/providerConfig", value);
    let root = |type_: Value| aws.with("pool/volume/type", type_);
    let data = aws.with(
        "pool/dataVolumes",
        json!([{"name": "d", "type": "io1", "size": "9Gi"}]),
    );
    let iops = json!({"volume": {"iops": 3000}});
    let both = json!({"capacityReservationPreference": "open", "capacityReservationId": "cr-1"});
    let imaged = azure.with(
        "pool/dataVolumes",
        json!([{"name": "d", "type": "any", "size": "9Gi"}]),
    );
    let group = |id| json!({"capacityReservation": {"capacityReservationGroupID": id}});
    let group_id =
        "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/capacityReservationGroups/c";
    let mask = example("gcp").with(
        "Cluster/spec/shoot/spec/kubernetes/kubeControllerManager/nodeCIDRMaskSize",
        64.into(),
    );
    let openstack = |key: &str, value: &str| {
        let mut side = example("openstack");
        side.0[1]["stringData"][key] = value.into();
        side
    };
    for (side, expected) in [
        (root("io1".into()), "error volume.type"),
        (root("io2".into()), "error volume.type"),
        (root("ssd".into()), "error volume.type"),
        (root(Value::Null), "error volume.type"),
        (config(&root("io1".into()), iops.clone()), ""),
        (
            config(&root("io2".into()), iops.clone()),
            "warning volume.type",
        ),
        (config(&data, iops), "error dataVolumes[0].type"),
        (
            config(&data, json!({"dataVolumes": [{"name": "d", "iops": 100}]})),
            "",
        ),
        (
            config(&aws, json!({"placement": {"hostId": "h-1"}})),
            "error providerConfig.placement.hostId",
        ),
        (
            config(
                &aws,
                json!({"instanceMetadataOptions": {"httpPutResponseHopLimit": 1}}),
            ),
            "warning providerConfig.instanceMetadataOptions.httpTokens",
        ),
        (
            config(&aws, json!({"capacityReservation": both})),
            "warning providerConfig.capacityReservation.capacityReservationPreference",
        ),
        (
            config(
                &imaged,
                json!({"dataVolumes": [{"name": "d", "imageRef": {"urn": "a:b::d"}}]}),
            ),
            "error providerConfig.dataVolumes[0].imageRef.urn",
        ),
        (
            config(&azure, group("mine")),
            "error providerConfig.capacityReservation.capacityReservationGroupID",
        ),
        (config(&azure, group(group_id)), ""),
        (mask.clone(), ""),
        (
            mask.with(
                &format!("{INFRASTRUCTURE}/networks/ipfamilies"),
                json!(["IPv4", "IPv6"]),
            ),
            "error outside the Worker",
        ),
        (openstack("insecure", "True"), "error spec.secretRef"),
        (openstack("clientCert", "any"), "error spec.secretRef"),
    ] {
        let found = findings(&side).join(", ");
        assert_eq!(found.replace("spec.pools[0].", ""), expected);
        assert!(
            run(&side, &side, &["render", "-f", "new.json"])
                .status
                .success(),
            "{expected}"
        );
    }
}

#[test]
fn user_data_may_fill_each_clouds_limit_and_no_more() {
    for (provider, most) in [
        ("aws", 16_384),
        ("azure", 65_535),
        ("gcp", 262_144),
        ("openstack", 49_149),
    ] {
        let with = |bytes: usize| {
            let side = example(provider).with("pool/userDataSecretRef", Value::Null);
            findings(&side.with("pool/userData", STANDARD.encode("x".repeat(bytes)).into()))
        };
        assert_eq!(with(most), [""; 0], "{provider}");
        assert_eq!(
            with(most + 1),
            ["error spec.pools[0].userData"],
            "{provider}"
        );
    }
}

#[test]
fn azure_keeps_an_images_networking_when_the_profile_drops_it() {
    let rendered = |side: &Side| {
        let output = run(side, side, &["render", "-o", "json", "-f", "new.json"]);
        let list: Value = serde_json::from_slice(&output.stdout).unwrap();
        list["items"].as_array().unwrap().clone()
    };
    for capable in [true, false] {
        let images = format!("{PROFILE}/machineImages");
        let offered = example("azure").with(
            &format!("{images}/0/versions/0/acceleratedNetworking"),
            capable.into(),
        );
        let objects = rendered(&offered);
        let class = objects
            .iter()
            .rfind(|o| o["kind"] == "MachineClass")
            .unwrap();
        assert_eq!(
            class["providerSpec"]["properties"]["networkProfile"].is_object(),
            capable
        );
        let status = objects.last().unwrap()["status"]["providerStatus"].clone();
        let again = rendered(&offered.with(&images, json!([])).with(STATUS, status));
        assert_eq!(again, objects);
    }
}

#[test]
fn providers_lists_what_each_profile_offers() {
    for (provider, machine_type) in [
        ("gcp", "c4a-standard-4"),
        ("azure", "Standard_E4s_v5"),
        ("openstack", "m1.large"),
    ] {
        let side = example(provider);
        let output = run(&side, &side, &["providers", "-f", "new.json"]);
        let listed = text(&output.stdout);
        assert!(
            listed.contains(machine_type) && listed.contains("1877.7.0, gardenlinux/1877.8.0\n"),
            "{listed}"
        );
    }
}

#[test]
fn a_pool_without_zones_is_described_without_them() {
    let old = azure_without_zones();
    let new = old
        .with("pool/maximum", 2.into())
        .with("pool/maxSurge", 0.into());
    let output = crate::plan_support::compare(&old, &new, &["--safe-surge=false", "-ojson"]);
    let warnings = text(&output.stdout);
    assert!(warnings.contains("are both 0, so a roll"), "{warnings}");
    assert!(warnings.contains("it may have 6 machines"), "{warnings}");
}
