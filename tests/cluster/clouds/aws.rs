//! `--cloud` on AWS, against `moto`.

use sandbox::clouds::Answer;
use sandbox::clouds::aws::{Account, Aws};
use serde_json::{Value, json};

use super::{disturb, place_machines, set_credentials};
use crate::fixtures::AWS;
use crate::harness::Shoot;
use crate::status::{assert_no_write, assert_says, run, run_json, settled};

/// The example in a network that exists. It has three machines, and subnets of 11 addresses.
struct Scene {
    shoot: Shoot,
    cloud: Aws,
    manifest: String,
    subnet: String,
    image: String,
}

/// The text of the first element of that name.
fn element(xml: &str, name: &str) -> String {
    let rest = xml
        .split(&format!("<{name}>"))
        .nth(1)
        .unwrap_or_else(|| panic!("{xml}"));
    rest.split('<').next().unwrap().into()
}

fn make(cloud: &Aws, action: &str, fields: &[(&str, &str)], id: &str) -> String {
    let service = if action.contains("User") || action.contains("AccessKey") {
        "iam"
    } else {
        "ec2"
    };
    let xml = cloud.state().call(service, action, fields).unwrap();
    if id.is_empty() {
        xml
    } else {
        element(&xml, id)
    }
}

impl Scene {
    fn new() -> Self {
        let shoot = Shoot::new();
        let cloud = Aws::start(shoot.sandbox.dir()).unwrap();
        shoot.cloud.set(cloud.server.url()).unwrap();
        let vpc = make(
            &cloud,
            "CreateVpc",
            &[("CidrBlock", "10.250.0.0/16")],
            "vpcId",
        );
        let [subnet, other] = [
            ("eu-west-1a", "10.250.0.0/28"),
            ("eu-west-1b", "10.250.1.0/28"),
        ]
        .map(|(zone, range)| {
            let fields = [
                ("VpcId", &*vpc),
                ("AvailabilityZone", zone),
                ("CidrBlock", range),
            ];
            make(&cloud, "CreateSubnet", &fields, "subnetId")
        });
        let image = make(
            &cloud,
            "RegisterImage",
            &[("Name", "gardenlinux")],
            "imageId",
        );
        let manifest = AWS
            .replace("subnet-0000000000000000a", &subnet)
            .replace("subnet-0000000000000000b", &other)
            .replace("ami-0a000000000000001", &image)
            .replace("ami-0b000000000000001", &image);
        Self {
            shoot: settled(shoot, &manifest),
            cloud,
            manifest,
            subnet,
            image,
        }
    }

    /// Creates something with the tags of the cluster, and with `role` that of its nodes too.
    fn tagged(
        &self,
        action: &str,
        fields: &[(&str, &str)],
        id: &str,
        (name, role): (&str, bool),
    ) -> String {
        let id = make(&self.cloud, action, fields, id);
        let cluster = format!("kubernetes.io/cluster/{}", self.shoot.namespace);
        let role = if role {
            "kubernetes.io/role/node"
        } else {
            "other"
        };
        let tags = [
            ("ResourceId.1", &*id),
            ("Tag.1.Key", &cluster),
            ("Tag.1.Value", "1"),
            ("Tag.2.Key", role),
            ("Tag.2.Value", "1"),
            ("Tag.3.Key", "Name"),
            ("Tag.3.Value", name),
        ];
        make(&self.cloud, "CreateTags", &tags, "");
        id
    }

    fn boot(&self, name: &str, role: bool) -> String {
        let fields = [
            ("ImageId", &*self.image),
            ("SubnetId", &self.subnet),
            ("InstanceType", "m6i.large"),
            ("MinCount", "1"),
            ("MaxCount", "1"),
        ];
        self.tagged("RunInstances", &fields, "instanceId", (name, role))
    }

