//! What `forecast` reports. These types are its JSON, which `docs/reference/forecast.md` describes:
//! only add to them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::iter::Sum;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Serialize, Serializer};

use crate::delegate::Error;
use crate::gardener::maintenance::Failure;
use crate::preview::{Impact, Maintenance, PoolOutline};
use crate::text::counted;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Forecast {
    pub(crate) start: Timestamp,
    pub(crate) until: Timestamp,
    /// How many were followed.
    pub(crate) shoots: usize,
    pub(crate) total: Total,
    /// The same with the profiles from before the edit, if there is an edit.
    pub(crate) without_edit: Option<Total>,
    /// In the order of time.
    pub(crate) events: Vec<Event>,
    pub(crate) failures: Vec<ShootFailure>,
    /// The highest first.
    pub(crate) peaks: Vec<Peak>,
    #[serde(serialize_with = "as_texts")]
    pub(crate) errors: Option<Error>,
    pub(crate) notes: Vec<String>,
}

#[expect(clippy::ref_option, reason = "serde passes a reference to the field")]
fn as_texts<S: Serializer>(errors: &Option<Error>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(
        errors
            .iter()
            .flat_map(Error::findings)
            .map(ToString::to_string),
    )
}

/// The impact with each zone at its minimum, and at its maximum.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Machines {
    pub(crate) impact: Impact,
    pub(crate) impact_at_most: Impact,
}

/// The sum over many windows. It leaves out peaks, because those do not add up over time.
#[derive(Clone, Copy)]
pub(crate) struct Total(pub(crate) Machines);

impl Serialize for Total {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let (fewest, most) = (self.0.impact, self.0.impact_at_most);
        to.collect_map([
            ("replaced", fewest.replaced),
            ("replacedAtMost", most.replaced),
            ("updatedInPlace", fewest.updated_in_place),
            ("updatedInPlaceAtMost", most.updated_in_place),
        ])
    }
}

impl From<&PoolOutline> for Machines {
    fn from(pool: &PoolOutline) -> Self {
        Self {
            impact: pool.impact,
            impact_at_most: pool.impact_at_most,
        }
    }
}

impl Sum for Machines {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            impact: a.impact + b.impact,
            impact_at_most: a.impact_at_most + b.impact_at_most,
        })
    }
}

fn machines_of<'a>(all: impl IntoIterator<Item = &'a Maintenance>) -> Machines {
    let pools = all.into_iter().flat_map(|maintenance| &maintenance.pools);
    pools.map(Machines::from).sum()
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct ShootName {
    pub(crate) namespace: String,
    pub(crate) name: String,
}

impl fmt::Display for ShootName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// A maintenance that raises a version or rolls a pool.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Event {
    #[serde(flatten)]
    pub(crate) shoot: ShootName,
    #[serde(flatten)]
    pub(crate) maintenance: Maintenance,
    #[serde(flatten)]
    pub(crate) machines: Machines,
    /// If not, the window is the whole day.
    pub(crate) window_known: bool,
    pub(crate) hibernated: bool,
    pub(crate) because_of_edit: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ShootFailure {
    #[serde(flatten)]
    pub(crate) shoot: ShootName,
    /// The begin of the first window in which it fails.
    pub(crate) since: Timestamp,
    #[serde(flatten)]
    pub(crate) failure: Failure,
    pub(crate) because_of_edit: bool,
}

/// The most extra machines that one account needs in one region at one time.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Peak {
    pub(crate) provider: String,
    pub(crate) account: String,
    pub(crate) region: String,
    /// When `extra_at_most` is first reached.
    pub(crate) time: Timestamp,
    #[serde(rename = "peakExtra")]
    pub(crate) extra: i64,
    #[serde(rename = "peakExtraAtMost")]
    pub(crate) extra_at_most: i64,
}

/// What has been found out about one Shoot.
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(super) struct ShootForecast {
    pub(super) shoot: ShootName,
    pub(super) provider: String,
    pub(super) region: String,
    pub(super) account: String,
    pub(super) window_known: bool,
    pub(super) hibernated: bool,
    pub(super) has_schedules: bool,
    /// It leaves a version to Gardener.
    pub(super) has_picks: bool,
    pub(super) maintenance: Vec<Maintenance>,
    /// `None` unless its profile is edited.
    pub(super) without_edit: Option<Vec<Maintenance>>,
}

/// The events whose windows begin on one day of UTC.
pub(crate) struct Day<'a> {
    pub(crate) date: Date,
    pub(crate) events: &'a [Event],
    pub(crate) machines: Machines,
}

