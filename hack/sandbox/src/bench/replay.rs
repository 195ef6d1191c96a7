//! The floor: what the writes of a first pass cost with no controller behind them.

use std::path::Path;
use std::sync::{Arc, Mutex};

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde_json::Value;

use super::contender::Contender;
use super::passes::FIRST_PASS;
use super::report::Column;
use super::rig::{Rig, SENDERS};
use super::usage;
use super::workload::namespace;
use crate::runtime::lock;
use crate::{Call, Error, Fate, Proxy, Request, Result, rest};

/// The controller asks for these short replies too.
const ACCEPT: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

/// Records the writes for one shoot, and sends them for all. The time ends with the simulated
/// MCM's last write, since no Worker could succeed before that.
pub(super) fn run(ours: Contender, shoots: usize, column: &mut Column) -> Result<()> {
    let rig = Rig::start(ours)?;
    // The model is the shoot after the last.
    let writes = record(&rig, ours, shoots)?;
    rig.load_shoots(0..shoots)?;
    rig.await_quiet()?;
    let (mark, servers) = (rig.sandbox.audit().mark()?, rig.server_cpu()?);
    let start = Timestamp::now();
    let kubeconfig = rig.sandbox.kubeconfig();
    let client = std::thread::spawn({
        let writes = writes.clone();
        move || send_all(&kubeconfig, &writes, shoots)
    });
    let client_cpu = (client.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    rig.await_quiet()?;
    let sent = rig.sandbox.audit().since(mark, Request::is_write)?;
    let end = sent.last().map_or(start, |request| request.time);
    let time = end.duration_since(start).as_secs_f64();
    column.add(
        format!("Replay of {} writes for each Worker", writes.len()),
        time,
        "s",
    );
    column.add("Replay: client CPU", client_cpu, "s");
    column.add(
        "Replay: API server and etcd CPU",
        rig.server_cpu()? - servers,
        "s",
    );
    if let Some(first) = column.get(FIRST_PASS) {
        column.add("First pass against the replay", first / time, "times");
    }
    Ok(())
}

/// Each write with its body, which no longer depends on a resourceVersion.
fn record(rig: &Rig, ours: Contender, shoot: usize) -> Result<Vec<(Call, String)>> {
    rig.load_shoots(shoot..shoot + 1)?;
    let proxy = Proxy::start(&rig.sandbox.kubeconfig())?;
    let writes = Arc::new(Mutex::new(Vec::new()));
    let recorded = Arc::clone(&writes);
    proxy.decide(move |call| {
        if call.is_write() && call.path.contains(&namespace(shoot)) {
            let mut body = call.body.clone();
            if let Some(Value::Object(metadata)) = body.get_mut("metadata") {
                metadata.remove("resourceVersion");
            }
            lock(&recorded).push((call.clone(), body.to_string()));
        }
        Fate::Pass
    });
    let _process = ours.start_with(&rig.sandbox, proxy.kubeconfig(), &[])?;
    rig.await_successes(1)?;
    Ok(std::mem::take(&mut lock(&writes)))
}

/// Sends the writes of the model for each shoot, all on this thread. Returns its CPU time.
fn send_all(kubeconfig: &Path, writes: &[(Call, String)], shoots: usize) -> Result<f64> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.map_err(Error::invalid)?.block_on(async {
        let client = &rest::connect(kubeconfig).await?;
        let replay = |shoot| async move {
            let moved = |text: &str| text.replace(&namespace(shoots), &namespace(shoot));
            for (call, body) in writes {
                send(client, &call.method, &moved(&call.path), moved(body)).await?;
            }
            Ok(())
        };
        let all = stream::iter(0..shoots).map(Ok);
        all.try_for_each_concurrent(SENDERS, replay).await?;
        usage::own_thread_cpu()
    })
}

async fn send(client: &kube::Client, method: &str, path: &str, body: String) -> Result<()> {
    let content_type = match method {
        // The history is the one thing that is applied server-side.
        "PATCH" if path.contains("/configmaps/") => "application/apply-patch+yaml",
        "PATCH" => "application/merge-patch+json",
        _ => "application/json",
    };
    let request = http::Request::builder()
        .method(method)
        .uri(format!("{path}?fieldManager=replay"))
        .header(http::header::CONTENT_TYPE, content_type)
        .header(http::header::ACCEPT, ACCEPT)
        .body(body.into_bytes())
        .map_err(Error::invalid)?;
    let reply = client.request_text(request).await;
    reply.map(drop).map_err(|source| Error::Api {
        request: format!("{method} {path}"),
        source: Box::new(source),
    })
}
