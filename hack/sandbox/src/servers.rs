//! Running etcd and kube-apiserver.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::runtime::{PATIENCE, poll};
use crate::scratch::Scratch;
use crate::{Authority, Client, Error, GoPeer, Process, Result, audit, free_port, tool};

/// Fields drop in this order: the servers stop before their folder goes.
pub(crate) struct Servers {
    api_server: Process,
    etcd: Process,
    pub site: Site,
}

/// What stays the same when the API server restarts.
pub(crate) struct Site {
    pub scratch: Scratch,
    pub token: String,
    /// Signs the certificates of clients.
    pub clients: Authority,
    pub port: u16,
    etcd_url: String,
}

impl Servers {
    /// Another process may take a port between our probe and the server's bind, hence the retries.
    pub(crate) fn start() -> Result<Self> {
        let mut result = Self::start_once();
        for _ in 0..3 {
            if matches!(&result, Err(Error::Start { log, .. }) if log.contains("address already in use"))
            {
                result = Self::start_once();
            }
        }
        result
    }

    fn start_once() -> Result<Self> {
        let site = Site {
            scratch: Scratch::new()?,
            token: random_token()?,
            clients: Authority::new()?,
            port: free_port()?,
            etcd_url: format!("http://127.0.0.1:{}", free_port()?),
        };
        site.scratch.write(
            "tokens.csv",
            &format!(
                "{token},admin,admin,system:masters\n{token}-{peer},{peer},{peer},system:masters\n",
                token = site.token,
                peer = GoPeer::USER,
            ),
        )?;
        site.scratch.write("clients.crt", &site.clients.pem())?;
        site.scratch.write("audit-policy.yaml", audit::POLICY)?;
        let etcd = site.spawn_etcd()?;
        let api_server = site.spawn_api_server()?;
        let mut servers = Self {
            api_server,
            etcd,
            site,
        };
        servers.await_ready()?;
        Ok(servers)
    }

    pub(crate) fn ids(&self) -> [u32; 2] {
        [self.api_server.id(), self.etcd.id()]
    }

    pub(crate) fn stop_api_server(&mut self) {
        self.api_server.kill();
    }

    pub(crate) fn restart_api_server(&mut self) -> Result<()> {
        self.stop_api_server();
        self.api_server = self.site.spawn_api_server()?;
        self.await_ready()
    }

    fn await_ready(&mut self) -> Result<()> {
        let kubeconfig = self
            .site
            .kubeconfig("admin", &json!({"token": self.site.token}))?;
        let failure = |what: &str, process: &Process| Error::Start {
            what: what.to_owned(),
            log: process.log_tail(),
        };
        let ready = poll(PATIENCE, || {
            for (name, process) in [
                ("etcd", &mut self.etcd),
                ("kube-apiserver", &mut self.api_server),
            ] {
                if process.exited()?.is_some() {
                    return Err(failure(name, process));
                }
            }
            // Connecting fails too, until the server has written its certificate.
            Ok(Client::connect(&kubeconfig)
                .and_then(|client| client.read("/readyz"))
                .ok())
        })?;
        ready
            .map(drop)
            .ok_or_else(|| failure("kube-apiserver", &self.api_server))
    }
}

impl Site {
    pub(crate) fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    pub(crate) fn kubeconfig(&self, name: &str, user: &Value) -> Result<PathBuf> {
        let authority = self.scratch.path().join("apiserver.crt");
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "sandbox",
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": name}}],
            "clusters": [{"name": "sandbox", "cluster": {"server": self.url(), "certificate-authority": authority}}],
            "users": [{"name": name, "user": user}],
        });
        self.scratch.write(
            &format!("{}.kubeconfig", name.replace([':', '/'], "-")),
            &format!("{config:#}\n"),
        )
    }

    fn spawn_etcd(&self) -> Result<Process> {
        let peer_url = format!("http://127.0.0.1:{}", free_port()?);
        self.spawn(
            "etcd",
            &[
                "--data-dir=etcd",
                "--unsafe-no-fsync",
                "--quota-backend-bytes=8000000000",
                &format!("--listen-client-urls={}", self.etcd_url),
                &format!("--advertise-client-urls={}", self.etcd_url),
                &format!("--listen-peer-urls={peer_url}"),
                &format!("--initial-advertise-peer-urls={peer_url}"),
                &format!("--initial-cluster=default={peer_url}"),
            ],
        )
    }

    fn spawn_api_server(&self) -> Result<Process> {
        self.spawn(
            "kube-apiserver",
            &[
                &format!("--etcd-servers={}", self.etcd_url),
                &format!("--secure-port={}", self.port),
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--service-cluster-ip-range=10.0.0.0/16",
                "--authorization-mode=RBAC",
                "--token-auth-file=tokens.csv",
                "--client-ca-file=clients.crt",
                // The server makes its TLS key before it reads these, so that key can sign tokens too.
                "--cert-dir=.",
                "--service-account-key-file=apiserver.key",
                "--service-account-signing-key-file=apiserver.key",
                "--service-account-issuer=https://kubernetes.default.svc",
                // Both wait for a kube-controller-manager: to make ServiceAccounts, and to lift a taint.
                "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
                "--enable-priority-and-fairness=false",
                "--profiling=false",
                "--audit-policy-file=audit-policy.yaml",
                "--audit-log-path=audit.log",
                // In megabytes. Rotation would take the file from under its reader.
                "--audit-log-maxsize=1000000",
            ],
        )
    }

    fn spawn(&self, program: &str, arguments: &[&str]) -> Result<Process> {
        let mut command = Command::new(tool(program)?);
        // A clean environment keeps out ETCD_* settings and proxies. GOGC trades memory for CPU,
        // up to a limit that only the largest benchmark reaches.
        command
            .args(arguments)
            .current_dir(self.scratch.path())
            .env_clear()
            .envs([("GOGC", "300"), ("GOMEMLIMIT", "9GiB")]);
        if cfg!(target_arch = "aarch64") {
            command.env("ETCD_UNSUPPORTED_ARCH", "arm64");
        }
        Process::spawn(
            &mut command,
            &self.scratch.path().join(format!("{program}.log")),
        )
    }
}

fn random_token() -> Result<String> {
    let mut bytes = [0; 16];
    File::open("/dev/urandom")
        .and_then(|mut source| source.read_exact(&mut bytes))
        .map_err(Error::io("read /dev/urandom"))?;
    Ok(hex::encode(bytes))
}
