//! Records a controller's requests for one shoot, and sends them for all. No reply is decoded.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use futures::{StreamExt, TryStreamExt, stream};
use http::header::{ACCEPT, CONTENT_TYPE};
use http_body_util::BodyExt;
use kube::client::Body;
use serde_json::Value;

use super::contender::Contender;
use super::rig::{Rig, SENDERS};
use super::usage;
use super::workload::namespace;
use crate::runtime::lock;
use crate::{Call, Error, Fate, Proxy, Result, rest};

pub(super) struct Recording {
    pub first: Requests,
    pub no_change: Requests,
}

/// The requests of one pass.
pub(super) struct Requests {
    /// The namespace that they name.
    model: String,
    /// Each with the text of its body, which depends on no resourceVersion.
    calls: Vec<(Call, String)>,
    watches: Vec<Call>,
}

impl Recording {
    /// Adds `shoot` to the seed, and lets the controller reconcile it twice.
    pub(super) fn of(rig: &Rig, ours: Contender, shoot: usize) -> Result<Self> {
        rig.load_shoots(shoot..shoot + 1)?;
        let proxy = Proxy::start(&rig.sandbox.kubeconfig())?;
        let calls = Arc::new(Mutex::new(Vec::new()));
        let recorded = Arc::clone(&calls);
        proxy.decide(move |call| {
            lock(&recorded).push(call.clone());
            Fate::Pass
        });
        let _process = ours.start_with(&rig.sandbox, proxy.kubeconfig(), &[])?;
        let calls_until = |successes| {
            rig.await_successes(successes)?;
            rig.await_quiet()?;
            Ok::<_, Error>(std::mem::take(&mut *lock(&calls)))
        };
        let first = calls_until(1)?;
        rig.request(shoot, None)?;
        let no_change = calls_until(2)?;

        let watches = first.iter().filter(|call| call.watch);
        let watches: BTreeMap<_, _> = watches.map(|call| (&call.path, call)).collect();
        let model = namespace(shoot);
        let is_own = |call: &&Call| !call.watch && call.path.contains(&model);
        let requests = |calls: &[Call]| Requests {
            model: model.clone(),
            calls: calls.iter().filter(is_own).map(unconditional).collect(),
            watches: watches.values().copied().cloned().collect(),
        };
        Ok(Self {
            first: requests(&first),
            no_change: requests(&no_change),
        })
    }
}

fn unconditional(call: &Call) -> (Call, String) {
    let mut body = call.body.clone();
    if let Some(Value::Object(metadata)) = body.get_mut("metadata") {
        metadata.remove("resourceVersion");
    }
    let text = call.is_write().then(|| body.to_string());
    (call.clone(), text.unwrap_or_default())
}

impl Requests {
    pub(super) fn only_writes(&self) -> Self {
        let writes = self.calls.iter().filter(|(call, _)| call.is_write());
        Self {
            model: self.model.clone(),
            calls: writes.cloned().collect(),
            watches: Vec::new(),
        }
    }

    /// Sends them for each shoot, all from one new thread. Returns its CPU time.
    pub(super) fn send(&self, rig: &Rig, shoots: usize) -> Result<f64> {
        let kubeconfig = rig.sandbox.kubeconfig();
        let send = || {
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            let runtime = runtime.enable_all().build().map_err(Error::invalid)?;
            runtime.block_on(self.send_all(&kubeconfig, shoots))?;
            usage::own_thread_cpu()
        };
        let result = std::thread::scope(|scope| scope.spawn(send).join());
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    async fn send_all(&self, kubeconfig: &Path, shoots: usize) -> Result<()> {
        let client = &rest::connect(kubeconfig).await?;
        for watch in &self.watches {
            let page = format!("{}?limit=1", watch.path);
            let page = rest::send(client, http::Method::GET, &page, &Value::Null).await?;
            let now = page["metadata"]["resourceVersion"].as_str();
            let now = now.unwrap_or_default();
            let uri = format!("{}?watch=true&resourceVersion={now}", watch.path);
            tokio::spawn(discard(send(client, watch, &uri, String::new()).await?));
        }
        let replay = |shoot| async move {
            let own = namespace(shoot);
            let moved = |text: &str| text.replace(&self.model, &own);
            for (call, body) in &self.calls {
                let uri = format!("{}?{}", moved(&call.path), call.query);
                discard(send(client, call, &uri, moved(body)).await?).await;
            }
            Ok(())
        };
        let all = stream::iter(0..shoots).map(Ok);
        all.try_for_each_concurrent(SENDERS, replay).await
    }
}

async fn send(client: &kube::Client, call: &Call, uri: &str, body: String) -> Result<Body> {
    let mut request = http::Request::builder().method(&*call.method).uri(uri);
    for name in [ACCEPT, CONTENT_TYPE] {
        if let Some(value) = call.headers.get(&name) {
            request = request.header(name, value);
        }
    }
    let request = request.body(body.into_bytes().into());
    let reply = client.send(request.map_err(Error::invalid)?).await;
    let reply = reply.map_err(Error::api(format!("{} {uri}", call.method)))?;
    let status = reply.status();
    // The controller also asks for what may not exist.
    if status.is_success() || (status == http::StatusCode::NOT_FOUND && !call.is_write()) {
        return Ok(reply.into_body());
    }
    Err(Error::invalid(format!("{} {uri}: {status}", call.method)))
}

async fn discard(mut body: Body) {
    while let Some(Ok(_)) = body.frame().await {}
}
