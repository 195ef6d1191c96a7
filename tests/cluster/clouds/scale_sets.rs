//! Azure's flexible scale sets.

use sandbox::clouds::azure::{self, Azure, ResourceGroup, fault};
use serde_json::{Value, json};

use super::{assert_discreet, crash_after, disturb, migrate_and_restore, set_credentials};
use crate::cases::AZURE;
use crate::fixtures::EXTERNAL;
use crate::harness::{AZURE_ADDRESSES, Controller, Shoot};
use crate::recorded;

const EXAMPLE: &str = include_str!("../../../manifests/examples/azure.yaml");
const MANAGED_TAG: &str = "machineset.azure.extensions.gardener.cloud";
const SETS: &str = "virtualMachineScaleSets";

/// The example without zones. It has the pools `cpu` and `db`.
struct Scene {
    shoot: Shoot,
    cloud: Azure,
}

impl Scene {
    fn new() -> Self {
        let shoot = Shoot::new();
        shoot.load_with(EXAMPLE, |object| {
            if object["kind"] == "Worker" {
                object["spec"]["infrastructureProviderStatus"]["zoned"] = false.into();
                for pool in object["spec"]["pools"].as_array_mut().unwrap() {
                    pool.as_object_mut().unwrap().remove("zones");
                }
            }
        });
        let cloud = Azure::start(&shoot.namespace).unwrap();
        Self { shoot, cloud }
    }

    fn run(&self, arguments: &[&str]) -> Controller {
        let url = self.cloud.server.url();
        self.shoot
            .run_with(&AZURE_ADDRESSES.map(|name| (name, &*url)), arguments)
    }

    fn settle(&self) -> Controller {
        let controller = self.run(EXTERNAL);
        self.shoot.await_success();
        controller
    }

    fn sets(&self) -> Vec<String> {
        let mut names: Vec<_> = self
            .cloud
            .state()
            .sets
            .iter()
            .map(|s| s.name.clone())
            .collect();
        names.sort();
        names
    }

    fn saved(&self) -> Vec<String> {
        let mut names = super::saved(&self.shoot, "vmoDependencies", "name");
        names.sort();
        names
    }

    /// A set as Go makes it.
    fn add_set(&self, name: &str, fault_domains: u64) {
        self.cloud
            .state()
            .add(name, fault_domains, json!({MANAGED_TAG: "1"}));
    }
}

#[test]
fn each_pool_gets_a_set_that_lives_as_long_as_it_does() {
    let scene = Scene::new();
    let (shoot, cloud) = (&scene.shoot, &scene.cloud);
    let controller = scene.settle();
    let sets = scene.sets();
    assert!(
        sets[0].starts_with("vmo-cpu-") && sets[1].starts_with("vmo-db-"),
        "{sets:?}"
    );
    assert_eq!(scene.saved(), sets);
    assert_eq!(
        shoot.names("MachineDeployment"),
        ["cpu", "db"].map(|pool| shoot.deployment(pool))
    );
    for (class, set) in shoot.list("MachineClass").iter().zip(&sets) {
        let expected = json!({"kind": "vmo", "id": cloud.state().id(set)});
        assert_eq!(class["providerSpec"]["properties"]["machineSet"], expected);
    }
    let status = shoot.cli(&["status", "-n", &shoot.namespace]);
    let status = String::from_utf8(status.stdout).unwrap();
    assert!(
        status.contains("10.250.0.0/19") && !status.contains("no-zone"),
        "{status}"
    );

    let mark = shoot.mark();
    shoot.reconcile();
    assert_eq!(shoot.other_writes_since(mark), [""; 0]);
    assert_eq!(cloud.count("PUT", SETS), 2);

    shoot.edit_pools(|pools| pools.truncate(1));
    shoot.await_success();
    assert_eq!(
        (scene.sets(), scene.saved()),
        (sets[..1].to_vec(), sets[..1].to_vec())
    );
    assert_discreet(shoot, &controller);
    shoot.delete_worker();
    shoot.await_no_worker();
    assert_eq!(scene.sets(), [""; 0]);
}

