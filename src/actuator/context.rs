//! What one pass reads. Nothing of it is kept for the next.

use super::charts::ChartValues;
use super::error::Error;
use crate::api::{Cluster, Worker};
use crate::delegate::{DelegateFactory, Input};
use crate::machines::Observed;
use crate::plan::Desired;

/// A Worker and its Cluster. Either may be an error: a broken Worker must still get a status, and
/// can still be deleted.
pub(super) struct WorkerAndCluster {
    pub(super) namespace: String,
    pub(super) worker: Result<Worker, Error>,
    pub(super) cluster: Result<Cluster, Error>,
    /// The Worker that the namespace's machines belong to, if it is another.
    pub(super) other_worker: Option<String>,
}

/// What a reconcile has read, and what the delegate has made of it.
pub(super) struct ReconcileContext<'a> {
    pub(super) factory: &'a dyn DelegateFactory,
    pub(super) input: Input,
    pub(super) desired: Desired,
    pub(super) chart_values: ChartValues,
    pub(super) observed: Observed,
    /// We deploy MCM in this namespace, and not gardenlet.
    pub(super) owns_mcm: bool,
}
