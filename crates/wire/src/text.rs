//! UTF-8 validation. The standard library checks short text, and both ends of long text, a byte at a time,
//! which costs more than reading the rest of a small message. So it is called seldom, and on long regions.

/// A length prefix below this value consists of ASCII bytes, so it can be validated along with its text.
pub const ASCII_LIMIT: usize = 128;

/// The length from which SIMD validation saves more time than it spends on copying the text's tail.
const LONG: usize = 384;

/// The text, or its bytes from the first invalid one on.
#[inline]
pub fn to_str(bytes: &[u8]) -> Result<&str, &[u8]> {
    if bytes.len() >= LONG
        && let Ok(text) = simdutf8::basic::from_utf8(bytes)
    {
        return Ok(text);
    }
    str::from_utf8(bytes).map_err(|error| bytes.get(error.valid_up_to()..).unwrap_or(bytes))
}

/// Like [`to_str`], and faster because it gives no text.
#[inline]
pub fn check(bytes: &[u8]) -> Result<(), &[u8]> {
    if is_ascii(bytes) { Ok(()) } else { to_str(bytes).map(drop) }
}

/// Tests eight bytes at a time. The last word overlaps the one before it, so no single bytes are left over.
#[inline]
pub fn is_ascii(bytes: &[u8]) -> bool {
    const HIGH_BITS: u64 = u64::from_ne_bytes([0x80; 8]);
    let Some(&last) = bytes.last_chunk() else { return bytes.is_ascii() };
    let words = bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word));
    words.fold(u64::from_ne_bytes(last), |all, word| all | word) & HIGH_BITS == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_byte_is_found_at_every_place() {
        for len in 0..80 {
            assert!(is_ascii(&vec![0x7F; len]));
            for (place, stray) in (0..len).flat_map(|place| [(place, 0x80), (place, 0xC3), (place, 0xFF)]) {
                let mut bytes = vec![b'a'; len];
                bytes[place] = stray;
                assert!(!is_ascii(&bytes));
                assert_eq!(check(&bytes), Err(&bytes[place..]));
            }
        }
    }
}
