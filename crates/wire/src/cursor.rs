//! The walk over a message. One generated `read_parts` function per block serves to check a message,
//! to read an entry and to step over one; a [`WalkMode`] selects which.
//!
//! A function that takes a spec (a constant from `layout`, such as a `GroupSpec`) is `inline(always)`. Once
//! the spec is known it shrinks to a few instructions, but the compiler judges it by its size before that,
//! and would not inline it.

use super::error::{DecodeErrorKind as Kind, Fault};
use super::fixed::Fixed;
use super::group::Group;
use super::layout::{Block, DataSpec, GroupSpec, saturate};
use super::mode::{Skip, TextMode, WalkMode};
use super::text;

/// The view of a message, or of an entry that has groups or variable-length data.
pub trait Walk<'a>: Sized {
    type Block: Block;
    const ELEMENT: &'static &'static str;
    /// Whether it takes no bytes in a version that has none of its parts.
    const MAY_BE_EMPTY: bool = false;

    /// Reads the groups and data that follow `block`, which begins at `start`.
    fn read_parts<P: WalkMode>(
        cursor: &mut Cursor<'a>,
        block: <Self::Block as Block>::Ref<'a>,
        start: &'a [u8],
    ) -> Result<Self, Fault>;

    #[inline(always)]
    fn read<P: WalkMode>(cursor: &mut Cursor<'a>, block_len: usize) -> Result<Self, Fault> {
        let start = cursor.rest();
        let block = cursor.block::<Self::Block>(block_len, Self::ELEMENT)?;
        Self::read_parts::<P>(cursor, block, start)
    }

    /// How many zero-length entries lie within the entries of `group`. The generator overrides this only
    /// where the schema allows any, which spares all other groups a walk.
    #[inline]
    fn empty_entries_within(_group: Group<'a, Self>) -> usize {
        0
    }
}

