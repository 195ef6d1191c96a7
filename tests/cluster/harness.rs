//! A namespace and a controller for each test, on a control plane that they all share.
//!
//! ```ignore
//! let shoot = Shoot::new();
//! shoot.load(include_str!("../../manifests/examples/local.yaml"));
//! let _controller = shoot.run(&[]);
//! shoot.await_success();
//!
//! shoot.tune(|mcm| mcm.hold_pending = true);
//! shoot.edit_worker(|worker| worker["spec"]["pools"][0]["machineType"] = "large".into());
//! shoot.request("reconcile");
//! shoot.eventually("a second MachineSet", || shoot.list("MachineSet").len() == 2);
//! ```
//!
//! Every call blocks, and panics if it fails. A failed test prints the Worker's status, the
//! machines and the controller's log.

#![allow(dead_code, reason = "a toolbox: not every tool is in use at all times")]

use std::io::Write;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use sandbox::{Client, Knobs, Process, RealMcm, Request, Sandbox};
use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_gardener-worker");
pub const OPERATION: &str = "gardener.cloud/operation";
pub const AZURE_ADDRESSES: [&str; 2] = ["AZURE_AUTHORITY_HOST", "AZURE_RESOURCE_MANAGER_ENDPOINT"];
const AWS_ADDRESSES: [&str; 3] = [
    "AWS_ENDPOINT_URL_EC2",
    "AWS_ENDPOINT_URL_STS",
    "AWS_ENDPOINT_URL_SERVICE_QUOTAS",
];
pub const TIMESTAMP: &str = "gardener.cloud/timestamp";

/// The control plane of all tests that can keep to their own namespace.
pub fn shared_sandbox() -> Arc<Sandbox> {
    static SHARED: LazyLock<sandbox::Result<Arc<Sandbox>>> =
        LazyLock::new(|| Sandbox::start().map(Arc::new));
    Arc::clone(SHARED.as_ref().unwrap_or_else(|error| panic!("{error}")))
}

/// A control plane of one's own, for whole-seed controllers and for faults. It takes seconds.
pub fn private_sandbox() -> Arc<Sandbox> {
    Arc::new(ok(Sandbox::start()))
}

/// Waits until `check` holds, for two minutes or `$SANDBOX_TIMEOUT` seconds.
#[track_caller]
pub fn eventually(description: &str, mut check: impl FnMut() -> bool) {
    let seconds = std::env::var("SANDBOX_TIMEOUT").map_or(120, |text| text.parse().unwrap());
    let start = Instant::now();
    while !check() {
        assert!(
            start.elapsed().as_secs() < seconds,
            "timed out waiting for: {description}"
        );
        std::thread::sleep(
            (start.elapsed() / 8).clamp(Duration::from_millis(20), Duration::from_millis(500)),
        );
    }
}

/// The `metadata.name` of an object.
pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

