//! Whether MCM's driver can sign in with the Worker's Secret. No message quotes the Secret.

use serde_json::Value;

use crate::delegate::{Error, Input};

const KEY_FILE: &str = "serviceaccount.json";
/// The driver reads the first of these that exists.
const KEYS: [&str; 3] = ["serviceAccountJSON", KEY_FILE, "credentialsConfig"];

/// The fields that the driver allows in a key file. It needs the first three.
const KEY_FIELDS: [&str; 11] = [
    "project_id",
    "client_email",
    "private_key",
    "type",
    "private_key_id",
    "client_id",
    "auth_uri",
    "token_uri",
    "auth_provider_x509_cert_url",
    "client_x509_cert_url",
    "universe_domain",
];

/// The only values that the driver takes for a workload identity.
const FEDERATION: [(&str, &str); 3] = [
    ("token_url", "https://sts.googleapis.com/v1/token"),
    ("subject_token_type", "urn:ietf:params:oauth:token-type:jwt"),
    (
        "credential_source.file",
        "/var/run/secrets/gardener.cloud/workload-identity/token",
    ),
];
const IMPERSONATION: [&str; 2] = [
    "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/",
    ":generateAccessToken",
];

pub(super) fn check(input: &Input) -> Result<(), Error> {
    let present = KEYS.into_iter().find(|key| input.credential(key).is_ok());
    if present.is_none() && input.credential("config").is_ok() {
        let problem = "the Secret of a workload identity lacks the key \"credentialsConfig\"";
        return Err(Error::field("spec.secretRef", problem).cure(
            "keep the cloudprovider webhook of gardener-extension-provider-gcp on, which adds it",
        ));
    }
    let key = present.unwrap_or(KEY_FILE);
    let refuse = |problem: &str, cure: &str| {
        let problem = format!("key {key:?} of the Secret {problem}");
        Err(Error::field("spec.secretRef", problem).cure(cure))
    };
    // The parser's own message may quote the text.
    let Ok(file @ Value::Object(_)) = serde_json::from_slice(input.credential(key)?.expose())
    else {
        return refuse("is no JSON object", "put the key file there as it is");
    };
    match text(&file, "type") {
        "service_account" => key_file(&file, &refuse),
        "external_account" => {
            federation(&file, &refuse)?;
            if text(&file, "project_id").is_empty() {
                input.credential("projectID")?;
            }
            input.credential("token").map(drop)
        }
        _ => refuse(
            "has a type that the driver refuses",
            "use service_account or external_account",
        ),
    }
}

/// Makes the error for a problem of the key file and its cure.
type Refuse<'a> = &'a dyn Fn(&str, &str) -> Result<(), Error>;

fn key_file(file: &Value, refuse: Refuse<'_>) -> Result<(), Error> {
    let mut needed = KEY_FIELDS.iter().take(3);
    if let Some(field) = needed.find(|field| text(file, field).is_empty()) {
        return refuse(&format!("lacks {field}"), "use the whole key file");
    }
    let mut fields = file.as_object().into_iter().flatten();
    if !fields.all(|(name, value)| KEY_FIELDS.contains(&name.as_str()) && value.is_string()) {
        let cure = format!("keep only {}, all as text", KEY_FIELDS.join(", "));
        return refuse("has a field that the driver refuses", &cure);
    }
    Ok(())
}

fn federation(file: &Value, refuse: Refuse<'_>) -> Result<(), Error> {
    if text(file, "audience").is_empty() {
        let cure = "name the provider of the workload identity pool";
        return refuse("lacks audience", cure);
    }
    let wrong = |field: &str, right: &str| {
        let problem = format!("has a {field} that the driver refuses");
        refuse(&problem, &format!("write {right}"))
    };
    if let Some((field, only)) = FEDERATION.iter().find(|(f, only)| text(file, f) != *only) {
        return wrong(field, only);
    }
    let (field, [start, end]) = ("service_account_impersonation_url", IMPERSONATION);
    let url = text(file, field);
    if url.is_empty() || (url.starts_with(start) && url.ends_with(end)) {
        return Ok(());
    }
    wrong(field, &format!("{start}ADDRESS{end}"))
}

fn text<'a>(file: &'a Value, path: &str) -> &'a str {
    let value = path.split('.').fold(file, |value, key| &value[key]);
    value.as_str().unwrap_or_default().trim()
}
