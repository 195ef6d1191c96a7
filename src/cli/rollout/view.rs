//! Rolls for people: a line for each shoot of a seed, or one shoot in full.

use jiff::{SignedDuration, Timestamp};

use crate::cli::cells::{age, span};
use crate::cli::style::{Row, Style, Tone};
use crate::ops::rollout::status::{PolicyReport, PoolReport, Rollouts, ShootReport, ZoneState};
use crate::plan::Guard;
use crate::text::{counted, listed};

pub(super) fn screen(
    rollouts: &Rollouts,
    namespace: Option<&str>,
    style: Style,
    now: Timestamp,
) -> String {
    let mut policies: Vec<String> = (rollouts.policies.iter())
        .flat_map(|policy| policy_lines(policy, style))
        .collect();
    let pauses = namespace.is_none() && rollouts.policies.iter().any(|policy| policy.paused);
    if pauses && !rollouts.shoots.iter().any(|s| s.has(ZoneState::Paused)) {
        let text = "no shoot is paused; check the shootSelector, and that a controller runs";
        policies.push(style.wrap(Tone::Bad, "  ! ", text));
    }
    let shoots = match (namespace, &rollouts.shoots[..]) {
        (_, []) => format!(
            "Nothing rolls or waits in {}.",
            namespace.unwrap_or("this seed")
        ),
        (Some(_), [shoot, ..]) => shoot_lines(shoot, style, now).join("\n"),
        (None, shoots) => {
            let rows = shoots.iter().map(|shoot| row(shoot, now)).collect();
            style.listing("NAMESPACE STATE UPDATED LEFT GIVES-UP WAITS-FOR", rows)
        }
    };
    if policies.is_empty() {
        shoots
    } else {
        format!("{shoots}\n\n{}", policies.join("\n"))
    }
}

fn policy_lines(policy: &PolicyReport, style: Style) -> Vec<String> {
    let status = &policy.status;
    let limit = status.limit.map(|limit| format!(" (limit {limit})"));
    let mut lines = vec![style.paint(
        Tone::Plain,
        format!(
            "RolloutPolicy {}: {}{} rolling{}, {} waiting",
            policy.name,
            if policy.paused { "paused, " } else { "" },
            status.rolling_shoots,
            limit.unwrap_or_default(),
            status.waiting_shoots,
        ),
    )];
    lines.extend(
        (status.error.iter()).map(|e| style.wrap(Tone::Bad, "  ! ", format!("invalid: {e}"))),
    );
    for failed in &status.failed_images {
        let text = format!(
            "image {} {} failed in {}",
            failed.image,
            if failed.halted {
                "is halted, as it has"
            } else {
                "has"
            },
            listed(&failed.pools, 5, ", ")
        );
        lines.push(style.wrap(Tone::Bad, "  ! ", text));
    }
    // While nothing is halted, such an entry is only left over.
    if let Some(halted) = status.failed_images.iter().find(|failed| failed.halted) {
        let has_failed = |image: &&String| status.failed_images.iter().any(|f| f.image == **image);
        for image in policy.accepted_images.iter().filter(|i| !has_failed(i)) {
            let text = format!(
                "the annotation accept-images lists {image:?}, which has not failed; \
                 write an image as above, such as {}",
                halted.image
            );
            lines.push(style.wrap(Tone::Warning, "  ! ", text));
        }
    }
    lines
}

fn state(shoot: &ShootReport) -> (Tone, String) {
    let held_by = |guard| shoot.holds.iter().any(|hold| hold.guard == guard);
    let (tone, word) = if held_by(Guard::BadRoll) {
        (Tone::Bad, "Stopped")
    } else if shoot.has(ZoneState::Rolling) {
        (Tone::Good, "Rolling")
    } else if held_by(Guard::HaltedImage) {
        (Tone::Bad, "Halted")
    } else if shoot.has(ZoneState::Paused) {
        (Tone::Warning, "Paused")
    } else {
        (Tone::Warning, "Waiting")
    };
    (tone, word.into())
}

