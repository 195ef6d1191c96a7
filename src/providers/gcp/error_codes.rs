//! Gardener's error codes for the messages of Compute Engine.
//!
//! Of a failed operation, the driver passes on the message without its code, so both are listed.

use crate::api::ErrorCode::{
    self, ConfigurationProblem, Dependencies, QuotaExceeded, RateLimitsExceeded, ResourcesDepleted,
    RetryableConfigurationProblem, RetryableDependencies, Unauthenticated, Unauthorized,
};
use crate::delegate::ErrorWords;

pub(super) fn classify(message: &str) -> Vec<ErrorCode> {
    let mut codes = WORDS.classify(message);
    // Status 403 is also the answer to a full quota and to a disabled API.
    if codes.contains(&QuotaExceeded) || codes.contains(&Dependencies) {
        codes.retain(|code| *code != Unauthorized);
    }
    codes
}

const WORDS: ErrorWords = ErrorWords {
    passing: &[
        (
            RateLimitsExceeded,
            &[
                "rateLimitExceeded",
                "RATE_LIMIT_EXCEEDED",
                "Rate Limit Exceeded",
                "Operation rate exceeded",
                "Error 429",
                "Too many requests",
                "RequestLimitExceeded",
                "Throttling",
            ],
        ),
        (
            ResourcesDepleted,
            &[
                "RESOURCE_POOL_EXHAUSTED",
                "does not have enough resources available",
                "is currently unavailable in the",
                "out of stock",
            ],
        ),
        (
            RetryableConfigurationProblem,
            &["requires zero voluntary evictions"],
        ),
        (
            RetryableDependencies,
            &["resourceNotReady", "RetryableError"],
        ),
    ],
    lasting: &[
        (
            Unauthenticated,
            // Without a status, a token that cannot be fetched is a fault of the network.
            &[
                "cannot fetch token: 400",
                "cannot fetch token: 401",
                "invalid_client",
                "Error 401",
                "Authentication failed",
            ],
        ),
        (
            Unauthorized,
            &[
                "Error 403",
                "invalid_grant",
                "SERVICE_ACCOUNT_ACCESS_DENIED",
                "does not have access to service account",
            ],
        ),
        (
            QuotaExceeded,
            &[
                "Quota '",
                "QUOTA_EXCEEDED",
                "quotaExceeded",
                "Quota exceeded",
            ],
        ),
        (
            Dependencies,
            &[
                "accessNotConfigured",
                "Access Not Configured",
                "inactive billing state",
                "requires billing to be enabled",
                "IP_SPACE_EXHAUSTED",
                "IP space of",
            ],
        ),
        (
            ConfigurationProblem,
            &[
                "Invalid value for field",
                "violates constraint",
                "violated for project",
                "locate user-managed",
            ],
        ),
    ],
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fault_gets_its_own_code_and_a_doubtful_one_none() {
        let cases: [(&str, &[ErrorCode]); 15] = [
            (
                "googleapi: Error 403: Quota exceeded for quota metric 'Queries', rateLimitExceeded",
                &[RateLimitsExceeded],
            ),
            (
                "Quota 'N2_CPUS' exceeded.  Limit: 24.0 in region europe-west1.",
                &[QuotaExceeded],
            ),
            (
                "googleapi: Error 403: Quota 'SSD_TOTAL_GB' exceeded., quotaExceeded",
                &[QuotaExceeded],
            ),
            (
                "The zone 'projects/p/zones/z' does not have enough resources available",
                &[ResourcesDepleted],
            ),
            (
                "ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS",
                &[ResourcesDepleted],
            ),
            (
                "googleapi: Error 403: Required 'compute.instances.create' permission, forbidden",
                &[Unauthorized],
            ),
            (
                "googleapi: Error 403: Compute Engine API has not been used, accessNotConfigured",
                &[Dependencies],
            ),
            (
                r#"oauth2: cannot fetch token: 400 Bad Request {"error":"invalid_grant"}"#,
                &[Unauthenticated, Unauthorized],
            ),
            (
                "googleapi: Error 400: Invalid value for field 'resource.machineType'",
                &[ConfigurationProblem],
            ),
            (
                "Error 400: The resource 'subnetworks/s' is not ready, resourceNotReady",
                &[RetryableDependencies],
            ),
            ("oauth2: cannot fetch token: Post: i/o timeout", &[]),
            (
                "googleapi: Error 404: The resource was not found, notFound",
                &[],
            ),
            ("googleapi: Error 503: Internal error., internalError", &[]),
            ("failed to drain the node: Unauthorized", &[]),
            ("invalid character '<' looking for beginning of value", &[]),
        ];
        for (message, codes) in cases {
            assert_eq!(classify(message), codes, "{message}");
        }
    }
}
