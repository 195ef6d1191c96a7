//! Why machines are replaced, in the fields that people edit.
//!
//! With hash V2 the controller sees only whether `nodeAgentSecretName` has changed. Gardenlet
//! derives that name from the machine type, the image and more, so those are compared instead.

use serde_json::{Value, json};

use super::baseline::{Origin, Side};
use super::comparison::Comparison;
use crate::api::{MachineClass, Meta, Pool};
use crate::delegate::{HashItem, node_agent_items};
use crate::gardener::Rejection;
use crate::plan::{Difference, Settings, Transition, Zone, by_field, differences};

pub(super) const SECRET_NAME: &str = "nodeAgentSecretName";
const VERSION: &str = "kubernetesVersion";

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

/// All inputs of a pool's hash, by field: the `hashed` ones, and those behind `nodeAgentSecretName`.
fn inputs(side: &Side, pool: &Pool, hashed: &[HashItem]) -> Value {
    let mut fields = by_field(hashed);
    let hidden = has_hash_v2(pool).then(|| secret_name_inputs(side, pool));
    if let (Some(fields), Some(Value::Object(hidden))) = (fields.as_object_mut(), hidden) {
        fields.extend(hidden);
    }
    fields
}

/// How the hash inputs of two pools differ. `old_inputs` gives those of a pool before the edit.
///
/// What is hashed, and in which form, depends on the Kubernetes version: from 1.34 on, node-local
/// DNS drops out. Such a field has not been edited, so the rest is compared at the new version.
fn edited_inputs(
    (old, new): (&Pool, &Pool),
    (old_fields, new_fields): (&Value, &Value),
    old_inputs: impl FnOnce(&Pool) -> Option<Value>,
) -> Vec<Difference> {
    let mut causes = differences("", old_fields, new_fields);
    let others = |cause: &Difference| cause.field != VERSION && cause.field != SECRET_NAME;
    if old_fields[VERSION] != new_fields[VERSION] && causes.iter().any(others) {
        let mut upgraded = old.clone();
        upgraded
            .kubernetes_version
            .clone_from(&new.kubernetes_version);
        if let Some(mut fields) = old_inputs(&upgraded).filter(|f| f[VERSION].is_string()) {
            fields[VERSION] = old_fields[VERSION].clone();
            causes = differences("", &fields, new_fields);
        }
    }
    causes
}

impl Comparison<'_> {
    /// Why the controller changes the template.
    pub(super) fn template_causes(&self, transition: &Transition) -> Vec<Difference> {
        let mut causes = self.hash_causes(transition).unwrap_or_default();
        if causes.iter().all(|cause| cause.field == SECRET_NAME) {
            causes.clone_from(&transition.causes);
        }
        causes.sort_by_key(|cause| cause.field == SECRET_NAME);
        causes
    }

    /// The edits behind a new hash, if the live class is that of the Worker before the edit.
    fn hash_causes(&self, Transition { zone, live, .. }: &Transition) -> Option<Vec<Difference>> {
        let new = pool_of(self.after, &zone.pool)?;
        let (before, old) = self.former(new)?;
        let name = zone.deployment_name();
        let live_class = &live.as_ref()?.spec.template.spec.class.name;
        let former = before.zone(name).filter(|z| z.class_name() == live_class)?;
        let old_fields = inputs(before, old, &former.hash_inputs);
        let new_fields = inputs(self.after, new, &zone.hash_inputs);
        Some(edited_inputs(
            (old, new),
            (&old_fields, &new_fields),
            |pool| {
                let deployments = self
                    .factory
                    .init(&before.input)
                    .ok()?
                    .machine_deployments(pool);
                let own = deployments.ok()?.into_iter().find(|own| own.name == name)?;
                Some(inputs(before, pool, &own.hash.inputs))
            },
        ))
    }

    /// The edits that will roll the pool once gardenlet has updated its `nodeAgentSecretName`.
    pub(super) fn awaiting_gardenlet(&self, zone: &Zone) -> Vec<Difference> {
        let Some(pool) = pool_of(self.after, &zone.pool).filter(|pool| has_hash_v2(pool)) else {
            return Vec::new();
        };
        let new = secret_name_inputs(self.after, pool);
        let causes = self.former(pool).map_or_else(Vec::new, |(before, old)| {
            let old_inputs = |pool: &Pool| Some(secret_name_inputs(before, pool));
            edited_inputs(
                (old, pool),
                (&secret_name_inputs(before, old), &new),
                old_inputs,
            )
        });
        if causes.is_empty() {
            self.class_evidence(pool, zone)
        } else {
            causes
        }
    }

    /// The edits that Gardener refuses because the machines could not follow them.
    pub(super) fn refusals(&self, zone: &Zone) -> Vec<Difference> {
        if self.through_gardener() {
            let own = self.rejections.iter();
            let own = own.filter(|rejection| rejection.pool.as_ref() == Some(&zone.pool));
            return own.filter_map(Rejection::change).cloned().collect();
        }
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
