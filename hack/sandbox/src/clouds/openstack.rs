//! Keystone v3 and Nova's servers and server groups, for one project in one region.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Answer, Asked};
use crate::Result;

/// The only region with a compute endpoint that answers.
pub const REGION: &str = "north-1";
/// The password of user `gardener` in domain `demo`, for project `shoots`. It is also the secret of
/// that user's application credential, which has the name `worker` and the ID `a1b2c3`.
pub const SECRET: &str = "placeholder-secret";

const COMPUTE: &str = "/compute/v2.1/";

/// A server group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// A UUID.
    pub id: String,
    /// Need not be unique.
    pub name: String,
    /// Such as `anti-affinity`.
    pub policy: String,
    /// The IDs of its servers.
    pub members: Vec<String>,
}

/// What the cloud holds, and its settings.
pub struct Project {
    /// In the order of their creation.
    pub groups: Vec<Group>,
    /// The metadata of each server, by its ID.
    pub servers: BTreeMap<String, Value>,
    /// The IDs of the servers that are shut off.
    pub stopped: BTreeSet<String>,
    /// The most groups that it may have.
    pub quota: usize,
    /// The longest list that Nova returns.
    pub max_limit: usize,
    /// The `N` of the latest microversion `2.N`.
    pub max_microversion: u32,
    /// The tokens that have not expired.
    pub tokens: BTreeSet<String>,
    issued: usize,
    made: BTreeMap<String, usize>,
}

/// Stops when dropped.
pub type OpenStack = super::Cloud<Project>;

impl OpenStack {
    /// Serves HTTPS.
    pub fn start() -> Result<Self> {
        let project = Project {
            groups: Vec::new(),
            servers: BTreeMap::new(),
            stopped: BTreeSet::new(),
            quota: 10,
            max_limit: 1000,
            max_microversion: 63,
            tokens: BTreeSet::new(),
            issued: 0,
            made: BTreeMap::new(),
        };
        Self::listen(true, project, Project::answer)
    }

    /// Keystone's address.
    pub fn url(&self) -> String {
        format!("{}/identity/v3", self.server.url())
    }
}

