//! Following changes, without ever holding whole objects.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt, future};
use kube::core::{ApiResource, DynamicObject, DynamicResourceScope, PartialObjectMeta};
use kube::runtime::watcher::{self, Event};
use kube::{Api, Resource};
use tokio::time::{sleep, timeout};

use super::Client;
use super::transport::LONGEST_RETRY_AFTER;
use super::verbs::resource;
use super::watched::{Watchable, Watched};
use crate::api::{Kind, Meta, ObjectMeta};

const PAGE: u32 = 200;
/// The page size for Workers, which is small because inline user data makes them large.
const WORKER_PAGE: u32 = 20;
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// The server ends each watch after so many seconds, and it is resumed. One that is silent for five
/// more is on a dead connection, which nothing else would show.
const WATCH_SECONDS: u32 = 15;

/// What every watch starts from.
pub(crate) fn watcher_config() -> watcher::Config {
    watcher::Config::default().timeout(WATCH_SECONDS)
}

/// An object of any kind, without its content.
pub(crate) type Metadata = PartialObjectMeta<DynamicObject>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Key {
    pub(crate) namespace: String,
    pub(crate) name: String,
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

#[derive(Debug)]
pub(crate) enum Update<T> {
    /// An object is new or has changed. `None` if it cannot be decoded.
    Put(Key, Option<T>),
    Gone(Key),
    /// The watch has started anew. Whatever is not among these has gone in the meantime.
    Listed(HashSet<Key>),
}

impl Client {
    /// A clone whose watches tell `report` whether they work.
    pub(crate) fn reporting_watches(&self, report: impl Fn(bool) + Send + Sync + 'static) -> Self {
        let mut seed = self.clone();
        seed.on_watch = Arc::new(report);
        seed
    }

    /// Follows a kind in one namespace or in all, for ever. It reconnects with back-off.
    pub(crate) fn watch<T>(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
    ) -> impl Stream<Item = Update<T>> + Send + use<T>
    where
        T: Watchable,
    {
        self.follow::<false>(kind, namespace, None)
            .map(|update| update.and_then(Watched::decode))
    }

    /// Follows the metadata of a kind, or of its object `name`. The content is not even sent.
    pub(crate) fn watch_metadata(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        name: Option<&str>,
    ) -> impl Stream<Item = Update<super::Stored>> + Send + use<> {
        self.follow::<true>(kind, namespace, name)
            .map(|update| update.and_then(Watched::decode))
    }

    /// kube's handle on the metadata of a kind, for a controller of kube's own.
    pub(crate) fn metadata_api(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
    ) -> (Api<Metadata>, ApiResource) {
        (self.api(kind, namespace), resource(kind))
    }

    fn api<K>(&self, kind: &Kind, namespace: Option<&str>) -> Api<K>
    where
        K: Resource<DynamicType = ApiResource, Scope = DynamicResourceScope>,
    {
        match namespace.filter(|_| kind.namespaced) {
            Some(namespace) => Api::namespaced_with(self.kube.clone(), namespace, &resource(kind)),
            None => Api::all_with(self.kube.clone(), &resource(kind)),
        }
    }

    /// Returns once the object is no longer at `version`, where `None` stands for absent.
    pub(crate) async fn changed(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
        version: Option<&str>,
    ) {
        let updates = self
            .watch_metadata(kind, Some(namespace), Some(name))
            .filter(|update| {
                future::ready(match update {
                    Update::Put(_, object) => object
                        .as_ref()
                        .is_none_or(|o| o.metadata.resource_version.as_deref() != version),
                    Update::Gone(_) => true,
                    Update::Listed(keys) => keys.is_empty() && version.is_some(),
                })
            });
        std::pin::pin!(updates).next().await;
    }

    fn follow<const M: bool>(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        name: Option<&str>,
    ) -> impl Stream<Item = Update<Watched<M>>> + Send + use<M> {
        let api: Api<Watched<M>> = self.api(kind, namespace);
        let page = if *kind == Kind::WORKER {
            WORKER_PAGE
        } else {
            PAGE
        };
        let mut config = watcher_config().page_size(page);
        config.field_selector = name.map(|name| format!("metadata.name={name}"));
        let plural = kind.plural.clone();
        let key = |metadata: &ObjectMeta| Key {
            namespace: metadata.namespace().into(),
            name: metadata.name().into(),
        };
        let (deadline, report) = (self.deadline, Arc::clone(&self.on_watch));
        let mut pauses = watcher::DefaultBackoff::default();
        let mut listed = HashSet::new();
        // After an error kube would resume in silence. A new list shows that the watch works again.
        stream::repeat_with(move || {
            until_error(
                watcher::watcher(api.clone(), config.clone()).boxed(),
                deadline,
            )
        })
        .flatten()
        .filter_map(move |event| {
            let mut pause = None;
            let update = match event {
                Ok(Event::Init) => {
                    listed.clear();
                    None
                }
                Ok(Event::InitApply(item)) => {
                    listed.insert(key(&item.metadata));
                    Some(Update::Put(key(&item.metadata), Some(item)))
                }
                Ok(Event::InitDone) => {
                    report(true);
                    Some(Update::Listed(std::mem::take(&mut listed)))
                }
                Ok(Event::Apply(item)) => Some(Update::Put(key(&item.metadata), Some(item))),
                Ok(Event::Delete(item)) => Some(Update::Gone(key(&item.metadata))),
                Err(Broken { error, retry_after }) => {
                    report(false);
                    tracing::warn!(error, "the watch of {plural} will start anew");
                    let own = pauses.next().unwrap_or(LONGEST_PAUSE).min(LONGEST_PAUSE);
                    pause = Some(own.max(retry_after));
                    None
                }
            };
            async move {
                if let Some(pause) = pause {
                    sleep(pause).await;
                }
                update
            }
        })
    }
}

/// Why a watch has ended.
struct Broken {
    error: String,
    retry_after: Duration,
}

impl Broken {
    fn new(error: String) -> Self {
        Self {
            error,
            retry_after: Duration::ZERO,
        }
    }

    /// Reads the pause from the error's Status, because kube drops the Retry-After header.
    fn by(error: &watcher::Error) -> Self {
        use watcher::Error::{InitialListFailed, WatchError, WatchStartFailed};
        let details = match error {
            InitialListFailed(kube::Error::Api(status))
            | WatchStartFailed(kube::Error::Api(status))
            | WatchError(status) => status.details.as_ref(),
            _ => None,
        };
        let seconds = details.map_or(0, |details| details.retry_after_seconds);
        Self {
            error: crate::net::with_causes(error),
            retry_after: Duration::from_secs(seconds.into()).min(LONGEST_RETRY_AFTER),
        }
    }
}

/// The events up to the first error. Each page of a list has `deadline`; kube gives it none.
fn until_error<K>(
    events: BoxStream<'static, watcher::Result<Event<K>>>,
    deadline: Duration,
) -> impl Stream<Item = Result<Event<K>, Broken>> {
    stream::unfold(Some((events, true)), move |state| async move {
        let (mut events, listing) = state?;
        let next = if listing {
            timeout(deadline, events.next()).await
        } else {
            Ok(events.next().await)
        };
        Some(match next {
            Ok(Some(Ok(event))) => {
                let listing = matches!(event, Event::Init | Event::InitApply(_));
                (Ok(event), Some((events, listing)))
            }
            Ok(Some(Err(error))) => (Err(Broken::by(&error)), None),
            Ok(None) => (Err(Broken::new("it has ended".into())), None),
            Err(_) => (
                Err(Broken::new(format!("no answer within {deadline:?}"))),
                None,
            ),
        })
    })
}

impl<T> Update<T> {
    /// Keeps only what `reduce` makes of the object.
    pub(crate) fn map<U>(self, reduce: impl FnOnce(&T) -> U) -> Update<U> {
        self.and_then(|object| Some(reduce(&object)))
    }

    fn and_then<U>(self, convert: impl FnOnce(T) -> Option<U>) -> Update<U> {
        match self {
            Self::Put(key, object) => Update::Put(key, object.and_then(convert)),
            Self::Gone(key) => Update::Gone(key),
            Self::Listed(keys) => Update::Listed(keys),
        }
    }
}
