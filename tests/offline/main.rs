//! Tests that need no server.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod crds;
