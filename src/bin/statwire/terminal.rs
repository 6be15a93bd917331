//! Text for people. Nothing from an input reaches the terminal as a control character.

use std::fmt::Display;
use std::io::{self, Write};

pub use crate::escape::{controls as printable, is_unprintable};

/// One line on standard error. If that is closed, there is nobody left to tell.
pub fn say(line: impl Display) {
    let line = format!("{}\n", printable(&line.to_string()));
    crate::progress::suspend(|| _ = io::stderr().write_all(line.as_bytes()));
}

pub fn warn(line: impl Display) {
    say(format_args!("warning: {line}"));
}

/// `1 report`, `2 reports`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
