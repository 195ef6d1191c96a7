//! What the cloud itself says of a shoot, for the commands' `--cloud`.

use jiff::Timestamp;

use super::cloud::Stop;
use super::{Error, Input, async_trait};
use crate::api::{ErrorCode, MachineClass};

/// Asks the cloud, with the credentials in the Worker's Secret and no others. It changes nothing.
///
/// Give an error the code [`ErrorCode::Unauthorized`] if a right is missing, and name that right.
/// The answer is then shown as unknown.
#[async_trait]
pub trait CloudView: Send + Sync {
    /// All VMs that have the tags by which MCM's driver knows the shoot's, unless they are deleted.
    async fn vms(&self, input: &Input) -> Result<Vec<Vm>, Stop>;

    /// What the driver has made for a VM, and is attached to none. `None` if the provider does not
    /// look for that kind.
    async fn leftovers(
        &self,
        _input: &Input,
        _kind: LeftoverKind,
    ) -> Result<Option<Vec<Leftover>>, Stop> {
        Ok(None)
    }

    /// What would keep these machines from starting, and what cannot be told. Empty means fine.
    async fn check(&self, _input: &Input, _launches: &[Launch]) -> Vec<Doubt> {
        let problem = "this provider does not ask about images, subnets, machine types or quotas";
        let error = Error::new(problem).cure("look them up in the cloud's console");
        vec![Doubt::Unknown(error)]
    }
}

/// Why a roll may not work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// It will not.
    Fails(Error),
    /// The cloud does not tell.
    Unknown(Error),
}

impl Doubt {
    /// For a `question` that the cloud has not answered. Only a missing right is no failure.
    pub fn unanswered(question: &str, why: impl Into<Error>) -> Self {
        let error = why.into().context(format!("whether {question}"));
        if error.codes().contains(&ErrorCode::Unauthorized) {
            Self::Unknown(error)
        } else {
            Self::Fails(error)
        }
    }
}

/// A virtual machine.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Vm {
    /// The last part of its Machine's provider ID.
    pub id: String,
    /// The name of the Machine that it was made for.
    pub name: String,
    /// In the cloud's own word.
    pub state: String,
    /// Whether it runs or is starting. `None` if that is unknown.
    pub running: Option<bool>,
    /// In the cloud's own word, if a pool would use the same.
    pub machine_type: Option<String>,
    /// When it was started.
    pub created: Option<Timestamp>,
}

/// What a VM can leave behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftoverKind {
    /// A root or data disk. The disks of PersistentVolumes are not among them.
    Disk,
    /// A network interface.
    Interface,
}

/// A disk or a network interface without a VM.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Leftover {
    /// The cloud's identifier of it.
    pub id: String,
    /// The name of the Machine that it was made for.
    pub name: String,
}

/// The machines of one pool in one zone, on their way through a roll or to another size.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// The availability zone.
    pub zone: String,
    /// The name of the MachineDeployment, with which those of its VMs begin.
    pub deployment: String,
    /// What new machines are made from.
    pub class: MachineClass,
    /// How many VMs there are now.
    pub running: u32,
    /// Their machine type, if it is known.
    pub running_type: Option<String>,
    /// The most VMs that there will be at one time. It is at least `running`.
    pub peak: u32,
    /// How many there will be in the end.
    pub target: u32,
    pub(crate) pool_index: usize,
}

impl Launch {
    /// The path in the Worker of a field of its pool, for an [`Error::field`].
    pub fn field(&self, within_pool: &str) -> String {
        format!("spec.pools[{}].{within_pool}", self.pool_index)
    }
}
