//! Whose turn it is, among the shoots that wait for budgets.
//!
//! The shoots are taken in one order across all policies: production last, and else the longest
//! wait first. One that fits is counted as rolling before the next is looked at, so no shoot can
//! take the place of an earlier one by being quicker.

use std::collections::{BTreeMap, BTreeSet};

use super::policy::Policy;
use crate::api::rollout::{RollState, RollingShoot, Share, WaitingShoot};

/// What is used of one policy's budgets.
struct Usage<'a> {
    policy: &'a Policy,
    waiting: BTreeSet<&'a str>,
    rolling: BTreeMap<&'a str, RollingShoot>,
    /// The accounts in which an earlier shoot waits. Smaller rolls must not overtake it for ever.
    closed: BTreeSet<&'a str>,
}

pub(super) fn order(shoot: &WaitingShoot) -> impl Ord + use<> {
    let namespace = shoot.share.namespace.clone();
    (
        shoot.since.is_none(),
        shoot.production,
        shoot.since,
        namespace,
    )
}

/// For each shoot that waits for a budget, by its namespace: why it must go on waiting, if it must.
pub(super) fn turns(policies: &[Policy]) -> BTreeMap<&str, Option<String>> {
    let budgets = || policies.iter().filter(|policy| policy.has_budget());
    let mut usages: Vec<Usage> = budgets().map(Usage::new).collect();
    let waiting = budgets().flat_map(|policy| &policy.status.waiting);
    let mut line: Vec<&WaitingShoot> = waiting.filter(|w| w.since.is_some()).collect();
    line.sort_by_cached_key(|shoot| order(shoot));
    line.dedup_by_key(|shoot| &shoot.share.namespace);

    let mut turns = BTreeMap::new();
    for WaitingShoot { share, .. } in line {
        let namespace = share.namespace.as_str();
        let own = usages.iter_mut().filter(|u| u.waiting.contains(namespace));
        let mut own: Vec<&mut Usage> = own.collect();
        let obstacles: Vec<String> = own.iter_mut().filter_map(|u| u.obstacle(share)).collect();
        if obstacles.is_empty() {
            for usage in own {
                let (share, state) = (share.clone(), RollState::Rolling);
                (usage.rolling).insert(namespace, RollingShoot { share, state });
            }
        }
        turns.insert(namespace, obstacles.into_iter().next());
    }
    turns
}

impl<'a> Usage<'a> {
    fn new(policy: &'a Policy) -> Self {
        let status = &policy.status;
        let counts = |shoot: &&RollingShoot| {
            matches!(shoot.state, RollState::Rolling | RollState::OutOfTurn)
        };
        Self {
            policy,
            waiting: (status.waiting.iter().map(|w| &*w.share.namespace)).collect(),
            rolling: (status.rolling.iter().filter(counts))
                .map(|shoot| (&*shoot.share.namespace, shoot.clone()))
                .collect(),
            closed: BTreeSet::new(),
        }
    }

    fn obstacle(&mut self, wanted: &'a Share) -> Option<String> {
        let own = self.rolling.get(&*wanted.namespace);
        let granted = own.filter(|own| own.state == RollState::Rolling);
        let others = (self.rolling.values()).filter(|o| o.share.namespace != wanted.namespace);

        let neighbours = others.clone().filter(|o| o.share.account == wanted.account);
        let used: i64 = neighbours.map(|other| i64::from(other.share.surge)).sum();
        let needs_more = wanted.surge > granted.map_or(0, |own| own.share.surge);
        let short_of = self.policy.rules.max_surge.filter(|most| {
            // With nothing else in its account, a roll of any size may go.
            let fits = used == 0 || used + i64::from(wanted.surge) <= i64::from(*most);
            needs_more && (!fits || self.closed.contains(&*wanted.account))
        });
        if short_of.is_some() {
            self.closed.insert(&wanted.account);
        }

        let limit = self.policy.status.limit.or(self.policy.limit(0));
        let rolling = i32::try_from(others.count()).unwrap_or(i32::MAX);
        if granted.is_none() && limit.is_some_and(|limit| rolling >= limit) {
            return self.policy.shoots_text();
        }
        short_of.and_then(|_| self.policy.surge_text())
    }
}
