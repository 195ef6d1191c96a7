//! Stand-ins for the APIs of clouds, on loopback.

pub mod aws;
pub mod azure;
mod cloud;
pub mod openstack;
mod server;

pub use cloud::Cloud;
pub use server::{Answer, Asked, Server};
