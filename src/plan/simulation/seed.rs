//! Several shoots that get new images under one policy, with pauses, a bad image and crashes.
//!
//! Each start of a roll is checked against the machines of the whole seed, and not against what the
//! queue believes. A Worker that is held gets no pass unless the controller would give it one, so a
//! missed wake-up keeps the history from coming to rest.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use super::controller::Controller;
use super::dice::Dice;
use super::mcm;
use super::pacing::Pacing;
use super::user::Spec;
use super::world::World;
use crate::api::rollout::RollRecord;
use crate::api::{Meta, names};
use crate::plan::Guard;
use crate::plan::rollout::{DEFAULT_STUCK_AFTER, Policy, Queue};

const HISTORIES: u64 = 60;
const SHOOTS: usize = 5;
const STORMY_STEPS: usize = 2500;
const CALM_ROUNDS: usize = 3000;
const MAX_DELAY: Duration = Duration::from_mins(20);
const BAD: i32 = 3;

struct Shoot {
    spec: Spec,
    world: World,
    controller: Controller,
    /// When it was last at rest.
    rested_at: Timestamp,
    /// The rules let its present roll go beyond a budget.
    excused: bool,
}

#[derive(Debug)]
struct Rules {
    shoots: usize,
    surge: usize,
    zone_by_zone: bool,
}

struct Seed {
    shoots: Vec<Shoot>,
    pacing: Rc<RefCell<Pacing>>,
    rules: Rules,
    dice: Dice,
    seen: BTreeSet<String>,
    log: Vec<String>,
}

impl Shoot {
    /// The deployments that have machines of an earlier template.
    fn rolling(&self) -> Vec<&str> {
        let has_old = |(name, live): &(&String, &crate::api::machine::MachineDeployment)| {
            self.world.machines.values().any(|machine| {
                machine.metadata.label(names::DEPLOYMENT_LABEL) == Some(name)
                    && machine.spec.class != live.spec.template.spec.class
                    && !machine.metadata.is_deleting()
            })
        };
        let deployments = self.world.deployments.iter().filter(has_old);
        deployments.map(|(name, _)| name.as_str()).collect()
    }
}

impl Seed {
    fn new(seed: u64) -> Self {
        let (mut dice, pacing) = (Dice(seed), Rc::default());
        let shoot = |number| {
            let spec = Spec::numbered(number, &mut dice);
            Shoot {
                controller: Controller::new(&spec, Rc::clone(&pacing)),
                spec,
                world: World::new(),
                rested_at: Timestamp::default(),
                excused: false,
            }
        };
        Self {
            shoots: (0..SHOOTS).map(shoot).collect(),
            pacing,
            rules: Rules {
                shoots: 1 + dice.below(3),
                surge: 1 + dice.below(3),
                zone_by_zone: dice.below(2) == 0,
            },
            dice,
            seen: BTreeSet::new(),
            log: Vec::new(),
        }
    }

    fn set_policy(&mut self, paused: bool) {
        let mut policy = Policy::new(&json!({"metadata": {"name": "default"}, "spec": {
            "paused": paused,
            "zoneByZone": self.rules.zone_by_zone,
            "maxRollingShoots": self.rules.shoots,
            "maxSurgePerAccount": self.rules.surge,
            "maxDelay": format!("{}s", MAX_DELAY.as_secs()),
            "haltAfterFailedShoots": 2,
        }}));
        let mut pacing = self.pacing.borrow_mut();
        policy.status = pacing.policies.pop().map(|p| p.status).unwrap_or_default();
        pacing.policies.push(policy);
        pacing.woken = self.shoots.iter().map(|s| s.spec.namespace()).collect();
    }

    fn crash(&mut self) {
        let rolling = self
            .shoots
            .iter()
            .filter(|s| s.world.snapshot().has_rolls());
        let namespaces: BTreeSet<String> = rolling.map(|s| s.spec.namespace()).collect();
        let mut pacing = self.pacing.borrow_mut();
        pacing.woken.extend(namespaces.clone());
        pacing.queue = Queue::new(namespaces);
        for shoot in &mut self.shoots {
            shoot.controller.crash(&mut shoot.world);
        }
    }

    fn storm(&mut self) {
        let (index, throw) = (self.dice.below(SHOOTS), self.dice.below(1000));
        self.log
            .extend((throw < 24).then(|| format!("throw {throw} for shoot {index}")));
        let shoot = &mut self.shoots[index];
        match throw {
            0..8 => {
                shoot.spec.set_image(self.dice.within(1, BAD));
                shoot.controller.request(&shoot.spec);
            }
            8..12 => shoot
                .controller
                .annotate(names::PAUSED, (throw == 8).then(|| "true".into())),
            12..16 => shoot.world.autoscale(&mut self.dice),
            16..18 => self.crash(),
            18..20 => self.set_policy(throw == 18 && index == 0),
            20..24 => self.pacing.borrow_mut().now += Duration::from_mins(3),
            24..50 => self.pacing.borrow_mut().store(),
            50..550 => self.step(index),
            _ => drop(mcm::step(&mut shoot.world, &mut self.dice)),
        }
    }

