//! A server with a state, whose answers a test can change.

use std::sync::{Arc, Mutex, MutexGuard};

use super::{Answer, Asked, Server};
use crate::Result;
use crate::runtime::lock;

type Filter<S> = Box<dyn FnMut(&mut S, &Asked) -> Answer + Send>;

/// Stops when dropped.
pub struct Cloud<S> {
    /// Its address, certificate and requests.
    pub server: Server,
    state: Arc<Mutex<S>>,
    filter: Arc<Mutex<Filter<S>>>,
}

impl<S: Send + 'static> Cloud<S> {
    pub(super) fn listen(tls: bool, state: S, usual: fn(&mut S, &Asked) -> Answer) -> Result<Self> {
        let state = Arc::new(Mutex::new(state));
        let filter = Arc::new(Mutex::new(Box::new(usual) as Filter<S>));
        let shared = (Arc::clone(&filter), Arc::clone(&state));
        let answer = move |asked: &Asked| lock(&shared.0)(&mut lock(&shared.1), asked);
        let start = if tls {
            Server::start_tls
        } else {
            Server::start
        };
        Ok(Self {
            server: start(answer)?,
            state,
            filter,
        })
    }

    /// No request is answered while this is held.
    pub fn state(&self) -> MutexGuard<'_, S> {
        lock(&self.state)
    }

    /// Hands every later request to `filter`, which may pass it on to the state's `answer`.
    pub fn intercept(&self, filter: impl FnMut(&mut S, &Asked) -> Answer + Send + 'static) {
        *lock(&self.filter) = Box::new(filter);
    }

    /// How many requests with that method have had `part` in their path.
    pub fn count(&self, method: &str, part: &str) -> usize {
        let requests = self.server.requests().into_iter();
        requests
            .filter(|asked| asked.method == method && asked.path.contains(part))
            .count()
    }
}
