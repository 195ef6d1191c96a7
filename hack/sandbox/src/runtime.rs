//! The async runtime behind the blocking API, and ways to wait.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};

use crate::{Error, Result};

/// Generous, because tests share their machine with compilers.
pub(crate) const PATIENCE: Duration = Duration::from_mins(5);

pub(crate) fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    RUNTIME
        .get_or_init(|| {
            Builder::new_multi_thread()
                .worker_threads(2)
                .enable_all()
                .build()
        })
        .as_ref()
        .map_err(Error::invalid)
}

/// Unlike tokio's `block_on`, this may be called from a thread of another runtime.
pub(crate) fn block_on<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    futures::executor::block_on(runtime()?.spawn(work)).map_err(Error::invalid)?
}

/// Asks until there is an answer, or gives `None` once the time is up.
pub(crate) fn poll<T>(
    patience: Duration,
    mut ask: impl FnMut() -> Result<Option<T>>,
) -> Result<Option<T>> {
    let start = Instant::now();
    loop {
        let answer = ask()?;
        if answer.is_some() || start.elapsed() > patience {
            return Ok(answer);
        }
        std::thread::sleep(
            (start.elapsed() / 8).clamp(Duration::from_millis(2), Duration::from_millis(250)),
        );
    }
}

/// One failed test must not poison the sandbox for the others.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
