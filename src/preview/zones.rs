//! What becomes of one MachineDeployment.

use serde_json::{Value, json};

use super::action::Action;
use super::baseline::Origin;
use super::comparison::Comparison;
use super::impact::Impact;
use super::report::{Affected, ZoneReport};
use crate::api::machine::MachineDeployment;
use crate::api::status::Bounds;
use crate::api::{MachineClass, Meta};
use crate::plan::{Difference, Transition, Zone, class_change, differences};

impl Comparison<'_> {
    pub(super) fn zone(&self, transition: &Transition) -> ZoneReport {
        let Transition {
            zone, live, next, ..
        } = transition;
        let (before, after) = (
            live.map_or(0, |d| d.spec.replicas),
            transition.final_replicas,
        );
        let mut report = ZoneReport {
            zone: zone.name.clone(),
            deployment: zone.deployment_name().into(),
            action_now: transition.effect.into(),
            old_class: live.map(class_name),
            new_class: Some(zone.class_name().into()),
            machines_before: before,
            machines_at_most: live.map_or(0, |d| self.existing.at_most(d)),
            machines_after: after,
            waits: after < next.spec.replicas,
            ..ZoneReport::default()
        };
        if let Some(live) = live {
            report.changes = self.changes(live, transition);
            if !report.changes.is_empty() {
                report.action_now = report.action_now.max(Action::Updated);
            }
            if before != after {
                report.action_now = report.action_now.max(Action::Scaled);
            }
            (report.action, report.causes) = self.outcome(transition, report.action_now);
        } else {
            report.action = report.action_now;
        }
        if report.action == Action::Refused {
            report.machines_after = before;
        }
        let strategy = &next.spec.strategy;
        report.impact = Impact::new(report.action, before, report.machines_after, strategy);
        if report.action.changes_machines() {
            // When an edit is taken back in mid-roll, some machines are already as they should be.
            let current = Some(zone.class_name()).filter(|_| transition.changes_machines());
            let current = current.filter(|_| self.existing.origin != Origin::Counted);
            report.machines = self.machines(zone.deployment_name(), current);
        }
        report
    }

    /// The final action once gardenlet has followed or refused the edit, and its causes.
    fn outcome(&self, transition: &Transition, now: Action) -> (Action, Vec<Difference>) {
        let refusals = self.refusals(transition.zone);
        if !refusals.is_empty() && (self.through_gardener() || !now.changes_machines()) {
            return (Action::Refused, refusals);
        }
        if now.changes_machines() {
            let mut causes = self.template_causes(transition);
            if refusals.iter().any(|d| d.field == "updateStrategy") {
                // The hash is then of another kind, so all its inputs differ.
                causes = refusals;
            }
            return (now, causes);
        }
        match self.awaiting_gardenlet(transition.zone) {
            causes if causes.is_empty() => (now, causes),
            causes => (Action::Rolled, causes),
        }
    }

    /// A deployment that no pool asks for. `now` is false if the controller leaves it for later.
    pub(super) fn removal(&self, live: &MachineDeployment, now: bool) -> ZoneReport {
        let before = live.spec.replicas;
        ZoneReport {
            zone: self.zone_of(live).into(),
            deployment: live.metadata.name().into(),
            action: Action::Deleted,
            action_now: if now {
                Action::Deleted
            } else {
                Action::Unchanged
            },
            old_class: Some(class_name(live)),
            machines_before: before,
            machines_at_most: self.existing.at_most(live),
            impact: Impact::new(Action::Deleted, before, 0, &live.spec.strategy),
            machines: self.machines(live.metadata.name(), None),
            waits: true,
            ..ZoneReport::default()
        }
    }

    fn zone_of<'a>(&'a self, live: &'a MachineDeployment) -> &'a str {
        let labels = &live.spec.template.spec.node_template.metadata.labels;
        let class = self.existing.observed.class_of(live);
        let former = self
            .before
            .and_then(|before| before.zone(live.metadata.name()));
        let signs = [
            class.and_then(MachineClass::zone),
            labels
                .iter()
                .find(|(key, _)| key.ends_with("/zone"))
                .map(|(_, zone)| zone.as_str()),
            former.map(|zone| zone.name.as_str()),
        ];
        let zone = signs.into_iter().flatten().find(|zone| !zone.is_empty());
        zone.unwrap_or_default()
    }

    /// The deployment's machines, but for those of the class `except`.
    fn machines(&self, deployment: &str, except: Option<&str>) -> Vec<Affected> {
        let observed = &self.existing.observed;
        let snapshot = &observed.snapshot;
        let all = snapshot.machines.iter();
        all.filter(|(_, machine)| {
            !machine.deleting && snapshot.deployment_of(machine) == deployment
        })
        .filter(|(_, machine)| Some(snapshot.class_of(machine)) != except)
        .map(|(name, _)| Affected {
            name: name.clone(),
            node: observed
                .machines
                .get(name)
                .and_then(|m| m.node().map(Into::into)),
        })
        .collect()
    }

    /// What differs in the bounds, the deployment, the class and its Secret.
    fn changes(&self, live: &MachineDeployment, transition: &Transition) -> Vec<Difference> {
        let zone = transition.zone;
        let mut changes = self.former_bounds(zone).map_or_else(Vec::new, |old| {
            differences("", &json!(old), &json!(zone.bounds))
        });
        changes.extend(differences(
            "",
            &settings(live),
            &settings(&transition.next),
        ));

        let observed = &self.existing.observed;
        let complete = self.existing.origin == Origin::Seed;
        let same_name = class_name(live) == zone.class_name();
        let told = |field: &str, old: Value, new: &str| Difference {
            field: field.into(),
            old,
            new: new.into(),
        };
        match observed.class_of(live) {
            // A class that could not be built has no providerSpec to compare.
            Some(old) if old.provider_spec.is_null() => {}
            Some(old) if !same_name || class_change(zone, observed).is_some() => {
                changes.extend(class_changes(old, &zone.class, same_name));
            }
            None if complete && same_name => {
                changes.push(told("class", Value::Null, zone.class_name()));
            }
            _ => {}
        }
        match observed.secrets.get(&class_name(live)) {
            Some(old) if old.data != zone.secret.data => {
                let user_data = old.data.get("userData") != zone.secret.data.get("userData");
                let field = if user_data { "userData" } else { "credentials" };
                changes.push(told(field, "(hidden)".into(), "(changed)"));
            }
            None if complete && same_name => {
                changes.push(told("class.secret", Value::Null, zone.class_name()));
            }
            _ => {}
        }
        changes
    }

    /// The bounds that the autoscaler was last given.
    fn former_bounds(&self, zone: &Zone) -> Option<&Bounds> {
        let before = self.before?;
        let published = before.input.worker.status.machine_deployments.iter();
        let mut published = published.filter(|_| self.existing.origin == Origin::Seed);
        let found = published.find(|bounds| bounds.name == zone.deployment_name());
        found.or_else(|| Some(&before.zone(zone.deployment_name())?.bounds))
    }
}

