//! The flags about machine-controller-manager.

use std::path::Path;

use serde_json::Value;

use super::Error;
use super::support::name_and_value;
use crate::actuator::{ChartConfig, McmCharts, McmMode};
use crate::api::names::MCM;
use crate::chart::Chart;
use crate::delegate::Registry;
use crate::manifests::{self, files};
use crate::yaml;

#[derive(Debug, clap::Args)]
#[group(id = "mcm-flags")]
#[command(next_help_heading = "machine-controller-manager")]
pub(super) struct Args {
    /// Who deploys machine-controller-manager
    #[arg(long, value_enum, default_value_t, value_name = "MODE")]
    pub(super) mcm: McmMode,
    /// Override an image: machine-controller-manager, or machine-controller-manager-provider-TYPE
    #[arg(long = "image", value_name = "NAME=REF", value_parser = image)]
    images: Vec<(String, String)>,
    /// Replace the seed chart with a folder or .tgz, for one provider type or for all
    #[arg(long, value_name = "[TYPE=]CHART")]
    mcm_seed_chart: Vec<String>,
    /// Add a values file for the seed chart
    #[arg(long, value_name = "[TYPE=]FILE")]
    mcm_seed_values: Vec<String>,
    /// Replace the shoot chart with a folder or .tgz, for one provider type or for all
    #[arg(long, value_name = "[TYPE=]CHART")]
    mcm_shoot_chart: Vec<String>,
    /// Add a values file for the shoot chart
    #[arg(long, value_name = "[TYPE=]FILE")]
    mcm_shoot_values: Vec<String>,
}

impl Args {
    pub(super) fn charts(&self, registry: &Registry) -> Result<McmCharts, Error> {
        // Only another seed chart can have images that we do not know.
        let sidecars = registry.types().map(|t| format!("{MCM}-provider-{t}"));
        let known: Vec<String> = sidecars.chain([MCM.into()]).collect();
        let mut names = self.images.iter().map(|(name, _)| name);
        if let Some(name) = names.find(|n| self.mcm_seed_chart.is_empty() && !known.contains(n)) {
            return Err(Error::Usage(format!(
                "--image: the seed chart has no image {name}; choose from {}",
                known.join(", ")
            )));
        }
        Ok(McmCharts::new(
            config(&self.mcm_seed_chart, &self.mcm_seed_values, registry)?,
            config(&self.mcm_shoot_chart, &self.mcm_shoot_values, registry)?,
            self.images.iter().cloned().collect(),
        )?)
    }
}

fn image(text: &str) -> Result<(String, String), &'static str> {
    name_and_value(text)
        .ok_or("write NAME=REF, such as machine-controller-manager=example.com/mcm:v1")
}

fn config(charts: &[String], values: &[String], registry: &Registry) -> Result<ChartConfig, Error> {
    let mut config = ChartConfig::default();
    for argument in charts {
        let (provider, path) = scoped(argument, registry)?;
        config.charts.push((provider, Chart::load(path)?));
    }
    for argument in values {
        let (provider, path) = scoped(argument, registry)?;
        let name = path.display().to_string();
        for document in
            yaml::read_as_helm(&name, &files::read(path)?).map_err(manifests::Error::Yaml)?
        {
            let values @ Value::Object(_) = document.value else {
                return Err(Error::input(format!(
                    "{name}: chart values must be a map; write `key: value` lines"
                )));
            };
            config.values.push((provider.clone(), values));
        }
    }
    Ok(config)
}

fn scoped<'a>(argument: &'a str, registry: &Registry) -> Result<(Option<String>, &'a Path), Error> {
    match argument
        .split_once('=')
        .filter(|(provider, _)| !provider.contains(['/', '\\']))
    {
        Some((provider, path)) => Ok((
            Some(registry.factory(provider)?.provider_type().into()),
            Path::new(path),
        )),
        None => Ok((None, Path::new(argument))),
    }
}
