//! The walk over a message. One generated `read` function per block serves to check a message,
//! to read an entry and to step over one; a [`Pass`] selects which.

use super::error::{DecodeError, DecodeErrorKind as Kind, Fault};
use super::fixed::Fixed;
use super::group::Group;
use super::layout::{Block, DataSpec, GroupSpec, HeaderSpec, MessageSpec, saturate};

/// How much a walk does.
pub trait Pass {
    /// What becomes of text.
    const TEXT: Text;
    /// The pass for the entries of groups, which a reader only steps over.
    type Nested: Pass;

    /// Whether it takes only the block lengths of this version.
    const IS_STRICT: bool = false;
    /// Whether an earlier strict pass has shown that the message is as expected.
    const IS_PROVEN: bool = false;

    /// The only count that a strict pass takes for a group. What it expects is then a constant.
    #[inline(always)]
    fn expected_count(_: &GroupSpec) -> Option<usize> {
        None
    }
}

/// What a pass does with text. Unless it is read, the view holds `""`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Text {
    Skip,
    Validate,
    Read,
}

/// Validates everything.
#[derive(Debug)]
pub enum Check {}
/// Validates an entry whose view is not kept.
#[derive(Debug)]
pub enum Validate {}
/// Reads one entry of a checked message.
pub(super) enum Read {}
/// Finds the end of an entry.
pub(super) enum Skip {}

impl Pass for Check {
    const TEXT: Text = Text::Read;
    type Nested = Validate;
}
impl Pass for Validate {
    const TEXT: Text = Text::Validate;
    type Nested = Validate;
}
impl Pass for Read {
    const TEXT: Text = Text::Read;
    type Nested = Skip;
}
impl Pass for Skip {
    const TEXT: Text = Text::Skip;
    type Nested = Skip;
}

/// The view of a message, or of an entry that has groups or variable-length data.
pub trait Entry<'a>: Sized {
    /// Whether it consists of text alone, so that a run of entries is often ASCII as a whole.
    const ONLY_TEXT: bool;
}

/// Reads an [`Entry`], and shows the groups in it to a visitor on the way.
pub trait Walk<'a, V>: Entry<'a> {
    fn read<P: Pass>(cursor: &mut Cursor<'a>, block_len: usize, visitor: &mut V) -> Result<Self, Fault>;
}

/// The size of a nested group in the previous entry. Neighbouring entries usually have the same
/// shape, and reusing the size lets the processor run ahead without waiting for each header.
#[derive(Clone, Copy, Debug, Default)]
struct Guess {
    count: usize,
    len: usize,
}

/// A position in a message.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    rest: &'a [u8],
    /// Empty, or a suffix-aligned `str` over the same bytes as `rest`, which spares each text
    /// its own validation.
    text: &'a str,
    version: u32,
    guesses: [Guess; 4],
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub(super) fn new(rest: &'a [u8], version: u32) -> Self {
        Self { rest, text: "", version, guesses: Default::default() }
    }

    /// Validates all that is left in one go, which is much faster than text by text.
    #[inline(always)]
    pub(super) fn expect_only_text(&mut self) {
        self.text = str::from_utf8(self.rest).unwrap_or_default();
    }

    #[inline(always)]
    pub fn version(&self) -> u32 {
        self.version
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The bytes consumed since [`Self::rest`] gave `start`.
    #[inline(always)]
    pub fn since(&self, start: &'a [u8]) -> &'a [u8] {
        start.get(..start.len().wrapping_sub(self.rest.len())).unwrap_or_default()
    }

    #[inline(always)]
    fn take(&mut self, len: usize, element: &'static &'static str) -> Result<&'a [u8], Fault> {
        let Some((taken, rest)) = self.rest.split_at_checked(len) else {
            return Err(Fault::at(self.rest, element, Kind::Truncated));
        };
        self.rest = rest;
        Ok(taken)
    }

    #[inline(always)]
    pub fn block<B: Block>(
        &mut self,
        len: usize,
        element: &'static &'static str,
    ) -> Result<B::Ref<'a>, Fault> {
        let bytes = self.take(len, element)?;
        B::read(bytes, self.version).ok_or_else(|| self.too_short::<B>(bytes, len, element))
    }

