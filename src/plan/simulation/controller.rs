//! The actuator's part, cut into steps between which anything can happen.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use jiff::Timestamp;

use super::dice::Dice;
use super::pacing::Pacing;
use super::user::Spec;
use super::world::World;
use crate::api::{Meta, ObjectMeta, WorkerStatus, names};
use crate::delegate::Input;
use crate::machines::{Observed, Snapshot};
use crate::plan::goal::Goal;
use crate::plan::rollout::RollSignals;
use crate::plan::status::Written;
use crate::plan::{
    Change, Consents, Decision, Desired, Disruption, Guard, Hold, Intent, Next, Reconcile, Restore,
    SavedMachines, Situation, TakeOver, Until, Wait, decide,
};

enum Phase {
    Idle,
    /// A pass is due.
    Due,
    Reading {
        observed: Box<Observed>,
        unread: Vec<usize>,
    },
    Writing(Box<Writing>),
    /// With the snapshot that the goal was last measured against.
    Waiting(Goal, Option<Snapshot>),
    /// All that is left is rolls that are held. Nothing polls for their end.
    Held,
}

struct Writing {
    stages: VecDeque<Vec<Change>>,
    disruptions: Vec<Disruption>,
    next: Next,
    ends_with_wait: bool,
    complete: bool,
    serves_all_pools: bool,
    /// The bounds for the autoscaler, unless the pass has stopped before them.
    status: Option<WorkerStatus>,
}

/// What a pass reads of the Worker.
#[derive(Clone)]
struct Worker {
    input: Rc<Input>,
    desired: Rc<Desired>,
    metadata: ObjectMeta,
    deleting: bool,
}

pub(super) struct Controller {
    phase: Phase,
    worker: Rc<Worker>,
    /// The Worker as the pass under way has read it.
    read: Rc<Worker>,
    saved: Option<SavedMachines>,
    take_over: Option<TakeOver>,
    /// Those of the last decision.
    holds: Vec<Hold>,
    ends_with_wait: bool,
    pacing: Rc<RefCell<Pacing>>,
    roll_signals: RollSignals,
    recheck_at: Option<Timestamp>,
}

