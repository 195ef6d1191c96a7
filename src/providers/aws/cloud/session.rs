//! Signed requests to the APIs of one region.
//!
//! Only the operator's environment can name another address, and it never supplies credentials.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::ErrorCode;
use crate::delegate::cloud::{Client, Reply, Request, Stop, Trust};
use crate::delegate::{Error, Input};
use crate::providers::aws::credentials::Proof;

/// The headers that signing adds.
const SIGNATURE: [&str; 3] = ["authorization", "x-amz-date", "x-amz-security-token"];
const UNAUTHENTICATED: [&str; 7] = [
    "AuthFailure",
    "ExpiredTokenException",
    "InvalidClientTokenId",
    "InvalidIdentityToken",
    "InvalidSignatureException",
    "SignatureDoesNotMatch",
    "UnrecognizedClientException",
];

#[derive(Clone, Copy)]
struct Service {
    /// In host names, signatures and the names of rights.
    name: &'static str,
    /// The variable that replaces its address.
    variable: &'static str,
}

const EC2: Service = Service {
    name: "ec2",
    variable: "AWS_ENDPOINT_URL_EC2",
};
const QUOTAS: Service = Service {
    name: "servicequotas",
    variable: "AWS_ENDPOINT_URL_SERVICE_QUOTAS",
};
const STS: Service = Service {
    name: "sts",
    variable: "AWS_ENDPOINT_URL_STS",
};

impl Service {
    fn url(self, region: &str) -> String {
        let set = |name| {
            std::env::var(name)
                .ok()
                .filter(|url| !url.trim().is_empty())
        };
        let domain = match region.split('-').next() {
            Some("cn") => "amazonaws.com.cn",
            Some("eusc") => "amazonaws.eu",
            _ => "amazonaws.com",
        };
        let url = set(self.variable).or_else(|| set("AWS_ENDPOINT_URL"));
        let url = url.unwrap_or_else(|| format!("https://{}.{region}.{domain}", self.name));
        format!("{}/", url.trim().trim_end_matches('/'))
    }
}

pub(super) struct Session<'a> {
    client: Client,
    pub(super) region: &'a str,
    credentials: Credentials,
}

impl<'a> Session<'a> {
    pub(super) async fn open(input: &'a Input) -> Result<Self, Stop> {
        let region = input.worker.spec.region.as_str();
        // It becomes part of a host's name.
        if !crate::net::is_dns_label(region, 63) {
            let error = Error::field("spec.region", "is not the name of a region");
            return Err(error.cure("write one such as eu-west-1").into());
        }
        let client = Client::new(Trust::System)?;
        let credentials = match Proof::of(input)? {
            Proof::Key { id, secret } => Credentials::new(id, secret, None, None, "Secret"),
            Proof::WebIdentity { role, token } => assume(&client, region, &role, &token).await?,
        };
        client.conceal(credentials.access_key_id());
        client.conceal(credentials.secret_access_key());
        client.conceal(credentials.session_token().unwrap_or_default());
        Ok(Self {
            client,
            region,
            credentials,
        })
    }

    /// Calls EC2. `None` if it refuses with a code that starts with `absent`.
    pub(super) async fn ec2<T: DeserializeOwned>(
        &self,
        action: &str,
        fields: &[(&str, &str)],
        absent: Option<&str>,
    ) -> Result<Option<T>, Stop> {
        let form = [&[("Action", action), ("Version", "2016-11-15")], fields].concat();
        let reply = self
            .send(EC2, action, &[], |request| request.form(&form))
            .await?;
        answer(&reply, (EC2, action), absent, xml)
    }

    /// Calls Service Quotas. `None` if it has no such quota.
    pub(super) async fn quotas(&self, action: &str, body: &Value) -> Result<Option<Value>, Stop> {
        let target = format!("ServiceQuotasV20190624.{action}");
        let json = |request: Request| request.body("application/x-amz-json-1.1", body.to_string());
        let reply = self
            .send(QUOTAS, action, &[("x-amz-target", &target)], json)
            .await?;
        answer(
            &reply,
            (QUOTAS, action),
            Some("NoSuchResource"),
            Reply::json,
        )
    }

