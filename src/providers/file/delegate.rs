//! Fills in a provider's templates for one Worker.

use handlebars::Context;
use serde_json::{Map, Value};

use super::{FileProvider, context};
use crate::api::{MachineClass, Pool, PoolNodeTemplate, SecretData, go_json};
use crate::delegate::unknown_name;
use crate::delegate::{
    Addon, Deployment, Error, HashExtras, HashItem, Input, WorkerDelegate, decode_strict, images,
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
        context
    }

    fn for_pool(&self, pool: &Pool) -> Result<Context, Error> {
        let mut context = self.before_image(pool);
        context.data_mut()["image"] = self.image(pool)?.0.into();
        Ok(context)
    }

    /// The reference to the pool's image, and its entry in the status.
    fn image(&self, pool: &Pool) -> Result<(Map<String, Value>, Value), Error> {
        let found = if self.provider.multi_arch {
            images::select_multi_arch(self.input, pool)
        } else {
            images::select(self.input, pool)
        };
        match (found, &self.provider.default_image) {
            (Ok(image), _) => Ok((image.reference, image.status_entry)),
            (Err(_), Some(default)) if self.is_listed_bare(pool) => {
                let mut entry = default.fill(&self.before_image(pool))?;
                let reference = entry.as_object().cloned().unwrap_or_default();
                entry["name"] = pool.machine_image.name.as_str().into();
                entry["version"] = pool.machine_image.version.as_str().into();
                if !self.provider.multi_arch {
                    entry["architecture"] = pool.architecture().into();
                }
                Ok((reference, entry))
            }
            (Err(error), _) => Err(error),
        }
    }

    /// Whether the CloudProfile has the pool's image with nothing but its version. One that it
    /// lacks gets no default, or a typo would roll the pool to an image that does not exist.
    fn is_listed_bare(&self, pool: &Pool) -> bool {
        fn list(value: &Value) -> impl Iterator<Item = &Value> {
            value.as_array().into_iter().flatten()
        }
        let wanted = &pool.machine_image;
        let config = &self.input.cluster.cloud_profile().spec.provider_config;
        let images = config.iter().flat_map(|c| list(&c["machineImages"]));
        images
            .filter(|image| image["name"] == wanted.name)
            .flat_map(|image| list(&image["versions"]))
            .filter_map(Value::as_object)
            .any(|entry| {
                entry.len() == 1 && entry.get("version").is_some_and(|v| *v == wanted.version)
            })
    }

    fn check_config(&self, pool: &Pool) -> Result<(), Error> {
        let (Some(known), Some(config)) =
            (&self.provider.pool_config_fields, &pool.provider_config)
        else {
            return Ok(());
        };
        let known: Vec<&str> = known.iter().map(String::as_str).collect();
        let keys = config.as_object().into_iter().flat_map(Map::keys);
        let mut keys = keys.filter(|key| *key != "apiVersion" && *key != "kind");
        match keys.find(|key| !known.contains(&key.as_str())) {
            Some(key) => Err(Error::field(
                format!("providerConfig.{key}"),
                unknown_name("field", key, &known),
            )),
            None => Ok(()),
        }
    }

    /// An input without a value adds nothing, so naming a new optional field rolls no pool.
    fn hash_extras(&self, context: &Context) -> Result<HashExtras, Error> {
        let mut extras = HashExtras::default();
        for (field, expression) in &self.provider.hash_inputs {
            extras.v1.extend(match expression.value(context)? {
                Value::Null => None,
                Value::String(text) => Some(HashItem::new(field, text)),
                other => Some(HashItem::new(field, go_json(&other))),
            });
        }
        extras.v2.clone_from(&extras.v1);
        Ok(extras)
    }
}

fn enter_zone(context: &mut Context, pool: &Pool, zone: &str) {
    let index = pool.zones.iter().position(|own| own == zone);
    context.data_mut()["zone"] = zone.into();
    context.data_mut()["zoneIndex"] = index.into();
}

impl WorkerDelegate for Delegate<'_> {
    fn machine_deployments(&self, pool: &Pool) -> Result<Vec<Deployment>, Error> {
        self.check_config(pool)?;
        // Two Shoots are planned without a CloudProfile. Elsewhere `machine_image` has the error.
        let mut context = self
            .for_pool(pool)
            .unwrap_or_else(|_| self.before_image(pool));
        let hash = self.input.pool_hash(pool, self.hash_extras(&context)?)?;
        let mut deployments = self.input.spread(pool, &pool.zones, &hash)?;
        for deployment in &mut deployments {
            enter_zone(&mut context, pool, &deployment.zone);
            deployment.node_labels = self.provider.node_labels.labels(&context)?;
            if let Some(name) = &self.provider.deployment_name {
                deployment.name = name.text(&context)?;
                let allowed = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.');
                if deployment.name.is_empty() || !deployment.name.chars().all(allowed) {
                    let problem = format!(
                        "deploymentName gives {:?}; have it give lower-case letters, digits and '-'",
                        deployment.name
                    );
                    return Err(name.error(problem).into());
                }
                deployment.class_name = format!("{}-{hash}", deployment.name);
            }
        }
        Ok(deployments)
    }

    fn machine_class(&self, pool: &Pool, deployment: &Deployment) -> Result<MachineClass, Error> {
        let mut context = self.for_pool(pool)?;
        enter_zone(&mut context, pool, &deployment.zone);
        let spec = self.provider.provider_spec.map(&context)?;
        let mut class = MachineClass::new(&self.provider.driver, spec);
        for (key, value) in self.provider.class_labels.labels(&context)? {
            class.label(key, value);
        }
        let overlay: Option<PoolNodeTemplate> = decode_strict(
            "providerConfig.nodeTemplate",
            &context.data()["pool"]["providerConfig"]["nodeTemplate"],
        )?;
        class.node_template =
            (self.input).node_template(pool, &deployment.zone, overlay.as_ref())?;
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

    fn credentials(&self) -> Result<SecretData, Error> {
        let mut data = SecretData::new();
        for (key, choices) in &self.provider.credentials {
            // If none is there, the error is that of the last, which is the usual one.
            let found = choices.iter().map(|from| self.input.credential(from));
            if let Some(value) = found.reduce(Result::or) {
                data.insert(key.clone(), value?.clone());
            }
        }
        Ok(data)
    }
}