#[track_caller]
fn ok<T>(result: sandbox::Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// A shoot's namespace in the seed.
pub struct Shoot {
    pub sandbox: Arc<Sandbox>,
    pub namespace: String,
    /// Where the commands find AWS and Azure. By default that is no URL.
    pub cloud: OnceLock<String>,
    real_mcm: Option<RealMcm>,
}

impl Shoot {
    /// A fresh namespace in the shared sandbox.
    pub fn new() -> Self {
        Self::on(&shared_sandbox())
    }

    /// A fresh namespace in the given sandbox.
    pub fn on(sandbox: &Arc<Sandbox>) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(1);
        Self::named(
            sandbox,
            &format!("shoot--t--{:03}", COUNT.fetch_add(1, Ordering::Relaxed)),
        )
    }

    /// A namespace whose name matters. No other test in that sandbox may use it.
    pub fn named(sandbox: &Arc<Sandbox>, namespace: &str) -> Self {
        let shoot = Self {
            sandbox: Arc::clone(sandbox),
            namespace: namespace.to_owned(),
            cloud: OnceLock::new(),
            real_mcm: None,
        };
        shoot.apply(
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}),
        );
        shoot
    }

    /// A namespace with the real MCM in place of the simulated one. That needs Go, so mark the test
    /// `#[ignore]` and put `real_mcm` in its path: `make test-mcm` then runs it.
    pub fn with_real_mcm() -> Self {
        // MCM takes every Node of its API server for its own.
        let mut shoot = Self::on(&private_sandbox());
        shoot.real_mcm = Some(ok(RealMcm::start(&shoot.sandbox, &shoot.namespace)));
        shoot
    }

    pub fn client(&self) -> &Client {
        self.sandbox.client()
    }

    /// Applies a manifest that was written for another namespace.
    #[track_caller]
    pub fn load(&self, yaml: &str) {
        self.load_with(yaml, |_| {});
    }

    /// As `load`, with `edit` called on each object first. The Worker is applied last.
    #[track_caller]
    pub fn load_with(&self, yaml: &str, mut edit: impl FnMut(&mut Value)) {
        let mut objects = self.parse(yaml);
        objects.sort_by_key(|object| object["kind"] == "Worker");
        for mut object in objects {
            edit(&mut object);
            self.apply(object);
        }
    }

    /// The objects of a manifest, with its Worker's namespace replaced by ours wherever it occurs.
    #[track_caller]
    pub fn parse(&self, yaml: &str) -> Vec<Value> {
        let objects = ok(sandbox::parse_yaml(yaml));
        let worker = objects.iter().find(|object| object["kind"] == "Worker");
        match worker.and_then(|worker| worker["metadata"]["namespace"].as_str()) {
            Some(theirs) => ok(sandbox::parse_yaml(&yaml.replace(theirs, &self.namespace))),
            None => objects,
        }
    }

    /// Creates an object or merges it into the live one, status included. The namespace defaults to
    /// ours. Inline `userData` moves into a Secret where the Worker CRD would prune it.
    #[track_caller]
    pub fn apply(&self, mut object: Value) -> Value {
        if object["metadata"]["namespace"].is_null() {
            object["metadata"]["namespace"] = self.namespace.as_str().into();
        }
        self.fit_user_data(&mut object);
        ok(self.client().apply(&object))
    }

    fn fit_user_data(&self, object: &mut Value) {
        if object["kind"] != "Worker" || self.sandbox.keeps_inline_user_data() {
            return;
        }
        let pools = object
            .pointer_mut("/spec/pools")
            .and_then(Value::as_array_mut);
        for pool in pools.into_iter().flatten().filter_map(Value::as_object_mut) {
            if let Some(data) = pool.remove("userData") {
                let secret = format!("user-data-{}", pool["name"].as_str().unwrap());
                self.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": secret}, "data": {"data": data}}));
                pool.insert(
                    "userDataSecretRef".to_owned(),
                    json!({"name": secret, "key": "data"}),
                );
            }
        }
    }

    #[track_caller]
    pub fn find(&self, kind: &str, name: &str) -> Option<Value> {
        ok(self.client().get(kind, &self.namespace, name))
    }

    #[track_caller]
    pub fn get(&self, kind: &str, name: &str) -> Value {
        self.find(kind, name)
            .unwrap_or_else(|| panic!("there is no {kind} {name}"))
    }

    /// In order of name. For `Node`, those of this shoot's machines.
    #[track_caller]
    pub fn list(&self, kind: &str) -> Vec<Value> {
        let mut objects = ok(self.client().list(kind, &self.namespace));
        if kind == "Node" {
            objects
                .retain(|node| node["metadata"]["labels"]["sandbox/namespace"] == self.namespace);
        }
        objects
    }

    #[track_caller]
    pub fn names(&self, kind: &str) -> Vec<String> {
        self.list(kind)
            .iter()
            .map(|object| name(object).to_owned())
            .collect()
    }

    /// A JSON patch if `patch` is an array, else a merge patch.
    #[track_caller]
    pub fn patch(&self, kind: &str, name: &str, patch: &Value) -> Value {
        ok(self.client().patch(kind, &self.namespace, name, patch))
    }

    /// Merges `status` into the object's status.
    #[track_caller]
    pub fn patch_status(&self, kind: &str, name: &str, status: &Value) -> Value {
        ok(self
            .client()
            .patch_status(kind, &self.namespace, name, status))
    }

    /// Reads, changes and writes an object, again if someone else wrote in between.
    #[track_caller]
    pub fn edit(&self, kind: &str, name: &str, mut change: impl FnMut(&mut Value)) -> Value {
        loop {
            let mut object = self.get(kind, name);
            change(&mut object);
            self.fit_user_data(&mut object);
            let patch = json!([{"op": "replace", "path": "", "value": object}]);
            match self.client().patch(kind, &self.namespace, name, &patch) {
                Err(error) if error.status() == Some(409) => {}
                result => return ok(result),
            }
        }
    }

    /// Does not wait for finalizers.
    #[track_caller]
    pub fn delete(&self, kind: &str, name: &str) {
        ok(self.client().delete(kind, &self.namespace, name));
    }

    /// The namespace's first Worker.
    #[track_caller]
    pub fn worker(&self) -> Value {
        self.list("Worker")
            .into_iter()
            .next()
            .expect("there is no Worker")
    }

    /// Changes the Worker. As in Gardener, nothing happens until a `request`.
    #[track_caller]
    pub fn edit_worker(&self, change: impl FnMut(&mut Value)) {
        self.edit("Worker", name(&self.worker()), change);
    }

    /// Changes the Shoot inside the Cluster.
    #[track_caller]
    pub fn edit_shoot(&self, mut change: impl FnMut(&mut Value)) {
        self.edit("Cluster", &self.namespace, |cluster| {
            change(&mut cluster["spec"]["shoot"]);
        });
    }

    /// Asks for `reconcile`, `migrate`, `restore` or `wait-for-state`, as gardenlet does.
    #[track_caller]
    pub fn request(&self, operation: &str) {
        let annotations = json!({OPERATION: operation, TIMESTAMP: Timestamp::now().to_string()});
        self.patch(
            "Worker",
            name(&self.worker()),
            &json!({"metadata": {"annotations": annotations}}),
        );
    }

    /// Waits until gardenlet would call the Worker ready, and returns it.
    #[track_caller]
    pub fn await_success(&self) -> Value {
        self.await_worker("the Worker to succeed", is_ready)
    }

    /// Waits until the Worker reports an error with `text` in its description, and returns it.
    #[track_caller]
    pub fn await_error(&self, text: &str) -> Value {
        self.await_worker(&format!("an error with {text:?}"), |worker| {
            worker["status"]["lastError"]["description"]
                .as_str()
                .is_some_and(|found| found.contains(text))
        })
    }

    /// Waits until the Worker passes `check`, and returns it as it was then.
    #[track_caller]
    pub fn await_worker(&self, description: &str, check: impl Fn(&Value) -> bool) -> Value {
        let mut worker = Value::Null;
        eventually(description, || {
            worker = self.worker();
            check(&worker)
        });
        worker
    }

    /// Requests a reconcile and waits for its success.
    #[track_caller]
    pub fn reconcile(&self) -> Value {
        self.request("reconcile");
        self.await_success()
    }

    #[track_caller]
    #[allow(clippy::unused_self, reason = "reads like the other waits")]
    pub fn eventually(&self, description: &str, check: impl FnMut() -> bool) {
        eventually(description, check);
    }

    /// Changes how the simulated MCM behaves here.
    pub fn tune(&self, change: impl FnOnce(&mut Knobs)) {
        self.sandbox.simulator().tune(&self.namespace, change);
    }

    /// The present position in the audit log.
    pub fn mark(&self) -> usize {
        ok(self.sandbox.audit().mark())
    }

    /// What this shoot's controllers have asked of the API server since a `mark`.
    pub fn requests_since(&self, mark: usize) -> Vec<Request> {
        let user = self.user("controller");
        ok(self
            .sandbox
            .audit()
            .since(mark, |request| request.user == user))
    }

    /// What they have tried to change since a `mark`.
    pub fn writes_since(&self, mark: usize) -> Vec<Request> {
        self.requests_since(mark)
            .into_iter()
            .filter(Request::is_write)
            .collect()
    }

    /// The audit log's name for this shoot's `controller` or `cli`.
    pub fn user(&self, role: &str) -> String {
        format!("{role}-{}", self.namespace)
    }

    /// A kubeconfig for `user(role)`.
    pub fn kubeconfig(&self, role: &str) -> PathBuf {
        ok(self.sandbox.kubeconfig_for(&self.user(role)))
    }

    /// Starts a controller for this namespace alone. A `--flag` here replaces its default.
    pub fn run(&self, arguments: &[&str]) -> Controller {
        let arguments = [&["--namespace", &self.namespace], arguments].concat();
        Controller::start(&self.sandbox, &self.kubeconfig("controller"), &arguments)
    }

    /// As `run`, with more variables in the environment.
    pub fn run_with(&self, variables: &[(&str, &str)], arguments: &[&str]) -> Controller {
        let arguments = [&["--namespace", &self.namespace], arguments].concat();
        let mut command = Controller::command(&self.kubeconfig("controller"), &arguments);
        command.envs(variables.iter().copied());
        Controller::spawn(&self.sandbox, command)
    }

    /// Runs the binary to its end, as `user("cli")` through `KUBECONFIG`.
    pub fn cli(&self, arguments: &[&str]) -> Output {
        let cloud = self.cloud.get().map_or("nowhere", String::as_str);
        let addresses = AZURE_ADDRESSES.into_iter().chain(AWS_ADDRESSES);
        Command::new(BINARY)
            .args(arguments)
            .envs(addresses.map(|name| (name, cloud)))
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .env("KUBECONFIG", self.kubeconfig("cli"))
            .output()
            .unwrap()
    }
}

