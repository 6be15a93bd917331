//! Decoding with a schema that is only known at run time. It makes the checks that generated code
//! makes, and gives the same JSON.
//!
//! ```
//! use statwire::dynamic::{Decoder, Value, Visitor};
//! use statwire::sbe::Schema;
//!
//! struct Score(Option<f64>);
//!
//! impl Visitor<'_> for Score {
//!     fn value(&mut self, name: &str, value: Value<'_>) {
//!         if let ("score", Value::Double(score)) = (name, value) {
//!             self.0 = Some(score);
//!         }
//!     }
//! }
//!
//! let decoder = Decoder::new(&Schema::load("schema/dl4j-stats.xml")?);
//! let bytes = statwire::StatsReport { score: Some(0.5), ..Default::default() }.to_vec()?;
//! let message = decoder.parse(&bytes)?;
//!
//! let mut score = Score(None);
//! message.visit(&mut score)?;
//! assert_eq!((message.name(), score.0), ("Update", Some(0.5)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "capture")]
mod capture;
mod cursor;
#[cfg(feature = "serde")]
mod json;
mod reader;
mod tree;
mod value;
mod visit;

use std::collections::HashMap;
use std::fmt;

use crate::sbe::{Schema, model};
use crate::wire::__private::{Needed, saturate};
use crate::wire::DecodeErrorKind;
#[cfg(feature = "capture")]
pub use capture::{Capture, Flow, Place, Protocol};
use cursor::Cursor;
pub use reader::{Event, Reader};
pub use value::{Choice, Set, Text, Value};
pub use visit::{Scope, Visitor};

/// Feeds pad a message to a multiple of at most this many bytes.
const ALIGNMENT: usize = 8;
/// A second message in a frame has its header so near to the first's end, behind a length or the like.
const NEXT_HEADER_WITHIN: usize = 64;

/// Checks and reads the messages of one or more schemas.
#[derive(Clone, Debug)]
pub struct Decoder(Vec<Indexed>);

#[derive(Clone, Debug)]
struct Indexed {
    schema: Schema,
    /// The index of each message in the schema, by its template id.
    templates: HashMap<u32, usize>,
}

impl Decoder {
    /// A decoder for every message of `schema`.
    pub fn new(schema: &Schema) -> Self {
        Self::of_all([schema])
    }

    /// A decoder for schemas that share a wire. A message belongs to the first that has its ids.
    pub fn of_all<'s>(schemas: impl IntoIterator<Item = &'s Schema>) -> Self {
        let indexed = |schema: &Schema| {
            let templates = schema.model.messages.iter().map(|message| message.id).zip(0..).collect();
            Indexed { schema: schema.clone(), templates }
        };
        Self(schemas.into_iter().map(indexed).collect())
    }

    /// Checks the whole message at the start of `bytes`. What follows the message is ignored.
    ///
    /// # Errors
    ///
    /// The bytes are no message of the schema, are cut short, or hold text that is not UTF-8.
    pub fn parse<'a>(&'a self, bytes: &'a [u8]) -> Result<Message<'a>, Error> {
        let mut nearest: Option<Error> = None;
        for schema in &self.0 {
            match schema.parse(bytes) {
                Err(error) if error.offset == 0 => {
                    nearest = nearest.filter(|it| it.is_of_schema() || !it.is_foreign()).or(Some(error));
                }
                decided => return decided,
            }
        }
        Err(nearest.unwrap_or_else(no_messages))
    }

    /// The names of all its message types.
    pub fn message_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|it| &it.schema.model.messages).map(|message| message.name.as_str())
    }

    /// The first offset, from `from` on, at which a header names one of its messages.
    fn find_header(&self, bytes: &[u8], from: usize) -> Option<usize> {
        self.0.iter().filter_map(|it| it.find_header(bytes.get(from..)?)).min().map(|offset| from + offset)
    }

    /// How many bytes of a frame's `content` are neither its message, nor padding, nor what a newer version has added.
    fn unread(&self, message: &Message<'_>, content: &[u8]) -> usize {
        let rest = content.get(message.bytes.len()..).unwrap_or_default();
        let start = || self.find_header(rest.get(..NEXT_HEADER_WITHIN).unwrap_or(rest), 0);
        let is_padding = rest.len() < message.header.len.min(ALIGNMENT) || rest.iter().all(|&byte| byte == 0);
        if is_padding || message.may_go_on && start().is_none() { 0 } else { rest.len() }
    }
}

fn no_messages() -> Error {
    Error::new(DecodeErrorKind::ForeignTemplate { id: 0 }, "messageSchema", 0)
}

