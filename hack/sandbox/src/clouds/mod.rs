//! Stand-ins for the APIs of clouds, on loopback.

mod server;

pub use server::{Answer, Asked, Server};
