//! The walk over a message. One generated `read` function per block serves to check a message,
//! to read an entry and to step over one; a [`Pass`] selects which.

use super::error::{DecodeErrorKind as Kind, Fault};
use super::fixed::Fixed;
use super::group::Group;
use super::layout::{Block, DataSpec, GroupSpec, saturate};
use super::pass::{Check, Pass, Skip};
use super::text;

/// The view of a message, or of an entry that has groups or variable-length data.
pub trait Walk<'a, V>: Sized {
    /// Reads one, and shows the groups in it to a visitor on the way.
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
    version: u32,
    guesses: [Guess; 4],
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub(super) fn new(rest: &'a [u8], version: u32) -> Self {
        Self { rest, version, guesses: Default::default() }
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
        start.get(..start.len().saturating_sub(self.rest.len())).unwrap_or_default()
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
            None if stride == spec.block_len => count.saturating_mul(spec.block_len),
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
        if count == 0 {
            return Ok(Group::new(self.since(self.rest), block_len, 0, self.version));
        }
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

    /// Like [`Self::group`], in a function of its own. The walk over groups within groups is long,
    /// and would leave the rest of a message short of registers.
    #[inline(always)]
    pub fn group_apart<P: Pass, E: Walk<'a, V>, V>(
        &mut self,
        spec: &'static GroupSpec,
        visitor: &mut V,
        skim: impl Fn(&mut V, &mut Self, usize, usize) -> usize,
        each: impl Fn(&mut V, &E) -> Result<(), Fault>,
    ) -> Result<Group<'a, E>, Fault> {
        let (whole, version) = (self.rest, self.version);
        let (_, block_len, count) = self.group_header::<P>(spec)?;
        let walk = move || {
            let group = Cursor::new(whole, version).group::<P, E, V>(spec, visitor, skim, each)?;
            Ok(group.as_bytes().len())
        };
        let len = if count == 0 { 0 } else { out_of_line(walk)? };
        Ok(Group::new(self.take(len, &spec.element)?, block_len, count, version))
    }

    /// Steps over a group whose entries are text alone, and so are often ASCII as a whole.
    #[inline(always)]
    pub fn texts<P: Pass, E: Walk<'a, ()>, V>(
        &mut self,
        spec: &'static GroupSpec,
        visitor: &mut V,
        visit: impl Fn(&mut V, &Group<'a, E>) -> Result<(), Fault>,
    ) -> Result<Group<'a, E>, Fault> {
        let start = *self;
        let group = self.group::<Skip, E, ()>(spec, &mut (), |_, _, _, _| 0, |_, _| Ok(()))?;
        if P::Nested::READS_TEXT && !group.is_empty() && !text::is_ascii(group.as_bytes()) {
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
        if !P::READS_TEXT || bytes.is_empty() {
            return Ok("");
        }
        text::to_str(bytes).map_err(|place| Fault::at(place, &spec.element, Kind::InvalidUtf8))
    }
}

#[inline(never)]
fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
    work()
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