/// A position in a message.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    rest: &'a [u8],
    version: u32,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(rest: &'a [u8], version: u32) -> Self {
        Self { rest, version }
    }

    #[inline]
    pub fn version(&self) -> u32 {
        self.version
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The bytes consumed since [`Self::rest`] gave `start`.
    #[inline]
    pub fn since(&self, start: &'a [u8]) -> &'a [u8] {
        start.get(..start.len().wrapping_sub(self.rest.len())).unwrap_or_default()
    }

    #[inline(always)]
    pub fn take(&mut self, len: usize, element: &'static &'static str) -> Result<&'a [u8], Fault> {
        let Some((taken, rest)) = self.rest.split_at_checked(len) else {
            return Err(Fault::truncated(self.rest, element, len));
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
        let Some(block) = B::read(bytes, self.version) else {
            return Err(self.too_short::<B>(bytes, len, element));
        };
        Ok(block)
    }

    #[inline]
    fn too_short<B: Block>(&self, place: &[u8], len: usize, element: &'static &'static str) -> Fault {
        let required = saturate(B::required_len(self.version));
        Fault::at(place, element, Kind::BlockTooShort { len: saturate(len), required })
    }

    /// Reads a group's header, and gives the block length and the number of entries.
    #[inline(always)]
    pub fn group_header(&mut self, spec: &'static GroupSpec) -> Result<(usize, usize), Fault> {
        let header = self.take(spec.header_bytes.len(), &spec.element)?;
        Ok((spec.block_length.read(header), spec.count.read(header)))
    }

    /// Steps over a group of fixed-size entries.
    #[inline(always)]
    pub fn fixed<B: Block>(&mut self, spec: &'static GroupSpec) -> Result<Fixed<'a, B>, Fault> {
        let header = self.rest;
        let (stride, count) = self.group_header(spec)?;
        let required = B::required_len(self.version);
        if stride < required {
            super::cold();
            if count > 0 {
                return Err(self.too_short::<B>(header, stride, &spec.element));
            }
            // An empty group may state any block length.
            return Ok(Fixed::new(self.since(self.rest), required, 0, self.version));
        }
        let entries = self.take(count.saturating_mul(stride), &spec.element)?;
        Ok(Fixed::new(entries, stride, count, self.version))
    }

    /// Like [`Self::fixed`]. The usual walk takes only this version's block length, which makes that a constant.
    #[inline(always)]
    pub fn usual_fixed<P: WalkMode, B: Block>(
        &mut self,
        spec: &'static GroupSpec,
    ) -> Result<Fixed<'a, B>, Fault> {
        if !P::IS_USUAL {
            return self.fixed(spec);
        }
        let (stride, count) = self.group_header(spec)?;
        if stride != spec.block_len {
            return Err(self.too_short::<B>(self.rest, stride, &spec.element));
        }
        let entries = self.take(count.saturating_mul(spec.block_len), &spec.element)?;
        Ok(Fixed::new(entries, spec.block_len, count, self.version))
    }

    /// Steps over the headers of several empty groups, with one comparison.
    #[inline(always)]
    pub fn empty_groups(&mut self, headers: &'static [u8]) -> Result<(), Fault> {
        let Some(rest) = self.rest.strip_prefix(headers) else {
            return Err(Fault::at(self.rest, &"", Kind::Misplaced));
        };
        self.rest = rest;
        Ok(())
    }

    /// Steps over a group of variable-size entries.
    #[inline(always)]
    pub fn group<P: WalkMode, E: Walk<'a>>(
        &mut self,
        spec: &'static GroupSpec,
    ) -> Result<Group<'a, E>, Fault> {
        let (block_len, count) = self.group_header(spec)?;
        let start = self.rest;
        for _ in 0..count {
            let before = self.rest.len();
            E::read::<P::Nested>(self, block_len)?;
            // If one entry is empty, all are, so there is no need to loop over a count that may be huge.
            if E::MAY_BE_EMPTY && self.rest.len() == before {
                break;
            }
        }
        Ok(Group::starting(start, start.len() - self.rest.len(), block_len, count, self.version))
    }

    /// Steps over a group whose entries hold only text. One ASCII test of the whole group usually suffices,
    /// and each text is validated separately only if that test fails.
    #[inline(always)]
    pub fn text_group<P: WalkMode, E: Walk<'a>>(
        &mut self,
        spec: &'static GroupSpec,
    ) -> Result<Group<'a, E>, Fault> {
        let mut again = *self;
        let group = self.group::<Skip, E>(spec)?;
        if !matches!(P::Nested::TEXT, TextMode::Skipped) && !text::is_ascii(group.as_bytes()) {
            again.group::<P, E>(spec)?;
        }
        Ok(group)
    }

    #[inline(always)]
    pub fn data(&mut self, spec: &'static DataSpec) -> Result<&'a [u8], Fault> {
        let prefix = self.take(spec.prefix_len, &spec.element)?;
        self.take(spec.length.read(prefix), &spec.element)
    }

    #[inline(always)]
    pub fn text<P: WalkMode>(&mut self, spec: &'static DataSpec) -> Result<&'a str, Fault> {
        let bytes = self.data(spec)?;
        let text = match P::TEXT {
            TextMode::Skipped => Ok(""),
            TextMode::Checked => text::check(bytes).map(|()| ""),
            TextMode::Read => text::to_str(bytes),
        };
        text.map_err(|place| Fault::at(place, &spec.element, Kind::InvalidUtf8))
    }

    /// Steps over `N` consecutive text fields. If the pass reads them, it tries to validate them together.
    #[inline(always)]
    pub fn texts<P: WalkMode, const N: usize>(
        &mut self,
        specs: [&'static DataSpec; N],
    ) -> Result<[&'a str; N], Fault> {
        let mut ahead = *self;
        if matches!(P::TEXT, TextMode::Read)
            && let Some(texts) = ahead.texts_at_once(specs)
        {
            *self = ahead;
            return Ok(texts);
        }
        if matches!(P::TEXT, TextMode::Read) {
            super::cold();
        }
        let mut texts = [""; N];
        for (text, spec) in texts.iter_mut().zip(specs) {
            *text = self.text::<P>(spec)?;
        }
        Ok(texts)
    }

    /// Validates consecutive texts in one call, length prefixes included, since a length under 128 is itself
    /// ASCII. Gives `None` if a text is longer or anything is invalid.
    #[inline(always)]
    fn texts_at_once<const N: usize>(&mut self, specs: [&'static DataSpec; N]) -> Option<[&'a str; N]> {
        let (start, mut lens) = (self.rest, [0; N]);
        for (len, spec) in lens.iter_mut().zip(specs) {
            *len = Some(self.data(spec).ok()?.len()).filter(|&len| len < text::ASCII_LIMIT)?;
        }
        let (mut region, mut texts) = (text::to_str(self.since(start)).ok()?, [""; N]);
        for ((text, len), spec) in texts.iter_mut().zip(lens).zip(specs) {
            (*text, region) = region.get(spec.prefix_len..)?.split_at_checked(len)?;
        }
        Some(texts)
    }
}
