//! Answers one `AdmissionReview`, from nothing but its content.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::warnings::warnings;
use crate::api::json::items;
use crate::api::{Kind, nullable};
use crate::delegate::{Error, Registry};
use crate::gardener::Shoot;
use crate::plan::Settings;
use crate::plan::rollout::unknown_paused_pools;

/// The most bytes of one Shoot: what etcd stores by default.
const MAX_SHOOT_BYTES: usize = 3 << 19;
/// The most zones of all pools together, so that an answer comes well within the time-out.
const MAX_ZONES: usize = 1000;

#[derive(Deserialize)]
struct Review<'a> {
    #[serde(borrow)]
    request: Request<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    uid: String,
    #[serde(default, deserialize_with = "nullable")]
    kind: GroupKind,
    #[serde(default, deserialize_with = "nullable")]
    operation: String,
    #[serde(default, deserialize_with = "nullable")]
    sub_resource: String,
    #[serde(borrow)]
    object: Option<&'a RawValue>,
    #[serde(borrow)]
    old_object: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GroupKind {
    group: String,
    kind: String,
}

/// The reply, which always allows. `None` if `body` is no review, and so has no ID to answer to.
pub(super) fn answer(body: &[u8], registry: &Registry) -> Option<Value> {
    let Review { request } = serde_json::from_slice(body).ok()?;
    let warnings = request.warnings(registry).unwrap_or_else(|error| {
        tracing::warn!(uid = request.uid, "cannot compare the Shoots: {error}");
        vec![
            "whether this edit replaces nodes could not be worked out; try `gardener-worker plan`"
                .into(),
        ]
    });
    let mut response = json!({"uid": request.uid, "allowed": true});
    if !warnings.is_empty() {
        response["warnings"] = warnings.into();
    }
    Some(
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}),
    )
}

impl Request<'_> {
    fn warnings(&self, registry: &Registry) -> Result<Vec<String>, Error> {
        let shoot = const { &Kind::SHOOT };
        let is_edit = self.operation == "UPDATE"
            && self.sub_resource.is_empty()
            && (&*self.kind.group, &*self.kind.kind) == (shoot.group_version().0, &*shoot.name);
        let Some((old, new)) = self.old_object.zip(self.object).filter(|_| is_edit) else {
            return Ok(Vec::new());
        };
        let (old, mut new) = (parse(old)?, parse(new)?);
        let edited = |pointer| old.pointer(pointer) != new.pointer(pointer);
        if !new["metadata"]["deletionTimestamp"].is_null()
            || !edited("/spec") && !edited("/metadata/annotations")
        {
            return Ok(Vec::new());
        }
        // An edit cannot change the status, whatever its manifest says.
        if let Some(fields) = new.as_object_mut() {
            fields.remove("status");
        }
        let old = Shoot::from_garden(old, None)?;
        let new = Shoot::from_garden(new, Some(&old))?;
        let pools = new.outline(&old, registry, Settings::default())?;
        let [slept, sleeps] = [&old, &new].map(|s| s.input.cluster.shoot().hibernation_enabled());
        // A change of hibernation sets off the whole edit at once.
        let confined = new.stored["spec"]["maintenance"]["confineSpecUpdateRollout"] == true;
        let typos = unknown_paused_pools(&new.input);
        Ok(warnings(&pools, confined && slept == sleeps, typos.first()))
    }
}

fn parse(shoot: &RawValue) -> Result<Value, Error> {
    if shoot.get().len() > MAX_SHOOT_BYTES {
        return Err(Error::new(format!(
            "one has more than {MAX_SHOOT_BYTES} bytes"
        )));
    }
    let shoot: Value = serde_json::from_str(shoot.get()).map_err(|e| Error::new(e.to_string()))?;
    let pools = items(&shoot["spec"]["provider"]["workers"]);
    if pools
        .map(|pool| items(&pool["zones"]).count().max(1))
        .sum::<usize>()
        > MAX_ZONES
    {
        return Err(Error::new(format!(
            "the pools of one have more than {MAX_ZONES} zones"
        )));
    }
    Ok(shoot)
}