impl Project {
    /// Adds a group and returns its ID, which depends only on the name and on how often it was used.
    pub fn add(&mut self, name: &str, policy: &str) -> String {
        let count = self.made.entry(name.into()).or_default();
        *count += 1;
        let digits = hex::encode(Sha256::digest(format!("{name} {count}")));
        let id = [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]);
        self.groups.push(Group {
            id: id.join("-"),
            name: name.into(),
            policy: policy.into(),
            members: Vec::new(),
        });
        id.join("-")
    }

    /// Starts a server of the shoot with that technical ID in a group.
    pub fn boot(&mut self, group: &str, shoot: &str) {
        let id = format!("server-{}", self.servers.len());
        for group in self.groups.iter_mut().filter(|g| g.id == group) {
            group.members.push(id.clone());
        }
        let tag = format!("kubernetes.io-cluster-{shoot}");
        self.servers
            .insert(id, json!({tag: "1", "kubernetes.io-role-node": "1"}));
    }

    /// What the cloud does with a request.
    pub fn answer(&mut self, asked: &Asked) -> Answer {
        if (&*asked.method, &*asked.path) == ("POST", "/identity/v3/auth/tokens") {
            return self.sign_in(asked);
        }
        let Some(path) = asked.path.strip_prefix(COMPUTE) else {
            return fault(404, "error", "The resource could not be found.");
        };
        let token = asked.headers.get("x-auth-token");
        if !token.is_some_and(|token| self.tokens.contains(token)) {
            return unauthenticated();
        }
        let version = microversion(asked);
        if version > self.max_microversion {
            let text = format!("Version 2.{version} is not supported by the API.");
            return fault(406, "computeFault", &text);
        }
        let (collection, id) = path.split_once('/').unwrap_or((path, ""));
        let index = self.groups.iter().position(|group| group.id == id);
        match (&*asked.method, collection, index) {
            ("GET", "os-server-groups", _) if id.is_empty() => self.list(asked),
            ("POST", "os-server-groups", _) if id.is_empty() => self.create(asked, version),
            ("GET", "os-server-groups", Some(index)) => {
                Answer::json(200, &json!({"server_group": shown(&self.groups[index])}))
            }
            // Nova does not mind that a group still has members.
            ("DELETE", "os-server-groups", Some(index)) => {
                self.groups.remove(index);
                Answer::empty(204)
            }
            ("GET", "servers", _) if id == "detail" => self.list_servers(asked),
            ("GET", "servers", _) if self.servers.contains_key(id) => {
                Answer::json(200, &json!({"server": self.server(id)}))
            }
            _ => fault(404, "itemNotFound", &format!("{id} could not be found.")),
        }
    }

    fn sign_in(&mut self, asked: &Asked) -> Answer {
        let domain = json!({"name": "demo"});
        let application = |proof: Value| json!({"identity": {"methods": ["application_credential"], "application_credential": proof}});
        let user = json!({"name": "gardener", "domain": domain, "password": SECRET});
        let accepted = [
            json!({
                "identity": {"methods": ["password"], "password": {"user": user}},
                "scope": {"project": {"name": "shoots", "domain": domain}},
            }),
            application(json!({"id": "a1b2c3", "secret": SECRET})),
            application(
                json!({"name": "worker", "user": {"name": "gardener", "domain": domain}, "secret": SECRET}),
            ),
        ];
        if !accepted.contains(&asked.json()["auth"]) {
            return unauthenticated();
        }
        self.issued += 1;
        let token = format!("placeholder-token-{}", self.issued);
        self.tokens.insert(token.clone());
        let endpoint = |interface: &str, region: &str, path: &str| {
            let url = format!("{}{}", asked.origin, path.trim_end_matches('/'));
            json!({"id": "0", "interface": interface, "region": region, "region_id": region, "url": url})
        };
        let catalog = json!([
            {"type": "network", "name": "neutron", "endpoints": [endpoint("public", REGION, "/network")]},
            {"type": "compute", "name": "nova", "endpoints": [
                endpoint("public", "south-1", "/south/v2.1"),
                endpoint("internal", REGION, "/internal/v2.1"),
                endpoint("public", REGION, COMPUTE),
            ]},
        ]);
        let body =
            json!({"token": {"expires_at": "2099-01-01T00:00:00.000000Z", "catalog": catalog}});
        Answer::json(201, &body).header("x-subject-token", token)
    }

    fn server(&self, id: &str) -> Value {
        let status = if self.stopped.contains(id) {
            "SHUTOFF"
        } else {
            "ACTIVE"
        };
        json!({"id": id, "name": id, "status": status, "metadata": self.servers.get(id)})
    }

    /// A full page has a link to the next, which may be empty.
    fn list_servers(&self, asked: &Asked) -> Answer {
        let rest = self
            .servers
            .keys()
            .filter(|id| Some(*id) > asked.query.get("marker"));
        let page: Vec<Value> = rest
            .take(self.max_limit)
            .map(|id| self.server(id))
            .collect();
        let mut body = json!({"servers": page});
        if page.len() == self.max_limit {
            body["servers_links"] = json!([{"rel": "next", "href": "http://nova.invalid/"}]);
        }
        Answer::json(200, &body)
    }

    /// Unlike Nova's other lists, this one has no marker and no link to the next page.
    fn list(&self, asked: &Asked) -> Answer {
        let number = |key: &str| asked.query.get(key).and_then(|text| text.parse().ok());
        let limit = number("limit").filter(|limit| (1..self.max_limit).contains(limit));
        let rest = self.groups.iter().skip(number("offset").unwrap_or(0));
        let page: Value = rest
            .take(limit.unwrap_or(self.max_limit))
            .map(shown)
            .collect();
        Answer::json(200, &json!({"server_groups": page}))
    }

    fn create(&mut self, asked: &Asked, version: u32) -> Answer {
        let wanted = &asked.json()["server_group"];
        let name = wanted["name"].as_str().unwrap_or_default();
        let policy = wanted["policies"][0].as_str().unwrap_or_default();
        let hard = policy.strip_prefix("soft-").filter(|_| version >= 15);
        if !matches!(hard.unwrap_or(policy), "affinity" | "anti-affinity")
            || !(1..=255).contains(&name.len())
            || *wanted != json!({"name": name, "policies": [policy]})
        {
            let text = format!("Invalid input for field/attribute server_group. Value: {wanted}.");
            return fault(400, "badRequest", &text);
        }
        if self.groups.len() >= self.quota {
            return fault(403, "forbidden", "Quota exceeded, too many server groups.");
        }
        self.add(name, policy);
        Answer::json(200, &json!({"server_group": self.groups.last().map(shown)}))
    }
}

fn microversion(asked: &Asked) -> u32 {
    let headers = ["openstack-api-version", "x-openstack-nova-api-version"];
    let text = headers.iter().find_map(|name| asked.headers.get(*name));
    let minor = text.and_then(|text| text.split_once("2.")?.1.parse().ok());
    minor.unwrap_or(1)
}

fn shown(group: &Group) -> Value {
    json!({"id": group.id, "name": group.name, "policies": [group.policy], "members": group.members, "metadata": {}})
}

fn unauthenticated() -> Answer {
    let text = "The request you have made requires authentication.";
    fault(401, "error", text)
}

/// A refusal, as Keystone and Nova word it.
pub fn fault(status: u16, kind: &str, message: &str) -> Answer {
    Answer::json(status, &json!({kind: {"code": status, "message": message}}))
}