impl Forecast {
    pub(super) fn new(
        (start, until): (Timestamp, Timestamp),
        results: impl Iterator<Item = Result<ShootForecast, Error>>,
    ) -> Self {
        let (mut all, mut errors) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(shoot) => all.push(shoot),
                Err(error) => errors.push(error),
            }
        }
        let unedited = all
            .iter()
            .flat_map(|s| s.without_edit.as_ref().unwrap_or(&s.maintenance));
        let is_edit = all.iter().any(|shoot| shoot.without_edit.is_some());
        let mut forecast = Self {
            start,
            until,
            shoots: all.len(),
            total: Total(machines_of(all.iter().flat_map(|shoot| &shoot.maintenance))),
            without_edit: is_edit.then(|| Total(machines_of(unedited))),
            events: Vec::new(),
            failures: Vec::new(),
            peaks: peaks(&all),
            errors: Error::merge(errors),
            notes: notes(&all),
        };
        for shoot in all {
            forecast.add(shoot);
        }
        forecast.events.sort_by_key(|event| event.maintenance.begin);
        forecast.failures.sort_by_key(|failure| failure.since);
        forecast
    }

    fn add(&mut self, shoot: ShootForecast) {
        let is_new = |same: &dyn Fn(&Maintenance) -> bool| {
            shoot
                .without_edit
                .as_ref()
                .is_some_and(|former| !former.iter().any(same))
        };
        for mut own in shoot.maintenance {
            let since = own.begin;
            self.failures
                .extend(own.failures.drain(..).map(|failure| ShootFailure {
                    shoot: shoot.shoot.clone(),
                    since,
                    because_of_edit: is_new(&|m| m.begin == since && m.failures.contains(&failure)),
                    failure,
                }));
            if !own.updates.is_empty() || !own.pools.is_empty() {
                self.events.push(Event {
                    shoot: shoot.shoot.clone(),
                    machines: machines_of([&own]),
                    window_known: shoot.window_known,
                    hibernated: shoot.hibernated,
                    because_of_edit: is_new(&|m| {
                        m.begin == since && own.updates.iter().all(|u| m.updates.contains(u))
                    }),
                    maintenance: own,
                });
            }
        }
    }

    pub(crate) fn days(&self) -> impl Iterator<Item = Day<'_>> {
        let date = |event: &Event| Offset::UTC.to_datetime(event.maintenance.begin).date();
        self.events
            .chunk_by(move |a, b| date(a) == date(b))
            .filter_map(move |events| {
                Some(Day {
                    date: date(events.first()?),
                    events,
                    machines: events.iter().map(|event| event.machines).sum(),
                })
            })
    }

    /// How many Shoots have a machine that is replaced or updated in place.
    pub(crate) fn disrupted_shoots(&self) -> usize {
        let events = self
            .events
            .iter()
            .filter(|e| !e.maintenance.pools.is_empty());
        events
            .map(|event| &event.shoot)
            .collect::<BTreeSet<_>>()
            .len()
    }

    pub(crate) fn failing_shoots(&self) -> usize {
        self.failures
            .iter()
            .map(|failure| &failure.shoot)
            .collect::<BTreeSet<_>>()
            .len()
    }
}

/// Each roll is taken to need its extra machines for the whole of its window, and no longer.
fn peaks(all: &[ShootForecast]) -> Vec<Peak> {
    let mut steps: BTreeMap<_, BTreeMap<Timestamp, [i64; 2]>> = BTreeMap::new();
    for shoot in all {
        for own in &shoot.maintenance {
            let Machines {
                impact,
                impact_at_most,
            } = machines_of([own]);
            let account = steps
                .entry((&shoot.provider, &shoot.account, &shoot.region))
                .or_default();
            for (time, sign) in [(own.begin, 1), (own.end, -1)] {
                let [fewest, most] = account.entry(time).or_default();
                *fewest += sign * impact.peak_extra;
                *most += sign * impact_at_most.peak_extra;
            }
        }
    }
    let peak = |((provider, account, region), steps): (
        (&String, &String, &String),
        BTreeMap<Timestamp, [i64; 2]>,
    )| {
        let (mut fewest, mut most) = (0, 0);
        let (mut time, mut extra, mut extra_at_most) = (None, 0, 0);
        for (at, [more_fewest, more_most]) in steps {
            (fewest, most) = (fewest + more_fewest, most + more_most);
            extra = extra.max(fewest);
            if most > extra_at_most {
                (time, extra_at_most) = (Some(at), most);
            }
        }
        Some(Peak {
            provider: provider.clone(),
            account: account.clone(),
            region: region.clone(),
            time: time?,
            extra,
            extra_at_most,
        })
    };
    let mut peaks: Vec<Peak> = steps.into_iter().filter_map(peak).collect();
    peaks.sort_by_key(|peak| -peak.extra_at_most);
    peaks
}

fn notes(all: &[ShootForecast]) -> Vec<String> {
    let rolls = |shoot: &ShootForecast| shoot.maintenance.iter().any(|own| !own.pools.is_empty());
    let count = |test: &dyn Fn(&ShootForecast) -> bool| all.iter().filter(|s| test(s)).count();
    let sums = machines_of(all.iter().flat_map(|shoot| &shoot.maintenance));
    let ranges = (sums.impact != sums.impact_at_most).then(|| {
        "how many machines run is not known; the numbers go from each pool's minimum to its maximum".into()
    });
    let about_some = [
        (
            count(&|s| !s.window_known && !s.maintenance.is_empty()),
            "Gardener has drawn the maintenance window, which the files do not show",
        ),
        (
            count(&|s| s.has_picks),
            "a version is left to Gardener, and is taken to be the one that it would pick now",
        ),
        (
            count(&|s| s.has_schedules && (s.hibernated || rolls(s)) && !s.maintenance.is_empty()),
            "hibernation has a schedule, and is taken to stay as it is now",
        ),
    ];
    let about_some = about_some.into_iter().filter(|(count, _)| *count > 0);
    let about_some =
        about_some.map(|(count, text)| format!("in {}, {text}", counted(count, "Shoot")));
    ranges.into_iter().chain(about_some).collect()
}
