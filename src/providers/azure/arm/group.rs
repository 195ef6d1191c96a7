//! The scale sets and VMs of one resource group, through Azure Resource Manager.
//!
//! A long operation is followed by the `provisioningState` of its set, which also works after a
//! restart. The operation itself is read only for the cause of a failure.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::operations::Operations;
use super::reply::{is_absent, pause, refusal};
use super::resource::Resource;
use super::session::Session;
use super::sign_in::SignIn;
use crate::delegate::cloud::{Client, Reply, Request, Stop, Trust, escape, same_origin};
use crate::delegate::{Error, Input};
use crate::providers::azure::credentials::Credentials;
use crate::providers::azure::endpoints::Cloud;

const VERSION: &str = "api-version=2024-03-01";
const COMPUTE: &str = "providers/Microsoft.Compute";
const SETS: &str = "virtualMachineScaleSets";
/// The most pages to read, in case their links lead in a circle.
const MAX_PAGES: usize = 500;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Verb {
    Create,
    Delete,
}

pub(crate) struct Group<'a> {
    client: Client,
    sign_in: SignIn<'a>,
    operations: &'a Operations,
    /// Registers the subscription for Microsoft.Compute. `None` where nothing may be changed.
    register_url: Option<String>,
    name: &'a str,
    /// Below it are the group's resources of Microsoft.Compute.
    url: String,
}

impl<'a> Group<'a> {
    pub(in crate::providers::azure) fn new(
        session: &'a Session,
        input: &Input,
        credentials: Credentials,
        name: &'a str,
    ) -> Result<Self, Error> {
        let (cloud, overrides) = (Cloud::of_profile(input)?, &session.overrides);
        let subscription = format!(
            "{}/subscriptions/{}",
            overrides.manager(cloud),
            credentials.subscription
        );
        Ok(Self {
            client: Client::new(Trust::System)?,
            url: format!("{subscription}/resourceGroups/{}/{COMPUTE}", escape(name)),
            register_url: Some(format!(
                "{subscription}/{COMPUTE}/register?api-version=2021-04-01"
            )),
            sign_in: SignIn {
                tokens: &session.tokens,
                authority: overrides.authority(cloud),
                scope: cloud.scope,
                credentials,
            },
            operations: &session.operations,
            name,
        })
    }

    pub(crate) fn read_only(mut self) -> Self {
        self.register_url = None;
        self
    }

    /// Sends a request. If the subscription is not registered for Microsoft.Compute, it asks for
    /// that as Azure's SDKs do, and stops.
    async fn send(&self, request: Request) -> Result<Reply, Stop> {
        let reply = self.send_signed(request).await?;
        let unregistered = |body: Value| body["error"]["code"] == "MissingSubscriptionRegistration";
        let is_due = |_: &&String| reply.status() == 409 && reply.json().is_ok_and(unregistered);
        let Some(register_url) = self.register_url.as_ref().filter(is_due) else {
            return Ok(reply);
        };
        let action = "register the subscription for Microsoft.Compute";
        let registration = self
            .send_signed(Request::post(action, register_url))
            .await?;
        if !registration.is_success() {
            let cure = "have the subscription's owner run `az provider register --namespace Microsoft.Compute`";
            let errors = Error::merge([refusal(&reply), refusal(&registration).cure(cure)]);
            return errors.map_or(Ok(reply), |errors| Err(errors.into()));
        }
        Err(Stop::Waiting {
            what: "the registration of the subscription for Microsoft.Compute".into(),
            pause: pause(&registration),
        })
    }

    /// Signs in once more if the token is refused. Every request of ours may be repeated, because
    /// a set's name follows from its pool.
    async fn send_signed(&self, request: Request) -> Result<Reply, Stop> {
        let sign = |token| {
            (request.clone().repeatable()).header("authorization", format!("Bearer {token}"))
        };
        let token = self.sign_in.token(&self.client, false).await?;
        let reply = self.client.send(sign(token)).await?;
        if reply.status() != 401 {
            return Ok(reply);
        }
        let token = self.sign_in.token(&self.client, true).await?;
        self.client.send(sign(token)).await
    }

    fn key(&self, verb: Verb, name: &str) -> String {
        format!("{verb:?} {}", self.set_url(name)).to_lowercase()
    }

    fn begin(&self, verb: Verb, name: &str, reply: &Reply) {
        let link = reply
            .header("azure-asyncoperation")
            .or(reply.header("location"));
        let link = link.filter(|link| same_origin(&self.url, link));
        self.operations
            .begin(self.key(verb, name), link.map(Into::into));
    }

