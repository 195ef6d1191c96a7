//! An Ansible inventory of the machines, by pool and by zone.
//!
//! Ansible evaluates a variable's text as a Jinja template, which can run programs. Whoever may
//! edit a Shoot can put any text in an annotation, so text that could be a template is marked as
//! unsafe, and Ansible leaves it alone.

use serde_json::{Value, json};

use super::{Fleet, Group, Member, nodes};
use crate::api::Labels;
use crate::yaml::{self, ANSIBLE_UNSAFE};

/// The inventory, in the structure of Ansible's `yaml` plugin, which also reads JSON.
pub(crate) fn new(fleet: &Fleet) -> Value {
    let mut all = json!({"hosts": {}, "children": {}});
    // A machine without a VM, or on its way out, would only make a play fail.
    let reachable = |member: &Member| member.provider_id.is_some() && !member.is_deleting();
    for (group, member) in fleet.machines().filter(|(_, member)| reachable(member)) {
        all["hosts"][&member.name] = variables(group, member);
        let pool = group.and_then(|group| group.pool.as_deref());
        let zone = group.and_then(|group| group.zone.as_deref());
        let groups = [
            pool.map(|pool| format!("pool_{pool}")),
            zone.map(|zone| format!("zone_{zone}")),
            member.detached.then(|| "detached".into()),
        ];
        for name in groups.into_iter().flatten() {
            let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            all["children"][name]["hosts"][&member.name] = json!({});
        }
    }
    json!({"all": all})
}

fn variables(group: Option<&Group>, member: &Member) -> Value {
    let template = &member.machine.spec.node_template;
    let address = (member.node_state.as_ref())
        .and_then(|node| node.address.clone())
        .or_else(|| nodes::address(&member.machine.status.addresses))
        .or_else(|| member.node.clone());
    let mut variables = json!({
        "ansible_host": address,
        "gardener_node": member.node,
        "gardener_provider_id": member.provider_id,
        "gardener_phase": member.phase,
        "gardener_pool": group.map(|group| &group.pool),
        "gardener_zone": group.map(|group| &group.zone),
        "gardener_labels": plain_keys(&template.metadata.labels),
        "gardener_annotations": plain_keys(&template.metadata.annotations),
        "gardener_taints": template.spec.taints,
    });
    if let Some(fields) = variables.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    protect(&mut variables);
    variables
}

/// Drops the keys that Kubernetes would refuse. They are on no node, and a key cannot be marked
/// as unsafe.
fn plain_keys(labels: &Labels) -> Labels {
    let plain = |key: &str| {
        key.starts_with(|c: char| c.is_ascii_alphanumeric())
            && (key.chars()).all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
    };
    let mut labels = labels.clone();
    labels.retain(|key, _| plain(key));
    labels
}

/// Marks as unsafe all text that Ansible could take for a template.
fn protect(value: &mut Value) {
    match value {
        // A header such as `#jinja2:variable_start_string:'['` makes templates of other text.
        Value::String(text) if text.contains(['{', '#']) => *value = json!({ANSIBLE_UNSAFE: text}),
        Value::Array(items) => items.iter_mut().for_each(protect),
        Value::Object(fields) => fields.values_mut().for_each(protect),
        _ => {}
    }
}

/// The inventory as YAML.
pub(crate) fn to_yaml(inventory: &Value) -> String {
    yaml::to_ansible_string(inventory)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        for (text, expected) in [
            ("plain-1.x/y", "plain-1.x/y"),
            ("No", r#""No""#),
            ("1.10", r#""1.10""#),
            ("", r#""""#),
            ("a: b\n- \"c\"\\", r#""a: b\n- \"c\"\\""#),
            ("\u{85}é😀", r#""\Né\U0001F600""#),
            ("=", r#""=""#),
            ("2024-13-45", r#""2024-13-45""#),
            ("{{ 7 * 7 }}", r#"!unsafe "{{ 7 * 7 }}""#),
            ("#jinja2:x", r##"!unsafe "#jinja2:x""##),
        ] {
            let mut value = json!({"key": text});
            protect(&mut value);
            assert_eq!(to_yaml(&value), format!("key: {expected}\n"));
        }
    }
}
