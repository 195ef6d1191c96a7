//! Gets a token from Microsoft Entra, by the client credentials flow.

use serde::Deserialize;
use serde_json::Value;

use crate::delegate::cloud::{Client, Request, Stop};
use crate::providers::azure::credentials::{Credentials, Proof};

const JWT_BEARER: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

pub(super) struct SignIn<'a> {
    pub(super) authority: &'a str,
    pub(super) scope: &'a str,
    pub(super) credentials: Credentials,
}

#[derive(Deserialize)]
struct Grant {
    access_token: String,
}

impl SignIn<'_> {
    pub(super) async fn token(&self, client: &Client) -> Result<String, Stop> {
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
        let request = Request::post("sign in with the Secret of spec.secretRef", url);
        let reply = client.send(request.form(&form)).await?;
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
        Ok(grant.access_token)
    }
}
