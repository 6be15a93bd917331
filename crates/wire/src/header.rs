//! The start of a message: its header, and the walk that follows it.
//!
//! Functions that take a spec are `inline(always)`, for the reason given in `cursor.rs`.

use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout};

use super::cursor::{Cursor, Walk};
use super::error::{DecodeError, DecodeErrorKind as Kind, Fault};
use super::layout::{Block, Headed, HeaderSpec, MessageSpec};
use super::mode::{Parse, Usual};

/// A message header that names the right schema.
#[derive(Debug)]
pub struct Header<'a> {
    pub template_id: u32,
    pub block_len: usize,
    pub body: Cursor<'a>,
    message: &'a [u8],
    spec: &'static HeaderSpec,
}

impl Header<'_> {
    #[inline]
    pub fn foreign_template(&self) -> DecodeError {
        let kind = Kind::ForeignTemplate { id: self.template_id };
        Fault::at(self.message, &self.spec.element, kind).within(self.message)
    }
}

#[inline(always)]
pub fn read_header<'a>(message: &'a [u8], spec: &'static HeaderSpec) -> Result<Header<'a>, DecodeError> {
    let refuse = |kind| Err(Fault::at(message, &spec.element, kind).within(message));
    let Some((header, body)) = message.split_at_checked(spec.len) else {
        return Err(Fault::truncated(message, &spec.element, spec.len).within(message));
    };
    match spec.schema_id.map(|id| id.read_u32(header)) {
        Some(id) if id != spec.expected_schema_id => refuse(Kind::ForeignSchema { id }),
        _ => Ok(Header {
            template_id: spec.template_id.read_u32(header),
            block_len: spec.block_length.read(header),
            body: Cursor::new(body, spec.version.read_u32(header)),
            message,
            spec,
        }),
    }
}

#[inline(always)]
pub fn expect_header<'a>(message: &'a [u8], spec: &'static MessageSpec) -> Result<Header<'a>, DecodeError> {
    let header = read_header(message, spec.header)?;
    if header.template_id == spec.template_id { Ok(header) } else { Err(header.foreign_template()) }
}

/// Reads the fixed block of a message and nothing after it.
#[inline(always)]
pub fn peek<'a, B: Block>(message: &'a [u8], spec: &'static MessageSpec) -> Result<B::Ref<'a>, DecodeError> {
    let mut header = expect_header(message, spec)?;
    header.body.block::<B>(header.block_len, &spec.element).map_err(|fault| fault.within(message))
}

/// Checks a whole message. Gives its view and the bytes that it spans, header included.
#[inline(always)]
pub fn parse<'a, E: Walk<'a>>(
    message: &'a [u8],
    spec: &'static MessageSpec,
) -> Result<(E, &'a [u8]), DecodeError> {
    let Header { mut body, block_len, .. } = expect_header(message, spec)?;
    match E::read::<Parse>(&mut body, block_len) {
        Ok(view) => Ok((view, body.since(message))),
        Err(fault) => Err(fault.within(message)),
    }
}

/// Like [`parse`], with fewer comparisons. It gives `None` unless the message is valid, has the header and the
/// block lengths that this version writes, and has no entry in a rare group.
#[inline(always)]
pub fn parse_usual<'a, E: Walk<'a>>(message: &'a [u8], spec: &'static MessageSpec) -> Option<(E, &'a [u8])> {
    let version = spec.header.version.read_u32(spec.header_bytes);
    let mut body = Cursor::new(message.strip_prefix(spec.header_bytes)?, version);
    let view = E::read::<Usual>(&mut body, spec.block_len).ok()?;
    Some((view, body.since(message)))
}

/// Copies the header members that the SBE standard does not define from a checked message. The other bytes of
/// the result are zero.
#[inline]
pub fn further<B: Headed>(message: &[u8]) -> B::Header {
    let mut header = B::Header::new_zeroed();
    B::copy_further(message, header.as_mut_bytes());
    header
}

/// Borrows a composite, such as a packet header, from the start of `bytes`.
#[inline]
pub fn parse_composite<'a, T: FromBytes + KnownLayout + Immutable>(
    bytes: &'a [u8],
    element: &'static &'static str,
) -> Result<&'a T, DecodeError> {
    match T::ref_from_prefix(bytes) {
        Ok((composite, _)) => Ok(composite),
        Err(_) => Err(Fault::truncated(bytes, element, size_of::<T>()).within(bytes)),
    }
}
