//! Gets a token from Microsoft Entra, by the client credentials flow.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use crate::delegate::cloud::{Client, Request, Stop};
use crate::providers::azure::credentials::{Credentials, Proof};
use crate::sync::lock;

const JWT_BEARER: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

/// A token is not used so close to its end.
const MARGIN: Duration = Duration::from_mins(5);
const LONGEST_USE: Duration = Duration::from_hours(1);

/// The tokens that are still good, each with its end. The key is a digest of all that the sign-in
/// sent, so a shoot gets only a token that its own secret has earned.
#[derive(Default)]
pub(super) struct Tokens(Mutex<HashMap<[u8; 32], (String, Instant)>>);

pub(super) struct SignIn<'a> {
    pub(super) tokens: &'a Tokens,
    pub(super) authority: &'a str,
    pub(super) scope: &'a str,
    pub(super) credentials: Credentials,
}

#[derive(Deserialize)]
struct Grant {
    access_token: String,
    #[serde(default)]
    expires_in: Value,
}

impl SignIn<'_> {
    /// With `renew`, a token that was kept is not used.
    pub(super) async fn token(&self, client: &Client, renew: bool) -> Result<String, Stop> {
        let credentials = &self.credentials;
        let mut form = vec![
            ("grant_type", "client_credentials"),
            ("client_id", credentials.client.as_str()),
            ("scope", self.scope),
        ];
        let (field, proof) = match &credentials.proof {
            Proof::ClientSecret(secret) => ("client_secret", secret),
            Proof::Assertion(token) => {
                form.push(("client_assertion_type", JWT_BEARER));
                ("client_assertion", token)
            }
        };
        client.conceal(proof);
        form.push((field, proof));
        let url = format!(
            "{}/{}/oauth2/v2.0/token",
            self.authority, credentials.tenant
        );
        let key = Sha256::digest(json!([url, form]).to_string()).into();
        let kept = {
            let mut tokens = lock(&self.tokens.0);
            tokens.retain(|other, (_, end)| Instant::now() < *end && !(renew && *other == key));
            tokens.get(&key).cloned()
        };
        if let Some((token, _)) = kept {
            client.conceal(&token);
            return Ok(token);
        }
        let request = Request::post("sign in with the Secret of spec.secretRef", url);
        let reply = client.send(request.form(&form).repeatable()).await?;
        if !reply.is_success() {
            let body: Value = reply.json().unwrap_or_default();
            let words = ["error", "error_description"].map(|key| body[key].as_str());
            let words: Vec<&str> = words.into_iter().flatten().collect();
            return Err(reply.error(&words.join(": ")).into());
        }
        // A decoder's message may quote the token, which is not concealed yet.
        let grant = reply.json::<Grant>();
        let grant = grant.map_err(|_| reply.error("the reply holds no access_token"))?;
        client.conceal(&grant.access_token);
        let life = Duration::from_secs(grant.expires_in.as_u64().unwrap_or_default());
        let end = Instant::now() + life.saturating_sub(MARGIN).min(LONGEST_USE);
        lock(&self.tokens.0).insert(key, (grant.access_token.clone(), end));
        Ok(grant.access_token)
    }
}