#[test]
fn the_sets_that_go_made_are_taken_over_without_a_write() {
    let mut cases = AZURE.accepted();
    cases.retain(|case| !case.dependencies().is_empty());
    assert_eq!(cases.len(), 2);
    for case in cases {
        let group = &case.worker["spec"]["infrastructureProviderStatus"]["resourceGroup"];
        let scene = Scene {
            shoot: recorded::left_by_go(&case),
            cloud: Azure::start(group["name"].as_str().unwrap()).unwrap(),
        };
        scene.saved().iter().for_each(|name| scene.add_set(name, 3));
        let mark = scene.shoot.mark();
        let _controller = scene.run(crate::fixtures::AS_GO);
        recorded::assert_taken_over(&scene.shoot, &case, mark);
        assert_eq!(
            scene.cloud.count("PUT", SETS) + scene.cloud.count("DELETE", SETS),
            0
        );
    }
}

#[test]
fn a_crash_before_the_id_is_saved_makes_no_second_set() {
    let scene = Scene::new();
    let start = || scene.run(EXTERNAL);
    let mut controller = crash_after(&scene.cloud, ResourceGroup::answer, ("PUT", SETS), start);
    let made = scene.sets();
    assert_eq!((made.len(), scene.saved().len()), (1, 0));
    controller.restart();
    scene.shoot.await_success();
    assert_eq!(scene.saved()[0], made[0]);
    assert_eq!(scene.cloud.count("PUT", SETS), 2);
}

#[test]
fn a_restore_finds_the_sets_again_on_any_page() {
    let scene = Scene::new();
    scene.cloud.state().page_size = 1;
    scene.cloud.state().add("by-hand", 3, json!({}));
    // Go would take the first for a set of pool db, and refuse to choose.
    let foreign = json!({MANAGED_TAG: "1", format!("{MANAGED_TAG}.shoot"): "shoot--other--one"});
    scene.cloud.state().add("vmo-db-zzzzzzzz", 3, foreign);
    scene.add_set("vmo-cpu-Xy3kP0aQ", 3);
    scene.add_set("vmo-db-b7Lm2QwE", 3);
    migrate_and_restore(&scene.shoot, |arguments| scene.run(arguments));
    assert_eq!(scene.saved(), ["vmo-cpu-Xy3kP0aQ", "vmo-db-b7Lm2QwE"]);
    assert_eq!(
        scene.cloud.count("PUT", SETS) + scene.cloud.count("DELETE", SETS),
        0
    );
}

#[test]
fn a_long_operation_holds_up_no_other_worker() {
    let sandbox = crate::harness::private_sandbox();
    let (shoot, other) = (Shoot::on(&sandbox), Shoot::on(&sandbox));
    shoot.load(&EXAMPLE.replace("zoned: true", "zoned: false"));
    let cloud = Azure::start(&shoot.namespace).unwrap();
    cloud.state().slow = true;
    let mut command = Controller::command(
        &shoot.kubeconfig("controller"),
        &["--mcm=external", "--max-concurrent-reconciles=1"],
    );
    command.envs(AZURE_ADDRESSES.map(|name| (name, cloud.server.url())));
    let _controller = Controller::spawn(&sandbox, command);
    shoot.await_description("waiting for the creation of scale set vmo-");
    other.load(crate::fixtures::LOCAL);
    other.await_success();
    assert_eq!(shoot.names("MachineClass"), [""; 0]);
    cloud.state().finish();
    shoot.await_success();

    shoot.delete_worker();
    shoot.await_description("waiting for the deletion of scale set vmo-");
    other.reconcile();
    cloud.state().finish();
    shoot.await_no_worker();
    assert_eq!(cloud.count("DELETE", SETS), 2);
}

