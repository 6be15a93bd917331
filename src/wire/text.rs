//! Validating text. The standard library takes short text, and the end of any, a byte at a time,
//! which costs more than the rest of a small message.

/// The text, or its bytes from the first invalid one on.
#[inline(always)]
pub fn to_str(bytes: &[u8]) -> Result<&str, &[u8]> {
    smoothutf8::from_utf8(bytes).ok_or_else(|| from_first_invalid(bytes))
}

#[cold]
#[inline(never)]
fn from_first_invalid(bytes: &[u8]) -> &[u8] {
    str::from_utf8(bytes).err().and_then(|error| bytes.get(error.valid_up_to()..)).unwrap_or(bytes)
}

#[inline(always)]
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
                assert_eq!(to_str(&bytes), Err(&bytes[place..]));
            }
        }
    }

    #[test]
    fn validation_agrees_with_the_standard_library() {
        // The bytes at which the rules for a sequence change.
        let edges =
            [0, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC1, 0xC2, 0xDF, 0xE0, 0xED, 0xF0, 0xF4, 0xF5];
        for number in 0..1 << 16 {
            let sequence = [0, 4, 8, 12].map(|shift| edges[(number >> shift) & 15]);
            for padding in [0, 6, 14] {
                let bytes = [&[b'a'; 14][..padding], &sequence].concat();
                assert_eq!(to_str(&bytes).ok(), str::from_utf8(&bytes).ok());
            }
        }
    }
}
