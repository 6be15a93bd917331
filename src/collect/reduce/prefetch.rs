//! Fetching the next block from memory while this one is counted in the cache.

use fearless_simd::Simd;

const CACHE_LINE: usize = 64;

/// What follows a block in memory. Each loop over the block asks for a share, so that memory is busy all the time.
/// The address is only a hint and is never read, so it may lie beyond the tensor.
pub(super) struct Ahead(*const u8);

impl Ahead {
    pub fn of<T>(block: &[T]) -> Self {
        Self(block.as_ptr_range().end.cast())
    }

    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, simd: S, len: usize) {
        for offset in (0..len).step_by(CACHE_LINE) {
            prefetch(simd, self.0.wrapping_add(offset));
        }
        self.0 = self.0.wrapping_add(len);
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn prefetch<S: Simd>(simd: S, byte: *const u8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

    fearless_simd::kernel!(
        #[inline(always)]
        fn hint(avx: Avx512, byte: *const u8) {
            _mm_prefetch::<_MM_HINT_T0>(byte.cast());
        }
    );
    // With narrower vectors the processor's own prefetching keeps up, and hints only cost time.
    if let Some(avx) = simd.level().as_avx512() {
        hint(avx, byte);
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch<S: Simd>(_: S, _: *const u8) {}
