//! A version as templates see it.

use semver::Version;

use super::{IntType, Object, Value};

/// The name of the Go type.
pub(in crate::chart::template) const VERSION: &str = "*semver.Version";

/// The object that the function `semver` returns.
pub(in crate::chart::template) fn version_object(version: &Version, original: &str) -> Value {
    let number = |number: u64| Value::Int(number.try_into().unwrap_or(i64::MAX), IntType::Uint64);
    let text = version.to_string();
    let fields = vec![
        ("Major", number(version.major)),
        ("Minor", number(version.minor)),
        ("Patch", number(version.patch)),
        ("Prerelease", version.pre.as_str().into()),
        ("Metadata", version.build.as_str().into()),
        ("Original", original.into()),
        ("String", text.as_str().into()),
    ];
    Object {
        type_name: VERSION,
        fields,
        json: text.as_str().into(),
        text,
    }
    .into()
}
