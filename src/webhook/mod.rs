//! A validating admission webhook for a garden cluster that only warns.
//!
//! ```text
//! gardener-apiserver ─▶ server ─▶ review ─▶ preview's outline ─▶ warnings ─▶ kubectl
//!                         └─ certificate
//! ```
//!
//! A request holds the Shoot before and after an edit, both with all of the garden's defaults. So
//! the webhook needs no client, no rights and no state.

mod certificate;
mod review;
mod server;
mod warnings;

pub(crate) use server::{Error, Options, serve};
