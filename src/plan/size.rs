//! Limits on what one Worker may expand to, so that no shoot can take the memory of all.
//!
//! A Worker is small, but each zone gets a copy of its pool, and a provider may copy the pool's
//! labels to each disk. Sizes are those of the debug text, which is a little longer than JSON.

use std::cell::Cell;
use std::fmt::{self, Debug, Write};

use crate::api::{MachineClass, Pool, Secret};
use crate::delegate::Error;

const POOL_MIB: usize = 8;
const WORKER_MIB: usize = 32;
const USER_DATA_MIB: usize = 128;

/// What the pools of one Worker have taken so far, whether or not they turned out valid.
#[derive(Default)]
pub(super) struct Allowance {
    objects: Cell<usize>,
    user_data: Cell<usize>,
}

impl Allowance {
    /// Ask before the provider sees the pool.
    pub(super) fn take_pool(&self, pool: &Pool) -> Result<(), Error> {
        let bytes = of_pool(pool)?;
        take(&self.objects, bytes, WORKER_MIB, "objects")
    }

    pub(super) fn take_zone(&self, class: &MachineClass, secret: &Secret) -> Result<(), Error> {
        let data = secret.data.values().map(|value| value.expose().len());
        take(
            &self.objects,
            size(&class.provider_spec),
            WORKER_MIB,
            "objects",
        )?;
        take(&self.user_data, data.sum(), USER_DATA_MIB, "Secrets")
    }

    pub(super) fn is_used_up(&self) -> bool {
        self.objects.get() > WORKER_MIB << 20 || self.user_data.get() > USER_DATA_MIB << 20
    }
}

/// The size of a pool's copies, unless that is past the limit.
pub(crate) fn of_pool(pool: &Pool) -> Result<usize, Error> {
    let (zones, disks) = (pool.zones.len().max(1), pool.data_volumes.len() + 1);
    let bytes = size(pool).saturating_mul(zones);
    if bytes.saturating_mul(disks) <= POOL_MIB << 20 {
        return Ok(bytes);
    }
    let problem =
        format!("its copies for all zones and disks are past the limit of {POOL_MIB} MiB");
    Err(Error::new(problem).cure("list fewer of those, or shorten its labels and providerConfig"))
}

fn take(used: &Cell<usize>, bytes: usize, limit: usize, what: &str) -> Result<(), Error> {
    used.set(used.get().saturating_add(bytes));
    if used.get() <= limit << 20 {
        return Ok(());
    }
    let problem = format!("up to this pool, the Worker's {what} are past the limit of {limit} MiB");
    Err(Error::new(problem).cure("have fewer pools or zones, or make them smaller"))
}

fn size(value: &impl Debug) -> usize {
    struct Counter(usize);
    impl Write for Counter {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0 += text.len();
            Ok(())
        }
    }
    let mut counter = Counter(0);
    write!(counter, "{value:?}").map_or(usize::MAX, |()| counter.0)
}
