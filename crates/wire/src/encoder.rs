//! The parts of an encoder that all schemas share.
//!
//! The first error is kept until `finish`. If every step returned a `Result`, ignoring one would end in `Ok`
//! and a corrupt message.
//!
//! Every step is `inline(always)`, and every length that the schema fixes is a constant of its caller
//! or of a type. So what an encoder compiles to does not depend on what the optimiser chooses to inline.

use core::marker::PhantomData;

use zerocopy::IntoBytes;

use super::error::{EncodeError, EncodeErrorKind as Kind};
use super::layout::{Block, DataSpec, GroupSpec, Headed, MessageSpec, Single};
use super::sink::Sink;
use super::value::Order;

/// A message being written.
#[derive(Debug)]
pub struct Writer<S: Sink> {
    sink: S,
    /// The header and the block, which can still be replaced.
    start: S::Place,
    error: Option<EncodeError>,
}

impl<S: Sink> Writer<S> {
    #[inline(always)]
    pub fn start<B: Block>(mut sink: S, spec: &'static MessageSpec, block: B) -> Self {
        let start = sink.put(spec.header_bytes, block.as_bytes(), B::PADDING);
        Self { sink, start, error: None }
    }

    #[inline(always)]
    pub fn complete<B>(self, spec: &'static MessageSpec) -> Complete<S, B> {
        Complete { writer: self, spec, block: PhantomData }
    }

    #[inline(always)]
    fn fail(&mut self, element: &'static &'static str, kind: Kind) {
        self.error.get_or_insert(EncodeError::new(element, kind));
    }

    /// Writes the headers of several empty groups.
    #[inline(always)]
    pub fn empty_groups(&mut self, headers: &'static [u8]) {
        self.sink.put(headers, &[], 0);
    }

    /// Writes a group's header, lets `fill` add the entries, and patches their count in.
    #[inline(always)]
    pub fn group<B: Block>(&mut self, spec: &'static GroupSpec, fill: impl FnOnce(Entries<'_, S, B>)) {
        let mut header = self.sink.put(spec.header_bytes, &[], 0);
        let mut count = 0;
        fill(Entries { writer: self, count: &mut count, block: PhantomData });
        if count > spec.max_count {
            self.fail(&spec.element, Kind::TooMany { count, limit: spec.max_count });
        } else if count < spec.min_count {
            self.fail(&spec.element, Kind::TooFew { count, limit: spec.min_count });
        }
        spec.count.write(self.sink.written(&mut header), count);
    }

    #[inline(always)]
    pub fn fixed<B: Block>(
        &mut self,
        spec: &'static GroupSpec,
        fill: impl FnOnce(&mut FixedEncoder<'_, S, B>),
    ) {
        self.group(
            spec,
            #[inline(always)]
            |entries| fill(&mut FixedEncoder(entries)),
        );
    }

    /// `PREFIX` is the spec's `prefix_len`.
    #[inline(always)]
    pub fn data<const PREFIX: usize>(&mut self, spec: &'static DataSpec, bytes: &[u8]) {
        if bytes.len() > spec.max_len {
            return self.fail(&spec.element, Kind::TooLong { len: bytes.len(), limit: spec.max_len });
        }
        if spec.ascii && !bytes.is_ascii() {
            return self.fail(&spec.element, Kind::NotAscii);
        }
        let mut prefix = [0; PREFIX];
        spec.length.write(&mut prefix, bytes.len());
        self.sink.put_variable(&prefix, bytes);
    }
}

/// A message with all of its parts written. `B` is its generated `Block`.
#[derive(Debug)]
#[must_use = "the message is not valid until `finish` says so"]
pub struct Complete<S: Sink, B> {
    writer: Writer<S>,
    spec: &'static MessageSpec,
    block: PhantomData<B>,
}

