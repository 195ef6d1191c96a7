//! Renders the two charts of machine-controller-manager.
//!
//! Values are layered: the chart's own, the delegate's, the operator's, and last those that are
//! facts about the shoot.

use std::collections::BTreeMap;
use std::fmt::Display;

use include_dir::{Dir, include_dir};
use serde_json::{Value, json};

use super::error::Error;
use super::mcm_images;
use crate::api::{Labels, managed_resource, names, token_request};
use crate::chart::{self, Capabilities, Chart, Release, merge_values};
use crate::delegate::{self, Addon, Input, WorkerDelegate};

static SEED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/charts/machine-controller-manager-seed");
static SHOOT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/charts/machine-controller-manager-shoot");

/// Marks the objects in the output of `render` that go to the shoot.
const TARGET: &str = "gardener-worker.extensions.gardener.cloud/target-cluster";

/// A delegate's values for MCM's two charts, and its add-ons.
pub(super) struct ChartValues {
    seed_values: Value,
    shoot_values: Value,
    pub(super) addons: Result<Vec<Addon>, delegate::Error>,
}

impl ChartValues {
    pub(super) fn new(delegate: &dyn WorkerDelegate) -> Self {
        Self {
            seed_values: delegate.mcm_seed_values(),
            shoot_values: delegate.mcm_shoot_values(),
            addons: delegate.addons(),
        }
    }
}

/// What the seed chart needs to know of the seed.
#[derive(Clone, Copy)]
pub(super) struct SeedFacts<'a> {
    pub(super) namespace_uid: &'a str,
    pub(super) replicas: i32,
    /// The images kept from a take-over. They replace the defaults, but not an operator's.
    pub(super) kept_images: &'a Labels,
    pub(super) capabilities: &'a Capabilities,
}

/// An operator's replacements for one of the charts. Each is for one provider type, or for all.
#[derive(Default)]
pub(crate) struct ChartConfig {
    pub(crate) charts: Vec<(Option<String>, Chart)>,
    pub(crate) values: Vec<(Option<String>, Value)>,
}

struct Configured {
    embedded: Chart,
    config: ChartConfig,
}

pub(crate) struct McmCharts {
    seed: Configured,
    shoot: Configured,
    /// Image references by name.
    images: BTreeMap<String, String>,
}

impl McmCharts {
    pub(crate) fn new(
        seed: ChartConfig,
        shoot: ChartConfig,
        images: BTreeMap<String, String>,
    ) -> Result<Self, chart::Error> {
        let configured = |folder, config| {
            Ok(Configured {
                embedded: Chart::embedded(folder)?,
                config,
            })
        };
        Ok::<_, chart::Error>(Self {
            seed: configured(&SEED, seed)?,
            shoot: configured(&SHOOT, shoot)?,
            images,
        })
    }

    /// The charts that are part of this program, with no replacements.
    pub(crate) fn embedded() -> Result<Self, chart::Error> {
        Self::new(
            ChartConfig::default(),
            ChartConfig::default(),
            BTreeMap::new(),
        )
    }

    /// What `render` prints: the [`objects`](Self::objects) for a seed with Helm's default
    /// capabilities, then those of the shoot chart, which an annotation tells apart.
    pub(crate) fn preview(
        &self,
        input: &Input,
        delegate: &dyn WorkerDelegate,
    ) -> Result<Vec<Value>, impl Display + use<>> {
        let values = ChartValues::new(delegate);
        let seed = SeedFacts {
            kept_images: &Labels::new(),
            namespace_uid: "00000000-0000-0000-0000-000000000000",
            replicas: (!input.cluster.shoot().hibernation_enabled()).into(),
            capabilities: &Capabilities::from_flags(None, &[]),
        };
        let mut objects = self.objects(input, &values, seed)?;
        for object in &mut objects {
            if object["metadata"]["namespace"].is_null() && !is_cluster_role(object) {
                object["metadata"]["namespace"] = input.worker.namespace().into();
            }
        }
        let (_, shoot) = self.shoot_chart(input, &values)?;
        for mut object in shoot.objects().map_err(shoot_error)? {
            merge_values(
                &mut object,
                json!({"metadata": {"annotations": {TARGET: "shoot"}}}),
            );
            objects.push(object);
        }
        Ok::<_, Error>(objects)
    }

