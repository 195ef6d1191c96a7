//! What `OpenStack` adds to the pool hash. Changing an item or its position replaces nodes.

use super::config::WorkerConfig;
use super::groups;
use crate::api::Pool;
use crate::delegate::{Error, HashExtras, HashItem, Input};

const SERVER_GROUP: &str = "providerConfig.serverGroup";

pub(super) fn extras(input: &Input, pool: &Pool) -> Result<HashExtras, Error> {
    let config = WorkerConfig::of(input, pool)?;
    let mut items = Vec::new();
    if let Some(policy) = config.policy() {
        items.push(match groups::saved_id(input, pool, policy)? {
            Some(id) => HashItem::new(SERVER_GROUP, id),
            None => HashItem::not_yet_known(SERVER_GROUP, format!("a group with policy {policy}")),
        });
    }

    // Go sorts the joined texts, in which `a-b=1` comes before `a=1`.
    let labels = config.machine_labels.iter();
    let mut labels: Vec<_> = labels
        .filter(|label| label.trigger_rolling_on_update == Some(true))
        .map(|label| (format!("{}={}", label.name, label.value), &label.name))
        .collect();
    labels.sort();
    let label = |(pair, name)| HashItem::new(format!("providerConfig.machineLabels[{name}]"), pair);
    items.extend(labels.into_iter().map(label));

    let mut names = config.additional_security_groups.clone();
    names.sort();
    let field = |name| format!("providerConfig.additionalSecurityGroups[{name}]");
    items.extend(names.iter().map(|name| HashItem::new(field(name), name)));

    let mut extras = HashExtras::default();
    extras.v1.clone_from(&items);
    extras.v1_omits_provider_config = true;
    extras.v2 = items;
    Ok(extras)
}
