//! The machine types and images that a shoot can use in each zone.
//!
//! To learn whether an image suits a type, the provider is asked for the image of a trial pool.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Display;
use std::rc::Rc;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::Error;
use super::profile_versions::{Image, ProfileVersions};
use crate::api::json::{non_empty, text};
use crate::api::{self, Cluster, Kind, MachineType, Meta, Pool, Quantity, Worker};
use crate::client::Client;
use crate::delegate::{Input, Registry, WorkerDelegate};
use crate::manifests::{Manifests, lint};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Choices {
    pub(crate) cluster: String,
    #[serde(rename = "type")]
    pub(crate) provider_type: String,
    pub(crate) region: String,
    /// Empty if neither the CloudProfile nor the Worker names any.
    pub(crate) zones: Vec<String>,
    pub(crate) machine_types: Vec<Type>,
    pub(crate) images: Vec<Image>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Type {
    pub(crate) name: String,
    pub(crate) cpu: Option<Quantity>,
    pub(crate) gpu: Option<Quantity>,
    pub(crate) memory: Option<Quantity>,
    pub(crate) architecture: String,
    pub(crate) zones: Vec<String>,
    /// As `name/version`. Types that boot the same images share the list.
    pub(crate) images: Rc<[String]>,
}

/// The CPU architecture, if the profile states exactly one.
pub(super) fn architecture(machine_type: &MachineType) -> Option<&str> {
    let capability = machine_type.capabilities.get("architecture");
    match capability.map(Vec::as_slice) {
        Some([only]) => Some(only),
        _ => machine_type.architecture.as_deref(),
    }
}

impl Choices {
    /// Reads the choices of the live Cluster `name`.
    pub(crate) async fn read(
        seed: &Client,
        registry: &Registry,
        name: &str,
    ) -> Result<Self, Error> {
        let cluster: Option<Value> = seed.get(&Kind::CLUSTER, "", name).await?;
        let cluster = cluster.ok_or_else(|| Error::NoCluster(name.into()))?;
        let worker = super::read::worker(seed, name).await?;
        let worker = worker.and_then(|manifest| api::decode(&manifest).ok());
        Self::new(registry, &cluster, worker, Timestamp::now())
    }

    /// Without a `worker`, the Shoot gives the type and the region.
    pub(crate) fn new(
        registry: &Registry,
        manifest: &Value,
        worker: Option<Worker>,
        now: Timestamp,
    ) -> Result<Self, Error> {
        let name = text(&manifest["metadata"]["name"]).unwrap_or_default();
        let unusable = |problem: &dyn Display| Error::input(format!("Cluster {name}: {problem}"));
        let cluster: Cluster = api::decode(manifest).map_err(|error| unusable(&error))?;
        let worker = worker.map_or_else(|| stand_in(manifest), Ok);
        let mut input = Input::new(worker.map_err(|problem| unusable(&problem))?, cluster);
        // An image that only the status still knows is no choice for a new pool.
        input.worker.status.provider_status = None;
        let spec = &input.worker.spec;
        let factory = registry.factory(&spec.provider_type);
        let delegate = factory.map_err(|error| unusable(&error))?.init(&input);
        let delegate = delegate.map_err(|error| unusable(&error))?;

        let mut images = ProfileVersions::of(manifest, now).images;
        images.retain(|image| image.version.is_active());
        let zones = zones(&input).map_err(|problem| unusable(&problem))?;
        let machine_types = types(&input, &*delegate, &zones, &images);
        let booted = booted(&machine_types);
        images.retain(|image| booted.contains(&image.id()));
        Ok(Self {
            cluster: input.cluster.metadata.name().into(),
            provider_type: spec.provider_type.clone(),
            region: spec.region.clone(),
            zones: zones.into_iter().map(|(name, _)| name.into()).collect(),
            machine_types,
            images,
        })
    }
}

/// Returns the choices of each Cluster in the files, or only of the one for `namespace`.
pub(crate) fn in_files(
    registry: &Registry,
    manifests: &Manifests,
    namespace: Option<&str>,
) -> Result<Vec<Choices>, Error> {
    let mut all = Vec::new();
    let clusters = manifests.all(const { &Kind::CLUSTER });
    for cluster in clusters.filter(|cluster| namespace.is_none_or(|name| name == cluster.name())) {
        let worker = match manifests
            .in_namespace(const { &Kind::WORKER }, cluster.name())
            .next()
        {
            Some(worker) => Some(manifests.input(worker)?.worker),
            None => lint::cluster(cluster).map(|_| None)?,
        };
        let choices = Choices::new(registry, &cluster.value, worker, Timestamp::now());
        all.push(choices.map_err(|e| Error::input(format!("{}: {e}", cluster.place(""))))?);
    }
    if all.is_empty() {
        let named = namespace.map(|name| format!(" {name}")).unwrap_or_default();
        return Err(Error::input(format!(
            "the files hold no Cluster{named}; give a manifest with `kind: Cluster`"
        )));
    }
    Ok(all)
}

/// Keeps only what can be had in `zone`.
pub(crate) fn narrow(all: &mut Vec<Choices>, zone: &String) -> Result<(), Error> {
    let known: Vec<String> = all.iter().flat_map(|o| o.zones.clone()).collect();
    if known.is_empty() {
        return Err(Error::input(
            "the CloudProfile lists no zones; leave --zone out".into(),
        ));
    }
    if !known.contains(zone) {
        let known = known.join(", ");
        return Err(Error::input(format!(
            "there is no zone {zone}; choose one of {known}"
        )));
    }
    all.retain(|choices| choices.zones.contains(zone));
    for choices in all {
        choices.zones = vec![zone.clone()];
        let types = &mut choices.machine_types;
        types.retain(|machine_type| machine_type.zones.contains(zone));
        for machine_type in &mut *types {
            machine_type.zones.clone_from(&choices.zones);
        }
        let booted = booted(types);
        choices.images.retain(|image| booted.contains(&image.id()));
    }
    Ok(())
}

/// The images that any of `types` boots.
fn booted(types: &[Type]) -> BTreeSet<&String> {
    let mut seen = HashSet::new();
    let distinct = types.iter().filter(|t| seen.insert(t.images.as_ptr()));
    distinct.flat_map(|t| t.images.iter()).collect()
}

fn stand_in(cluster: &Value) -> Result<Worker, String> {
    let shoot = &cluster["spec"]["shoot"]["spec"];
    let field = |value: &Value, path: &str| {
        text(value).ok_or(format!(
            "spec.shoot.spec.{path} is missing; add it, or give the Worker too"
        ))
    };
    let worker = json!({
        "metadata": {"namespace": cluster["metadata"]["name"]},
        "spec": {
            "type": field(&shoot["provider"]["type"], "provider.type")?,
            "region": field(&shoot["region"], "region")?,
            "secretRef": {},
            "pools": [],
        },
    });
    api::decode(&worker).map_err(|error| error.to_string())
}

/// Each zone with the machine types that it lacks.
fn zones(input: &Input) -> Result<Vec<(&str, &[String])>, String> {
    let spec = &input.worker.spec;
    let regions = &input.cluster.cloud_profile().spec.regions;
    match regions.iter().find(|region| region.name == spec.region) {
        Some(region) => Ok((region.zones.iter())
            .map(|zone| (zone.name.as_str(), &zone.unavailable_machine_types[..]))
            .collect()),
        None if regions.is_empty() => {
            let used = spec.pools.iter().flat_map(|pool| &pool.zones);
            let used: BTreeMap<&str, &[String]> = used.map(|z| (z.as_str(), &[][..])).collect();
            Ok(used.into_iter().collect())
        }
        None => Err(format!(
            "its CloudProfile has no region {}; correct the Shoot's region",
            spec.region
        )),
    }
}

fn types(
    input: &Input,
    delegate: &dyn WorkerDelegate,
    zones: &[(&str, &[String])],
    images: &[Image],
) -> Vec<Type> {
    // Hundreds of types share a few sets of capabilities.
    let mut known = BTreeMap::new();
    let offered = input.cluster.cloud_profile().spec.machine_types.iter();
    let usable = offered.filter(|t| t.usable != Some(false)).map(|t| {
        let architecture = architecture(t).and_then(non_empty);
        let architecture = architecture.unwrap_or_else(|| "amd64".into());
        let boots = |image: &&Image| {
            let pool = json!({
                "name": "trial", "machineType": t.name, "architecture": architecture,
                "machineImage": {"name": image.name, "version": image.version.number},
                "minimum": 1, "maximum": 1, "maxSurge": 1, "maxUnavailable": 0,
            });
            api::decode::<Pool, _>(&pool).is_ok_and(|pool| delegate.machine_image(&pool).is_ok())
        };
        let images: &mut Rc<[String]> = known
            .entry((architecture.clone(), &t.capabilities))
            .or_insert_with(|| images.iter().filter(boots).map(Image::id).collect());
        let having = zones.iter().filter(|(_, lacks)| !lacks.contains(&t.name));
        Type {
            name: t.name.clone(),
            cpu: t.cpu.clone(),
            gpu: t.gpu.clone(),
            memory: t.memory.clone(),
            zones: having.map(|(name, _)| (*name).into()).collect(),
            images: images.clone(),
            architecture,
        }
    });
    usable
        .filter(|t| zones.is_empty() || !t.zones.is_empty())
        .collect()
}
