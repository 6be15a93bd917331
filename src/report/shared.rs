//! A checked message that owns its buffer.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

use super::{MessageView, ReportView};
use crate::wire::DecodeError;

self_cell::self_cell!(
    struct Checked {
        owner: Bytes,
        #[covariant]
        dependent: MessageView,
    }
);

/// A message that was checked once and keeps its [`Bytes`] alive. Cloning it or sending it to
/// another thread neither copies nor checks it again.
///
/// ```
/// use statwire::StatsReport;
/// use statwire::report::SharedMessage;
///
/// let bytes = StatsReport { score: Some(0.5), ..StatsReport::default() }.to_vec()?;
/// let shared = SharedMessage::parse(bytes)?;
/// let score = std::thread::spawn(move || shared.report()?.score()).join().unwrap();
/// assert_eq!(score, Some(0.5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct SharedMessage(Arc<Checked>);

impl SharedMessage {
    /// Checks the message at the start of `bytes`.
    ///
    /// # Errors
    ///
    /// As [`MessageView::parse`].
    pub fn parse(bytes: impl Into<Bytes>) -> Result<Self, DecodeError> {
        Checked::try_new(bytes.into(), |bytes| MessageView::parse(bytes))
            .map(|checked| Self(Arc::new(checked)))
    }

    /// The message, in constant time.
    pub fn view(&self) -> MessageView<'_> {
        *self.0.borrow_dependent()
    }

    /// The message, if it is an update.
    pub fn report(&self) -> Option<ReportView<'_>> {
        self.view().report()
    }

    /// The buffer that it was parsed from.
    pub fn bytes(&self) -> &Bytes {
        self.0.borrow_owner()
    }
}

impl fmt::Debug for SharedMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
