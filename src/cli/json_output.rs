//! JSON that is safe to print to a terminal.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use crate::cli::terminal::is_unprintable;

pub fn write_json_line(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *output, TerminalSafe))?;
    output.write_all(b"\n")
}

/// JSON itself escapes only the control characters below U+0020.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    #[inline]
    fn write_string_fragment<W: ?Sized + Write>(&mut self, output: &mut W, text: &str) -> io::Result<()> {
        if text.bytes().all(|byte| byte < 0x7F) {
            return output.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|c| {
            if is_unprintable(c) { write!(output, "\\u{:04x}", u32::from(c)) } else { write!(output, "{c}") }
        })
    }
}