impl Controller {
    pub(super) fn new(spec: &Spec, pacing: Rc<RefCell<Pacing>>) -> Self {
        let worker = Rc::new(Worker {
            input: Rc::new(spec.input()),
            desired: Rc::new(spec.desired()),
            metadata: ObjectMeta::default(),
            deleting: false,
        });
        Self {
            phase: Phase::Due,
            read: Rc::clone(&worker),
            worker,
            saved: None,
            take_over: None,
            holds: Vec::new(),
            ends_with_wait: false,
            pacing,
            roll_signals: RollSignals::default(),
            recheck_at: None,
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        matches!(self.phase, Phase::Idle)
    }

    pub(super) fn is_deleted(&self) -> bool {
        self.worker.deleting
    }

    pub(super) fn is_restoring(&self) -> bool {
        self.saved.is_some()
    }

    /// A pass that is under way goes on with the Worker that it has read.
    fn edit(&mut self, change: impl FnOnce(&mut Worker)) {
        let mut worker = (*self.worker).clone();
        change(&mut worker);
        self.worker = Rc::new(worker);
        if matches!(self.phase, Phase::Idle | Phase::Waiting(..) | Phase::Held) {
            self.phase = Phase::Due;
        }
    }

    pub(super) fn request(&mut self, spec: &Spec) {
        self.edit(|worker| {
            (worker.input, worker.desired) = (Rc::new(spec.input()), Rc::new(spec.desired()));
        });
    }

    pub(super) fn annotate(&mut self, key: &str, value: Option<String>) {
        self.edit(|worker| worker.metadata.annotate(key, value));
    }

    pub(super) fn is_held_by(&self, guard: Guard) -> bool {
        self.holds.iter().any(|hold| hold.guard == guard)
    }

    /// Makes a pass due for the reasons that the Worker's task has, other than its goal.
    pub(super) fn look(&mut self, world: &World) {
        if !matches!(self.phase, Phase::Idle | Phase::Waiting(..) | Phase::Held) {
            return;
        }
        let mut pacing = self.pacing.borrow_mut();
        let now = RollSignals::of(&world.snapshot(), !pacing.policies.is_empty(), pacing.now);
        let earlier = std::mem::replace(&mut self.roll_signals, now);
        if pacing.woken.remove(self.worker.input.worker.namespace())
            || self.roll_signals.adds_to(&earlier)
            || self.recheck_at.is_some_and(|at| at <= pacing.now)
        {
            self.phase = Phase::Due;
        }
    }

    /// The other controller has left an error, so nothing shows which roll is meant.
    pub(super) fn take_over(&mut self, spec: &Spec, world: &mut World) {
        world.log.push("take-over".into());
        (self.take_over, world.untouchable) = (Some(TakeOver::default()), true);
        self.request(spec);
    }

    pub(super) fn restore(&mut self, spec: &Spec, saved: SavedMachines) {
        self.saved = Some(saved);
        self.request(spec);
    }

    pub(super) fn delete(&mut self, world: &mut World) {
        world.log.push("delete".into());
        (world.untouchable, world.expendable) = (false, world.machines.keys().cloned().collect());
        self.edit(|worker| worker.deleting = true);
    }

    /// Takes the way out that a hold offers, if that is an annotation.
    pub(super) fn consent(&mut self, world: &mut World) {
        let Some(hold) = self.holds.pop() else { return };
        let offer = hold
            .way_out
            .split(' ')
            .find_map(|word| word.split_once('='));
        let Some((key, value)) = offer.filter(|(key, _)| names::CONSENTS.contains(key)) else {
            return;
        };
        world.log.push(format!("consent: {key}={value}"));
        world.untouchable &= hold.guard != Guard::TakeOver;
        if hold.guard == Guard::BoundVolumes {
            let machines = world
                .volumes
                .iter()
                .filter_map(|volume| volume.machine.clone());
            world.expendable.extend(machines);
        }
        self.edit(|worker| {
            let given = worker.metadata.annotation(key).unwrap_or_default();
            let list = format!("{given},{value}");
            worker.metadata.annotate(key, Some(list));
        });
    }

    pub(super) fn crash(&mut self, world: &mut World) {
        if !self.is_idle() {
            world.log.push("crash".into());
            self.phase = Phase::Due;
        }
    }

    /// The cache gets the present state, which will be stale by the time it is looked at.
    pub(super) fn catch_up(&mut self, world: &World) {
        if let Phase::Waiting(_, cache) = &mut self.phase {
            cache.get_or_insert_with(|| world.snapshot());
        }
    }

    pub(super) fn step(&mut self, world: &mut World, dice: &mut Dice) {
        self.phase = match std::mem::replace(&mut self.phase, Phase::Due) {
            Phase::Due => {
                self.read = Rc::clone(&self.worker);
                let pacing = self.pacing.borrow();
                if !pacing.policies.is_empty() {
                    self.roll_signals = RollSignals::of(&world.snapshot(), true, pacing.now);
                }
                Phase::Reading {
                    observed: Box::default(),
                    unread: (0..5).collect(),
                }
            }
            Phase::Reading {
                mut observed,
                mut unread,
            } => {
                for _ in 0..=dice.below(unread.len()) {
                    world.read(unread.swap_remove(dice.below(unread.len())), &mut observed);
                }
                if unread.is_empty() {
                    Phase::Writing(Box::new(self.plan(&observed, world)))
                } else {
                    Phase::Reading { observed, unread }
                }
            }
            Phase::Writing(writing) => self.write(writing, world, dice),
            Phase::Waiting(goal, Some(cache)) if goal.needs_pass(&cache) => {
                if self.ends_with_wait && goal.is_confirmed_by(&world.observe()) {
                    world.log.push("confirmed".into());
                    self.assert_at_rest(world);
                    self.succeed(world)
                } else {
                    Phase::Due
                }
            }
            Phase::Waiting(goal, _) => Phase::Waiting(goal, None),
            resting @ (Phase::Idle | Phase::Held) => resting,
        };
    }

    fn decide<'a>(&'a self, observed: &'a Observed, world: &World) -> Decision<'a> {
        let desired = &*self.read.desired;
        let intent = if self.read.deleting {
            Intent::Delete {
                desired,
                observed,
                credentials: None,
            }
        } else {
            Intent::Reconcile(Reconcile {
                desired,
                observed,
                owns_mcm: self.saved.is_none(),
                take_over: self.take_over.as_ref(),
                restore: self.saved.as_ref().map(Restore::Saved),
            })
        };
        let mut input = (*self.read.input).clone();
        (input.worker.metadata.annotations).clone_from(&self.read.metadata.annotations);
        let operation = self.saved.as_ref().map(|_| "restore".into());
        input.worker.metadata.annotate(names::OPERATION, operation);
        self.pacing.borrow_mut().decide(&input, |controls| {
            decide(&Situation {
                intent,
                consents: Consents::of_worker(&self.read.metadata),
                volumes: &world.volumes,
                controls: Some(controls),
            })
        })
    }

    fn plan(&mut self, observed: &Observed, world: &mut World) -> Writing {
        let decision = self.decide(observed, world);
        let complete = decision.is_complete();
        let holds = decision.holds.iter();
        world
            .log
            .extend(holds.map(|hold| format!("held by {:?}: {hold}", hold.guard)));
        let replicas = decision.plan.mcm_replicas;
        world.mcm_runs = replicas.map_or(world.mcm_runs, |replicas| replicas > 0);
        // Gardenlet stops the autoscaler before it hibernates or deletes the Worker.
        let scaled = !self.read.desired.hibernating && !self.read.deleting;
        if !scaled {
            world.published.clear();
        }
        let publishes = scaled && !decision.plan.restores && !decision.holds_everything();
        let mut status = WorkerStatus {
            machine_deployments: world.published.clone(),
            ..WorkerStatus::default()
        };
        let zones = &decision.active_zones();
        status.machine_deployments = Written { zones, complete }.bounds(&status);
        let (serves_all_pools, recheck_at) =
            (decision.serves_all_pools(), decision.rollout.recheck_at);
        let writing = Writing {
            serves_all_pools,
            stages: decision.plan.stages().cloned().collect(),
            disruptions: decision.disruptions,
            next: decision.plan.next,
            ends_with_wait: decision.plan.ends_with_wait,
            complete,
            status: publishes.then_some(status),
        };
        (self.holds, self.recheck_at) = (decision.holds, recheck_at);
        writing
    }

    fn write(&mut self, mut writing: Box<Writing>, world: &mut World, dice: &mut Dice) -> Phase {
        writing.stages.retain(|stage| !stage.is_empty());
        let Some(stage) = writing.stages.front_mut() else {
            // The status is written against the Worker's version.
            let current = Rc::ptr_eq(&self.read, &self.worker);
            return if current {
                self.conclude(*writing, world)
            } else {
                Phase::Due
            };
        };
        let change = stage.swap_remove(dice.below(stage.len()));
        let desired = Some(&*self.read.desired).filter(|_| !self.read.deleting);
        if world.write(&change, desired, &writing.disruptions) {
            Phase::Writing(writing)
        } else {
            world.log.push("conflict".into());
            Phase::Due
        }
    }

    fn conclude(&mut self, writing: Writing, world: &mut World) -> Phase {
        if let Some(status) = writing.status {
            world.published = status.machine_deployments;
        }
        if !writing.serves_all_pools {
            return Phase::Due;
        }
        (self.take_over, world.untouchable) = (None, false);
        self.ends_with_wait = writing.ends_with_wait;
        match writing.next {
            Next::Done if !writing.complete => Phase::Held,
            Next::Done if self.read.deleting => {
                world.log.push("deleted".into());
                assert!(
                    world.vms.is_empty() && world.classes.is_empty(),
                    "a deletion leaks"
                );
                Phase::Idle
            }
            Next::Done => self.succeed(world),
            Next::Wait(Wait {
                until: Until::Machines(goal),
                ..
            }) => Phase::Waiting(goal, None),
            _ => Phase::Due,
        }
    }

    fn succeed(&mut self, world: &mut World) -> Phase {
        world.log.push("success".into());
        world.assert_done(&self.read.desired);
        self.saved = None;
        for key in names::CONSENTS {
            self.annotate(key, None);
        }
        Phase::Idle
    }

    /// Asserts that another pass finds nothing to do.
    pub(super) fn assert_at_rest(&self, world: &World) {
        let observed = world.observe();
        let Decision {
            plan, disruptions, ..
        } = self.decide(&observed, world);
        let idle = matches!(plan.next, Next::Done) && plan.stages().all(Vec::is_empty);
        assert!(idle && disruptions.is_empty(), "{plan:?} {disruptions:?}");
    }
}
