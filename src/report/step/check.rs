//! The rules of a step that its schema cannot state.

use super::counts::Counts;
use super::offset;
use super::schema::{self, blob_bytes, blobs, collectors, counts, extras, high_counts, learning_rates};
use super::schema::{memory, performance, scalars, tensors, text};
use super::tensor::Lists;
use super::tensors::continues;
use super::view::StepView;
use crate::report::TensorRole;
use crate::wire::__private::{Block, Fault, GroupSpec};
use crate::wire::{DecodeErrorKind as Kind, Fixed};

/// The bytes of a plain list.
#[inline(always)]
fn packed<'a, B: Block>(group: Fixed<'a, B>, spec: &'static GroupSpec) -> Result<&'a [u8], Fault> {
    group.as_bytes().ok_or_else(|| Fault::at(group.raw_bytes(), &spec.element, Kind::NotPacked))
}

/// Refuses a group that is not empty, unless it has `len` entries.
#[inline(always)]
fn empty_or<B: Block>(len: usize, group: Fixed<'_, B>, spec: &'static GroupSpec) -> Result<(), Fault> {
    if group.is_empty() || group.len() == len {
        return Ok(());
    }
    let kind = Kind::count_mismatch(len.try_into().unwrap_or(i32::MAX), group.len());
    Err(Fault::at(group.raw_bytes(), &spec.element, kind))
}

#[cold]
fn fault_in<B: Block>(group: Fixed<'_, B>, index: usize, spec: &'static GroupSpec, kind: Kind) -> Fault {
    let entries = group.raw_bytes();
    Fault::at(entries.get(index * group.stride()..).unwrap_or(entries), &spec.element, kind)
}

/// Follows the offsets into a list of `len` items, each of which has to be at or after the one before.
struct Walk {
    end: u32,
    len: u32,
}

impl Walk {
    #[inline(always)]
    fn advance(&mut self, offset: u32) -> Result<(), Kind> {
        match core::mem::replace(&mut self.end, offset) {
            previous if offset < previous => Err(Kind::OffsetOutOfOrder { offset, previous }),
            _ if offset > self.len => Err(Kind::OffsetOutOfRange { offset, len: self.len }),
            _ => Ok(()),
        }
    }
}

struct TextWalk<'a>(Walk, &'a str);

impl<'a> TextWalk<'a> {
    /// Gives the text up to `offset`.
    #[inline(always)]
    fn advance(&mut self, offset: u32) -> Result<&'a str, Kind> {
        // An offset that goes back or leaves the text fails this one test too.
        let len = (offset as usize).wrapping_sub(self.0.end as usize);
        let Some((part, rest)) = self.1.split_at_checked(len) else {
            return Err(self.0.advance(offset).err().unwrap_or(Kind::OffsetInCharacter { offset }));
        };
        self.0.end = offset;
        self.1 = rest;
        Ok(part)
    }

    /// Passes over the names of a group, and gives the offset of the first.
    #[inline(always)]
    fn names<'g, B: Block>(
        &mut self,
        group: Fixed<'g, B>,
        spec: &'static GroupSpec,
        end: impl Fn(B::Ref<'g>) -> u32,
    ) -> Result<u32, Fault> {
        let start = self.0.end;
        for (index, entry) in group.iter().enumerate() {
            self.advance(end(entry)).map_err(|kind| fault_in(group, index, spec, kind))?;
        }
        Ok(start)
    }
}

