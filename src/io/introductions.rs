//! The storage metadata and the static info of the runs that are under way. A new log or a new connection gets
//! them again, so that what follows has its settings.

use std::collections::BTreeMap;

use crate::MessageView;
use crate::report::Kind;

/// Beyond this the older half goes. DL4J marks no end, so its runs would otherwise stay for ever.
const MAX_BYTES: usize = 32 << 20;

#[derive(Debug, Default)]
pub struct Introductions {
    /// By session, worker and whether it is static info, each with its age.
    messages: BTreeMap<(String, String, bool), (u64, Vec<u8>)>,
    noted: u64,
    bytes: usize,
}

impl Introductions {
    /// Takes note of any message that has been stored.
    #[inline]
    pub fn note(&mut self, message: &[u8]) {
        if [Kind::StorageMetadata, Kind::StaticInfo, Kind::RunEnd].iter().any(|kind| kind.starts(message)) {
            self.change(message);
        }
    }

    #[cold]
    fn change(&mut self, message: &[u8]) {
        let Ok(view) = MessageView::parse(message) else { return };
        let key = |is_info| (view.origin().session_id.into(), view.origin().worker_id.into(), is_info);
        let gone = match view.kind() {
            Kind::RunEnd => [false, true].map(|is_info| self.messages.remove(&key(is_info))),
            kind => {
                self.noted += 1;
                self.bytes += message.len();
                [self.messages.insert(key(kind == Kind::StaticInfo), (self.noted, message.into())), None]
            }
        };
        self.bytes -= gone.iter().flatten().map(|(_, message)| message.len()).sum::<usize>();
        if self.bytes > MAX_BYTES {
            let middle = self.messages.values().map(|(age, _)| age).min().unwrap_or(&0).midpoint(self.noted);
            self.messages.retain(|_, (age, _)| *age > middle || *age == self.noted);
            self.bytes = self.iter().map(<[u8]>::len).sum();
        }
    }

    /// The session and worker ids of the runs.
    pub fn workers(&self) -> impl Iterator<Item = (String, String)> {
        self.messages.keys().map(|(session, worker, _)| (session.clone(), worker.clone()))
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.messages.values().map(|(_, message)| message.as_slice())
    }
}
