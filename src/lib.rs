//! A Gardener Worker extension.