impl<S: Sink, B: Block> Complete<S, B> {
    /// Replaces the fixed block, for fields that depend on what followed it.
    #[inline(always)]
    pub fn with_block(mut self, block: B) -> Self {
        let written = self.writer.sink.written(&mut self.writer.start);
        if let Some(Ok((place, _))) = written.get_mut(self.spec.header_bytes.len()..).map(B::mut_from_prefix)
        {
            *place = block;
        }
        self
    }

    /// Ends the message and gives its length in bytes.
    ///
    /// # Errors
    ///
    /// The first limit that the message broke, or a slice that was too short.
    #[inline(always)]
    pub fn finish(self) -> Result<usize, EncodeError> {
        let Writer { mut sink, error, .. } = self.writer;
        match error {
            Some(error) => Err(error),
            None => sink.commit().map_err(|kind| EncodeError::new(&self.spec.element, kind)),
        }
    }
}

impl<S: Sink, B: Headed> Complete<S, B> {
    /// Sets the header members that the schema adds to those of the SBE standard. They are zero by default.
    #[inline(always)]
    pub fn with_header(mut self, header: B::Header) -> Self {
        B::copy_further(header.as_bytes(), self.writer.sink.written(&mut self.writer.start));
        self
    }
}

/// Ties a value to one call of a closure: the lifetime can neither grow nor shrink, so values
/// of two groups or entries cannot be exchanged.
type Brand<'a> = PhantomData<fn(&'a ()) -> &'a ()>;

/// A group being written.
#[derive(Debug)]
pub struct Entries<'a, S: Sink, B> {
    writer: &'a mut Writer<S>,
    count: &'a mut usize,
    block: PhantomData<B>,
}

impl<S: Sink, B: Block> Entries<'_, S, B> {
    #[inline(always)]
    pub fn push(&mut self, block: B) -> OpenEntry<'_, S> {
        *self.count = self.count.wrapping_add(1);
        self.writer.sink.put(block.as_bytes(), &[], B::PADDING);
        OpenEntry { writer: self.writer, brand: PhantomData }
    }

    /// Makes `finish` fail, since an owned entry has a required enum that was never set.
    #[inline(always)]
    pub fn refuse_unset(&mut self, element: &'static &'static str) {
        self.writer.fail(element, Kind::NotSet);
    }
}

/// Adds fixed-size entries to a group, and counts them. `B` is the group's generated `Block`.
#[derive(Debug)]
pub struct FixedEncoder<'a, S: Sink, B>(#[doc(hidden)] pub Entries<'a, S, B>);

impl<S: Sink, B: Block> FixedEncoder<'_, S, B> {
    /// Adds one entry.
    #[inline(always)]
    pub fn push(&mut self, entry: B) {
        self.0.push(entry);
    }

    /// Adds several entries, with one copy unless the schema pads them.
    #[inline(always)]
    pub fn extend_from_slice(&mut self, entries: &[B]) {
        if B::PADDING == 0 {
            if !entries.is_empty() {
                *self.0.count = self.0.count.saturating_add(entries.len());
                self.0.writer.sink.put(entries.as_bytes(), &[], 0);
            }
            return;
        }
        for &entry in entries {
            self.push(entry);
        }
    }

    /// Adds `count` entries that are one number each.
    #[inline(always)]
    fn put_packed(&mut self, bytes: &[u8], count: usize) {
        *self.0.count = self.0.count.saturating_add(count);
        self.0.writer.sink.put_variable(&[], bytes);
    }
}

impl<S: Sink, B: Single> FixedEncoder<'_, S, B> {
    /// Adds entries that are one number each, with one copy if the byte orders agree.
    #[inline(always)]
    pub fn extend_from_values(&mut self, values: &[B::Value]) {
        if B::ORDER == Order::NATIVE || size_of::<B>() == 1 {
            return self.put_packed(values.as_bytes(), values.len());
        }
        for mut value in values.iter().copied() {
            value.as_mut_bytes().reverse();
            self.put_packed(value.as_bytes(), 1);
        }
    }
}

