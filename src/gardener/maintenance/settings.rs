//! A Shoot's `spec.maintenance`.

use serde::Deserialize;
use serde_json::Value;

use crate::api::{DecodeError, Window, decode, time_of_day};
use crate::gardener::shape::flaw;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::gardener) struct Settings {
    auto_update: Option<AutoUpdate>,
    time_window: Option<TimeWindow>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct AutoUpdate {
    /// Off if `autoUpdate` is there and leaves it out, unlike its neighbour.
    kubernetes_version: bool,
    machine_image_version: Option<bool>,
}

#[derive(Deserialize)]
struct TimeWindow {
    begin: TimeOfDay,
    end: TimeOfDay,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct TimeOfDay(i64);

impl TryFrom<String> for TimeOfDay {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let problem = || format!("{text:?} is no time of day; write one such as \"220000+0100\"");
        time_of_day(&text).map(Self).ok_or_else(problem)
    }
}

impl Settings {
    pub(in crate::gardener) fn of(shoot: &Value) -> Result<Self, DecodeError> {
        let settings = decode::<Option<Self>, _>(&shoot["spec"]["maintenance"]);
        let path = |own: &str| format!("spec.maintenance.{own}");
        let settings =
            settings.map_err(|e| flaw(path(&e.path).trim_end_matches('.'), e.problem))?;
        Ok(settings.unwrap_or_default())
    }

    pub(super) fn updates_kubernetes(&self) -> bool {
        self.auto_update
            .as_ref()
            .is_none_or(|auto| auto.kubernetes_version)
    }

    pub(super) fn updates_images(&self) -> bool {
        self.auto_update
            .as_ref()
            .is_none_or(|auto| auto.machine_image_version != Some(false))
    }

    /// `None` if the manifest leaves it to Gardener, which draws one when the Shoot is created.
    pub(super) fn window(&self) -> Option<Window> {
        let window = self.time_window.as_ref()?;
        Some(Window::new(window.begin.0, window.end.0))
    }
}
