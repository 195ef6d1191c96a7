//! The controller is killed after each write to the seed or to the shoot.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use sandbox::{Fate, Proxy};
use serde_json::json;

use super::rig::{KIND, Rig, is_ready, nodes, text};
use crate::harness::eventually;

#[derive(Default)]
struct Lives {
    /// The writes that the controller has been killed after.
    fatal: BTreeSet<String>,
    dying: bool,
    writes: usize,
}

/// Each new write lands, and its sender hears nothing more.
fn poison(proxy: &Proxy, lives: &Arc<Mutex<Lives>>) {
    let lives = Arc::clone(lives);
    proxy.decide(move |call| {
        let mut lives = lives.lock().unwrap();
        if lives.dying {
            return Fate::Hang;
        }
        if !call.is_write() {
            return Fate::Pass;
        }
        let mut body = call.body.clone();
        body["metadata"]["resourceVersion"].take();
        lives.writes += 1;
        lives.dying = lives
            .fatal
            .insert(format!("{} {} {body}", call.method, call.path));
        if lives.dying {
            Fate::LoseReply
        } else {
            Fate::Pass
        }
    });
}

#[test]
fn every_write_may_be_the_last() {
    let rig = Rig::new("crash", 1);
    let mut controller = rig.run();
    rig.seed.await_success();
    controller.kill();
    let lives = Arc::new(Mutex::new(Lives::default()));
    let proxies = [Proxy::start(Rig::seed_kubeconfig()).unwrap(), rig.proxy()];
    for proxy in &proxies {
        poison(proxy, &lives);
    }
    let mut controller = rig.run_with(proxies[0].kubeconfig(), &["--storage"]);
    let mut crash_until = |description: &str, at_least: usize, done: &dyn Fn() -> bool| {
        let before = lives.lock().unwrap().fatal.len();
        loop {
            let dying = || lives.lock().unwrap().dying;
            eventually(description, || dying() || done());
            if !dying() {
                break;
            }
            controller.kill();
            eventually("the write to land", || proxies.iter().all(Proxy::is_quiet));
            lives.lock().unwrap().dying = false;
            controller.restart();
        }
        let crashes = lives.lock().unwrap().fatal.len() - before;
        assert!(crashes >= at_least, "{description}: only {crashes} crashes");
    };
    let status = || rig.seed.get(KIND, rig.name)["status"].take();
    let serves = |machine: &dyn Fn(&str) -> bool| {
        let status = status();
        is_ready(&status, 1) && machine(text(&status["nodes"][0]["machine"]))
    };
    let assert_consistent = || {
        assert_eq!(rig.counts(), [1; 4]);
        let address = &status()["nodes"][0]["metadata"]["address"];
        assert_eq!(rig.objects("Service")[0]["spec"]["clusterIP"], *address);
        assert_eq!(
            rig.objects("PersistentVolume")[0]["spec"]["nfs"]["server"],
            *address
        );
    };

    rig.create(|_| {});
    crash_until("the creation", 9, &|| serves(&|_| true));
    assert_consistent();

    let first = text(&status()["nodes"][0]["machine"]).to_owned();
    rig.seed.delete("Machine", &first);
    crash_until("the new machine", 7, &|| {
        serves(&|machine| machine != first)
    });
    assert_consistent();

    rig.set_exports(&json!([{"name": "next", "capacity": "5Gi"}]));
    crash_until("the update", 4, &|| {
        let volumes = &status()["nodes"][0]["volumes"];
        serves(&|_| true) && volumes[0]["export"] == "next" && volumes[1].is_null()
    });
    assert_consistent();

    rig.bind("a");
    crash_until("the claim", 2, &|| {
        status()["nodes"][0]["volumes"][0]["phase"] == "Bound"
    });
    let node = text(&nodes(&status())[0]["nodeName"]).to_owned();
    assert!(rig.is_kept(&node));

    // At rest a pass writes nothing: the second read of the Node shows that the first has ended.
    let (writes, mark) = (
        lives.lock().unwrap().writes,
        rig.shoot.audit().mark().unwrap(),
    );
    let mut touches = 0;
    eventually("two more passes", || {
        touches += 1;
        let touch = json!({"metadata": {"annotations": {"touch": touches.to_string()}}});
        rig.seed.patch("Machine", &node, &touch);
        let reads = (rig.shoot.audit()).since(mark, |r| r.verb == "get" && r.name == node);
        reads.unwrap().len() >= 2
    });
    assert_eq!(lives.lock().unwrap().writes, writes);

    rig.unbind("a");
    rig.seed.delete(KIND, rig.name);
    crash_until("the deletion", 8, &|| {
        rig.seed.find(KIND, rig.name).is_none()
    });
    assert!(!rig.is_kept(&node));
    eventually("the objects to go", || {
        rig.counts() == [0; 4] && rig.seed.list("ManagedResource").is_empty()
    });
    assert!(!rig.seed.names("Secret").concat().contains("storage"));
}
