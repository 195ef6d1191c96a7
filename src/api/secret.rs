//! Secrets, in types that cannot be printed by accident.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use base64::Engine;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Uses SIMD where there is some, because each pass decodes the user data once for every zone.
fn base64() -> impl Engine {
    cfg_select! {
        any(target_arch = "x86_64", target_arch = "aarch64") => {
            base64::engine::Simd::standard(base64::engine::general_purpose::PAD)
        }
        _ => { base64::prelude::BASE64_STANDARD }
    }
}

/// The content of a Secret, by key.
pub type SecretData = BTreeMap<String, SecretBytes>;

/// Bytes that are base64 in JSON and hidden from `Debug`. Clones share them.
#[derive(Clone, Default, PartialEq, Eq, schemars::JsonSchema)]
#[schemars(extend("format" = "byte"))]
pub struct SecretBytes(#[schemars(with = "String")] Arc<Vec<u8>>);

impl SecretBytes {
    /// The bytes themselves. Keep them out of errors and logs.
    pub fn expose(&self) -> &[u8] {
        &self.0
    }
}

impl From<Vec<u8>> for SecretBytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }
}

impl fmt::Debug for SecretBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{} bytes>", self.0.len())
    }
}

impl Serialize for SecretBytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&base64().encode(self.expose()))
    }
}

impl<'de> Deserialize<'de> for SecretBytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text: String = super::nullable(deserializer)?;
        let decoded = base64().decode(&text);
        // Go's decoder skips line breaks, which `base64` puts in by default.
        decoded
            .or_else(|_| base64().decode(text.replace(['\n', '\r'], "")))
            .map(Self::from)
            .map_err(|_| serde::de::Error::custom("not base64; encode the value with `base64`"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Secret {
    #[serde(deserialize_with = "super::metadata")]
    pub(crate) metadata: ObjectMeta,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub(crate) type_: Option<String>,
    #[serde(deserialize_with = "super::nullable")]
    pub(crate) data: SecretData,
}
