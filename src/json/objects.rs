//! Splitting a text into its top-level JSON objects, one in memory at a time.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::error::{Error, Fault};

/// What may come next between objects.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Outside,
    ArrayStart,
    AfterItem,
    AfterComma,
}

pub struct Objects<R> {
    text: BufReader<DecodeReaderBytes<BufReader<R>, Vec<u8>>>,
    is_utf16: bool,
    state: State,
    line: u64,
    object: Vec<u8>,
    pub max_len: usize,
}

pub struct Object<'a> {
    pub text: &'a [u8],
    /// The line that it starts on.
    pub line: u64,
    pub is_closed: bool,
}

impl<R: Read> Objects<R> {
    pub fn new(source: R, max_len: usize) -> Self {
        let mut source = BufReader::new(source);
        let is_utf16 = matches!(source.fill_buf(), Ok([0xFE | 0xFF, ..]));
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        let text = BufReader::with_capacity(64 << 10, text);
        Self { text, is_utf16, state: State::Outside, line: 1, object: Vec::new(), max_len }
    }

    pub fn next_object(&mut self) -> Result<Option<Object<'_>>, Error> {
        if !self.find_object().map_err(|fault| fault.at(self.line))? {
            return Ok(None);
        }
        let line = self.line;
        let is_closed = self.read_object().map_err(|fault| fault.at(line))?;
        // The decoder puts U+FFFD in place of what it cannot read.
        if self.is_utf16 && self.object.windows(3).any(|bytes| bytes == "\u{FFFD}".as_bytes()) {
            return Err(Fault::BadUtf16.at(line));
        }
        Ok(Some(Object { text: &self.object, line, is_closed }))
    }

    fn next_byte(&mut self) -> Result<Option<u8>, Fault> {
        let byte = self.text.fill_buf()?.first().copied();
        self.text.consume(usize::from(byte.is_some()));
        self.line += u64::from(byte == Some(b'\n'));
        Ok(byte)
    }

    /// Moves past the `{` of the next object.
    fn find_object(&mut self) -> Result<bool, Fault> {
        use State::*;
        loop {
            self.state = match (self.state, self.next_byte()?) {
                (_, Some(b' ' | b'\t' | b'\r' | b'\n')) => continue,
                // Concatenated files bring their byte-order marks along.
                (Outside, Some(0xEF))
                    if [self.next_byte()?, self.next_byte()?] == [Some(0xBB), Some(0xBF)] =>
                {
                    continue;
                }
                (Outside, None) => return Ok(false),
                (Outside, Some(b'{')) => return Ok(true),
                (Outside, Some(b'[')) => ArrayStart,
                (ArrayStart | AfterComma, Some(b'{')) => {
                    self.state = AfterItem;
                    return Ok(true);
                }
                (AfterItem, Some(b',')) => AfterComma,
                (ArrayStart | AfterItem, Some(b']')) => Outside,
                (_, None) => return Err(Fault::OpenArray),
                (AfterItem, Some(byte)) => return Err(Fault::Unexpected("`,` or `]`", byte)),
                (_, Some(byte)) => return Err(Fault::Unexpected("a JSON object", byte)),
            };
        }
    }

    /// Copies the rest of an object, and puts quotes around the bare `NaN` and `Infinity` that
    /// Python writes. Says whether the object was closed; the parser judges all else.
    fn read_object(&mut self) -> Result<bool, Fault> {
        self.object.clear();
        self.object.push(b'{');
        let (mut depth, mut in_string, mut escaped) = (1usize, false, false);
        let (mut string_start, max_string_len) = (0, (self.max_len / 16).max(1 << 20));
        while depth > 0 {
            let Some(byte) = self.next_byte()? else { return Ok(false) };
            if self.object.len() >= self.max_len {
                return Err(Fault::TooLong(self.max_len));
            }
            if !in_string
                && matches!(byte, b' ' | b'\t')
                && self.object.last().is_some_and(u8::is_ascii_whitespace)
            {
                continue;
            }
            // The parser quotes a string that it cannot use, at up to six times its length.
            string_start = if in_string { string_start } else { self.object.len() };
            if self.object.len() - string_start > max_string_len {
                return Err(Fault::LongString(max_string_len));
            }
            self.object.push(byte);
            match byte {
                b'\n' if in_string => return Ok(false),
                _ if escaped => escaped = false,
                b'\\' if in_string => escaped = true,
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b'{' => depth += 1,
                b'}' => depth -= 1,
                b'N' | b'y' => self.quote_non_finite(),
                _ => {}
            }
        }
        Ok(true)
    }

    fn quote_non_finite(&mut self) {
        if let Some(word) =
            ["NaN", "-Infinity", "Infinity"].iter().find(|word| self.object.ends_with(word.as_bytes()))
        {
            self.object.insert(self.object.len() - word.len(), b'"');
            self.object.push(b'"');
        }
    }
}
