//! What the benchmarks share. Each uses a part of it.
#![allow(dead_code)]

pub mod checksum;
pub mod race;
#[cfg(feature = "collect")]
pub mod steps;
pub mod workloads;
