//! A request to a cloud, and the care that its address needs.

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::{HeaderValue, Method, Uri};
use http_body_util::Full;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::delegate::Error;

/// One request. Its `action`, such as `list the server groups`, follows "cannot" in errors, which
/// never show the address, a header or the body.
#[must_use]
pub struct Request {
    action: String,
    method: Method,
    url: String,
    headers: Vec<(&'static str, String)>,
    body: Option<(&'static str, String)>,
}

impl Request {
    fn new(method: Method, action: impl Into<String>, url: impl Into<String>) -> Self {
        Self {
            action: action.into(),
            method,
            url: url.into(),
            headers: Vec::new(),
            body: None,
        }
    }

    /// A `GET`.
    pub fn get(action: impl Into<String>, url: impl Into<String>) -> Self {
        Self::new(Method::GET, action, url)
    }

    /// A `POST`.
    pub fn post(action: impl Into<String>, url: impl Into<String>) -> Self {
        Self::new(Method::POST, action, url)
    }

    /// A `PUT`.
    pub fn put(action: impl Into<String>, url: impl Into<String>) -> Self {
        Self::new(Method::PUT, action, url)
    }

    /// A `DELETE`.
    pub fn delete(action: impl Into<String>, url: impl Into<String>) -> Self {
        Self::new(Method::DELETE, action, url)
    }

    /// Adds a header.
    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Sends `body` as JSON.
    pub fn json(mut self, body: &Value) -> Self {
        self.body = Some(("application/json", body.to_string()));
        self
    }

    /// Sends `fields` as a form.
    pub fn form(mut self, fields: &[(&str, &str)]) -> Self {
        let pair = |(name, value): &(&str, &str)| format!("{}={}", escape(name), escape(value));
        let text = fields.iter().map(pair).collect::<Vec<_>>().join("&");
        self.body = Some(("application/x-www-form-urlencoded", text));
        self
    }

    pub(super) fn build(self) -> Result<(String, http::Request<Full<Bytes>>), Error> {
        let fault = |problem: &str| Error::new(format!("cannot {}: {problem}", self.action));
        if origin(&self.url).is_none() {
            return Err(fault(
                "the address is not a URL; write one such as https://host/path",
            ));
        }
        let agent = concat!("gardener-worker/", env!("CARGO_PKG_VERSION"));
        let mut request = http::Request::builder()
            .method(self.method)
            .uri(self.url)
            .header(ACCEPT, "application/json")
            .header(USER_AGENT, agent);
        for (name, value) in self.headers {
            let mut value = HeaderValue::try_from(value)
                .map_err(|_| fault(&format!("header {name} has a control character")))?;
            value.set_sensitive(true);
            request = request.header(name, value);
        }
        if let Some((content_type, _)) = &self.body {
            request = request.header(CONTENT_TYPE, *content_type);
        }
        let body = self.body.map(|(_, text)| text).unwrap_or_default();
        let request = request.body(body.into());
        let request = request.map_err(|error| fault(&error.to_string()))?;
        Ok((self.action, request))
    }
}

/// Text as one segment of a path, or as one value of a query.
///
/// ```
/// # use gardener_worker::delegate::cloud::escape;
/// assert_eq!(escape("a-b/../c?d"), "a-b%2F..%2Fc%3Fd");
/// ```
pub fn escape(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'.')
        .remove(b'_')
        .remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Whether two URLs lead to the same server. Ask before sending a token to a link from a reply.
///
/// ```
/// # use gardener_worker::delegate::cloud::same_origin;
/// assert!(same_origin("https://api.example/v2", "https://API.example:443/v2?page=2"));
/// assert!(!same_origin("https://api.example/v2", "http://api.example/v2"));
/// assert!(!same_origin("https://api.example", "https://api.example@other.example"));
/// ```
pub fn same_origin(one: &str, other: &str) -> bool {
    origin(one).is_some_and(|one| Some(one) == origin(other))
}

fn origin(url: &str) -> Option<(bool, String, u16)> {
    let url: Uri = url.parse().ok()?;
    let (secure, usual_port) = match url.scheme_str()? {
        "https" => (true, 443),
        "http" => (false, 80),
        _ => return None,
    };
    let host = url.host()?.to_ascii_lowercase();
    Some((secure, host, url.port_u16().unwrap_or(usual_port)))
}
