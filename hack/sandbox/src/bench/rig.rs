//! A sandbox under load, and the ways to drive it.

use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Value, json};

use super::contender::Contender;
use super::tracker::{Tracker, Workers};
use super::usage;
use super::workload::{self, OPERATION, POOLS, UserData, WORKER, namespace};
use crate::runtime::{PATIENCE, lock};
use crate::{Error, Request, Result, Sandbox, checkout};

/// Enough to keep the API server busy.
pub(super) const SENDERS: usize = 32;

pub(super) struct Rig {
    pub tracker: Tracker,
    pub sandbox: Sandbox,
    /// The controller's name in the audit log.
    pub user: &'static str,
    user_data: UserData,
}

impl Rig {
    pub(super) fn start(contender: Contender) -> Result<Self> {
        // Upstream's CRDs would drop the inline user data.
        let sandbox = Sandbox::with_crds(&checkout().join("manifests/crds"))?;
        sandbox.simulator().tune_defaults(|mcm| mcm.instant = true);
        Ok(Self {
            tracker: Tracker::start(sandbox.client().kube())?,
            sandbox,
            user: contender.user(),
            user_data: contender.user_data,
        })
    }

    pub(super) fn load_shoots(&self, numbers: Range<usize>) -> Result<()> {
        self.load(numbers, |shoot| workload::shoot(shoot, self.user_data))
    }

    /// Creates the `objects` of each number, in their order.
    pub(super) fn load(
        &self,
        numbers: Range<usize>,
        objects: impl Fn(usize) -> Vec<Value> + Sync,
    ) -> Result<()> {
        let create = |object| self.sandbox.client().apply(&object).map(drop);
        in_parallel(numbers, |number| {
            objects(number).into_iter().try_for_each(create)
        })
    }

    /// Asks for a reconcile as gardenlet does. With an `edit`, that field is set in every pool.
    pub(super) fn request(&self, shoot: usize, edit: Option<(&str, Value)>) -> Result<()> {
        let annotations = json!({
            OPERATION: "reconcile",
            "gardener.cloud/timestamp": jiff::Timestamp::now(),
        });
        let set = |path: String, value| json!({"op": "add", "path": path, "value": value});
        let mut patch = vec![set("/metadata/annotations".into(), annotations)];
        if let Some((field, value)) = edit {
            let place = |pool| format!("/spec/pools/{pool}/{field}");
            patch.extend((0..POOLS).map(|pool| set(place(pool), value.clone())));
        }
        let client = self.sandbox.client();
        client
            .patch("Worker", &namespace(shoot), WORKER, &patch.into())
            .map(drop)
    }

    /// Waits for as long as Workers keep succeeding.
    pub(super) fn until(&self, what: &str, holds: impl Fn(&Workers) -> bool) -> Result<()> {
        loop {
            let before = self.successes();
            if self.tracker.until(PATIENCE, &holds) {
                return Ok(());
            }
            if self.successes() == before {
                return Err(Error::invalid(format!("gave up waiting for {what}")));
            }
        }
    }

    /// How often any Worker has come to succeed.
    pub(super) fn successes(&self) -> usize {
        self.tracker.look(|all| all.total(|seen| seen.successes))
    }

    pub(super) fn await_successes(&self, count: usize) -> Result<()> {
        self.until("the Workers to succeed", |all| {
            all.total(|seen| seen.successes) >= count
        })
    }

    /// Returns after a second in which nothing but a Lease was written.
    pub(super) fn await_quiet(&self) -> Result<()> {
        loop {
            let mark = self.sandbox.audit().mark()?;
            std::thread::sleep(Duration::from_secs(1));
            let writes = |request: &Request| is_work(request) && request.is_write();
            if self.sandbox.audit().since(mark, writes)?.is_empty() {
                return Ok(());
            }
        }
    }

    /// What the controller has asked for since a mark, without watches and Leases.
    pub(super) fn requests(&self, mark: usize) -> Result<Vec<Request>> {
        let wanted = |request: &Request| request.user == self.user && is_work(request);
        self.sandbox.audit().since(mark, wanted)
    }

    /// The CPU time of the API server and etcd so far.
    pub(super) fn server_cpu(&self) -> Result<f64> {
        self.sandbox.server_ids().into_iter().map(usage::cpu).sum()
    }

    /// Stops or starts the shoot's MCM.
    pub(super) fn pause(&self, shoot: usize, paused: bool) {
        let simulator = self.sandbox.simulator();
        simulator.tune(&namespace(shoot), |mcm| mcm.paused = paused);
    }
}

fn is_work(request: &Request) -> bool {
    request.verb != "watch" && request.resource != "leases"
}

pub(super) fn in_parallel(
    numbers: Range<usize>,
    work: impl Fn(usize) -> Result<()> + Sync,
) -> Result<()> {
    let numbers = Mutex::new(numbers);
    let sender = || std::iter::from_fn(|| lock(&numbers).next()).try_for_each(&work);
    std::thread::scope(|scope| {
        let senders: Vec<_> = (0..SENDERS).map(|_| scope.spawn(sender)).collect();
        senders.into_iter().try_for_each(|sender| {
            let result = sender.join();
            result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}
