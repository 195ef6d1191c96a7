use serde_json::{Value, json};

use super::Example;

const SUBNET: &str = "subnet-0000000000000000a";
const GROUP: &str = "sg-00000000000000001";

fn plain_spec() -> Value {
    json!({
        "ami": "ami-0a000000000000001",
        "region": "eu-west-1",
        "machineType": "m6i.large",
        "iam": {"name": "shoot--demo--aws-nodes"},
        "keyName": "shoot--demo--aws-ssh-publickey",
        "tags": {"kubernetes.io/cluster/shoot--demo--aws": "1", "kubernetes.io/role/node": "1"},
        "blockDevices": [{"ebs": {"volumeSize": 50, "volumeType": "gp3", "encrypted": true, "deleteOnTermination": true}}],
        "networkInterfaces": [{"subnetID": SUBNET, "securityGroupIDs": [GROUP]}],
        "srcAndDstChecksEnabled": false,
        "instanceMetadataOptions": {"httpTokens": "required", "httpPutResponseHopLimit": 2},
    })
}

/// Asserts that the providerSpec is the plain one, except for the fields of `changed`.
#[track_caller]
fn assert_spec(example: &Example, changed: &Value) {
    let mut expected = plain_spec();
    let fields = expected.as_object_mut().unwrap();
    fields.extend(changed.as_object().unwrap().clone());
    assert_eq!(example.class().provider_spec, expected);
}

#[test]
fn fields_that_the_driver_spells_alike_are_passed_on() {
    for config in [
        json!({}),
        json!({"instanceMetadataOptions": {"httpTokens": "optional", "httpPutResponseHopLimit": 3}}),
        json!({"instanceMetadataOptions": {"httpPutResponseHopLimit": 1}}),
        json!({"instanceMetadataOptions": {}}),
        json!({"cpuOptions": {"coreCount": 4, "threadsPerCore": 1, "amdSevSnp": "enabled"}}),
        json!({"capacityReservation": {"capacityReservationPreference": "open"}}),
        json!({"capacityReservation": {"capacityReservationId": "cr-1"}}),
        json!({"capacityReservation": {"capacityReservationResourceGroupArn": "arn:group"}}),
        json!({"instanceMarketOptions": {"marketType": "capacity-block"}}),
        json!({"placement": {"groupId": "pg-1", "partitionNumber": 2}}),
        json!({"placement": {"tenancy": "host", "hostId": "h-1", "affinity": "host"}}),
    ] {
        assert_spec(&Example::new().config(&config), &config);
    }
}

#[test]
fn the_other_fields_are_translated() {
    let interface = |card, device, type_, subnet| {
        json!({
            "networkCardIndex": card, "deviceIndex": device, "interfaceType": type_, "subnetID": subnet,
            "securityGroupIDs": [GROUP], "associatePublicIPAddress": false, "deleteOnTermination": true,
        })
    };
    let mut described = interface(0, 0, "interface", SUBNET);
    described["description"] = "primary".into();
    for (config, changed) in [
        (
            json!({"dataVolumes": null, "networkInterfaces": null, "volume": {"iops": 0}}),
            json!({}),
        ),
        (
            json!({"iamInstanceProfile": {"name": "0123"}}),
            json!({"iam": {"name": "0123"}}),
        ),
        (
            json!({"iamInstanceProfile": {"arn": "arn:a"}}),
            json!({"iam": {"arn": "arn:a"}}),
        ),
        (
            json!({"iamInstanceProfile": {"name": "n", "arn": "arn:a"}}),
            json!({"iam": {"name": "n"}}),
        ),
        (
            json!({"cpuOptions": {"coreCount": 4, "amdSevSnp": "disabled"}}),
            json!({"cpuOptions": {"coreCount": null, "threadsPerCore": null, "amdSevSnp": "disabled"}}),
        ),
        (
            json!({"networkInterfaces": [
                {"description": "primary"},
                {"networkCardIndexRange": {"from": 1, "to": 2}, "deviceIndex": 1, "type": "efa-only"},
                {"networkCardIndex": 3, "type": "efa", "subnetID": "subnet-x"},
            ]}),
            json!({"networkInterfaces": [
                described,
                interface(1, 1, "efa-only", SUBNET),
                interface(2, 1, "efa-only", SUBNET),
                interface(3, 0, "efa", "subnet-x"),
            ]}),
        ),
    ] {
        assert_spec(&Example::new().config(&config), &changed);
    }
}

#[test]
fn ipv6_reaches_the_first_interface_and_alone_also_the_metadata_service() {
    for (families, metadata) in [
        (json!(["IPv6"]), json!("enabled")),
        (json!(["IPv4", "IPv6"]), Value::Null),
        (json!(["IPv6", "IPv4"]), Value::Null),
    ] {
        let mut example =
            Example::new().config(&json!({"networkInterfaces": [{}, {"deviceIndex": 1}]}));
        example.shoot()["spec"]["networking"]["ipFamilies"] = families;
        let spec = example.class().provider_spec;
        for count in ["ipv6AddressCount", "ipv6PrefixCount"] {
            assert_eq!(spec["networkInterfaces"][0][count], 1);
            assert_eq!(spec["networkInterfaces"][1].get(count), None);
        }
        assert_eq!(
            spec["instanceMetadataOptions"]["httpProtocolIpv6"],
            metadata
        );
    }
}

#[test]
fn a_retired_image_gives_the_same_class_from_the_status() {
    let mut example = Example::new();
    let before = example.generate();
    example.profile()["providerConfig"]["machineImages"][0]["versions"] = json!([]);
    assert!(example.generate().is_err());
    let without_architecture =
        json!({"name": "gardenlinux", "version": "1877.7.0", "ami": "ami-0a000000000000001"});
    example.worker["status"] = json!({"providerStatus": {"machineImages": [without_architecture]}});
    assert_eq!(example.generate(), before);
}

