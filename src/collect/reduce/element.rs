//! The types that a tensor can hold, and how the kernels get to see them.

use fearless_simd::{Level, dispatch};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use super::prefetch::Ahead;

/// The most values that a kernel takes at once: they stay in the first-level cache.
pub(super) const BLOCK: usize = 4096;

/// Keeps vectors from straddling cache lines.
#[repr(align(64))]
pub(super) struct Aligned<T>(pub T);

/// A type that tensors are made of: `f32`, `f64`, [`f16`](struct@f16) or [`bf16`].
///
/// It is sealed: only this crate implements it, and its methods are no part of the API.
pub trait Element: Sealed {}

pub trait Sealed: Copy + Into<f64> {
    #[doc(hidden)]
    fn values<'a>(parts: &'a [&'a [Self]]) -> Values<'a>;
}

/// A tensor in one or more parts.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    F32(&'a [&'a [f32]]),
    F64(&'a [&'a [f64]]),
    F16(&'a [&'a [f16]]),
    Bf16(&'a [&'a [bf16]]),
}

macro_rules! elements {
    ($($type:ty => $variant:ident),+) => {$(
        impl Element for $type {}

        impl Sealed for $type {
            fn values<'a>(parts: &'a [&'a [Self]]) -> Values<'a> {
                Values::$variant(parts)
            }
        }
    )+};
}

elements!(f32 => F32, f64 => F64, f16 => F16, bf16 => Bf16);

/// Up to [`BLOCK`] values, in a type that SIMD instructions take.
#[derive(Clone, Copy)]
pub(super) enum Block<'a> {
    Single(&'a [f32]),
    Double(&'a [f64]),
}

impl Values<'_> {
    pub(super) fn for_each_block(self, level: Level, mut visit: impl FnMut(Block<'_>, &mut Ahead)) {
        match self {
            Self::F32(parts) => blocks(parts).for_each(|it| visit(Block::Single(it), &mut Ahead::of(it))),
            Self::F64(parts) => blocks(parts).for_each(|it| visit(Block::Double(it), &mut Ahead::of(it))),
            Self::F16(parts) => widen(parts, <[f16]>::convert_to_f32_slice, &mut visit),
            Self::Bf16(parts) => {
                widen(parts, |narrow, wide| dispatch!(level, _simd => widen_bf16(narrow, wide)), &mut visit)
            }
        }
    }
}

impl Block<'_> {
    pub(super) fn for_each(self, visit: impl FnMut(f64)) {
        match self {
            Self::Single(values) => values.iter().copied().map(f64::from).for_each(visit),
            Self::Double(values) => values.iter().copied().for_each(visit),
        }
    }
}

fn blocks<'a, T>(parts: &[&'a [T]]) -> impl Iterator<Item = &'a [T]> {
    parts.iter().flat_map(|part| part.chunks(BLOCK))
}

fn widen<T>(
    parts: &[&[T]],
    convert: impl Fn(&[T], &mut [f32]),
    visit: &mut impl FnMut(Block<'_>, &mut Ahead),
) {
    let mut buffer = Aligned([0.0; BLOCK]);
    for narrow in blocks(parts) {
        let (wide, _) = buffer.0.split_at_mut(narrow.len());
        convert(narrow, wide);
        visit(Block::Single(wide), &mut Ahead::of(narrow));
    }
}

/// A bare shift: the conversion in `half` also quiets NaNs, which are only counted here.
#[inline(always)]
fn widen_bf16(narrow: &[bf16], wide: &mut [f32]) {
    for (wide, narrow) in wide.iter_mut().zip(narrow) {
        *wide = f32::from_bits(u32::from(narrow.to_bits()) << 16);
    }
}
