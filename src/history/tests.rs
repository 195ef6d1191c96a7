use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::record::{MAX_BYTES, Record};
use super::*;
use crate::api::machine::{Machine, MachineDeployment};
use crate::api::names;
use crate::machines::Observed;

/// One zone, and a controller that may or may not be watching it.
struct Zone {
    deployment: Value,
    machines: Vec<Value>,
    journal: Journal,
    record: Record,
    now: Timestamp,
    watched: bool,
}

impl Zone {
    /// With the machines `a` and `b` of class `old`, which are on record.
    fn new() -> Self {
        let spec = json!({"replicas": 2, "template": {"spec": {"class": {"name": "old"}}}});
        let mut zone = Self {
            deployment: json!({"metadata": {"name": "z", "generation": 1}, "spec": spec}),
            machines: Vec::new(),
            journal: Journal::default(),
            record: Record::default(),
            now: "2027-01-01T00:00:00Z".parse().unwrap(),
            watched: true,
        };
        zone.create("a").create("b").write();
        zone
    }

    fn tick(&mut self) -> Timestamp {
        self.now += SignedDuration::from_mins(1);
        self.now
    }

    fn edit(&mut self, path: &str, value: Value) -> &mut Self {
        let state =
            |d: &Value| (&serde_json::from_value::<MachineDeployment>(d.clone()).unwrap()).into();
        let (old, now) = (state(&self.deployment), self.tick());
        *self.deployment.pointer_mut(path).unwrap() = value;
        self.deployment["metadata"]["generation"] = now.as_second().into();
        let new = state(&self.deployment);
        if self.watched {
            self.journal.see_roll("z", (&old, &new), now);
            self.journal.see_resize("z", (Some(&old), Some(&new)), now);
        }
        self
    }

    fn scale(&mut self, replicas: i32) -> &mut Self {
        self.edit("/spec/replicas", replicas.into())
    }

    fn roll(&mut self, class: &str) -> &mut Self {
        self.edit("/spec/template/spec/class/name", class.into())
    }

    fn create(&mut self, name: &str) -> &mut Self {
        let metadata =
            json!({"name": name, "labels": {"name": "z"}, "creationTimestamp": self.tick()});
        let spec = self.deployment["spec"]["template"]["spec"].clone();
        let status = json!({"currentStatus": {"phase": "Running"}});
        (self.machines).push(json!({"metadata": metadata, "spec": spec, "status": status}));
        self
    }

    fn delete_as(&mut self, name: &str, change: impl FnOnce(&mut Value)) -> &mut Self {
        let index = self
            .machines
            .iter()
            .position(|m| m["metadata"]["name"] == name);
        let mut machine = self.machines.remove(index.unwrap());
        machine["metadata"]["deletionTimestamp"] = json!(self.tick());
        change(&mut machine);
        let outdated = machine["spec"] != self.deployment["spec"]["template"]["spec"];
        let machine: Machine = serde_json::from_value(machine).unwrap();
        if self.watched {
            (self.journal).see_departure(Departure::of(&machine).unwrap(), outdated);
        }
        self
    }

    fn delete(&mut self, name: &str) -> &mut Self {
        self.delete_as(name, |_| {})
    }

    /// Updates the record, and takes it through its stored form.
    fn write(&mut self) -> &mut Self {
        let class = |name: &str| {
            let inputs = json!({"machineType": name}).to_string();
            json!({"metadata": {"name": name, "annotations": {names::POOL_INPUTS: inputs}}})
        };
        let observed = Observed::new(
            serde_json::from_value(json!([self.deployment])).unwrap(),
            Vec::new(),
            serde_json::from_value(json!(self.machines)).unwrap(),
            serde_json::from_value(json!([class("old"), class("new")])).unwrap(),
            Vec::new(),
        );
        let now = self.tick();
        self.record.update(&self.journal.take(), &observed, now);
        self.record = serde_json::from_str(&std::mem::take(&mut self.record).into_text()).unwrap();
        self
    }

    /// The causes, such as `c+Autoscaler a-Unknown`, apart from the first two machines' coming.
    fn story(&mut self) -> String {
        self.write();
        let mut events = Vec::new();
        for life in &self.record.machines {
            let came = (!["a", "b"].contains(&&*life.name)).then_some((&life.came, '+'));
            for (moment, sign) in came.into_iter().chain(life.went.iter().map(|m| (m, '-'))) {
                events.push((
                    moment.time,
                    format!("{}{sign}{:?}", life.name, moment.cause.kind),
                ));
            }
        }
        events.sort();
        let words: Vec<String> = events.into_iter().map(|(_, word)| word).collect();
        words.join(" ")
    }
}

