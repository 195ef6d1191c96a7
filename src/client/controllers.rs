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
    /// The namespace and the identity of everyone who holds a Lease of this `name` now.
    pub(crate) async fn lease_holders(&self, name: &str) -> Result<Vec<(String, String)>, Error> {
        let leases: Vec<Value> = self.list_where(&Kind::LEASE, "metadata.name", name).await?;
        let holder = |lease: &Value| {
            let renewed = text(&lease["spec"]["renewTime"])?.parse().ok()?;
            let holder =
                text(&lease["metadata"]["namespace"]).zip(text(&lease["spec"]["holderIdentity"]));
            holder.filter(|_| Timestamp::now().duration_since(renewed) < FRESH)
        };
        Ok(leases.iter().filter_map(holder).collect())
    }

    /// The Go extensions that may be serving the Workers of type `provider` and of one of `classes`.
    pub(crate) async fn go_controllers(
        &self,
        provider: &str,
        classes: &[String],
    ) -> Result<Vec<GoController>, Error> {
        let (lease, mut found) = (format!("provider-{provider}-leader-election"), Vec::new());
        for (namespace, identity) in self.lease_holders(&lease).await? {
            let pods = self.list(&Kind::POD, Some(&namespace), "").await;
            let deployments = self.list(&Kind::DEPLOYMENT, Some(&namespace), "").await;
            let pod_name = identity.split('_').next().unwrap_or_default();
            let leader = named(pods.as_deref().unwrap_or_default(), pod_name);
            let certain = leader.is_some() || deployments.is_ok();
            let deployments = deployments.unwrap_or_default();
            let is_off = |deployment: &Value| {
                ignores_workers(&deployment["spec"]["template"]["spec"], classes)
            };
            let off = match leader {
                // During a rollout, the pod that leads now and the one that will must both be off.
                Some(pod) => {
                    let owner = pod_name.rsplitn(3, '-').last().unwrap_or_default();
                    ignores_workers(&pod["spec"], classes)
                        && named(&deployments, owner).is_none_or(is_off)
                }
                None => deployments.iter().any(is_off),
            };
            if !off {
                found.push(GoController {
                    provider: provider.into(),
                    namespace,
                    certain,
                });
            }
        }
        Ok(found)
    }
}

fn named<'a>(objects: &'a [Value], name: &str) -> Option<&'a Value> {
    objects
        .iter()
        .find(|object| object["metadata"]["name"] == name)
}

/// Whether the flags in a pod's spec turn the worker controller off, or give it other classes.
/// gardener-operator runs a second copy of each provider like that, for the garden.
fn ignores_workers(pod: &Value, classes: &[String]) -> bool {
    let words =
        items(&pod["containers"]).flat_map(|c| items(&c["command"]).chain(items(&c["args"])));
    let words = words.filter_map(Value::as_str);
    let words: Vec<&str> = words.flat_map(|word| word.splitn(2, '=')).collect();
    let values = |flags: &[&str]| -> Vec<&str> {
        let given = words.windows(2).filter(|pair| flags.contains(&pair[0]));
        given
            .flat_map(|pair| pair[1].split(','))
            .filter(|value| !value.is_empty())
            .collect()
    };
    let (enabled, theirs) = (
        values(&["--controllers"]),
        values(&["--extension-class", "--extension-classes"]),
    );
    values(&["--disable-controllers"]).contains(&"worker")
        || !(enabled.is_empty() || enabled.contains(&"worker"))
        || !(theirs.is_empty() || classes.iter().any(|ours| theirs.contains(&ours.as_str())))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn only_flags_that_exclude_our_workers_turn_a_controller_off() {
        for (flags, off) in [
            ("", false),
            ("--disable-controllers=", false),
            ("--disable-controllers=bastion,worker", true),
            ("--disable-controllers worker", true),
            ("--disable-webhooks=worker", false),
            ("--controllers=backupbucket,dnsrecord", true),
            ("--controllers=dnsrecord --controllers=worker", false),
            ("--extension-classes=garden", true),
            ("--extension-classes=seed,shoot", false),
        ] {
            let pod = json!({"containers": [{"args": flags.split(' ').collect::<Vec<_>>()}]});
            assert_eq!(
                super::ignores_workers(&pod, &["shoot".into()]),
                off,
                "{flags}"
            );
        }
    }
}
