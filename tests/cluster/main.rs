//! Tests against a real API server. See `harness` for how to write one.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail the test that calls them"
)]

#[path = "../cases/mod.rs"]
mod cases;
mod end_to_end;
mod go_peer;
mod harness;
mod install;
mod leader;
mod link;
mod probes;
mod real_mcm;
mod recorded;
mod secrecy;
mod simulator;