    /// The findings of the cloud, as `severity pool field: problem`.
    fn findings(&self, arguments: &[&str]) -> Vec<String> {
        let scope = [
            "check",
            "--cloud",
            "-o",
            "json",
            "-n",
            &self.shoot.namespace,
        ];
        let output = self.shoot.cli(&[&scope, arguments].concat());
        let document: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(output.status.success(), document["errors"] == 0);
        assert!(!document.to_string().contains("placeholder-"));
        let findings = document["findings"].as_array().unwrap().iter();
        let text = |f: &Value| {
            format!(
                "{} {} {}: {}",
                f["severity"], f["pool"], f["field"], f["problem"]
            )
        };
        let own = findings.filter(|finding| finding["check"] == "cloud");
        own.map(|finding| text(finding).replace('"', "")).collect()
    }

    #[track_caller]
    fn assert_finds(&self, expected: &[&str]) {
        let found = self.findings(&[]);
        assert_eq!(found.len(), expected.len(), "{found:#?}");
        assert_says(&found.join("\n"), expected);
    }

    fn assert_only_read(&self) {
        assert_no_write(&self.shoot);
        for asked in self.cloud.server.requests() {
            let action = asked.headers.get("x-amz-target").cloned();
            let action = action.unwrap_or_else(|| asked.form()["Action"].clone());
            assert!(
                ["Describe", ".Get", "Assume"]
                    .iter()
                    .any(|verb| action.contains(verb)),
                "{action}"
            );
        }
    }
}

#[test]
fn the_list_shows_what_only_the_cloud_has_or_lacks() {
    let scene = Scene::new();
    let Scene { shoot, cloud, .. } = &scene;
    let vms = ["runs", "stopped", "gone", "unowned"].map(|name| scene.boot(name, true));
    scene.boot("bastion", false);
    make(cloud, "StopInstances", &[("InstanceId.1", &vms[1])], "");
    make(
        cloud,
        "TerminateInstances",
        &[("InstanceId.1", &vms[2])],
        "",
    );
    let machines = place_machines(
        shoot,
        &vms.clone().map(|id| format!("aws:///eu-west-1/{id}")),
    );
    let disk = [("AvailabilityZone", "eu-west-1a"), ("Size", "1")];
    scene.tagged("CreateVolume", &disk, "volumeId", ("of a claim", false));
    let disk = scene.tagged("CreateVolume", &disk, "volumeId", ("gone", true));
    let subnet = [("SubnetId", &*scene.subnet)];
    let interface = scene.tagged(
        "CreateNetworkInterface",
        &subnet,
        "networkInterfaceId",
        ("gone", true),
    );
    cloud.state().page_size = Some(1);

    let mut found = run_json(shoot, "machines list --cloud")["shoots"][0]["cloud"].take();
    assert_eq!(
        found["unownedVMs"]
            .take()
            .as_array()
            .unwrap()
            .iter()
            .map(|vm| vm["id"].clone())
            .collect::<Value>(),
        json!([vms[3]])
    );
    let expected = json!({
        "vms": 3,
        "unownedVMs": null,
        "machines": [{"machine": machines[1], "vm": "stopped"}, {"machine": machines[2], "vm": "gone"}],
        "disks": [{"id": disk, "name": "gone"}],
        "networkInterfaces": [{"id": interface, "name": "gone"}],
        "unknown": {},
    });
    assert_eq!(found, expected);
    assert!(
        cloud
            .server
            .requests()
            .iter()
            .any(|asked| asked.body.contains("NextToken"))
    );
    let text = run(shoot, "machines list --cloud", 0);
    assert_says(
        &text,
        &["3 VMs, 1 without a Machine, 1 disk left behind", &vms[3]],
    );

    disturb(cloud, Account::answer, ("POST", "", 3), |_, _| {
        Answer::text(200, "<html></html>")
    });
    let text = run(shoot, "machines list --cloud", 0);
    assert_says(&text, &["VMs unknown", "not what the API defines"]);
    scene.assert_only_read();
}

