//! Text for people. Nothing from an input reaches the terminal as a control character.

use std::fmt::Display;
use std::io::{self, Write};

pub use crate::escape::{controls as printable, is_unprintable};

/// Further warnings of one kind are only counted, so that a peer cannot flood the terminal.
pub const SHOWN_OF_A_KIND: u64 = 5;
/// The characters that are shown of each end of a long line. The end often has the cause.
const SHOWN_OF_AN_END: usize = 600;

/// Safe to print, and without its middle if it is very long.
pub fn fit(text: &str) -> String {
    let head = text.char_indices().nth(SHOWN_OF_AN_END).map(|(index, _)| index);
    let tail = text.char_indices().nth_back(SHOWN_OF_AN_END).map(|(index, _)| index);
    match head.zip(tail).filter(|(head, tail)| head < tail) {
        Some((head, tail)) => {
            format!("{}[{} bytes more]{}", printable(&text[..head]), tail - head, printable(&text[tail..]))
        }
        None => printable(text).into(),
    }
}

/// One line on standard error. If that is closed, there is nobody left to tell.
pub fn say(line: impl Display) {
    let line = format!("{}\n", fit(&line.to_string()));
    crate::cli::progress::suspend(|| _ = io::stderr().write_all(line.as_bytes()));
}

pub fn warn(line: impl Display) {
    say(format_args!("warning: {line}"));
}

/// `1 report`, `2 reports`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
