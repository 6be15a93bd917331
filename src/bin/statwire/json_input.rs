//! Reading JSON as people save it: JSON Lines, one array, or pretty-printed objects, in UTF-8 or
//! UTF-16, one object in memory at a time.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use serde::Deserialize;
use serde::de::DeserializeSeed;
use statwire::Message;
use statwire::report::Kind;

/// Pretty-printed in UTF-8, a message takes up to about this many times its encoded size.
const JSON_OVERHEAD: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Outside,
    ArrayStart,
    AfterItem,
    AfterComma,
}

pub struct JsonInput<R> {
    text: BufReader<DecodeReaderBytes<BufReader<R>, Vec<u8>>>,
    is_utf16: bool,
    place: Place,
    line: usize,
    object: Vec<u8>,
    max_object_len: usize,
}

impl<R: Read> JsonInput<R> {
    pub fn new(source: R, message_limit: usize) -> Self {
        let mut source = BufReader::new(source);
        let is_utf16 = matches!(source.fill_buf(), Ok([0xFE | 0xFF, ..]));
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        let max_object_len = message_limit.saturating_mul(JSON_OVERHEAD).max(1 << 20);
        Self {
            text: BufReader::with_capacity(64 << 10, text),
            is_utf16,
            place: Place::Outside,
            line: 1,
            object: Vec::new(),
            max_object_len,
        }
    }

    /// The next message, and the line that it starts on.
    pub fn next_message(&mut self) -> Result<Option<(usize, Message)>> {
        if !self.find_object().with_context(|| format!("line {}", self.line))? {
            return Ok(None);
        }
        let line = self.line;
        let is_whole = self.read_object().with_context(|| format!("line {line}"))?;
        // The decoder puts U+FFFD in place of what it cannot read.
        let is_patched = self.is_utf16 && self.object.windows(3).any(|bytes| bytes == "\u{FFFD}".as_bytes());
        ensure!(
            !is_patched,
            "line {line}: the text is not valid UTF-16 (a real U+FFFD has to be written as \\ufffd)"
        );
        let message = parse(&self.object, line)?;
        ensure!(is_whole, "line {line}: the object is not closed");
        Ok(Some((line, message)))
    }

    fn next_byte(&mut self) -> Result<Option<u8>> {
        let byte = self.text.fill_buf()?.first().copied();
        self.text.consume(usize::from(byte.is_some()));
        self.line += usize::from(byte == Some(b'\n'));
        Ok(byte)
    }

    /// Moves past the `{` of the next object.
    fn find_object(&mut self) -> Result<bool> {
        use Place::*;
        loop {
            self.place = match (self.place, self.next_byte()?) {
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
                    self.place = AfterItem;
                    return Ok(true);
                }
                (AfterItem, Some(b',')) => AfterComma,
                (ArrayStart | AfterItem, Some(b']')) => Outside,
                (_, None) => bail!("the array is not closed"),
                (AfterItem, Some(byte)) => bail!("expected `,` or `]`, found `{}`", byte.escape_ascii()),
                (_, Some(byte)) => bail!("expected a JSON object, found `{}`", byte.escape_ascii()),
            };
        }
    }

    /// Copies the rest of an object, and puts quotes around the bare `NaN` and `Infinity` that
    /// Python writes. Says whether the object was closed; the parser judges all else.
    fn read_object(&mut self) -> Result<bool> {
        self.object.clear();
        self.object.push(b'{');
        let (mut depth, mut in_string, mut escaped) = (1usize, false, false);
        while depth > 0 {
            let Some(byte) = self.next_byte()? else { return Ok(false) };
            ensure!(
                self.object.len() < self.max_object_len,
                "the object is longer than {} bytes",
                self.max_object_len
            );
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

fn parse(object: &[u8], first_line: usize) -> Result<Message> {
    #[derive(Deserialize)]
    struct Tag {
        kind: Option<Kind>,
    }

    let locate = |error: serde_json::Error, path: serde_path_to_error::Path| {
        let text = error.to_string();
        let problem = text.rsplit_once(" at line ").map_or(&*text, |(problem, _)| problem);
        let line = first_line + error.line().saturating_sub(1);
        match path.to_string().trim_end_matches(['?', '.']) {
            "" => anyhow!("line {line}: {problem}"),
            path => anyhow!("line {line}: `{path}`: {problem}"),
        }
    };
    let json = || serde_json::Deserializer::from_slice(object);
    let tag: Tag = serde_path_to_error::deserialize(&mut json()).map_err(|error| {
        let path = error.path().clone();
        locate(error.into_inner(), path)
    })?;
    let mut track = serde_path_to_error::Track::new();
    let message = tag
        .kind
        .unwrap_or(Kind::Update)
        .deserialize(serde_path_to_error::Deserializer::new(&mut json(), &mut track));
    message.map_err(|error| locate(error, track.path()))
}