#[inline(always)]
pub fn check(wire: schema::View<'_>) -> Result<StepView<'_>, Fault> {
    let bytes = wire.as_bytes();
    let text = crate::wire::__private::to_str(packed(wire.text(), &text::SPEC)?)
        .map_err(|place| Fault::at(place, &text::SPEC.element, Kind::InvalidUtf8))?;
    let mut counts = Counts::default();
    if wire.counts().len() | wire.high_counts().len() > 0 {
        counts.low = packed(wire.counts(), &counts::SPEC)?.as_chunks().0;
        counts.high = packed(wire.high_counts(), &high_counts::SPEC)?.as_chunks().0;
        empty_or(counts.low.len(), wire.high_counts(), &high_counts::SPEC)?;
    }
    empty_or(wire.tensors().len(), wire.extras(), &extras::SPEC)?;
    empty_or(1, wire.memory(), &memory::SPEC)?;
    empty_or(1, wire.performance(), &performance::SPEC)?;

    if wire.blobs().len() | wire.blob_bytes().len() > 0 {
        let mut walk = Walk { end: 0, len: offset(packed(wire.blob_bytes(), &blob_bytes::SPEC)?.len()) };
        for (index, blob) in wire.blobs().iter().enumerate() {
            walk.advance(blob.end()).map_err(|kind| fault_in(wire.blobs(), index, &blobs::SPEC, kind))?;
        }
        if wire.class_end().is_none() {
            empty_or(0, wire.blobs(), &blobs::SPEC)?;
        }
    }

    let mut walk = TextWalk(Walk { end: 0, len: offset(text.len()) }, text);
    let rows = wire.tensors();
    if !rows.is_empty() {
        let end = check_tensors(rows, text, offset(counts.low.len()))?;
        walk.advance(end).map_err(|kind| fault_in(rows, rows.len() - 1, &tensors::SPEC, kind))?;
    }
    let name_starts = [
        walk.names(wire.scalars(), &scalars::SPEC, |it| it.name_end())?,
        walk.names(wire.learning_rates(), &learning_rates::SPEC, |it| it.name_end())?,
        walk.names(wire.collectors(), &collectors::SPEC, |it| it.name_end())?,
    ];
    let root = bytes.get(schema::SPEC.header.len..).unwrap_or_default();
    let in_root = |kind| Fault::at(root, &schema::SPEC.element, kind);
    let ids = [
        walk.advance(wire.session_end()).map_err(in_root)?,
        walk.advance(wire.type_end()).map_err(in_root)?,
        walk.advance(wire.worker_end()).map_err(in_root)?,
    ];
    if let Some(end) = wire.class_end() {
        walk.advance(end).map_err(in_root)?;
    }
    Ok(StepView {
        bytes,
        may_go_on: wire.may_go_on,
        block: wire.block(),
        tensors: Lists { rows, extras: wire.extras(), counts, text },
        memory: wire.memory().get(0),
        performance: wire.performance().get(0),
        scalars: wire.scalars(),
        rates: wire.learning_rates(),
        has_rare_groups: wire.devices().len()
            | wire.norms().len()
            | wire.collectors().len()
            | wire.blobs().len()
            > 0,
        ids,
        name_starts,
    })
}

/// Gives the end of the tensors' names.
#[inline(never)]
fn check_tensors(rows: Fixed<'_, tensors::Block>, text: &str, counts: u32) -> Result<u32, Fault> {
    let mut counts = Walk { end: 0, len: counts };
    let mut names = TextWalk(Walk { end: 0, len: offset(text.len()) }, text);
    let (mut name_start, mut role) = (0, TensorRole::ACTIVATIONS);
    for (index, row) in rows.iter().enumerate() {
        let mut check_row = || {
            [row.bins_end(), row.positive_end(), row.negative_end()]
                .into_iter()
                .try_for_each(|end| counts.advance(end))?;
            let (start, end, previous) = (row.name_start(), row.name_end(), names.0.end);
            if start == previous {
                names.advance(end)?;
            } else if (start, end) != (name_start, previous) || !continues(role, row.role()) {
                return Err(Kind::OffsetOutOfOrder { offset: start, previous });
            }
            name_start = start;
            role = row.role();
            Ok(())
        };
        check_row().map_err(|kind| fault_in(rows, index, &tensors::SPEC, kind))?;
    }
    Ok(names.0.end)
}
