//! Plans an edit of a Shoot, without a CloudProfile, an infrastructure or a seed.
//!
//! ```text
//! Shoot ─▶ shape ─▶ defaults ─▶ gardenlet ─▶ Worker ─▶ the provider, in outline ─▶ preview
//!          (slips)  (API server)  operations
//! ```
//!
//! Gardener's part is modelled on v1.149. From the Worker on, the code is the controller's.

mod defaults;
mod doubts;
mod gardenlet;
mod operations;
mod shape;

use serde_json::Value;

use super::preview::{
    Comparison, Existing, Outline, PoolReport, SECRET_NAME, Side, Verdict, WorkerReport,
};
use super::{Difference, Settings};
use crate::api::DecodeError;
use crate::delegate::{Error, Input, Registry};
use defaults::LATEST_MINOR;
use gardenlet::shoot_field;

/// A Shoot as Gardener would store it, with the Worker that gardenlet would write.
pub(crate) struct Shoot {
    stored: Value,
    input: Input,
    /// The paths of the fields that have no effect.
    pub(crate) unknown_fields: Vec<String>,
}

/// The namespace that a Shoot has in its seed.
pub(crate) fn technical_id(shoot: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (id, metadata) = (text(&shoot["status"]["technicalID"]), &shoot["metadata"]);
    if !id.is_empty() {
        return id;
    }
    let namespace = text(&metadata["namespace"]);
    let project = namespace.strip_prefix("garden-").unwrap_or(&namespace);
    // Gardener's own limit for both names keeps the ID short; a made-up project must not break it.
    let name = text(&metadata["name"]);
    let project: String = project.chars().take(10).collect();
    format!("shoot--{}--{name}", project.trim_end_matches('-'))
}

impl Shoot {
    /// Reads a manifest that replaces `former`, from which Gardener keeps what it leaves out.
    pub(crate) fn new(mut manifest: Value, former: Option<&Self>) -> Result<Self, DecodeError> {
        let unknown_fields = shape::check(&mut manifest)?;
        let mut stored = defaults::stored(&manifest, former.map(|former| &former.stored));
        let id = former.map_or_else(|| technical_id(&stored), |f| f.input.technical_id().into());
        if let Some(status) = stored.get_mut("status").and_then(Value::as_object_mut) {
            status.insert("technicalID".into(), id.as_str().into());
        }
        Ok(Self {
            input: gardenlet::input(&stored, &id)?,
            stored,
            unknown_fields,
        })
    }

    fn side(&self, outline: &Outline, settings: Settings, operations: bool) -> Result<Side, Error> {
        let mut input = self.input.clone();
        for pool in &mut input.worker.spec.pools {
            // A rotation changes the name by a time that is yet to come; any other change is as
            // good.
            if operations && !operations::rolling(&self.stored, &pool.name).is_empty() {
                pool.node_agent_secret_name
                    .iter_mut()
                    .for_each(|name| name.push('+'));
            }
        }
        let mut side = Side::new(outline, input, settings)?;
        for group in &mut side.desired.groups {
            let worker = defaults::worker(&self.stored, &group.pool.as_str().into());
            group.class.provider_spec =
                gardenlet::machine_settings(&self.stored, worker.unwrap_or(&Value::Null));
        }
        Ok(side)
    }

