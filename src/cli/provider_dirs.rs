//! `--provider-dir`, which every command takes.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};

use super::Error;
use crate::delegate::Registry;
use crate::providers::file;

const ID: &str = "provider-dir";

pub(super) fn flag() -> Arg {
    Arg::new(ID)
        .long(ID)
        .value_name("DIR")
        .value_hint(ValueHint::DirPath)
        .value_parser(value_parser!(PathBuf))
        .action(ArgAction::Append)
        .display_order(900)
        .help("Add the provider that DIR/provider.yaml defines, or those in the folders of DIR")
}

/// Gives each command below `parent` a flag of its own. Of a global one, clap keeps only the last
/// values.
pub(super) fn at_every_level(parent: Command) -> Command {
    parent.mut_subcommands(|command| at_every_level(command.arg(flag())))
}

pub(super) fn register(matches: &ArgMatches, registry: &mut Registry) -> Result<(), Error> {
    let levels = std::iter::successors(Some(matches), |level| Some(level.subcommand()?.1));
    let paths = levels.filter_map(|level| level.get_many::<PathBuf>(ID));
    let paths: Vec<&Path> = paths.flatten().map(PathBuf::as_path).collect();
    for provider in file::load(&paths)? {
        let origin = provider.origin.clone();
        registry
            .register(provider)
            .map_err(|e| origin.error(e.explain()))?;
    }
    Ok(())
}
