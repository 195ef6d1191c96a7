//! How much the controller asks of the API server at once. Times are only ever lower bounds, which
//! a slow machine cannot break.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sandbox::{Call, Fate, Proxy};

use crate::fixtures::{EXTERNAL, pool};
use crate::harness::{Controller, Shoot, eventually, private_sandbox};

#[derive(Clone, Default)]
struct Calls(Arc<Mutex<Vec<(Instant, Call)>>>);

impl Calls {
    /// Records every request but the watches. `rule` also gets the number of the earlier writes.
    fn through(proxy: &Proxy, rule: impl Fn(&Call, usize) -> Fate + Send + 'static) -> Self {
        let calls = Self::default();
        let recorded = calls.clone();
        proxy.decide(move |call| {
            let fate = rule(call, recorded.times(Call::is_write).len());
            if !call.watch {
                let entry = (Instant::now(), call.clone());
                recorded.0.lock().unwrap().push(entry);
            }
            fate
        });
        calls
    }

    fn times(&self, matches: impl Fn(&Call) -> bool) -> Vec<Instant> {
        let calls = self.0.lock().unwrap();
        let matching = calls.iter().filter(|(_, call)| matches(call));
        matching.map(|(time, _)| *time).collect()
    }
}

fn shoot_behind_proxy() -> (Shoot, Proxy) {
    let shoot = Shoot::new();
    shoot.load_pools(&[pool("cpu", 2, 4, &["a", "b"])]);
    let proxy = Proxy::start(&shoot.kubeconfig("controller")).unwrap();
    (shoot, proxy)
}

/// The controller's first writes are to the Worker, one after the other.
fn refuse_writes(proxy: &Proxy, numbers: std::ops::Range<usize>) -> Calls {
    Calls::through(proxy, move |call, earlier| {
        if call.is_write() && numbers.contains(&earlier) {
            Fate::Refuse(429)
        } else {
            Fate::Pass
        }
    })
}

fn reports_error(call: &Call) -> bool {
    call.body["status"]["lastOperation"]["state"] == "Error"
}

#[test]
fn a_write_that_gets_429_is_sent_again_after_the_pause() {
    let (shoot, proxy) = shoot_behind_proxy();
    let calls = refuse_writes(&proxy, 1..3);
    let _controller = shoot.run_through(&proxy, EXTERNAL);
    shoot.await_success();

    let claims =
        calls.times(|call| call.is_write() && call.body["metadata"]["finalizers"].is_array());
    assert_eq!(claims.len(), 3);
    for pair in claims.windows(2) {
        assert!(pair[1] - pair[0] >= Duration::from_secs(1), "{claims:?}");
    }
    assert!(calls.times(reports_error).is_empty());
}

#[test]
fn a_lasting_429_is_reported_and_no_earlier_than_asked() {
    let (shoot, proxy) = shoot_behind_proxy();
    let calls = refuse_writes(&proxy, 1..6);
    let _controller = shoot.run_through(&proxy, EXTERNAL);
    shoot.await_success();

    let writes = calls.times(Call::is_write);
    assert_eq!(calls.times(reports_error), [writes[6]]);
    assert!(writes[6] - writes[5] >= Duration::from_secs(1));
}

#[test]
fn requests_keep_to_the_rate_limit() {
    let (shoot, proxy) = shoot_behind_proxy();
    let calls = Calls::through(&proxy, |_, _| Fate::Pass);
    let start = Instant::now();
    let limits = ["--mcm=external", "--kube-api-qps=10", "--kube-api-burst=2"];
    let _controller = shoot.run_through(&proxy, &limits);
    shoot.await_success();

    // Each of the seven watches begins with a list.
    let times = calls.times(|_| true).split_off(7 + 2);
    assert!(times.len() > 15, "{times:?}");
    for (count, time) in (1..).zip(times) {
        assert!(time - start >= Duration::from_millis(100) * count);
    }
}

#[test]
fn the_leases_are_renewed_while_the_rate_limit_holds_all_else() {
    let (shoot, proxy) = shoot_behind_proxy();
    let calls = Calls::through(&proxy, |_, _| Fate::Pass);
    let arguments = [
        "--kube-api-qps=0.01",
        "--leader-election=true",
        "--leader-election-namespace",
        &shoot.namespace,
        "--heartbeat-namespace",
        &shoot.namespace,
        "--heartbeat-renew-interval-seconds=1",
    ];
    let _controller = shoot.run_through(&proxy, &arguments);
    for lease in ["leader-election", "heartbeat"] {
        eventually("renewals", || {
            let renews = |call: &Call| call.is_write() && call.path.ends_with(lease);
            calls.times(renews).len() >= 3
        });
    }
    assert!(shoot.worker()["status"].is_null());
}

#[test]
fn shoots_whose_writes_hang_leave_room_for_another() {
    let sandbox = private_sandbox();
    let proxy = Proxy::start(&sandbox.kubeconfig()).unwrap();
    let healthy = Shoot::on(&sandbox);
    let own = format!("/{}/", healthy.namespace);
    let hangs = move |call: &Call| {
        call.is_write() && call.path.ends_with("/secrets") && !call.path.contains(&own)
    };
    let rule = hangs.clone();
    let calls = Calls::through(
        &proxy,
        move |call, _| if rule(call) { Fate::Hang } else { Fate::Pass },
    );
    let pools: Vec<_> = (0..20)
        .map(|number| pool(&format!("p{number}"), 2, 2, &["a", "b"]))
        .collect();
    let hung = [(); 3].map(|()| Shoot::on(&sandbox));
    for shoot in &hung {
        shoot.load_pools(&pools);
    }
    let start = Instant::now();
    let _controller = Controller::start(&sandbox, proxy.kubeconfig(), EXTERNAL);
    // One place for each shoot, and the 32 that all share.
    let places = hung.len() + 32;
    eventually("the places to fill", || calls.times(&hangs).len() >= places);

    healthy.load_pools(&[pool("cpu", 2, 4, &["a", "b"])]);
    healthy.await_success();
    // Only the deadline of a request frees its place.
    let mut sent = calls.times(&hangs);
    sent.retain(|time| *time - start < Duration::from_secs(30));
    assert!(sent.len() <= places, "{} writes hang", sent.len());
}