    /// Everything that the seed needs for MCM: the request for its token, the objects of the seed
    /// chart, and a ManagedResource with those of the shoot chart.
    pub(super) fn objects(
        &self,
        input: &Input,
        chart_values: &ChartValues,
        seed: SeedFacts,
    ) -> Result<Vec<Value>, Error> {
        let mut access = token_request(&format!("shoot-access-{}", names::MCM), names::MCM);
        access["type"] = "Opaque".into();
        let mut objects = vec![access];
        objects.extend(self.seed_objects(input, chart_values, seed)?);
        mcm_images::record(&mut objects, seed.kept_images);
        let (name, shoot) = self.shoot_chart(input, chart_values)?;
        let manifests = [(name.into(), shoot.to_string())];
        objects.extend(managed_resource(names::MCM_SHOOT_RESOURCE, manifests));
        Ok(objects)
    }

    fn seed_objects(
        &self,
        input: &Input,
        chart_values: &ChartValues,
        seed: SeedFacts,
    ) -> Result<Vec<Value>, Error> {
        let provider = &input.worker.spec.provider_type;
        let (chart, mut values) = self.seed.for_provider(provider, &chart_values.seed_values);
        // The charts of the Go extensions look for both images in this map.
        let sidecar = (
            format!("{}-provider-{provider}", names::MCM),
            values["sidecar"]["image"].clone(),
        );
        let defaults = [(names::MCM.into(), default_image()), sidecar]
            .into_iter()
            .filter(|(_, image)| image.is_string());
        let mut images = json!({"images": defaults.collect::<Value>()});
        let own_sidecar =
            values["sidecar"]["image"] != chart_values.seed_values["sidecar"]["image"];
        for (name, image) in seed.kept_images {
            if name == names::MCM || !own_sidecar {
                images["images"][name] = image.as_str().into();
            }
        }
        merge_values(&mut images, values);
        values = images;
        let facts = json!({
            "images": self.images,
            "replicas": seed.replicas,
            "namespace": {"uid": seed.namespace_uid},
            "genericTokenKubeconfigSecretName": input.cluster.generic_kubeconfig(),
        });
        merge_values(&mut values, facts);
        let rendered = chart.render(
            &Release::new(names::MCM, input.worker.namespace()),
            &values,
            seed.capabilities,
        );
        rendered
            .and_then(|rendered| rendered.objects())
            .map_err(|source| Error::Chart {
                chart: "MCM seed",
                source,
            })
    }

    /// The chart's name, and its manifests for the shoot's `kube-system`.
    fn shoot_chart(
        &self,
        input: &Input,
        chart_values: &ChartValues,
    ) -> Result<(&str, chart::Rendered), Error> {
        let (chart, values) = self
            .shoot
            .for_provider(&input.worker.spec.provider_type, &chart_values.shoot_values);
        let version = &input.cluster.shoot().spec.kubernetes.version;
        let capabilities = Capabilities::from_flags(Some(version), &[]);
        let rendered = chart.render(
            &Release::new(names::MCM, "kube-system"),
            &values,
            &capabilities,
        );
        Ok((chart.name(), rendered.map_err(shoot_error)?))
    }
}

fn shoot_error(source: chart::Error) -> Error {
    let chart = "MCM shoot";
    Error::Chart { chart, source }
}

/// Whether it is a `ClusterRole` or a `ClusterRoleBinding`, which have no namespace.
fn is_cluster_role(object: &Value) -> bool {
    object["kind"]
        .as_str()
        .is_some_and(|kind| kind.starts_with("ClusterRole"))
}

impl Configured {
    fn for_provider(&self, provider: &str, delegates: &Value) -> (&Chart, Value) {
        // What is given for this provider wins over what is given for all.
        let scopes = [None, Some(provider)];
        let mut values = json!({"providerName": format!("provider-{provider}")});
        merge_values(&mut values, delegates.clone());
        let mut chart = &self.embedded;
        for scope in scopes {
            let charts = self
                .config
                .charts
                .iter()
                .filter(|(only, _)| only.as_deref() == scope);
            chart = charts.map(|(_, chart)| chart).next_back().unwrap_or(chart);
            for (_, layer) in self
                .config
                .values
                .iter()
                .filter(|(only, _)| only.as_deref() == scope)
            {
                merge_values(&mut values, layer.clone());
            }
        }
        (chart, values)
    }
}

/// MCM's image in the embedded chart, for a replacement that has only a placeholder.
fn default_image() -> Value {
    static IMAGE: std::sync::LazyLock<Value> = std::sync::LazyLock::new(|| {
        let file = SEED
            .get_file("values.yaml")
            .and_then(|file| crate::yaml::read("values.yaml", file.contents()).ok());
        file.into_iter()
            .flatten()
            .next()
            .map_or(Value::Null, |values| {
                values.value["images"][names::MCM].clone()
            })
    });
    IMAGE.clone()
}
