//! How many VMs each zone has, and will have at the peak of its next roll.

use crate::api::MachineClass;
use crate::delegate::{DelegateFactory, Input, Launch, Vm};
use crate::machines::{Observed, Stage};
use crate::plan::{
    self, Consents, Desired, Effect, Intent, Reconcile, Settings, Situation, Transition,
};
use crate::preview::{Action, Impact};

/// The zones of the valid pools: with the edit that is pending, or else with a roll of them all.
pub(super) fn launches(
    factory: &dyn DelegateFactory,
    input: &Input,
    observed: Option<&Observed>,
    vms: &[Vm],
) -> Vec<Launch> {
    let desired = (factory.init(input))
        .and_then(|delegate| Desired::new(factory, &*delegate, input, Settings::default()));
    let (desired, nothing) = (desired.unwrap_or_default(), Observed::default());
    let observed = observed.unwrap_or(&nothing);
    let decision = plan::decide(&Situation {
        intent: Intent::Reconcile(Reconcile::new(&desired, observed)),
        consents: Consents::default(),
        volumes: &[],
        controls: None,
    });
    let (rolls, machines) = (observed.snapshot.rolls(), observed.snapshot.by_deployment());
    let is_rolling = |t: &Transition| {
        t.changes_machines() || (rolls.get(t.zone.deployment_name())).is_some_and(|r| r.under_way)
    };
    let is_pending = (decision.zones.iter()).any(|t| t.effect >= Effect::Scaled || is_rolling(t));
    let launch = |transition: &Transition| {
        let (zone, name) = (transition.zone, transition.zone.deployment_name());
        let count = |count: usize| i32::try_from(count).unwrap_or(i32::MAX);
        let own_vms = || {
            vms.iter()
                .filter(|vm| vm.name.starts_with(&format!("{name}-")))
        };
        let (before, running, after, running_type) = if let Some(live) = transition.live {
            let own = machines.get(name).map_or(&[][..], Vec::as_slice);
            let with_vm = own.iter().filter(|(_, m)| m.stage != Stage::NoVm).count();
            let oldest = own.iter().find(|(_, m)| *m.class != *zone.class_name());
            let class = oldest.and_then(|(_, machine)| observed.classes.get(&*machine.class));
            let inputs = class.map(MachineClass::pool_inputs).unwrap_or_default();
            let former = inputs
                .get("machineType")
                .and_then(|name| Some(name.as_str()?.into()));
            (
                live.spec.replicas,
                count(with_vm),
                transition.final_replicas,
                former,
            )
        } else {
            let running = count(own_vms().count());
            let after = running
                .min(zone.bounds.maximum)
                .max(transition.final_replicas);
            (
                running,
                running,
                after,
                own_vms().find_map(|vm| vm.machine_type.clone()),
            )
        };
        let stays = transition.live.is_some() && is_pending && !is_rolling(transition);
        let action = if stays {
            Action::Scaled
        } else {
            Action::Rolled
        };
        let extra = Impact::new(action, before, after, &transition.next.spec.strategy).peak_extra;
        let size = |count: i64| u32::try_from(count).unwrap_or(0);
        Some(Launch {
            zone: zone.name.clone(),
            deployment: name.into(),
            class: zone.class.clone(),
            running: size(running.into()),
            running_type,
            peak: size((i64::from(before) + extra).max(running.into())),
            target: size(after.into()),
            pool_index: (input.worker.spec.pools.iter()).position(|pool| pool.name == zone.pool)?,
        })
    };
    decision.zones.iter().filter_map(launch).collect()
}
