//! Tests that need no server.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

#[path = "../cases/mod.rs"]
mod cases;
mod chart_command;
mod chart_limits;
mod chart_packages;
mod chart_schemas;
mod chart_support;
mod chart_templates;
mod chart_unstable;
mod check;
mod clouds;
mod commands;
mod crds;
mod file_providers;
mod files;
mod findings;
mod forecast;
mod manifests;
mod markdown;
mod plan;
mod plan_profiles;
mod plan_shoots;
mod plan_support;
mod plan_table;
mod providers;
mod recorded;
mod render;
mod render_support;
mod status;
mod storage;
mod terminal;
mod upstream_fields;
mod webhook;