#[test]
fn each_machine_claims_one_place_whenever_the_record_is_written() {
    type Step = fn(&mut Zone) -> &mut Zone;
    let fail: Step = |z| {
        z.delete_as("a", |m| {
            m["status"]["currentStatus"]["phase"] = "Failed".into();
        })
    };
    let cases: [(&[Step], &str); 6] = [
        (
            &[|z| z.scale(3), |z| z.create("c"), |z| z.create("d")],
            "c+Autoscaler d+Unknown",
        ),
        (
            &[
                |z| z.scale(1),
                |z| z.delete("a"),
                |z| z.delete("b"),
                |z| z.create("c"),
            ],
            "a-Autoscaler b-Unknown c+Replacement",
        ),
        (&[fail, |z| z.create("c")], "a-HealthCheck c+Replacement"),
        (
            &[
                |z| z.roll("new"),
                |z| z.create("c"),
                |z| z.delete("a"),
                |z| z.create("d"),
                |z| z.delete("b"),
                |z| z.delete("c"),
            ],
            "c+Edit a-Edit d+Edit b-Edit c-Unknown",
        ),
        (
            &[|z| z.roll("new"), |z| z.create("c"), fail],
            "c+Edit a-HealthCheck",
        ),
        (
            &[
                |z| z.scale(0),
                |z| z.delete("a"),
                |z| z.delete("b"),
                |z| z.scale(1),
                |z| z.create("c"),
                |z| z.delete("c"),
            ],
            "a-Autoscaler b-Autoscaler c+Autoscaler c-Unknown",
        ),
    ];
    for (steps, story) in cases {
        for writes in 0..1 << steps.len() {
            let mut zone = Zone::new();
            for (index, step) in steps.iter().enumerate() {
                step(&mut zone);
                if writes >> index & 1 == 1 {
                    zone.write();
                }
            }
            assert_eq!(zone.story(), story, "with the writes {writes:b}");
        }
    }
}

#[test]
fn a_roll_that_nobody_saw_is_told_by_its_classes() {
    let mut zone = Zone::new();
    zone.watched = false;
    zone.roll("new").create("c").delete("a").write().write();
    let [roll] = &zone.record.rolls[..] else {
        panic!("{:?}", zone.record.rolls);
    };
    assert_eq!(roll.start.cause.text, "an edit: machineType: old -> new");
    let went = zone
        .record
        .machines
        .iter()
        .find_map(|life| life.went.as_ref());
    assert!(went.is_some_and(|went| went.estimated && went.cause == roll.start.cause));
}

#[test]
fn a_known_roll_explains_older_machines_that_nobody_saw_go() {
    let mut zone = Zone::new();
    let mut template = zone.deployment["spec"]["template"].clone();
    template["metadata"] = json!({"annotations": {"rolled": "now"}});
    zone.edit("/spec/template", template).write();
    zone.watched = false;
    zone.create("c").create("d").write().delete("a").delete("c");
    let story = zone.story();
    assert!(story.ends_with("a-Command c-Unknown"), "{story}");
}

#[test]
fn what_else_nobody_saw_is_unknown() {
    let mut zone = Zone::new();
    zone.watched = false;
    assert_eq!(zone.scale(1).delete("a").story(), "a-Unknown");
}

#[test]
fn only_a_fresh_signature_names_a_command() {
    for (minutes, story) in [(1, "a-Command"), (60, "a-Unknown")] {
        let mut zone = Zone::new();
        let signature = format!(
            "machines delete at {}",
            zone.now - SignedDuration::from_mins(minutes)
        );
        zone.delete_as("a", |machine| {
            machine["metadata"]["annotations"] = json!({names::DELETED_BY_COMMAND: signature});
        });
        assert_eq!(zone.story(), story);
    }
}

#[test]
fn a_full_record_forgets_its_oldest_machines_and_keeps_its_rolls() {
    let mut zone = Zone::new();
    zone.roll("new");
    for number in 0..2000 {
        let name = format!("machine-{number}");
        zone.create(&name).delete(&name);
        if number % 400 == 399 {
            zone.write();
        }
    }
    let has = |name: &str| zone.record.machines.iter().any(|life| life.name == name);
    assert!(has("machine-1999") && !has("machine-0"));
    assert_eq!(zone.record.rolls.len(), 1);
    assert!(zone.record.into_text().len() <= MAX_BYTES);
}
