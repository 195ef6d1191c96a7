//! Asks the cloud whether a Worker's next roll can work.

use super::finding::{Finding, Topic};
use super::launches::launches;
use crate::api::ErrorCode;
use crate::delegate::{self, DelegateFactory, Doubt, Input, Registry};
use crate::machines::Observed;
use crate::ops::cloud::view;

/// Without what the seed has `observed`, the cloud's VMs stand for the machines that run.
pub(super) async fn check(
    registry: &Registry,
    input: &Input,
    observed: Option<&Observed>,
) -> Vec<Finding> {
    // The other checks report a provider that is missing.
    let Ok(factory) = registry.factory(&input.worker.spec.provider_type) else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    for doubt in doubts(factory, input, observed).await {
        let (Doubt::Fails(error) | Doubt::Unknown(error)) = &doubt;
        for mut finding in Finding::all(Topic::Cloud, error) {
            if matches!(doubt, Doubt::Unknown(_)) {
                finding.problem.insert_str(0, "unknown: ");
                finding = finding.into_warning();
            }
            let field = finding.field.as_deref().unwrap_or_default();
            let mut pools = input.worker.spec.pools.iter().enumerate();
            let pool = pools.find(|(index, _)| field.starts_with(&format!("spec.pools[{index}]")));
            finding.pool = pool.map(|(_, pool)| pool.name.clone());
            finding.worker = Some(format!(
                "{}/{}",
                input.worker.namespace(),
                input.worker.name()
            ));
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
    }
    findings
}

async fn doubts(
    factory: &dyn DelegateFactory,
    input: &Input,
    observed: Option<&Observed>,
) -> Vec<Doubt> {
    let cloud = match view(factory) {
        Ok(cloud) => cloud,
        Err(error) => return vec![Doubt::Unknown(error)],
    };
    let mut doubts = Vec::new();
    let vms = match cloud.vms(input).await.map_err(delegate::Error::from) {
        Ok(vms) => vms,
        Err(error) if error.codes().contains(&ErrorCode::Unauthorized) => {
            doubts.push(Doubt::Unknown(error.context("which VMs run")));
            Vec::new()
        }
        // The other calls would fail in the same way.
        Err(error) => return vec![Doubt::Fails(error)],
    };
    let launches = launches(factory, input, observed, &vms);
    if !launches.is_empty() {
        doubts.extend(cloud.check(input, &launches).await);
    }
    doubts
}
