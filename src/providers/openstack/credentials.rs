//! Where and as whom to sign in, from the Worker's Secret and the CloudProfile.

use serde_json::{Value, json};

use crate::api::ErrorCode;
use crate::delegate::cloud::Trust;
use crate::delegate::{Error, Input};

const PASSWORD: &str = "password";
const APPLICATION_SECRET: &str = "applicationCredentialSecret";

/// What the hooks sign in with. It holds a secret, so it has no `Debug`.
pub(super) struct Credentials<'a> {
    pub(super) url: &'a str,
    pub(super) trust: Trust<'a>,
    /// The body of a request for a token.
    pub(super) auth: Value,
    pub(super) secret: &'a str,
}

impl<'a> Credentials<'a> {
    pub(super) fn of(input: &'a Input) -> Result<Self, Error> {
        let (auth, secret) = auth(input).map_err(|e| e.with_code(ErrorCode::Unauthenticated))?;
        let (profile, region) = (
            input.cluster.cloud_profile().config(),
            &input.worker.spec.region,
        );
        let regional = profile["keystoneURLs"].as_array().into_iter().flatten();
        let setting = |key: &str, general: &str| {
            let own = regional.clone().filter(|entry| entry["region"] == *region);
            let values = own.map(|entry| &entry[key]).chain([&profile[general]]);
            values.filter_map(Value::as_str).find_map(filled)
        };
        let listed = setting("url", "keystoneURL");
        let url = text(input, "authURL").ok().and_then(filled).or(listed);
        let url = url.ok_or_else(|| {
            Error::field(
                "the CloudProfile's providerConfig.keystoneURL",
                format!("is missing for region {region}, and the Secret has no authURL"),
            )
            .cure("add one")
        })?;
        // Gardener's webhook copies these into the Secret. They say nothing of another Keystone.
        let is_listed = Some(url) == listed;
        let insecure = text(input, "insecure").is_ok_and(|v| v.trim().eq_ignore_ascii_case("true"))
            || (is_listed && profile["keystoneForceInsecure"] == true);
        let authorities = text(input, "caCert").ok();
        let authorities = authorities.or(setting("caCert", "keystoneCACert").filter(|_| is_listed));
        let trust = match authorities {
            _ if insecure => Trust::Anyone,
            Some(pem) => Trust::Authorities(pem.as_bytes()),
            None => Trust::System,
        };
        Ok(Self {
            url,
            trust,
            auth,
            secret,
        })
    }
}

/// Whether MCM's driver can sign in. It reads the Secret alone, and also takes IDs for names.
pub(super) fn check(input: &Input) -> Result<(), Error> {
    for (name, id) in [("domainName", "domainID"), ("tenantName", "tenantID")] {
        text(input, id).or_else(|_| text(input, name))?;
    }
    identity(input, "")?;
    if input.credential("clientCert").is_ok() {
        input.credential("clientKey")?;
    }
    if text(input, "insecure").is_ok_and(|value| !matches!(value, "true" | "false")) {
        let problem = "key \"insecure\" of the Secret has a value that the driver refuses";
        let cure = "write true or false, in lower case and without a line break";
        return Err(Error::field("spec.secretRef", problem).cure(cure));
    }
    text(input, "authURL").map(drop)
}

fn auth(input: &Input) -> Result<(Value, &str), Error> {
    let (domain, tenant) = (text(input, "domainName")?, text(input, "tenantName")?);
    let (identity, secret) = identity(input, domain)?;
    let mut auth = json!({"identity": identity});
    // An application credential is bound to its project, and Keystone refuses a scope with it.
    if !identity[PASSWORD].is_null() {
        auth["scope"] = json!({"project": {"name": tenant, "domain": {"name": domain}}});
    }
    Ok((json!({"auth": auth}), secret))
}

fn identity<'a>(input: &'a Input, domain: &str) -> Result<(Value, &'a str), Error> {
    let user =
        || Ok::<_, Error>(json!({"name": text(input, "username")?, "domain": {"name": domain}}));
    let given = |key| input.credential(key).is_ok();
    let refuse =
        |problem: &str, cure: &str| Err(Error::field("spec.secretRef", problem).cure(cure));
    let (method, proof, secret) = match (given(PASSWORD), given(APPLICATION_SECRET)) {
        (true, true) => {
            return refuse(
                "the Secret has both password and applicationCredentialSecret",
                "keep one",
            );
        }
        (false, false) => {
            return refuse(
                "the Secret has neither password nor applicationCredentialSecret",
                "add one",
            );
        }
        (true, false) => {
            let (mut user, secret) = (user()?, text(input, PASSWORD)?);
            user[PASSWORD] = secret.into();
            (PASSWORD, json!({"user": user}), secret)
        }
        (false, true) => {
            let secret = text(input, APPLICATION_SECRET)?;
            let id = text(input, "applicationCredentialID");
            let proof = match (id, text(input, "applicationCredentialName")) {
                (Err(_), Ok(name)) => json!({"name": name, "user": user()?, "secret": secret}),
                (id, _) => json!({"id": id?, "secret": secret}),
            };
            ("application_credential", proof, secret)
        }
    };
    Ok((json!({"methods": [method], method: proof}), secret))
}

fn text<'a>(input: &'a Input, key: &str) -> Result<&'a str, Error> {
    str::from_utf8(input.credential(key)?.expose()).map_err(|_| {
        let problem = format!("key {key:?} of the Secret is not text");
        Error::field("spec.secretRef", problem).cure("encode it in base64 once")
    })
}

fn filled(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}
