//! The status of a Worker, which gardenlet waits on.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Labels;

/// What the extension reports. Conditions belong to others and are left alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-partial" = true))]
#[non_exhaustive]
pub struct WorkerStatus {
    /// The provider's `WorkerStatus`: the images in use, and what its hooks have saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider_status: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) last_operation: Option<LastOperation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) last_error: Option<LastError>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) observed_generation: Option<i64>,
    /// The machines, while the control plane moves to another seed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) state: Option<Value>,
    /// The node groups for the autoscaler.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) machine_deployments: Vec<Bounds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) machine_deployments_last_update_time: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) in_place_updates: Option<InPlaceUpdates>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LastOperation {
    #[serde(rename = "type")]
    pub(crate) operation: Operation,
    pub(crate) state: State,
    #[serde(default)]
    pub(crate) progress: i32,
    #[serde(default)]
    pub(crate) description: String,
    pub(crate) last_update_time: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Operation {
    Create,
    Delete,
    Migrate,
    Restore,
    // Gardener's later additions are operations of shoots; to a Worker they are a reconcile.
    #[serde(other)]
    Reconcile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum State {
    Processing,
    Succeeded,
    Error,
    Failed,
    Aborted,
    #[serde(other)]
    Pending,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct LastError {
    pub(crate) description: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) codes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) last_update_time: Option<Time>,
}

/// One MachineDeployment, as the autoscaler may size it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Bounds {
    pub(crate) name: String,
    pub(crate) minimum: i32,
    pub(crate) maximum: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) priority: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct InPlaceUpdates {
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub(crate) worker_pool_to_hash_map: Labels,
}

/// Tells a shoot's owner what kind of problem stands in the way.
///
/// Most codes make Gardener mark the shoot as failed and **stop retrying**. When in doubt, give none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ErrorCode {
    /// The cloud does not accept the credentials. Stops retries.
    Unauthenticated,
    /// The credentials lack a privilege. Stops retries.
    Unauthorized,
    /// A quota of the account is used up. Stops retries.
    QuotaExceeded,
    /// The cloud throttles requests.
    RateLimitsExceeded,
    /// Something in the account that only its owner can change is in the way. Stops retries.
    Dependencies,
    /// Something in the account is in the way for now.
    RetryableDependencies,
    /// The cloud has run out of this kind of machine for now.
    ResourcesDepleted,
    /// The shoot's configuration can never work. Stops retries.
    ConfigurationProblem,
    /// The shoot's configuration does not work for now.
    RetryableConfigurationProblem,
}

impl ErrorCode {
    /// Gardener's name of the code, such as `ERR_INFRA_QUOTA_EXCEEDED`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unauthenticated => "ERR_INFRA_UNAUTHENTICATED",
            Self::Unauthorized => "ERR_INFRA_UNAUTHORIZED",
            Self::QuotaExceeded => "ERR_INFRA_QUOTA_EXCEEDED",
            Self::RateLimitsExceeded => "ERR_INFRA_RATE_LIMITS_EXCEEDED",
            Self::Dependencies => "ERR_INFRA_DEPENDENCIES",
            Self::RetryableDependencies => "ERR_RETRYABLE_INFRA_DEPENDENCIES",
            Self::ResourcesDepleted => "ERR_INFRA_RESOURCES_DEPLETED",
            Self::ConfigurationProblem => "ERR_CONFIGURATION_PROBLEM",
            Self::RetryableConfigurationProblem => "ERR_RETRYABLE_CONFIGURATION_PROBLEM",
        }
    }
}
