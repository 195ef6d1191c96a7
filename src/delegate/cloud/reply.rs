//! A cloud's answer, and errors about it that contain no secret.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use serde::de::DeserializeOwned;

use crate::api;
use crate::delegate::Error;
use crate::sync::lock;

const MAX_MESSAGE_CHARS: usize = 600;

/// A whole reply, which may be a refusal.
pub struct Reply {
    pub(super) action: String,
    pub(super) head: http::response::Parts,
    pub(super) body: Bytes,
    pub(super) secrets: Arc<Mutex<Vec<String>>>,
}

impl Reply {
    /// The HTTP status.
    pub fn status(&self) -> u16 {
        self.head.status.as_u16()
    }

    /// Whether that status is 2xx.
    pub fn is_success(&self) -> bool {
        self.head.status.is_success()
    }

    /// The value of a header, if it is text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }

    /// The body as it came.
    pub fn bytes(&self) -> &[u8] {
        &self.body
    }

    /// The body. Fields that `T` lacks are ignored.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        api::decode_text(&self.body)
            .map_err(|error| self.error(&format!("the reply is not what the API defines: {error}")))
    }

    /// The body of a success. Of any other reply, `refusal` makes the error.
    pub fn json_or<T: DeserializeOwned>(&self, refusal: fn(&Self) -> Error) -> Result<T, Error> {
        if self.is_success() {
            self.json()
        } else {
            Err(refusal(self))
        }
    }

    /// An error with the request's action, the status, and `message`, which is usually the cloud's.
    /// It is cut to one short line, without what the client [conceals](super::Client::conceal).
    pub fn error(&self, message: &str) -> Error {
        let secrets = lock(&self.secrets);
        let hide = |text: String, secret: &String| text.replace(secret, "(hidden)");
        let message = secrets.iter().fold(message.to_owned(), hide);
        let words: Vec<&str> = message
            .split(|c: char| c.is_whitespace() || c.is_control())
            .filter(|word| !word.is_empty())
            .collect();
        let line: String = words.join(" ").chars().take(MAX_MESSAGE_CHARS).collect();
        // A reply with a good status may still tell of a failure, as that of a long operation does.
        let status = (!self.is_success()).then(|| self.head.status.to_string());
        let parts: Vec<String> = status
            .into_iter()
            .chain((!line.is_empty()).then_some(line))
            .collect();
        Error::new(format!("cannot {}: {}", self.action, parts.join(": ")))
    }
}
