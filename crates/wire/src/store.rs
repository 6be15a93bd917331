//! Writing values at fixed offsets of a block. Generated setters are `const fn`, so these are too. An offset that
//! is out of range writes nothing.

use super::value::Flag;

#[inline(always)]
pub const fn put<const N: usize>(block: &mut [u8], offset: usize, bytes: [u8; N]) {
    if let Some((_, rest)) = block.split_at_mut_checked(offset)
        && let Some(place) = rest.first_chunk_mut()
    {
        *place = bytes;
    }
}

/// Writes text as words. Copied as bytes, neighbouring arrays are put together on the stack and read back across
/// their seams, which stalls the processor. Long text is left to `memcpy`.
#[inline(always)]
pub const fn put_chars<const N: usize>(block: &mut [u8], offset: usize, chars: [u8; N]) {
    macro_rules! put_word {
        ($word:ty, $start:expr) => {
            if let Some((_, rest)) = chars.split_at_checked($start)
                && let Some(word) = rest.first_chunk()
            {
                put(block, offset + $start, <$word>::from_ne_bytes(*word).to_ne_bytes());
            }
        };
    }
    if N >= 80 {
        return put(block, offset, chars);
    }
    put_word!(u128, 0);
    put_word!(u128, 16);
    put_word!(u128, 32);
    put_word!(u128, 48);
    put_word!(u64, N & !15);
    put_word!(u32, N & !7);
    put_word!(u16, N & !3);
    put_word!(u8, N & !1);
}

/// Writes an array of numbers, each as the bytes that `$to_bytes` gives.
#[doc(hidden)]
#[macro_export]
macro_rules! __put_each {
    ($block:expr, $offset:literal, $to_bytes:path, $array:expr) => {{
        let array = $array;
        let mut rest = array.as_slice();
        let mut offset = $offset;
        while let [first, others @ ..] = rest {
            let bytes = $to_bytes(*first);
            $crate::__private::put($block, offset, bytes);
            offset += bytes.len();
            rest = others;
        }
    }};
}

/// Writes the bit that says whether a field is present.
#[inline(always)]
pub const fn put_flag(block: &mut [u8], (byte, mask): Flag, is_present: bool) {
    if let Some((_, [bits, ..])) = block.split_at_mut_checked(byte) {
        *bits = *bits & !mask | if is_present { mask } else { 0 };
    }
}

/// One spelling for every NaN, so that a value comes back from JSON with the same bytes.
#[inline(always)]
pub const fn canonical_f64(value: f64) -> f64 {
    if value.is_nan() { f64::NAN } else { value }
}

#[inline(always)]
pub const fn canonical_f32(value: f32) -> f32 {
    if value.is_nan() { f32::NAN } else { value }
}

/// `unwrap_or` without a branch, since the presence of a field often follows no pattern. It is no `const fn`.
#[inline(always)]
pub fn or_null<T: Copy>(value: Option<T>, null: T) -> T {
    core::hint::select_unpredictable(value.is_some(), value, Some(null)).unwrap_or(null)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_of_any_length_is_written_whole_and_alone() {
        fn check<const N: usize>() {
            let chars: [u8; N] = core::array::from_fn(|index| u8::try_from(index + 1).unwrap());
            let mut block = vec![0xEE; N + 5];
            put_chars(&mut block, 3, chars);
            assert_eq!(block, [&[0xEE; 3][..], &chars, &[0xEE; 2]].concat());
        }
        macro_rules! check {
            ($($len:literal)*) => { $(check::<$len>();)* };
        }
        check!(0 1 2 3 4 5 6 7 8 9 12 15 16 17 20 31 32 33 47 48 63 64 65 79 80 81 200);
    }
}
