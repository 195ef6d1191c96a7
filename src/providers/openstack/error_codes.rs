//! Gardener's error codes for the messages of Keystone, Nova, Neutron and Cinder.
//!
//! Go also matches `notFound`, `Conflict`, `Unauthorized` and `Invalid value`, which occur in
//! transient Kubernetes errors, and `invalid character`, which any proxy's error page causes.

use crate::api::ErrorCode;
use crate::delegate::ErrorWords;

pub(super) const WORDS: ErrorWords = ErrorWords {
    passing: &[
        (
            ErrorCode::RateLimitsExceeded,
            &["Too many requests", "rate-limited", "but got 429"],
        ),
        (
            ErrorCode::ResourcesDepleted,
            &["ResourceExhausted", "No valid host was found"],
        ),
        (
            ErrorCode::RetryableConfigurationProblem,
            &["requires zero voluntary evictions"],
        ),
        (
            ErrorCode::RetryableDependencies,
            &["RetryableError", "Internal Server Error"],
        ),
    ],
    lasting: &[
        (
            ErrorCode::Unauthenticated,
            &[
                "Authentication failed",
                "The request you have made requires authentication",
                "Could not find Application Credential",
            ],
        ),
        (
            ErrorCode::Unauthorized,
            &["PolicyNotAuthorized", "You are not authorized"],
        ),
        (
            ErrorCode::QuotaExceeded,
            &[
                "Quota exceeded",
                "exceeded for quota",
                "OverQuota",
                "LimitExceeded",
                "Maximum number of ports exceeded",
                "VolumeSizeExceedsAvailableQuota",
            ],
        ),
        (
            ErrorCode::Dependencies,
            &["No more IP addresses available", "No Router found"],
        ),
        (
            ErrorCode::ConfigurationProblem,
            &[
                "Policy doesn't allow",
                "Invalid input for field/attribute",
                "The requested availability zone is not available",
                "disk is too small for requested image",
                "Invalid key_name provided",
            ],
        ),
    ],
};
