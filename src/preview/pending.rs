//! Adds to the plan of a Shoot what its live Worker has yet to do to the machines.

use super::action::Action;
use super::causes::SECRET_NAME;
use super::report::{PoolReport, WorkerReport, total};
use crate::gardener::shoot_field;
use crate::plan::Difference;

impl WorkerReport {
    /// Adds what the live Worker is about to do to its machines even without this edit.
    pub(crate) fn add_pending(&mut self, pending: Self) {
        let pools = pending.pools.into_iter();
        for pool in pools.filter(|pool| pool.action.disrupts() && pool.action != Action::Refused) {
            let name = &pool.name;
            let note = format!("pool {name}: its machines have yet to follow the live Worker");
            match self.pools.iter_mut().find(|own| own.name == pool.name) {
                Some(own) if own.action == Action::Invalid => continue,
                Some(own) if own.takes_back(&pool) => *own = PoolReport::new(name, Vec::new()),
                Some(own) if own.action.disrupts() => continue,
                Some(own) if own.disruptions.is_empty() => *own = pool,
                Some(own) => own.add_roll(pool),
                None => self.pools.push(pool),
            }
            self.notes.push(note);
        }
        self.impact = total(self.zones());
        self.disrupts = self.pools.iter().any(|pool| !pool.disruptions.is_empty());
    }
}

impl PoolReport {
    /// Whether this edit only undoes the one that the machines are `pending` on.
    fn takes_back(&self, pending: &Self) -> bool {
        let undoes = |own: &Difference| {
            // Where only the class shows the pending edit, the field has the provider's name.
            let mut same = (pending.causes.iter()).filter(|c| {
                shoot_field(&c.field) == own.field || c.field.starts_with("providerSpec")
            });
            same.any(|c| c.old == own.new && c.new == own.old)
        };
        let edits = pending
            .causes
            .iter()
            .filter(|cause| cause.field != SECRET_NAME);
        self.action.changes_machines()
            && self.impact.added + self.impact.removed == 0
            && self.causes.len() == edits.count()
            && self.causes.iter().all(undoes)
    }

    /// Adds a pending roll to a pool that this edit shrinks. Only the machines that stay are rolled.
    fn add_roll(&mut self, pending: Self) {
        for rolled in pending.zones {
            let mut staying = self
                .zones
                .iter_mut()
                .filter(|z| z.action != Action::Deleted);
            let Some(zone) = staying.find(|zone| zone.deployment == rolled.deployment) else {
                continue;
            };
            let kept = i64::from(zone.machines_before.min(zone.machines_after));
            let impact = &mut zone.impact;
            impact.replaced = rolled.impact.replaced.min(kept);
            impact.updated_in_place = rolled.impact.updated_in_place.min(kept);
            zone.action = zone.action.max(rolled.action);
            zone.causes = rolled.causes;
        }
        (self.action, self.causes, self.held) = (pending.action, pending.causes, pending.held);
        self.disruptions.extend(pending.disruptions);
        self.impact = total(self.zones.iter());
    }
}

#[cfg(test)]
mod tests {
    use super::super::report::ZoneReport;
    use super::*;

    fn worker(zones: &[(&str, Action, Option<[&str; 3]>)]) -> WorkerReport {
        let zone = |&(name, action, cause): &(&str, Action, Option<[&str; 3]>)| ZoneReport {
            deployment: name.into(),
            action,
            causes: Vec::from_iter(cause.map(|[field, old, new]| Difference {
                field: field.into(),
                old: old.into(),
                new: new.into(),
            })),
            ..ZoneReport::default()
        };
        WorkerReport {
            pools: vec![PoolReport::new("cpu", zones.iter().map(zone).collect())],
            ..WorkerReport::default()
        }
    }

    #[test]
    fn only_the_same_field_takes_a_pending_edit_back() {
        for (pending, edited, action) in [
            ("volume.size", "volume.size", Action::Unchanged),
            ("machineType", "machine.type", Action::Unchanged),
            ("volume.size", "dataVolumes[0].size", Action::Rolled),
        ] {
            let mut plan = worker(&[("z1", Action::Rolled, Some([edited, "b", "a"]))]);
            plan.add_pending(worker(&[("z1", Action::Rolled, Some([pending, "a", "b"]))]));
            assert_eq!(plan.pools[0].action, action, "{edited}");
        }
    }

    #[test]
    fn a_pending_roll_reaches_only_its_own_zones_that_stay() {
        let mut plan = worker(&[
            ("z1", Action::Scaled, None),
            ("z2", Action::Unchanged, None),
            ("z3", Action::Deleted, None),
        ]);
        let pending = worker(&[("z2", Action::Rolled, None), ("z3", Action::Rolled, None)]);
        let pool = &mut plan.pools[0];
        pool.add_roll(pending.pools.into_iter().next().unwrap());
        let actions: Vec<_> = pool.zones.iter().map(|zone| zone.action).collect();
        assert_eq!(actions, [Action::Scaled, Action::Rolled, Action::Deleted]);
    }
}