fn class_name(deployment: &MachineDeployment) -> String {
    deployment.spec.template.spec.class.name.clone()
}

fn class_changes(old: &MachineClass, new: &MachineClass, same_name: bool) -> Vec<Difference> {
    let visible = |class: &MachineClass| {
        let mut labels = class.metadata.labels.clone().unwrap_or_default();
        labels.retain(|key, _| new.metadata.label(key).is_some());
        json!({
            "providerSpec": class.provider_spec,
            "nodeTemplate": class.node_template,
            "class": {
                "labels": labels,
                "provider": class.provider,
                "credentialsSecretRef": class.credentials_secret_ref,
                "secretRef": class.secret_ref.as_ref().filter(|_| same_name),
            },
        })
    };
    differences("", &visible(old), &visible(new))
}

/// A deployment's settings, under the names that they have in a pool.
fn settings(deployment: &MachineDeployment) -> Value {
    let (metadata, spec) = (&deployment.metadata, &deployment.spec);
    let node = &spec.template.spec.node_template;
    let taints = node.spec.taints.iter().map(|taint| {
        let value = taint.value.as_deref().unwrap_or_default();
        (format!("{}:{}", taint.key, taint.effect), value)
    });
    let mut timeouts = json!(spec.template.spec);
    if let Some(fields) = timeouts.as_object_mut() {
        fields.retain(|key, _| !matches!(key.as_str(), "class" | "nodeTemplate" | "providerID"));
    }
    let annotations = metadata.annotations.iter().flatten();
    let autoscaler = annotations.filter_map(|(key, value)| {
        Some((
            key.strip_prefix("autoscaler.gardener.cloud/")?,
            value.as_str(),
        ))
    });
    let limits = spec.strategy.limits();
    json!({
        "labels": node.metadata.labels,
        "annotations": node.metadata.annotations,
        "taints": taints.collect::<Value>(),
        "maxSurge": limits.map(|l| &l.max_surge),
        "maxUnavailable": limits.map(|l| &l.max_unavailable),
        "updateStrategy": match (spec.strategy.in_place(), spec.strategy.manual()) {
            (false, _) => "AutoRollingUpdate",
            (true, false) => "AutoInPlaceUpdate",
            (true, true) => "ManualInPlaceUpdate",
        },
        "machineControllerManager": timeouts,
        "clusterAutoscaler": autoscaler.collect::<Value>(),
        "deployment": {
            "labels": metadata.labels,
            "selector": spec.selector,
            "classKind": spec.template.spec.class.kind,
            "minReadySeconds": spec.min_ready_seconds,
            "revisionHistoryLimit": spec.revision_history_limit,
            "autoPreserveFailedMachineMax": spec.auto_preserve_failed_machine_max,
        },
    })
}
