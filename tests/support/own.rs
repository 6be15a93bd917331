//! A message of a user's own schema.

use statwire::io::Frame;
use statwire::wire::Sink;
use statwire::{Encode, EncodeError, StatsReport};

pub struct Own {
    pub bytes: Vec<u8>,
    /// What `encoded_len` says, rightly or not.
    pub claimed_len: usize,
}

impl Own {
    /// No known schema has the id 0x6363.
    pub fn new(len: usize) -> Self {
        Self { bytes: vec![0x63; len], claimed_len: len }
    }

    pub fn claiming(self, claimed_len: usize) -> Self {
        Self { claimed_len, ..self }
    }
}

impl Encode for Own {
    fn encoded_len(&self) -> usize {
        self.claimed_len
    }

    fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
        let valid = StatsReport::default().to_vec()?;
        let mut frame = Frame::parse(&valid).unwrap();
        frame.bytes = &self.bytes;
        frame.encode_to(sink)
    }
}
