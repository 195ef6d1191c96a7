//! A seed cluster on loopback.
