//! What every command needs: a runtime, formats, and messages on stderr.

use std::io::{self, Write};

use tokio::runtime::{Builder, Runtime};

use super::error::Error;
use super::style::printable;
use crate::manifests::Warnings;

/// The formats of an output that is data, and has no form for people.
#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(super) enum DataFormat {
    #[default]
    Yaml,
    Json,
}

/// Prints a message for people, on one line. Unlike `eprintln!` it does not panic on a closed stream.
pub(super) fn say(level: &str, message: &dyn std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{level}: {}", printable(&message.to_string()));
}

/// The parts of `NAME=VALUE`, if neither is empty.
pub(super) fn name_and_value(text: &str) -> Option<(String, String)> {
    let (name, value) = text.split_once('=')?;
    (!name.is_empty() && !value.is_empty()).then(|| (name.into(), value.into()))
}

/// Runs `work`, and prints the warnings that it collects, even if it fails.
pub(super) fn with_warnings<T>(
    work: impl FnOnce(&Warnings) -> Result<T, Error>,
) -> Result<T, Error> {
    let warnings = Warnings::default();
    let result = work(&warnings);
    warnings
        .take()
        .iter()
        .for_each(|warning| say("warning", warning));
    result
}

pub(super) fn block_on<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    runtime(|| {})?.block_on(work)
}

/// A runtime that calls `on_idle` whenever it has nothing to run.
pub(super) fn runtime(on_idle: fn()) -> Result<Runtime, Error> {
    // Each thread keeps memory of its own, and a node may have a hundred cores. One is enough,
    // because long computations hand the other tasks to a new one.
    Builder::new_multi_thread()
        .worker_threads(1)
        .on_thread_park(on_idle)
        .enable_all()
        .build()
        .map_err(Error::Runtime)
}
