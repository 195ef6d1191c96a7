//! A scale set or a VM, as Azure describes it.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Deserialize)]
pub(crate) struct Resource {
    pub(crate) id: String,
    pub(crate) name: String,
    tags: Option<BTreeMap<String, Option<String>>>,
    #[serde(default)]
    properties: Properties,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Properties {
    provisioning_state: Option<String>,
    platform_fault_domain_count: Option<u64>,
    time_created: Option<jiff::Timestamp>,
    virtual_machine_scale_set: Option<Link>,
}

#[derive(Clone, Deserialize)]
struct Link {
    id: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Creating,
    Ready,
    /// Its last operation has failed, whichever that was.
    Failed,
    Deleting,
}

/// Azure compares names, IDs and the names of tags in any case, and may answer in another.
impl Resource {
    pub(crate) fn has_id(&self, id: &str) -> bool {
        self.id.eq_ignore_ascii_case(id)
    }

    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub(crate) fn tag(&self, name: &str) -> Option<&str> {
        let mut tags = self.tags.iter().flatten();
        let (_, value) = tags.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(value.as_deref().unwrap_or_default())
    }

    pub(crate) fn state(&self) -> State {
        let state = self.properties.provisioning_state.as_deref();
        match state.map(str::to_lowercase).as_deref() {
            Some("creating" | "accepted") => State::Creating,
            Some("failed" | "canceled") => State::Failed,
            Some("deleting") => State::Deleting,
            _ => State::Ready,
        }
    }

    pub(crate) fn fault_domains(&self) -> Option<u64> {
        self.properties.platform_fault_domain_count
    }

    pub(crate) fn created(&self) -> Option<jiff::Timestamp> {
        self.properties.time_created
    }

    /// Whether this VM is in `set`.
    pub(crate) fn is_in(&self, set: &Self) -> bool {
        let link = self.properties.virtual_machine_scale_set.as_ref();
        link.and_then(|link| link.id.as_deref())
            .is_some_and(|id| set.has_id(id))
    }
}
