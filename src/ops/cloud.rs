//! Compares a shoot's Machines with what its cloud shows. It only reads.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::{Error, read};
use crate::client::Client;
use crate::delegate::{self, CloudView, DelegateFactory, Leftover, LeftoverKind, Registry, Vm};
use crate::machines::{MachineView, Overview, Stage, instance};

/// A cloud's list may lack a new VM for this long.
const LAG: SignedDuration = SignedDuration::from_mins(5);

/// Each list is `None` if it is unknown, and `unknown` then says why.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Comparison {
    /// How many VMs have the shoot's tags.
    pub(crate) vms: Option<usize>,
    #[serde(rename = "unownedVMs")]
    pub(crate) unowned_vms: Option<Vec<Vm>>,
    /// The Machines whose VM is gone, does not run, or may not.
    pub(crate) machines: Option<Vec<Mismatch>>,
    pub(crate) disks: Option<Vec<Leftover>>,
    pub(crate) network_interfaces: Option<Vec<Leftover>>,
    pub(crate) unknown: BTreeMap<&'static str, String>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Mismatch {
    pub(crate) machine: String,
    /// `gone`, the cloud's word such as `stopped`, or `unknown` with the reason.
    pub(crate) vm: String,
}

pub(super) fn view(factory: &dyn DelegateFactory) -> Result<&dyn CloudView, delegate::Error> {
    factory.cloud_view().ok_or_else(|| {
        let name = factory.provider_type();
        delegate::Error::new(format!("provider {name} cannot ask its cloud"))
            .cure("look in the cloud's console")
    })
}

pub(crate) async fn compare(seed: &Client, registry: &Registry, before: &Overview) -> Comparison {
    let comparison = Box::pin(try_compare(seed, registry, before)).await;
    comparison.unwrap_or_else(|error| Comparison {
        unknown: (["vms", "disks", "networkInterfaces"].into_iter())
            .map(|list| (list, error.to_string()))
            .collect(),
        ..Comparison::default()
    })
}

async fn try_compare(
    seed: &Client,
    registry: &Registry,
    before: &Overview,
) -> Result<Comparison, Error> {
    let (factory, input) = read::input(seed, registry, before).await?;
    let cloud = view(factory)?;
    let (vms, disks, interfaces) = tokio::join!(
        cloud.vms(&input),
        cloud.leftovers(&input, LeftoverKind::Disk),
        cloud.leftovers(&input, LeftoverKind::Interface),
    );
    // Machines come and go while the cloud is asked. Only what holds before and after is reported.
    let (after, _) = read::overview(seed, &before.namespace, None).await?;
    let machines: Vec<&MachineView> = (before.machines().chain(after.machines()))
        .map(|(_, m)| m)
        .collect();

    let mut comparison = Comparison::default();
    match vms {
        Ok(vms) => {
            comparison.vms = Some(vms.len());
            comparison.machines = Some(mismatches(before, &after, &vms, Timestamp::now()));
            comparison.unowned_vms = Some(unowned(vms, &machines));
        }
        Err(stop) => drop(
            comparison
                .unknown
                .insert("vms", delegate::Error::from(stop).to_string()),
        ),
    }
    let changing = machines
        .iter()
        .filter(|m| m.is_deleting() || m.joining.is_some());
    let changing: BTreeSet<&str> = changing.map(|machine| machine.name.as_str()).collect();
    let lists = [("disks", disks), ("networkInterfaces", interfaces)];
    [comparison.disks, comparison.network_interfaces] = lists.map(|(list, answer)| {
        let why = match answer {
            Ok(Some(mut found)) => {
                found.retain(|leftover| !changing.contains(&*leftover.name));
                return Some(found);
            }
            Ok(None) => format!(
                "provider {} does not look for them",
                factory.provider_type()
            ),
            Err(stop) => delegate::Error::from(stop).to_string(),
        };
        comparison.unknown.insert(list, why);
        None
    });
    Ok(comparison)
}

/// A Machine that has no provider ID yet owns the VM of its name.
fn unowned(mut vms: Vec<Vm>, machines: &[&MachineView]) -> Vec<Vm> {
    let ids: BTreeSet<_> = machines
        .iter()
        .filter_map(|m| m.provider_id.as_deref().map(instance))
        .collect();
    let unplaced = machines
        .iter()
        .filter(|machine| machine.provider_id.is_none());
    let names: BTreeSet<_> = unplaced.map(|machine| &machine.name).collect();
    vms.retain(|vm| !ids.contains(&instance(&vm.id)) && !names.contains(&vm.name));
    vms
}

fn mismatches(before: &Overview, after: &Overview, vms: &[Vm], now: Timestamp) -> Vec<Mismatch> {
    let by_id: BTreeMap<String, &Vm> = vms.iter().map(|vm| (instance(&vm.id), vm)).collect();
    let stays = |m: &MachineView| {
        after
            .snapshot
            .machines
            .get(&m.name)
            .is_some_and(|m| !m.deleting)
    };
    let mismatch = |machine: &MachineView| {
        let is_new = machine.state.stage != Stage::Joined
            && machine
                .created
                .is_some_and(|time| now.duration_since(time) < LAG);
        let vm = match by_id.get(&instance(machine.provider_id.as_deref()?)) {
            None if is_new => return None,
            None => "gone".into(),
            Some(vm) if vm.running.is_none() => format!("unknown: {}", vm.state),
            Some(vm) => vm
                .running
                .filter(|running| !running)
                .map(|_| vm.state.clone())?,
        };
        let machine = machine.name.clone();
        Some(Mismatch { machine, vm })
    };
    let machines = before.machines().map(|(_, machine)| machine);
    machines
        .filter(|machine| stays(machine))
        .filter_map(mismatch)
        .collect()
}
