//! Gardener's error codes for the messages of EC2.
//!
//! Go also matches `notFound`, `Conflict`, `Unauthorized` and `Invalid value`, which occur in
//! transient errors of the Kubernetes API and in the driver's own status codes.

use crate::api::ErrorCode;
use crate::delegate::ErrorWords;

pub(super) const WORDS: ErrorWords = ErrorWords {
    passing: PASSING,
    lasting: LASTING,
};

const PASSING: &[(ErrorCode, &[&str])] = &[
    (
        ErrorCode::RateLimitsExceeded,
        &[
            "RequestLimitExceeded",
            "RateLimitExceeded",
            "Throttling",
            "Throttled",
            "Too many requests",
            "TooManyRequests",
            "Rate exceeded",
            // The SDK's own limit on retries, after the cloud has throttled it.
            "retry quota exceeded",
        ],
    ),
    (
        ErrorCode::ResourcesDepleted,
        &[
            "InsufficientInstanceCapacity",
            "InsufficientHostCapacity",
            "InsufficientReservedInstanceCapacity",
            "InsufficientVolumeCapacity",
            "InsufficientCapacity",
            "UnfulfillableCapacity",
            "not available in the current hardware cluster",
            "out of stock",
        ],
    ),
    (
        ErrorCode::RetryableConfigurationProblem,
        &[
            "The requested configuration is currently not supported",
            "requires zero voluntary evictions",
            // EC2 learns of a new profile some seconds after IAM has created it.
            "Invalid IAM Instance Profile",
        ],
    ),
    (ErrorCode::RetryableDependencies, &["RetryableError"]),
];

const LASTING: &[(ErrorCode, &[&str])] = &[
    (
        ErrorCode::Unauthenticated,
        &[
            "AuthFailure",
            "InvalidAccessKeyId",
            "InvalidSecretAccessKey",
        ],
    ),
    (
        ErrorCode::Unauthorized,
        &[
            "UnauthorizedOperation",
            "AccessDenied",
            "InvalidClientTokenId",
            "SignatureDoesNotMatch",
        ],
    ),
    (
        ErrorCode::QuotaExceeded,
        &[
            "LimitExceeded",
            "MaxSpotInstanceCountExceeded",
            "QuotaExceeded",
            "Quota exceeded",
        ],
    ),
    (
        ErrorCode::Dependencies,
        &[
            "PendingVerification",
            "OptInRequired",
            "DependencyViolation",
            "InsufficientFreeAddressesInSubnet",
            "InvalidCidrBlock",
        ],
    ),
    (
        ErrorCode::ConfigurationProblem,
        &[
            "not supported in your requested Availability Zone",
            "InvalidParameterValue",
            "InvalidParameterCombination",
            "InvalidBlockDeviceMapping",
            "InvalidSubnet",
            "InvalidAMIID",
            "InvalidGroup.NotFound",
            "InvalidKeyPair.NotFound",
            "InvalidSnapshot.NotFound",
        ],
    ),
];

#[cfg(test)]
mod tests {
    use super::ErrorCode::*;
    use super::WORDS;

    #[test]
    fn each_fault_gets_its_own_code_and_a_doubtful_one_none() {
        for (message, code) in [
            (
                "api error RequestLimitExceeded: Request limit exceeded.",
                Some(RateLimitsExceeded),
            ),
            (
                "AccessDenied: Throttling: Rate exceeded",
                Some(RateLimitsExceeded),
            ),
            (
                "failed to get rate limit token, retry quota exceeded",
                Some(RateLimitsExceeded),
            ),
            (
                "api error VcpuLimitExceeded: You have requested more vCPU",
                Some(QuotaExceeded),
            ),
            (
                "api error MaxSpotInstanceCountExceeded",
                Some(QuotaExceeded),
            ),
            (
                "code = [ResourceExhausted] InsufficientInstanceCapacity",
                Some(ResourcesDepleted),
            ),
            (
                "api error AuthFailure: AWS was not able to validate",
                Some(Unauthenticated),
            ),
            (
                "api error UnauthorizedOperation: You are not authorized",
                Some(Unauthorized),
            ),
            ("api error OptInRequired: accept terms", Some(Dependencies)),
            (
                "InvalidAMIID.NotFound: The image id does not exist",
                Some(ConfigurationProblem),
            ),
            (
                "InvalidParameterValue: Invalid IAM Instance Profile name",
                Some(RetryableConfigurationProblem),
            ),
            (
                "InvalidInstanceID.NotFound: The instance ID does not exist",
                None,
            ),
            (
                "machine codes error: code = [NotFound] message = [no instance]",
                None,
            ),
            ("Operation cannot be fulfilled on nodes: Conflict", None),
            ("failed to drain the node: Unauthorized", None),
            ("internal server error", None),
            ("", None),
        ] {
            assert_eq!(WORDS.classify(message), Vec::from_iter(code), "{message}");
        }
    }
}
