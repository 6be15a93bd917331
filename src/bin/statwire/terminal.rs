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

/// Passes UTF-8 on, and for a terminal escapes every unprintable character but the newline.
pub struct Guarded<W> {
    target: W,
    is_terminal: bool,
    /// A write may end inside a character, so only whole lines are looked at.
    line: Vec<u8>,
}

impl<W: Write> Guarded<W> {
    pub fn new(target: W, is_terminal: bool) -> Self {
        Self { target, is_terminal, line: Vec::new() }
    }
}

impl<W: Write> Write for Guarded<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_terminal {
            return self.target.write(bytes);
        }
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(piece);
            if let Some(line) = self.line.strip_suffix(b"\n") {
                writeln!(self.target, "{}", printable(&String::from_utf8_lossy(line)))?;
                self.line.clear();
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.target.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_gets_no_control_character_however_the_writes_fall() {
        let mut guarded = Guarded::new(Vec::new(), true);
        "é\u{1b}[2J\u{9b}\u{202e}\r\nb\n".bytes().for_each(|byte| guarded.write_all(&[byte]).unwrap());
        assert_eq!(String::from_utf8(guarded.target).unwrap(), "é\\u{1b}[2J\\u{9b}\\u{202e}\\r\nb\n");
    }
}
