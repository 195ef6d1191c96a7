//! A shoot's history: the stored record, brought up to date from its machines. It writes nothing.

use jiff::Timestamp;
use serde::Serialize;

use super::Error;
use crate::api::{Kind, names};
use crate::client::Client;
use crate::history::{Journal, MachineRecord, Roll, StoredRecord};

#[derive(Debug, Serialize)]
pub(crate) struct History {
    pub(crate) namespace: String,
    /// False if no controller has stored a record, so that only today's machines are known.
    pub(crate) recorded: bool,
    pub(crate) rolls: Vec<Roll>,
    pub(crate) machines: Vec<MachineRecord>,
}

/// With a `machine`, only those that go by that name, and the rolls of their zones in their time.
pub(crate) async fn read(
    seed: &Client,
    namespace: &str,
    machine: Option<&str>,
) -> Result<History, Error> {
    // The machines are read second, so that they are never older than the record.
    let stored: Option<StoredRecord> = seed
        .get(&Kind::CONFIG_MAP, namespace, names::HISTORY)
        .await?;
    let observed = Box::pin(seed.observe_machines(namespace)).await?;
    let recorded = stored.is_some();
    if !recorded && observed.snapshot.is_empty() {
        return Err(Error::NoHistory(namespace.into()));
    }
    let mut record = stored.unwrap_or_default().open()?;
    record.update(&Journal::default(), &observed, Timestamp::now());
    let (mut rolls, mut machines) = (record.rolls, record.machines);
    if let Some(typed) = machine {
        let oldest = machines.iter().map(|life| life.came.time).min();
        machines.retain(|life| life.is_called(typed));
        if machines.is_empty() {
            let (namespace, machine) = (namespace.into(), typed.into());
            return Err(Error::NotInHistory {
                namespace,
                machine,
                oldest,
            });
        }
        rolls.retain(|roll| machines.iter().any(|life| has_met(life, roll)));
    }
    Ok(History {
        namespace: namespace.into(),
        recorded,
        rolls,
        machines,
    })
}

fn has_met(life: &MachineRecord, roll: &Roll) -> bool {
    let time = roll.start.time;
    roll.deployment == life.deployment
        && time >= life.came.time
        && life.went.as_ref().is_none_or(|went| time <= went.time)
}
