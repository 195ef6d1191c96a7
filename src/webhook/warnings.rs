//! The lines that kubectl prints after `Warning:`.

use crate::gardener::operations;
use crate::plan::PoolError;
use crate::preview::{Action, PoolOutline};
use crate::text::{between, counted, listed, plural};

/// Above this many characters in all, the API server cuts warnings short and drops some.
const MAX_TOTAL: usize = 4096;
/// The length to which it would cut one.
const MAX_ONE: usize = 256;

const RANGES: &str = "how many nodes run now is not known here; the numbers go from each pool's minimum to its maximum";

/// One warning for each pool, as far as they fit. With `confined`, the edit waits for maintenance.
/// `typo` is a name in the Shoot's pause that is no pool's.
pub(super) fn warnings(
    pools: &[PoolOutline],
    confined: bool,
    typo: Option<&PoolError>,
) -> Vec<String> {
    let mut all = Vec::from_iter(typo.map(|typo| one_line(&typo.to_string())));
    let mut room = MAX_TOTAL - (2 + all.len()) * MAX_ONE;
    for (index, pool) in pools.iter().enumerate() {
        let line = one_line(&warning(pool, confined));
        let Some(left) = room.checked_sub(line.chars().count()) else {
            let more = counted(pools.len() - index, "more pool");
            all.push(format!(
                "nodes of {more} are affected too; `gardener-worker plan` lists them all"
            ));
            break;
        };
        room = left;
        all.push(line);
    }
    if pools.iter().any(|pool| pool.impact != pool.impact_at_most) {
        all.push(RANGES.into());
    }
    all
}

fn warning(pool: &PoolOutline, confined: bool) -> String {
    let (fewest, most) = (pool.impact, pool.impact_at_most);
    let parts = [
        (fewest.replaced, most.replaced, "replaced"),
        (
            fewest.updated_in_place,
            most.updated_in_place,
            "updated in place",
        ),
        (fewest.removed, most.removed, "removed"),
    ];
    let will = if pool.certain {
        "will be"
    } else {
        "will probably be"
    };
    let parts = parts
        .into_iter()
        .filter(|(_, most, _)| *most > 0)
        .enumerate();
    let parts = parts.map(|(index, (fewest, most, verb))| match index {
        0 => format!(
            "{} {} {will} {verb}",
            between(fewest, most),
            plural(most, "node")
        ),
        _ => format!("{} {verb}", between(fewest, most)),
    });
    let what = parts.collect::<Vec<_>>().join(" and ");

    // An operation that is asked for now starts a reconcile, however the Shoot is confined.
    let waits = |cause: &crate::plan::Difference| {
        operations::is_postponed(cause) || confined && !operations::is_operation(cause)
    };
    let later = if pool.causes.is_empty() {
        confined
    } else {
        pool.causes.iter().all(waits)
    };
    let when = if later {
        " in the next maintenance window"
    } else {
        ""
    };
    let why = match pool.action {
        Action::Deleted => "the pool is deleted".into(),
        _ => listed(&pool.causes, 3, ", "),
    };
    format!("pool {}: {what}{when} ({why})", pool.name)
}

/// The API server drops a warning that has a control character.
fn one_line(text: &str) -> String {
    let chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    if text.chars().count() <= MAX_ONE {
        chars.collect()
    } else {
        chars.take(MAX_ONE - 4).chain("...)".chars()).collect()
    }
}
