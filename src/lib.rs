//! A Gardener Worker extension.

#[allow(dead_code, unused_imports)]
pub mod api;
#[allow(dead_code, unused_imports)]
pub mod chart;
#[allow(dead_code, unused_imports)]
pub mod delegate;
pub mod providers;
#[allow(dead_code, unused_imports)]
mod yaml;
