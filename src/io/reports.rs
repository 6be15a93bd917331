//! statwire's messages as the `Payload` of records. Nothing else in `io` lists their kinds.

use super::framing::{self, Framing, agree};
use super::payload::{Measure, Payload, Start};
use super::splitter::Splitter;
use super::{Event, Frame};
use crate::messages::dl4j::storage_meta_data::extra_meta_data_bytes;
use crate::messages::dl4j::update::data_set_meta_data_bytes::meta_data_bytes;
use crate::report::Kind;
use crate::wire::DecodeErrorKind;
use crate::{DecodeError, MessageView};

pub(super) struct KnownMessages;

impl Payload for KnownMessages {
    fn measure(&self, bytes: &[u8]) -> Measure {
        let result = MessageView::parse(bytes).map(|view| view.as_bytes().len());
        framing::tally(result.unwrap_or_else(|error| error.offset()));
        result.map_or_else(Measure::Refused, |len| Measure::Message { len })
    }

    fn starts(&self, bytes: &[u8], how: Start) -> bool {
        let is_near =
            |header: &[u8]| header.iter().zip(bytes).filter(|(a, b)| a == b).count() + 1 >= header.len();
        Kind::ALL.iter().any(|kind| match how {
            Start::Certain => kind.starts(bytes),
            Start::Possible => kind.starts(bytes) || agree(kind.header(), bytes),
            Start::Near => is_near(kind.header()),
        })
    }

    fn ends_in_blob(&self, message: &[u8], error: DecodeError) -> bool {
        let before = message.get(..error.offset()).unwrap_or_default();
        error.kind() == DecodeErrorKind::Truncated
            && [&meta_data_bytes::SPEC, &extra_meta_data_bytes::SPEC].iter().any(|blob| {
                // A damaged count often looks like a cut-off blob too, but then the group header before it
                // hardly ever has a blob's block length.
                let header = before.rchunks_exact(blob.header_bytes.len()).next();
                blob.element == error.element()
                    && header.is_some_and(|header| blob.block_length.read(header) == blob.block_len)
            })
    }
}

impl Splitter {
    /// The next event, if `bytes` hold enough to tell.
    #[inline(always)]
    pub(super) fn next_event<'a>(&mut self, bytes: &'a [u8], at_end: bool) -> Option<Event<'a>> {
        // Fast path: a valid message that fills its record needs no probing, so it is parsed only once.
        if let Some((framing, candidate)) = self.candidate(bytes)
            && let Ok(view) = MessageView::parse(candidate)
            && (framing == Framing::Raw || view.as_bytes().len() == candidate.len())
        {
            let frame = Frame { view, bytes: view.as_bytes(), offset: self.offset };
            framing::tally(frame.bytes.len());
            self.accept(framing.header_len() + frame.bytes.len());
            return Some(Event::Message(frame));
        }
        self.split(&KnownMessages, bytes, at_end).map(|step| step.into_event(bytes))
    }
}
