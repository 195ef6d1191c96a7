//! Judges an image version by a pool that rolls to it, and holds rolls to one that is halted.

use std::collections::BTreeSet;

use super::bad_roll;
use super::controls::Controls;
use super::roll::Roll;
use crate::api::{MachineClass, names};
use crate::machines::{MachineState, Observed, SetState, Stage};
use crate::plan::classes::new_class;
use crate::plan::hold::{Guard, Hold};

/// A refusal to create a VM with one of these words is the account's trouble, and not the image's.
const ACCOUNT_ERROR_WORDS: [&str; 10] = [
    "auth",
    "capacity",
    "credential",
    "denied",
    "exceed",
    "exhaust",
    "forbidden",
    "limit",
    "permission",
    "quota",
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ImageResult {
    pub(super) image: String,
    /// The shoot's namespace and the pool, with a slash between them.
    pub(super) pool: String,
    /// False if it has recovered there.
    pub(super) failed: bool,
}

/// Holds a roll that would bring the zone a halted image.
pub(super) fn check(roll: &Roll, observed: &Observed, controls: &Controls) -> Option<Hold> {
    let transition = roll.transition.filter(|_| roll.is_pending())?;
    controls.own_policies().find_map(|policy| {
        policy.halted_images().next()?;
        let image = new_class(transition.zone).image()?;
        let old = observed.class_of(roll.live).and_then(MachineClass::image);
        let halted = policy.halted_images().any(|halted| halted == image);
        (halted && old.as_ref() != Some(&image)).then(|| {
            let reason = format!(
                "image {image} has failed in too many shoots for RolloutPolicy {}",
                policy.name()
            );
            let way_out = format!(
                "choose another version, or have an operator annotate the policy with {}={image} ",
                names::ACCEPT_IMAGES
            );
            Hold::new(Guard::HaltedImage, reason, way_out)
        })
    })
}

/// What the pool shows of the image of its new machines. `None` if it shows nothing new.
pub(super) fn judge(
    pool: &[Roll],
    observed: &Observed,
    controls: &Controls,
) -> Option<ImageResult> {
    let mut policies = controls
        .own_policies()
        .filter(|p| p.rules.halt_after.is_some());
    let first_policy = policies.next()?;
    let updated = || pool.iter().filter(|roll| !roll.awaits_template());
    let first = updated().next()?;
    let image = observed.class_of(first.live)?.image()?;
    let new = || updated().flat_map(|roll| roll.machines.new.iter().map(move |(_, m)| (roll, *m)));
    let failures = new()
        .filter(|(roll, machine)| does_not_start(machine, roll.name(), controls))
        .count()
        + updated().map(|roll| roll.record.bad.len()).sum::<usize>();
    let some_work = new().any(|(_, machine)| machine.is_ready());
    let result = |failed| ImageResult {
        image: image.clone(),
        pool: format!("{}/{}", controls.shoot.share.namespace, first.pool),
        failed,
    };

    if failures == 0 {
        let recovered = result(false);
        let mut failed = (policies.chain([first_policy])).flat_map(|p| &p.status.failed_images);
        let blamed = failed.any(|f| f.image == image && f.pools.contains(&recovered.pool));
        let all_work = some_work && new().all(|(_, machine)| machine.is_ready());
        return (blamed && all_work).then_some(recovered);
    }
    let rolling = pool.iter().any(|r| r.awaits_template() || r.has_begun());
    let enough = failures >= bad_roll::threshold(pool) || !some_work;
    (rolling && enough && is_the_difference(&image, pool, observed)).then(|| result(true))
}

/// Whether a machine's VM does not join, or the cloud refuses its image.
fn does_not_start(machine: &MachineState, deployment: &str, controls: &Controls) -> bool {
    let refusal = (machine.failure.as_ref()).filter(|_| machine.stage == Stage::NoVm);
    let Some(refusal) = refusal else {
        return machine.overdue_at().is_some_and(|at| at <= controls.now);
    };
    let text = refusal.description.replace(deployment, "").to_lowercase();
    ["image", "invalidami"]
        .iter()
        .any(|word| text.contains(word))
        && !ACCOUNT_ERROR_WORDS.iter().any(|word| text.contains(word))
}

/// Whether the pool's old machines have another image, and most of them are well.
fn is_the_difference(image: &str, pool: &[Roll], observed: &Observed) -> bool {
    let mut old: Vec<&MachineState> = pool.iter().flat_map(|r| r.machines.standing()).collect();
    for roll in pool.iter().filter(|roll| roll.awaits_template()) {
        old.extend(roll.machines.new.iter().map(|(_, machine)| *machine));
    }
    let mut classes: BTreeSet<&str> = old.iter().map(|machine| &*machine.class).collect();
    // Late in a roll, only the emptied sets show what the pool came from.
    if classes.is_empty() {
        let snapshot = &observed.snapshot;
        let is_former = |set: &&SetState| {
            let own = pool.iter().any(|roll| roll.name() == &*set.deployment);
            own && (snapshot.deployments.get(&*set.deployment))
                .is_some_and(|deployment| deployment.template != set.template)
        };
        classes.extend(snapshot.sets.values().filter(is_former).map(|s| &*s.class));
    }
    let mut images = (classes.iter()).filter_map(|name| observed.classes.get(*name)?.image());
    let bad = old.iter().filter(|machine| machine.has_gone_bad()).count();
    !classes.is_empty() && images.all(|old| old != image) && (bad == 0 || 2 * bad < old.len())
}