impl Drop for Shoot {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        eprintln!("--- namespace {}", self.namespace);
        for kind in [
            "Worker",
            "MachineDeployment",
            "MachineSet",
            "Machine",
            "MachineClass",
        ] {
            for object in self
                .client()
                .list(kind, &self.namespace)
                .unwrap_or_default()
            {
                let deleting = object["metadata"]
                    .get("deletionTimestamp")
                    .map_or("", |_| " (deleting)");
                eprintln!("{kind} {}{deleting}: {}", name(&object), object["status"]);
            }
        }
        for remark in self.sandbox.simulator().remarks(&self.namespace) {
            eprintln!("simulator: {remark}");
        }
        if let Some(mcm) = &self.real_mcm {
            eprintln!("--- end of MCM's log\n{}", tail(&mcm.log()));
        }
    }
}

/// gardenlet's test of a Worker.
pub fn is_ready(worker: &Value) -> bool {
    let (annotations, status) = (&worker["metadata"]["annotations"], &worker["status"]);
    let second = |time: &Value| Some(time.as_str()?.parse::<Timestamp>().ok()?.as_second());
    annotations[OPERATION].is_null()
        && status["lastError"].is_null()
        && status["observedGeneration"] == worker["metadata"]["generation"]
        && status["lastOperation"]["state"] == "Succeeded"
        && second(&annotations[TIMESTAMP]) <= second(&status["lastOperation"]["lastUpdateTime"])
}