impl Indexed {
    fn find_header(&self, bytes: &[u8]) -> Option<usize> {
        let schema = &*self.schema.model;
        let header = schema.header.as_ref()?;
        let reader = |member| cursor::uint(member, cursor::order(schema.order));
        let (schema_id, template_id) = (header.schema_id.map(reader), reader(header.template_id));
        bytes.windows(header.len.max(1)).position(|head| {
            schema_id.is_none_or(|id| id.read_u32(head) == schema.id)
                && self.templates.contains_key(&template_id.read_u32(head))
        })
    }

    fn parse<'a>(&'a self, bytes: &'a [u8]) -> Result<Message<'a>, Error> {
        let schema = &*self.schema.model;
        let header = schema.header.as_ref().ok_or_else(no_messages)?;
        let mut cursor = Cursor::new(bytes, schema.order);
        let (head, order) = (cursor.take(header.len, &header.name)?, cursor.order);
        let read = |member| cursor::uint(member, order).read_u32(head);
        if let Some(id) = header.schema_id.map(read).filter(|&id| id != schema.id) {
            return Err(Error::new(DecodeErrorKind::ForeignSchema { id }, &header.name, 0));
        }
        let id = read(header.template_id);
        let template = self.templates.get(&id).and_then(|&index| schema.messages.get(index));
        let template =
            template.ok_or_else(|| Error::new(DecodeErrorKind::ForeignTemplate { id }, &header.name, 0))?;

        cursor.version = read(header.version);
        let (body, block_len) = (cursor, cursor::uint(header.block_length, order).read(head));
        cursor.check(&template.body, block_len)?;
        let may_go_on = body.version > schema.version && cursor.offset < bytes.len();
        Ok(Message { bytes: cursor.consumed(), may_go_on, header, template, body, block_len })
    }
}

/// A checked message. With the `serde` feature it serialises as a generated `Message` does.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    bytes: &'a [u8],
    /// Whether a newer version's groups or data may follow `bytes`.
    may_go_on: bool,
    header: &'a model::Header,
    template: &'a model::Message,
    body: Cursor<'a>,
    block_len: usize,
}

impl<'a> Message<'a> {
    /// The name of the message type, as the schema spells it.
    pub fn name(&self) -> &'a str {
        &self.template.name
    }

    /// The id of its message type.
    pub fn template_id(&self) -> u32 {
        self.template.id
    }

    /// The version of the schema that the writer had.
    pub fn acting_version(&self) -> u32 {
        self.body.version
    }

    /// The bytes of the message, up to the end of the last part that the schema knows.
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }
}

crate::wire::__private::encode_view!(
    Message<'_>,
    |this| this.may_go_on.then_some(this.acting_version()),
    matches!(this.body.order, crate::wire::__private::Order::Big)
);

impl fmt::Debug for Message<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Message").field("name", &self.name()).field("len", &self.bytes.len()).finish()
    }
}

/// Bytes that are not a valid message: what is wrong, in which schema element, at which byte.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{element} at byte {offset}: {kind}{}", Needed(*needed))]
pub struct Error {
    kind: DecodeErrorKind,
    element: Box<str>,
    offset: usize,
    needed: Option<usize>,
}

crate::io::into_io_error! { Error => InvalidData, }

impl Error {
    #[cold]
    fn new(kind: DecodeErrorKind, element: impl fmt::Display, offset: usize) -> Self {
        Self { kind, element: element.to_string().into(), offset, needed: None }
    }

    /// A part of `len` bytes at `offset`, of which some are missing.
    #[cold]
    fn truncated(element: impl fmt::Display, offset: usize, len: usize) -> Self {
        let needed = Some(offset.saturating_add(saturate(len) as usize));
        Self { needed, ..Self::new(DecodeErrorKind::Truncated, element, offset) }
    }

    /// What is wrong.
    pub fn kind(&self) -> DecodeErrorKind {
        self.kind
    }

    /// Whether the header names another schema or message type, so the bytes may well be intact.
    pub fn is_foreign(&self) -> bool {
        matches!(self.kind, DecodeErrorKind::ForeignSchema { .. } | DecodeErrorKind::ForeignTemplate { .. })
    }

    /// Whether the bytes start with a header that has the schema's id, as they do if the framing is right.
    pub fn is_of_schema(&self) -> bool {
        self.offset > 0 || matches!(self.kind, DecodeErrorKind::ForeignTemplate { .. })
    }

    /// The path of the schema element, such as `Order.fills`.
    pub fn element(&self) -> &str {
        &self.element
    }

    /// Where the fault lies, in bytes from the start of the message.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// If the message is cut short, the least number of bytes that it has. Parts that follow may add to that.
    pub fn needed(&self) -> Option<usize> {
        self.needed
    }
}