    /// One step of a shoot's controller, and the checks of what it has written.
    fn step(&mut self, index: usize) {
        let now = self.pacing.borrow().now;
        let shoot = &mut self.shoots[index];
        let was_rolling = shoot.rolling().len();
        shoot.controller.look(&shoot.world);
        shoot.controller.catch_up(&shoot.world);
        shoot.controller.step(&mut shoot.world, &mut self.dice);
        self.log.extend(
            shoot
                .world
                .log
                .drain(..)
                .map(|line| format!("{index}: {line}")),
        );
        if shoot.controller.is_idle() {
            (shoot.rested_at, shoot.excused) = (now, false);
        }
        let is_paused = shoot.world.deployments.values().any(|d| d.spec.paused);
        shoot.excused |= is_paused && was_rolling > 0;

        for (name, reasons) in std::mem::take(&mut shoot.world.starts) {
            let shoot = &mut self.shoots[index];
            let deployment = &shoot.world.deployments[&name];
            let record = RollRecord::of(&deployment.metadata).unwrap_or_default();
            assert!(
                !deployment.spec.paused && !record.under_pause,
                "{name} starts while paused"
            );
            if reasons.contains(&"RolloutBudgetYielded") {
                assert!(shoot.rested_at + MAX_DELAY <= now, "a budget yields early");
            }
            let well = shoot.world.machines.values().filter(|machine| {
                machine.metadata.label(names::DEPLOYMENT_LABEL) == Some(&name)
                    && machine.status.current_status.phase == "Running"
            });
            // A zone without a working machine has nothing to lose, or is taking its roll back.
            shoot.excused |= reasons.len() > 1 || well.count() == 0;
            self.seen.extend(reasons.into_iter().map(Into::into));
            if shoot.rolling().len() > was_rolling {
                self.assert_within_budgets(index, now);
            }
        }
    }

    fn assert_within_budgets(&self, starter: usize, now: Timestamp) {
        let counts = |shoot: &&Shoot| !shoot.excused && now < shoot.rested_at + DEFAULT_STUCK_AFTER;
        if !counts(&&self.shoots[starter]) {
            return;
        }
        let mut accounts: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for shoot in self.shoots.iter().filter(counts) {
            let zones = shoot.rolling().len();
            assert!(
                zones < 2 || !self.rules.zone_by_zone,
                "two zones roll at once"
            );
            let surges = accounts.entry(shoot.spec.region()).or_default();
            surges.extend((zones > 0).then_some(zones));
        }
        let rolling: usize = accounts.values().map(Vec::len).sum();
        assert!(
            rolling <= self.rules.shoots,
            "too many shoots roll: {accounts:?}"
        );
        let own = &accounts[&self.shoots[starter].spec.region()];
        let fits = own.len() == 1 || own.iter().sum::<usize>() <= self.rules.surge;
        assert!(fits, "too many extra machines: {accounts:?}");
    }

    /// Runs until every Worker has succeeded. Time stands still, so no budget yields.
    fn settle(&mut self) {
        for _ in 0..CALM_ROUNDS {
            let mut moved = false;
            for index in 0..SHOOTS {
                self.step(index);
                moved |= mcm::step(&mut self.shoots[index].world, &mut self.dice);
            }
            self.pacing.borrow_mut().store();
            if !moved && self.shoots.iter().all(|shoot| shoot.controller.is_idle()) {
                return;
            }
        }
        panic!(
            "the seed does not come to rest: {:#?}",
            self.pacing.borrow().queue
        );
    }

    fn history(&mut self) {
        self.settle();
        self.set_policy(false);
        let image = self.dice.within(2, BAD);
        for shoot in &mut self.shoots {
            shoot.world.bad_image = true;
            shoot.spec.set_image(image);
            shoot.controller.request(&shoot.spec);
        }
        for _ in 0..STORMY_STEPS {
            self.storm();
        }
        for guard in [
            Guard::BadRoll,
            Guard::HaltedImage,
            Guard::Pause,
            Guard::Budget,
        ] {
            let holds = self.shoots.iter().any(|s| s.controller.is_held_by(guard));
            self.seen.extend(holds.then(|| guard.name()));
        }

        // The pauses end, and the owners of the bad image leave it. Nobody else is asked again.
        self.set_policy(false);
        for shoot in &mut self.shoots {
            shoot.controller.annotate(names::PAUSED, None);
            if shoot.spec.image() == BAD {
                shoot.spec.set_image(2);
                shoot.controller.request(&shoot.spec);
            }
        }
        self.settle();
        for shoot in &self.shoots {
            shoot.controller.assert_at_rest(&shoot.world);
            let mut deployments = shoot.world.deployments.values();
            assert!(
                deployments.all(|d| !d.spec.paused && d.metadata.annotation(names::ROLL).is_none())
            );
        }
        assert_eq!(self.pacing.borrow().queue.namespaces().count(), 0);
    }
}

#[test]
fn budgets_hold_and_every_shoot_finishes() {
    let only = std::env::var("SEED").ok().map(|seed| seed.parse().unwrap());
    let mut covered = BTreeSet::new();
    for number in only.map_or(0..HISTORIES, |seed| seed..seed + 1) {
        let mut seed = Seed::new(number);
        let outcome = catch_unwind(AssertUnwindSafe(|| seed.history()));
        assert!(
            outcome.is_ok(),
            "SEED={number} {:?}\n{}",
            seed.rules,
            seed.log.join("\n")
        );
        covered.append(&mut seed.seen);
    }
    for event in [
        "badRoll",
        "haltedImage",
        "pause",
        "budget",
        "RollStartedOutOfTurn",
        "RolloutBudgetYielded",
    ] {
        assert!(
            only.is_some() || covered.contains(event),
            "no history has {event:?}"
        );
    }
}
