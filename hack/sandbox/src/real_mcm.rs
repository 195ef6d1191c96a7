//! The real machine-controller-manager, with only its cloud simulated (`hack/mcm`).

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::json;

use crate::manifest::Json;
use crate::simulator::{MCM_DEPLOYMENT, UPDATE_RESULT};
use crate::{Client, Process, Result, Sandbox, free_port, tools};

/// MCM for one namespace, until dropped. As in a seed, it is down while the Deployment
/// `machine-controller-manager`, once seen, has no replicas or is gone. It restarts when a Pod of
/// that name goes.
pub struct RealMcm {
    log: PathBuf,
    supervisor: Option<(Sender<()>, JoinHandle<()>)>,
}

impl RealMcm {
    /// Builds MCM with Go, pauses the simulated one in the namespace, and starts the real one.
    pub fn start(sandbox: &Sandbox, namespace: &str) -> Result<Self> {
        let log = sandbox.dir().join(format!("mcm-{namespace}.log"));
        let mut pod = Pod {
            binary: tools::build_mcm()?,
            kubeconfig: sandbox.kubeconfig_for(MCM_DEPLOYMENT)?,
            namespace: namespace.to_owned(),
            log: log.clone(),
            client: sandbox.client().clone(),
            has_seen_deployment: false,
            had_object: false,
            containers: [("manager", None), ("provider", None)],
        };
        sandbox
            .simulator()
            .tune(namespace, |knobs| knobs.paused = true);
        pod.sync()?;
        let (stop, stopped) = mpsc::channel();
        let thread = thread::spawn(move || {
            while stopped.recv_timeout(Duration::from_millis(200)) == Err(RecvTimeoutError::Timeout)
            {
                if let Err(error) = pod.sync().and_then(|()| update_nodes(&pod.client)) {
                    let _ = File::options()
                        .append(true)
                        .open(&pod.log)
                        .and_then(|mut log| writeln!(log, "sandbox: {error}"));
                }
            }
        });
        Ok(Self {
            log,
            supervisor: Some((stop, thread)),
        })
    }

    /// All that MCM has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }
}

impl Drop for RealMcm {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.supervisor.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

struct Pod {
    binary: PathBuf,
    kubeconfig: PathBuf,
    namespace: String,
    log: PathBuf,
    client: Client,
    has_seen_deployment: bool,
    had_object: bool,
    containers: [(&'static str, Option<Process>); 2],
}

impl Pod {
    /// Starts, restarts or stops the two halves, as a kubelet would.
    fn sync(&mut self) -> Result<()> {
        let deployment = self
            .client
            .get("Deployment", &self.namespace, MCM_DEPLOYMENT)?;
        self.has_seen_deployment |= deployment.is_some();
        let wanted = deployment.map_or(!self.has_seen_deployment, |found| found.replicas() > 0);
        let object = self.client.get("Pod", &self.namespace, MCM_DEPLOYMENT)?;
        let deleted = std::mem::replace(&mut self.had_object, object.is_some()) && object.is_none();
        for (half, process) in &mut self.containers {
            let running = process
                .as_mut()
                .is_some_and(|process| matches!(process.exited(), Ok(None)));
            if !wanted || deleted {
                *process = None;
            } else if !running {
                let mut command = Command::new(&self.binary);
                command.env_clear().args([
                    half,
                    "--address=127.0.0.1",
                    "--leader-elect=false",
                    "--v=2",
                ]);
                command.args([
                    "--port",
                    &free_port()?.to_string(),
                    "--namespace",
                    &self.namespace,
                ]);
                command.arg("--control-kubeconfig").arg(&self.kubeconfig);
                command.arg("--target-kubeconfig").arg(&self.kubeconfig);
                *process = Some(Process::spawn(&mut command, &self.log)?);
            }
        }
        Ok(())
    }
}

/// The node agent's part in an in-place update.
fn update_nodes(client: &Client) -> Result<()> {
    for node in client.list("Node", "")? {
        if node.condition("InPlaceUpdate")["reason"] == "ReadyForUpdate"
            && node.label(UPDATE_RESULT).is_empty()
        {
            let done = json!({"metadata": {"labels": {UPDATE_RESULT: "successful"}}});
            client.patch("Node", "", node.name(), &done)?;
        }
    }
    Ok(())
}
