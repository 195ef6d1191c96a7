//! `forecast`: what maintenance will do to the machines of some Shoots, and when.
//!
//! `landscape` reads the Shoots, [`preview`](crate::preview) follows each through its windows, and
//! `report` sums them up.

mod landscape;
mod report;

use std::num::NonZero;
use std::thread;

use jiff::Timestamp;

use super::shoots;
use crate::delegate::{Error, Registry};
use crate::gardener::{ProfileAt, Shoot};
use crate::plan::Settings;
use crate::preview::Maintenance;
use landscape::Entry;
use report::{ShootForecast, ShootName};

pub(crate) use landscape::{Landscape, Selection};
pub(crate) use report::{Day, Event, Forecast, Machines};

/// More would hardly shorten a run, most of which is then spent reading.
const MAX_THREADS: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct Forecaster<'a> {
    pub(crate) registry: &'a Registry,
    pub(crate) settings: Settings,
    pub(crate) start: Timestamp,
    pub(crate) until: Timestamp,
}

impl Forecaster<'_> {
    /// A Shoot that cannot be followed is an error in the result, and stops no other.
    pub(crate) fn run(self, landscape: &Landscape) -> Forecast {
        let threads = thread::available_parallelism().map_or(1, NonZero::get);
        let share = landscape.shoots.len().div_ceil(threads.min(MAX_THREADS));
        let follow = |entries: &[Entry]| -> Vec<_> {
            let one = |e: &Entry| {
                self.shoot(landscape, e)
                    .map_err(|error| error.context(&e.heading))
            };
            entries.iter().map(one).collect()
        };
        let results: Vec<_> = thread::scope(|scope| {
            let shares = landscape.shoots.chunks(share.max(1));
            let threads: Vec<_> = shares.map(|own| scope.spawn(|| follow(own))).collect();
            let joined = threads.into_iter().map(thread::ScopedJoinHandle::join);
            joined
                .flat_map(|own| own.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        let unread = landscape.errors.iter().cloned().map(Err);
        let mut forecast = Forecast::new((self.start, self.until), unread.chain(results));
        forecast.notes.extend(landscape.notes.iter().cloned());
        forecast
    }

    fn shoot(self, landscape: &Landscape, entry: &Entry) -> Result<ShootForecast, Error> {
        let reference = entry.shoot.profile.as_ref();
        let profile = shoots::profile(&landscape.profiles, reference).map_err(Error::new)?;
        let before = reference.and_then(|own| landscape.before_edit(own));

        // What the Shoot leaves open was picked before the profile was edited.
        let at = ProfileAt {
            profile: before.as_deref().unwrap_or(&profile),
            now: self.start,
        };
        let shoot = Shoot::new(entry.shoot.unpack(), None, Some(at))?;
        let unresolved = shoot
            .rejections
            .iter()
            .map(|r| r.error().at(r.path(&shoot)));
        Error::merge(unresolved).map_or(Ok(()), Err)?;

        let follow = |profile| -> Result<Vec<Maintenance>, Error> {
            shoot.maintenance(
                profile,
                (self.start, self.until),
                self.registry,
                self.settings,
            )
        };
        let spec = &shoot.stored["spec"];
        let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
        Ok(ShootForecast {
            shoot: ShootName {
                namespace: entry.shoot.namespace.clone(),
                name: entry.shoot.name.clone(),
            },
            provider: text(&spec["provider"]["type"]),
            region: text(&spec["region"]),
            account: landscape.account(&entry.shoot.namespace, spec),
            window_known: !spec["maintenance"]["timeWindow"].is_null(),
            hibernated: spec["hibernation"]["enabled"] == true,
            has_schedules: spec["hibernation"]["schedules"][0].is_object(),
            has_picks: !shoot.picks.is_empty(),
            maintenance: follow(&profile)?,
            without_edit: before.as_deref().map(follow).transpose()?,
        })
    }
}
