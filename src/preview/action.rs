//! The outcome of an edit, in one word.

use serde::Serialize;

use crate::plan::Effect;

/// What happens to a pool or to one of its zones, from the mildest to the gravest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Action {
    #[default]
    Unchanged,
    /// Objects change, and the machines stay.
    Updated,
    Scaled,
    Created,
    Deleted,
    UpdatedInPlace,
    Rolled,
    /// The controller or Gardener will not carry the edit out.
    Refused,
    /// The pool has an error.
    Invalid,
}

impl Action {
    pub(crate) fn changes_machines(self) -> bool {
        matches!(self, Self::UpdatedInPlace | Self::Rolled)
    }

    /// Whether `--fail-on roll` matches. A refused edit is never harmless.
    pub(super) fn disrupts(self) -> bool {
        self.changes_machines() || matches!(self, Self::Deleted | Self::Refused)
    }
}

impl From<Effect> for Action {
    fn from(effect: Effect) -> Self {
        match effect {
            Effect::Unchanged => Self::Unchanged,
            Effect::Updated => Self::Updated,
            Effect::Scaled => Self::Scaled,
            Effect::Created => Self::Created,
            Effect::InPlace => Self::UpdatedInPlace,
            Effect::Rolled => Self::Rolled,
        }
    }
}
