//! Whether MCM's driver can sign in with the Worker's Secret. No message quotes the Secret.

use serde_json::{Map, Value};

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

/// A problem of the key file, and its cure.
type Refusal = (String, String);

pub(super) fn check(input: &Input) -> Result<(), Error> {
    let present = KEYS.into_iter().find(|key| input.credential(key).is_ok());
    if present.is_none() && input.credential("config").is_ok() {
        return Err(Error::field(
            "spec.secretRef",
            "the Secret of a workload identity lacks the key \"credentialsConfig\"",
        )
        .cure(
            "keep the cloudprovider webhook of gardener-extension-provider-gcp on, which adds it",
        ));
    }
    let key = present.unwrap_or(KEY_FILE);
    let refuse = |(problem, cure): Refusal| {
        Error::field(
            "spec.secretRef",
            format!("key {key:?} of the Secret {problem}"),
        )
        .cure(cure)
    };
    // The parser's own message may quote the text.
    let file: Map<String, Value> = serde_json::from_slice(input.credential(key)?.expose())
        .map_err(|_| {
            refuse((
                "is no JSON object".into(),
                "put the key file there as it is".into(),
            ))
        })?;
    let file = Value::Object(file);
    match text(&file, "type") {
        "service_account" => key_file(&file).map_err(refuse),
        "external_account" => {
            federation(&file).map_err(refuse)?;
            if text(&file, "project_id").is_empty() {
                input.credential("projectID")?;
            }
            input.credential("token").map(drop)
        }
        _ => Err(refuse((
            "has a type that the driver refuses".into(),
            "use service_account or external_account".into(),
        ))),
    }
}

fn key_file(file: &Value) -> Result<(), Refusal> {
    let mut needed = KEY_FIELDS.iter().take(3);
    if let Some(field) = needed.find(|field| text(file, field).is_empty()) {
        return Err((format!("lacks {field}"), "use the whole key file".into()));
    }
    let mut fields = file.as_object().into_iter().flatten();
    if !fields.all(|(name, value)| KEY_FIELDS.contains(&name.as_str()) && value.is_string()) {
        let allowed = KEY_FIELDS.join(", ");
        return Err((
            "has a field that the driver refuses".into(),
            format!("keep only {allowed}, all as text"),
        ));
    }
    Ok(())
}

fn federation(file: &Value) -> Result<(), Refusal> {
    if text(file, "audience").is_empty() {
        return Err((
            "lacks audience".into(),
            "name the provider of the workload identity pool".into(),
        ));
    }
    if let Some((field, only)) = FEDERATION.iter().find(|(f, only)| text(file, f) != *only) {
        return Err((
            format!("has a {field} that the driver refuses"),
            format!("write {only}"),
        ));
    }
    let (field, [start, end]) = ("service_account_impersonation_url", IMPERSONATION);
    let url = text(file, field);
    if url.is_empty() || (url.starts_with(start) && url.ends_with(end)) {
        return Ok(());
    }
    Err((
        format!("has a {field} that the driver refuses"),
        format!("write {start}ADDRESS{end}"),
    ))
}

fn text<'a>(file: &'a Value, path: &str) -> &'a str {
    let value = path.split('.').fold(file, |value, key| &value[key]);
    value.as_str().unwrap_or_default().trim()
}
