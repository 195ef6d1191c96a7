//! The scale sets and VMs of one resource group, through Azure Resource Manager.
//!
//! A long operation is followed by the `provisioningState` of its set, which needs no memory of
//! the request and so also works after a restart.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::sign_in::SignIn;
use crate::delegate::cloud::{Client, Reply, Request, Stop, Trust, escape, same_origin};
use crate::delegate::{Error, Input};
use crate::providers::azure::credentials::Credentials;
use crate::providers::azure::endpoints::{Cloud, Overrides};

const VERSION: &str = "api-version=2024-03-01";
const SETS: &str = "virtualMachineScaleSets";
/// The most pages to read, in case their links lead in a circle.
const MAX_PAGES: usize = 500;
/// Between two looks at an operation, unless Azure names a time.
pub(super) const PAUSE: Duration = Duration::from_secs(5);

#[derive(Clone, Deserialize)]
pub(super) struct Resource {
    pub(super) id: String,
    pub(super) name: String,
    tags: Option<BTreeMap<String, Option<String>>>,
    #[serde(default)]
    properties: Properties,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Properties {
    provisioning_state: Option<String>,
    platform_fault_domain_count: Option<u64>,
    time_created: Option<jiff::Timestamp>,
    virtual_machine_scale_set: Option<Link>,
}

#[derive(Clone, Deserialize)]
struct Link {
    id: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Creating,
    Ready,
    /// Its last operation has failed, whichever that was.
    Failed,
    Deleting,
}

/// Azure compares names, IDs and the names of tags in any case, and may answer in another.
impl Resource {
    pub(super) fn has_id(&self, id: &str) -> bool {
        self.id.eq_ignore_ascii_case(id)
    }

    pub(super) fn has_name(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub(super) fn tag(&self, name: &str) -> Option<&str> {
        let mut tags = self.tags.iter().flatten();
        let (_, value) = tags.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(value.as_deref().unwrap_or_default())
    }

    pub(super) fn state(&self) -> State {
        let state = self.properties.provisioning_state.as_deref();
        match state.map(str::to_lowercase).as_deref() {
            Some("creating" | "accepted") => State::Creating,
            Some("failed" | "canceled") => State::Failed,
            Some("deleting") => State::Deleting,
            _ => State::Ready,
        }
    }

    pub(super) fn fault_domains(&self) -> Option<u64> {
        self.properties.platform_fault_domain_count
    }

    pub(super) fn created(&self) -> Option<jiff::Timestamp> {
        self.properties.time_created
    }

    /// Whether this VM is in `set`.
    pub(super) fn is_in(&self, set: &Self) -> bool {
        let link = self.properties.virtual_machine_scale_set.as_ref();
        link.and_then(|link| link.id.as_deref())
            .is_some_and(|id| set.has_id(id))
    }
}

pub(super) struct Group<'a> {
    client: Client,
    sign_in: SignIn<'a>,
    token: Option<String>,
    name: &'a str,
    /// Below it are the group's resources of Microsoft.Compute.
    url: String,
}

impl<'a> Group<'a> {
    pub(super) fn new(
        overrides: &'a Overrides,
        input: &Input,
        credentials: Credentials,
        name: &'a str,
    ) -> Result<Self, Error> {
        let cloud = Cloud::of_profile(input)?;
        Ok(Self {
            client: Client::new(Trust::System)?,
            url: format!(
                "{}/subscriptions/{}/resourceGroups/{}/providers/Microsoft.Compute",
                overrides.manager(cloud),
                credentials.subscription,
                escape(name),
            ),
            sign_in: SignIn {
                authority: overrides.authority(cloud),
                scope: cloud.scope,
                credentials,
            },
            token: None,
            name,
        })
    }

    /// Sends a request with a token, and once more with a new token if that is refused.
    async fn send(&mut self, request: impl Fn() -> Request) -> Result<Reply, Stop> {
        let mut renewed = false;
        loop {
            let token = match self.token.take() {
                Some(token) => token,
                None => self.sign_in.token(&self.client).await?,
            };
            let signed = request().header("authorization", format!("Bearer {token}"));
            let reply = self.client.send(signed).await?;
            if reply.status() != 401 || renewed {
                self.token = Some(token);
                return Ok(reply);
            }
            renewed = true;
        }
    }

