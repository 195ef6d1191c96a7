//! The planner against MCM, the autoscaler and a user, who all act in a seeded random order.
//!
//! The controller reads each kind at another moment, sends one write at a time, crashes, and
//! waits on a cache that lags. `World` asserts at every write that nothing is lost; when the edits
//! stop, the history must come to rest. `SEED=n` replays one history, and prints it on failure.

mod controller;
mod mcm;
mod user;
mod world;

use std::panic::{AssertUnwindSafe, catch_unwind};

use controller::Controller;
use user::Spec;
use world::World;

const HISTORIES: u64 = 2000;
const STORMY_STEPS: usize = 150;
const CALM_STEPS: usize = 5000;

/// `SplitMix64`, so that a seed means the same history for ever.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        usize::try_from((z ^ (z >> 31)) % bound as u64).unwrap()
    }

    fn within(&mut self, least: i32, most: i32) -> i32 {
        least + i32::try_from(self.below(usize::try_from(most - least + 1).unwrap())).unwrap()
    }

    fn pick<T>(&mut self, mut items: Vec<T>) -> Option<T> {
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }
}

fn history(seed: u64, world: &mut World) {
    let mut dice = Dice(seed);
    let mut spec = Spec::new(&mut dice);
    let mut controller = Controller::new(&spec);
    for _ in 0..STORMY_STEPS {
        match dice.below(100) {
            0..2 if !controller.is_restoring() => {
                world.log.push(spec.edit(&mut dice));
                controller.request(&spec);
            }
            2..4 => controller.crash(world),
            4..8 => world.autoscale(&mut dice),
            8..20 if controller.is_idle() => controller.restore(world.migrate()),
            20..25 => controller.catch_up(world),
            25..60 => controller.step(world, &mut dice),
            _ => drop(mcm::step(world, &mut dice)),
        }
    }
    world.log.push("calm".into());
    if spec.mend() {
        controller.request(&spec);
    }
    for _ in 0..CALM_STEPS {
        controller.step(world, &mut dice);
        if !mcm::step(world, &mut dice) {
            if controller.is_idle() {
                return controller.assert_at_rest(world);
            }
            controller.catch_up(world);
        }
    }
    panic!("the history does not come to rest");
}

#[test]
fn no_order_of_events_loses_anything() {
    let only = std::env::var("SEED").ok().map(|seed| seed.parse().unwrap());
    let mut seen = std::collections::BTreeSet::new();
    for seed in only.map_or(0..HISTORIES, |seed| seed..seed + 1) {
        let mut world = World::new();
        let outcome = catch_unwind(AssertUnwindSafe(|| history(seed, &mut world)));
        assert!(outcome.is_ok(), "SEED={seed}\n{}", world.log.join("\n"));
        seen.extend(
            world
                .log
                .iter()
                .map(|line| line.split(':').next().unwrap().to_owned()),
        );
    }
    // The histories must reach what the checks are about.
    for event in [
        "conflict",
        "create Machine",
        "delete MachineClass",
        "delete MachineDeployment",
        "success",
    ] {
        assert!(
            only.is_some() || seen.contains(event),
            "no history has {event:?}"
        );
    }
}
