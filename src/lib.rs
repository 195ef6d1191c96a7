//! A Gardener Worker extension.

#[allow(dead_code, unused_imports)]
mod yaml;
