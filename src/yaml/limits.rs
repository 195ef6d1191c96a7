//! Limits on one input, so that a bad file cannot exhaust the process.

/// The size of the largest input, in bytes.
pub(crate) const MAX_BYTES: usize = 64 << 20;
/// How deep lists and maps may nest.
pub(crate) const MAX_DEPTH: usize = 128;
/// How many keys and values one input may spell out.
pub(super) const MAX_NODES: usize = 4_000_000;
/// How many of those may be maps. Even a small one takes most of a kilobyte.
pub(super) const MAX_MAPS: usize = 1_000_000;
/// How many bytes of memory the aliases of one input may expand to.
pub(super) const MAX_ALIAS_BYTES: usize = 32 << 20;
