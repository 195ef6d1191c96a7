//! The sandbox as a whole.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;
use std::{env, fs};

use serde_json::{Value, json};

use crate::manifest::Json;
use crate::runtime::lock;
use crate::servers::Servers;
use crate::{Audit, Client, Error, GoPeer, Identity, Result, Simulator, checkout, parse_yaml};

/// A running control plane with its simulator. Dropping it stops both and removes their files.
pub struct Sandbox {
    simulator: Simulator,
    audit: Audit,
    client: Client,
    dir: PathBuf,
    inline_user_data: bool,
    servers: Mutex<Servers>,
}

impl Sandbox {
    /// Starts with the CRDs in the folder `$SANDBOX_CRDS`, else with those in `manifests/crds`.
    pub fn start() -> Result<Self> {
        match env::var_os("SANDBOX_CRDS").filter(|dir| !dir.is_empty()) {
            Some(dir) => Self::with_crds(Path::new(&dir)),
            None => Self::with_crds(&checkout().join("manifests/crds")),
        }
    }

    /// Starts with the CRDs in the `*.yaml` files of a folder.
    pub fn with_crds(folder: &Path) -> Result<Self> {
        let crds = read_crds(folder)?;
        let servers = Servers::start()?;
        let dir = servers.site.scratch.path().to_owned();
        let client = Client::connect(&dir.join("admin.kubeconfig"))?;
        for crd in &crds {
            client.apply(crd)?;
        }
        let simulator = Client::connect(&impersonate(&servers, "simulator")?)?;
        Ok(Self {
            simulator: Simulator::start(simulator.kube())?,
            audit: Audit::open(dir.join("audit.log"), client.clone())?,
            client,
            dir,
            inline_user_data: crds.iter().any(keeps_inline_user_data),
            servers: Mutex::new(servers),
        })
    }

    /// A client with every right, as the user `admin`.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The stand-in for machine-controller-manager and the other controllers of a seed.
    pub fn simulator(&self) -> &Simulator {
        &self.simulator
    }

    /// The API server's audit log.
    pub fn audit(&self) -> &Audit {
        &self.audit
    }

    /// A folder for logs and other files, which goes with the sandbox.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The API server's port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        lock(&self.servers).site.port
    }

    /// Whether the Worker CRD keeps `pools[].userData`. Ours does; upstream's prunes it and
    /// requires `userDataSecretRef`.
    pub fn keeps_inline_user_data(&self) -> bool {
        self.inline_user_data
    }

    /// The kubeconfig of `admin`.
    pub fn kubeconfig(&self) -> PathBuf {
        self.dir.join("admin.kubeconfig")
    }

    /// A kubeconfig with every right, whose requests the audit log shows under the name `user`.
    pub fn kubeconfig_for(&self, user: &str) -> Result<PathBuf> {
        impersonate(&lock(&self.servers), user)
    }

    /// A kubeconfig with only the token of an existing ServiceAccount. The audit log shows it as
    /// `system:serviceaccount:NAMESPACE:NAME`.
    pub fn kubeconfig_for_service_account(&self, namespace: &str, name: &str) -> Result<PathBuf> {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token");
        let answer = self.client.send(
            "POST",
            &path,
            &json!({"spec": {"expirationSeconds": 86_400}}),
        )?;
        let user = format!("system:serviceaccount:{namespace}:{name}");
        lock(&self.servers)
            .site
            .kubeconfig(&user, &json!({"token": answer["status"]["token"]}))
    }

    /// A client certificate that may do everything until `end`.
    pub fn administrator(&self, end: SystemTime) -> Result<Identity> {
        lock(&self.servers).site.clients.administrator(end)
    }

    /// The process IDs of the API server and of etcd.
    pub(crate) fn server_ids(&self) -> [u32; 2] {
        lock(&self.servers).ids()
    }

    /// Kills the API server. etcd keeps the objects.
    pub fn stop_api_server(&self) {
        lock(&self.servers).stop_api_server();
    }

    /// Kills the API server if it runs, starts it on the same port, and waits until it is ready.
    pub fn restart_api_server(&self) -> Result<()> {
        lock(&self.servers).restart_api_server()
    }
}

fn impersonate(servers: &Servers, user: &str) -> Result<PathBuf> {
    let site = &servers.site;
    // The Go extension accepts no kubeconfig that impersonates, so it has a token of its own.
    if user == GoPeer::USER {
        return site.kubeconfig(user, &json!({"token": format!("{}-{user}", site.token)}));
    }
    site.kubeconfig(
        user,
        &json!({"token": site.token, "as": user, "as-groups": ["system:masters"]}),
    )
}

fn read_crds(folder: &Path) -> Result<Vec<Value>> {
    let unreadable = |path: &Path| Error::io(format!("read CRDs from {}", path.display()));
    let mut crds = Vec::new();
    for entry in fs::read_dir(folder).map_err(unreadable(folder))? {
        let path = entry.map_err(unreadable(folder))?.path();
        if path
            .extension()
            .is_some_and(|extension| extension == "yaml")
        {
            crds.extend(parse_yaml(
                &fs::read_to_string(&path).map_err(unreadable(&path))?,
            )?);
        }
    }
    crds.retain(|object| object["kind"] == "CustomResourceDefinition");
    if crds.is_empty() {
        return Err(Error::invalid(format!(
            "{} has no CRD in a *.yaml file",
            folder.display()
        )));
    }
    Ok(crds)
}

fn keeps_inline_user_data(crd: &Value) -> bool {
    let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    let pool = &schema["properties"]["spec"]["properties"]["pools"]["items"];
    crd.name() == "workers.extensions.gardener.cloud"
        && (pool["properties"].is_null() || pool["properties"]["userData"].is_object())
}
