//! What the dispatcher and the tasks share, for one term as leader.

use std::sync::Arc;

use super::cache::Cache;
use super::metrics::Metrics;
use super::slots::Slots;
use crate::actuator::Actuator;
use crate::manager::Term;

#[derive(Clone)]
pub(crate) struct Options {
    pub(crate) max_concurrent: u32,
    /// Run for every Worker at the start, and for every change of a spec.
    pub(crate) ignore_operation_annotation: bool,
}

pub(super) struct Context {
    pub(super) actuator: Arc<Actuator>,
    pub(super) options: Options,
    pub(super) term: Term,
    pub(super) metrics: Arc<Metrics>,
    pub(super) cache: Arc<Cache>,
    pub(super) slots: Slots,
}
