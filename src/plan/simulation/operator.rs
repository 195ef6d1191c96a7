//! An operator who runs `machines` commands, and now and then interrupts one.

use jiff::Timestamp;
use serde_json::json;

use super::dice::Dice;
use super::world::World;
use crate::api::names;
use crate::machines::{Objects, Overview};
use crate::plan::{
    Change, Command, CommandRequest, Consents, Disruption, Intent, Situation, Step, decide,
};

#[derive(Default)]
pub(super) struct Operator {
    command: Option<(Command, bool)>,
    /// A write that was decided and has yet to be sent.
    pending: Option<(Box<Change>, Vec<Disruption>)>,
}

impl Operator {
    pub(super) fn begin(&mut self, world: &mut World, dice: &mut Dice) {
        let machine = Vec::from_iter(dice.pick(world.machines.keys().cloned().collect()));
        world.version += 1;
        let command = match dice.below(6) {
            0 => Command::Delete(machine),
            1 => Command::Detach(machine),
            2 => Command::Roll {
                pool: "one".into(),
                stamp: Timestamp::from_second(world.version.try_into().unwrap()).unwrap(),
            },
            _ => Command::Replace(machine),
        };
        let force = dice.below(3) == 0;
        world
            .log
            .push(format!("command: {command:?}, force {force}"));
        (self.command, self.pending) = (Some((command, force)), None);
    }

    pub(super) fn step(&mut self, world: &mut World, restoring: bool) {
        if let Some((change, disruptions)) = self.pending.take() {
            return world.write_for_operator(&change, &disruptions);
        }
        let Some((command, force)) = &self.command else {
            return;
        };
        let worker = json!({
            "metadata": {"annotations": restoring.then(|| json!({names::OPERATION: "restore"}))},
            "status": {"machineDeployments": world.published},
        });
        let objects = Objects {
            workers: vec![worker],
            deployments: world.deployments.values().cloned().collect(),
            sets: world.sets.values().cloned().collect(),
            machines: world.machines.values().cloned().collect(),
            classes: world.classes.values().cloned().collect(),
            storage: Vec::new(),
        };
        let request = CommandRequest {
            mcm_pods: &[],
            command,
            overview: &Overview::new("shoot".into(), objects),
            mcm: None,
            vetoes: Ok(&[]),
        };
        let decision = decide(&Situation {
            intent: Intent::Command(request),
            consents: Consents {
                force: *force,
                ..Consents::default()
            },
            volumes: &world.volumes,
            controls: None,
        });
        let end = match (decision.holds.first(), decision.steps.into_iter().next()) {
            (Some(hold), _) => format!("command held by {:?}: {hold}", hold.guard),
            (None, None) => "command done".into(),
            (None, Some(Step::Wait(_))) => return,
            (None, Some(Step::Write(change))) => {
                self.pending = Some((change, decision.disruptions));
                return;
            }
        };
        world.log.push(end);
        self.command = None;
    }
}
