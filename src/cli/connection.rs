//! The flags that choose a seed.

use std::path::PathBuf;
use std::time::Duration;

use super::Error;
use crate::client::{Client, Connection};

#[derive(Debug, clap::Args)]
#[group(id = "connection")]
pub(super) struct Args {
    /// The seed's kubeconfig [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context of the kubeconfig to use
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
}

impl Args {
    /// `deadline` is how long one request may take.
    pub(super) async fn connect(&self, deadline: Duration) -> Result<Client, Error> {
        self.connect_as(deadline, None).await
    }

    /// With a `user`, as kubectl's `--as`.
    pub(super) async fn connect_as(
        &self,
        deadline: Duration,
        user: Option<&str>,
    ) -> Result<Client, Error> {
        let connection = Connection {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
            deadline,
        };
        Ok(Client::connect_as(&connection, user).await?)
    }
}
