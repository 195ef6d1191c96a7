//! Collecting what is wrong with a pool's `providerConfig`.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::{Error, no_effect, one_of};

/// Findings about fields of a `providerConfig`. Each method takes a path below that.
#[derive(Debug, Default)]
pub struct ConfigFindings(pub Vec<Error>);

impl ConfigFindings {
    /// Adds a finding.
    pub fn add(&mut self, field: impl Display, problem: impl Display, cure: impl Display) {
        self.0.push(Error::field(path(field), problem).cure(cure));
    }

    /// Adds a finding if the `value` is set, but not `allowed`.
    pub fn one_of(&mut self, field: impl Display, value: Option<&str>, allowed: &[&str]) {
        self.0.extend(one_of(path(field), value, allowed).err());
    }

    /// Adds a finding if the `value` is set, but not in the `range`.
    pub fn within(&mut self, field: impl Display, value: Option<i32>, range: RangeInclusive<i32>) {
        if let Some(value) = value.filter(|value| !range.contains(value)) {
            let cure = match range.into_inner() {
                (least, i32::MAX) => format!("write {least} or more"),
                (least, most) => format!("write a number from {least} to {most}"),
            };
            self.add(field, format!("{value} is out of range"), cure);
        }
    }

    /// Adds the warning that the `field` has [no effect](no_effect).
    pub fn no_effect(&mut self, field: impl Display, why: impl Display) {
        self.0.push(no_effect(path(field), why));
    }

    /// Returns one error with all findings, if there are any.
    pub fn into_result(self) -> Result<(), Error> {
        Error::merge(self.0).map_or(Ok(()), Err)
    }
}

fn path(field: impl Display) -> String {
    format!("providerConfig.{field}")
}
