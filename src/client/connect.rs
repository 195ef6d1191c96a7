//! The connection to an API server.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hyper_util::client::proxy::matcher::Intercept;
use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

use super::profiles::Profiles;
use super::throttle::Throttle;
use super::{Counters, Error, Fence};
use super::{proxy, stack};
use crate::net::with_causes;
use crate::text::listed;

/// Which API server to talk to, by kubectl's rules.
#[derive(Clone, Debug)]
pub(crate) struct Connection {
    /// Without one: `KUBECONFIG`, `~/.kube/config`, then the pod's service account.
    pub(crate) kubeconfig: Option<PathBuf>,
    pub(crate) context: Option<String>,
    /// How long one request may take.
    pub(crate) deadline: Duration,
}

impl Connection {
    /// A connection by the current context of one kubeconfig.
    pub(crate) fn to(kubeconfig: &Path, deadline: Duration) -> Self {
        Self {
            kubeconfig: Some(kubeconfig.into()),
            context: None,
            deadline,
        }
    }
}

/// An API server. Clones share the connection.
#[derive(Clone)]
pub(crate) struct Client {
    pub(super) kube: kube::Client,
    pub(super) address: Arc<str>,
    pub(super) deadline: Duration,
    /// If set, writes are sent only while it is open.
    pub(super) fence: Option<Fence>,
    pub(super) throttle: Arc<Throttle>,
    pub(super) profiles: Arc<Profiles>,
    /// Called with whether a watch works, whenever one succeeds or fails.
    pub(super) on_watch: Arc<dyn Fn(bool) + Send + Sync>,
    pub(crate) counters: Counters,
}

impl Client {
    pub(crate) async fn connect(connection: &Connection) -> Result<Self, Error> {
        Self::connect_as(connection, None).await
    }

    /// With a `user`, every request impersonates that user.
    pub(crate) async fn connect_as(
        connection: &Connection,
        user: Option<&str>,
    ) -> Result<Self, Error> {
        let (mut config, proxy) = config(connection).await.map_err(Error::Kubeconfig)?;
        if let Some(user) = user {
            config.auth_info.impersonate = Some(user.into());
            config.auth_info.impersonate_groups = None;
        }
        Self::new(config, proxy, connection.deadline)
    }

    pub(super) fn new(
        mut config: Config,
        proxy: Option<Intercept>,
        deadline: Duration,
    ) -> Result<Self, Error> {
        let agent = concat!("gardener-worker/", env!("CARGO_PKG_VERSION"));
        config.headers.push((
            http::header::USER_AGENT,
            http::HeaderValue::from_static(agent),
        ));
        let address = config.cluster_url.to_string().trim_end_matches('/').into();
        let kube =
            stack::build(config, proxy).map_err(|error| Error::Kubeconfig(with_causes(&*error)))?;
        Ok(Self {
            kube,
            address,
            deadline,
            fence: None,
            throttle: Arc::new(Throttle::new(None)),
            profiles: Arc::default(),
            on_watch: Arc::new(|_| {}),
            counters: Counters::default(),
        })
    }

    /// The namespace of the pod, or of the kubeconfig's context.
    pub(crate) fn default_namespace(&self) -> &str {
        self.kube.default_namespace()
    }

    /// The URL of its API server.
    pub(crate) fn address(&self) -> &str {
        &self.address
    }

    /// Puts this client's writes behind `fence`. Earlier clones are not affected.
    pub(crate) fn set_fence(&mut self, fence: Fence) {
        self.fence = Some(fence);
    }
}

async fn config(connection: &Connection) -> Result<(Config, Option<Intercept>), String> {
    let file = match &connection.kubeconfig {
        Some(path) => Kubeconfig::read_from(path),
        None => Kubeconfig::read(),
    };
    let named = connection.kubeconfig.is_some()
        || connection.context.is_some()
        || std::env::var_os("KUBECONFIG").is_some_and(|v| !v.is_empty());
    match file {
        Ok(file) => from_kubeconfig(file, connection.context.clone()).await,
        // Never fall back to the pod's cluster if a kubeconfig or a context was named.
        Err(error) if named => Err(describe(error)),
        // A pod's own API server is reached directly. Its proxy variables are meant for the clouds.
        Err(error) => Ok((Config::incluster().map_err(|_| describe(error))?, None)),
    }
}

/// The settings of a context, or of the current one, and the proxy for its server.
pub(super) async fn from_kubeconfig(
    mut file: Kubeconfig,
    context: Option<String>,
) -> Result<(Config, Option<Intercept>), String> {
    let context = context.or(file.current_context.clone());
    let chosen = file
        .contexts
        .iter()
        .find(|c| Some(&c.name) == context.as_ref());
    if chosen.is_none() {
        let known: Vec<&String> = file.contexts.iter().map(|c| &c.name).collect();
        let wanted = context.map_or("current context".into(), |name| format!("context {name:?}"));
        return Err(match known[..] {
            [] => "it has no context".into(),
            _ => format!(
                "it has no {wanted}; --context may be {}",
                listed(&known, 8, ", ")
            ),
        });
    }
    let name = chosen.and_then(|c| Some(c.context.as_ref()?.cluster.clone()));
    let cluster = file
        .clusters
        .iter_mut()
        .find(|c| Some(&c.name) == name.as_ref());
    // The placeholder keeps kube from reading the variables, by rules that are not kubectl's.
    let proxy_url = cluster.and_then(|c| {
        c.cluster
            .as_mut()?
            .proxy_url
            .replace("http://unused".into())
    });
    let options = KubeConfigOptions {
        context,
        ..KubeConfigOptions::default()
    };
    let mut config = Config::from_custom_kubeconfig(file, &options)
        .await
        .map_err(describe)?;
    config.proxy_url = None;
    let proxy = proxy::choose(&config.cluster_url, proxy_url.as_deref(), |name| {
        std::env::var(name).ok()
    })?;
    Ok((config, proxy))
}

fn describe(error: KubeconfigError) -> String {
    match error {
        // The parser quotes the lines around its finding, and they may hold a token.
        KubeconfigError::Parse(_) => "it is not a valid kubeconfig".into(),
        KubeconfigError::ReadConfig(cause, path) => format!("{}: {cause}", path.display()),
        error => with_causes(&error),
    }
}
