//! The requests to Nova.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::credentials::Credentials;
use super::keystone::{self, Session};
use crate::api::ErrorCode;
use crate::delegate::cloud::{Client, Reply, Request, Stop, escape};
use crate::delegate::{Error, Input};

const GROUPS: &str = "os-server-groups";
/// The first microversion with soft policies. From 2.64 on, `policies` has another form.
const SOFT_POLICIES: &str = "2.15";
/// The most entries to read, in case a list never ends. It is a hundred of Nova's usual pages.
const MAX_LISTED: usize = 100_000;

#[derive(Clone, Deserialize)]
pub(super) struct Group {
    pub(super) id: String,
    pub(super) name: String,
    #[serde(default)]
    policies: Vec<String>,
    /// The IDs of its servers.
    #[serde(default)]
    pub(super) members: Vec<String>,
}

impl Group {
    pub(super) fn has_policy(&self, policy: &str) -> bool {
        self.policies.first().is_some_and(|own| own == policy)
    }
}

#[derive(Deserialize)]
struct One {
    server_group: Group,
}

#[derive(Deserialize)]
struct Page {
    server_groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Shown {
    server: Server,
}

#[derive(Deserialize)]
pub(super) struct Server {
    pub(super) id: String,
    #[serde(default)]
    pub(super) name: String,
    #[serde(default)]
    pub(super) status: String,
    pub(super) created: Option<jiff::Timestamp>,
    #[serde(default)]
    pub(super) metadata: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Servers {
    servers: Vec<Server>,
    #[serde(default)]
    servers_links: Vec<Value>,
}

/// Lives for one call of a hook.
pub(super) struct Nova<'a> {
    client: Client,
    credentials: Credentials<'a>,
    region: &'a str,
    session: Session,
}

impl<'a> Nova<'a> {
    pub(super) async fn connect(input: &'a Input) -> Result<Self, Stop> {
        let (credentials, region) = (Credentials::of(input)?, &input.worker.spec.region);
        let client = Client::new(credentials.trust)?;
        Ok(Self {
            session: keystone::sign_in(&client, &credentials, region).await?,
            client,
            credentials,
            region,
        })
    }

    /// The project's groups. Nova cuts the list at a length that its operator has chosen, and gives
    /// neither a link nor a total, so only a page with nothing new shows the end.
    pub(super) async fn groups(&mut self) -> Result<Vec<Group>, Stop> {
        let (mut groups, mut seen, mut offset) = (Vec::new(), BTreeSet::new(), 0);
        while offset < MAX_LISTED {
            let path = match offset {
                0 => GROUPS.into(),
                _ => format!("{GROUPS}?offset={offset}"),
            };
            let request = |url| Request::get("list the server groups", url).repeatable();
            let reply = self.send(&path, request).await?;
            let page = reply.json_or::<Page>(refusal)?.server_groups;
            offset += page.len();
            let known = groups.len();
            groups.extend(page.into_iter().filter(|g| seen.insert(g.id.clone())));
            if groups.len() == known {
                return Ok(groups);
            }
        }
        let problem = format!("the project has over {MAX_LISTED} server groups");
        Err(Error::new(problem).cure("delete some").into())
    }

    /// The project's servers. The link to the next page is not followed, because it may name an
    /// address behind Nova's proxy.
    pub(super) async fn servers(&mut self) -> Result<Vec<Server>, Stop> {
        let mut all: Vec<Server> = Vec::new();
        while all.len() < MAX_LISTED {
            let marker = all
                .last()
                .map(|last| format!("?marker={}", escape(&last.id)));
            let path = format!("servers/detail{}", marker.unwrap_or_default());
            let request = |url| Request::get("list the servers", url).repeatable();
            let reply = self.send(&path, request).await?;
            if reply.status() == 403 {
                let denial = refusal(&reply).cure("give the user a role that has that right");
                return Err(denial.with_code(ErrorCode::Unauthorized).into());
            }
            let page: Servers = reply.json_or(refusal)?;
            let mut links = page.servers_links.iter();
            let is_last = page.servers.is_empty() || links.all(|link| link["rel"] != "next");
            all.extend(page.servers);
            if is_last {
                return Ok(all);
            }
        }
        Err(Error::new(format!("the project has over {MAX_LISTED} servers")).into())
    }

    pub(super) async fn group(&mut self, id: &str) -> Result<Option<Group>, Stop> {
        let found = self.find::<One>("server group", GROUPS, id).await?;
        Ok(found.map(|one| one.server_group))
    }

    /// The keys of a server's metadata.
    pub(super) async fn tags_of(&mut self, id: &str) -> Result<Option<Vec<String>>, Stop> {
        let found = self.find::<Shown>("server", "servers", id).await?;
        Ok(found.map(|shown| shown.server.metadata.into_keys().collect()))
    }

    pub(super) async fn create(&mut self, name: &str, policy: &str) -> Result<Group, Stop> {
        let group = json!({"server_group": {"name": name, "policies": [policy]}});
        let request = |url| {
            let request = Request::post(format!("create server group {name}"), url).json(&group);
            if matches!(policy, "affinity" | "anti-affinity") {
                return request;
            }
            // Before microversion 2.27, Nova knew only the first header.
            request
                .header("x-openstack-nova-api-version", SOFT_POLICIES)
                .header("openstack-api-version", format!("compute {SOFT_POLICIES}"))
        };
        let reply = self.send(GROUPS, request).await?;
        Ok(reply.json_or::<One>(refusal)?.server_group)
    }

    /// Deletes a group. One that is gone already counts as deleted.
    pub(super) async fn delete(&mut self, group: &Group) -> Result<(), Stop> {
        let path = format!("{GROUPS}/{}", escape(&group.id));
        let request =
            |url| Request::delete(format!("delete server group {}", group.name), url).repeatable();
        let reply = self.send(&path, request).await?;
        if reply.is_success() || is_absent(&reply) {
            return Ok(());
        }
        Err(refusal(&reply).into())
    }

    async fn find<T: DeserializeOwned>(
        &mut self,
        what: &str,
        collection: &str,
        id: &str,
    ) -> Result<Option<T>, Stop> {
        let path = format!("{collection}/{}", escape(id));
        let request = |url| Request::get(format!("read {what} {id}"), url).repeatable();
        let reply = self.send(&path, request).await?;
        let found = (!is_absent(&reply)).then(|| reply.json_or(refusal));
        Ok(found.transpose()?)
    }

    /// Sends a request, and again with a new token on a 401, which never reaches Nova itself.
    async fn send(
        &mut self,
        path: &str,
        request: impl Fn(String) -> Request,
    ) -> Result<Reply, Stop> {
        let signed = |Session { token, compute }: &Session| {
            request(format!("{compute}/{path}")).header("x-auth-token", token)
        };
        let reply = self.client.send(signed(&self.session)).await?;
        if reply.status() != 401 {
            return Ok(reply);
        }
        self.session = keystone::sign_in(&self.client, &self.credentials, self.region).await?;
        self.client.send(signed(&self.session)).await
    }
}

/// Whether Nova itself says 404. One without its error body is a proxy's, and proves nothing.
fn is_absent(reply: &Reply) -> bool {
    let is_novas = |body: Value| body["itemNotFound"].is_object();
    reply.status() == 404 && reply.json().is_ok_and(is_novas)
}

fn refusal(reply: &Reply) -> Error {
    let message = keystone::message(reply);
    let cure = match reply.status() {
        403 if message.contains("Quota") => " Raise the project's quota, or delete unused groups",
        406 => " Choose the policy affinity or anti-affinity",
        _ => "",
    };
    reply.error(&format!("{message}{cure}"))
}
