//! Holds a pool whose machines would be replaced for a field that their successors would not get.
//!
//! Some hashes cover the text of a `providerConfig`, and so also a field that the provider does not
//! know.

use crate::plan::disruption::Disruption;
use crate::plan::hold::{Guard, Hold};
use crate::plan::situation::{Intent, Situation};

pub(super) fn check(disruptions: &[Disruption], situation: &Situation) -> Vec<Hold> {
    let Intent::Reconcile(reconcile) = situation.intent else {
        return Vec::new();
    };
    let hold = |(pool, field): &(String, String)| {
        let own = disruptions
            .iter()
            .filter(|d| d.count > 0 && d.pool.as_ref() == Some(pool));
        own.flat_map(|d| &d.causes)
            .filter_map(|cause| cause.field.strip_prefix(field.as_str()))
            .find(|rest| rest.is_empty() || rest.starts_with(['.', '[']))?;
        let reason = format!(
            "{field} would replace its machines, but the provider does not know that field"
        );
        let way_out = "correct or remove the field, or upgrade to a release that knows it";
        Some(Hold::new(Guard::UnknownField, reason, way_out).of_pool(pool))
    };
    reconcile
        .desired
        .unknown_fields
        .iter()
        .filter_map(hold)
        .collect()
}
