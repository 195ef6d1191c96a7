//! An Ansible inventory of the machines, by pool and by zone.
//!
//! Ansible evaluates a variable's text as a Jinja template, which can run programs. Whoever may
//! edit a Shoot can put any text in an annotation, so text that could be a template is marked as
//! unsafe, and Ansible leaves it alone.

use std::fmt::Write;

use serde_json::{Map, Value, json};

use super::{Fleet, Group, Member, nodes};
use crate::api::Labels;

/// How Ansible spells the tag `!unsafe` in JSON.
const UNSAFE: &str = "__ansible_unsafe";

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

/// A key cannot be marked. One that Kubernetes would refuse is on no node, and is left out.
fn plain_keys(labels: &Labels) -> Labels {
    let plain = |key: &str| {
        key.starts_with(|c: char| c.is_ascii_alphanumeric())
            && (key.chars()).all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
    };
    let mut labels = labels.clone();
    labels.retain(|key, _| plain(key));
    labels
}

fn protect(value: &mut Value) {
    match value {
        // A header such as `#jinja2:variable_start_string:'['` makes templates of other text.
        Value::String(text) if text.contains(['{', '#']) => *value = json!({UNSAFE: text}),
        Value::Array(items) => items.iter_mut().for_each(protect),
        Value::Object(fields) => fields.values_mut().for_each(protect),
        _ => {}
    }
}

/// The inventory as YAML. Our usual writer knows no tags.
pub(crate) fn to_yaml(inventory: &Value) -> String {
    let mut yaml = String::new();
    if let Some(fields) = inventory.as_object() {
        block(fields, 0, &mut yaml);
    }
    yaml
}

fn block(fields: &Map<String, Value>, indent: usize, yaml: &mut String) {
    for (key, value) in fields {
        let _ = write!(yaml, "{:indent$}{}:", "", scalar(key));
        match value {
            Value::Object(inner) if !inner.is_empty() && !inner.contains_key(UNSAFE) => {
                yaml.push('\n');
                block(inner, indent + 2, yaml);
            }
            _ => drop(writeln!(yaml, " {}", flow(value))),
        }
    }
}

fn flow(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(flow).collect())),
        Value::Object(fields) => {
            let field = |(key, value): (&String, _)| format!("{}: {}", scalar(key), flow(value));
            match fields.get(UNSAFE) {
                Some(text) => format!("!unsafe {}", flow(text)),
                None => format!("{{{}}}", joined(fields.iter().map(field).collect())),
            }
        }
        other => other.to_string(),
    }
}

/// Quoted, unless YAML 1.1 cannot take it for anything but text.
fn scalar(text: &str) -> String {
    let words = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    if text.starts_with(|c: char| c.is_ascii_alphabetic())
        && (text.chars()).all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
        && !words.iter().any(|word| text.eq_ignore_ascii_case(word))
    {
        return text.into();
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        let _ = match c {
            '"' | '\\' => write!(quoted, "\\{c}"),
            '\n' => write!(quoted, "\\n"),
            ' '..='~' => write!(quoted, "{c}"),
            ..='\u{ffff}' => write!(quoted, "\\u{:04x}", u32::from(c)),
            _ => write!(quoted, "\\U{:08x}", u32::from(c)),
        };
    }
    quoted + "\""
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
            ("\u{85}é😀", r#""\u0085\u00e9\U0001f600""#),
            ("{{ 7 * 7 }}", r#"!unsafe "{{ 7 * 7 }}""#),
            ("#jinja2:x", r##"!unsafe "#jinja2:x""##),
        ] {
            let mut value = json!({"key": text});
            protect(&mut value);
            assert_eq!(to_yaml(&value), format!("key: {expected}\n"));
        }
    }
}
