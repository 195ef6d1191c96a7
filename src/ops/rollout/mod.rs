//! What `rollout` finds out and does. The controller decides; these only read and ask.

pub(crate) mod pause;
pub(crate) mod status;