    #[inline(always)]
    fn too_short<B: Block>(&self, place: &[u8], len: usize, element: &'static &'static str) -> Fault {
        let required = saturate(B::required_len(self.version));
        Fault::at(place, element, Kind::BlockTooShort { len: saturate(len), required })
    }

    #[inline(always)]
    fn group_header<P: Pass>(&mut self, spec: &'static GroupSpec) -> Result<(&'a [u8], usize, usize), Fault> {
        let header = self.take(spec.header_bytes.len(), &spec.element)?;
        let found = (spec.block_length.read(header), spec.count.read(header));
        let expected =
            (if P::IS_STRICT { spec.block_len } else { found.0 }, P::expected_count(spec).unwrap_or(found.1));
        if found != expected && !P::IS_PROVEN {
            super::cold();
            return Err(Fault::UNEXPECTED);
        }
        Ok((header, expected.0, expected.1))
    }

    /// Reads an entry of this version with a pass that expects a certain shape. If it has
    /// another, the cursor stays where it is.
    #[inline(always)]
    pub(crate) fn attempt<P: Pass, E: Walk<'a, V>, V>(
        &mut self,
        spec: &GroupSpec,
        block_len: usize,
        visitor: &mut V,
    ) -> Option<E> {
        let start = self.rest;
        let entry =
            if block_len == spec.block_len { E::read::<P>(self, spec.block_len, visitor).ok() } else { None };
        if entry.is_none() {
            self.rest = start;
        }
        entry
    }

    /// Steps over a group of fixed-size entries. `guess` names a slot that no other group of
    /// the message uses.
    #[inline(always)]
    pub fn fixed<P: Pass, B: Block, V>(
        &mut self,
        spec: &'static GroupSpec,
        guess: Option<usize>,
        visitor: &mut V,
        visit: impl Fn(&mut V, Fixed<'a, B>) -> Result<(), Fault>,
    ) -> Result<Fixed<'a, B>, Fault> {
        let (header, stride, count) = self.group_header::<P>(spec)?;
        let guess = guess
            .and_then(|slot| self.guesses.get_mut(slot))
            .filter(|_| stride == spec.block_len && P::expected_count(spec).is_none());
        let len = match guess {
            Some(guess) if guess.count == count => guess.len,
            Some(guess) => {
                super::cold();
                *guess = Guess { count, len: count.saturating_mul(stride) };
                guess.len
            }
            None if count > 0 && stride < B::required_len(self.version) => {
                return Err(self.too_short::<B>(header, stride, &spec.element));
            }
            None => count.saturating_mul(stride),
        };
        let group = Fixed::new(self.take(len, &spec.element)?, stride, count, self.version);
        visit(visitor, group)?;
        Ok(group)
    }

    /// Steps over a group of variable-size entries, and calls `each` after every one that `skim`
    /// leaves. That gets the block length and the entries left, and says how many it stepped over.
    #[inline(always)]
    pub fn group<P: Pass, E: Walk<'a, V>, V>(
        &mut self,
        spec: &'static GroupSpec,
        visitor: &mut V,
        skim: impl Fn(&mut V, &mut Self, usize, usize) -> usize,
        each: impl Fn(&mut V, &E) -> Result<(), Fault>,
    ) -> Result<Group<'a, E>, Fault> {
        let (_, block_len, count) = self.group_header::<P>(spec)?;
        let block_len = if block_len == spec.block_len { spec.block_len } else { unusual(block_len) };
        let start = self.rest;
        let mut left = count;
        while let Some(after) = (left - skim(visitor, self, block_len, left)).checked_sub(1) {
            left = after;
            let before = self.rest.len();
            let entry = E::read::<P::Nested>(self, block_len, visitor)?;
            each(visitor, &entry)?;
            // An entry can be empty in a version that has none of its parts. Then all are.
            if self.rest.len() == before {
                break;
            }
        }
        Ok(Group::new(self.since(start), block_len, count, self.version))
    }

    /// Steps over a group whose entries are text alone.
    #[inline(always)]
    pub fn texts<P: Pass, E: Walk<'a, ()>, V>(
        &mut self,
        spec: &'static GroupSpec,
        visitor: &mut V,
        visit: impl Fn(&mut V, &Group<'a, E>) -> Result<(), Fault>,
    ) -> Result<Group<'a, E>, Fault> {
        let start = *self;
        let group = self.group::<Skip, E, ()>(spec, &mut (), |_, _, _, _| 0, |_, _| Ok(()))?;
        if P::Nested::TEXT != Text::Skip && !group.as_bytes().is_ascii() {
            check_each_text::<E>(start.rest, start.version, spec)?;
        }
        visit(visitor, &group)?;
        Ok(group)
    }

    #[inline(always)]
    pub fn data(&mut self, spec: &'static DataSpec) -> Result<&'a [u8], Fault> {
        let prefix = self.take(spec.prefix_len, &spec.element)?;
        self.take(spec.length.read(prefix), &spec.element)
    }

    #[inline(always)]
    pub fn text<P: Pass>(&mut self, spec: &'static DataSpec) -> Result<&'a str, Fault> {
        let bytes = self.data(spec)?;
        if P::TEXT == Text::Skip || bytes.is_empty() || (P::TEXT == Text::Validate && bytes.is_ascii()) {
            return Ok("");
        }
        if !self.text.is_empty() {
            let end = self.text.len().wrapping_sub(self.rest.len());
            if let Some(text) = self.text.get(end.wrapping_sub(bytes.len())..end) {
                return Ok(text);
            }
        }
        str::from_utf8(bytes).map_err(|error| {
            let place = bytes.get(error.valid_up_to()..).unwrap_or(bytes);
            Fault::at(place, &spec.element, Kind::InvalidUtf8)
        })
    }
}

/// Hides that both arms of the caller's test give the same length. The usual arm then yields a
/// constant, and the next entry's address does not wait for the load of the header.
#[cold]
#[inline(never)]
fn unusual(block_len: usize) -> usize {
    core::hint::black_box(block_len)
}

#[inline(never)]
fn check_each_text<'a, E: Walk<'a, ()>>(
    group: &'a [u8],
    version: u32,
    spec: &'static GroupSpec,
) -> Result<(), Fault> {
    Cursor::new(group, version).group::<Check, E, ()>(spec, &mut (), |_, _, _, _| 0, |_, _| Ok(())).map(drop)
}

/// A message header that names the right schema.
#[derive(Debug)]
pub struct Header<'a> {
    pub template_id: u32,
    block_len: usize,
    body: Cursor<'a>,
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
        return refuse(Kind::Truncated);
    };
    match spec.schema_id.read_u32(header) {
        id if id != spec.expected_schema_id => refuse(Kind::ForeignSchema { id }),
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
fn expect_header<'a>(message: &'a [u8], spec: &'static MessageSpec) -> Result<Header<'a>, DecodeError> {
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
pub fn parse<'a, E: Walk<'a, V>, V>(
    message: &'a [u8],
    spec: &'static MessageSpec,
    visitor: &mut V,
) -> Result<(E, &'a [u8]), DecodeError> {
    let Header { mut body, block_len, .. } = expect_header(message, spec)?;
    match E::read::<Check>(&mut body, block_len, visitor) {
        Ok(view) => Ok((view, body.since(message))),
        Err(fault) => Err(fault.within(message)),
    }
}
