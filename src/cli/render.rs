//! `render`: the objects that a Worker gives, by the controller's own code and without a cluster.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::files::{Manifest, Manifests};
use super::{Error, say};
use crate::actuator::addon_objects;
use crate::api::status::{Operation, State};
use crate::api::{Kind, Labels, ObjectMeta, WorkerStatus, names};
use crate::delegate::{Input, Registry};
use crate::machines::Snapshot;
use crate::plan::status::{Written, in_place_updates};
use crate::plan::{Desired, Settings};
use crate::yaml;

/// Not base64, so that output without secrets cannot be applied by mistake.
const HIDDEN: &str = "<hidden: pass --show-secrets>";

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  gardener-worker render -f manifests/examples/aws.yaml
  gardener-worker render -f worker.yaml -f cluster.yaml -f secrets/ -o json")]
pub(super) struct Args {
    /// Files or folders with Workers, their Clusters and their Secrets; - is standard input
    #[arg(short, long = "filename", value_name = "FILE", required = true, num_args = 1..)]
    files: Vec<PathBuf>,
    /// The namespace of objects that name none [default: the name of the only Cluster]
    #[arg(short, long, value_parser = super::scope::namespace)]
    namespace: Option<String>,
    /// The format; JSON is one List
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
    /// Print user data and credentials
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    settings: super::scope::SettingsArgs,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Yaml,
    Json,
}

pub(super) fn run(args: &Args, registry: &Registry, out: &mut dyn Write) -> Result<(), Error> {
    let manifests = Manifests::read(&args.files, args.namespace.as_deref())?;
    let (mut objects, mut findings) = (Vec::new(), Vec::new());
    for worker in manifests.workers()? {
        match render(worker, &manifests, registry, args.settings.into()) {
            Ok(rendered) => objects.extend(rendered),
            Err(error) => findings.push(error.to_string()),
        }
    }
    if !findings.is_empty() {
        return Err(Error::Input(findings));
    }
    if !args.show_secrets {
        objects.iter_mut().for_each(hide_secrets);
    }
    match args.output {
        Format::Json => writeln!(
            out,
            "{:#}",
            json!({"apiVersion": "v1", "kind": "List", "items": objects})
        )?,
        Format::Yaml => objects
            .iter()
            .try_for_each(|object| write!(out, "---\n{}", yaml::to_string(object)))?,
    }
    Ok(())
}

fn render(
    worker: &Manifest,
    manifests: &Manifests,
    registry: &Registry,
    settings: Settings,
) -> Result<Vec<Value>, Error> {
    let input = manifests.input(worker)?;
    let factory = registry
        .factory(&input.worker.spec.provider_type)
        .map_err(|error| Error::input(worker.finding("spec.type", &error)))?;
    let refuse = |error| Error::input(worker.finding("spec", &error));
    let delegate = factory.init(&input).map_err(refuse)?;
    let desired = Desired::new(factory, &*delegate, &input, settings).map_err(refuse)?;
    if !desired.invalid.is_empty() {
        return Err(Error::Input(
            desired
                .invalid
                .iter()
                .flat_map(|fault| worker.fault(fault))
                .collect(),
        ));
    }
    desired
        .warnings()
        .flat_map(|warning| worker.fault(&warning))
        .for_each(|warning| say("warning", &warning));

    let addons = delegate.addons().map_err(refuse)?;
    let mut resources = Vec::new();
    for addon in &addons {
        resources.extend(addon_objects(addon, &addons, &input).map_err(refuse)?);
    }

    let zones = || desired.zones.iter();
    let secrets = zones().map(|zone| Kind::SECRET.manifest(&zone.secret));
    let classes = zones().map(|zone| Kind::MACHINE_CLASS.manifest(&zone.class));
    let deployments = zones().map(|zone| Kind::MACHINE_DEPLOYMENT.manifest(&zone.deployment));
    Ok(secrets
        .chain(classes)
        .chain(deployments)
        .chain(resources)
        .chain([settled(worker, &input, &desired)])
        .collect())
}

/// The Worker once its machines are ready. Times, and what the API server adds, are left out.
fn settled(worker: &Manifest, input: &Input, desired: &Desired) -> Value {
    let (metadata, old) = (&input.worker.metadata, &input.worker.status);
    let written = Written {
        zones: &Vec::from_iter(&desired.zones),
        complete: true,
    };
    let mut status = json!(WorkerStatus {
        provider_status: Some(written.provider_status(&input.worker.spec.provider_type, old)),
        machine_deployments: written.bounds(old),
        in_place_updates: in_place_updates(desired, &Snapshot::default(), None),
        ..WorkerStatus::default()
    });
    let created = old
        .last_operation
        .as_ref()
        .is_some_and(|last| last.operation != Operation::Create || last.state == State::Succeeded);
    let operation = if created {
        Operation::Reconcile
    } else {
        Operation::Create
    };
    status["lastOperation"] = json!({"type": operation, "state": "Succeeded", "progress": 100});

    // kubectl's copy of the manifest holds inline user data too.
    let transient = [
        names::OPERATION,
        names::APPLIED,
        "kubectl.kubernetes.io/last-applied-configuration",
    ];
    let annotations = metadata
        .annotations
        .iter()
        .flatten()
        .filter(|(key, _)| !transient.contains(&key.as_str()));
    let metadata = ObjectMeta {
        name: metadata.name.clone(),
        namespace: metadata.namespace.clone(),
        labels: metadata.labels.clone(),
        annotations: Some(annotations.map(|(k, v)| (k.clone(), v.clone())).collect())
            .filter(|a: &Labels| !a.is_empty()),
        ..ObjectMeta::default()
    };
    Kind::WORKER
        .manifest(&json!({"metadata": metadata, "spec": worker.value["spec"], "status": status}))
}

fn hide_secrets(object: &mut Value) {
    let data = object
        .get_mut("data")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(|data| data.values_mut());
    data.for_each(|value| *value = HIDDEN.into());
    let pools = object
        .pointer_mut("/spec/pools")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten();
    pools
        .filter_map(|pool| pool.get_mut("userData"))
        .for_each(|value| *value = HIDDEN.into());
}
