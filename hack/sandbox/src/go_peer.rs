//! The Go extension for AWS, to compare with.

use std::path::Path;
use std::process::Command;

use crate::{Error, Process, Result, Sandbox, free_port};

/// How to run a `gardener-extension-provider-aws` binary.
#[derive(Clone, Copy, Debug)]
pub struct GoPeer {
    /// How many Workers it reconciles at once.
    pub concurrency: u32,
    /// Its rate limit, in requests a second.
    pub qps: u32,
    /// How many requests may go at once despite that limit.
    pub burst: u32,
}

impl GoPeer {
    /// The audit log's name for it.
    pub const USER: &str = "go-peer";

    /// The values of its Helm chart.
    pub const DEFAULTS: Self = Self {
        concurrency: 5,
        qps: 100,
        burst: 130,
    };

    /// With a rate limit that it does not reach.
    pub const TUNED: Self = Self {
        concurrency: 50,
        qps: 2000,
        burst: 4000,
    };

    /// Whether the release knows `userDataSecretRef`. A binary that was built without upstream's
    /// Makefile does not know its own version.
    pub fn reads_user_data_secrets(binary: &Path) -> Result<bool> {
        mentions(binary, "userDataSecretRef")
    }

    /// Runs only its worker controller, and returns once that works. Left to its defaults, the
    /// program would listen on every address and ask the EC2 metadata service for credentials.
    pub fn start(self, binary: &Path, sandbox: &Sandbox) -> Result<Process> {
        let Self {
            concurrency,
            qps,
            burst,
        } = self;
        let binary = std::fs::canonicalize(binary)
            .map_err(Error::io(format!("find {}", binary.display())))?;
        let (dir, kubeconfig) = (sandbox.dir(), sandbox.kubeconfig_for(Self::USER)?);
        let config = format!(
            "apiVersion: aws.provider.extensions.config.gardener.cloud/v1alpha1\n\
             kind: ControllerConfiguration\n\
             clientConnection: {{qps: {qps}, burst: {burst}}}\n"
        );
        let log = dir.join("go-peer.log");
        std::fs::write(dir.join("go-peer.yaml"), config)
            .and_then(|()| std::fs::write(&log, ""))
            .map_err(Error::io("write the Go extension's files"))?;
        // Releases that still have this webhook know no wildcard.
        let webhooks = if mentions(&binary, "webhook/controlplaneexposure")? {
            "controlplane,controlplaneexposure,shoot,cloudprovider"
        } else {
            "*"
        };
        let mut command = Command::new(binary);
        command
            .current_dir(dir)
            .env_clear()
            .envs([("TZ", "UTC"), ("AWS_EC2_METADATA_DISABLED", "true")])
            .envs([("KUBECONFIG", &kubeconfig), ("GARDEN_KUBECONFIG", &kubeconfig)])
            .args([
                "--config-file=go-peer.yaml",
                "--disable-controllers=backupbucket,backupentry,bastion,controlplane,dnsrecord,infrastructure,healthcheck,heartbeat",
                "--leader-election=false",
                "--heartbeat-namespace=default",
                "--metrics-bind-address=0",
                "--health-bind-address=0",
                "--webhook-config-server-host=127.0.0.1",
                "--webhook-config-cert-dir=go-peer-certificates",
            ])
            .arg(format!("--disable-webhooks={webhooks}"))
            .arg(format!("--worker-max-concurrent-reconciles={concurrency}"))
            .arg(format!("--webhook-config-server-port={}", free_port()?));
        let mut process = Process::spawn(&mut command, &log)?;
        process.await_log("the Go extension", "Starting workers")?;
        Ok(process)
    }
}

fn mentions(binary: &Path, text: &str) -> Result<bool> {
    let bytes = std::fs::read(binary).map_err(Error::io(format!("read {}", binary.display())))?;
    Ok(bytes.utf8_chunks().any(|part| part.valid().contains(text)))
}
