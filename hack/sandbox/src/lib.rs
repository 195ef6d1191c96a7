//! A seed cluster on loopback, for the tests, the demo and the benchmark.
//!
//! A [`Sandbox`] is a real etcd and kube-apiserver with our CRDs, an [`Audit`] log, and a
//! [`Simulator`] for the controllers that a seed would run. It shares no code with
//! `gardener-worker` and sees every object as plain JSON, so it cannot share a mistake with it.
//!
//! Every call blocks, and works inside or outside an async runtime.
//!
//! ```no_run
//! let sandbox = sandbox::Sandbox::start()?;
//! sandbox.simulator().tune("shoot--dev--one", |knobs| knobs.hold_pending = true);
//! let machines = sandbox.client().list("Machine", "shoot--dev--one")?;
//! # Ok::<(), sandbox::Error>(())
//! ```

mod audit;
mod bench;
mod certificates;
mod client;
pub mod clouds;
mod control_plane;
mod error;
mod forward_proxy;
mod go_peer;
mod manifest;
mod process;
mod proxy;
mod real_mcm;
mod rest;
mod runtime;
mod scratch;
mod servers;
mod simulator;
mod tools;

pub use audit::{Audit, Request};
pub use bench::Bench;
pub use certificates::{Authority, Identity, Oddity};
pub use client::Client;
pub use control_plane::Sandbox;
pub use error::{Error, Result};
pub use forward_proxy::ForwardProxy;
pub use go_peer::GoPeer;
pub use manifest::parse_yaml;
pub use process::{Process, free_port};
pub use proxy::{Call, Fate, Proxy};
pub use real_mcm::RealMcm;
pub use simulator::{Knobs, Simulator};
pub use tools::tool;

/// The root of the checkout that this crate was built from.
pub fn checkout() -> &'static std::path::Path {
    let this_crate = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    this_crate.ancestors().nth(2).unwrap_or(this_crate)
}
