//! The labels of an instance and its disks, in the few characters that Compute Engine takes.

use crate::api::{Labels, Pool};
use crate::delegate::Input;

const MAX_LENGTH: usize = 63;

/// Builds the labels. If two keys collide, the later in the alphabet wins; in Go either may.
pub(super) fn of_instance(input: &Input, pool: &Pool) -> Labels {
    // The CSI driver gives its disks the second one too.
    let own = [
        ("name", input.worker.name()),
        ("k8s-cluster-name", input.technical_id()),
    ];
    let given = pool.labels.iter().map(|(k, v)| (k.as_str(), v.as_str()));
    let all = own.into_iter().chain(given);
    all.map(|(name, value)| (key(name), plain(value).take(MAX_LENGTH).collect()))
        .filter(|(key, _)| !key.is_empty())
        .collect()
}

/// `3rd.example.com/Role` becomes `rd_example_com_role`.
pub(super) fn key(text: &str) -> String {
    let rest = plain(text).skip_while(|c| c.is_ascii_digit() || *c == '_');
    rest.take(MAX_LENGTH).collect()
}

fn plain(text: &str) -> impl Iterator<Item = char> {
    let allowed = |c: &char| matches!(c, 'a'..='z' | '0'..='9' | '-');
    text.chars()
        .map(move |c| c.to_lowercase().next().filter(allowed).unwrap_or('_'))
}
