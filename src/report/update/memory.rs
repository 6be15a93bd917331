//! The memory figures of an update, which its schema spells as a list of kinds and values.

use zerocopy::{FromBytes, IntoBytes};

use super::Memory;
use crate::messages::dl4j::types::MemoryType;
use crate::messages::dl4j::update::memory_use::{Block, MIN_LEN, SPEC};
use crate::wire::__private::{Fault, cold};
use crate::wire::{DecodeErrorKind, Fixed, FixedEncoder, Sink};

const HOST: [MemoryType; 4] =
    [MemoryType::JVM_CURRENT, MemoryType::JVM_MAX, MemoryType::OFF_HEAP_CURRENT, MemoryType::OFF_HEAP_MAX];

#[inline]
pub fn encoded_len(memory: &Memory) -> usize {
    (HOST.len() + memory.device_current.len() + memory.device_max.len()) * MIN_LEN
}

#[inline(always)]
pub fn write<S: Sink>(group: &mut FixedEncoder<'_, S, Block>, memory: Option<&Memory>) {
    let Some(memory) = memory else { return };
    let entry = |kind, bytes| Block::new().with_memory_type(kind).with_memory_bytes(bytes);
    group.extend_from_slice(&[
        entry(MemoryType::JVM_CURRENT, memory.heap_current),
        entry(MemoryType::JVM_MAX, memory.heap_max),
        entry(MemoryType::OFF_HEAP_CURRENT, memory.off_heap_current),
        entry(MemoryType::OFF_HEAP_MAX, memory.off_heap_max),
    ]);
    for &bytes in &memory.device_current {
        group.push(entry(MemoryType::DEVICE_CURRENT, bytes));
    }
    for &bytes in &memory.device_max {
        group.push(entry(MemoryType::DEVICE_MAX, bytes));
    }
}

/// Refuses a host figure that is given twice.
#[inline]
pub fn check(entries: Fixed<'_, Block>) -> Result<(), Fault> {
    let is_device = |entry: &Block| entry.memory_type() >= MemoryType::DEVICE_CURRENT;
    if host_first(entries).is_some() && entries.iter().skip(HOST.len()).all(is_device) {
        return Ok(());
    }
    let mut seen = 0u8;
    for entry in entries.iter().filter(|entry| !is_device(entry)) {
        let bit = 1 << entry.memory_type().0;
        if seen & bit != 0 {
            return Err(Fault::at(entry.as_bytes(), &SPEC.element, DecodeErrorKind::Repeated));
        }
        seen |= bit;
    }
    Ok(())
}

#[inline]
pub fn read(entries: Fixed<'_, Block>) -> Option<Memory<Figures<'_>>> {
    if entries.is_empty() {
        return None;
    }
    let figures = |rest, kind: MemoryType| Figures { rest, stride: entries.stride(), kind: kind.0.into() };
    let ([heap_current, heap_max, off_heap_current, off_heap_max], devices) = match host_first(entries) {
        Some((host, rest)) => (host.map(|entry| entry.memory_bytes()), rest),
        None => {
            cold();
            (HOST.map(|kind| figures(entries.raw_bytes(), kind).next().unwrap_or(0)), entries.raw_bytes())
        }
    };
    let device_current = figures(devices, MemoryType::DEVICE_CURRENT);
    let device_max = figures(devices, MemoryType::DEVICE_MAX);
    Some(Memory { heap_current, heap_max, off_heap_current, off_heap_max, device_current, device_max })
}

/// The host's entries and the rest, if they come in the order that every known writer keeps.
#[inline]
fn host_first(entries: Fixed<'_, Block>) -> Option<(&[Block; 4], &[u8])> {
    let (host, rest) = <[Block; 4]>::ref_from_prefix(entries.as_bytes()?).ok()?;
    for (entry, kind) in host.iter().zip(HOST) {
        if entry.memory_type() != kind {
            cold();
            return None;
        }
    }
    Some((host, rest))
}

/// Iterates over the values of one `MemoryType`. `kind` is a `usize` and not a byte, since moving a struct
/// with padding stalls the processor.
#[derive(Clone)]
pub struct Figures<'a> {
    rest: &'a [u8],
    stride: usize,
    kind: usize,
}

impl Iterator for Figures<'_> {
    type Item = i64;

    #[inline]
    fn next(&mut self) -> Option<i64> {
        loop {
            let (entry, _) = <Block>::ref_from_prefix(self.rest).ok()?;
            self.rest = self.rest.get(self.stride..)?;
            if usize::from(entry.memory_type().0) == self.kind {
                return Some(entry.memory_bytes());
            }
        }
    }
}
