//! The saved form of a layer monitor, laid out in `docs/profilers.md`. These bytes are stored for
//! good: a change needs a new version, and the old ones must still be read.

use super::{Calls, LayerMonitor};
use crate::EncodeError;
use crate::report::{LayerProfile, Signal};

const MAGIC: [u8; 4] = *b"SWLM";
const VERSION: u32 = 1;

/// The most calls that `restore` accepts. No run reaches it, and it leaves the counters room to grow.
const MAX_CALLS: u64 = 1 << 63;

/// Why [`LayerMonitor::restore`] refused its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RestoreError {
    /// The bytes are something else.
    #[error("not the saved state of a layer monitor")]
    Unrecognized,
    /// The format has this version, which a later release may be able to read.
    #[error("the layer monitor's state has version {0}, and this release reads only version {VERSION}")]
    UnsupportedVersion(u32),
    /// The bytes are cut short, altered or inconsistent.
    #[error("the layer monitor's state is damaged")]
    Damaged,
}

crate::io::into_io_error! { RestoreError => InvalidData, }

impl LayerMonitor {
    /// All that the monitor has measured, for a checkpoint. Every later release can restore it.
    ///
    /// ```
    /// use statwire::collect::LayerMonitor;
    ///
    /// let mut monitor = LayerMonitor::new("dense");
    /// monitor.forward(32, || ());
    /// let restored = LayerMonitor::restore(&monitor.save()?)?;
    /// assert_eq!(LayerMonitor::profile([&restored]), LayerMonitor::profile([&monitor]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The name is longer than 1 GiB.
    pub fn save(&self) -> Result<Vec<u8>, EncodeError> {
        let mut bytes = [MAGIC, VERSION.to_le_bytes()].concat();
        for calls in [&self.forward, &self.backward] {
            let entries = calls.per_item_ps.entries();
            let head = [calls.items, calls.total_ns, entries.len() as u64];
            let pairs = entries.into_iter().flat_map(<[u64; 2]>::from);
            bytes.extend(head.into_iter().chain(pairs).flat_map(u64::to_le_bytes));
        }
        // The name and the signals are saved as a message, since that format is already stable.
        let (worker_id, signals) = (self.name.clone(), self.signals.clone());
        bytes.extend(LayerProfile { worker_id, signals, ..LayerProfile::default() }.to_vec()?);
        bytes.extend(crc32c::crc32c(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// A monitor that goes on from where a [saved](Self::save) one stopped, on the system's clock.
    ///
    /// # Errors
    ///
    /// The bytes are not exactly a saved state, or come from a release with a newer format.
    pub fn restore(bytes: &[u8]) -> Result<Self, RestoreError> {
        let rest = bytes.strip_prefix(&MAGIC).ok_or(RestoreError::Unrecognized)?;
        let (version, rest) = rest.split_first_chunk().ok_or(RestoreError::Damaged)?;
        let version = u32::from_le_bytes(*version);
        if version != VERSION {
            return Err(RestoreError::UnsupportedVersion(version));
        }
        let (body, checksum) = rest.split_last_chunk().ok_or(RestoreError::Damaged)?;
        let (checked, _) = bytes.split_at(bytes.len() - checksum.len());
        if crc32c::crc32c(checked) != u32::from_le_bytes(*checksum) {
            return Err(RestoreError::Damaged);
        }
        read_monitor(body).ok_or(RestoreError::Damaged)
    }
}

fn read_monitor(mut bytes: &[u8]) -> Option<LayerMonitor> {
    let (forward, backward) = (read_calls(&mut bytes)?, read_calls(&mut bytes)?);
    let LayerProfile { worker_id: name, signals, .. } = LayerProfile::decode(bytes).ok()?;
    let sorted = signals.is_sorted_by(|left: &Signal, right| left.tensor < right.tensor);
    sorted.then(|| LayerMonitor { clock: Default::default(), name, forward, backward, signals })
}

fn read_calls(bytes: &mut &[u8]) -> Option<Calls> {
    let mut next = || {
        let (number, rest) = bytes.split_first_chunk()?;
        *bytes = rest;
        Some(u64::from_le_bytes(*number))
    };
    let mut calls = Calls { items: next()?, total_ns: next()?, ..Calls::new() };
    // Nothing is sized from this count: a false one only runs out of bytes.
    for _ in 0..next()? {
        let (value, times) = (next()?, next()?);
        if !(1..=MAX_CALLS - calls.per_item_ps.count()).contains(&times) {
            return None;
        }
        calls.per_item_ps.add(value, times);
    }
    let batches = calls.per_item_ps.count();
    (batches <= calls.items && (batches > 0 || calls.items == 0)).then_some(calls)
}
