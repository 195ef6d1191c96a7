//! Fills in a provider's templates for one Worker.

use handlebars::Context;
use serde_json::{Map, Value};

use super::context;
use super::provider::FileProvider;
use crate::api::json::items;
use crate::api::{ErrorCode, MachineClass, Pool, PoolNodeTemplate, SecretData};
use crate::delegate::{
    Addon, DelegateFactory, Deployment, Error, HashExtras, Input, Read, VersionReq, WorkerDelegate,
    decode_strict, images, join, join_all, unknown_name, unread,
};

pub(super) struct Delegate<'a> {
    provider: &'a FileProvider,
    input: &'a Input,
    context: Context,
    seed_values: Value,
    shoot_values: Value,
}

impl<'a> Delegate<'a> {
    pub(super) fn new(provider: &'a FileProvider, input: &'a Input) -> Result<Self, Error> {
        let context = context::of_worker(input);
        Ok(Self {
            provider,
            input,
            seed_values: provider.seed_values.fill(&context)?,
            shoot_values: provider.shoot_values.fill(&context)?,
            context,
        })
    }

    fn before_image(&self, pool: &Pool) -> Context {
        let mut context = self.context.clone();
        context.data_mut()["pool"] = context::pool(self.input, pool);
        context.data_mut()["pool"]["zones"] = self.zones(pool).into();
        context
    }

    /// Returns an image with a dummy value for each field that the class's templates read.
    fn placeholder_image(&self) -> Value {
        let provider = self.provider;
        let mut reads = provider.provider_spec.reads();
        reads.extend(provider.class_labels.reads());
        let mut image = Value::Null;
        for read in &reads {
            let Some(path) = read.path.strip_prefix(&["image".to_owned()]) else {
                continue;
            };
            let leaf = path.iter().fold(&mut image, |value, key| {
                if !value.is_object() {
                    *value = Map::new().into();
                }
                &mut value[key]
            });
            if leaf.is_null() {
                *leaf = "0".into();
            }
        }
        image
    }

    /// The reference to the pool's image, and its entry in the status.
    fn image(&self, pool: &Pool) -> Result<(Map<String, Value>, Value), Error> {
        let found = if self.provider.multi_arch {
            images::select_multi_arch(self.input, pool)
        } else {
            images::select(self.input, pool)
        };
        let names_nothing = match &found {
            Ok(images::Image { reference, .. }) => Map::values(reference).all(|value| value == ""),
            Err(_) => self.is_listed_bare(pool),
        };
        match (found, &self.provider.default_image) {
            (_, Some(default)) if names_nothing => {
                let mut entry = default.fill(&self.before_image(pool))?;
                let reference = entry.as_object().cloned().unwrap_or_default();
                entry["name"] = pool.machine_image.name.as_str().into();
                entry["version"] = pool.machine_image.version.as_str().into();
                if !self.provider.multi_arch {
                    entry["architecture"] = pool.architecture().into();
                }
                Ok((reference, entry))
            }
            (found, _) => found.map(|image| (image.reference, image.status_entry)),
        }
    }

    /// Whether the CloudProfile has the pool's image with nothing but its version. One that it
    /// lacks gets no default, or a typo would roll the pool to an image that does not exist.
    fn is_listed_bare(&self, pool: &Pool) -> bool {
        let wanted = &pool.machine_image;
        items(&self.input.cluster.cloud_profile().config()["machineImages"])
            .filter(|image| image["name"] == wanted.name)
            .flat_map(|image| items(&image["versions"]))
            .filter_map(Value::as_object)
            .any(|entry| {
                entry.values().filter(|value| !value.is_null()).count() == 1
                    && entry.get("version").is_some_and(|v| *v == wanted.version)
            })
    }

    fn check_config(&self, pool: &Pool) -> Result<(), Error> {
        let (Some(known), Some(config)) =
            (&self.provider.pool_config_fields, &pool.provider_config)
        else {
            return Ok(());
        };
        if pool.tolerates_unknown_fields {
            return Ok(());
        }
        let known: Vec<&str> = known.iter().map(String::as_str).collect();
        let keys = config.as_object().into_iter().flat_map(Map::keys);
        let keys = keys.filter(|key| *key != "apiVersion" && *key != "kind");
        let unknown = keys.filter(|key| !known.contains(&key.as_str()));
        let refuse =
            |key: &String| unknown_name("field", key, &known).at(format!("providerConfig.{key}"));
        Error::merge(unknown.map(refuse)).map_or(Ok(()), Err)
    }

    fn deployments(&self, pool: &Pool) -> Result<Vec<Deployment>, Error> {
        let mut context = self.before_image(pool);
        // `plan` compares Shoots without a CloudProfile. Elsewhere `machine_image` has the error.
        if let Ok((reference, _)) = self.image(pool) {
            context.data_mut()["image"] = reference.into();
        }
        let hash = self.input.pool_hash(pool, self.hash_extras(&context)?)?;
        let mut deployments = self.input.spread(pool, &self.zones(pool), &hash)?;
        for deployment in &mut deployments {
            enter_zone(&mut context, &deployment.zone);
            deployment.node_labels = self.provider.node_labels.labels(&context)?;
            if let Some(name) = &self.provider.deployment_name {
                deployment.name = name.text(&context)?;
                let allowed = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.');
                if deployment.name.is_empty() || !deployment.name.chars().all(allowed) {
                    let problem = Error::new(format!("deploymentName gives {:?}", deployment.name))
                        .cure("have it give lower-case letters, digits and '-'");
                    return Err(name.error(problem).into());
                }
                deployment.class_name = format!("{}-{hash}", deployment.name);
            }
        }
        Ok(deployments)
    }

