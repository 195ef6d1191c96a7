//! Helpers for listing what a provider adds to the pool hash. Changing an item replaces nodes.

use std::fmt::Display;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::config::not_a_quantity;
use super::{Error, HashItem, Input, Version};
use crate::api::{Pool, PoolNodeTemplate, go_json};

/// Items in the order of their adding.
#[derive(Clone, Debug, Default)]
pub struct HashItems {
    prefix: &'static str,
    list: Vec<HashItem>,
}

impl HashItems {
    /// Adds an item if `value` is set. An unset field adds nothing, not even an empty item.
    pub fn add(&mut self, field: impl Display, value: Option<impl Display>) {
        let item = value.map(|value| HashItem::new(format!("{}{field}", self.prefix), value));
        self.list.extend(item);
    }

    /// The items so far.
    pub fn to_vec(&self) -> Vec<HashItem> {
        self.list.clone()
    }
}

impl Input {
    /// What a pool's `providerConfig` adds to hash V2 in Gardener's own cloud providers.
    ///
    /// If the pool itself names a Kubernetes version of at least `by_value_from`, these are the
    /// capacities of the configuration's `node_template`, and then what `values` adds, with fields
    /// below `providerConfig`. Otherwise it is the configuration's text, without `virtualCapacity`.
    pub fn provider_config_items(
        &self,
        pool: &Pool,
        by_value_from: &Version,
        node_template: Option<&PoolNodeTemplate>,
        values: impl FnOnce(&mut HashItems),
    ) -> Result<Vec<HashItem>, Error> {
        // Go does not fall back on the shoot's version here.
        if pool.kubernetes_version.is_none() || self.kubernetes_version(pool)? < *by_value_from {
            let item = |raw| HashItem::new("providerConfig", text(raw));
            return Ok(pool.provider_config.iter().map(item).collect());
        }
        let mut items = HashItems {
            prefix: "providerConfig.",
            list: Vec::new(),
        };
        for (name, amount) in node_template.iter().flat_map(|t| &t.capacity) {
            let field = format!("nodeTemplate.capacity.{name}");
            let refuse = |_| not_a_quantity(format!("providerConfig.{field}"), amount);
            let amount = amount.value().map_err(refuse)?;
            items.add(field, Some(format!("{name}={amount}")));
        }
        values(&mut items);
        Ok(items.list)
    }
}

/// The configuration as the API server serves it, without its `virtualCapacity`.
///
/// Go edits the text, and so must we: its last edit also reaches into strings, so removing the
/// field from the value would give other bytes.
fn text(config: &Value) -> String {
    #[expect(clippy::expect_used, reason = "the patterns are constants")]
    static EDITS: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
        [
            (r#""nodeTemplate":\{"virtualCapacity":\{[^{}]*\}\},?"#, ""),
            (r#","virtualCapacity":\{[^{}]*\}"#, ""),
            (r", *\}", "}"),
        ]
        .map(|(pattern, with)| (Regex::new(pattern).expect("a valid pattern"), with))
    });
    let mut text = go_json(config);
    if config["nodeTemplate"]["virtualCapacity"].is_object() {
        for (pattern, with) in EDITS.iter() {
            text = pattern.replace_all(&text, *with).into_owned();
        }
    }
    text
}
