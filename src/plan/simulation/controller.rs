//! The actuator's part, cut into steps between which anything can happen.

use std::collections::VecDeque;
use std::rc::Rc;

use super::Dice;
use super::user::Spec;
use super::world::World;
use crate::plan::goal::Goal;
use crate::plan::state::SavedMachines;
use crate::plan::{self, Change, Desired, Next, Observed, Plan, Snapshot, Until};

enum Phase {
    Idle,
    /// A pass is due.
    Due,
    Reading {
        desired: Rc<Desired>,
        observed: Box<Observed>,
        unread: Vec<usize>,
    },
    Writing {
        desired: Rc<Desired>,
        stages: VecDeque<Vec<Change>>,
        next: Next,
        reconciling: bool,
    },
    /// With the snapshot that the goal was last measured against.
    Waiting(Goal, Option<Snapshot>),
}

pub(super) struct Controller {
    phase: Phase,
    desired: Rc<Desired>,
    saved: Option<SavedMachines>,
}

impl Controller {
    pub(super) fn new(spec: &Spec) -> Self {
        Self {
            phase: Phase::Due,
            desired: Rc::new(spec.desired()),
            saved: None,
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        matches!(self.phase, Phase::Idle)
    }

    pub(super) fn is_restoring(&self) -> bool {
        self.saved.is_some()
    }

    /// A pass that is under way goes on with the spec that it has read.
    pub(super) fn request(&mut self, spec: &Spec) {
        self.desired = Rc::new(spec.desired());
        if matches!(self.phase, Phase::Idle | Phase::Waiting(..)) {
            self.phase = Phase::Due;
        }
    }

    pub(super) fn restore(&mut self, saved: SavedMachines) {
        (self.saved, self.phase) = (Some(saved), Phase::Due);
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
            Phase::Due => Phase::Reading {
                desired: self.desired.clone(),
                observed: Box::default(),
                unread: (0..5).collect(),
            },
            Phase::Reading {
                desired,
                mut observed,
                mut unread,
            } => {
                for _ in 0..=dice.below(unread.len()) {
                    world.read(unread.swap_remove(dice.below(unread.len())), &mut observed);
                }
                if unread.is_empty() {
                    self.plan(desired, &observed, world)
                } else {
                    Phase::Reading {
                        desired,
                        observed,
                        unread,
                    }
                }
            }
            Phase::Writing {
                desired,
                mut stages,
                next,
                reconciling,
            } => {
                stages.retain(|stage| !stage.is_empty());
                match stages
                    .front_mut()
                    .map(|stage| stage.swap_remove(dice.below(stage.len())))
                {
                    Some(change) if world.write(&change, &desired) => Phase::Writing {
                        desired,
                        stages,
                        next,
                        reconciling,
                    },
                    Some(_) => {
                        world.log.push("conflict".into());
                        Phase::Due
                    }
                    // The status is written against the Worker's version.
                    None if !Rc::ptr_eq(&desired, &self.desired) => Phase::Due,
                    None => self.conclude(next, reconciling, world),
                }
            }
            Phase::Waiting(goal, Some(cache)) if goal.needs_pass(&cache) => Phase::Due,
            Phase::Waiting(goal, _) => Phase::Waiting(goal, None),
            Phase::Idle => Phase::Idle,
        };
    }

    fn plan(&self, desired: Rc<Desired>, observed: &Observed, world: &mut World) -> Phase {
        let restore = self
            .saved
            .as_ref()
            .and_then(|saved| plan::restore(&desired, observed, saved, false));
        let reconciling = restore.is_none();
        let Plan {
            mcm_replicas,
            stages,
            next,
        } = restore.unwrap_or_else(|| plan::reconcile(&desired, observed, true));
        if desired.hibernating {
            world.published.clear();
        }
        world.mcm_runs = mcm_replicas.map_or(world.mcm_runs, |replicas| replicas > 0);
        Phase::Writing {
            desired,
            stages: stages.into(),
            next,
            reconciling,
        }
    }

    fn conclude(&mut self, next: Next, reconciling: bool, world: &mut World) -> Phase {
        if reconciling && !self.desired.hibernating {
            world.published = self.desired.bounds(&world.published);
        }
        match next {
            Next::Done if self.desired.faults.is_empty() => {
                world.log.push("success".into());
                world.assert_done(&self.desired);
                self.saved = None;
                Phase::Idle
            }
            Next::Wait(plan::Wait {
                until: Until::Machines(goal),
                ..
            }) if self.desired.faults.is_empty() => Phase::Waiting(goal, None),
            _ => Phase::Due,
        }
    }

    /// Another reconcile finds nothing to do.
    pub(super) fn assert_at_rest(&self, world: &World) {
        let mut observed = Observed::default();
        (0..5).for_each(|kind| world.read(kind, &mut observed));
        let plan = plan::reconcile(&self.desired, &observed, true);
        assert!(
            matches!(plan.next, Next::Done) && plan.stages.iter().all(Vec::is_empty),
            "{plan:?}"
        );
    }
}