/// A `gardener-worker run` process, killed when dropped.
#[must_use = "dropping it kills the controller"]
pub struct Controller {
    pub process: Process,
    command: Command,
    log: PathBuf,
}

impl Controller {
    /// Without `--namespace` it serves the whole seed, so it needs a `private_sandbox`.
    pub fn start(sandbox: &Sandbox, kubeconfig: &Path, arguments: &[&str]) -> Self {
        Self::spawn(sandbox, Self::command(kubeconfig, arguments))
    }

    /// What `start` runs.
    pub fn command(kubeconfig: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command
            .arg("run")
            .arg("--kubeconfig")
            .arg(kubeconfig)
            .args(arguments);
        command.env("AWS_EC2_METADATA_DISABLED", "true");
        // Neither is a URL, so no test reaches Azure by mistake.
        command.envs(AZURE_ADDRESSES.map(|name| (name, "nowhere")));
        command.env("NO_PROXY", "127.0.0.1");
        for (flag, default) in [
            ("--leader-election", "false"),
            ("--log-format", "text"),
            ("--metrics-bind-address", "127.0.0.1:0"),
            ("--health-bind-address", "127.0.0.1:0"),
        ] {
            if !arguments
                .iter()
                .any(|given| given.split('=').next() == Some(flag))
            {
                command.arg(format!("{flag}={default}"));
            }
        }
        command
    }

    /// Starts the command as it is, with none of the defaults of `start`.
    pub fn spawn(sandbox: &Sandbox, mut command: Command) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(1);
        let log = sandbox.dir().join(format!(
            "controller-{}.log",
            COUNT.fetch_add(1, Ordering::Relaxed)
        ));
        Self {
            process: ok(Process::spawn(&mut command, &log)),
            command,
            log,
        }
    }

    /// All it has printed, across restarts.
    pub fn log(&self) -> String {
        self.process.log()
    }

    #[track_caller]
    pub fn await_log(&self, text: &str) {
        eventually(&format!("{text:?} in the log"), || {
            self.log().contains(text)
        });
    }

    /// The status and body of a GET of `/metrics`, `/healthz` or `/readyz`.
    #[track_caller]
    pub fn fetch(&self, path: &str) -> (u16, String) {
        let server = if path == "/metrics" {
            "metrics"
        } else {
            "health"
        };
        let announcement = format!("serving {server} on http://127.0.0.1:");
        self.await_log(&announcement);
        let log = self.log();
        let rest = log.rsplit(&announcement).next().unwrap();
        let port = rest.split(|c: char| !c.is_ascii_digit()).next().unwrap();
        let mut stream = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_mins(1)))
            .unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        let answer = std::io::read_to_string(stream).unwrap();
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        (
            head.split(' ').nth(1).unwrap().parse().unwrap(),
            body.into(),
        )
    }

    /// SIGKILL.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// Sends SIGTERM and waits for the end.
    #[track_caller]
    pub fn terminate(&mut self) -> ExitStatus {
        ok(self.process.signal("TERM"));
        self.await_exit()
    }

    #[track_caller]
    pub fn await_exit(&mut self) -> ExitStatus {
        eventually("the controller to exit", || {
            ok(self.process.exited()).is_some()
        });
        ok(self.process.exited()).unwrap()
    }

    /// Kills it if it runs, and starts it again with the same arguments.
    pub fn restart(&mut self) {
        self.kill();
        self.process = ok(Process::spawn(&mut self.command, &self.log));
    }
}

impl Drop for Controller {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let exit = self.process.exited();
            eprintln!(
                "--- end of the controller's log (exit: {exit:?})\n{}",
                tail(&self.log())
            );
        }
    }
}

fn tail(log: &str) -> String {
    let lines: Vec<_> = log.lines().collect();
    lines[lines.len().saturating_sub(60)..].join("\n")
}