fn row(shoot: &ShootReport, now: Timestamp) -> Row {
    let rolled = || shoot.pools.iter().filter(|pool| pool.way_back.is_some());
    let sum = |count: fn(&PoolReport) -> usize| rolled().map(count).sum::<usize>();
    let updated =
        (rolled().next()).map(|_| format!("{}/{}", sum(|p| p.updated), sum(|p| p.machines)));
    let left = rolled().filter_map(|pool| pool.seconds_left).max();
    let gives_up = match shoot.gives_up_at {
        _ if shoot.failed => Some("has failed".into()),
        time => time.map(|time| format!("in {}", span(time.duration_since(now)))),
    };
    let cause = shoot
        .holds
        .first()
        .map(|hold| match (hold.guard, shoot.position) {
            (Guard::Budget, Some(position)) => format!("its turn, number {position}"),
            (Guard::Budget, None) => "its turn".into(),
            (Guard::ZoneOrder, _) => "the zone before".into(),
            (Guard::BadRoll, _) => "new machines that went bad".into(),
            (Guard::HaltedImage, _) => "another image".into(),
            (Guard::Pause, _) => "the end of the pause".into(),
            (Guard::InvalidPolicy, _) => "a valid policy".into(),
            (guard, _) => format!("the guard {}", guard.name()),
        });
    let left = left.map(|seconds| span(SignedDuration::from_secs(seconds)));
    let mut row = vec![(Tone::Plain, shoot.namespace.clone()), state(shoot)];
    let cells = [updated, left, gives_up, cause];
    row.extend(cells.map(|cell| (Tone::Plain, cell.unwrap_or_else(|| "-".into()))));
    row
}

fn shoot_lines(shoot: &ShootReport, style: Style, now: Timestamp) -> Vec<String> {
    let (tone, state) = state(shoot);
    let since = shoot
        .held_since
        .map(|time| format!("  held for {}", age(time, now)));
    let mut lines = vec![format!(
        "{}  {}{}",
        style.paint(Tone::Strong, &shoot.namespace),
        style.paint(tone, state),
        since.unwrap_or_default()
    )];
    for hold in &shoot.holds {
        lines.push(style.wrap(Tone::Warning, "  held  ", hold));
    }
    let mut notes = Vec::new();
    notes.extend(
        shoot
            .position
            .map(|position| format!("It is number {position} in line.")),
    );
    notes.extend(match shoot.gives_up_at {
        _ if shoot.failed => Some(
            "Gardener has given up on the Shoot; annotate it with gardener.cloud/operation=retry."
                .into(),
        ),
        time => time.map(|time| {
            let left = span(time.duration_since(now));
            format!("Gardener gives up on the Shoot at {time:.0}, in {left}.")
        }),
    });
    lines.extend(notes.iter().map(|note| style.wrap(Tone::Plain, "  ", note)));
    for pool in &shoot.pools {
        lines.push(String::new());
        lines.extend(pool_lines(pool, style));
    }
    lines
}

fn pool_lines(pool: &PoolReport, style: Style) -> Vec<String> {
    let name = style.paint(
        Tone::Strong,
        format!("pool {}", pool.name.as_deref().unwrap_or("(none)")),
    );
    let Some(way_back) = &pool.way_back else {
        let paused = pool
            .zones
            .iter()
            .all(|zone| zone.state != ZoneState::Rolling);
        let text = if paused {
            "paused, with nothing to roll"
        } else {
            "waits for its last new machines"
        };
        return vec![format!("{name}  {text}")];
    };
    let left = (pool.seconds_left)
        .map(|seconds| format!(", about {} left", span(SignedDuration::from_secs(seconds))));
    let mut lines = vec![format!(
        "{name}  {} of {} updated{}",
        pool.updated,
        counted(pool.machines, "machine"),
        left.unwrap_or_default()
    )];
    lines.extend((pool.causes.iter()).map(|cause| style.wrap(Tone::Plain, "  because  ", cause)));
    let rows: Vec<Row> = (pool.zones.iter())
        .map(|zone| {
            let title = zone.zone.as_ref().map(|name| format!("zone {name}"));
            vec![
                (
                    Tone::Plain,
                    title.unwrap_or_else(|| zone.deployment.clone()),
                ),
                (
                    Tone::warning_if(zone.state != ZoneState::Done),
                    format!("{:?}", zone.state),
                ),
                (Tone::Plain, format!("{}/{}", zone.updated, zone.machines)),
            ]
        })
        .collect();
    lines.extend(style.table(&rows).iter().map(|line| format!("  {line}")));
    lines.push(style.wrap(Tone::Plain, "  ", &way_back.text));
    // Never wrapped, so that it can be copied.
    let command = way_back.command.iter();
    lines.extend(command.map(|command| style.paint(Tone::Plain, format!("    {command}"))));
    lines
}
