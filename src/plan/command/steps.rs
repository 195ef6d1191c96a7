//! Collects the steps of a command, with their disruptions.

use crate::delegate::closest;
use crate::machines::{MachineView, ZoneView};
use crate::plan::change::Change;
use crate::plan::decision::{Decision, Step};
use crate::plan::disruption::{Disruption, DisruptionKind};
use crate::plan::hold::Hold;

#[derive(Default)]
pub(super) struct Steps {
    all: Vec<Step>,
    disruptions: Vec<Disruption>,
    /// Why the command makes no sense as it was given.
    refusals: Vec<Hold>,
}

impl Steps {
    pub(super) fn write(&mut self, change: Change) {
        self.all.push(Step::Write(Box::new(change)));
    }

    pub(super) fn wait(&mut self, text: String) {
        self.all.push(Step::Wait(text));
    }

    pub(super) fn disrupt(
        &mut self,
        kind: DisruptionKind,
        zone: Option<&ZoneView>,
        machine: &MachineView,
    ) {
        let pool = zone.and_then(|zone| zone.pool.as_deref());
        let (deployment, machines) = (zone.map_or("", |z| &z.name), vec![machine.name.clone()]);
        (self.disruptions).push(Disruption::new(kind, pool, deployment, machines));
    }

    pub(super) fn disrupt_unless_deleting(
        &mut self,
        kind: DisruptionKind,
        zone: Option<&ZoneView>,
        machine: &MachineView,
    ) {
        if !machine.is_deleting() {
            self.disrupt(kind, zone, machine);
        }
    }

    /// Records a disruption of the machines that the zone's sets own, and returns their number.
    pub(super) fn disrupt_zone(&mut self, kind: DisruptionKind, zone: &ZoneView) -> usize {
        let owned = zone.machines.iter();
        let owned = owned.filter(|m| !m.is_deleting() && !m.state.is_unowned());
        let names = owned.map(|machine| machine.name.clone()).collect();
        let mut disruption = Disruption::new(kind, zone.pool.as_deref(), &zone.name, names);
        if let DisruptionKind::Shrink { from, to } = disruption.kind {
            disruption.count = from.abs_diff(to) as usize;
        }
        let count = disruption.count;
        self.disruptions.push(disruption);
        count
    }

    pub(super) fn refuse(&mut self, reason: String, way_out: &str) {
        self.refusals.push(Hold::refusal(reason, way_out));
    }

    pub(super) fn refuse_unknown<'a>(
        &mut self,
        what: &str,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) {
        let near = closest(name, known).map(|near| format!("did you mean {near}?"));
        let way_out = near.as_deref().unwrap_or("see `machines list`");
        self.refuse(format!("there is no {what} {name}"), way_out);
    }
}

impl From<Steps> for Decision<'_> {
    fn from(steps: Steps) -> Self {
        Self {
            steps: steps.all,
            disruptions: steps.disruptions,
            holds: steps.refusals,
            ..Self::default()
        }
    }
}
