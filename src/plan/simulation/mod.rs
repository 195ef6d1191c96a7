//! [`decide`](super::decide) against MCM, the autoscaler, a shoot's owner and an operator, who all
//! act in a seeded random order.
//!
//! The controller reads each kind at another moment, sends one write at a time, crashes, and waits
//! on a cache that lags. `World` asserts at every write that nothing is lost, and the `Ledger` that
//! every running machine that goes was announced. When the edits stop, the history must come to
//! rest. `SEED=n` replays one history, and prints it on failure.
//!
//! The histories here are of one shoot. Those in `seed` are of several, under rollout policies.

mod controller;
mod dice;
mod ledger;
mod mcm;
mod operator;
mod pacing;
mod seed;
mod user;
mod world;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use controller::Controller;
use dice::Dice;
use operator::Operator;
use user::Spec;
use world::World;

use crate::machines::detached;

const HISTORIES: u64 = 2000;
const STORMY_STEPS: usize = 200;
const CALM_STEPS: usize = 5000;

fn history(seed: u64, world: &mut World) {
    let mut dice = Dice(seed);
    let mut spec = Spec::new(&mut dice);
    let mut controller = Controller::new(&spec, Rc::default());
    let mut operator = Operator::default();
    // Half of the histories start from a settled shoot, which may be another controller's.
    if dice.below(2) == 0 {
        settle(world, &mut controller, &mut dice);
        world.bind_volume(&mut dice);
        if spec.hand_over() {
            controller.take_over(&spec, world);
        }
    } else {
        spec.hand_over();
        controller.request(&spec);
    }
    for _ in 0..STORMY_STEPS {
        match dice.below(200) {
            0..4 if !controller.is_restoring() => {
                world.log.push(spec.edit(&mut dice));
                controller.request(&spec);
            }
            4..8 => controller.crash(world),
            8..14 => world.autoscale(&mut dice),
            14..24 if controller.is_idle() && !controller.is_deleted() => {
                operator = Operator::default();
                if dice.below(2) == 0 {
                    world.log.push(spec.edit(&mut dice));
                }
                controller.restore(&spec, world.migrate());
            }
            24 if dice.below(4) == 0 && !controller.is_restoring() => controller.delete(world),
            25 => controller.consent(world),
            26..30 => operator.begin(world, &mut dice),
            30..50 => operator.step(world, controller.is_restoring()),
            50..60 => controller.catch_up(world),
            60..125 => controller.step(world, &mut dice),
            _ => drop(mcm::step(world, &mut dice)),
        }
    }
    world.log.push("calm".into());
    spec.mend();
    controller.request(&spec);
    settle(world, &mut controller, &mut dice);
    // A detached machine that goes during the last pass stays listed until the next.
    if world
        .deployments
        .values()
        .any(|d| !detached::listed(d).is_empty())
    {
        controller.request(&spec);
        settle(world, &mut controller, &mut dice);
    }
    controller.assert_at_rest(world);
}

fn settle(world: &mut World, controller: &mut Controller, dice: &mut Dice) {
    for _ in 0..CALM_STEPS {
        controller.consent(world);
        controller.step(world, dice);
        if !mcm::step(world, dice) {
            if controller.is_idle() {
                return;
            }
            controller.catch_up(world);
        }
    }
    panic!("the history does not come to rest");
}

#[test]
fn no_order_of_events_loses_anything() {
    let only = std::env::var("SEED").ok().map(|seed| seed.parse().unwrap());
    let mut seen = BTreeSet::new();
    for seed in only.map_or(0..HISTORIES, |seed| seed..seed + 1) {
        let mut world = World::new();
        let outcome = catch_unwind(AssertUnwindSafe(|| history(seed, &mut world)));
        assert!(outcome.is_ok(), "SEED={seed}\n{}", world.log.join("\n"));
        let kinds = world.log.iter().map(|line| line.split(':').next().unwrap());
        seen.extend(kinds.map(str::to_owned));
    }
    // The histories must reach what the checks are about.
    for event in [
        "conflict",
        "create Machine",
        "delete MachineClass",
        "delete MachineDeployment",
        "success",
        "confirmed",
        "deleted",
        "held by TakeOver",
        "held by BoundVolumes",
        "held by ZoneChange",
        "held by Restore",
        "command held by BoundVolumes",
        "command held by Caution",
        "command done",
        "gone by name",
        "gone by roll",
        "gone by shrink",
        "gone by removal",
        "restored without a pool",
    ] {
        assert!(
            only.is_some() || seen.contains(event),
            "no history has {event:?}"
        );
    }
}
