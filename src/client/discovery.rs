//! What the API server serves, for charts.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroupList, APIResourceList};
use serde::Deserialize;
use tokio::sync::Mutex;

use super::{Client, Error};
use crate::api::Kind;
use crate::chart::Capabilities;
use crate::sync::lock;

const RETRY: Duration = Duration::from_secs(30);

/// Remembers the kinds of an API server until its list of groups changes.
#[derive(Default)]
pub(crate) struct Discovery {
    last: Mutex<Option<Arc<Served>>>,
}

pub(crate) struct Served {
    groups: APIGroupList,
    version: String,
    kinds: Vec<Kind>,
    pub(crate) capabilities: Capabilities,
    /// When to ask again, if a group has not answered.
    retry_at: std::sync::Mutex<Option<Instant>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    git_version: String,
}

impl Discovery {
    pub(crate) async fn current(&self, seed: &Client) -> Result<Arc<Served>, Error> {
        let (groups, version) = tokio::try_join!(
            seed.get_path::<APIGroupList>("/apis"),
            seed.get_path::<Version>("/version")
        )?;
        let version = version.git_version;
        let last = self.last.lock().await.clone();
        let same = (last.clone()).filter(|last| last.groups == groups && last.version == version);
        if let Some(same) = same.filter(|same| !same.claim_retry()) {
            return Ok(same);
        }
        // Outside the lock, so that an API which hangs holds up one pass and not all.
        let served = Arc::new(Served::read(seed, groups, version, last.as_deref()).await);
        *self.last.lock().await = Some(Arc::clone(&served));
        Ok(served)
    }

    /// Looks up a manifest's kind. A miss asks the server again, as a CRD may have been added.
    pub(crate) async fn kind(
        &self,
        seed: &Client,
        api_version: &str,
        name: &str,
    ) -> Result<Kind, Error> {
        let find = |kinds: &[Kind]| {
            kinds
                .iter()
                .find(|k| k.api_version == api_version && k.name == name)
                .cloned()
        };
        if let Some(kind) = self
            .last
            .lock()
            .await
            .as_ref()
            .and_then(|served| find(&served.kinds))
        {
            return Ok(kind);
        }
        let kinds = super::verbs::found(kinds(seed, api_version).await)?.unwrap_or_default();
        let kind = find(&kinds).ok_or_else(|| Error::UnknownKind {
            api_version: api_version.into(),
            kind: name.into(),
        })?;
        self.last.lock().await.take();
        Ok(kind)
    }
}

impl Served {
    /// True for one caller, once the retry is due.
    fn claim_retry(&self) -> bool {
        let mut at = lock(&self.retry_at);
        let due = at.is_some_and(|at| at <= Instant::now());
        if due {
            *at = Some(Instant::now() + RETRY);
        }
        due
    }

    /// Reads the kinds of all groups. A group that does not answer keeps those it had in `last`.
    async fn read(
        seed: &Client,
        groups: APIGroupList,
        version: String,
        last: Option<&Self>,
    ) -> Self {
        let listed = groups.groups.iter().flat_map(|group| &group.versions);
        let mut names: Vec<String> = listed
            .map(|version| version.group_version.clone())
            .chain(["v1".into()])
            .collect();
        // An aggregated API that is down, such as metrics, must not stop every shoot.
        let replies = join_all(names.iter().map(|name| kinds(seed, name))).await;
        let retry_at = replies
            .iter()
            .any(Result::is_err)
            .then(|| Instant::now() + RETRY);
        let former = |name: &str| {
            let all = last.into_iter().flat_map(|last| &last.kinds);
            all.filter(|kind| kind.api_version == name)
                .cloned()
                .collect()
        };
        let kinds: Vec<Kind> = (names.iter().zip(replies))
            .flat_map(|(name, reply)| reply.unwrap_or_else(|_| former(name)))
            .collect();
        names.extend(
            kinds
                .iter()
                .map(|kind| format!("{}/{}", kind.api_version, kind.name)),
        );
        Self {
            capabilities: Capabilities::new(&version, names),
            groups,
            version,
            kinds,
            retry_at: retry_at.into(),
        }
    }
}

async fn kinds(seed: &Client, api_version: &str) -> Result<Vec<Kind>, Error> {
    let root = if api_version.contains('/') {
        "apis"
    } else {
        "api"
    };
    let list: APIResourceList = seed.get_path(&format!("/{root}/{api_version}")).await?;
    let resources = list
        .resources
        .into_iter()
        .filter(|resource| !resource.name.contains('/'));
    let kinds = resources.map(|resource| Kind {
        api_version: api_version.to_owned().into(),
        name: resource.kind.into(),
        plural: resource.name.into(),
        namespaced: resource.namespaced,
    });
    Ok(kinds.collect())
}
