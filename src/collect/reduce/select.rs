//! Exact order statistics in constant memory: the wanted values are found a byte at a time, in one
//! pass over the tensor for each byte.

use super::element::{Block, Values};

/// The finite values at these zero-based indexes, were they sorted. Each must be below their count.
pub(super) fn select<const N: usize>(values: Values<'_>, indexes: [u64; N]) -> [f64; N] {
    let double = matches!(values, Values::F64(_));
    let mut searches = indexes.map(|index| Search { prefix: 0, index, counts: [0; 256] });
    for shift in (0..if double { 64 } else { 32 }).step_by(8).rev() {
        let mut count = |key: u64| searches.iter_mut().for_each(|search| search.count(key >> shift));
        values.for_each_block(fearless_simd::Level::new(), |block, _| match block {
            Block::Single(block) => {
                let finite = block.iter().filter(|value| value.is_finite());
                finite.for_each(|value| count(to_key(value.to_bits().into(), 32)));
            }
            Block::Double(block) => {
                let finite = block.iter().filter(|value| value.is_finite());
                finite.for_each(|value| count(to_key(value.to_bits(), 64)));
            }
        });
        searches.iter_mut().for_each(Search::narrow);
    }
    searches.map(|Search { prefix: key, .. }| {
        if double { f64::from_bits(to_bits(key, 64)) } else { f32::from_bits(to_bits(key, 32) as u32).into() }
    })
}

struct Search {
    /// The leading bytes of the wanted key.
    prefix: u64,
    /// The wanted key's index among the keys with that prefix.
    index: u64,
    /// How many keys with that prefix have each value of the next byte.
    counts: [u64; 256],
}

impl Search {
    #[inline]
    fn count(&mut self, leading: u64) {
        if let Some(count) = self.counts.get_mut(usize::from(leading as u8)) {
            *count += u64::from(leading >> 8 == self.prefix);
        }
    }

    fn narrow(&mut self) {
        for (byte, &count) in (0..).zip(&self.counts) {
            if self.index < count {
                self.prefix = self.prefix << 8 | byte;
                break;
            }
            self.index -= count;
        }
        self.counts.fill(0);
    }
}

/// Turns the bits of a float into an integer that sorts as the float does.
#[inline]
fn to_key(bits: u64, width: u32) -> u64 {
    let sign = 1 << (width - 1);
    bits ^ sign ^ if bits & sign == 0 { 0 } else { sign - 1 }
}

fn to_bits(key: u64, width: u32) -> u64 {
    let sign = 1 << (width - 1);
    key ^ sign ^ if key & sign == 0 { sign - 1 } else { 0 }
}
