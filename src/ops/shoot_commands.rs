//! kubectl commands that change a Shoot in the garden. None is given if its names are unknown.

use serde_json::{Value, json};

use crate::api::{Meta, Shoot, names};

/// Sets `fields` of a pool, and perhaps one `other` of the Shoot. It fails if the pool has moved.
pub(super) fn edit_pool(
    shoot: &Shoot,
    pool: &str,
    fields: &[(&str, Value)],
    other: Option<(&str, Value)>,
) -> Option<String> {
    let mut pools = shoot.spec.provider.workers.iter();
    let index = (pools.position(|worker| worker.name == pool)).filter(|_| !fields.is_empty())?;
    let step =
        |op: &str, path: &str, value: &Value| json!({"op": op, "path": path, "value": value});
    let of_pool = |field: &str| format!("/spec/provider/workers/{index}/{field}");
    let mut steps = vec![step("test", &of_pool("name"), &pool.into())];
    steps.extend((fields.iter()).map(|(field, value)| step("add", &of_pool(field), value)));
    steps.extend(other.map(|(path, value)| step("add", path, &value)));
    let steps = json!(steps).to_string().replace('\'', r"'\''");
    kubectl(shoot, "patch", &format!("--type json -p '{steps}'"))
}

pub(super) fn retry(shoot: &Shoot) -> Option<String> {
    kubectl(shoot, "annotate", &format!("{}=retry", names::OPERATION))
}

fn kubectl(shoot: &Shoot, verb: &str, arguments: &str) -> Option<String> {
    let (namespace, name) = (shoot.metadata.namespace(), shoot.metadata.name());
    let is_name = |text: &str| crate::net::is_dns_label(text, 63);
    (is_name(namespace) && is_name(name))
        .then(|| format!("kubectl -n {namespace} {verb} shoot {name} {arguments}"))
}
