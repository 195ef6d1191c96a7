//! The Lease by which gardenlet knows that the extension runs.

use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use serde::de::IgnoredAny;
use serde_json::json;

use super::lease::whole_seconds;
use super::retry::Retry;
use crate::api::Kind;
use crate::client::{Client, Error};

const NAME: &str = "gardener-extension-heartbeat";

pub(crate) struct Heartbeat {
    pub(crate) namespace: String,
    pub(crate) interval: Duration,
}

impl Heartbeat {
    /// Renews the Lease for ever. A failure is only logged: Workers can be served all the same.
    pub(super) async fn run(&self, seed: &Client) {
        let mut retry = Retry::after_errors();
        loop {
            let pause = if let Err(error) = self.beat(seed).await {
                tracing::warn!(%error, "cannot renew the heartbeat");
                retry.next().min(self.interval)
            } else {
                retry.reset();
                self.interval
            };
            tokio::time::sleep(pause).await;
        }
    }

    async fn beat(&self, seed: &Client) -> Result<(), Error> {
        let lease = json!({
            "metadata": {"name": NAME},
            "spec": {
                "holderIdentity": "gardener-worker",
                "leaseDurationSeconds": whole_seconds(self.interval),
                "renewTime": MicroTime(jiff::Timestamp::now()),
            },
        });
        match seed
            .patch::<IgnoredAny>(&Kind::LEASE, &self.namespace, NAME, &lease)
            .await
        {
            Err(error) if error.is_not_found() => {
                seed.create(&Kind::LEASE, &self.namespace, NAME, &lease)
                    .await
            }
            result => result.map(drop),
        }
    }
}
