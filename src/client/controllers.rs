//! Finds the worker controllers that run in a seed, by the default names of their Leases.
//!
//! Nothing in Gardener keeps two of them from undoing each other's writes.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::connect::Client;
use super::error::Error;
use crate::api::Kind;
use crate::api::json::{items, text};

/// How recently a Lease must have been renewed to count as held. It allows for clock skew.
const FRESH: SignedDuration = SignedDuration::from_mins(2);

/// A Go extension that leads, and is not known to have its worker controller off.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "provider-{provider} runs in {namespace}, and nothing shows that its worker controller is off"
)]
pub(crate) struct GoController {
    provider: String,
    namespace: String,
    /// False if its Deployment cannot be read.
    pub(crate) certain: bool,
}

impl GoController {
    pub(crate) const CURE: &str = "set `disableControllers: [worker]` in its chart";
}

impl Client {
    /// The namespaces in which someone holds the Lease `name` now.
    pub(crate) async fn lease_holders(&self, name: &str) -> Result<Vec<String>, Error> {
        let leases: Vec<Value> = self.list_named(&Kind::LEASE, name).await?;
        let held = leases.iter().filter(|lease| {
            let renewed = text(&lease["spec"]["renewTime"]).and_then(|time| time.parse().ok());
            text(&lease["spec"]["holderIdentity"]).is_some()
                && renewed.is_some_and(|time| Timestamp::now().duration_since(time) < FRESH)
        });
        Ok(held
            .filter_map(|l| text(&l["metadata"]["namespace"]))
            .collect())
    }

    /// The Go extensions that may be serving the Workers of type `provider`.
    pub(crate) async fn go_controllers(&self, provider: &str) -> Result<Vec<GoController>, Error> {
        let (lease, mut found) = (format!("provider-{provider}-leader-election"), Vec::new());
        for namespace in self.lease_holders(&lease).await? {
            let deployments = self.list(&Kind::DEPLOYMENT, Some(&namespace), "").await;
            let is_off = |d: &Value| disables_worker(d) && !has_old_pods(d);
            if !deployments.iter().flatten().any(is_off) {
                found.push(GoController {
                    provider: provider.into(),
                    namespace,
                    certain: deployments.is_ok(),
                });
            }
        }
        Ok(found)
    }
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

/// Whether a pod of an earlier template may still run. That one would be the leader.
fn has_old_pods(deployment: &Value) -> bool {
    let status = &deployment["status"];
    let seen = status["observedGeneration"].as_i64();
    seen.is_some()
        && (seen < deployment["metadata"]["generation"].as_i64()
            || status["updatedReplicas"].as_i64() < status["replicas"].as_i64())
}
