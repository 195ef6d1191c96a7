//! Why machines are replaced, in the fields that people edit.
//!
//! With hash V2 the controller sees only whether `nodeAgentSecretName` has changed. Gardenlet
//! derives that name from the machine type, the image and more, so those are compared instead.

use serde_json::{Value, json};

use super::baseline::{Origin, Side};
use super::comparison::Comparison;
use crate::api::{MachineClass, Meta, Pool};
use crate::delegate::node_agent_items;
use crate::plan::{Difference, Settings, Transition, Zone, by_field, differences};

pub(super) const SECRET_NAME: &str = "nodeAgentSecretName";

/// What Gardener does not let the owner of a pool that is updated in place change.
const FIXED_IN_PLACE: [&str; 4] = ["machineType", "machineImage.name", "volume", "cri"];

fn pool_of<'a>(side: &'a Side, name: &str) -> Option<&'a Pool> {
    let mut pools = side.input.worker.spec.pools.iter();
    pools.find(|pool| pool.name == name)
}

/// Whether the pool uses hash V2, so that gardenlet decides when it rolls.
fn has_hash_v2(pool: &Pool) -> bool {
    pool.node_agent_secret_name.is_some() && !pool.updates_in_place()
}

/// The inputs of the pool's `nodeAgentSecretName`, by field.
fn secret_name_inputs(side: &Side, pool: &Pool) -> Value {
    by_field(&node_agent_items(&side.input, pool).unwrap_or_default())
}

/// All inputs of the hash in the zone's class name, by field.
fn inputs(side: &Side, zone: &Zone) -> Value {
    let mut fields = by_field(&zone.hash_inputs);
    let pool = pool_of(side, &zone.pool).filter(|pool| has_hash_v2(pool));
    let hidden = pool.map(|pool| secret_name_inputs(side, pool));
    if let (Some(fields), Some(Value::Object(hidden))) = (fields.as_object_mut(), hidden) {
        fields.extend(hidden);
    }
    fields
}

