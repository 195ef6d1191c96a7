//! Tests against a real API server. See `harness` for how to write one.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail the test that calls them"
)]

mod addons;
mod bad_input;
mod bench;
#[path = "../cases/mod.rs"]
mod cases;
mod check;
mod clouds;
mod confirmation;
mod connection;
mod crashes;
mod cures;
mod end_to_end;
mod example;
mod faults;
mod fixtures;
mod go_peer;
mod harness;
mod hibernation;
mod history;
mod image;
mod in_place;
mod install;
mod known_failures;
mod leader;
mod lifecycle;
mod machines;
mod mcm_charts;
mod migration;
mod plan;
mod probes;
mod progress;
mod recorded;
mod rollouts;
mod secrecy;
mod simulator;
mod status;
mod storage;
mod take_over;
mod throttling;
mod upgrade;
