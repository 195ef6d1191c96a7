//! The server groups of `OpenStack`.

use sandbox::clouds::Answer;
use sandbox::clouds::openstack::{Group, OpenStack, Project, SECRET, fault};
use serde_json::{Value, json};

use super::{assert_discreet, crash_after, disturb, migrate_and_restore, set_credentials};
use crate::cases::OPENSTACK;
use crate::fixtures::EXTERNAL;
use crate::harness::{Controller, Shoot};
use crate::recorded;

const EXAMPLE: &str = include_str!("../../../manifests/examples/openstack.yaml");
const GROUPS: &str = "os-server-groups";
const SOFT: &str = "soft-anti-affinity";

/// The example, whose pool `db` asks for a group. Its pool `cpu` does not.
struct Scene {
    shoot: Shoot,
    cloud: OpenStack,
}

impl Scene {
    fn new() -> Self {
        let shoot = Shoot::new();
        shoot.load(&EXAMPLE.replace("# serverGroup", "serverGroup"));
        Self::of(shoot)
    }

    fn of(shoot: Shoot) -> Self {
        let cloud = OpenStack::start().unwrap();
        let scene = Self { shoot, cloud };
        scene.sign_in_with(json!({"username": "gardener", "password": SECRET}));
        scene
    }

    fn sign_in_with(&self, mut keys: Value) {
        let (url, authority) = (self.cloud.url(), self.cloud.server.authority());
        for (key, value) in [
            ("authURL", &*url),
            ("caCert", authority),
            ("domainName", "demo"),
            ("tenantName", "shoots"),
        ] {
            keys.as_object_mut()
                .unwrap()
                .entry(key)
                .or_insert(value.into());
        }
        set_credentials(&self.shoot, &keys);
    }

    fn settle(&self) -> Controller {
        let controller = self.shoot.run(EXTERNAL);
        self.shoot.await_success();
        controller
    }

    fn groups(&self) -> Vec<String> {
        self.cloud
            .state()
            .groups
            .iter()
            .map(|group| group.id.clone())
            .collect()
    }

    fn saved(&self) -> Vec<String> {
        super::saved(&self.shoot, "serverGroupDependencies", "id")
    }

    fn set_policy(&self, policy: &str) {
        let edit = |pools: &mut Vec<Value>| {
            pools[1]["providerConfig"]["serverGroup"]["policy"] = policy.into();
        };
        self.shoot.edit_pools(edit);
    }
}

#[test]
fn a_group_follows_its_pool_and_outlives_its_servers() {
    let scene = Scene::new();
    let (shoot, cloud) = (&scene.shoot, &scene.cloud);
    let controller = scene.settle();
    let first = scene.groups();
    assert_eq!((first.len(), scene.saved()), (1, first.clone()));
    let in_classes = shoot.list("MachineClass").into_iter();
    let in_classes: Value = in_classes
        .map(|c| c["providerSpec"]["spec"]["serverGroupID"].clone())
        .collect();
    assert_eq!(in_classes, json!([null, null, first[0]]));

    // A roll's many passes ask the cloud once.
    let sign_ins = cloud.count("POST", "auth/tokens");
    cloud.state().boot(&first[0], &shoot.namespace);
    shoot.tune(|mcm| mcm.hold_pending = true);
    scene.set_policy("anti-affinity");
    shoot.eventually("the roll", || shoot.list("Machine").len() == 4);
    assert_eq!(scene.groups().len(), 2);
    shoot.tune(|mcm| mcm.hold_pending = false);
    shoot.await_success();
    assert_eq!(cloud.count("POST", "auth/tokens"), sign_ins + 2);
    shoot.eventually("the old machine to go", || shoot.list("Machine").len() == 3);
    shoot.reconcile();
    assert_eq!(scene.groups().len(), 2, "the first still has a server");
    cloud.state().groups[0].members.clear();
    shoot.reconcile();
    assert_eq!(scene.groups(), scene.saved());
    assert_ne!(scene.groups(), first);

    assert_discreet(shoot, &controller);
    cloud.state().boot(&scene.saved()[0], &shoot.namespace);
    shoot.delete_worker();
    let error = &shoot.await_error("still has server server-1")["status"]["lastError"];
    assert_eq!(error["codes"], json!(["ERR_INFRA_DEPENDENCIES"]));
    cloud.state().groups[0].members.clear();
    shoot.await_no_worker();
    assert_eq!(scene.groups(), [""; 0]);
}