    async fn send(
        &self,
        service: Service,
        action: &str,
        headers: &[(&'static str, &str)],
        with_body: impl FnOnce(Request) -> Request,
    ) -> Result<Reply, Stop> {
        let url = service.url(self.region);
        let mut request = with_body(Request::post(
            format!("call {}:{action}", service.name),
            &url,
        ));
        let identity = self.credentials.clone().into();
        let params = SigningParams::builder()
            .identity(&identity)
            .region(self.region)
            .name(service.name)
            .time(SystemTime::now())
            .settings(SigningSettings::default())
            .build();
        let body = SignableBody::Bytes(request.payload());
        let signable = SignableRequest::new("POST", &url, headers.iter().copied(), body).ok();
        // The signer needs a host, and does not say so.
        let signable = signable.filter(|_| url.contains("://"));
        let signed =
            (signable.zip(params.ok())).and_then(|(it, params)| sign(it, &params.into()).ok());
        let signed = signed.ok_or_else(|| {
            Error::new(format!("cannot sign a request to {}", service.name))
                .cure("check that AWS_ENDPOINT_URL, if it is set, is a URL")
        })?;
        for (name, value) in signed.output().headers().chain(headers.iter().copied()) {
            let mut known = SIGNATURE
                .into_iter()
                .chain(headers.iter().map(|(name, _)| *name));
            if let Some(name) = known.find(|known| *known == name) {
                request = request.header(name, value);
            }
        }
        self.client.send(request.repeatable()).await
    }
}

/// Trades the token of a workload identity for keys. That request is not signed.
async fn assume(
    client: &Client,
    region: &str,
    role: &str,
    token: &str,
) -> Result<Credentials, Stop> {
    #[derive(Deserialize)]
    struct Response {
        #[serde(rename = "AssumeRoleWithWebIdentityResult")]
        result: Assumed,
    }
    #[derive(Deserialize)]
    struct Assumed {
        #[serde(rename = "Credentials")]
        keys: Keys,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Keys {
        access_key_id: String,
        secret_access_key: String,
        session_token: String,
    }
    client.conceal(token);
    let request = Request::post("assume the role of the Worker's Secret", STS.url(region)).form(&[
        ("Action", "AssumeRoleWithWebIdentity"),
        ("Version", "2011-06-15"),
        ("RoleArn", role),
        ("RoleSessionName", "gardener-worker"),
        ("DurationSeconds", "900"),
        ("WebIdentityToken", token),
    ]);
    let reply = client.send(request.repeatable()).await?;
    if !reply.is_success() {
        let Fault { code, message } = Fault::of(&reply);
        return Err(refused(reply.error(&format!("{code}: {message}"))).into());
    }
    // A decoder's message may quote the keys.
    let response = xml::<Response>(&reply).map_err(|_| reply.error("the reply holds no keys"))?;
    let keys = response.result.keys;
    let token = Some(keys.session_token);
    Ok(Credentials::new(
        keys.access_key_id,
        keys.secret_access_key,
        token,
        None,
        "Secret",
    ))
}

fn answer<T>(
    reply: &Reply,
    (service, action): (Service, &str),
    absent: Option<&str>,
    decode: fn(&Reply) -> Result<T, Error>,
) -> Result<Option<T>, Stop> {
    if reply.is_success() {
        return Ok(Some(decode(reply)?));
    }
    let Fault { code, message } = Fault::of(reply);
    let error = reply.error(&format!("{code}: {message}"));
    Err(Stop::Failed(match code.as_str() {
        code if absent.is_some_and(|absent| code.starts_with(absent)) => return Ok(None),
        code if UNAUTHENTICATED.contains(&code) => refused(error),
        "UnauthorizedOperation" | "AccessDenied" | "AccessDeniedException" => Error::new(format!(
            "the credentials lack the right {}:{action}",
            service.name
        ))
        .cure("grant it to them")
        .with_code(ErrorCode::Unauthorized),
        _ => error,
    }))
}

fn refused(error: Error) -> Error {
    let cure = "correct the credentials in the Secret of spec.secretRef";
    error.cure(cure).with_code(ErrorCode::Unauthenticated)
}

fn xml<T: DeserializeOwned>(reply: &Reply) -> Result<T, Error> {
    quick_xml::de::from_reader(reply.bytes())
        .map_err(|error| reply.error(&format!("the reply is not what the API defines: {error}")))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Fault {
    #[serde(alias = "__type")]
    code: String,
    #[serde(alias = "message")]
    message: String,
}

impl Fault {
    /// EC2 nests it twice, STS once, and Service Quotas writes JSON.
    fn of(reply: &Reply) -> Self {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Nest {
            error: Option<Fault>,
            errors: Option<Box<Self>>,
        }
        let nested = xml::<Nest>(reply)
            .ok()
            .and_then(|nest| nest.error.or_else(|| nest.errors?.error));
        let mut fault = nested.or_else(|| reply.json().ok()).unwrap_or_default();
        fault.code = fault.code.rsplit('#').next().unwrap_or_default().into();
        fault
    }
}