#[test]
fn build_metadata_in_an_image_version_makes_a_valid_label() {
    let mut example = Example::new()
        .pool(&json!({"machineImage": {"name": "gardenlinux", "version": "1.0+fips"}}));
    example.profile()["providerConfig"]["machineImages"][0]["versions"][0]["version"] =
        "1.0+fips".into();
    assert_eq!(
        example.class().metadata.labels.unwrap()["operatingSystemVersion"],
        "1.0_fips"
    );
}

#[test]
fn a_bad_config_names_its_field() {
    let cards = |from: i32, to: i32| json!({"networkInterfaces": [{"networkCardIndexRange": {"from": from, "to": to}}]});
    for (config, message) in [
        (json!({"volumes": {}}), "volumes: unknown field"),
        (
            json!({"dataVolumes": [{"name": "a", "snapshotId": "s"}]}),
            "dataVolumes[0].snapshotId: unknown field",
        ),
        (
            json!({"nodeTemplate": {"capacities": {}}}),
            "nodeTemplate.capacities: unknown field",
        ),
        (
            json!({"nodeTemplate": {"capacity": {"cpu": "two"}}}),
            "nodeTemplate.capacity.cpu: \"two\"",
        ),
        (
            json!({"kind": "ControlPlaneConfig"}),
            "kind: \"ControlPlaneConfig\" is not allowed",
        ),
        (
            json!({"apiVersion": "gcp/v1"}),
            "apiVersion: \"gcp/v1\" is not allowed",
        ),
        (
            json!({"volume": {"iops": "3000"}}),
            "volume.iops: invalid type",
        ),
        (
            json!({"volume": {"iops": -1}}),
            "volume.iops: -1 is out of range",
        ),
        (
            json!({"dataVolumes": [{"name": "a", "throughput": 0}]}),
            "dataVolumes[0].throughput: 0",
        ),
        (
            json!({"iamInstanceProfile": {}}),
            "iamInstanceProfile: names no profile",
        ),
        (
            json!({"instanceMetadataOptions": {"httpTokens": "on"}}),
            "instanceMetadataOptions.httpTokens",
        ),
        (
            json!({"instanceMetadataOptions": {"httpPutResponseHopLimit": 65}}),
            "instanceMetadataOptions.httpPut",
        ),
        (
            json!({"cpuOptions": {"coreCount": 2, "threadsPerCore": 3}}),
            "cpuOptions.threadsPerCore",
        ),
        (
            json!({"cpuOptions": {"amdSevSnp": "yes"}}),
            "cpuOptions.amdSevSnp",
        ),
        (
            json!({"capacityReservation": {"capacityReservationPreference": "any"}}),
            "capacityReservation.cap",
        ),
        (
            json!({"capacityReservation": {"capacityReservationId": "a", "capacityReservationResourceGroupArn": "b"}}),
            "capacityReservation: names both",
        ),
        (
            json!({"placement": {"tenancy": "shared"}}),
            "placement.tenancy",
        ),
        (
            json!({"placement": {"partitionNumber": 0}}),
            "placement.partitionNumber",
        ),
        (
            json!({"instanceMarketOptions": {"marketType": "cheap"}}),
            "instanceMarketOptions.marketType",
        ),
        (
            json!({"networkInterfaces": [{"type": "efa-only"}]}),
            "networkInterfaces[0].type: the primary",
        ),
        (
            cards(2, 1),
            "networkInterfaces[0].networkCardIndexRange.to: 1 is out of range",
        ),
        (
            cards(0, i32::MAX),
            "networkInterfaces: makes more than 1024",
        ),
    ] {
        let error = Example::new().config(&config).generate().unwrap_err();
        assert!(
            error.starts_with(&format!("providerConfig.{message}")),
            "{error}"
        );
    }
}

#[test]
fn a_bad_pool_names_its_field() {
    let twelve: Vec<_> = (0..12)
        .map(|n| json!({"name": format!("v{n}"), "size": "1Gi"}))
        .collect();
    for (pool, message) in [
        (json!({"volume": null}), "volume: is missing"),
        (
            json!({"volume": {"size": "50"}}),
            "volume.size: \"50\" has no unit",
        ),
        (
            json!({"dataVolumes": [{"name": "b", "size": "x"}, {"name": "a", "size": "1Gi"}]}),
            "dataVolumes[0].size",
        ),
        (
            json!({"dataVolumes": twelve}),
            "dataVolumes: has 12 volumes; keep at most 11",
        ),
        (json!({"zones": []}), "zones: is empty"),
        (
            json!({"zones": ["eu-west-1c"]}),
            "zones: \"eu-west-1c\" has no subnet",
        ),
        (
            json!({"machineType": "m6i.larg"}),
            "machineType: \"m6i.larg\" is not in the CloudProfile",
        ),
    ] {
        let error = Example::new().pool(&pool).generate().unwrap_err();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn a_gap_in_the_infrastructure_status_is_named() {
    for gap in [
        "",
        ".vpc.subnets",
        ".vpc.securityGroups",
        ".iam.instanceProfiles",
    ] {
        let (field, mut example) = (
            format!("spec.infrastructureProviderStatus{gap}"),
            Example::new(),
        );
        let pointer = format!("/{}", field.replace('.', "/"));
        *example.worker.pointer_mut(&pointer).unwrap() = Value::Null;
        let error = example.generate().unwrap_err();
        assert!(error.starts_with(&format!("{field}: ")), "{error}");
    }
}