#[test]
fn the_check_finds_what_would_stop_a_roll() {
    let scene = Scene::new();
    let Scene { shoot, cloud, .. } = &scene;
    for number in 0..9 {
        scene.boot(&format!("other-{number}"), false);
    }
    // A roll of both pools takes 2 + 2 + 4 vCPUs beside those 18, and two addresses in one subnet.
    cloud.state().vcpus = 26;
    scene.assert_finds(&[]);
    cloud.state().vcpus = 25;
    scene.boot("last", false);
    scene.assert_finds(&[
        "error cpu spec.pools[0].maxSurge: the pools need 8 more vCPUs at their peak, and 20 of the 25",
        "error storage spec.pools[1].maxSurge",
        "has 1 free addresses, and the pools need 2 more",
        "error storage spec.pools[1].zones",
    ]);

    // With an edit, only that counts: two machines of 4 vCPUs come before those of 2 go.
    shoot.edit_worker(|worker| {
        let pool = &mut worker["spec"]["pools"][0];
        (pool["machineType"], pool["nodeAgentSecretName"]) =
            ("m6i.xlarge".into(), "another".into());
        pool["machineImage"]["version"] = "1877.8.0".into();
    });
    scene.assert_finds(&[
        "need 8 more vCPUs",
        "ami-0a000000000000002 does not exist in eu-west-1",
    ]);

    // In files, the pools are new unless the cloud has VMs of theirs.
    cloud.state().vcpus = 1000;
    let file = shoot
        .sandbox
        .dir()
        .join(format!("{}.yaml", shoot.namespace));
    let edited = (scene.manifest.replace("shoot--demo--aws", &shoot.namespace))
        .replace(&scene.subnet, "subnet-00000000")
        .replace("m7g.xlarge", "m99.large");
    std::fs::write(&file, edited).unwrap();
    assert_says(
        &scene.findings(&["-f", file.to_str().unwrap()]).join("\n"),
        &[
            "subnet-00000000 of eu-west-1a does not exist",
            "m99.large is not offered in eu-west-1a",
        ],
    );
    scene.assert_only_read();
}

#[test]
fn requests_are_signed_and_a_missing_right_is_unknown() {
    let scene = Scene::new();
    let Scene { shoot, cloud, .. } = &scene;
    let identity = json!({"roleARN": "arn:aws:iam::123456789012:role/worker", "token": "placeholder-token", "workloadIdentityTokenFile": "/nowhere"});
    set_credentials(shoot, &identity);
    scene.assert_finds(&[]);
    assert!(
        cloud
            .server
            .requests()
            .last()
            .unwrap()
            .headers
            .contains_key("x-amz-security-token")
    );

    let user = ("UserName", "worker");
    let allowed = [
        "ec2:DescribeInstance*",
        "ec2:DescribeImages",
        "ec2:DescribeVolumes",
    ];
    let policy = json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": allowed, "Resource": "*"}]});
    make(cloud, "CreateUser", &[user], "");
    make(
        cloud,
        "PutUserPolicy",
        &[
            user,
            ("PolicyName", "p"),
            ("PolicyDocument", &policy.to_string()),
        ],
        "",
    );
    let key = make(cloud, "CreateAccessKey", &[user], "");
    let (id, secret) = (
        element(&key, "AccessKeyId"),
        element(&key, "SecretAccessKey"),
    );
    cloud.state().verify().unwrap();

    set_credentials(
        shoot,
        &json!({"accessKeyID": id, "secretAccessKey": format!("{secret}\n")}),
    );
    scene.assert_finds(&["warning null null: unknown: whether the subnets exist and have room: the credentials lack the right ec2:DescribeSubnets"]);
    let text = run(shoot, "machines list --cloud", 0);
    assert_says(
        &text,
        &[
            "0 disks left behind",
            "interfaces unknown",
            "ec2:DescribeNetworkInterfaces",
        ],
    );

    set_credentials(
        shoot,
        &json!({"accessKeyID": id, "secretAccessKey": "placeholder-wrong"}),
    );
    scene.assert_finds(&["error null null: cannot call ec2:DescribeInstances: 401"]);

    let before = cloud.server.requests().len();
    set_credentials(shoot, &json!({}));
    scene.assert_finds(&["accessKeyID"]);
    assert_eq!(cloud.server.requests().len(), before);
}
