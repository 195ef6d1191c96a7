//! The edit of a Shoot that takes a roll back, where Gardener allows one.

use serde::Serialize;
use serde_json::{Value, json};

use crate::api::{MachineClass, Meta, Shoot};
use crate::plan::{Difference, differences};
use crate::text::listed;

#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct WayBack {
    pub(crate) text: String,
    /// A command for the garden cluster. `None` if there is none to give.
    pub(crate) command: Option<String>,
}

/// The fields of a pool that differ between its `old` class and its `new` one.
pub(super) fn changes(old: &MachineClass, new: &MachineClass) -> Vec<Difference> {
    let (mut old, mut new) = (old.pool_inputs(), new.pool_inputs());
    // A class that another controller has made shows only some fields.
    if !(old.contains_key("kubernetesVersion") && new.contains_key("kubernetesVersion")) {
        old.retain(|field, _| new.contains_key(field));
        new.retain(|field, _| old.contains_key(field));
    }
    differences("", &old.into(), &new.into())
}

impl WayBack {
    pub(super) fn none(text: &str) -> Self {
        Self {
            text: text.into(),
            command: None,
        }
    }

    /// The way back for a pool that is rolled because of these `changes`.
    pub(super) fn of(shoot: &Shoot, pool: &str, changes: &[Difference]) -> Self {
        let is_final = |change: &&Difference| {
            change.field == "kubernetesVersion" || change.field.starts_with("shoot.rotation.")
        };
        let (lasting, others): (Vec<_>, Vec<_>) = changes.iter().partition(is_final);
        let mut sentences = Vec::new();
        if !lasting.is_empty() {
            let lasting = listed(&lasting, 3, "; ");
            sentences.push(format!("Gardener allows no way back from {lasting}."));
        }
        let (edits, by_hand): (Vec<_>, Vec<_>) = (others.into_iter())
            .map(|change| (change, old_fields(change)))
            .partition(|(_, fields)| !fields.is_empty());
        let fields: Vec<_> = edits.into_iter().flat_map(|(_, fields)| fields).collect();
        let command = patch(shoot, pool, &fields);
        if !by_hand.is_empty() || (command.is_none() && !fields.is_empty()) {
            let edited: Vec<_> = changes.iter().filter(|c| !is_final(c)).collect();
            sentences.push(format!(
                "Undo this in the Shoot: {}.",
                listed(&edited, 5, "; ")
            ));
        }
        if changes.is_empty() {
            let text = "Undo the Shoot's last edit. Gardener allows no way back from a new minor \
                        version of Kubernetes, or from a rotation of credentials.";
            sentences.push(text.into());
        }
        sentences.extend(command.as_ref().map(|_| {
            if lasting.is_empty() {
                "To take it back, run this against the garden cluster:".into()
            } else {
                "To take back the rest, which rolls the pool anew, run this against the garden \
                 cluster:"
                    .into()
            }
        }));
        let text = sentences.join(" ");
        Self { text, command }
    }
}

/// The fields of the Shoot's pool that a change came from, each with its old value.
fn old_fields(change: &Difference) -> Vec<(&'static str, &str)> {
    let Some(old) = change.old.as_str().filter(|_| change.new.is_string()) else {
        return Vec::new();
    };
    match (change.field.as_str(), old.split_once(' ')) {
        ("machineImage", Some((name, version))) => {
            vec![
                ("machine/image/name", name),
                ("machine/image/version", version),
            ]
        }
        ("machineType", _) => vec![("machine/type", old)],
        ("volume.size", _) => vec![("volume/size", old)],
        ("volume.type", _) => vec![("volume/type", old)],
        _ => Vec::new(),
    }
}

fn patch(shoot: &Shoot, pool: &str, fields: &[(&str, &str)]) -> Option<String> {
    let index = (shoot.spec.provider.workers.iter()).position(|worker| worker.name == pool)?;
    let step = |op: &str, path: &str, value: Value| json!({"op": op, "path": path, "value": value});
    let of_pool = |field: &str| format!("/spec/provider/workers/{index}/{field}");
    let mut steps = vec![step("test", &of_pool("name"), pool.into())];
    steps.extend((fields.iter()).map(|(field, old)| step("add", &of_pool(field), json!(old))));
    // The next maintenance would bring the new image back.
    if shoot.updates_images_automatically() && fields.iter().any(|(f, _)| f.contains("image")) {
        let path = "/spec/maintenance/autoUpdate/machineImageVersion";
        steps.push(step("add", path, false.into()));
    }
    let (namespace, name) = (shoot.metadata.namespace(), shoot.metadata.name());
    let is_name = |text: &str| crate::net::is_dns_label(text, 63);
    (!fields.is_empty() && is_name(namespace) && is_name(name)).then(|| {
        let steps = json!(steps).to_string().replace('\'', r"'\''");
        format!("kubectl -n {namespace} patch shoot {name} --type json -p '{steps}'")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_gardener_allows_is_offered() {
        let shoot: Shoot = serde_json::from_value(json!({
            "metadata": {"namespace": "garden-dev", "name": "one"},
            "spec": {"provider": {"workers": [{"name": "gpu"}, {"name": "cpu"}]}},
        }))
        .unwrap();
        let version = r#""path":"/spec/provider/workers/1/machine/image/version","value":"1.0.0""#;
        let image = ("machineImage", "os 1.0.0", "os 2.0.0");
        let minor = ("kubernetesVersion", "1.33", "1.34");
        let rotation = ("shoot.rotation.certificateAuthorities", "a", "b");
        for (changes, says, edit) in [
            (vec![image], "To take it back", Some(version)),
            (vec![minor], "no way back from kubernetesVersion", None),
            (vec![rotation], "no way back from shoot.rotation", None),
            (vec![minor, image], "take back the rest", Some(version)),
            (vec![("cri.name", "a", "b")], "cri.name: a -> b", None),
            (
                vec![("machineType", "it's", "b")],
                "take it",
                Some(r"it'\''s"),
            ),
            (vec![], "last edit", None),
        ] {
            let change = |(field, old, new): (&str, &str, &str)| Difference {
                field: field.into(),
                old: old.into(),
                new: new.into(),
            };
            let changes: Vec<_> = changes.into_iter().map(change).collect();
            let way = WayBack::of(&shoot, "cpu", &changes);
            assert!(way.text.contains(says), "{way:?}");
            assert_eq!(way.command.is_some(), edit.is_some(), "{way:?}");
            assert!(way.command.unwrap_or_default().contains(edit.unwrap_or("")));
        }
    }
}
