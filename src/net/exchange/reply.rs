//! The frames of the acknowledged exchange, which `schema/statwire.xml` defines.

use bytes::BytesMut;

use crate::escape;
use crate::io::{Error, Record, SofhCodec};
use crate::messages::native::{ack, refusal, removal};
use crate::report::{is_from_newer_release, is_hello};
use crate::wire::AppendSink;

/// Starts the line of text that a listener writes before it hangs up. A plain close would tell a
/// peer that asked for no acknowledgements that everything was stored.
pub const HANG_UP: &str = "statwire: ";
const MAX_REPLY_LEN: usize = 64 << 10;
const MAX_REASON_LEN: usize = 512;

/// The frame with which a sender opens a connection and asks for acknowledgements: a `Hello` of revision 1.
pub const HELLO: [u8; 16] = [0, 0, 0, 16, 0xEB, 0x50, 2, 0, 100, 0, 0x57, 0x53, 0, 0, 1, 0];

/// A listener's answer to a sender. Frames are counted from 0 on each connection, without the `hello`.
#[derive(Debug, PartialEq)]
pub enum Reply {
    /// The first so many frames are stored, apart from those that a `Refusal` named.
    Ack(u64),
    /// The frame at this index is refused, with the reason. Those before it are stored or were refused.
    Refusal(u64, String),
    /// The log at this path was deleted or truncated, with messages that had been confirmed.
    Removal(String),
}

impl Reply {
    pub fn append_to(&self, output: &mut BytesMut) {
        let mut message = Vec::new();
        let sink = AppendSink::new(&mut message);
        let _ = match self {
            Self::Ack(count) => ack::encode(sink, ack::Block::new().with_count(*count)).finish(),
            Self::Refusal(index, reason) => refusal::encode(sink, refusal::Block::new().with_index(*index))
                .reason(&shown(reason.as_bytes()))
                .finish(),
            Self::Removal(path) => {
                removal::encode(sink, removal::Block::new()).path(&shown(path.as_bytes())).finish()
            }
        };
        // These frames are those of version 0 of the schema, and a peer may compare their bytes.
        if let Some(version) = message.get_mut(6..8) {
            version.fill(0);
        }
        let _ = SofhCodec::new().append(&Record::of(&message), output);
    }

    /// Takes the next reply off `input`. It is an error if the peer hangs up or is no listener.
    pub fn split(input: &mut BytesMut, at_end: bool) -> Result<Option<Self>, Error> {
        let stranger = |bytes: &[u8]| Error::NotAListener { answer: shown(bytes) };
        // A reply is short, so its frame starts with a zero: the high byte of its length. Text never does.
        while input.first() == Some(&0) {
            let frame = SofhCodec::new().with_max_message_len(MAX_REPLY_LEN).split(input);
            let Some(message) = frame.map_err(|_| stranger(input))? else { return Ok(None) };
            if let Ok(it) = removal::View::parse(&message) {
                return Ok(Some(Self::Removal(shown(it.path().as_bytes()))));
            }
            match (ack::View::parse(&message), refusal::View::parse(&message)) {
                (Ok(ack), _) => return Ok(Some(Self::Ack(ack.count()))),
                (_, Ok(it)) => return Ok(Some(Self::Refusal(it.index(), shown(it.reason().as_bytes())))),
                // Skips a kind of reply that a newer listener may have added.
                (Err(a), Err(b))
                    if a.is_foreign()
                        && b.is_foreign()
                        && is_from_newer_release(&message)
                        && !is_hello(&message) => {}
                _ => return Err(stranger(&message)),
            }
        }
        let line = input[..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        let is_whole = line.len() < input.len() || line.len() >= MAX_REASON_LEN;
        match line.strip_prefix(HANG_UP.as_bytes()) {
            _ if !is_whole && (!at_end || HANG_UP.as_bytes().starts_with(line)) => Ok(None),
            Some(reason) => Err(Error::HungUp { reason: shown(reason) }),
            None => Err(stranger(line)),
        }
    }
}

/// Text from a peer, cut short and escaped so that it is safe to print.
pub fn shown(text: &[u8]) -> String {
    escape::controls(&String::from_utf8_lossy(text.get(..MAX_REASON_LEN).unwrap_or(text).trim_ascii())).into()
}