impl<S: Sink, B: Single<Value = u32>> FixedEncoder<'_, S, B> {
    /// Adds numbers that are in the schema's byte order already.
    #[inline(always)]
    #[doc(hidden)]
    pub fn extend_from_encoded(&mut self, values: &[[u8; 4]]) {
        self.put_packed(values.as_flattened(), values.len());
    }
}

impl<S: Sink, B: Single<Value = i8>> FixedEncoder<'_, S, B> {
    /// Adds a blob to a group of signed bytes, which is how Java schemas spell one.
    #[inline(always)]
    pub fn extend_from_bytes(&mut self, bytes: &[u8]) {
        self.put_packed(bytes, bytes.len());
    }
}

/// An entry being written.
#[derive(Debug)]
pub struct OpenEntry<'e, S: Sink> {
    pub writer: &'e mut Writer<S>,
    brand: Brand<'e>,
}

impl<'e, S: Sink> OpenEntry<'e, S> {
    #[inline(always)]
    pub fn done(self) -> EntryDone<'e> {
        EntryDone(self.brand)
    }
}

/// Proof that every part of one entry has been written.
#[derive(Debug)]
#[must_use = "return this from the closure that writes the entry"]
pub struct EntryDone<'e>(Brand<'e>);

/// Writes a message that is already encoded.
pub fn copy_message(bytes: &[u8], mut sink: impl Sink) -> Result<usize, EncodeError> {
    sink.put(bytes, &[], 0);
    sink.commit().map_err(|kind| EncodeError::new(&"message", kind))
}

/// Writes the bytes of a view, unless they may be only the start of a message of that `newer_version`.
#[inline]
pub fn copy_view(bytes: &[u8], newer_version: Option<u32>, sink: impl Sink) -> Result<usize, EncodeError> {
    match newer_version {
        Some(version) => Err(EncodeError::new(&"message", Kind::NewerVersion { version })),
        None => copy_message(bytes, sink),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::AppendSink;
    use crate::layout::Uint;
    use crate::samples::Padded;

    /// The bytes of some parts, or the first error.
    fn written(parts: impl FnOnce(&mut Writer<AppendSink<'_, Vec<u8>>>)) -> Result<Vec<u8>, Kind> {
        let mut bytes = Vec::new();
        let mut writer = Writer { sink: AppendSink::new(&mut bytes), start: 0, error: None };
        parts(&mut writer);
        crate::sink::sealed::Sink::commit(&mut writer.sink)?;
        let error = writer.error;
        drop(writer);
        error.map_or(Ok(bytes), |error| Err(error.kind()))
    }

    #[test]
    fn data_keeps_to_its_length_and_its_character_set() {
        const LENGTH: Uint = Uint::new(0, 1, Order::Little);
        const SPEC: DataSpec =
            DataSpec { element: "", prefix_len: 1, length: LENGTH, max_len: 2, ascii: true };
        let write = |text: &str| written(|writer| writer.data::<1>(&SPEC, text.as_bytes()));
        assert_eq!(write("ab"), Ok(b"\x02ab".into()));
        assert_eq!(write("abcd"), Err(Kind::TooLong { len: 4, limit: 2 }));
        assert_eq!(write("é"), Err(Kind::NotAscii));
    }

    #[test]
    fn a_slice_of_entries_gets_the_padding_of_its_schema() {
        const PADDED: GroupSpec = GroupSpec {
            element: "",
            header_bytes: &[5, 0, 0, 0],
            block_length: Uint::new(0, 2, Order::Little),
            count: Uint::new(2, 2, Order::Little),
            min_count: 0,
            max_count: 9,
            block_len: 5,
        };
        let entries = [1, 2].map(|count| Padded([count, 0, 0, 0]));
        let bytes = written(|writer| writer.fixed(&PADDED, |group| group.extend_from_slice(&entries)));
        assert_eq!(bytes.unwrap(), [5, 0, 2, 0, 1, 0, 0, 0, 0, 2, 0, 0, 0, 0]);
    }
}
