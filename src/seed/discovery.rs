//! What the API server serves, for charts.

use std::sync::Arc;

use futures::future::join_all;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroupList, APIResourceList};
use serde::Deserialize;
use tokio::sync::Mutex;

use super::{Error, Seed};
use crate::api::Kind;
use crate::chart::Capabilities;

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
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    git_version: String,
}

impl Discovery {
    pub(crate) async fn current(&self, seed: &Seed) -> Result<Arc<Served>, Error> {
        let (groups, version) = tokio::try_join!(
            seed.get_path::<APIGroupList>("/apis"),
            seed.get_path::<Version>("/version")
        )?;
        let mut last = self.last.lock().await;
        match &*last {
            Some(served) if served.groups == groups && served.version == version.git_version => {
                Ok(served.clone())
            }
            _ => Ok(last
                .insert(Arc::new(
                    Served::read(seed, groups, version.git_version).await,
                ))
                .clone()),
        }
    }

    /// The kind of a manifest. A CRD can join a group that is known already, so a miss reads anew.
    pub(crate) async fn kind(
        &self,
        seed: &Seed,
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
        let kinds = super::client::found(kinds(seed, api_version).await)?.unwrap_or_default();
        let kind = find(&kinds).ok_or_else(|| Error::UnknownKind {
            api_version: api_version.into(),
            kind: name.into(),
        })?;
        self.last.lock().await.take();
        Ok(kind)
    }
}

impl Served {
    async fn read(seed: &Seed, groups: APIGroupList, version: String) -> Self {
        let listed = groups.groups.iter().flat_map(|group| &group.versions);
        let mut names: Vec<String> = listed
            .map(|version| version.group_version.clone())
            .chain(["v1".into()])
            .collect();
        // An aggregated API that is down, such as metrics, must not stop every shoot.
        let kinds: Vec<Kind> = join_all(names.iter().map(|name| kinds(seed, name)))
            .await
            .into_iter()
            .flatten()
            .flatten()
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
        }
    }
}

async fn kinds(seed: &Seed, api_version: &str) -> Result<Vec<Kind>, Error> {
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
