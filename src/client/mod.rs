//! The only code that talks to the API server.
//!
//! [`Client`] has the verbs, addressed by [`Kind`](crate::api::Kind); `transport` sends each
//! request when `throttle` lets it, and with a deadline. On top of them, `observe` reads what a
//! pass needs, `write` carries out a plan, `watch` follows changes, and `discovery` knows the kinds
//! that charts may render. Nothing here is a cache of objects.

pub(crate) mod coalescing;
mod connect;
mod controllers;
mod counters;
mod discovery;
pub(crate) mod drift;
mod error;
mod fence;
mod observe;
mod profiles;
mod proxy;
mod shoot;
mod stack;
pub(crate) mod storage;
mod throttle;
mod transport;
mod verbs;
mod watch;
mod watched;
mod write;

pub(crate) use connect::{Client, Connection};
pub(crate) use controllers::GoController;
pub(crate) use counters::Counters;
pub(crate) use discovery::Discovery;
pub(crate) use error::Error;
pub(crate) use fence::Fence;
pub(crate) use shoot::Endpoint;
pub(crate) use throttle::Rate;
pub(crate) use verbs::Stored;
pub(crate) use watch::{Key, Metadata, Update, watcher_config};
pub(crate) use watched::Watchable;