    /// Evaluates the `hashInputs`.
    fn hash_extras(&self, context: &Context) -> Result<HashExtras, Error> {
        let mut extras = HashExtras::default();
        for input in &self.provider.hash_inputs {
            extras.v1.extend(input.items(context)?);
        }
        extras.v2.clone_from(&extras.v1);
        Ok(extras)
    }

    /// The pool's zones, or else those of its region if the provider says so.
    fn zones(&self, pool: &Pool) -> Vec<String> {
        if !pool.zones.is_empty() || !self.provider.zones_from_region {
            return pool.zones.clone();
        }
        let regions = &self.input.cluster.cloud_profile().spec.regions;
        let region = regions
            .iter()
            .find(|r| r.name == self.input.worker.spec.region);
        region
            .iter()
            .flat_map(|region| &region.zones)
            .map(|zone| zone.name.clone())
            .collect()
    }
}

/// Turns a path in a template's context into one within a pool, if it leads into a pool.
fn within_pool(Read { path, whole }: Read) -> Option<Read> {
    let skipped = match path.first().map(String::as_str) {
        None | Some("pool" | "*") => 1,
        Some("pools") => 2,
        Some(_) => return None,
    };
    let path = path.into_iter().skip(skipped).collect();
    Some(Read { path, whole })
}

fn enter_zone(context: &mut Context, zone: &str) {
    let index = items(&context.data()["pool"]["zones"]).position(|own| own == zone);
    context.data_mut()["zone"] = zone.into();
    context.data_mut()["zoneIndex"] = index.into();
}

impl WorkerDelegate for Delegate<'_> {
    fn machine_deployments(&self, pool: &Pool) -> Result<Vec<Deployment>, Error> {
        join((self.check_config(pool), self.deployments(pool))).map(|((), deployments)| deployments)
    }

    fn machine_class(&self, pool: &Pool, deployment: &Deployment) -> Result<MachineClass, Error> {
        let (mut context, image) = (self.before_image(pool), self.image(pool));
        // Without an image the templates are still filled in, for their own findings.
        context.data_mut()["image"] = match &image {
            Ok((reference, _)) => reference.clone().into(),
            Err(_) => self.placeholder_image(),
        };
        enter_zone(&mut context, &deployment.zone);
        let overlay: Result<Option<PoolNodeTemplate>, Error> = decode_strict(
            "providerConfig.nodeTemplate",
            &context.data()["pool"]["providerConfig"]["nodeTemplate"],
        );
        let given = overlay.as_ref().ok().and_then(Option::as_ref);
        let template = self.input.node_template(pool, &deployment.zone, given);
        let spec = self.provider.provider_spec.map(&context);
        let labels = self.provider.class_labels.labels(&context);
        let (spec, labels) = (spec.map_err(Error::from), labels.map_err(Error::from));
        let (_, spec, labels, _, template) = join((image, spec, labels, overlay, template))?;
        let mut class = MachineClass::new(&self.provider.driver, spec);
        for (key, value) in labels {
            class.label(key, value);
        }
        class.node_template = template;
        Ok(class)
    }

    fn machine_image(&self, pool: &Pool) -> Result<Value, Error> {
        Ok(self.image(pool)?.1)
    }

    fn mcm_seed_values(&self) -> Value {
        self.seed_values.clone()
    }

    fn mcm_shoot_values(&self) -> Value {
        self.shoot_values.clone()
    }

    fn addons(&self) -> Result<Vec<Addon>, Error> {
        let mut addons = Vec::from_iter(Addon::nvidia_device_plugin(self.input)?);
        for source in &self.provider.addons {
            addons.extend(source.addon(&self.context));
        }
        Ok(addons)
    }

    fn preflight(&self) -> Vec<Error> {
        self.input
            .preflight_pools(self.provider.max_user_data, |_| Vec::new())
    }

    fn unused_fields(&self, pool: &Pool) -> Vec<Error> {
        let reads = self.provider.reads().into_iter().filter_map(within_pool);
        unread(pool, &reads.collect::<Vec<_>>())
    }

    fn credentials(&self) -> Result<SecretData, Error> {
        let keys = self
            .provider
            .credentials
            .iter()
            .filter_map(|(key, choices)| {
                // If none is there, the error is that of the last, which is the usual one.
                let found = choices.iter().map(|from| self.input.credential(from));
                let found = found.reduce(Result::or)?;
                Some(found.map(|value| (key.clone(), value.clone())))
            });
        join_all(keys).map(SecretData::from_iter)
    }
}

impl DelegateFactory for FileProvider {
    fn provider_type(&self) -> &str {
        &self.provider_type
    }

    fn kubernetes_versions(&self) -> VersionReq {
        self.kubernetes_versions.clone()
    }

    fn init<'a>(&'a self, input: &'a Input) -> Result<Box<dyn WorkerDelegate + 'a>, Error> {
        Ok(Box::new(Delegate::new(self, input)?))
    }

    /// Returns only the first match, because a wrong code may stop Gardener's retries.
    fn error_codes(&self, message: &str) -> Vec<ErrorCode> {
        let mut rules = self.error_codes.iter();
        let found = rules.find(|(_, pattern)| pattern.is_match(message));
        found.map(|(code, _)| *code).into_iter().collect()
    }
}
