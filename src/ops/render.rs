//! `render`: the objects that a Worker gives, by the controller's own code and without a cluster.

use serde_json::{Value, json};

use crate::actuator::{McmCharts, addon_objects};
use crate::api::status::{Operation, State};
use crate::api::{Kind, ObjectMeta, WorkerStatus, names};
use crate::delegate::{self, Input, Registry};
use crate::machines::Snapshot;
use crate::manifests::{Error, Manifest, Manifests, Unplaced, Warnings};
use crate::plan::status::{Written, in_place_updates};
use crate::plan::{Desired, Settings};

/// The placeholder for secrets. It is not base64, so the output cannot be applied by mistake.
const HIDDEN: &str = "<hidden: pass --show-secrets>";

/// The flags of the `render` command, for [`render`]. The default is that of the command.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RenderOptions {
    /// Give surge 1 to a zone that would otherwise drain a machine before its replacement exists.
    pub safe_surge: bool,
    /// Also render the two charts of machine-controller-manager, as `--mcm managed` does.
    pub managed_mcm: bool,
    /// Leave user data and credentials in the objects.
    pub show_secrets: bool,
}

impl Default for RenderOptions {
    fn default() -> Self {
        Self {
            safe_surge: Settings::default().safe_surge,
            managed_mcm: false,
            show_secrets: false,
        }
    }
}

/// What [`render`] returns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendered {
    /// For each Worker: its Secrets, classes, deployments and add-ons, then itself with its status.
    pub objects: Vec<Value>,
    /// What the command would print as warnings, such as the fields that have no effect.
    pub warnings: Vec<String>,
}

/// Does what `gardener-worker render` does, so that a provider can be tested without a binary.
///
/// `manifests` is YAML or JSON with Workers, their Clusters and their Secrets. The error has every
/// finding, each with its line.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// use gardener_worker::{RenderOptions, providers, render};
///
/// let manifests = std::fs::read_to_string("manifests/examples/local.yaml")?;
/// let rendered = render(&providers::built_in()?, &manifests, &RenderOptions::default())?;
/// let classes = rendered.objects.iter().filter(|object| object["kind"] == "MachineClass");
/// assert_eq!(classes.count(), 2);
/// # Ok(())
/// # }
/// ```
pub fn render(
    registry: &Registry,
    manifests: &str,
    options: &RenderOptions,
) -> Result<Rendered, delegate::Error> {
    let charts = options.managed_mcm.then(McmCharts::embedded).transpose();
    let charts = charts.map_err(|error| delegate::Error::new(error.to_string()))?;
    let warnings = Warnings::default();
    let renderer = Renderer {
        registry,
        settings: Settings {
            safe_surge: options.safe_surge,
        },
        charts: charts.as_ref(),
        show_secrets: options.show_secrets,
        warnings: &warnings,
    };
    let read = Unplaced::parse(manifests, &warnings);
    let objects = read.and_then(|read| renderer.objects(&read.place(None)));
    Ok(Rendered {
        objects: objects.map_err(Error::into_findings)?,
        warnings: warnings.take(),
    })
}

pub(crate) struct Renderer<'a> {
    pub(crate) registry: &'a Registry,
    pub(crate) settings: Settings,
    /// With them, MCM's objects are rendered too.
    pub(crate) charts: Option<&'a McmCharts>,
    pub(crate) show_secrets: bool,
    pub(crate) warnings: &'a Warnings,
}

impl Renderer<'_> {
    /// The objects of every Worker, or the findings of every Worker.
    pub(crate) fn objects(&self, manifests: &Manifests) -> Result<Vec<Value>, Error> {
        let workers = manifests.workers()?.into_iter();
        let rendered = workers.map(|w| self.worker(w, manifests).map_err(Error::into_findings));
        let mut objects = delegate::join_all(rendered)?.concat();
        if !self.show_secrets {
            objects.iter_mut().for_each(hide_secrets);
        }
        Ok(objects)
    }

    fn worker(&self, worker: &Manifest, manifests: &Manifests) -> Result<Vec<Value>, Error> {
        let input = manifests.input(worker)?.strict();
        let factory = self.registry.factory(&input.worker.spec.provider_type);
        let factory = factory.map_err(|error| worker.error("spec.type", &error))?;
        let refuse = |error| worker.locate("spec", error);
        let delegate = factory.init(&input).map_err(refuse)?;
        let desired = Desired::new(factory, &*delegate, &input, self.settings).map_err(refuse)?;
        let invalid = desired
            .invalid
            .iter()
            .map(|pool| worker.locate_in_pool(pool));
        if let Some(findings) = delegate::Error::merge(invalid) {
            return Err(findings.into());
        }
        for warning in desired.warnings() {
            self.warnings
                .push(worker.locate_in_pool(&warning).to_string());
        }

        let mut objects = match self.charts {
            Some(charts) => (charts.preview(&input, &*delegate))
                .map_err(|error| worker.error("spec", &error))?,
            None => Vec::new(),
        };
        let zones = || desired.zones.iter();
        objects.extend(zones().map(|zone| Kind::SECRET.manifest(&zone.secret)));
        objects.extend(zones().map(|zone| Kind::MACHINE_CLASS.manifest(&zone.class)));
        objects.extend(zones().map(|zone| Kind::MACHINE_DEPLOYMENT.manifest(&zone.deployment)));
        let addons = delegate.addons().map_err(refuse)?;
        for addon in &addons {
            objects.extend(addon_objects(addon, &addons, &input).map_err(refuse)?);
        }
        objects.push(settled(worker, &input, &desired));
        Ok(objects)
    }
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
        in_place_updates: in_place_updates(desired, &Snapshot::default(), None, None),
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
    let mut annotations = metadata.annotations.clone().unwrap_or_default();
    annotations.retain(|key, _| !transient.contains(&key.as_str()));
    let metadata = ObjectMeta {
        name: metadata.name.clone(),
        namespace: metadata.namespace.clone(),
        labels: metadata.labels.clone(),
        annotations: (!annotations.is_empty()).then_some(annotations),
        ..ObjectMeta::default()
    };
    Kind::WORKER
        .manifest(&json!({"metadata": metadata, "spec": worker.value["spec"], "status": status}))
}

fn hide_secrets(object: &mut Value) {
    let hide = |value: &mut Value| *value = HIDDEN.into();
    for key in ["data", "stringData"] {
        if object["kind"] == "Secret"
            && let Some(Value::Object(data)) = object.get_mut(key)
        {
            data.values_mut().for_each(hide);
        }
    }
    if let Some(Value::Array(pools)) = object.pointer_mut("/spec/pools") {
        pools
            .iter_mut()
            .filter_map(|pool| pool.get_mut("userData"))
            .for_each(hide);
    }
}
