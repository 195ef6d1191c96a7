//! The ways out of the common problems, each with what it costs.

use super::{Cause, Cure};
use crate::api::{Shoot, names};
use crate::machines::{MachineView, Overview, PoolView, Reached, ZoneView};
use crate::net::is_object_name;
use crate::ops::shoot_commands;
use crate::ops::way_back::WayBack;
use crate::text::counted;

fn cure(text: impl Into<String>, command: Option<String>) -> Cure {
    Cure {
        text: text.into(),
        command,
    }
}

pub(super) fn retry(shoot: &Shoot) -> Cure {
    let text = format!(
        "Mend the cause. Then edit the Shoot's spec, or annotate it in the garden with {}=retry.",
        names::OPERATION
    );
    cure(text, shoot_commands::retry(shoot))
}

/// One machine that has a problem, and its surroundings.
pub(super) struct Cures<'a> {
    pub(super) overview: &'a Overview,
    pub(super) shoot: &'a Shoot,
    pub(super) zone: Option<&'a ZoneView>,
    pub(super) machine: &'a MachineView,
}

impl Cures<'_> {
    pub(super) fn of(&self, cause: Cause) -> Vec<Cure> {
        let mut cures = match cause {
            Cause::DrainHangs => return self.for_drain(),
            Cause::NoQuota => self.for_quota(),
            Cause::NoCapacity => Self::for_capacity(),
            Cause::NotJoining => vec![self.for_join()],
            Cause::MachineFailed => Vec::new(),
            _ => return Vec::new(),
        };
        cures.extend(self.take_back());
        cures
    }

    /// The machine's pool, if a roll has made the machine.
    fn rolling_pool(&self) -> Option<&PoolView> {
        let zone = (self.zone).filter(|zone| zone.is_rolling() && !self.machine.needs_update)?;
        (self.overview.pools.iter()).find(|pool| pool.name == zone.pool)
    }

    fn for_drain(&self) -> Vec<Cure> {
        let Self { machine, .. } = self;
        let Some(drain) = &machine.drain else {
            return Vec::new();
        };
        let mut cures = Vec::new();
        let mut budgets = drain.blockers.iter();
        if let Some((namespace, budget)) =
            budgets.find_map(|b| Some((&b.namespace, b.budget.as_ref()?)))
        {
            let text = "Have the shoot's owner loosen the budget, or add a healthy replica. No pod \
                        is then cut short.";
            let command = (is_object_name(namespace) && is_object_name(budget))
                .then(|| format!("kubectl -n {namespace} edit pdb {budget}"));
            cures.push(cure(text, command));
        } else if machine.node_state.is_none() {
            let text =
                "To see which pods and PodDisruptionBudgets block it, add --shoot-kubeconfig.";
            cures.push(cure(text, None));
        }
        cures.extend(drain.forced_at.map(|time| {
            let text = format!("Wait: machine-controller-manager forces the drain by {time:.0}.");
            cure(text, None)
        }));
        let (namespace, name) = (&self.overview.namespace, &machine.name);
        cures.push(cure(
            "Skip the drain. Its pods are deleted now, whatever their budgets say.",
            Some(format!(
                "gardener-worker machines delete -n {namespace} {name} --skip-drain"
            )),
        ));
        cures
    }

    fn for_quota(&self) -> Vec<Cure> {
        let text = "Raise the account's quota, or free some of it. That costs no running machine, \
                    and the creation is tried again by itself.";
        let mut cures = vec![cure(text, None)];
        let surging =
            (self.rolling_pool()).filter(|_| self.zone.is_some_and(|z| z.max_surge() > 0));
        cures.push(match surging {
            Some(pool) => {
                // Gardener shares the number among the zones.
                let zones = pool.zones.len();
                let text = format!(
                    "Roll without extra machines, with maxSurge 0 and maxUnavailable {zones} in \
                     the Shoot. The pool then runs up to {} short, and pods may have no room.",
                    counted(zones, "node")
                );
                let fields = [("maxSurge", 0.into()), ("maxUnavailable", zones.into())];
                let name = pool.name.as_deref().unwrap_or_default();
                cure(
                    text,
                    shoot_commands::edit_pool(self.shoot, name, &fields, None),
                )
            }
            None => cure(
                "Lower the pool's size in the Shoot, and run on fewer nodes.",
                None,
            ),
        });
        cures
    }

    fn for_capacity() -> Vec<Cure> {
        let wait = "Wait for the cloud. That costs no running machine, and the creation is tried \
                    again by itself.";
        let other = "Choose another machine type in the Shoot, which replaces every machine of \
                     the pool. Do not lower maxSurge: an old machine would go, and no new one come.";
        vec![cure(wait, None), cure(other, None)]
    }

    fn for_join(&self) -> Cure {
        let joining = self.machine.joining.as_ref();
        let text = match joining.map_or(Reached::Nothing, |joining| joining.reached) {
            Reached::Nothing => "Read the log of the provider's container in MCM's pod.",
            Reached::Vm => {
                "Read the VM's console log, and check what nodes need to join: the VM has to reach \
                 the API server and the image registry."
            }
            Reached::Node => "Check the network plugin's pod on that node, and its kubelet's log.",
            Reached::Ready if self.machine.node_state.is_none() => {
                "To see which critical pods are not ready, add --shoot-kubeconfig."
            }
            Reached::Ready => {
                "Mend those pods. If none is named, the Node's Events say which DaemonSet or CSI \
                 driver is missing."
            }
        };
        cure(text, None)
    }

    fn take_back(&self) -> Option<Cure> {
        let pool = self.rolling_pool()?;
        let way = WayBack::of_pool(pool, self.overview, self.shoot)?;
        let cost = match pool.zones.iter().map(ZoneView::updated).sum::<usize>() {
            _ if !way.is_whole => "Unless all of it is undone, the whole pool still rolls".into(),
            0 => "No running machine is lost".into(),
            updated => format!(
                "That replaces {} again",
                counted(updated, "updated machine")
            ),
        };
        let text = format!("Take the edit back. {cost}. {}", way.text);
        Some(cure(text, Some(way.command?)))
    }
}
