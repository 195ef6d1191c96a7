//! Keeps us from writing beside a Go extension whose worker controller is still on.

use std::collections::HashMap;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::client::{Client, Error, GoController};

/// How long a lookup is cached, and how long a Worker that is left alone waits for the next.
pub(super) const MAX_AGE: Duration = Duration::from_secs(5);

/// The last answer for each type of Worker.
#[derive(Default)]
pub(super) struct Lookups(Mutex<HashMap<String, (Instant, Option<GoController>)>>);

impl Lookups {
    /// The Go extension that serves the Workers of type `provider`, if one does.
    pub(super) async fn find(
        &self,
        seed: &Client,
        provider: &str,
        classes: &[String],
    ) -> Result<Option<GoController>, Error> {
        // Locked across the request, so that all Workers share one lookup.
        let mut answers = self.0.lock().await;
        let last = answers.get(provider);
        if let Some((_, found)) = last.filter(|(time, _)| time.elapsed() < MAX_AGE) {
            return Ok(found.clone());
        }
        let found = match seed.go_controllers(provider, classes).await {
            Err(error) if error.is_forbidden() => {
                if last.is_none() {
                    tracing::warn!(%error, "cannot tell whether provider-{provider} is still on");
                }
                None
            }
            found => found?.into_iter().next(),
        };
        match (last.and_then(|(_, found)| found.as_ref()), &found) {
            (None, Some(other)) => tracing::warn!(
                "leaving the Workers of type {provider} alone: {other}; {}",
                GoController::CURE
            ),
            (Some(_), None) => tracing::info!("serving the Workers of type {provider}"),
            _ => {}
        }
        answers.insert(provider.into(), (Instant::now(), found.clone()));
        Ok(found)
    }
}
