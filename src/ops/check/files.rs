//! Checks the Workers of some files.

use jiff::Timestamp;
use serde_json::Value;

use super::finding::{Finding, Topic};
use super::worker::worker;
use crate::api::Kind;
use crate::delegate::Registry;
use crate::manifests::{Error, Manifests};

/// Returns the number of Workers, and their findings.
pub(crate) fn files(
    registry: &Registry,
    manifests: &Manifests,
) -> Result<(usize, Vec<Finding>), Error> {
    let workers = manifests.workers()?;
    let mut findings = Vec::new();
    for manifest in &workers {
        let cluster = manifests.get(&Kind::CLUSTER, "", manifest.namespace());
        let cluster = cluster.map_or(&Value::Null, |cluster| &cluster.value);
        match manifests.input(manifest) {
            Ok(input) => {
                for mut finding in worker(registry, &input, cluster, Timestamp::now()) {
                    finding.place =
                        Some(manifest.place(finding.field.as_deref().unwrap_or_default()));
                    findings.push(finding);
                }
            }
            // These name their file, line and object themselves.
            Err(error) => findings.extend(Finding::all(Topic::Spec, &error.into_findings())),
        }
    }
    Ok((workers.len(), findings))
}