    /// Why the attempt before the present one has failed, if there was one.
    pub(crate) fn earlier_failure(&self, verb: Verb, name: &str) -> Option<Error> {
        self.operations.get(&self.key(verb, name))?.cause
    }

    pub(crate) fn forget(&self, verb: Verb, name: &str) {
        self.operations.forget(&self.key(verb, name));
    }

    /// Fails with the cause if the last attempt has failed and it is too early for another.
    /// `failed` says that the set itself shows a failure.
    pub(crate) async fn may_try(&self, verb: Verb, name: &str, failed: bool) -> Result<(), Stop> {
        let key = self.key(verb, name);
        let Some(last) = self.operations.get(&key) else {
            return Ok(());
        };
        if let Some((time, cause)) = last.retry_at.zip(last.cause) {
            return if time <= Instant::now() {
                Ok(())
            } else {
                Err(cause.into())
            };
        }
        let action = format!("{} scale set {name}", format!("{verb:?}").to_lowercase());
        let mut cause = failed.then(|| {
            Error::new(format!("cannot {action}: the operation has failed"))
                .cure("the activity log of the resource group says why")
        });
        if let Some(link) = last.link {
            let reply = self.send(Request::get(&action, link)).await?;
            if reply.status() != 404
                && reply
                    .json()
                    .is_ok_and(|body: Value| body["error"].is_object())
            {
                cause = Some(refusal(&reply));
            }
        }
        cause.map_or(Ok(()), |cause| {
            self.operations.fail(&key, cause.clone());
            Err(cause.into())
        })
    }

    /// Lists the scale sets. Empty if the resource group is gone.
    pub(crate) async fn sets(&self) -> Result<Vec<Resource>, Stop> {
        self.list("scale sets", SETS).await
    }

    pub(crate) async fn vms(&self) -> Result<Vec<Resource>, Stop> {
        self.list("VMs", "virtualMachines").await
    }

    /// Such as `running` or `deallocated`. No list of a resource group has it.
    pub(crate) async fn power_state(&self, vm: &str) -> Result<Option<String>, Stop> {
        let url = format!(
            "{}/virtualMachines/{}/instanceView?{VERSION}",
            self.url,
            escape(vm)
        );
        let reply = self
            .send(Request::get(format!("read VM {vm}"), url))
            .await?;
        let view: Value = reply.json_or(refusal)?;
        let mut statuses = view["statuses"].as_array().into_iter().flatten();
        let state = statuses.find_map(|s| s["code"].as_str()?.strip_prefix("PowerState/"));
        Ok(state.map(Into::into))
    }

    async fn list(&self, what: &str, kind: &str) -> Result<Vec<Resource>, Stop> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            value: Vec<Resource>,
            next_link: Option<String>,
        }
        let action = format!("list the {what} of resource group {}", self.name);
        let (mut all, mut url) = (Vec::new(), format!("{}/{kind}?{VERSION}", self.url));
        for number in 0..MAX_PAGES {
            let reply = self.send(Request::get(&action, &url)).await?;
            if number == 0 && is_absent(&reply) {
                return Ok(all);
            }
            let page: Page = reply.json_or(refusal)?;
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
    pub(crate) async fn get(&self, name: &str) -> Result<Option<Resource>, Stop> {
        let (action, url) = (format!("read scale set {name}"), self.set_url(name));
        let reply = self.send(Request::get(&action, &url)).await?;
        if is_absent(&reply) {
            return Ok(None);
        }
        Ok(Some(reply.json_or(refusal)?))
    }

    /// Creates a flexible set, which has no VM profile. Returns it, and when to look at it again.
    pub(crate) async fn create(
        &self,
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
        let reply = self.send(Request::put(&action, &url).json(&set)).await?;
        let set = reply.json_or(refusal)?;
        self.forget(Verb::Delete, name);
        self.begin(Verb::Create, name, &reply);
        Ok((set, pause(&reply)))
    }

    /// Deletes a set. Returns the time to wait, or `None` if it is gone.
    pub(crate) async fn delete(&self, name: &str) -> Result<Option<Duration>, Stop> {
        let (action, url) = (format!("delete scale set {name}"), self.set_url(name));
        let url = format!("{url}&forceDeletion=false");
        let reply = self.send(Request::delete(&action, &url)).await?;
        match reply.status() {
            202 => {
                self.begin(Verb::Delete, name, &reply);
                Ok(Some(pause(&reply)))
            }
            _ if reply.is_success() || is_absent(&reply) => Ok(None),
            _ => Err(refusal(&reply).into()),
        }
    }
}
