//! Facts about this process and its machine.

use std::hash::{BuildHasher, RandomState};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::report::{Hardware, Software};

pub fn software() -> Software {
    Software {
        arch: std::env::consts::ARCH.into(),
        os: std::env::consts::OS.into(),
        runtime_name: "statwire".into(),
        runtime_version: env!("CARGO_PKG_VERSION").into(),
        host: system::host_name(),
        runtime_uid: random_uuid(),
        ..Software::default()
    }
}

pub fn hardware() -> Hardware {
    let processors =
        std::thread::available_parallelism().map_or(0, |count| count.get().try_into().unwrap_or(u16::MAX));
    Hardware {
        processors,
        heap_max: system::total_memory().unwrap_or(0),
        uid: system::host_name(),
        ..Hardware::default()
    }
}

pub use system::resident_memory;

pub fn unix_time_ms() -> i64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, |time| time.as_millis().try_into().unwrap_or(i64::MAX))
}

/// A version 4 UUID. The standard library seeds its hashers from the system's randomness.
pub fn random_uuid() -> String {
    let [a, b] = [0, 1].map(|half| RandomState::new().hash_one((half, std::process::id())));
    let variant = 0x8000 | b >> 50;
    format!(
        "{:08x}-{:04x}-4{:03x}-{variant:04x}-{:012x}",
        a >> 32,
        a >> 16 & 0xFFFF,
        a & 0xFFF,
        b & 0xFFFF_FFFF_FFFF
    )
}

#[cfg(target_os = "linux")]
mod system {
    use std::io::Read;

    pub fn host_name() -> String {
        std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim().into()
    }

    pub fn total_memory() -> Option<i64> {
        bytes_in("/proc/meminfo", b"MemTotal:")
    }

    pub fn resident_memory() -> Option<i64> {
        bytes_in("/proc/self/status", b"VmRSS:")
    }

    /// The figure of a line such as `VmRSS:   1234 kB`, read without allocating.
    fn bytes_in(path: &str, label: &[u8]) -> Option<i64> {
        let mut buffer = [0; 4096];
        let len = std::fs::File::open(path).ok()?.read(&mut buffer).ok()?;
        let line =
            buffer.get(..len)?.split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(label))?;
        str::from_utf8(line).ok()?.strip_suffix("kB")?.trim().parse::<i64>().ok()?.checked_mul(1024)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn host_name() -> String {
        gethostname::gethostname().to_string_lossy().into_owned()
    }

    pub fn total_memory() -> Option<i64> {
        None
    }

    pub fn resident_memory() -> Option<i64> {
        memory_stats::memory_stats()?.physical_mem.try_into().ok()
    }
}
