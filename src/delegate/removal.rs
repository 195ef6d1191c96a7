//! An operator's request to remove a machine, which a provider may veto.

use super::Error;

/// A machine that an operator wants to delete or replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Removal<'a> {
    /// The Machine's name.
    pub machine: &'a str,
    /// Its pool, if it has one.
    pub pool: Option<&'a str>,
    /// The cloud's identifier of its VM. `None` until there is one.
    pub provider_id: Option<&'a str>,
}

impl Removal<'_> {
    /// Vetoes the removal of a machine that has a VM if `credentials` is an error. MCM drains a
    /// node before it calls the cloud, so the pods would be gone and the VM would stay.
    pub fn needs(self, credentials: Result<(), Error>) -> Result<(), Error> {
        match (self.provider_id, credentials) {
            (Some(vm), Err(error)) => Err(error.context(format!(
                "{vm} would be drained, and then neither deleted nor replaced"
            ))),
            _ => Ok(()),
        }
    }
}
