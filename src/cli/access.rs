//! `check access`: who has access to a shoot.

use std::io::Write;
use std::path::Path;

use super::scope::{self, Format, Scope};
use super::style::{Style, Tone};
use super::{Error, block_on, say};
use crate::ops::access::{self, Subject};

pub(super) fn run(
    kubeconfig: Option<&Path>,
    format: Format,
    scope: &Scope,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let access = block_on(async {
        let shoot = if let Some(kubeconfig) = kubeconfig {
            scope::shoot(kubeconfig).await?
        } else {
            let (cluster, _) = scope.connect().await?;
            let text = format!(
                "without --shoot-kubeconfig this reads {}, the cluster that the other commands \
                 take for the seed",
                cluster.address()
            );
            say("warning", &text);
            cluster
        };
        Ok(access::read(&shoot).await?)
    })?;
    if format == Format::Json {
        return scope::print_json(out, &access);
    }
    let style = Style::stdout();
    writeln!(
        out,
        "Cluster {}\n",
        style.paint(Tone::Strong, &access.server)
    )?;
    for (heading, subjects) in [("Users", &access.users), ("\nGroups", &access.groups)] {
        writeln!(out, "{heading} ({})", subjects.len())?;
        for Subject { name, grants } in subjects {
            writeln!(out, "  {}", style.paint(Tone::Strong, name))?;
            for grant in grants {
                let place = grant.namespace.as_ref().map(|name| format!("in {name}"));
                let place = place.as_deref().unwrap_or("in all namespaces");
                let text = format!("{} {} {place}", grant.role_kind, grant.role);
                writeln!(out, "{}", style.wrap(Tone::Plain, "    - ", text))?;
            }
        }
    }
    Ok(())
}
