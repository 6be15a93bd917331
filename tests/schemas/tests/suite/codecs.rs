//! The checks that hold for any message.

use statwire::EncodeError;
use statwire::wire::SliceSink;

pub use crate::codec::*;

/// The bytes that an encoder writes into a buffer full of `0xAA`.
pub fn encoded(encode: impl FnOnce(SliceSink<'_>) -> Result<usize, EncodeError>) -> Vec<u8> {
    let mut buffer = vec![0xAA; 1 << 16];
    let len = encode(SliceSink::new(&mut buffer)).unwrap();
    buffer.truncate(len);
    buffer
}

/// Bytes from hexadecimal digits, with any spacing.
pub fn hex(text: &str) -> Vec<u8> {
    let digits: String = text.split_whitespace().collect();
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

impl Codec {
    /// The JSON of the message's `fields`.
    pub fn fields(&self, message: &[u8]) -> String {
        let json = (self.read)(message).unwrap().json.unwrap();
        json.split_once(r#""fields":"#).unwrap().1.strip_suffix('}').unwrap().to_owned()
    }

    /// For a message of the schema's own version.
    pub fn check(&self, message: &[u8]) {
        self.check_copy(message);
        self.check_prefixes(message);
        self.check_changes(message);
    }

    pub fn check_copy(&self, message: &[u8]) {
        let needed = message.len();
        let mut buffer = vec![0xAA; needed];
        assert_eq!((self.copy)(message, SliceSink::new(&mut buffer)), (Ok(needed), needed));
        assert_eq!(buffer, message);
        let json = (self.owned_json)(message);
        assert_eq!(json, (self.read)(message).unwrap().json.unwrap());
        assert_eq!((self.owned_json)(&(self.from_json)(&json).unwrap()), json);

        let error = (self.copy)(message, SliceSink::new(&mut buffer[1..])).0.unwrap_err();
        assert_eq!(
            error.kind(),
            statwire::wire::EncodeErrorKind::BufferTooSmall { needed, available: needed - 1 }
        );
    }

    pub fn check_prefixes(&self, message: &[u8]) {
        for len in 0..(self.read)(message).unwrap().len {
            let error = (self.read)(&message[..len]).err().expect("a prefix is no message");
            assert_eq!(error.kind(), statwire::wire::DecodeErrorKind::Truncated);
            assert!(error.offset() <= len, "{error}");
            assert!((len + 1..=message.len()).contains(&error.needed().unwrap()), "{error}");
            self.check_agreement(&message[..len]);
        }
    }

    /// `read` goes through every accessor twice, for `Debug` and for JSON.
    pub fn check_changes(&self, message: &[u8]) {
        for (at, &byte) in message.iter().enumerate() {
            for new in [0, 0x7F, 0xFF, byte ^ 0x80, byte.wrapping_add(1), byte.wrapping_sub(1)] {
                let mut changed = message.to_vec();
                changed[at] = new;
                self.check_agreement(&changed);
                match (self.read)(&changed) {
                    Ok(reading) => assert!(reading.len <= message.len()),
                    Err(error) => assert!(error.offset() <= message.len() && !error.element().is_empty()),
                }
            }
        }
    }
}
