//! A connection to a shoot, with the same verbs as one to the seed.

use std::time::Duration;

use serde_json::json;

use super::connect::from_kubeconfig;
use super::{Client, Error};
use crate::api::SecretBytes;

/// The timeout of a request to a shoot. It is short, as a Worker's pass holds a slot meanwhile.
const DEADLINE: Duration = Duration::from_secs(10);

/// A shoot's API server, and a token for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Endpoint {
    pub(crate) server: String,
    /// PEM in base64.
    pub(crate) authority: Option<String>,
    pub(crate) token: SecretBytes,
}

impl Client {
    /// Connects to a shoot. Its writes stand behind the same fence as those to the seed.
    pub(crate) async fn connect_to_shoot(&self, endpoint: &Endpoint) -> Result<Self, Error> {
        let cluster =
            json!({"server": endpoint.server, "certificate-authority-data": endpoint.authority});
        let token = String::from_utf8_lossy(endpoint.token.expose());
        let kubeconfig = json!({
            "current-context": "shoot",
            "contexts": [{"name": "shoot", "context": {"cluster": "shoot", "user": "shoot"}}],
            "clusters": [{"name": "shoot", "cluster": cluster}],
            "users": [{"name": "shoot", "user": {"token": token.trim()}}],
        });
        let connected = async {
            let kubeconfig = serde_json::from_value(kubeconfig).ok()?;
            let (config, proxy) = from_kubeconfig(kubeconfig, None).await.ok()?;
            Self::new(config, proxy, DEADLINE.min(self.deadline)).ok()
        };
        // The cause is left out, as it may quote the token.
        let mut shoot = connected.await.ok_or(Error::Endpoint)?;
        shoot.fence.clone_from(&self.fence);
        Ok(shoot)
    }
}
