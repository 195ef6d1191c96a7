//! One pass over one StorageCluster: decide from the seed what is due, do it, write the status.

use serde_json::json;

use super::context::{self, ShootContext};
use super::{Drivers, Error, access, serve};
use crate::api::storage::{Phase, State, Status, StorageCluster};
use crate::api::{Cluster, Kind, Meta, Shoot, names};
use crate::client::{Client, Endpoint, Key, storage};
use crate::machines::Overview;
use crate::machines::workers::Selector;
use crate::plan::merge_patch;
use crate::text::listed;

/// The connection to a shoot that has answered.
pub(super) struct ShootConnection {
    pub(super) endpoint: Endpoint,
    pub(super) shoot: Client,
}

/// What the seed says about the shoot.
#[derive(Clone, Copy, PartialEq)]
enum ShootState {
    Awake,
    /// The shoot is hibernated: it has no machines, and maybe no API server.
    Hibernated,
    /// The shoot is being deleted. Its pods need their volumes until the Worker goes.
    Deleting,
    /// The shoot moves between seeds, and Gardener waits for every ManagedResource to go.
    Migrating,
    Workerless,
}

impl ShootState {
    fn of(overview: &Overview, cluster: Option<&Cluster>) -> Self {
        let shoot = cluster.map(Cluster::shoot);
        if overview.is_moving() || shoot.is_some_and(Shoot::is_leaving) {
            Self::Migrating
        } else if (overview.head.as_ref()).is_none_or(|head| head.metadata.is_deleting()) {
            Self::Workerless
        } else if shoot.is_some_and(|shoot| shoot.metadata.is_deleting()) {
            Self::Deleting
        } else if shoot.is_some_and(Shoot::hibernation_enabled)
            && overview.machines().next().is_none()
        {
            Self::Hibernated
        } else {
            Self::Awake
        }
    }
}

struct Pass<'a> {
    seed: &'a Client,
    drivers: &'a Drivers,
    cluster: StorageCluster,
    /// What the status becomes.
    status: Status,
    errors: Vec<Error>,
    /// The finalizer has been removed from a StorageCluster that is being deleted.
    gone: bool,
}

/// Runs one pass, and returns whether it had no error. Sets `connection` if the shoot answers.
pub(super) async fn run(
    seed: &Client,
    selector: &Selector,
    drivers: &Drivers,
    key: &Key,
    connection: &mut Option<ShootConnection>,
) -> Result<bool, Error> {
    let earlier = connection.take();
    let cluster = seed.get(const { &Kind::STORAGE_CLUSTER }, &key.namespace, &key.name);
    let Some::<StorageCluster>(cluster) = cluster.await? else {
        return Ok(true);
    };
    let overview = seed.overviews(Some(&key.namespace)).await?.pop();
    let overview = overview.unwrap_or_default();
    if (overview.head.as_ref()).is_some_and(|head| !selector.matches(head)) {
        return Ok(true);
    }
    let shoot = seed.cluster(&key.namespace).await?;
    let mut pass = Pass {
        seed,
        drivers,
        status: Status {
            observed_generation: cluster.metadata.generation,
            volumes_known: false,
            ..cluster.status.clone()
        },
        cluster,
        errors: Vec::new(),
        gone: false,
    };
    let result = match ShootState::of(&overview, shoot.as_ref()) {
        ShootState::Awake => {
            let served = pass
                .serve(&overview, shoot.as_ref(), earlier, connection)
                .await;
            pass.give_up(served).await
        }
        state => pass.pause(state).await,
    };
    pass.errors.extend(result.err());
    pass.report().await
}