    /// The plan for becoming this Shoot. `real` has the numbers of machines, where they are known.
    pub(crate) fn plan(
        &self,
        former: Option<&Self>,
        real: Option<Existing>,
        registry: &Registry,
        settings: Settings,
    ) -> Result<WorkerReport, Error> {
        for (field, pointer) in [
            ("region", "/spec/region"),
            ("provider.type", "/spec/provider/type"),
        ] {
            let old = former.and_then(|former| former.stored.pointer(pointer));
            if old
                .zip(self.stored.pointer(pointer))
                .is_some_and(|(old, new)| old != new)
            {
                return Err(Error::field(
                    format!("spec.{field}"),
                    "Gardener refuses to change it; restore it, or create another shoot",
                ));
            }
        }
        let (outline, doubt) = self.provider(former, registry);
        let before = former
            .map(|former| former.side(&outline, settings, false))
            .transpose()?;
        let mut existing = Existing::settled(before.as_ref());
        if let Some(real) = real {
            existing.count(real);
        }
        let comparison = Comparison {
            factory: &outline,
            before: before.as_ref(),
            after: &self.side(&outline, settings, true)?,
            existing: &existing,
            through_gardener: true,
        };
        let mut report = comparison.report();
        report.kind = "Shoot";
        report.namespace = self.stored["metadata"]["namespace"]
            .as_str()
            .unwrap_or_default()
            .into();
        for pool in &mut report.pools {
            self.translate(pool);
            let guessed = |cause| self.is_guess(former, doubt.is_some(), &pool.name, cause);
            pool.certain = pool.causes.is_empty() || !pool.causes.iter().all(guessed);
        }
        let notes = self.notes(former, doubt, &report);
        report.notes.extend(notes);
        Ok(report)
    }

    /// The provider, and why it has to be guessed, if it has.
    fn provider<'a>(
        &self,
        former: Option<&Self>,
        registry: &'a Registry,
    ) -> (Outline<'a>, Option<String>) {
        let name = &self.input.worker.spec.provider_type;
        let Ok(factory) = registry.factory(name) else {
            return (
                Outline::UNKNOWN,
                Some(format!("this program has no provider {name}")),
            );
        };
        // The Shoot as it was is valid. If it gives nothing, the provider needs more than a Shoot.
        let needs_more = former
            .filter(|former| !former.input.worker.spec.pools.is_empty())
            .and_then(|former| {
                match former.side(&Outline::of(factory), Settings::default(), false) {
                    Ok(side) if side.desired.groups.is_empty() => {
                        side.desired.faults.first().map(ToString::to_string)
                    }
                    side => side.err().map(|error| error.to_string()),
                }
            });
        match needs_more {
            Some(why) => (
                Outline::UNKNOWN,
                Some(format!(
                    "provider {name} cannot read the Shoot alone ({why})"
                )),
            ),
            None => (Outline::of(factory), None),
        }
    }

    /// Puts a pool's report into the words of a Shoot.
    fn translate(&self, pool: &mut PoolReport) {
        let operations = operations::rolling(&self.stored, &pool.name);
        let reword = |causes: &mut Vec<Difference>, action: Verdict| {
            causes.retain(|cause| cause.field != SECRET_NAME);
            for cause in causes.iter_mut() {
                cause.field = shoot_field(&cause.field);
                name_latest(cause);
            }
            if action.changes_machines() {
                causes.retain(|cause| !cause.field.starts_with("providerSpec"));
                causes.extend(operations.clone());
            }
        };
        reword(&mut pool.causes, pool.action);
        for zone in &mut pool.zones {
            reword(&mut zone.causes, zone.action);
            // The names depend on a status that a manifest need not have.
            (zone.old_class, zone.new_class) = (None, None);
            for change in &mut zone.changes {
                change.field = change.field.trim_start_matches("providerSpec.").into();
                name_latest(change);
            }
            zone.changes
                .retain(|change| !zone.causes.iter().any(|cause| overlap(change, cause)));
            if zone.action == Verdict::Refused {
                zone.action_now = Verdict::Unchanged;
            }
        }
        if pool.action == Verdict::Refused {
            pool.action_now = Verdict::Unchanged;
        }
        pool.error = pool.error.as_deref().map(shoot_field);
    }
}

/// Whether a change only repeats a cause. A cause names a data volume, and a change numbers it.
fn overlap(change: &Difference, cause: &Difference) -> bool {
    let stem = |d: &Difference| d.field.split('[').next().unwrap_or_default().to_owned();
    let (change, cause) = (stem(change), stem(cause));
    change.starts_with(&cause) || cause.starts_with(&change)
}

/// Says in words what [`LATEST_MINOR`] stands for.
fn name_latest(difference: &mut Difference) {
    for value in [&mut difference.old, &mut difference.new] {
        if value
            .as_str()
            .is_some_and(|text| text.starts_with(LATEST_MINOR))
        {
            *value = "(latest)".into();
        }
    }
}
