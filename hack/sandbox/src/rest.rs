//! The connection to the API server, and requests by path.

use std::path::Path;

use http::Method;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::Value;

use crate::{Error, Result};

pub(crate) async fn connect(kubeconfig: &Path) -> Result<kube::Client> {
    let kubeconfig = Kubeconfig::read_from(kubeconfig).map_err(Error::invalid)?;
    let mut config =
        kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default())
            .await
            .map_err(Error::invalid)?;
    // A proxy from the environment cannot reach our loopback.
    config.proxy_url = None;
    kube::Client::try_from(config).map_err(Error::invalid)
}

/// Sends `body` unless it is null. A patch is a JSON patch if it is an array, else a merge patch.
/// An answer that is not JSON comes back as a string.
pub(crate) async fn send(
    client: &kube::Client,
    method: Method,
    path: &str,
    body: &Value,
) -> Result<Value> {
    let content_type = match (&method, body) {
        (&Method::PATCH, Value::Array(_)) => "application/json-patch+json",
        (&Method::PATCH, _) => "application/merge-patch+json",
        _ => "application/json",
    };
    let bytes = if body.is_null() {
        Vec::new()
    } else {
        body.to_string().into_bytes()
    };
    let request = http::Request::builder()
        .method(&method)
        .uri(path)
        .header(http::header::CONTENT_TYPE, content_type)
        .body(bytes)
        .map_err(|error| Error::invalid(format!("{method} {path}: {error}")))?;
    let text = client
        .request_text(request)
        .await
        .map_err(Error::api(format!("{method} {path}")))?;
    Ok(serde_json::from_str(&text).unwrap_or(Value::String(text)))
}
