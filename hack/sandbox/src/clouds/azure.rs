//! Microsoft Entra's token endpoint, and the scale sets and VMs of one resource group.
//!
//! Written from the REST specifications of Microsoft.Compute 2024-03-01 and of the client
//! credentials flow.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Answer, Asked};
use crate::Result;

/// The only subscription.
pub const SUBSCRIPTION: &str = "00000000-0000-4000-8000-000000000001";
/// Its tenant.
pub const TENANT: &str = "00000000-0000-4000-8000-000000000002";
/// The only application.
pub const CLIENT: &str = "00000000-0000-4000-8000-000000000003";
/// That application's client secret.
pub const SECRET: &str = "placeholder-secret";
/// The token of the workload identity that it trusts.
pub const ASSERTION: &str = "placeholder-assertion";

const SETS: &str = "virtualMachineScaleSets";

/// A flexible scale set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScaleSet {
    /// Unique in the resource group.
    pub name: String,
    /// An object of texts.
    pub tags: Value,
    /// It cannot be changed.
    pub fault_domains: u64,
    /// `Creating`, `Succeeded`, `Failed` or `Deleting`.
    pub state: &'static str,
}

/// What the cloud holds, and its settings.
pub struct ResourceGroup {
    /// Its name.
    pub name: String,
    /// In the order of their creation.
    pub sets: Vec<ScaleSet>,
    /// For each VM, the name of its scale set and the technical ID of its shoot.
    pub vms: Vec<(String, String)>,
    /// The names of the VMs that are deallocated.
    pub stopped: BTreeSet<String>,
    /// The longest page of a list.
    pub page_size: usize,
    /// Creations and deletions go on until [`finish`](Self::finish).
    pub slow: bool,
    /// The tokens that have not expired.
    pub tokens: BTreeSet<String>,
    /// Long operations fail with this code, and leave their set `Failed`.
    pub failure: Option<&'static str>,
    issued: usize,
}

/// Stops when dropped.
pub type Azure = super::Cloud<ResourceGroup>;

impl Azure {
    /// Serves plain HTTP, as both the authority and the resource manager.
    pub fn start(group: &str) -> Result<Self> {
        let group = ResourceGroup {
            name: group.into(),
            sets: Vec::new(),
            vms: Vec::new(),
            stopped: BTreeSet::new(),
            page_size: 1000,
            slow: false,
            tokens: BTreeSet::new(),
            failure: None,
            issued: 0,
        };
        Self::listen(false, group, ResourceGroup::answer)
    }
}

impl ResourceGroup {
    /// The resource ID of the scale set of that name.
    pub fn id(&self, set: &str) -> String {
        format!("{}/{SETS}/{set}", self.path())
    }

    fn path(&self) -> String {
        let name = &self.name;
        format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/{name}/providers/Microsoft.Compute")
    }

    /// Adds a scale set that is ready.
    pub fn add(&mut self, name: &str, fault_domains: u64, tags: Value) {
        self.sets.push(ScaleSet {
            name: name.into(),
            tags,
            fault_domains,
            state: "Succeeded",
        });
    }

    /// Ends every long operation.
    pub fn finish(&mut self) {
        let running = |set: &&mut ScaleSet| matches!(set.state, "Creating" | "Deleting");
        for set in self
            .sets
            .iter_mut()
            .filter(running)
            .filter(|_| self.failure.is_some())
        {
            set.state = "Failed";
        }
        self.sets.retain(|set| set.state != "Deleting");
        for set in self.sets.iter_mut().filter(|set| set.state == "Creating") {
            set.state = "Succeeded";
        }
    }

    /// What the cloud does with a request.
    pub fn answer(&mut self, asked: &Asked) -> Answer {
        if asked.method == "POST" && asked.path.ends_with("/oauth2/v2.0/token") {
            return self.sign_in(asked);
        }
        let header = asked.headers.get("authorization");
        let token = header.and_then(|text| text.strip_prefix("Bearer "));
        if !token.is_some_and(|token| self.tokens.contains(token)) {
            return fault(
                401,
                "ExpiredAuthenticationToken",
                "The access token has expired.",
            );
        }
        if !asked.query.contains_key("api-version") {
            return fault(
                400,
                "MissingApiVersionParameter",
                "The api-version is required.",
            );
        }
        let Some(path) = asked.path.strip_prefix(&format!("{}/", self.path())) else {
            return fault(
                404,
                "ResourceGroupNotFound",
                "The resource group could not be found.",
            );
        };
        let (kind, name) = path.split_once('/').unwrap_or((path, ""));
        let index = self.sets.iter().position(|set| set.name == name);
        let link = format!(
            "{}{}/operations/last?api-version=2024-03-01",
            asked.origin,
            self.path()
        );
        match (&*asked.method, kind, index) {
            ("GET", "operations", _) => Answer::json(
                200,
                &match self.failure {
                    Some(code) => {
                        json!({"status": "Failed", "error": {"code": code, "message": "It has failed."}})
                    }
                    None => json!({"status": "Succeeded"}),
                },
            ),
            ("GET", "virtualMachines", _) if name.ends_with("/instanceView") => {
                let stopped = self
                    .stopped
                    .contains(name.trim_end_matches("/instanceView"));
                let power = if stopped { "deallocated" } else { "running" };
                let codes = [
                    "ProvisioningState/succeeded",
                    &format!("PowerState/{power}"),
                ];
                Answer::json(
                    200,
                    &json!({"statuses": codes.map(|code| json!({"code": code}))}),
                )
            }
            ("GET", "virtualMachines", _) => self.page(asked, &self.shown_vms()),
            ("GET", SETS, _) if name.is_empty() => {
                let sets: Vec<Value> = self.sets.iter().map(|set| self.shown(set)).collect();
                self.page(asked, &sets)
            }
            ("GET", SETS, Some(index)) => Answer::json(200, &self.shown(&self.sets[index])),
            ("PUT", SETS, _) => self
                .put(name, index, &asked.json())
                .header("azure-asyncoperation", link),
            ("DELETE", SETS, Some(index)) => {
                self.delete(index).header("azure-asyncoperation", link)
            }
            ("DELETE", SETS, None) => Answer::empty(204),
            _ => fault(404, "ResourceNotFound", "The resource was not found."),
        }
    }

