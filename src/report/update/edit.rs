//! Changing an update in place.

use zerocopy::FromBytes;

use super::ReportView;
use crate::messages::dl4j::types::UpdateFieldsPresent as Flags;
use crate::messages::dl4j::update::{Block, SPEC};
use crate::wire::__private::copy_message;
use crate::wire::{DecodeError, Encode, EncodeError, Sink};

/// A checked update whose time, iteration and score can be changed where they lie, in constant time.
///
/// [`update::edit`](crate::messages::dl4j::update::edit) reaches every other fixed field, also in the groups.
///
/// ```
/// use statwire::report::ReportMut;
/// use statwire::{ReportView, StatsReport};
///
/// let mut bytes = StatsReport::default().to_vec()?;
/// ReportMut::parse(&mut bytes)?.set_score(Some(0.25));
/// assert_eq!(ReportView::parse(&bytes)?.score(), Some(0.25));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct ReportMut<'a>(&'a mut [u8]);

impl<'a> ReportMut<'a> {
    /// Checks the whole message at the start of `bytes`.
    ///
    /// # Errors
    ///
    /// As [`ReportView::parse`].
    pub fn parse(bytes: &'a mut [u8]) -> Result<Self, DecodeError> {
        let len = ReportView::parse(bytes)?.as_bytes().len();
        Ok(Self(bytes.get_mut(..len).unwrap_or_default()))
    }

    /// The message as it is now.
    pub fn as_bytes(&self) -> &[u8] {
        self.0
    }

    /// Sets the time.
    #[inline]
    pub fn set_timestamp_ms(&mut self, timestamp_ms: i64) {
        self.update(|block| block.with_time(timestamp_ms));
    }

    /// Sets the training step.
    #[inline]
    pub fn set_iteration(&mut self, iteration: i32) {
        self.update(|block| block.with_iteration_count(iteration));
    }

    /// Sets or removes the loss.
    #[inline]
    pub fn set_score(&mut self, score: Option<f64>) {
        self.update(|block| {
            let flags = block.fields_present().with(Flags::SCORE, score.is_some());
            block.with_fields_present(flags).with_score(score.unwrap_or(0.0))
        });
    }

    #[inline]
    fn update(&mut self, change: impl FnOnce(Block) -> Block) {
        if let Some(Ok((block, _))) = self.0.get_mut(SPEC.header_bytes.len()..).map(Block::mut_from_prefix) {
            *block = change(*block);
        }
    }
}

/// Encoding copies the message as it is now, so a [`ReportMut`] can go to any writer.
impl Encode for ReportMut<'_> {
    fn encoded_len(&self) -> usize {
        self.0.len()
    }

    fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
        copy_message(self.0, sink)
    }
}