#[test]
fn expired_tokens_throttling_and_sets_that_are_gone_are_no_errors() {
    let scene = Scene::new();
    let (shoot, cloud) = (&scene.shoot, &scene.cloud);
    let mut expiries = 3;
    cloud.intercept(move |group, asked| {
        let answer = group.answer(asked);
        if asked.method != "POST" && expiries > 0 && !group.tokens.is_empty() {
            expiries -= 1;
            group.tokens.clear();
        }
        answer
    });
    let _controller = scene.settle();
    assert_eq!(scene.sets().len(), 2);

    let busy = || fault(429, "TooManyRequests", "Slow down.").header("retry-after", "2");
    disturb(
        cloud,
        ResourceGroup::answer,
        ("GET", SETS, usize::MAX),
        move |_, _| busy(),
    );
    shoot.request("reconcile");
    shoot.await_description("which limits our requests");
    disturb(
        cloud,
        ResourceGroup::answer,
        ("DELETE", SETS, 2),
        |group, asked| {
            group.sets.retain(|set| !asked.path.ends_with(&set.name));
            fault(404, "ResourceNotFound", "The resource was not found.")
        },
    );
    shoot.await_success();
    shoot.delete_worker();
    shoot.await_no_worker();
    assert_eq!((scene.sets().len(), cloud.count("DELETE", SETS)), (0, 2));
    let warned = |event: &&Value| event["type"] == "Warning";
    assert_eq!(shoot.list("Event").iter().find(warned), None);
}

#[test]
fn other_fault_domains_roll_the_pools_and_a_set_stays_while_it_has_a_vm() {
    let scene = Scene::new();
    let shoot = &scene.shoot;
    scene.add_set("vmo-cpu-Xy3kP0aQ", 3);
    let _controller = scene.settle();
    let (old, classes) = (scene.sets(), shoot.names("MachineClass"));
    scene
        .cloud
        .state()
        .vms
        .push((old[0].clone(), shoot.namespace.clone()));

    shoot.tune(|mcm| mcm.hold_pending = true);
    shoot.edit("Cluster", &shoot.namespace, |cluster| {
        let config = &mut cluster["spec"]["cloudProfile"]["spec"]["providerConfig"];
        config["countFaultDomains"][0]["count"] = 2.into();
    });
    shoot.request("reconcile");
    shoot.eventually("the roll", || shoot.list("MachineSet").len() == 4);
    assert_eq!(scene.sets().len(), 4);
    shoot.tune(|mcm| mcm.hold_pending = false);
    shoot.await_success();
    shoot.eventually("the old machines to go", || {
        shoot.list("Machine").len() == 3
    });
    shoot.reconcile();
    assert!(
        classes
            .iter()
            .all(|class| !shoot.names("MachineClass").contains(class))
    );
    assert!(scene.sets().contains(&old[0]) && !scene.sets().contains(&old[1]));

    scene.cloud.state().vms.clear();
    shoot.reconcile();
    assert_eq!(scene.sets(), scene.saved());
    assert!(
        scene
            .cloud
            .state()
            .sets
            .iter()
            .all(|set| set.fault_domains == 2)
    );
}

#[test]
fn a_replaced_set_of_go_is_deleted_in_a_resource_group_of_another_name() {
    let scene = Scene {
        cloud: Azure::start("shared").unwrap(),
        ..Scene::new()
    };
    let (shoot, old) = (&scene.shoot, "vmo-cpu-Xy3kP0aQ");
    shoot.edit_worker(|worker| {
        worker["spec"]["infrastructureProviderStatus"]["resourceGroup"]["name"] = "shared".into();
    });
    scene.add_set(old, 3);
    // Its VM proves the set to be the shoot's, so the pool adopts it.
    let vm = (old.to_owned(), shoot.namespace.clone());
    scene.cloud.state().vms.push(vm);
    let _controller = scene.settle();
    assert_eq!(scene.saved()[0], old);

    scene.cloud.state().vms.clear();
    shoot.edit("Cluster", &shoot.namespace, |cluster| {
        let config = &mut cluster["spec"]["cloudProfile"]["spec"]["providerConfig"];
        config["countFaultDomains"][0]["count"] = 2.into();
    });
    shoot.reconcile();
    shoot.eventually("the old machines to go", || {
        shoot.list("Machine").len() == 3
    });
    shoot.reconcile();
    assert_eq!((scene.sets().len(), scene.sets()), (2, scene.saved()));
}

