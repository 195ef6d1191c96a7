//! Signs of a second worker controller. Nothing in Gardener keeps two from fighting over a Worker.

use serde_json::Value;

use super::finding::{Finding, Topic};
use crate::api::json::items;
use crate::api::names;
use crate::client::{self, Client, GoController};
use crate::plan::take_over::status_writers;

/// The controllers for Workers of `types` that hold a Lease now.
pub(super) async fn running(seed: &Client, types: &[&str]) -> Vec<Finding> {
    find(seed, types).await.unwrap_or_else(|error| {
        let error = error.explain().context("other controllers are unknown");
        let findings = Finding::all(Topic::Controllers, &error).into_iter();
        findings.map(Finding::into_warning).collect()
    })
}

async fn find(seed: &Client, types: &[&str]) -> Result<Vec<Finding>, client::Error> {
    let ours = seed.lease_holders(names::LEADER_LEASE).await?;
    let ours: Vec<String> = ours.into_iter().map(|(namespace, _)| namespace).collect();
    let mut findings = Vec::new();
    if ours.len() > 1 {
        findings.push(Finding::warning(
            Topic::Controllers,
            format!("gardener-worker leads in each of {}", ours.join(", ")),
            "keep one, or give each its own --provider or --namespace",
        ));
    }
    for provider in types {
        for other in seed.go_controllers(provider, &["shoot".into()]).await? {
            let cure = format!(
                "{}; until then gardener-worker leaves its Workers alone",
                GoController::CURE
            );
            let finding = Finding::error(Topic::Controllers, other.to_string(), cure);
            let certain = !ours.is_empty() && other.certain;
            findings.push(if certain {
                finding
            } else {
                finding.into_warning()
            });
        }
    }
    Ok(findings)
}

/// Whether someone else has reported the Worker's last operation, by the API server's record.
pub(super) fn writer(worker: &Value) -> Option<Finding> {
    let managed_fields = &worker["metadata"]["managedFields"];
    let mut writers = status_writers(managed_fields).into_iter();
    let manager = writers.find(|writer| *writer != names::FIELD_MANAGER)?;
    Some(
        if items(managed_fields).any(|entry| entry["manager"] == names::FIELD_MANAGER) {
            Finding::error(
                Topic::Controllers,
                format!("{manager} has reconciled it after gardener-worker did"),
                "stop one of the two: each undoes the other's writes",
            )
        } else {
            Finding::warning(
                Topic::Controllers,
                format!("{manager} reconciles it so far"),
                "see with `plan` that a take-over replaces no machine, then turn that controller off",
            )
        },
    )
}
