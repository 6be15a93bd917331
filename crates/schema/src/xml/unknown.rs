//! Which unknown attributes and elements can be ignored. Those that could change how a message is
//! laid out or read cannot, and nor can those that look like a misspelling.

pub const ELEMENTS: [&str; 13] = [
    "messageSchema",
    "types",
    "type",
    "enum",
    "validValue",
    "set",
    "choice",
    "composite",
    "ref",
    "message",
    "field",
    "group",
    "data",
];

/// An unknown child of one of these could be meant to take up bytes, or to stand in for a file.
const STRICT_PARENTS: [&str; 4] = ["message", "group", "composite", "include"];

/// Attribute names that affect the encoding: those of SBE 1.0, SBE 2.0 and XInclude, and everyday words that
/// an author might use for them.
const BINDING: [&str; 19] = [
    "type",
    "primitiveType",
    "encodingType",
    "dimensionType",
    "headerType",
    "byteOrder",
    "length",
    "offset",
    "blockLength",
    "presence",
    "valueRef",
    "nullValue",
    "sinceVersion",
    "version",
    "alignment",
    "xpointer",
    "endianness",
    "size",
    "width",
];

/// `absent` are the attributes that the element may have and does not.
pub fn can_ignore_attribute<'a>(name: &str, absent: impl Iterator<Item = &'a str>) -> bool {
    let local = name.rsplit(':').next().unwrap_or(name);
    !absent.chain(BINDING).any(|known| resembles(local, known))
}

pub fn can_ignore_element(tag: &str, parent: &str) -> bool {
    !STRICT_PARENTS.contains(&parent)
        && !ELEMENTS.into_iter().chain(BINDING).chain(["include"]).any(|known| resembles(tag, known))
}

/// Whether `word` looks like a misspelling of `known`: another case, one or two typos, or a missing end.
fn resembles(word: &str, known: &str) -> bool {
    let letters = |text: &str| text.replace(['_', '-'], "").to_ascii_lowercase();
    let (word, known) = (letters(word), letters(known));
    let slips = if known.len() > 6 { 2 } else { 1 };
    (word.len() >= 3 && known.starts_with(&word))
        || (word.len() <= known.len() + slips && strsim::osa_distance(&word, &known) <= slips)
}
