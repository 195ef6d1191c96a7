//! What every controller needs, as controller-runtime's manager provides it.
//!
//! ```text
//! Manager ─┬─ leader Lease ─▶ a Term for each Controller: standing by, leading, stopping
//!          ├─ Gardener's heartbeat Lease, while it leads
//!          ├─ /healthz, /readyz and /metrics
//!          └─ SIGTERM and SIGINT: let the reconciles finish, then release the Lease
//! ```
//!
//! A replica that loses the Lease does not exit. Its controllers are cancelled, and start again as
//! a standby.

mod controller;
mod heartbeat;
mod http;
mod leadership;
mod lease;
mod metrics;
mod probes;
mod process_metrics;
mod retry;

pub(crate) use self::http::Address;
pub(crate) use controller::{Controller, Term};
pub(crate) use heartbeat::Heartbeat;
pub(crate) use leadership::{Error, Manager, Options, stop_signal};
pub(crate) use metrics::labelled;
pub(crate) use retry::Retry;
