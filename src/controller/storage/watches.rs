//! Asks for a pass when a StorageCluster's inputs change, in the seed or the shoot.

use std::future::ready;
use std::time::Duration;

use futures::StreamExt;
use futures::channel::mpsc::UnboundedSender;
use futures::stream::{self, BoxStream};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::pass::ShootConnection;
use crate::api::Kind;
use crate::client::storage::{name_of, secret_name};
use crate::client::{Client, Endpoint, Key, Update};

/// A burst of changes within this time costs one pass.
const SETTLE: Duration = Duration::from_millis(200);

/// The watches for one StorageCluster. Dropping it ends them.
pub(super) struct Watches {
    key: Key,
    requeue: UnboundedSender<Key>,
    _seed: JoinSet<()>,
    shoot: Option<(Endpoint, JoinSet<()>)>,
}

impl Watches {
    pub(super) fn new(seed: &Client, key: Key, requeue: UnboundedSender<Key>) -> Self {
        let token = secret_name(&key.name);
        let watched = [
            (Kind::WORKER, None),
            (Kind::MACHINE_DEPLOYMENT, None),
            (Kind::MACHINE, None),
            (Kind::SECRET, Some(token.as_str())),
        ];
        let watch = |(kind, name)| {
            seed.watch_metadata(&kind, Some(&key.namespace), name)
                .boxed()
        };
        let changes = stream::select_all(watched.map(watch)).map(drop).boxed();
        Self {
            _seed: forward(changes, key.clone(), requeue.clone()),
            key,
            requeue,
            shoot: None,
        }
    }

    /// Watches the volumes and servers in the shoot, while it answers at the same endpoint.
    pub(super) fn follow_shoot(&mut self, connection: Option<&ShootConnection>) {
        self.shoot = connection.map(|ShootConnection { endpoint, shoot }| {
            let same = self.shoot.take().filter(|(of, _)| of == endpoint);
            same.unwrap_or_else(|| (endpoint.clone(), self.watch_shoot(shoot)))
        });
    }

    fn watch_shoot(&self, shoot: &Client) -> JoinSet<()> {
        let (key, requeue) = (self.key.clone(), self.requeue.clone());
        // A broken watch asks for a pass too, so that the status soon shows unknown volumes.
        let shoot = shoot.reporting_watches(move |working| {
            if !working {
                drop(requeue.unbounded_send(key.clone()));
            }
        });
        let name = name_of(&self.key.name);
        let watch = |kind| shoot.watch_metadata(&kind, Some(&name), None).boxed();
        let updates = stream::select_all([Kind::PERSISTENT_VOLUME, Kind::DEPLOYMENT].map(watch));
        let ours = move |update: &Update<_>| match update {
            Update::Put(key, _) | Update::Gone(key) => ready(key.name.starts_with(&name)),
            Update::Listed(_) => ready(true),
        };
        forward(
            updates.filter(ours).map(drop).boxed(),
            self.key.clone(),
            self.requeue.clone(),
        )
    }
}

fn forward(
    mut changes: BoxStream<'static, ()>,
    key: Key,
    requeue: UnboundedSender<Key>,
) -> JoinSet<()> {
    JoinSet::from_iter([async move {
        while changes.next().await.is_some() {
            let _ = timeout(SETTLE, changes.by_ref().count()).await;
            drop(requeue.unbounded_send(key.clone()));
        }
    }])
}
