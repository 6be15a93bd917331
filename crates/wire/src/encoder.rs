//! The parts of an encoder that all schemas share.
//!
//! The first error is kept until `finish`. If every step returned a `Result`, ignoring one would end in `Ok`
//! and a corrupt message.
//!
//! Functions that take a spec are `inline(always)`, for the reason given in `cursor.rs`.

use core::marker::PhantomData;

use zerocopy::IntoBytes;

use super::error::{EncodeError, EncodeErrorKind as Kind};
use super::layout::{Block, DataSpec, GroupSpec, Headed, MessageSpec, Required, Single};
use super::sink::Sink;
use super::value::Order;

/// A message being written.
#[derive(Debug)]
pub struct Writer<S> {
    sink: S,
    error: Option<EncodeError>,
    /// Of the message's own block, which can still be replaced.
    unset: Option<&'static Required>,
}

#[inline(always)]
fn first_unset(required: &'static [Required], block: &[u8]) -> Option<&'static Required> {
    required
        .iter()
        .find(|Required(_, offset, null)| block.get(*offset..).is_some_and(|it| it.starts_with(null)))
}

impl<S: Sink> Writer<S> {
    #[inline(always)]
    pub fn start<B: Block>(sink: S, spec: &'static MessageSpec, block: B) -> Self {
        let mut writer = Self { sink, error: None, unset: first_unset(spec.required, block.as_bytes()) };
        writer.sink.put(spec.header_bytes);
        writer.block(block, spec.block_len);
        writer
    }

    #[inline]
    pub fn complete<B>(self, spec: &'static MessageSpec) -> Complete<S, B> {
        Complete { writer: self, spec, block: PhantomData }
    }

    #[inline]
    fn fail(&mut self, element: &'static &'static str, kind: Kind) {
        self.error.get_or_insert(EncodeError::new(element, kind));
    }

    #[inline]
    fn block<B: Block>(&mut self, block: B, block_len: usize) {
        self.sink.put(block.as_bytes());
        self.zeros(block_len.saturating_sub(size_of::<B>()));
    }

    #[inline]
    fn zeros(&mut self, mut len: usize) {
        const ZEROS: [u8; 64] = [0; 64];
        while len > 0 {
            let piece = ZEROS.get(..len).unwrap_or(&ZEROS);
            self.sink.put(piece);
            len -= piece.len();
        }
    }

    /// Writes a group's header, lets `fill` add the entries, and patches their count in.
    #[inline(always)]
    pub fn group<B: Block>(&mut self, spec: &'static GroupSpec, fill: impl FnOnce(Entries<'_, S, B>)) {
        let start = self.sink.len();
        self.sink.put(spec.header_bytes);
        let mut count = 0;
        fill(Entries {
            writer: self,
            block_len: spec.block_len,
            required: spec.required,
            count: &mut count,
            block: PhantomData,
        });
        if count > spec.max_count {
            self.fail(&spec.element, Kind::TooMany { count, limit: spec.max_count });
        } else if count < spec.min_count {
            self.fail(&spec.element, Kind::TooFew { count, limit: spec.min_count });
        }
        if let Some(header) = self.sink.written(start, spec.header_bytes.len()) {
            spec.count.write(header, count);
        }
    }

    #[inline(always)]
    pub fn fixed<B: Block>(
        &mut self,
        spec: &'static GroupSpec,
        fill: impl FnOnce(&mut FixedEncoder<'_, S, B>),
    ) {
        self.group(
            spec,
            #[inline]
            |entries| fill(&mut FixedEncoder(entries)),
        );
    }

    #[inline(always)]
    pub fn data(&mut self, spec: &'static DataSpec, bytes: &[u8]) {
        if bytes.len() > spec.max_len {
            return self.fail(&spec.element, Kind::TooLong { len: bytes.len(), limit: spec.max_len });
        }
        if spec.ascii && !bytes.is_ascii() {
            return self.fail(&spec.element, Kind::NotAscii);
        }
        let start = self.sink.len();
        self.zeros(spec.prefix_len);
        if let Some(prefix) = self.sink.written(start, spec.prefix_len) {
            spec.length.write(prefix, bytes.len());
        }
        self.sink.put(bytes);
    }
}

/// A message with all of its parts written. `B` is its generated `Block`.
#[derive(Debug)]
#[must_use = "the message is not valid until `finish` says so"]
pub struct Complete<S, B> {
    writer: Writer<S>,
    spec: &'static MessageSpec,
    block: PhantomData<B>,
}

impl<S: Sink, B: Block> Complete<S, B> {
    /// Replaces the fixed block, for fields that depend on what followed it.
    #[inline]
    pub fn with_block(mut self, block: B) -> Self {
        self.writer.unset = first_unset(self.spec.required, block.as_bytes());
        if let Some(place) = self.writer.sink.written(self.spec.header_bytes.len(), size_of::<B>()) {
            place.copy_from_slice(block.as_bytes());
        }
        self
    }

    /// Ends the message and gives its length in bytes.
    ///
    /// # Errors
    ///
    /// The first limit that the message broke, a required enum that was never set, or a slice that was too short.
    #[inline]
    pub fn finish(self) -> Result<usize, EncodeError> {
        let Writer { mut sink, error, unset } = self.writer;
        if let Some(error) =
            error.or(unset.map(|Required(element, ..)| EncodeError::new(element, Kind::NotSet)))
        {
            return Err(error);
        }
        let len = sink.len();
        sink.commit().map_err(|kind| EncodeError::new(&self.spec.element, kind))?;
        Ok(len)
    }
}

impl<S: Sink, B: Headed> Complete<S, B> {
    /// Sets the header members that the schema adds to those of the SBE standard. They are zero by default.
    #[inline]
    pub fn with_header(mut self, header: B::Header) -> Self {
        if let Some(place) = self.writer.sink.written(0, self.spec.header_bytes.len()) {
            B::copy_further(header.as_bytes(), place);
        }
        self
    }
}

/// Ties a value to one call of a closure: the lifetime can neither grow nor shrink, so values
/// of two groups or entries cannot be exchanged.
type Brand<'a> = PhantomData<fn(&'a ()) -> &'a ()>;

