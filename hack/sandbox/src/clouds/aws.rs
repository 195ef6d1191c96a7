//! AWS as `moto` plays it, behind a server of ours that supplies what it lacks.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::{Answer, Asked};
use crate::runtime::{PATIENCE, poll};
use crate::{Error, Process, Result, free_port, tool};

/// The region in which [`Account::call`] acts.
pub const REGION: &str = "eu-west-1";

/// What the cloud holds, and its settings.
pub struct Account {
    /// The limit of every quota of vCPUs, which `moto` does not have.
    pub vcpus: u32,
    /// Replaces `MaxResults`. That breaks the signature, so it is not for [`verify`](Self::verify).
    pub page_size: Option<u32>,
    port: u16,
    _moto: Process,
}

/// Stops when dropped.
pub type Aws = super::Cloud<Account>;

impl Aws {
    /// Starts `moto` on loopback, with its log in `folder`. It serves plain HTTP.
    pub fn start(folder: &Path) -> Result<Self> {
        let port = free_port()?;
        let mut command = Command::new(tool("moto_server")?);
        command.args(["--host", "127.0.0.1", "--port", &port.to_string()]);
        command.env_clear().env("AWS_EC2_METADATA_DISABLED", "true");
        let mut moto = Process::spawn(&mut command, &folder.join(format!("moto-{port}.log")))?;
        let listening = poll(PATIENCE, || match moto.exited()? {
            Some(_) => Err(Error::invalid(format!("moto has ended: {}", moto.log()))),
            None => Ok(TcpStream::connect(("127.0.0.1", port)).ok()),
        });
        listening?.ok_or_else(|| Error::invalid("moto does not listen"))?;
        let account = Account {
            vcpus: 1000,
            page_size: None,
            port,
            _moto: moto,
        };
        Self::listen(false, account, Account::answer)
    }
}

impl Account {
    /// What the cloud does with a request.
    pub fn answer(&mut self, asked: &Asked) -> Answer {
        if asked.headers.contains_key("x-amz-target") {
            return Answer::json(200, &json!({"Quota": {"Value": f64::from(self.vcpus)}}));
        }
        let size = self.page_size.map(|size| format!("MaxResults={size}"));
        let body = size.map_or_else(
            || asked.body.clone(),
            |s| asked.body.replace("MaxResults=100", &s),
        );
        let answer = self.send("/", &asked.headers, &body);
        answer.map_or_else(
            |_| Answer::lost(),
            |(status, body)| Answer::text(status, body),
        )
    }

    /// Calls `ec2` or `iam` as the account's owner, and returns the XML.
    pub fn call(&self, service: &str, action: &str, fields: &[(&str, &str)]) -> Result<String> {
        let version = if service == "iam" {
            "2010-05-08"
        } else {
            "2016-11-15"
        };
        let mut body = format!("Action={action}&Version={version}");
        for (name, value) in fields {
            let _ = write!(
                body,
                "&{name}={}",
                utf8_percent_encode(value, NON_ALPHANUMERIC)
            );
        }
        // It tells the service and the region by the scope, and checks no signature by default.
        let scope =
            format!("AWS4-HMAC-SHA256 Credential=owner/20270101/{REGION}/{service}/aws4_request");
        let headers = [
            (
                "authorization",
                format!("{scope}, SignedHeaders=host, Signature=0"),
            ),
            ("content-type", "application/x-www-form-urlencoded".into()),
        ];
        let headers = headers.map(|(name, value)| (name.into(), value)).into();
        match self
            .send("/", &headers, &body)
            .map_err(Error::io("call moto"))?
        {
            (200, xml) => Ok(xml),
            (status, xml) => Err(Error::invalid(format!("{action}: {status}: {xml}"))),
        }
    }

    /// From now on, `moto` checks each request's signature, and the rights of its IAM user.
    pub fn verify(&self) -> Result<()> {
        let headers = [("content-type".into(), "text/plain".into())].into();
        let sent = self.send("/moto-api/reset-auth", &headers, "0");
        sent.map(drop).map_err(Error::io("call moto"))
    }

    fn send(
        &self,
        path: &str,
        headers: &BTreeMap<String, String>,
        body: &str,
    ) -> io::Result<(u16, String)> {
        let mut headers = headers.clone();
        headers
            .entry("host".into())
            .or_insert_with(|| "127.0.0.1".into());
        headers.insert("content-length".into(), body.len().to_string());
        let mut stream = TcpStream::connect(("127.0.0.1", self.port))?;
        write!(stream, "POST {path} HTTP/1.0\r\n")?;
        for (name, value) in headers {
            write!(stream, "{name}: {value}\r\n")?;
        }
        write!(stream, "\r\n{body}")?;
        let reply = io::read_to_string(stream)?;
        let (head, body) = reply.split_once("\r\n\r\n").unwrap_or_default();
        let status = head.split(' ').nth(1).and_then(|code| code.parse().ok());
        Ok((status.ok_or(io::ErrorKind::InvalidData)?, body.into()))
    }
}
