//! An Ansible inventory of the machines, by pool and by zone.
//!
//! Ansible evaluates a variable's text as a Jinja template, which can run programs. Whoever may
//! edit a Shoot can put any text in an annotation, so text that could be a template is marked as
//! unsafe, and Ansible leaves it alone.

use serde_json::{Value, json};

use crate::api::Labels;
use crate::machines::{self, MachineView, Overview, ZoneView};
use crate::yaml::ANSIBLE_UNSAFE;

/// The inventory, in the structure of Ansible's `yaml` plugin, which also reads JSON.
pub(crate) fn new(overview: &Overview) -> Value {
    let mut all = json!({"hosts": {}, "children": {}});
    // A machine without a VM, or on its way out, would only make a play fail.
    let reachable = |machine: &MachineView| machine.provider_id.is_some() && !machine.is_deleting();
    for (zone, machine) in overview
        .machines()
        .filter(|(_, machine)| reachable(machine))
    {
        all["hosts"][&machine.name] = variables(zone, machine);
        let pool = zone.and_then(|zone| zone.pool.as_deref());
        let place = zone.and_then(|zone| zone.zone.as_deref());
        let groups = [
            pool.map(|pool| format!("pool_{pool}")),
            place.map(|zone| format!("zone_{zone}")),
            machine.detached.then(|| "detached".into()),
        ];
        for name in groups.into_iter().flatten() {
            let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            all["children"][name]["hosts"][&machine.name] = json!({});
        }
    }
    json!({"all": all})
}

fn variables(zone: Option<&ZoneView>, machine: &MachineView) -> Value {
    let template = &machine.object.spec.node_template;
    let address = (machine.node_state.as_ref())
        .and_then(|node| node.address.clone())
        .or_else(|| machines::address(&machine.object.status.addresses))
        .or_else(|| machine.node.clone());
    let mut variables = json!({
        "ansible_host": address,
        "gardener_node": machine.node,
        "gardener_provider_id": machine.provider_id,
        "gardener_phase": machine.phase,
        "gardener_pool": zone.map(|zone| &zone.pool),
        "gardener_zone": zone.map(|zone| &zone.zone),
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
            assert_eq!(
                crate::yaml::to_ansible_string(&value),
                format!("key: {expected}\n")
            );
        }
    }
}
