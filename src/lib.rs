//! A Gardener Worker extension: it turns each `Worker` of a seed cluster into MachineClasses and
//! MachineDeployments for machine-controller-manager (MCM).
//!
//! A provider implements [`delegate::DelegateFactory`], and gets the controller and every command:
//!
//! ```no_run
//! fn main() -> Result<std::process::ExitCode, Box<dyn std::error::Error>> {
//!     let registry = gardener_worker::providers::built_in()?;
//!     // registry.register(MyCloud)?;
//!     Ok(gardener_worker::cli::run(registry))
//! }
//! ```

// Each module imports only those above it.

mod net;

mod sync;

mod text;

mod yaml;

pub mod api;

pub mod chart;

pub mod delegate;

pub mod providers;

mod machines;

mod plan;

mod history;

mod gardener;

mod preview;

mod manifests;

mod client;

mod actuator;

mod manager;

mod controller;

mod webhook;

mod ops;

pub mod cli;

pub use ops::render::{RenderOptions, Rendered, render};
