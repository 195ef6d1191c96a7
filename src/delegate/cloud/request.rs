//! A request to a cloud, and helpers for its URL.

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderName, HeaderValue, Method};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;
use serde_json::Value;

use crate::delegate::Error;

/// One request. Its `action`, such as `list the server groups`, follows "cannot" in errors, which
/// never show the address, a header or the body.
#[derive(Clone)]
#[must_use]
pub struct Request {
    action: String,
    method: Method,
    url: String,
    headers: Vec<(&'static str, String)>,
    body: Option<(&'static str, String)>,
    pub(super) repeatable: bool,
}

impl Request {
    fn new(method: Method, action: impl Into<String>, url: impl Into<String>) -> Self {
        Self {
            action: action.into(),
            method,
            url: url.into(),
            headers: Vec::new(),
            body: None,
            repeatable: false,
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

    /// Says that sending it twice does no harm. After a passing fault of the server, such as a 500,
    /// it is then sent up to two more times.
    pub fn repeatable(mut self) -> Self {
        self.repeatable = true;
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Sends `text` with that content type.
    pub fn body(mut self, content_type: &'static str, text: String) -> Self {
        self.body = Some((content_type, text));
        self
    }

    /// Sends `body` as JSON.
    pub fn json(self, body: &Value) -> Self {
        self.body("application/json", body.to_string())
    }

    /// Sends `fields` as a form.
    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let pair = |(name, value): &(&str, &str)| format!("{}={}", escape(name), escape(value));
        let text = fields.iter().map(pair).collect::<Vec<_>>().join("&");
        self.body("application/x-www-form-urlencoded", text)
    }

    /// The body, for a signature.
    pub fn payload(&self) -> &[u8] {
        self.body.as_ref().map_or(&[], |(_, text)| text.as_bytes())
    }

    /// The action, and the request to send.
    pub(super) fn build(self) -> Result<(String, reqwest::Request), Error> {
        let refuse = |problem: &str| Error::new(format!("cannot {}: {problem}", self.action));
        let url = parse(&self.url).ok_or_else(|| {
            refuse("the address is not a URL; write one such as https://host/path")
        })?;
        // Parsing resolves these, so a name of `..` would address another resource.
        let path = self.url.split(['?', '#']).next().unwrap_or_default();
        if path.split('/').any(|part| matches!(part, "." | "..")) {
            return Err(refuse("the address has `.` or `..` in its path"));
        }
        let mut request = reqwest::Request::new(self.method, url);
        let headers = request.headers_mut();
        headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
        for (name, value) in self.headers {
            let malformed = || refuse(&format!("header {name} has a control character"));
            let mut value = HeaderValue::try_from(value).map_err(|_| malformed())?;
            value.set_sensitive(true);
            headers.append(HeaderName::try_from(name).map_err(|_| malformed())?, value);
        }
        if let Some((content_type, body)) = self.body {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
            *request.body_mut() = Some(body.into());
        }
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
    (parse(one).zip(parse(other))).is_some_and(|(one, other)| one.origin() == other.origin())
}

/// Parses an HTTP or HTTPS URL, and drops any user and password in it.
fn parse(url: &str) -> Option<Url> {
    let mut url = Url::parse(url).ok()?;
    url.set_username("").and(url.set_password(None)).ok()?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}
