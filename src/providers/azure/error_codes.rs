//! Gardener's error codes for the messages of Azure.
//!
//! Go also matches `notFound`, `Conflict`, `Unauthorized` and `InternalServerError`, which occur in
//! transient errors, and `OperationNotAllowed`, which Azure says of quotas and of throttling too.

use crate::api::ErrorCode;
use crate::delegate::ErrorWords;

pub(super) const WORDS: ErrorWords = ErrorWords {
    passing: &[
        (
            ErrorCode::RateLimitsExceeded,
            &[
                "TooManyRequests",
                "Too many requests",
                "Throttl",
                "RequestLimitExceeded",
            ],
        ),
        (
            ErrorCode::RetryableConfigurationProblem,
            &[
                "OverconstrainedZonalAllocationRequest",
                "OverconstrainedAllocationRequest",
                "requires zero voluntary evictions",
                "The requested configuration is currently not supported",
            ],
        ),
        (
            ErrorCode::ResourcesDepleted,
            &[
                "SkuNotAvailable",
                "AllocationFailed",
                "not available in the current hardware cluster",
                "out of stock",
            ],
        ),
        (
            ErrorCode::RetryableDependencies,
            // The second is an expired token of a workload identity, which gardenlet renews.
            &["RetryableError", "AADSTS700024"],
        ),
    ],
    lasting: &[
        (
            ErrorCode::Unauthenticated,
            &[
                "invalid_client",
                "unauthorized_client",
                // No such tenant.
                "AADSTS90002:",
                "InvalidAuthenticationTokenTenant",
                "InvalidSubscriptionId",
                "SubscriptionNotFound",
                "Credential authentication failed",
            ],
        ),
        (
            ErrorCode::Unauthorized,
            &[
                "AuthorizationFailed",
                "invalid_grant",
                "RequestDisallowedByPolicy",
                "Authorization Profile was not found",
                "no active subscriptions",
            ],
        ),
        (
            ErrorCode::QuotaExceeded,
            &[
                "exceeding approved",
                "exceeding quota limits",
                "QuotaExceeded",
                "Quota exceeded",
                "LimitExceeded",
            ],
        ),
        (
            ErrorCode::Dependencies,
            &[
                "ReadOnlyDisabledSubscription",
                "MissingSubscriptionRegistration",
                "MarketplacePurchaseEligibilityFailed",
                "InternalBillingError",
                "inactive billing state",
                "ScopeLocked",
                "SubnetIsFull",
            ],
        ),
        (
            ErrorCode::ConfigurationProblem,
            &[
                "InvalidParameter",
                "NetcfgInvalidSubnet",
                "ImageNotFound",
                "cannot boot Hypervisor Generation",
                "VMSizeIsNotPermittedToEnableAcceleratedNetworking",
            ],
        ),
    ],
};

#[cfg(test)]
mod tests {
    use super::ErrorCode::*;
    use super::WORDS;

    #[test]
    fn each_fault_gets_its_own_code_and_a_doubtful_one_none() {
        for (message, code) in [
            (
                "OperationNotAllowed: results in exceeding approved standardDSv5Family Cores quota",
                Some(QuotaExceeded),
            ),
            (
                "OperationNotAllowed: too many requests have been received",
                Some(RateLimitsExceeded),
            ),
            ("SubscriptionRequestsThrottled", Some(RateLimitsExceeded)),
            ("ZonalAllocationFailed", Some(ResourcesDepleted)),
            (
                "OverconstrainedZonalAllocationRequest",
                Some(RetryableConfigurationProblem),
            ),
            (
                "invalid_client: AADSTS7000215: Invalid client secret",
                Some(Unauthenticated),
            ),
            (
                "invalid_client: AADSTS700024: Client assertion is not within its valid time range",
                Some(RetryableDependencies),
            ),
            ("403 Forbidden: AuthorizationFailed", Some(Unauthorized)),
            ("ReadOnlyDisabledSubscription", Some(Dependencies)),
            ("PlatformImageNotFound", Some(ConfigurationProblem)),
            ("401 Unauthorized: ExpiredAuthenticationToken", None),
            ("code = [NotFound] message = [ResourceNotFound]", None),
            ("409 Conflict: OperationPreempted", None),
            ("500 Internal Server Error: InternalServerError", None),
        ] {
            assert_eq!(WORDS.classify(message), Vec::from_iter(code), "{message}");
        }
    }
}
