//! Text for people. Nothing from an input reaches the terminal as a control character.

use std::fmt::Display;
use std::io::{self, Write};

/// Control characters, and those that reorder or break a line.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// One line on standard error. If that is closed, there is nobody left to tell.
pub fn say(line: impl Display) {
    let _ = io::stderr().write_all(format!("{}\n", printable(&line.to_string())).as_bytes());
}

pub fn warn(line: impl Display) {
    say(format_args!("warning: {line}"));
}

/// `1 report`, `2 reports`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