/// A group being written.
#[derive(Debug)]
pub struct Entries<'a, S, B> {
    writer: &'a mut Writer<S>,
    block_len: usize,
    required: &'static [Required],
    count: &'a mut usize,
    block: PhantomData<B>,
}

impl<S: Sink, B: Block> Entries<'_, S, B> {
    #[inline]
    pub fn push(&mut self, block: B) -> OpenEntry<'_, S> {
        *self.count = self.count.wrapping_add(1);
        if let Some(Required(element, ..)) = first_unset(self.required, block.as_bytes()) {
            self.writer.fail(element, Kind::NotSet);
        }
        self.writer.block(block, self.block_len);
        OpenEntry { writer: self.writer, brand: PhantomData }
    }
}

/// Adds fixed-size entries to a group, and counts them. `B` is the group's generated `Block`.
#[derive(Debug)]
pub struct FixedEncoder<'a, S, B>(Entries<'a, S, B>);

impl<S: Sink, B: Block> FixedEncoder<'_, S, B> {
    /// Adds one entry.
    #[inline]
    pub fn push(&mut self, entry: B) {
        self.0.push(entry);
    }

    /// Adds several entries, with one copy unless the schema pads them.
    // Inlined, the copy has a constant length and the sink stays in registers.
    #[inline(always)]
    pub fn extend_from_slice(&mut self, entries: &[B]) {
        if self.0.block_len == size_of::<B>() && self.0.required.is_empty() {
            self.put_packed(entries.as_bytes(), entries.len());
        } else {
            entries.iter().for_each(|&entry| self.push(entry));
        }
    }

    #[inline]
    fn put_packed(&mut self, bytes: &[u8], count: usize) {
        if count > 0 {
            *self.0.count = self.0.count.saturating_add(count);
            self.0.writer.sink.put(bytes);
        }
    }
}

impl<S: Sink, B: Single> FixedEncoder<'_, S, B> {
    /// Adds entries that are one number each, with one copy if the byte orders agree.
    #[inline]
    pub fn extend_from_values(&mut self, values: &[B::Value]) {
        if B::ORDER == Order::NATIVE || size_of::<B>() == 1 {
            return self.put_packed(values.as_bytes(), values.len());
        }
        for &value in values {
            let mut entry = B::new_zeroed();
            B::ORDER.set(entry.as_mut_bytes(), 0, value);
            self.push(entry);
        }
    }
}

impl<S: Sink, B: Single<Value = u32>> FixedEncoder<'_, S, B> {
    /// Adds numbers that are in the schema's byte order already.
    #[inline]
    #[doc(hidden)]
    pub fn extend_from_encoded(&mut self, values: &[[u8; 4]]) {
        self.put_packed(values.as_flattened(), values.len());
    }
}

impl<S: Sink, B: Single<Value = i8>> FixedEncoder<'_, S, B> {
    /// Adds a blob to a group of signed bytes, which is how Java schemas spell one.
    #[inline]
    pub fn extend_from_bytes(&mut self, bytes: &[u8]) {
        self.put_packed(bytes, bytes.len());
    }
}

/// An entry being written.
#[derive(Debug)]
pub struct OpenEntry<'e, S> {
    pub writer: &'e mut Writer<S>,
    brand: Brand<'e>,
}

impl<'e, S> OpenEntry<'e, S> {
    #[inline]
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
    sink.put(bytes);
    sink.commit().map(|()| bytes.len()).map_err(|kind| EncodeError::new(&"message", kind))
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
    use crate::samples::Bin;

    /// The bytes of some parts, or the first error.
    fn written(parts: impl FnOnce(&mut Writer<AppendSink<'_, Vec<u8>>>)) -> Result<Vec<u8>, Kind> {
        let mut bytes = Vec::new();
        let mut writer = Writer { sink: AppendSink::new(&mut bytes), error: None, unset: None };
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
        let write = |text: &str| written(|writer| writer.data(&SPEC, text.as_bytes()));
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
            required: &[],
        };
        let entries = [1, 2].map(|count| Order::Little.get::<Bin>(&[count, 0, 0, 0], 0));
        let bytes = written(|writer| writer.fixed(&PADDED, |group| group.extend_from_slice(&entries)));
        assert_eq!(bytes.unwrap(), [5, 0, 2, 0, 1, 0, 0, 0, 0, 2, 0, 0, 0, 0]);
    }
}