    /// Lists the scale sets. Empty if the resource group is gone.
    pub(super) async fn sets(&mut self) -> Result<Vec<Resource>, Stop> {
        self.list("scale sets", SETS).await
    }

    pub(super) async fn vms(&mut self) -> Result<Vec<Resource>, Stop> {
        self.list("VMs", "virtualMachines").await
    }

    async fn list(&mut self, what: &str, kind: &str) -> Result<Vec<Resource>, Stop> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            value: Vec<Resource>,
            next_link: Option<String>,
        }
        let action = format!("list the {what} of resource group {}", self.name);
        let (mut all, mut url) = (Vec::new(), format!("{}/{kind}?{VERSION}", self.url));
        for number in 0..MAX_PAGES {
            let reply = self.send(|| Request::get(&action, &url)).await?;
            if number == 0 && is_absent(&reply) {
                return Ok(all);
            }
            let page: Page = body(&reply)?;
            all.extend(page.value);
            match page.next_link.filter(|link| !link.is_empty()) {
                None => return Ok(all),
                Some(link) if same_origin(&self.url, &link) => url = link,
                Some(_) => {
                    let problem = "the next page is on another server, which gets no token";
                    return Err(reply.error(problem).into());
                }
            }
        }
        Err(Error::new(format!(
            "cannot {action}: there are more than {MAX_PAGES} pages"
        ))
        .into())
    }

    fn set_url(&self, name: &str) -> String {
        format!("{}/{SETS}/{}?{VERSION}", self.url, escape(name))
    }

    /// Reads one scale set. Unlike a list, this is never stale.
    pub(super) async fn get(&mut self, name: &str) -> Result<Option<Resource>, Stop> {
        let (action, url) = (format!("read scale set {name}"), self.set_url(name));
        let reply = self.send(|| Request::get(&action, &url)).await?;
        if is_absent(&reply) {
            return Ok(None);
        }
        Ok(Some(body(&reply)?))
    }

    /// Creates a flexible set, which has no VM profile. Returns it, and when to look at it again.
    pub(super) async fn create(
        &mut self,
        name: &str,
        region: &str,
        fault_domains: u64,
        tags: Value,
    ) -> Result<(Resource, Duration), Stop> {
        let (action, url) = (format!("create scale set {name}"), self.set_url(name));
        let set = json!({
            "location": region,
            "tags": tags,
            "properties": {"platformFaultDomainCount": fault_domains, "singlePlacementGroup": false},
        });
        let reply = self.send(|| Request::put(&action, &url).json(&set)).await?;
        Ok((body(&reply)?, pause(&reply)))
    }

    /// Deletes a set. Returns the time to wait, or `None` if it is gone.
    pub(super) async fn delete(&mut self, name: &str) -> Result<Option<Duration>, Stop> {
        let (action, url) = (format!("delete scale set {name}"), self.set_url(name));
        let url = format!("{url}&forceDeletion=false");
        let reply = self.send(|| Request::delete(&action, &url)).await?;
        match reply.status() {
            202 => Ok(Some(pause(&reply))),
            _ if reply.is_success() || is_absent(&reply) => Ok(None),
            _ => Err(refusal(&reply).into()),
        }
    }
}

/// Whether Azure itself says 404. One without its error body is a proxy's, and proves nothing.
fn is_absent(reply: &Reply) -> bool {
    let coded = |body: Value| body["error"]["code"].is_string();
    reply.status() == 404 && reply.json().is_ok_and(coded)
}

fn body<T: DeserializeOwned>(reply: &Reply) -> Result<T, Error> {
    if reply.is_success() {
        reply.json()
    } else {
        Err(refusal(reply))
    }
}

fn refusal(reply: &Reply) -> Error {
    let body: Value = reply.json().unwrap_or_default();
    let error = &body["error"];
    let details = error["details"].as_array().into_iter().flatten();
    let errors = [error].into_iter().chain(details);
    let words = errors.flat_map(|error| [&error["code"], &error["message"]]);
    let words: Vec<&str> = words.filter_map(Value::as_str).collect();
    reply.error(&words.join(": "))
}

fn pause(reply: &Reply) -> Duration {
    let seconds = reply
        .header("retry-after")
        .and_then(|text| text.parse::<u64>().ok());
    seconds.map_or(PAUSE, |seconds| Duration::from_secs(seconds.clamp(1, 600)))
}