impl Pass<'_> {
    async fn serve(
        &mut self,
        overview: &Overview,
        shoot: Option<&Cluster>,
        earlier: Option<ShootConnection>,
        connection: &mut Option<ShootConnection>,
    ) -> Result<(), Error> {
        context::check_name("metadata.name", self.cluster.metadata.name())?;
        let driver = self
            .drivers
            .find("spec.driver", &self.cluster.spec.driver)?;
        self.set_finalizer(true).await?;
        if !self
            .cluster
            .metadata
            .has_finalizer(names::STORAGE_FINALIZER)
        {
            return Ok(());
        }
        access::grant(self.seed, &self.cluster).await?;
        let endpoint = storage::endpoint(self.seed, &self.cluster, shoot).await?;
        let node_networks = shoot.map(|cluster| cluster.shoot().node_networks());
        let shoot = match earlier.filter(|connection| connection.endpoint == endpoint) {
            Some(connection) => connection.shoot,
            None => self.seed.connect_to_shoot(&endpoint).await?,
        };
        let ctx =
            ShootContext::open(&shoot, &self.cluster, node_networks.unwrap_or_default()).await?;
        access::bind_role(&ctx).await?;
        self.status.nodes = serve::observe(&ctx, overview).await?;
        self.status.volumes_known = true;
        *connection = Some(ShootConnection {
            endpoint,
            shoot: shoot.clone(),
        });

        if self.cluster.metadata.is_deleting() {
            let live = (self.status.nodes.iter()).filter(|node| node.phase != Phase::Deleting);
            let claims = live.flat_map(|node| &node.volumes);
            let claims: Vec<&String> = claims.filter_map(|v| v.claim.as_ref()).collect();
            if claims.is_empty() || self.accepts_loss() {
                serve::delete(&ctx, driver, &self.status.nodes).await?;
                return self.release(false).await;
            }
            let claims = listed(&claims, 5, ", ");
            let cure = format!("delete them, or {}", self.consent());
            let problem = format!("its deletion waits for the claims {claims}; {cure}");
            self.errors.push(Error::field("status.nodes", problem));
        }
        let pool = &self.cluster.spec.pool;
        if overview.pools.iter().all(|p| p.name.as_ref() != Some(pool)) {
            let problem = format!("the Worker has no pool {pool:?}; add it, or delete this");
            self.errors.push(Error::field("spec.pool", problem));
        }
        let errors = serve::sync(&ctx, driver, &mut self.status).await;
        self.errors.extend(errors);
        let waiting = self.status.nodes.iter().filter(|n| n.phase != Phase::Ready);
        let waiting: Vec<String> = waiting
            .map(|node| format!("{} is {:?}", node.machine, node.phase))
            .collect();
        (self.status.state, self.status.message) = match waiting[..] {
            [] => (Some(State::Ready), None),
            _ => (Some(State::Progressing), Some(listed(&waiting, 5, ", "))),
        };
        Ok(())
    }

    /// Ends a deletion that cannot be carried out in the shoot, unless claims may depend on it.
    async fn give_up(&mut self, served: Result<(), Error>) -> Result<(), Error> {
        match served {
            Err(error) if self.cluster.metadata.is_deleting() && !self.status.volumes_known => {
                if self.accepts_loss() {
                    return self.release(false).await;
                }
                // Nothing was made, or a migration lost the status. Both are safe to leave.
                if self.status.metadata.is_none() {
                    return self.release(true).await;
                }
                self.errors.push(error);
                let problem = format!("to delete it without asking the shoot, {}", self.consent());
                Err(Error::field("status.volumesKnown", problem))
            }
            served => served,
        }
    }

    /// Leaves the shoot alone.
    async fn pause(&mut self, state: ShootState) -> Result<(), Error> {
        let message = match state {
            ShootState::Migrating => "the shoot moves between seeds",
            ShootState::Workerless => "the namespace has no Worker, or it is being deleted",
            ShootState::Deleting => "the shoot is being deleted",
            ShootState::Hibernated | ShootState::Awake => "the shoot is hibernated",
        };
        (self.status.state, self.status.message) = (Some(State::Paused), Some(message.into()));
        if state == ShootState::Hibernated {
            (self.status.volumes_known, self.status.nodes) = (true, Vec::new());
        }
        if matches!(state, ShootState::Migrating | ShootState::Workerless)
            || self.cluster.metadata.is_deleting()
        {
            self.release(state == ShootState::Migrating).await?;
        }
        Ok(())
    }

    async fn release(&mut self, keep_objects: bool) -> Result<(), Error> {
        if self
            .cluster
            .metadata
            .has_finalizer(names::STORAGE_FINALIZER)
        {
            access::revoke(self.seed, &self.cluster, keep_objects).await?;
            self.set_finalizer(false).await?;
        }
        self.gone = self.cluster.metadata.is_deleting();
        Ok(())
    }

    /// Whether the consent annotation holds this object's UID, which a copied manifest cannot know.
    fn accepts_loss(&self) -> bool {
        let metadata = &self.cluster.metadata;
        let given = metadata.annotation(names::ACCEPT_VOLUME_LOSS);
        given.is_some() && given == metadata.uid.as_deref()
    }

    fn consent(&self) -> String {
        let uid = self.cluster.metadata.uid.as_deref().unwrap_or_default();
        let key = names::ACCEPT_VOLUME_LOSS;
        format!("annotate the StorageCluster with {key}={uid} ")
    }

    async fn set_finalizer(&mut self, wanted: bool) -> Result<(), Error> {
        let metadata = &mut self.cluster.metadata;
        if metadata.has_finalizer(names::STORAGE_FINALIZER) == wanted
            || (wanted && metadata.is_deleting())
        {
            return Ok(());
        }
        let mut finalizers = metadata.finalizers.clone().unwrap_or_default();
        finalizers.retain(|finalizer| finalizer != names::STORAGE_FINALIZER);
        finalizers.extend(wanted.then(|| names::STORAGE_FINALIZER.into()));
        let version = &metadata.resource_version;
        let patch = json!({"metadata": {"finalizers": finalizers, "resourceVersion": version}});
        let (namespace, name) = (metadata.namespace(), metadata.name());
        let kind = const { &Kind::STORAGE_CLUSTER };
        let stored = self.seed.patch_metadata(kind, namespace, name, &patch);
        *metadata = stored.await?.metadata;
        Ok(())
    }

    async fn report(mut self) -> Result<bool, Error> {
        if self.gone {
            return Ok(true);
        }
        // A conflict is routine, and the next pass follows at once.
        let smooth = self.errors.is_empty();
        (self.errors).retain(|error| !matches!(error, Error::Request(e) if e.is_conflict()));
        if !self.errors.is_empty() {
            let waits = (self.errors.iter()).all(|error| matches!(error, Error::Waiting(_)));
            let state = if waits {
                State::Progressing
            } else {
                State::Error
            };
            let message = listed(&self.errors, 5, ". ");
            if !waits && self.status.message.as_ref() != Some(&message) {
                tracing::warn!("{message}");
            }
            (self.status.state, self.status.message) = (Some(state), Some(message));
        }
        let resource_version = &self.cluster.metadata.resource_version;
        if let Some(status) = merge_patch(&json!(self.cluster.status), &json!(self.status)) {
            let patch =
                json!({"metadata": {"resourceVersion": resource_version}, "status": status});
            let (kind, metadata) = (Kind::STORAGE_CLUSTER, &self.cluster.metadata);
            let (namespace, name) = (metadata.namespace(), metadata.name());
            (self.seed.patch_status(&kind, namespace, name, &patch)).await?;
        }
        Ok(smooth)
    }
}
