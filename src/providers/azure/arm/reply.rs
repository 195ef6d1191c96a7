//! What a reply of Azure means.

use std::time::Duration;

use serde_json::Value;

use crate::api::ErrorCode;
use crate::delegate::Error;
use crate::delegate::cloud::Reply;

/// Between two looks at an operation, unless Azure names a time.
pub(crate) const PAUSE: Duration = Duration::from_secs(5);

/// Whether Azure itself says 404. One without its error body is a proxy's, and proves nothing.
pub(super) fn is_absent(reply: &Reply) -> bool {
    let coded = |body: Value| body["error"]["code"].is_string();
    reply.status() == 404 && reply.json().is_ok_and(coded)
}

pub(super) fn refusal(reply: &Reply) -> Error {
    let body: Value = reply.json().unwrap_or_default();
    let error = &body["error"];
    let details = error["details"].as_array().into_iter().flatten();
    let errors = [error].into_iter().chain(details);
    let words = errors.flat_map(|error| [&error["code"], &error["message"]]);
    let words: Vec<&str> = words.filter_map(Value::as_str).collect();
    let refusal = reply.error(&words.join(": "));
    if error["code"] == "AuthorizationFailed" {
        return refusal.with_code(ErrorCode::Unauthorized);
    }
    refusal
}

pub(super) fn pause(reply: &Reply) -> Duration {
    let seconds = reply
        .header("retry-after")
        .and_then(|text| text.parse::<u64>().ok());
    seconds.map_or(PAUSE, |seconds| Duration::from_secs(seconds.clamp(1, 600)))
}
