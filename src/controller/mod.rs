//! The controllers' watches and retries. Both run on one [`Manager`](crate::manager::Manager).

pub(crate) mod storage;
pub(crate) mod worker;
