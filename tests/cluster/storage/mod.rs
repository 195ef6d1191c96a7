//! StorageClusters, with a second API server as the shoot.

mod crashes;
mod guard;
mod lifecycle;
mod real_ganesha;
mod rig;
