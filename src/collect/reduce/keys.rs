//! Counting keys of one byte each, eight keys at a time.
//!
//! A table turns each key into one bit of a byte. Carry-save adders then sum many vectors of such bytes bit by bit,
//! so that few vectors are left whose bits have to be counted.

use fearless_simd::prelude::*;

use super::prefetch::Ahead;

/// The number of bytes in the widest SIMD vector.
pub(super) const WIDEST: usize = 64;
/// How many keys one pass counts.
pub(super) const WINDOW: usize = 8;

/// How often each key from `first` on occurs in `keys`, which holds whole vectors.
#[inline(always)]
pub(super) fn count<S: Simd>(simd: S, keys: &[u8], first: u8, ahead: &mut Ahead) -> [u64; WINDOW] {
    let mut counts = [0; WINDOW];
    let [mut ones, mut twos, mut fours, mut eights] = [S::u8s::splat(simd, 0); 4];
    let runs = keys.chunks_exact(16 * S::u8s::LEN);
    for rest in runs.remainder().chunks_exact(S::u8s::LEN) {
        count_bits::<S>(bits(simd, rest, first), 1, &mut counts);
    }
    for run in runs {
        let (front, back) = run.split_at(run.len() / 2);
        let front = add_eight(simd, front, first, [&mut ones, &mut twos, &mut fours], ahead);
        let back = add_eight(simd, back, first, [&mut ones, &mut twos, &mut fours], ahead);
        count_bits::<S>(add::<S>(&mut eights, front, back), 16, &mut counts);
    }
    if keys.len() >= 16 * S::u8s::LEN {
        for (sums, weight) in [(ones, 1), (twos, 2), (fours, 4), (eights, 8)] {
            count_bits::<S>(sums, weight, &mut counts);
        }
    }
    counts
}

/// Adds eight vectors of keys, and gives the carry.
#[inline(always)]
fn add_eight<S: Simd>(
    simd: S,
    keys: &[u8],
    first: u8,
    [ones, twos, fours]: [&mut S::u8s; 3],
    ahead: &mut Ahead,
) -> S::u8s {
    let mut carries = [*ones; 4];
    for (carry, pair) in carries.iter_mut().zip(keys.chunks_exact(2 * S::u8s::LEN)) {
        let (front, back) = pair.split_at(S::u8s::LEN);
        *carry = add::<S>(ones, bits(simd, front, first), bits(simd, back, first));
    }
    ahead.advance(simd, 4 * S::u8s::LEN);
    let [a, b, c, d] = carries;
    let front = add::<S>(twos, a, b);
    let back = add::<S>(twos, c, d);
    add::<S>(fours, front, back)
}

/// A full adder for each bit. It gives the carry.
#[inline(always)]
fn add<S: Simd>(sum: &mut S::u8s, a: S::u8s, b: S::u8s) -> S::u8s {
    let odd = a ^ b;
    let carry = (a & b) | (odd & *sum);
    *sum ^= odd;
    carry
}

#[inline(always)]
fn bits<S: Simd>(simd: S, keys: &[u8], first: u8) -> S::u8s {
    const TABLE: [[u8; 16]; WIDEST / 16] =
        [[1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0]; WIDEST / 16];
    let table = S::u8s::from_slice(simd, TABLE.as_flattened().split_at(S::u8s::LEN).0);
    table.swizzle_dyn_within_blocks((S::u8s::from_slice(simd, keys) - first).min(WINDOW as u8))
}

#[inline(always)]
fn count_bits<S: Simd>(bytes: S::u8s, weight: u64, counts: &mut [u64; WINDOW]) {
    for (bit, count) in counts.iter_mut().enumerate() {
        let mask = 1 << bit;
        *count += weight * u64::from((bytes & mask).simd_eq(mask).to_bitmask().count_ones());
    }
}
