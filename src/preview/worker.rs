//! Plans an edit of a Worker.

use serde_json::Value;

use super::baseline::{Existing, Origin, Side};
use super::comparison::{Comparison, Edit};
use super::report::WorkerReport;
use crate::delegate::{DelegateFactory, Error, Input};
use crate::plan::Settings;
use crate::plan::status::{Written, with_fields};

pub(crate) fn worker(
    factory: &dyn DelegateFactory,
    settings: Settings,
    before: Option<Input>,
    existing: Existing,
    after: Input,
) -> Result<WorkerReport, Error> {
    compare(factory, settings, (before, after), existing, Edit::Worker)
}

pub(crate) fn worker_deletion(
    factory: &dyn DelegateFactory,
    settings: Settings,
    before: Input,
    existing: Existing,
) -> Result<WorkerReport, Error> {
    let mut after = before.clone();
    after.worker.spec.pools.clear();
    let sides = (Some(before), after);
    compare(factory, settings, sides, existing, Edit::Deletion)
}

fn compare(
    factory: &dyn DelegateFactory,
    settings: Settings,
    (mut before, mut after): (Option<Input>, Input),
    mut existing: Existing,
    edit: Edit,
) -> Result<WorkerReport, Error> {
    let assumed = existing.origin == Origin::Assumed;
    if let Some(before) = &before {
        after.tolerate_unknown_fields_as(before);
    }
    // A file may lack the status. An edit never changes it, so the IDs of one side hold for both.
    if assumed
        && let Some(before) = &mut before
        && let Some(status) = &after.worker.status.provider_status
    {
        fill_status(before, status);
    }
    let before = match before.map(|input| Side::former(factory, input, settings)) {
        Some(Err(error)) if assumed => {
            return Err(error.context("before the edit"));
        }
        before => before.and_then(Result::ok),
    };
    if assumed {
        existing.model(before.as_ref());
    }
    if let Some(before) = before.as_ref().filter(|_| existing.origin != Origin::Seed) {
        existing.complete(before);
        // The status has the IDs from the cloud, and images that the CloudProfile drops.
        let written = Written {
            zones: &Vec::from_iter(&before.desired.zones),
            complete: before.desired.invalid.is_empty(),
        };
        let status = written.provider_status(factory.provider_type(), &before.input.worker.status);
        fill_status(&mut after, &status);
    }
    if let Some((hooks, before)) = factory.dependencies().zip(before.as_ref()) {
        let foreseen = hooks.foresee(&before.input, &after)?.saved;
        let status = &mut after.worker.status.provider_status;
        if !foreseen.is_empty() {
            *status = Some(with_fields(
                factory.provider_type(),
                status.as_ref(),
                foreseen,
            ));
        }
    }
    let comparison = Comparison {
        factory,
        before: before.as_ref(),
        after: &Side::new(factory, after, settings)?,
        existing: &existing,
        edit,
        rejections: &[],
    };
    Ok(comparison.report())
}

/// Adds the fields that the input's `providerStatus` lacks.
fn fill_status(input: &mut Input, from: &Value) {
    let mut fields = from.as_object().cloned().unwrap_or_default();
    let status = &mut input.worker.status.provider_status;
    if let Some(Value::Object(own)) = status.take() {
        fields.extend(own);
    }
    *status = Some(fields.into());
}