    fn sign_in(&mut self, asked: &Asked) -> Answer {
        let form = asked.form();
        let is = |field: &str, value: &str| form.get(field).is_some_and(|given| given == value);
        let refuse = |status, error, description: &str| {
            Answer::json(
                status,
                &json!({"error": error, "error_description": description}),
            )
        };
        if !asked.path.starts_with(&format!("/{TENANT}/")) {
            return refuse(400, "invalid_request", "AADSTS90002: Tenant not found.");
        }
        let scoped = form
            .get("scope")
            .is_some_and(|scope| scope.ends_with("/.default"));
        if !is("grant_type", "client_credentials") || !scoped {
            return refuse(
                400,
                "invalid_scope",
                "AADSTS1002012: The scope is not valid.",
            );
        }
        let bearer = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
        let federated = is("client_assertion_type", bearer) && is("client_assertion", ASSERTION);
        if !is("client_id", CLIENT) || federated == is("client_secret", SECRET) {
            // The real one repeats no secret. A careless proxy might.
            let text = format!(
                "AADSTS7000215: Invalid client secret provided. {}",
                asked.body
            );
            return refuse(401, "invalid_client", &text);
        }
        self.issued += 1;
        let token = format!("placeholder-token-{}", self.issued);
        self.tokens.insert(token.clone());
        let grant = json!({"token_type": "Bearer", "expires_in": 3599, "access_token": token});
        Answer::json(200, &grant)
    }

    fn page(&self, asked: &Asked, all: &[Value]) -> Answer {
        let start = asked
            .query
            .get("$skiptoken")
            .and_then(|text| text.parse().ok());
        let start: usize = start.unwrap_or(0);
        let (end, origin, path) = (start + self.page_size, &asked.origin, &asked.path);
        let mut page = json!({"value": all.get(start..end.min(all.len())).unwrap_or_default()});
        if end < all.len() {
            page["nextLink"] =
                format!("{origin}{path}?api-version=2024-03-01&%24skiptoken={end}").into();
        }
        Answer::json(200, &page)
    }

    fn put(&mut self, name: &str, index: Option<usize>, wanted: &Value) -> Answer {
        let count = wanted["properties"]["platformFaultDomainCount"].as_u64();
        let Some(count) =
            count.filter(|count| (1..=3).contains(count) && wanted["location"].is_string())
        else {
            return fault(
                400,
                "InvalidParameter",
                "The fault domain count must be 1 to 3.",
            );
        };
        if index.is_some_and(|index| self.sets[index].fault_domains != count) {
            return fault(
                409,
                "PropertyChangeNotAllowed",
                "The fault domain count is fixed.",
            );
        }
        self.sets.retain(|set| set.name != name);
        let set = ScaleSet {
            name: name.into(),
            tags: wanted["tags"].clone(),
            fault_domains: count,
            state: "Creating",
        };
        // Even the quickest creation ends after its reply.
        let answer = Answer::json(if index.is_some() { 200 } else { 201 }, &self.shown(&set));
        self.sets.push(set);
        self.go_on(answer)
    }

    fn delete(&mut self, index: usize) -> Answer {
        if self
            .vms
            .iter()
            .any(|(set, _)| *set == self.sets[index].name)
        {
            return fault(
                409,
                "OperationNotAllowed",
                "The scale set still contains VMs.",
            );
        }
        self.sets[index].state = "Deleting";
        self.go_on(Answer::empty(202))
    }

    fn go_on(&mut self, answer: Answer) -> Answer {
        if !self.slow {
            self.finish();
        }
        answer.header("retry-after", "1")
    }

    fn shown(&self, set: &ScaleSet) -> Value {
        json!({
            "id": self.id(&set.name),
            "name": set.name,
            "tags": set.tags,
            "properties": {
                "orchestrationMode": "Flexible",
                "platformFaultDomainCount": set.fault_domains,
                "provisioningState": set.state,
            },
        })
    }

    /// Azure writes the resource group of a link in upper case.
    fn shown_vms(&self) -> Vec<Value> {
        let vm = |(index, (set, shoot)): (usize, &(String, String))| {
            let link = self
                .id(set)
                .replacen(&self.name, &self.name.to_uppercase(), 1);
            json!({
                "id": format!("{}/virtualMachines/vm-{index}", self.path()),
                "name": format!("vm-{index}"),
                "tags": {format!("kubernetes.io-cluster-{shoot}"): "1", "kubernetes.io-role-node": "1"},
                "properties": {"virtualMachineScaleSet": {"id": link}},
            })
        };
        self.vms.iter().enumerate().map(vm).collect()
    }
}

/// A refusal, as the resource manager words it.
pub fn fault(status: u16, code: &str, message: &str) -> Answer {
    Answer::json(
        status,
        &json!({"error": {"code": code, "message": message}}),
    )
}
