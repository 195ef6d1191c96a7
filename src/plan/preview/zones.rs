//! What becomes of one MachineDeployment.

use serde_json::{Map, Value, json};

use super::report::Affected;
use super::{Comparison, Impact, Origin, Verdict, ZoneReport};
use crate::api::machine::MachineDeployment;
use crate::api::status::Bounds;
use crate::api::{MachineClass, Meta, names};
use crate::plan::difference::differences;
use crate::plan::transition::Transition;
use crate::plan::{Difference, Group, classes};

impl Comparison<'_> {
    pub(super) fn zone(&self, transition: &Transition) -> ZoneReport {
        let Transition {
            group, live, next, ..
        } = transition;
        let before = live.map_or(0, |d| d.spec.replicas);
        // A zone keeps its excess until the new zones of its pool have arrived.
        let after = next.spec.replicas.min(group.bounds.maximum);
        let mut zone = ZoneReport {
            zone: group.zone.clone(),
            deployment: group.name().into(),
            action_now: transition.effect.into(),
            old_class: live.map(class_name),
            new_class: Some(group.class_name().into()),
            machines_before: before,
            machines_at_most: live.map_or(0, |d| self.existing.at_most(d)),
            machines_after: after,
            ceiling: if self.after.desired.hibernating {
                0
            } else {
                group.bounds.maximum
            },
            waits: after < next.spec.replicas,
            ..ZoneReport::default()
        };
        if let Some(live) = live {
            zone.changes = self.changes(live, transition);
            if !zone.changes.is_empty() {
                zone.action_now = zone.action_now.max(Verdict::Updated);
            }
            if before != after {
                zone.action_now = zone.action_now.max(Verdict::Scaled);
            }
            (zone.action, zone.causes) = self.outcome(transition, zone.action_now);
        } else {
            zone.action = zone.action_now;
        }
        if zone.action == Verdict::Refused {
            zone.machines_after = before;
        }
        zone.impact = Impact::new(
            zone.action,
            before,
            zone.machines_after,
            &next.spec.strategy,
        );
        if zone.action.changes_machines() {
            // When an edit is taken back in mid-roll, some machines are already as they should be.
            let current = Some(group.class_name()).filter(|_| transition.changes_machines());
            let current = current.filter(|_| self.existing.origin != Origin::Counted);
            zone.machines = self.machines(group.name(), current);
        }
        zone
    }

    /// What the edit comes to once Gardener has had its say, and why.
    fn outcome(&self, transition: &Transition, now: Verdict) -> (Verdict, Vec<Difference>) {
        let refusals = self.refusals(transition.group);
        if !refusals.is_empty() && (self.through_gardener || !now.changes_machines()) {
            return (Verdict::Refused, refusals);
        }
        if now.changes_machines() {
            let mut causes = self.template_causes(transition);
            if refusals.iter().any(|d| d.field == "updateStrategy") {
                // The hash is then of another kind, so all its inputs differ.
                causes = refusals;
            }
            return (now, causes);
        }
        let causes = self.awaiting_gardenlet(transition.group);
        (
            if causes.is_empty() {
                now
            } else {
                Verdict::Rolled
            },
            causes,
        )
    }

    /// A deployment that no pool asks for. `now` is false if the controller leaves it for later.
    pub(super) fn removal(&self, live: &MachineDeployment, now: bool) -> ZoneReport {
        let before = live.spec.replicas;
        ZoneReport {
            zone: self.zone_of(live).into(),
            deployment: live.metadata.name().into(),
            action: Verdict::Deleted,
            action_now: if now {
                Verdict::Deleted
            } else {
                Verdict::Unchanged
            },
            old_class: Some(class_name(live)),
            machines_before: before,
            machines_at_most: self.existing.at_most(live),
            impact: Impact::new(Verdict::Deleted, before, 0, &live.spec.strategy),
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
            .and_then(|before| before.group(live.metadata.name()));
        let signs = [
            class.and_then(MachineClass::zone),
            labels
                .iter()
                .find(|(key, _)| key.ends_with("/zone"))
                .map(|(_, zone)| zone.as_str()),
            former.map(|group| group.zone.as_str()),
        ];
        let zone = signs.into_iter().flatten().find(|zone| !zone.is_empty());
        zone.unwrap_or_default()
    }

    /// The deployment's machines, but for those of the class `except`.
    fn machines(&self, deployment: &str, except: Option<&str>) -> Vec<Affected> {
        let all = self.existing.machines.iter();
        all.filter(|m| m.metadata.label(names::DEPLOYMENT_LABEL) == Some(deployment))
            .filter(|m| !m.metadata.is_deleting() && Some(&*m.spec.class.name) != except)
            .map(|machine| Affected {
                name: machine.metadata.name().into(),
                node: machine.metadata.label("node").map(Into::into),
            })
            .collect()
    }

    /// What differs in the bounds, the deployment, the class and its Secret.
    fn changes(&self, live: &MachineDeployment, transition: &Transition) -> Vec<Difference> {
        let group = transition.group;
        let mut changes = self.former_bounds(group).map_or_else(Vec::new, |old| {
            differences("", &json!(old), &json!(group.bounds))
        });
        changes.extend(differences(
            "",
            &settings(live),
            &settings(&transition.next),
        ));

        let observed = &self.existing.observed;
        let complete = self.existing.origin == Origin::Seed;
        let same_name = class_name(live) == group.class_name();
        let told = |field: &str, old: Value, new: &str| Difference {
            field: field.into(),
            old,
            new: new.into(),
        };
        match observed.class_of(live) {
            // An outline has nothing to compare.
            Some(old) if old.provider_spec.is_null() => {}
            Some(old) if !same_name || classes::class(group, observed).is_some() => {
                changes.extend(class_changes(old, &group.class, same_name));
            }
            None if complete && same_name => {
                changes.push(told("class", Value::Null, group.class_name()));
            }
            _ => {}
        }
        match observed.secrets.get(&class_name(live)) {
            Some(old) if old.data != group.secret.data => {
                let user_data = old.data.get("userData") != group.secret.data.get("userData");
                let field = if user_data { "userData" } else { "credentials" };
                changes.push(told(field, "(hidden)".into(), "(changed)"));
            }
            None if complete && same_name => {
                changes.push(told("class.secret", Value::Null, group.class_name()));
            }
            _ => {}
        }
        changes
    }

    /// The bounds that the autoscaler was last given.
    fn former_bounds(&self, group: &Group) -> Option<&Bounds> {
        let before = self.before?;
        let published = before.input.worker.status.machine_deployments.iter();
        let mut published = published.filter(|_| self.existing.origin == Origin::Seed);
        let found = published.find(|bounds| bounds.name == group.name());
        found.or_else(|| Some(&before.group(group.name())?.bounds))
    }
}

fn class_name(deployment: &MachineDeployment) -> String {
    deployment.spec.template.spec.class.name.clone()
}

fn class_changes(old: &MachineClass, new: &MachineClass, same_name: bool) -> Vec<Difference> {
    let ours = |key: &&String| new.metadata.label(key).is_some();
    let visible = |class: &MachineClass| {
        let labels = class.metadata.labels.iter().flatten();
        let labels: Map<String, Value> = labels
            .filter(|(key, _)| ours(key))
            .map(|(k, v)| (k.clone(), json!(v)))
            .collect();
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
