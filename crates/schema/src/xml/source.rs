//! The text of one schema file.

use std::path::Path;
use std::sync::Arc;

use super::{MAX_DEPTH, MAX_NODES};
use crate::error::{Error, ErrorKind};

const MAX_ATTRIBUTES: usize = 64;

pub struct SourceFile {
    pub path: Arc<Path>,
    pub text: String,
    /// The offset of each line feed.
    line_ends: Vec<u32>,
}

impl SourceFile {
    /// Decodes as XML prescribes: by the first bytes, or else by the declaration.
    pub fn decode(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        let text = match bytes {
            [0xFF, 0xFE, ..] | [b'<', 0, ..] => utf16(bytes, u16::from_le_bytes),
            [0xFE, 0xFF, ..] | [0, b'<', ..] => utf16(bytes, u16::from_be_bytes),
            _ => match declared_encoding(bytes).as_deref() {
                Some("ISO88591" | "LATIN1") => Ok(bytes.iter().copied().map(char::from).collect()),
                // Windows-1252 differs from Latin-1 in this range only.
                Some("WINDOWS1252" | "CP1252") if !bytes.iter().any(|byte| (0x80..0xA0).contains(byte)) => {
                    Ok(bytes.iter().copied().map(char::from).collect())
                }
                // A file that reads as `<?xml` byte by byte is not UTF-16, whatever it declares.
                None | Some("UTF8" | "UTF16" | "ASCII" | "USASCII") => utf8(bytes),
                Some(_) if bytes.is_ascii() => utf8(bytes),
                Some(name) => Err((
                    String::new(),
                    format!("the encoding {name} is not supported: save the file as UTF-8"),
                )),
            },
        };
        let source = |text: String| {
            let text = String::from(text.trim_start_matches('\u{FEFF}'));
            let line_ends = text.match_indices('\n').map(|(offset, _)| offset as u32).collect();
            Self { path: path.into(), text, line_ends }
        };
        text.map(source).map_err(|(before, problem)| {
            let before = source(before);
            before.error(ErrorKind::Xml, before.text.len(), &problem)
        })
    }

    pub fn line(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| (end as usize) < offset) + 1
    }

    pub fn error(&self, kind: ErrorKind, offset: usize, message: &str) -> Error {
        let before = self.text.get(..offset).unwrap_or_default();
        let line = self.line(offset);
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        Error::new(kind, &self.path, Some((line, column)), message)
    }

    /// The XML parser recurses over elements and compares attributes in pairs, so an absurd
    /// number of either has to be caught before it runs. `nodes` counts the tags of all files.
    pub fn check_limits(&self, nodes: &mut u32) -> Result<(), Error> {
        let mut depth = 0usize;
        let mut rest = self.text.as_str();
        while let Some((_, tag)) = rest.split_once('<') {
            let refuse = |rule: &str| {
                let name = tag.split(|c: char| c.is_whitespace() || c == '>' || c == '/').next();
                let message = format!("<{}>: {rule}", name.unwrap_or_default());
                Err(self.error(ErrorKind::Schema, self.text.len() - tag.len() - 1, &message))
            };
            *nodes += 1;
            if *nodes > MAX_NODES {
                return refuse(&format!("a schema may have at most {MAX_NODES} tags"));
            }
            let skip_to = |end| tag.split_once(end).map_or("", |(_, after)| after);
            rest = match tag.as_bytes() {
                [b'!', b'-', b'-', ..] => {
                    tag.get(3..).and_then(|text| text.split_once("-->")).unwrap_or_default().1
                }
                [b'!', b'[', ..] => skip_to("]]>"),
                [b'!', ..] => match tag.split_once('>') {
                    Some((inside, after)) if !inside.contains(['[', '"', '\'']) => after,
                    _ => return refuse("a document type declaration cannot have entities or a DTD"),
                },
                [b'?', ..] => skip_to("?>"),
                [b'/', ..] => {
                    depth = depth.saturating_sub(1);
                    tag
                }
                _ => {
                    let (inside, after, attributes) = split_tag(tag);
                    if attributes > MAX_ATTRIBUTES {
                        return refuse(&format!("an element may have at most {MAX_ATTRIBUTES} attributes"));
                    }
                    depth += usize::from(!inside.ends_with('/'));
                    after
                }
            };
            if depth > MAX_DEPTH {
                return refuse(&format!("elements may nest at most {MAX_DEPTH} deep"));
            }
        }
        Ok(())
    }
}

/// Splits at the `>` that ends a tag, which is the first one outside quotes, and counts the
/// attributes before it.
fn split_tag(tag: &str) -> (&str, &str, usize) {
    let (mut quote, mut attributes) = (None, 0);
    let ends_tag = |c| {
        match quote {
            Some(open) if open == c => quote = None,
            None if c == '"' || c == '\'' => quote = Some(c),
            None if c == '=' => attributes += 1,
            _ => {}
        }
        quote.is_none() && c == '>'
    };
    let (inside, after) = tag.split_once(ends_tag).unwrap_or((tag, ""));
    (inside, after, attributes)
}

/// The text, or the text before a fault and a description of it.
type Decoded = Result<String, (String, String)>;

fn utf8(bytes: &[u8]) -> Decoded {
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    if valid.len() == bytes.len() {
        return Ok(valid.into());
    }
    Err((valid.into(), "the file is not UTF-8, and declares no other encoding".into()))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Decoded {
    let (pairs, odd) = bytes.as_chunks();
    let text: String = char::decode_utf16(pairs.iter().copied().map(unit)).map_while(Result::ok).collect();
    if text.encode_utf16().count() == pairs.len() && odd.is_empty() {
        return Ok(text);
    }
    Err((text, "the file is not valid UTF-16".into()))
}

fn declared_encoding(bytes: &[u8]) -> Option<String> {
    let declaration = bytes.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let (_, value) = str::from_utf8(declaration).ok()?.split_once("encoding")?;
    Some(crate::model::charset_key(value.split(['"', '\'']).nth(1)?))
}
