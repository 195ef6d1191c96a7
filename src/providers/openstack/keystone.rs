//! Signing in with Keystone's API v3.

use serde::Deserialize;
use serde_json::Value;

use super::credentials::Credentials;
use crate::api::ErrorCode;
use crate::delegate::Error;
use crate::delegate::cloud::{Client, Reply, Request, Stop};

/// Holds a secret, so it has no `Debug`.
pub(super) struct Session {
    pub(super) token: String,
    /// Nova's address in the region, without a slash at the end.
    pub(super) compute: String,
}

#[derive(Deserialize)]
struct Issued {
    token: Token,
}

#[derive(Deserialize)]
struct Token {
    #[serde(default)]
    catalog: Vec<Service>,
}

#[derive(Deserialize)]
struct Service {
    #[serde(rename = "type")]
    type_: Option<String>,
    #[serde(default)]
    endpoints: Vec<Endpoint>,
}

#[derive(Deserialize)]
struct Endpoint {
    interface: String,
    region: Option<String>,
    region_id: Option<String>,
    url: String,
}

pub(super) async fn sign_in(
    client: &Client,
    credentials: &Credentials<'_>,
    region: &str,
) -> Result<Session, Stop> {
    client.conceal(credentials.secret);
    let request = Request::post("sign in at Keystone", tokens_url(credentials.url)?);
    let reply = client
        .send(request.json(&credentials.auth).repeatable())
        .await?;
    if !reply.is_success() {
        let message = message(&reply);
        // An application credential that has been deleted gives 404, as a wrong address does.
        let refused = reply.status() == 401 || message.contains("Application Credential");
        let error = if refused {
            let cure = format!("{message} Correct the credentials in the Secret of spec.secretRef");
            reply.error(&cure).with_code(ErrorCode::Unauthenticated)
        } else {
            reply.error(&message)
        };
        return Err(error.into());
    }
    let token = reply.header("x-subject-token");
    let token = token.ok_or_else(|| {
        reply
            .error("the reply has no token")
            .cure("check Keystone's URL")
    })?;
    client.conceal(token);

    let catalog = reply.json::<Issued>()?.token.catalog.into_iter();
    let compute = catalog.filter(|service| service.type_.as_deref() == Some("compute"));
    let mut endpoints = compute.flat_map(|service| service.endpoints);
    let endpoint = endpoints.find(|e| {
        let regions = [e.region.as_deref(), e.region_id.as_deref()];
        e.interface == "public" && regions.contains(&Some(region))
    });
    let endpoint = endpoint.ok_or_else(|| {
        let problem = format!("Keystone's catalog has no public compute endpoint in {region:?}");
        Error::field("spec.region", problem)
            .cure("check the region, and that the project may use it")
    })?;
    Ok(Session {
        token: token.into(),
        compute: endpoint.url.trim_end_matches('/').into(),
    })
}

/// What a refusal says. Every service wraps it in one object, whose name varies: `error`,
/// `forbidden`, `itemNotFound`. Any other body is a proxy's, and is left out.
pub(super) fn message(reply: &Reply) -> String {
    let body: Value = reply.json().unwrap_or_default();
    let mut faults = body.as_object().into_iter().flat_map(|body| body.values());
    let message = faults.find_map(|fault| fault["message"].as_str());
    message.unwrap_or_default().into()
}

/// Builds the URL for tokens. Keystone's own link is not used: it could lead the password away.
fn tokens_url(url: &str) -> Result<String, Error> {
    let url = url.trim_end_matches('/');
    if url.ends_with("/v2.0") {
        return Err(
            Error::new("Keystone's URL ends in /v2.0, an API that Keystone no longer has")
                .cure("end it in /v3"),
        );
    }
    let base = url.strip_suffix("/v3").unwrap_or(url);
    Ok(format!("{base}/v3/auth/tokens"))
}