#[test]
fn the_groups_that_go_made_are_taken_over_without_a_write() {
    let mut cases = OPENSTACK.accepted();
    cases.retain(|case| !case.dependencies().is_empty());
    assert_eq!(cases.len(), 2);
    for case in cases {
        let scene = Scene::of(recorded::left_by_go(&case));
        let pools = case.worker["spec"]["pools"].as_array().unwrap();
        for entry in case.dependencies()["serverGroupDependencies"]
            .as_array()
            .unwrap()
        {
            let pool = pools
                .iter()
                .find(|pool| pool["name"] == entry["poolName"])
                .unwrap();
            let text = |value: &Value| value.as_str().unwrap().to_owned();
            scene.cloud.state().groups.push(Group {
                id: text(&entry["id"]),
                name: text(&entry["name"]),
                policy: text(&pool["providerConfig"]["serverGroup"]["policy"]),
                members: Vec::new(),
            });
        }
        let (mark, groups) = (scene.shoot.mark(), scene.groups());
        let _controller = scene.shoot.run(crate::fixtures::AS_GO);
        recorded::assert_taken_over(&scene.shoot, &case, mark);
        assert_eq!(scene.groups(), groups);
    }
}

#[test]
fn a_crash_or_a_lost_reply_makes_no_second_group() {
    let scene = Scene::new();
    let (shoot, cloud) = (&scene.shoot, &scene.cloud);
    let mut controller = crash_after(cloud, Project::answer, ("POST", GROUPS), || {
        shoot.run(EXTERNAL)
    });
    let made = scene.groups();
    assert_eq!((made.len(), scene.saved().len()), (1, 0));
    controller.restart();
    shoot.await_success();
    assert_eq!((scene.groups(), scene.saved()), (made.clone(), made));

    disturb(
        cloud,
        Project::answer,
        ("POST", GROUPS, 1),
        |project, asked| {
            let _ = project.answer(asked);
            Answer::lost()
        },
    );
    scene.set_policy("affinity");
    shoot.await_success();
    assert_eq!(cloud.count("POST", GROUPS), 2);
}

#[test]
fn a_restore_finds_the_group_on_any_page_and_spares_those_of_other_shoots() {
    let scene = Scene::new();
    let (shoot, id) = (&scene.shoot, &scene.shoot.namespace);
    let own = {
        let mut project = scene.cloud.state();
        project.max_limit = 2;
        // Go would adopt the first and delete the second. They are of shoots `ID-db` and `ID-x`.
        project.add(&format!("{id}-db-main-0123456789"), SOFT);
        project.add(&format!("{id}-x-main-0123456789"), SOFT);
        project.add("00000000-0000-4000-0123abcd", SOFT);
        project.add("by-hand", SOFT);
        project.add(&format!("{id}-db-a1b2c3d4e5"), SOFT)
    };
    let all = scene.groups();
    migrate_and_restore(shoot, |arguments| shoot.run(arguments));
    assert_eq!((scene.saved(), scene.groups()), (vec![own], all.clone()));
    let _controller = shoot.run(crate::fixtures::MANAGED);
    shoot.delete_worker();
    shoot.await_no_worker();
    assert_eq!(scene.groups(), all[..4]);
}

#[test]
fn expired_tokens_throttling_and_groups_that_are_gone_are_no_errors() {
    let scene = Scene::new();
    let (shoot, cloud) = (&scene.shoot, &scene.cloud);
    cloud.intercept(|project, asked| {
        let answer = project.answer(asked);
        if asked.path.contains(GROUPS) {
            project.tokens.clear();
        }
        answer
    });
    let _controller = scene.settle();
    assert_eq!(scene.groups().len(), 1);

    let busy =
        || fault(429, "overLimit", "This request was rate-limited.").header("retry-after", "1");
    disturb(
        cloud,
        Project::answer,
        ("GET", GROUPS, usize::MAX),
        move |_, _| busy(),
    );
    shoot.request("reconcile");
    shoot.await_description("which limits our requests");
    disturb(
        cloud,
        Project::answer,
        ("DELETE", GROUPS, 1),
        |project, asked| {
            project.groups.clear();
            project.answer(asked)
        },
    );
    shoot.await_success();
    shoot.delete_worker();
    shoot.await_no_worker();
    assert_eq!(cloud.count("DELETE", GROUPS), 1);
    let warned = |event: &&Value| event["type"] == "Warning";
    assert_eq!(shoot.list("Event").iter().find(warned), None);
}

