//! Who asked the API server for what.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::sync::Mutex;

use jiff::Timestamp;
use serde_json::Value;

use crate::manifest::Json;
use crate::runtime::{PATIENCE, lock, poll};
use crate::{Client, Error, Result};

pub(crate) const POLICY: &str = "\
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, users: ['system:apiserver']}
- {level: Metadata}
";

const BARRIER: &str = "/version?barrier=";

/// One request in the audit log. A field that does not apply is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// The name given to [`crate::Sandbox::kubeconfig_for`], `admin`, `simulator` or a ServiceAccount.
    pub user: String,
    /// `get`, `list`, `watch`, `create`, `update`, `patch`, `delete` or `deletecollection`.
    pub verb: String,
    /// The API group.
    pub group: String,
    /// The plural, such as `machinedeployments`.
    pub resource: String,
    /// Such as `status`.
    pub subresource: String,
    /// The object's namespace.
    pub namespace: String,
    /// The object's name.
    pub name: String,
    /// The path with its query.
    pub uri: String,
    /// The HTTP status of the answer.
    pub code: u16,
    /// When it was answered.
    pub time: Timestamp,
}

impl Request {
    /// Whether it tried to change something, successfully or not. Access reviews and dry runs
    /// store nothing and do not count.
    pub fn is_write(&self) -> bool {
        !matches!(self.verb.as_str(), "get" | "list" | "watch")
            && !matches!(
                self.group.as_str(),
                "authorization.k8s.io" | "authentication.k8s.io"
            )
            && !self.uri.contains("dryRun=")
    }

    fn from_event(event: &Value) -> Option<Self> {
        // A watch is logged when it opens and again when it closes.
        if event["verb"] == "watch" && event["stage"] != "ResponseStarted" {
            return None;
        }
        let target = |field| event["objectRef"][field].text().to_owned();
        let user = event.get("impersonatedUser").unwrap_or(&event["user"]);
        Some(Self {
            user: user["username"].text().to_owned(),
            verb: event["verb"].text().to_owned(),
            group: target("apiGroup"),
            resource: target("resource"),
            subresource: target("subresource"),
            namespace: target("namespace"),
            name: target("name"),
            uri: event["requestURI"].text().to_owned(),
            code: u16::try_from(event["responseStatus"]["code"].count()).ok()?,
            time: event["stageTimestamp"].text().parse().ok()?,
        })
    }
}

/// The API server's audit log.
pub struct Audit {
    client: Client,
    log: Mutex<Log>,
}

struct Log {
    file: BufReader<File>,
    /// The start of a line that is still being written.
    line: Vec<u8>,
    barriers: u64,
    requests: Vec<Request>,
}

impl Audit {
    pub(crate) fn open(path: PathBuf, client: Client) -> Result<Self> {
        let file = BufReader::new(File::open(path).map_err(Error::io("open the audit log"))?);
        let log = Log {
            file,
            line: Vec::new(),
            barriers: 0,
            requests: Vec::new(),
        };
        Ok(Self {
            client,
            log: Mutex::new(log),
        })
    }

    /// The present position in the log, for [`Audit::since`]. The start is 0.
    pub fn mark(&self) -> Result<usize> {
        let mut log = lock(&self.log);
        log.catch_up(&self.client)?;
        Ok(log.requests.len())
    }

    /// The matching requests that were answered between a mark and now, oldest first.
    pub fn since(&self, mark: usize, matches: impl Fn(&Request) -> bool) -> Result<Vec<Request>> {
        let mut log = lock(&self.log);
        log.catch_up(&self.client)?;
        Ok(log
            .requests
            .iter()
            .skip(mark)
            .filter(|request| matches(request))
            .cloned()
            .collect())
    }
}

impl Log {
    /// Makes a request of its own and reads up to it, so that nothing earlier is missed.
    fn catch_up(&mut self, client: &Client) -> Result<()> {
        self.barriers += 1;
        let barrier = format!("{BARRIER}{}", self.barriers);
        client.read(&barrier)?;
        let reached = poll(PATIENCE, || self.read_until(&barrier))?;
        reached.ok_or_else(|| Error::invalid("the audit log has stopped"))
    }

    fn read_until(&mut self, barrier: &str) -> Result<Option<()>> {
        loop {
            self.file
                .read_until(b'\n', &mut self.line)
                .map_err(Error::io("read the audit log"))?;
            if !self.line.ends_with(b"\n") {
                return Ok(None);
            }
            // A killed server may leave half a line.
            let event = serde_json::from_slice(&std::mem::take(&mut self.line)).unwrap_or_default();
            match Request::from_event(&event) {
                Some(request) if request.uri == barrier => return Ok(Some(())),
                Some(request) if !request.uri.starts_with(BARRIER) => self.requests.push(request),
                _ => {}
            }
        }
    }
}
