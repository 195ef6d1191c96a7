//! A provider whose machines need a placement group for each pool, made by the dependency hooks.
//!
//! Its cloud is the folder `$TOY_CLOUD`, so it runs anywhere. An empty file `SHOOT/POOL` asks for a
//! group, which is ready once someone writes an ID into the file.
//!
//! ```sh
//! TOY_CLOUD=/tmp/cloud cargo run --example toy-cloud -- run --kubeconfig seed.yaml
//! ```

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use gardener_worker::api::{ErrorCode, MachineClass, Pool};
use gardener_worker::delegate::{
    DelegateFactory, Deployment, Error, HashExtras, HashItem, Input, MachineDependencies, Outcome,
    Registry, WorkerDelegate, async_trait, images, unread_fields,
};
use serde_json::{Map, Value, json};
use tokio::fs;

const GROUP_QUOTA: usize = 3;

struct ToyCloud {
    folder: PathBuf,
}

impl DelegateFactory for ToyCloud {
    fn provider_type(&self) -> &'static str {
        "toy"
    }

    fn init<'a>(&'a self, input: &'a Input) -> Result<Box<dyn WorkerDelegate + 'a>, Error> {
        input.credential("token")?;
        Ok(Box::new(Delegate(input)))
    }

    fn error_codes(&self, message: &str) -> Vec<ErrorCode> {
        match message {
            m if m.contains("quota") => vec![ErrorCode::QuotaExceeded],
            m if m.contains("\"token\"") => vec![ErrorCode::Unauthenticated],
            _ => Vec::new(),
        }
    }

    fn dependencies(&self) -> Option<&dyn MachineDependencies> {
        Some(self)
    }
}

fn cloud<T>(result: std::io::Result<T>) -> Result<T, Error> {
    result.map_err(|error| Error::new(format!("the cloud failed: {error}")))
}

// Both hooks find groups by name, never by the saved status, which a crash or a restore can lose.
#[async_trait]
impl MachineDependencies for ToyCloud {
    async fn deploy(&self, input: &Input, _: &[MachineClass]) -> Result<Outcome, Error> {
        if input.worker.spec.pools.len() > GROUP_QUOTA {
            return Err(Error::new("the quota of groups is used up").cure("remove a pool"));
        }
        let shoot = self.folder.join(input.worker.namespace());
        cloud(fs::create_dir_all(&shoot).await)?;
        let mut ids = Map::new();
        for pool in &input.worker.spec.pools {
            let group = shoot.join(pool.name.replace(['/', '.'], "-"));
            let mut request = fs::OpenOptions::new();
            cloud(request.create(true).append(true).open(&group).await)?;
            let id = cloud(fs::read_to_string(&group).await)?;
            if id.trim().is_empty() {
                let what = format!("the placement group of pool {}", pool.name);
                return Ok(Outcome::pending(what, Duration::from_secs(1)));
            }
            ids.insert(pool.name.clone(), id.trim().into());
        }
        Ok(Outcome::done().save("placementGroups", ids.into()))
    }

    async fn clean_up(&self, input: &Input, in_use: &[MachineClass]) -> Result<Outcome, Error> {
        let shoot = self.folder.join(input.worker.namespace());
        if cloud(fs::try_exists(&shoot).await)? {
            let mut groups = cloud(fs::read_dir(&shoot).await)?;
            while let Some(group) = cloud(groups.next_entry().await)? {
                let id = cloud(fs::read_to_string(group.path()).await)?;
                let uses = |class: &MachineClass| class.provider_spec["group"] == id.trim();
                if !in_use.iter().any(uses) {
                    cloud(fs::remove_file(group.path()).await)?;
                }
            }
        }
        Ok(Outcome::done())
    }
}

struct Delegate<'a>(&'a Input);

impl Delegate<'_> {
    fn group(&self, pool: &Pool) -> Result<Option<String>, Error> {
        let mut ids: BTreeMap<String, String> = self.0.saved("placementGroups")?;
        Ok(ids.remove(&pool.name))
    }
}

impl WorkerDelegate for Delegate<'_> {
    fn machine_deployments(&self, pool: &Pool) -> Result<Vec<Deployment>, Error> {
        // Another group replaces the machines. `render` and `plan` run no hook, so they may see none.
        let item = match self.group(pool)? {
            Some(id) => HashItem::new("placementGroup", id),
            None => HashItem::not_yet_known("placementGroup", "a new group"),
        };
        let mut extras = HashExtras::default();
        (extras.v1, extras.v2) = (vec![item.clone()], vec![item]);
        let hash = self.0.pool_hash(pool, extras)?;
        self.0.spread(pool, &pool.zones, &hash)
    }

    fn machine_class(&self, pool: &Pool, deployment: &Deployment) -> Result<MachineClass, Error> {
        let spec = json!({
            "size": pool.machine_type,
            "zone": deployment.zone,
            "image": images::select::<Value>(self.0, pool)?.reference["image"],
            "group": self.group(pool)?,
        });
        Ok(MachineClass::new("toy", spec))
    }

    fn machine_image(&self, pool: &Pool) -> Result<Value, Error> {
        Ok(images::select::<Value>(self.0, pool)?.status_entry)
    }

    fn unused_fields(&self, pool: &Pool) -> Vec<Error> {
        // The class reads no volume and no providerConfig.
        unread_fields(pool, &[])
    }

    fn mcm_seed_values(&self) -> Value {
        self.0.sidecar_values("registry.example.com/toy-driver:v1")
    }
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let folder = std::env::var_os("TOY_CLOUD").map_or("toy-cloud".into(), PathBuf::from);
    let mut registry = Registry::default();
    registry.register(ToyCloud { folder })?;
    Ok(gardener_worker::cli::run(registry))
}
