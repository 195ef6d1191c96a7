//! Signs of a second worker controller. Nothing in Gardener keeps two from fighting over a Worker.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{Finding, Topic};
use crate::api::{Kind, names};
use crate::fleet::{items, text};
use crate::seed::Seed;

/// Leaders renew every few seconds. The rest allows for clocks that differ.
const FRESH: SignedDuration = SignedDuration::from_mins(2);

/// The controllers for Workers of `types` that hold a lease now.
pub(super) async fn running(seed: &Seed, types: &[&str], now: Timestamp) -> Vec<Finding> {
    let leases: Vec<Value> = match seed.list(&Kind::LEASE, None, "").await {
        Ok(leases) => leases,
        Err(error) => {
            let error = error.explain().context("other controllers are unknown");
            let findings = Finding::all(Topic::Controllers, &error).into_iter();
            return findings.map(Finding::into_warning).collect();
        }
    };
    let holders = |name: &str| -> Vec<String> {
        let held = leases.iter().filter(|lease| {
            let renewed = text(&lease["spec"]["renewTime"]).and_then(|time| time.parse().ok());
            lease["metadata"]["name"] == name
                && text(&lease["spec"]["holderIdentity"]).is_some()
                && renewed.is_some_and(|time| now.duration_since(time) < FRESH)
        });
        let namespaces = held.filter_map(|lease| text(&lease["metadata"]["namespace"]));
        namespaces.collect()
    };
    let ours = holders(names::LEADER_LEASE);
    let mut findings = Vec::new();
    if ours.len() > 1 {
        findings.push(Finding::warning(
            Topic::Controllers,
            format!("gardener-worker leads in each of {}", ours.join(", ")),
            "keep one, or give each its own --provider or --namespace",
        ));
    }
    for provider in types {
        for namespace in holders(&format!("provider-{provider}-leader-election")) {
            let deployments = seed.list(&Kind::DEPLOYMENT, Some(&namespace), "").await;
            if (deployments.iter().flatten()).any(disables_worker) {
                continue;
            }
            let finding = Finding::error(
                Topic::Controllers,
                format!(
                    "provider-{provider} runs in {namespace}, and nothing shows that its worker \
                     controller is off"
                ),
                "set `disableControllers: [worker]` in its chart before gardener-worker writes",
            );
            let certain = !ours.is_empty() && deployments.is_ok();
            findings.push(if certain {
                finding
            } else {
                finding.into_warning()
            });
        }
    }
    findings
}

fn disables_worker(deployment: &Value) -> bool {
    let containers = items(&deployment["spec"]["template"]["spec"]["containers"]);
    let words = containers.flat_map(|c| items(&c["command"]).chain(items(&c["args"])));
    let words = words.filter_map(Value::as_str);
    let words: Vec<&str> = words.flat_map(|word| word.splitn(2, '=')).collect();
    words.windows(2).any(|pair| {
        matches!(pair, ["--disable-controllers", list] if list.split(',').any(|c| c == "worker"))
    })
}

/// Whether someone else has reported the Worker's last operation, by the API server's record.
pub(super) fn writer(worker: &Value) -> Option<Finding> {
    let entries = || items(&worker["metadata"]["managedFields"]);
    let other = entries().find(|entry| {
        let operation = &entry["fieldsV1"]["f:status"]["f:lastOperation"];
        entry["manager"] != names::FIELD_MANAGER && operation.get("f:lastUpdateTime").is_some()
    })?;
    let manager = text(&other["manager"]).unwrap_or_default();
    Some(
        if entries().any(|entry| entry["manager"] == names::FIELD_MANAGER) {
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
