//! A RolloutPolicy, checked.

use std::collections::BTreeSet;
use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::Deserialize;
use serde_json::Value;

use crate::api::rollout::{PolicySpec, PolicyStatus};
use crate::api::{self, Labels, Meta, ObjectMeta, duration, names};
use crate::delegate::{Error, Limit, join};
use crate::text::counted;

const DEFAULT_DELAY: Duration = Duration::from_hours(2);

#[derive(Clone, Debug)]
pub(crate) struct Policy {
    pub(crate) metadata: ObjectMeta,
    pub(crate) rules: Rules,
    /// The budgets are measured against this. The controller keeps it current in memory.
    pub(crate) status: PolicyStatus,
}

/// What a policy asks for. An invalid one has an `error`, and selects every shoot.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Rules {
    pub(crate) error: Option<String>,
    selector: Selector,
    pub(crate) paused: bool,
    pub(super) zone_by_zone: bool,
    pub(super) max_rolling: Option<Limit>,
    pub(super) max_surge: Option<i32>,
    pub(super) max_delay: Duration,
    pub(super) halt_after: Option<i32>,
    pub(crate) accepted_images: BTreeSet<String>,
}

impl Policy {
    pub(crate) fn new(manifest: &Value) -> Self {
        let metadata: ObjectMeta = api::metadata(&manifest["metadata"]).unwrap_or_default();
        let rules = api::decode::<Option<PolicySpec>, _>(&manifest["spec"])
            .map_err(|error| format!("spec.{error}; correct that field"))
            .and_then(|spec| {
                Rules::new(spec.unwrap_or_default(), &metadata).map_err(|error| error.to_string())
            });
        Self {
            rules: rules.unwrap_or_else(|error| Rules {
                error: Some(error),
                ..Rules::default()
            }),
            status: PolicyStatus::deserialize(&manifest["status"]).unwrap_or_default(),
            metadata,
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.metadata.name()
    }

    /// Whether it applies to a Shoot with these labels.
    pub(crate) fn selects(&self, labels: &Labels) -> bool {
        self.rules.selector.matches(labels)
    }

    pub(crate) fn has_budget(&self) -> bool {
        self.rules.max_rolling.is_some() || self.rules.max_surge.is_some()
    }

    /// Whether its budget depends on how many shoots it selects.
    pub(crate) fn has_percentage(&self) -> bool {
        matches!(self.rules.max_rolling, Some(Limit::Percent(_)))
    }

    /// How many of its `selected` shoots may roll at once.
    pub(super) fn limit(&self, selected: i32) -> Option<i32> {
        Some(self.rules.max_rolling?.of(selected, false).max(1))
    }

    /// Its budget of shoots in words, if it has one.
    pub(super) fn shoots_text(&self) -> Option<String> {
        let shoots = match self.rules.max_rolling? {
            Limit::Machines(count) => counted(count, "shoot"),
            Limit::Percent(percent) => format!("{percent}% of its shoots"),
        };
        Some(format!(
            "RolloutPolicy {} lets {shoots} roll at once",
            self.name()
        ))
    }

    /// Its budget of extra machines in words, if it has one.
    pub(super) fn surge_text(&self) -> Option<String> {
        Some(format!(
            "RolloutPolicy {} allows {} at once for a cloud account and region",
            self.name(),
            counted(self.rules.max_surge?, "extra machine")
        ))
    }

    pub(crate) fn halted_images(&self) -> impl Iterator<Item = &str> {
        let halted = self.status.failed_images.iter().filter(|f| f.halted);
        halted.map(|failed| failed.image.as_str())
    }
}

impl Rules {
    fn new(spec: PolicySpec, metadata: &ObjectMeta) -> Result<Self, Error> {
        let too_low = |field: &str| {
            Error::field(format!("spec.{field}"), "is below 1")
                .cure("raise it, or leave it out; to stop all rolls, set spec.paused")
        };
        let positive = |field, number: Option<i32>| match number {
            Some(..=0) => Err(too_low(field)),
            number => Ok(number),
        };
        let max_rolling = spec.max_rolling_shoots.as_ref().map(|value| {
            match Limit::parse("spec.maxRollingShoots", value)? {
                Limit::Machines(0) | Limit::Percent(0) => Err(too_low("maxRollingShoots")),
                limit => Ok(limit),
            }
        });
        let max_delay = spec.max_delay.map_or(Ok(DEFAULT_DELAY), |text| {
            duration::parse(&text).ok_or_else(|| {
                Error::field("spec.maxDelay", format!("{text:?} is not a duration"))
                    .cure("write one such as 90m or 2h")
            })
        });
        let (selector, max_rolling, max_surge, max_delay, halt_after) = join((
            selector(spec.shoot_selector),
            max_rolling.transpose(),
            positive("maxSurgePerAccount", spec.max_surge_per_account),
            max_delay,
            positive("haltAfterFailedShoots", spec.halt_after_failed_shoots),
        ))?;
        Ok(Self {
            error: None,
            selector,
            paused: spec.paused,
            zone_by_zone: spec.zone_by_zone,
            max_rolling,
            max_surge,
            max_delay,
            halt_after,
            accepted_images: (metadata.listed(names::ACCEPT_IMAGES).map(Into::into)).collect(),
        })
    }
}

fn selector(selector: LabelSelector) -> Result<Selector, Error> {
    let invalid = |problem: String| {
        Error::field("spec.shootSelector.matchExpressions", problem)
            .cure("use In or NotIn with values, or Exists or DoesNotExist without")
    };
    for expression in selector.match_expressions.iter().flatten() {
        let has_values = expression.values.as_ref().is_some_and(|v| !v.is_empty());
        if has_values != matches!(expression.operator.as_str(), "In" | "NotIn") {
            let (key, operator) = (&expression.key, &expression.operator);
            let with = if has_values { "with" } else { "without" };
            return Err(invalid(format!("{key:?} has {operator:?} {with} values")));
        }
    }
    Selector::try_from(selector).map_err(|error| invalid(error.to_string()))
}
