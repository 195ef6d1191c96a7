//! A machine's drain: what blocks it, and when MCM stops waiting.

use std::sync::LazyLock;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::nodes::Pod;
use super::states::MachineState;
use crate::api::machine::Machine;
use crate::api::{Meta, ObjectMeta};
use crate::text::counted;

/// MCM ends each message of a deletion with its next step. These come after the drain.
const LATER_STEPS: [&str; 4] = [
    "Delete Volume Attachments",
    "Initiate VM deletion",
    "Initiate node object deletion",
    "Initiate machine object finalizer removal",
];
const NEVER_ALLOWS: &str = "allows no eviction although all its pods are healthy";

/// The one case in which MCM names a budget. It waits for any other without a word.
static MISCONFIGURED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"pod "([^"]+)": pod disruption budget ([^/\s]+)/(\S+) is misconfigured"#).ok()
});

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Drain {
    /// From then on, MCM deletes the pods whatever their budgets say.
    pub(crate) forced_at: Option<Timestamp>,
    /// Without the shoot's kubeconfig, only those that MCM names.
    pub(crate) blockers: Vec<Blocker>,
}

/// A pod that does not leave its node.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Blocker {
    pub(crate) namespace: String,
    pub(crate) pod: String,
    /// Its PodDisruptionBudget. `None` for a pod that is evicted, and has yet to end.
    pub(crate) budget: Option<String>,
    pub(crate) reason: String,
    /// Waiting will not help.
    #[serde(skip)]
    pub(crate) lasting: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct DisruptionBudget {
    metadata: ObjectMeta,
    spec: BudgetSpec,
    status: BudgetStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct BudgetSpec {
    selector: Option<LabelSelector>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BudgetStatus {
    disruptions_allowed: i32,
    current_healthy: i32,
    desired_healthy: i32,
    expected_pods: i32,
    disrupted_pods: Value,
}

impl Drain {
    /// The drain of a machine that is being deleted, until MCM goes on to its VM.
    pub(super) fn of(machine: &Machine, state: &MachineState) -> Option<Self> {
        let said = &machine.status.last_operation.description;
        let is_past = LATER_STEPS.iter().any(|step| said.contains(step))
            || state.failure.is_some() && !said.starts_with("Drain failed");
        if !state.deleting || machine.node().is_none() || is_past {
            return None;
        }
        let named = MISCONFIGURED.iter().flat_map(|r| r.captures_iter(said));
        let blockers = named.map(|found| {
            let (_, [pod, namespace, budget]) = found.extract();
            Blocker {
                namespace: namespace.into(),
                pod: pod.into(),
                budget: Some(budget.into()),
                reason: NEVER_ALLOWS.into(),
                lasting: true,
            }
        });
        Some(Self {
            forced_at: state.step.as_ref().and_then(|step| step.deadline()),
            blockers: blockers.collect(),
        })
    }

    /// Replaces what MCM has said by what the `pods` on the node and the shoot's `budgets` show.
    pub(super) fn look_at(&mut self, pods: &[Pod], budgets: &[DisruptionBudget]) {
        let evicted = pods.iter().filter(|pod| pod.is_drained());
        self.blockers = evicted.filter_map(|pod| blocker(pod, budgets)).collect();
    }
}

fn blocker(pod: &Pod, budgets: &[DisruptionBudget]) -> Option<Blocker> {
    let metadata = &pod.metadata;
    let own: Vec<&DisruptionBudget> = budgets.iter().filter(|b| b.selects(metadata)).collect();
    let (budget, reason, lasting) = match own[..] {
        _ if metadata.is_deleting() => {
            let finalizers = metadata.finalizers.as_deref().unwrap_or_default();
            let reason = match finalizers {
                [] => "is terminating".into(),
                all => format!("is terminating, with the finalizers {}", all.join(", ")),
            };
            (None, reason, false)
        }
        [first, second, ..] => {
            let other = second.metadata.name();
            let reason = format!("overlaps with {other}, and then Kubernetes evicts nothing");
            (Some(first), reason, true)
        }
        [one] if one.status.disruptions_allowed > 0 => return None,
        [one] if one.status.never_allows() => (Some(one), NEVER_ALLOWS.into(), true),
        [one] => {
            let (has, needs) = (one.status.current_healthy, one.status.desired_healthy);
            let reason = format!("must keep {}, and has {has}", counted(needs, "healthy pod"));
            (Some(one), reason, false)
        }
        [] => return None,
    };
    Some(Blocker {
        namespace: metadata.namespace().into(),
        pod: metadata.name().into(),
        budget: budget.map(|budget| budget.metadata.name().into()),
        reason,
        lasting,
    })
}

impl DisruptionBudget {
    fn selects(&self, pod: &ObjectMeta) -> bool {
        let selector = self.spec.selector.clone().map(Selector::try_from);
        let labels = pod.labels.clone().unwrap_or_default();
        self.metadata.namespace == pod.namespace
            && selector.is_some_and(|selector| selector.is_ok_and(|s| s.matches(&labels)))
    }
}

impl BudgetStatus {
    fn never_allows(&self) -> bool {
        let evicting = (self.disrupted_pods.as_object()).is_some_and(|pods| !pods.is_empty());
        self.expected_pods > 0 && self.current_healthy >= self.expected_pods && !evicting
    }
}

impl std::fmt::Display for Blocker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "pod {}/{}", self.namespace, self.pod)?;
        if let Some(budget) = &self.budget {
            write!(f, ", whose PodDisruptionBudget {budget}")?;
        }
        write!(f, " {}", self.reason)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn mcm_says_which_step_it_is_at() {
        let blocked = "Drain failed due to - [error while evicting pod \"db-0\": pod disruption \
                       budget shop/db is misconfigured and requires zero voluntary evictions]. \
                       Will retry in next sync. Initiate node drain";
        for (said, state, blockers) in [
            ("Initiate node drain", "Processing", Some(0)),
            (blocked, "Failed", Some(1)),
            ("Drain successful. Initiate VM deletion", "Processing", None),
            ("VM deletion failed due to - denied", "Failed", None),
        ] {
            let machine: Machine = serde_json::from_value(json!({
                "metadata": {"labels": {"node": "n"}, "deletionTimestamp": "2027-01-01T10:00:00Z"},
                "spec": {"drainTimeout": "45m"},
                "status": {"lastOperation": {"description": said, "state": state}},
            }))
            .unwrap();
            let drain = Drain::of(&machine, &(&machine).into());
            assert_eq!(drain.as_ref().map(|d| d.blockers.len()), blockers, "{said}");
            for drain in drain.iter().filter(|_| said == blocked) {
                assert_eq!(drain.forced_at, "2027-01-01T10:45:00Z".parse().ok());
                let text = drain.blockers[0].to_string();
                assert!(text.starts_with("pod shop/db-0, whose PodDisruptionBudget db allows no"));
            }
        }
    }

    #[test]
    fn a_pod_blocks_only_under_a_budget_that_is_used_up() {
        let budget = |namespace: &str, app: &str, [allowed, healthy, expected]: [i32; 3]| {
            json!({
                "metadata": {"namespace": namespace, "name": app},
                "spec": {"selector": {"matchLabels": {"app": app}}},
                "status": {"disruptionsAllowed": allowed, "currentHealthy": healthy, "expectedPods": expected},
            })
        };
        let pod = json!({"metadata": {"namespace": "a", "name": "p", "labels": {"app": "db"}}});
        let pod: Pod = serde_json::from_value(pod).unwrap();
        let free = budget("a", "db", [1, 3, 3]);
        for (budgets, lasting) in [
            (json!([free]), None),
            (json!([budget("b", "db", [0, 3, 3])]), None),
            (json!([budget("a", "web", [0, 3, 3])]), None),
            (json!([{"metadata": {"namespace": "a"}}]), None),
            (json!([budget("a", "db", [0, 2, 3])]), Some(false)),
            (json!([budget("a", "db", [0, 3, 3])]), Some(true)),
            (json!([free, free]), Some(true)),
        ] {
            let typed: Vec<_> = serde_json::from_value(budgets.clone()).unwrap();
            assert_eq!(
                blocker(&pod, &typed).map(|b| b.lasting),
                lasting,
                "{budgets}"
            );
        }
    }
}