impl Comparison<'_> {
    /// Why the controller changes the template.
    pub(super) fn template_causes(&self, transition: &Transition) -> Vec<Difference> {
        let live_class = transition.live.map(|d| &*d.spec.template.spec.class.name);
        let former = self.before.and_then(|before| {
            let zone = before.zone(transition.zone.deployment_name())?;
            (Some(zone.class_name()) == live_class).then(|| inputs(before, zone))
        });
        let new = inputs(self.after, transition.zone);
        let mut causes = former.map_or_else(Vec::new, |old| differences("", &old, &new));
        if causes.iter().all(|cause| cause.field == SECRET_NAME) {
            causes.clone_from(&transition.causes);
        }
        causes.sort_by_key(|cause| cause.field == SECRET_NAME);
        causes
    }

    /// The edits that will roll the pool once gardenlet has updated its `nodeAgentSecretName`.
    pub(super) fn awaiting_gardenlet(&self, zone: &Zone) -> Vec<Difference> {
        let Some(pool) = pool_of(self.after, &zone.pool).filter(|pool| has_hash_v2(pool)) else {
            return Vec::new();
        };
        let new = secret_name_inputs(self.after, pool);
        let causes = self.former(pool).map_or_else(Vec::new, |(before, old)| {
            differences("", &secret_name_inputs(before, old), &new)
        });
        if causes.is_empty() {
            self.class_evidence(pool, zone)
        } else {
            causes
        }
    }

    /// The edits that Gardener refuses because the machines could not follow them.
    pub(super) fn refusals(&self, zone: &Zone) -> Vec<Difference> {
        let Some(pool) = pool_of(self.after, &zone.pool) else {
            return Vec::new();
        };
        let fixed = |side: &Side, pool: &Pool| {
            let hidden = secret_name_inputs(side, pool);
            let components = &side.input.cluster.shoot().spec.system_components;
            json!({
                "machineType": pool.machine_type,
                "machineImage.name": pool.machine_image.name,
                "volume": pool.volume,
                "cri.name": hidden["cri.name"],
                "shoot.systemComponents.nodeLocalDNS": components.node_local_dns.is_on(),
            })
        };
        match self.former(pool) {
            Some((_, old)) if old.updates_in_place() != pool.updates_in_place() => {
                let strategy = |pool: &Pool| json!(pool.update_strategy.unwrap_or_default());
                differences("updateStrategy", &strategy(old), &strategy(pool))
            }
            _ if !pool.updates_in_place() => Vec::new(),
            Some((before, old)) => {
                let mut found = differences("", &fixed(before, old), &fixed(self.after, pool));
                // Node-local DNS is free to change where it would not roll a pool either.
                let hashed = |field: &str| {
                    [(before, old), (self.after, pool)]
                        .iter()
                        .any(|(side, pool)| !secret_name_inputs(side, pool)[field].is_null())
                };
                found.retain(|d| !d.field.starts_with("shoot.") || hashed(&d.field));
                found
            }
            None => {
                let mut found = self.class_evidence(pool, zone);
                found.retain(|d| FIXED_IN_PLACE.iter().any(|f| d.field.starts_with(f)));
                found
            }
        }
    }

    fn former(&self, pool: &Pool) -> Option<(&Side, &Pool)> {
        Some((self.before?, pool_of(self.before?, &pool.name)?))
    }

    /// Infers the edit from the live class, for when the Worker from before the edit is unknown.
    fn class_evidence(&self, pool: &Pool, zone: &Zone) -> Vec<Difference> {
        let lost = self.before.is_none_or(|Side { input, .. }| {
            input.worker.metadata.generation != input.worker.status.observed_generation
        });
        let real = matches!(self.existing.origin, Origin::Files | Origin::Seed);
        let class = self.existing.observed.classes.get(zone.class_name());
        let Some(old) = class.filter(|_| lost && real) else {
            return Vec::new();
        };
        let stated = |class: &MachineClass| {
            let template = class.node_template.as_ref();
            json!({
                "machineType": template.map(|t| &t.instance_type).filter(|name| !name.is_empty()),
                "machineImage.name": class.metadata.label("operatingSystemName"),
                "machineImage.version": class.metadata.label("operatingSystemVersion"),
            })
        };
        let mut found = differences("", &stated(old), &stated(&zone.class));
        found.retain(|d| !d.old.is_null() && !d.new.is_null());
        if found.is_empty() && old.provider_spec != zone.class.provider_spec {
            let dependent_fields = self.dependent_fields(pool, zone);
            let (old, new) = (&old.provider_spec, &zone.class.provider_spec);
            found = differences("providerSpec", old, new);
            found.retain(|d| dependent_fields.contains(&d.field));
        }
        found
    }

    /// The fields of the providerSpec that follow the machine type, the image or the root disk.
    /// Only the provider knows them, so it is asked for the classes of pools that differ in those.
    fn dependent_fields(&self, pool: &Pool, zone: &Zone) -> Vec<String> {
        let mut probes = [pool.clone(), pool.clone(), pool.clone()];
        let [machine, larger, disk] = &mut probes;
        machine.machine_type.push('x');
        larger.volume.iter_mut().for_each(|v| v.size.insert(0, '1'));
        disk.volume
            .iter_mut()
            .for_each(|v| v.type_.get_or_insert_default().push('x'));
        // An image that the status lists and no pool asks for any more is the likely former one.
        let status = self.after.input.worker.status.provider_status.as_ref();
        let images = status.and_then(|status| status["machineImages"].as_array());
        let images = images.filter(|images| !images.contains(&zone.image));
        let images = images.into_iter().flatten().filter_map(|image| {
            let mut probe = pool.clone();
            probe.machine_image = serde_json::from_value(image.clone()).ok()?;
            Some(probe)
        });
        let trace = |probe: Pool| {
            let mut input = self.after.input.clone();
            input.worker.spec.pools = vec![probe];
            let side = Side::new(self.factory, input, Settings::default()).ok()?;
            let spec = &side.zone(zone.deployment_name())?.class.provider_spec;
            Some(differences("providerSpec", &zone.class.provider_spec, spec))
        };
        let found = probes.into_iter().chain(images).filter_map(trace);
        found.flatten().map(|d| d.field).collect()
    }
}
