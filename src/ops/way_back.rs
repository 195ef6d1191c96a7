//! The edit of a Shoot that takes a roll back, where Gardener allows one.

use serde::Serialize;
use serde_json::Value;

use super::shoot_commands;
use crate::api::Shoot;
use crate::machines::{Overview, PoolView, ZoneView};
use crate::plan::{Difference, pool_changes};
use crate::text::listed;

#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct WayBack {
    pub(crate) text: String,
    /// A command for the garden cluster. `None` if there is none to give.
    pub(crate) command: Option<String>,
    /// The command takes back all of the edit, so the old machines may stay.
    #[serde(skip)]
    pub(super) is_whole: bool,
}

/// The names of the class that a zone comes from, and of the one that it goes to.
fn old_and_new_class(zone: &ZoneView) -> Option<(String, String)> {
    let outdated = zone.machines.iter().filter(|machine| machine.outdated);
    let oldest = outdated.min_by_key(|machine| machine.created);
    let old = oldest.map(|machine| machine.state.class.to_string());
    match zone.record().pending {
        Some(new) => Some((old.unwrap_or_else(|| zone.class().into()), new)),
        None => Some((old?, zone.class().into())),
    }
}

/// The edit that a pool rolls for, as far as its classes show it.
pub(super) fn causes(pool: &PoolView, overview: &Overview) -> Vec<Difference> {
    let names = pool.zones.iter().find_map(old_and_new_class);
    let classes = names.and_then(|(old, new)| overview.class(&old).zip(overview.class(&new)));
    classes.map_or_else(Vec::new, |(old, new)| pool_changes(old, new))
}

impl WayBack {
    /// `None` if the pool has nothing to roll.
    pub(super) fn of_pool(pool: &PoolView, overview: &Overview, shoot: &Shoot) -> Option<Self> {
        let (old, new) = pool.zones.iter().find_map(old_and_new_class)?;
        let in_place = (pool.zones.iter()).any(|zone| zone.deployment.spec.strategy.in_place());
        let text = if in_place {
            "Gardener allows no way back from an update in place."
        } else if pool.zones.iter().any(|zone| zone.taken_back) {
            "This roll takes an edit back."
        } else if old == new {
            "No edit of the Shoot began this roll, so none takes it back."
        } else {
            let name = pool.name.as_deref().unwrap_or_default();
            return Some(Self::of(shoot, name, &causes(pool, overview)));
        };
        Some(Self {
            text: text.into(),
            command: None,
            is_whole: false,
        })
    }

    /// The way back for a pool that is rolled because of these `changes`.
    fn of(shoot: &Shoot, pool: &str, changes: &[Difference]) -> Self {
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
            let what = if lasting.is_empty() {
                "it back"
            } else {
                "back the rest, which rolls the pool anew"
            };
            let pin = if pins_images(shoot, &fields) {
                ". It also turns off automatic image updates for all pools"
            } else {
                ""
            };
            format!("To take {what}, run this against the garden cluster{pin}:")
        }));
        let text = sentences.join(" ");
        Self {
            text,
            command,
            is_whole: lasting.is_empty() && by_hand.is_empty(),
        }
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

/// Whether automatic updates must go off, because the next maintenance would bring the image back.
fn pins_images(shoot: &Shoot, fields: &[(&str, &str)]) -> bool {
    shoot.updates_images_automatically() && fields.iter().any(|f| f.0.contains("image"))
}

fn patch(shoot: &Shoot, pool: &str, fields: &[(&str, &str)]) -> Option<String> {
    let pin = pins_images(shoot, fields).then_some((
        "/spec/maintenance/autoUpdate/machineImageVersion",
        false.into(),
    ));
    let fields = fields
        .iter()
        .map(|(field, old)| (*field, Value::from(*old)));
    shoot_commands::edit_pool(shoot, pool, &fields.collect::<Vec<_>>(), pin)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_gardener_allows_is_offered() {
        let shoot: Shoot = serde_json::from_value(json!({
            "metadata": {"namespace": "garden-dev", "name": "one"},
            "spec": {
                "maintenance": {"autoUpdate": {"machineImageVersion": true}},
                "provider": {"workers": [{"name": "gpu"}, {"name": "cpu"}]},
            },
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
            assert_eq!(
                way.text.contains("turns off automatic"),
                edit == Some(version)
            );
            assert_eq!(
                way.is_whole && edit.is_some(),
                edit.is_some() && changes.len() == 1
            );
            assert!(way.command.unwrap_or_default().contains(edit.unwrap_or("")));
        }
    }
}