#[test]
fn a_refusal_stops_only_the_pool_with_a_group_and_gives_its_code() {
    let scene = Scene::new();
    let shoot = &scene.shoot;
    let code = |text: &str| {
        shoot.request("reconcile");
        let error = shoot.await_error(text)["status"]["lastError"].take();
        assert!(
            error["description"].as_str().unwrap().contains("pool db: "),
            "{error}"
        );
        error["codes"][0].clone()
    };
    scene.sign_in_with(json!({"username": "gardener", "password": "placeholder-wrong"}));
    let controller = shoot.run(EXTERNAL);
    assert_eq!(code("Correct the credentials"), "ERR_INFRA_UNAUTHENTICATED");
    shoot.eventually("the other pool's machines", || {
        shoot.list("Node").len() == 2
    });

    let by_id = json!({"applicationCredentialID": "a1b2c3", "applicationCredentialSecret": SECRET});
    let mut distrustful = by_id.clone();
    distrustful["caCert"] = OpenStack::start().unwrap().server.authority().into();
    scene.sign_in_with(distrustful);
    assert_eq!(code("certificate"), Value::Null);

    scene.cloud.state().quota = 0;
    scene.sign_in_with(by_id);
    assert_eq!(
        code("Raise the project's quota"),
        "ERR_INFRA_QUOTA_EXCEEDED"
    );
    assert_discreet(shoot, &controller);

    scene.cloud.state().quota = 1;
    scene.sign_in_with(json!({"username": "gardener", "applicationCredentialName": "worker", "applicationCredentialSecret": SECRET}));
    shoot.reconcile();
    assert_eq!(scene.saved().len(), 1);
}

#[test]
fn a_lost_status_is_rebuilt_from_the_classes() {
    let scene = Scene::new();
    let shoot = &scene.shoot;
    let _controller = scene.settle();
    let (saved, specs) = (scene.saved(), shoot.machine_specs());
    // Nova allows a second group of the same name, and this one would win by its servers.
    let name = scene.cloud.state().groups[0].name.clone();
    let twin = scene.cloud.state().add(&name, SOFT);
    scene.cloud.state().boot(&twin, &shoot.namespace);
    shoot.patch_status("Worker", "openstack", &json!({"providerStatus": null}));
    shoot.reconcile();
    assert_eq!((scene.saved(), shoot.machine_specs()), (saved, specs));
}

#[test]
fn a_group_that_the_list_misses_is_still_deleted() {
    let scene = Scene::new();
    let _controller = scene.settle();
    scene.cloud.intercept(|project, asked| {
        if asked.method == "GET" && asked.path.ends_with(GROUPS) {
            return Answer::json(200, &json!({"server_groups": []}));
        }
        project.answer(asked)
    });
    scene.shoot.delete_worker();
    scene.shoot.await_no_worker();
    assert_eq!(scene.groups(), [""; 0]);
}

#[test]
fn a_404_that_is_not_novas_leaks_no_group() {
    let scene = Scene::new();
    let _controller = scene.settle();
    let by_proxy = |_: &mut Project, _: &_| Answer::text(404, "no route");
    disturb(
        &scene.cloud,
        Project::answer,
        ("DELETE", GROUPS, 1),
        by_proxy,
    );
    scene.shoot.delete_worker();
    scene.shoot.await_no_worker();
    assert_eq!(scene.groups(), [""; 0]);
}

#[test]
fn failing_machines_do_not_load_the_cloud() {
    let scene = Scene::new();
    let shoot = &scene.shoot;
    shoot.tune(|mcm| mcm.fail_creation = Some("No valid host was found".into()));
    let _controller = shoot.run(EXTERNAL);
    let error = &shoot.await_error("No valid host")["status"]["lastError"];
    assert_eq!(error["codes"], json!(["ERR_INFRA_RESOURCES_DEPLETED"]));
    shoot.tune(|mcm| mcm.fail_creation = None);
    shoot.await_success();
    assert_eq!(scene.cloud.count("POST", GROUPS), 1);
    // One for each hook, and one for each minute that a slow machine may add.
    assert!(scene.cloud.count("POST", "auth/tokens") <= 4);
}

#[test]
fn the_servers_are_compared_with_the_machines() {
    let scene = Scene::new();
    drop(scene.settle());
    let Scene { shoot, cloud } = &scene;
    for owner in [
        &shoot.namespace,
        &shoot.namespace,
        "another",
        &shoot.namespace,
    ] {
        cloud.state().boot("", owner);
    }
    cloud.state().stopped.insert("server-1".into());
    cloud.state().max_limit = 2;
    super::assert_lists_vms(shoot, ["server-0", "server-1", "server-3"], "SHUTOFF");

    let denial = "Policy doesn't allow os_compute_api:servers:detail to be performed.";
    disturb(cloud, Project::answer, ("GET", "detail", 9), |_, _| {
        fault(403, "forbidden", denial)
    });
    let text = crate::status::run(shoot, "check --cloud", 0);
    crate::status::assert_says(
        &text,
        &["unknown: which VMs run", "os_compute_api:servers:detail"],
    );
}
