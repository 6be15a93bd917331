//! Facts about this process and its machine.

use std::time::{SystemTime, UNIX_EPOCH};

use sysinfo::System;

use crate::report::{Hardware, Software};

pub fn software() -> Software {
    Software {
        arch: std::env::consts::ARCH.into(),
        os: std::env::consts::OS.into(),
        runtime_name: "statwire".into(),
        runtime_version: env!("CARGO_PKG_VERSION").into(),
        host: host_name(),
        ..Software::default()
    }
}

pub fn hardware() -> Hardware {
    let processors =
        std::thread::available_parallelism().map_or(0, |count| count.get().try_into().unwrap_or(u16::MAX));
    Hardware {
        processors,
        heap_max: memory_limit().try_into().unwrap_or(i64::MAX),
        uid: host_name(),
        ..Hardware::default()
    }
}

pub fn unix_time_ms() -> i64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, |time| time.as_millis().try_into().unwrap_or(i64::MAX))
}

pub fn random_uuid() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// 53 random bits, so that the id survives JSON tools that read every number as a double.
pub fn random_id() -> u64 {
    uuid::Uuid::new_v4().as_u64_pair().1 & ((1 << 53) - 1)
}

/// The session that the environment sets.
pub fn session() -> Option<String> {
    std::env::var("STATWIRE_SESSION").ok().filter(|session| !session.is_empty())
}

/// This process's rank under torchrun, MPI or Slurm. The innermost launcher comes first.
pub fn rank() -> Option<u64> {
    let names = ["RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"];
    names.into_iter().find_map(|name| std::env::var(name).ok()?.parse().ok())
}

fn host_name() -> String {
    System::host_name().unwrap_or_default()
}

/// The machine's memory, or the container's if that is less.
fn memory_limit() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    let total = system.total_memory();
    // Asking for the limits panics without a total.
    (total > 0)
        .then(|| system.cgroup_limits())
        .flatten()
        .map_or(total, |limits| limits.total_memory.min(total))
}

/// The resident memory in bytes. This reads `/proc` itself because the libraries allocate, which a step must
/// not.
#[cfg(target_os = "linux")]
pub fn resident_memory() -> Option<i64> {
    // The file is seven numbers, of which the second counts the resident pages.
    let mut buffer = [0; 7 * 21];
    let len = std::io::Read::read(&mut std::fs::File::open("/proc/self/statm").ok()?, &mut buffer).ok()?;
    let pages: i64 = str::from_utf8(buffer.get(..len)?).ok()?.split(' ').nth(1)?.parse().ok()?;
    pages.checked_mul(page_size::get().try_into().ok()?)
}

#[cfg(not(target_os = "linux"))]
pub fn resident_memory() -> Option<i64> {
    memory_stats::memory_stats()?.physical_mem.try_into().ok()
}