#[test]
fn a_wrong_secret_is_named_and_a_workload_identity_signs_in() {
    let scene = Scene::new();
    let shoot = &scene.shoot;
    let ids = json!({"subscriptionID": azure::SUBSCRIPTION, "tenantID": azure::TENANT, "clientID": azure::CLIENT});
    let mut wrong = ids.clone();
    wrong["clientSecret"] = "placeholder-&wrong".into();
    set_credentials(shoot, &wrong);
    let controller = scene.run(&["--mcm", "managed"]);
    let error = &shoot.await_error("spec.secretRef")["status"]["lastError"];
    assert_eq!(error["codes"], json!(["ERR_INFRA_UNAUTHENTICATED"]));
    assert_discreet(shoot, &controller);

    set_credentials(
        shoot,
        &json!({"token": azure::ASSERTION, "config": ids.to_string()}),
    );
    shoot.reconcile();
    assert_discreet(shoot, &controller);
    let pod = &shoot.get("Deployment", crate::fixtures::MCM)["spec"]["template"]["spec"];
    assert_eq!(
        pod["volumes"][1]["projected"]["sources"][0]["secret"]["name"],
        "cloudprovider"
    );
    let mounts = |index: usize| pod["containers"][index]["volumeMounts"].to_string();
    assert!(mounts(0).contains("/var/run/secrets/gardener.cloud/workload-identity"));
    assert!(!mounts(1).contains("workload-identity"));
}

#[test]
fn a_refusal_stops_only_its_pool() {
    let scene = Scene::new();
    let refuse = |_: &mut _, _: &_| {
        fault(
            409,
            "OperationNotAllowed",
            "It is exceeding approved quota.",
        )
    };
    disturb(
        &scene.cloud,
        ResourceGroup::answer,
        ("PUT", "vmo-db-", usize::MAX),
        refuse,
    );
    let _controller = scene.run(EXTERNAL);
    let error = &scene.shoot.await_error("pool db: cannot create scale set")["status"]["lastError"];
    assert_eq!(error["codes"], json!(["ERR_INFRA_QUOTA_EXCEEDED"]));
    scene.shoot.eventually("the other pool's machines", || {
        scene.shoot.list("Node").len() == 2
    });
    scene.cloud.intercept(ResourceGroup::answer);
    scene.shoot.await_success();
}

#[test]
fn zones_are_known_by_name_and_need_no_cloud() {
    let shoot = Shoot::new();
    shoot.load(EXAMPLE);
    migrate_and_restore(&shoot, |arguments| shoot.run(arguments));
    let (_controller, machines) = (shoot.run(crate::fixtures::MANAGED), shoot.names("Machine"));
    shoot.edit_pools(|pools| pools[0]["zones"] = json!(["3", "2"]));
    shoot.await_success();
    assert_eq!(shoot.names("Machine"), machines);
    let listed = shoot.cli(&["machines", "list", "-n", &shoot.namespace, "-o", "json"]);
    let listed: Value = serde_json::from_slice(&listed.stdout).unwrap();
    let groups = listed["shoots"][0]["groups"].as_array().unwrap().iter();
    assert_eq!(
        groups.map(|group| &group["zone"]).collect::<Vec<_>>(),
        ["2", "3", "1"]
    );
}

#[test]
fn a_worker_without_sets_needs_no_cluster_to_go() {
    let shoot = Shoot::new();
    shoot.load(EXAMPLE);
    let _controller = shoot.run(EXTERNAL);
    shoot.await_success();
    shoot.delete("Cluster", &shoot.namespace);
    shoot.delete_worker();
    shoot.await_no_worker();
    shoot.assert_no_machine_objects();
}

