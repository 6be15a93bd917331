//! What the first bytes of a file tell about it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::ReportView;
use crate::io::{DL4J_STORE_MAGIC, Event, Framing, SliceReader};
use crate::messages::native::step;
use crate::report::Kind;

/// Enough for the storage metadata or the static info that a run starts with.
const LEN: u64 = 4096;

pub struct Head(Vec<u8>);

impl Head {
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut bytes = Vec::with_capacity(LEN as usize);
        File::open(path)?.take(LEN).read_to_end(&mut bytes).map(|_| Self(bytes))
    }

    pub fn holds_reports(&self) -> bool {
        let starts_message = |framing: Framing| {
            let message = self.0.get(framing.header_len()..).unwrap_or_default();
            Kind::ALL.iter().any(|kind| kind.starts(message))
                && SliceReader::new(&self.0).is_ok_and(|it| it.framing() == Some(framing))
        };
        self.0.starts_with(DL4J_STORE_MAGIC)
            || [Framing::Log, Framing::Sofh, Framing::Raw].into_iter().any(starts_message)
    }

    /// The timestamp of the first message.
    pub fn first_time(&self) -> Option<i64> {
        match SliceReader::new(&self.0).ok()?.next()? {
            Event::Message(frame) => Some(frame.view.origin().timestamp_ms),
            // A step or an update may be longer than the head, but has its time in front.
            _ => {
                let message = self.0.get(Framing::Log.header_len()..)?;
                let of_update = |_| ReportView::peek(message).map(|update| update.timestamp_ms);
                step::peek(message).map(|step| step.timestamp_ms()).or_else(of_update).ok()
            }
        }
    }
}
