//! The flags that several commands share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::future::OptionFuture;
use serde::Serialize;

use super::Error;
use crate::api::duration;
use crate::client::{Client, Connection};
use crate::ops::garden::Garden;
use crate::plan::Settings;

/// The timeout of a command's requests. It is short, because someone is waiting.
pub(super) const DEADLINE: Duration = Duration::from_secs(10);

/// kubectl's flags. They may stand before or after any command.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Seed")]
pub(super) struct Scope {
    /// The shoot's namespace in the seed, or that of objects in files which name none
    #[arg(short, long, global = true, value_parser = namespace)]
    pub(super) namespace: Option<String>,
    /// The seed's kubeconfig [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context of the kubeconfig to use
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
}

/// The flags that change a Worker's objects. `plan` and `render` need those of the controller.
#[derive(Clone, Copy, Debug, clap::Args)]
pub(super) struct SettingsArgs {
    /// Give surge 1 to zones whose share of both maxSurge and maxUnavailable is 0; false gives the
    /// numbers of the Go extensions
    #[arg(long, num_args = 0..=1, require_equals = true, default_value_t = true, default_missing_value = "true", action = clap::ArgAction::Set, value_name = "BOOL")]
    safe_surge: bool,
}

impl From<SettingsArgs> for Settings {
    fn from(SettingsArgs { safe_surge }: SettingsArgs) -> Self {
        Self { safe_surge }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
}

impl Scope {
    /// `deadline` is how long one request may take.
    pub(super) fn connection(&self, deadline: Duration) -> Connection {
        Connection {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
            deadline,
        }
    }

    /// The seed, and the namespace that is meant.
    pub(super) async fn connect(&self) -> Result<(Client, String), Error> {
        let seed = Client::connect(&self.connection(DEADLINE)).await?;
        let namespace = self
            .namespace
            .as_deref()
            .unwrap_or(seed.default_namespace())
            .to_owned();
        Ok((seed, namespace))
    }

    /// The garden cluster of `--garden-kubeconfig`, to which `--context` then applies.
    pub(super) async fn garden(&self, kubeconfig: &Path) -> Result<Garden, Error> {
        let connection = Connection {
            kubeconfig: Some(kubeconfig.into()),
            // A page of Shoots is large, and a dry run waits for every webhook.
            ..self.connection(6 * DEADLINE)
        };
        match Client::connect(&connection).await {
            Ok(client) => Ok(Garden { client }),
            Err(crate::client::Error::Kubeconfig(why)) => Err(Error::input(format!(
                "cannot load {}: {why}; give the garden's kubeconfig to --garden-kubeconfig",
                kubeconfig.display()
            ))),
            Err(error) => Err(error.into()),
        }
    }
}

/// Checks a namespace's name. It goes into URLs, where an empty one would stand for all.
fn namespace(text: &str) -> Result<String, &'static str> {
    if crate::net::is_dns_label(text, 63) {
        Ok(text.into())
    } else {
        Err("a namespace has only lower-case letters, digits and '-'")
    }
}

pub(super) fn stdin_once<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Result<(), Error> {
    if paths.filter(|path| *path == Path::new("-")).count() > 1 {
        let text = "standard input can be read only once; give one side as a file";
        return Err(Error::Usage(text.into()));
    }
    Ok(())
}

pub(super) fn positive_duration(text: &str) -> Result<Duration, &'static str> {
    duration::parse(text)
        .filter(|time| !time.is_zero())
        .ok_or("write a duration such as 30s or 5m")
}

/// A shoot's own API server, by the current context of its kubeconfig.
pub(super) async fn shoot(kubeconfig: &Path) -> Result<Client, Error> {
    Client::connect(&Connection::to(kubeconfig, DEADLINE))
        .await
        .map_err(|error| match error {
            crate::client::Error::Kubeconfig(why) => Error::input(format!(
                "cannot load {}: {why}; give the shoot's kubeconfig to --shoot-kubeconfig",
                kubeconfig.display()
            )),
            error => error.into(),
        })
}

pub(super) async fn optional_shoot(kubeconfig: Option<&Path>) -> Result<Option<Client>, Error> {
    OptionFuture::from(kubeconfig.map(shoot)).await.transpose()
}

/// Indented, with the fields in the order of their declaration.
pub(super) fn print_json(out: &mut dyn Write, value: &impl Serialize) -> Result<(), Error> {
    serde_json::to_writer_pretty(&mut *out, value).map_err(std::io::Error::from)?;
    Ok(writeln!(out)?)
}