#[test]
fn a_long_operation_that_fails_gives_its_cause_and_is_tried_again_ever_later() {
    let scene = Scene::new();
    let (shoot, cloud) = (&scene.shoot, &scene.cloud);
    shoot.edit_pools(|pools| pools.truncate(1));
    cloud.state().failure = Some("AllocationFailed");
    let start = std::time::Instant::now();
    let _controller = scene.run(EXTERNAL);
    let error = &shoot.await_error("AllocationFailed: It has failed")["status"]["lastError"];
    assert_eq!(error["codes"], json!(["ERR_INFRA_RESOURCES_DEPLETED"]));
    shoot.eventually("the second attempt", || cloud.count("PUT", SETS) == 2);
    assert!(start.elapsed().as_secs() >= 5 && shoot.worker()["status"]["lastError"].is_object());
    cloud.state().failure = None;
    shoot.await_success();
    assert_eq!(
        (cloud.count("PUT", SETS), cloud.count("POST", "/token")),
        (3, 1)
    );

    cloud.state().failure = Some("ScopeLocked");
    shoot.delete_worker();
    shoot.await_error("ScopeLocked: It has failed");
    cloud.state().failure = None;
    shoot.await_no_worker();
}

#[test]
fn throttling_without_a_time_backs_off_and_one_500_fails_nothing() {
    let scene = Scene::new();
    let (shoot, cloud) = (&scene.shoot, &scene.cloud);
    let (sender, attempts) = std::sync::mpsc::channel();
    let mut statuses = [429, 429, 429, 500].into_iter();
    disturb(
        cloud,
        ResourceGroup::answer,
        ("GET", SETS, 4),
        move |_, _| {
            sender.send(std::time::Instant::now()).unwrap();
            fault(statuses.next().unwrap(), "Busy", "Not now.")
        },
    );
    let controller = scene.settle();
    let times: Vec<_> = attempts.try_iter().collect();
    assert!((times[3] - times[0]).as_secs() >= 1 + 2 + 4, "{times:?}");
    assert_eq!(cloud.count("POST", "/token"), 1);
    assert!(!controller.log().contains("Not now"));
    assert_discreet(shoot, &controller);
}

#[test]
fn a_subscription_is_registered_or_its_owner_is_told_to() {
    let scene = Scene::new();
    let serve = |allowed: bool| {
        let mut registered = false;
        scene
            .cloud
            .intercept(move |group, asked| match &*asked.method {
                "POST" if asked.path.ends_with("Microsoft.Compute/register") && allowed => {
                    registered = true;
                    sandbox::clouds::Answer::json(200, &json!({})).header("retry-after", "1")
                }
                "POST" if asked.path.ends_with("/register") => {
                    fault(403, "AuthorizationFailed", "No.")
                }
                "PUT" if !registered => {
                    fault(409, "MissingSubscriptionRegistration", "Register it.")
                }
                _ => group.answer(asked),
            });
    };
    serve(false);
    let _controller = scene.run(EXTERNAL);
    scene
        .shoot
        .await_error("az provider register --namespace Microsoft.Compute");
    serve(true);
    scene.shoot.await_success();
}

#[test]
fn the_vms_are_compared_with_the_machines() {
    let scene = Scene::new();
    drop(scene.settle());
    let Scene { shoot, cloud } = &scene;
    shoot.cloud.set(cloud.server.url()).unwrap();
    let owners = [
        &shoot.namespace,
        &shoot.namespace,
        "another",
        &shoot.namespace,
    ];
    cloud.state().vms = owners.map(|owner| (String::new(), owner.to_owned())).into();
    cloud.state().stopped.insert("vm-1".into());
    cloud.state().page_size = 1;
    super::assert_lists_vms(shoot, ["vm-0", "vm-1", "vm-3"], "deallocated");

    // A hook would register the subscription now.
    let refusal = |_: &mut _, _: &_| fault(409, "MissingSubscriptionRegistration", "It is not.");
    disturb(
        cloud,
        ResourceGroup::answer,
        ("GET", "virtualMachines", 9),
        refusal,
    );
    let text = crate::status::run(shoot, "machines list --cloud", 0);
    crate::status::assert_says(&text, &["VMs unknown", "MissingSubscriptionRegistration"]);
    assert_eq!(cloud.count("POST", "register"), 0);
}
