//! Rolls that are paused, paced and stopped.

mod policies;
mod shoot;

use serde_json::{Value, json};

use crate::fixtures::{description, pool, state};
use crate::harness::Shoot;

const PREFIX: &str = "gardener-worker.extensions.gardener.cloud";
const BAD_IMAGE: &str = "node:2.0.0";

/// A pool with three machines in each zone, and a surge of one in each.
fn three_in_each(name: &str, zones: &[&str]) -> Value {
    let count = i32::try_from(zones.len()).unwrap();
    let mut pool = pool(name, 3 * count, 6 * count, zones);
    pool["maxSurge"] = count.into();
    pool
}

impl Shoot {
    /// The guards that the Worker shows as holding it.
    fn guards(&self) -> Vec<String> {
        let worker = self.worker();
        let held = worker["metadata"]["annotations"][format!("{PREFIX}/held")].as_str();
        let held: Value = serde_json::from_str(held.unwrap_or("{}")).unwrap();
        let holds = held["holds"].as_array().into_iter().flatten();
        holds.map(|h| h["guard"].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    fn await_guard(&self, guard: &str) {
        self.eventually(&format!("a hold by {guard}"), || self.guards() == [guard]);
    }

    /// Waits for the error that frees gardenlet. It has no code, so gardenlet goes on retrying.
    #[track_caller]
    fn await_held_error(&self, text: &str) {
        let worker = self.await_worker(&format!("an error with {text:?}"), |worker| {
            state(worker) == "Error" && description(worker).contains(text)
        });
        assert_eq!(worker["status"]["lastError"]["codes"], Value::Null);
    }

    /// For each zone, whether the controller has recorded a pause.
    fn under_pause(&self) -> Vec<bool> {
        let is_under_pause = |deployment: &Value| {
            let record = deployment["metadata"]["annotations"][format!("{PREFIX}/roll")].as_str();
            serde_json::from_str::<Value>(record.unwrap_or("{}")).unwrap()["underPause"] == true
        };
        let deployments = self.list("MachineDeployment");
        deployments.iter().map(is_under_pause).collect()
    }

    /// For each zone, its `spec.paused`.
    fn paused(&self) -> Vec<bool> {
        let deployments = self.list("MachineDeployment");
        deployments
            .iter()
            .map(|d| d["spec"]["paused"] == true)
            .collect()
    }

    /// How many of these machines are still there, and not being deleted.
    fn left_of(&self, machines: &[String]) -> usize {
        let standing = self.list("Machine").into_iter();
        standing
            .filter(|m| m["metadata"]["deletionTimestamp"].is_null())
            .filter(|m| machines.iter().any(|name| m["metadata"]["name"] == *name))
            .count()
    }

    fn count_phase(&self, phase: &str) -> usize {
        let machines = self.list("Machine").into_iter();
        machines
            .filter(|m| m["status"]["currentStatus"]["phase"] == phase)
            .count()
    }

    fn annotate_shoot(&self, key: &str, value: Option<&str>) {
        let patch = json!({"metadata": {"annotations": {format!("{PREFIX}/{key}"): value}}});
        self.patch(
            "Cluster",
            &self.namespace,
            &json!({"spec": {"shoot": patch}}),
        );
    }

    /// Runs a command for this shoot, which must succeed, and returns all that it has printed.
    #[track_caller]
    fn command(&self, words: &str) -> String {
        let mut arguments: Vec<&str> = words.split(' ').collect();
        if !arguments.contains(&"-A") {
            arguments.extend(["-n", &self.namespace]);
        }
        let output = self.cli(&arguments);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{words}: {text}");
        text
    }

    #[track_caller]
    fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.command(&format!("{words} -o json"))).unwrap()
    }
}
