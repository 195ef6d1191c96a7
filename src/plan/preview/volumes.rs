//! Which bound volumes a plan would destroy.

use super::report::Code;
use super::{Verdict, Warning, WorkerReport, ZoneReport};
use crate::api::names;
use crate::api::storage::{Phase, Stake, StorageCluster};

impl WorkerReport {
    /// Adds what the statuses of the namespace's `clusters` put on the machines that may go.
    pub(crate) fn add_volumes(&mut self, clusters: &[StorageCluster]) {
        for pool in &mut self.pools {
            for cluster in clusters.iter().filter(|c| c.spec.pool == pool.name) {
                for zone in &mut pool.zones {
                    let lost = zone.losses(cluster);
                    zone.volumes.extend(lost);
                }
            }
            if pool.zones.iter().any(|zone| !zone.volumes.is_empty()) {
                let text = format!(
                    "the controller holds it until its claims are deleted, or the Worker's \
                     annotation {} accepts the loss; the Worker's error then names the value",
                    names::ACCEPT_VOLUME_LOSS
                );
                let warning = Warning::new(Code::VolumesDestroyed, &pool.name, text);
                self.warnings.push(warning);
            }
        }
    }
}

impl ZoneReport {
    fn losses(&self, cluster: &StorageCluster) -> Vec<Stake> {
        let here = |deployment: &Option<String>| deployment.as_ref() == Some(&self.deployment);
        // Where the number of machines is assumed, the storage nodes tell it.
        let nodes = cluster.status.nodes.iter();
        let staying = nodes.filter(|node| !matches!(node.phase, Phase::Retiring | Phase::Deleting));
        let count = staying
            .filter(|node| here(&node.machine_deployment))
            .count();
        let shrinks = self.machines_after < self.machines_before
            || usize::try_from(self.ceiling).is_ok_and(|ceiling| count > ceiling);
        let replaced = |machine: &String| {
            self.machines.is_empty() || self.machines.iter().any(|m| m.name == *machine)
        };
        let goes = |stake: &Stake| match self.action {
            Verdict::Refused | Verdict::Created => false,
            _ if shrinks => true,
            Verdict::Rolled | Verdict::Deleted => stake.machine.as_ref().is_none_or(replaced),
            _ => false,
        };
        let mut stakes = cluster.stakes();
        stakes.retain(|stake| match stake.volume {
            Some(_) => here(&stake.deployment) && goes(stake),
            None => self.machines_at_most > 0 && goes(stake),
        });
        stakes
    }
}
