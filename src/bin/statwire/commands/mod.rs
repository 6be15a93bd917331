//! The commands that read one input.

pub mod convert;
pub mod decode;
pub mod encode;
mod post;
pub mod send;

use std::io::Write;

use anyhow::Result;
use statwire::io::{Frame, Writer};

use crate::source::Consumer;

/// Copies messages unchanged.
impl<W: Write> Consumer for Writer<W> {
    fn message(&mut self, frame: Frame<'_>) -> Result<()> {
        Ok(self.write(&frame)?)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(Writer::flush(self)?)
    }
}
