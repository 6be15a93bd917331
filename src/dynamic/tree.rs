//! A checked message as a tree that is read on demand, for the visitor and for JSON alike.

use super::cursor::Cursor;
use super::value::{self, Choice, Set, Spelling, Text, Value};
use super::{Error, Message};
use crate::sbe::model::{Body, Constant, Definition, Field, Group, Number, Presence, Primitive, Type};
use crate::wire::__private::{MAX_EMPTY_ENTRIES, Order};
use crate::wire::DecodeErrorKind;

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Value(Value<'a>),
    Array(Array<'a>),
    Composite(Fields<'a>),
    Group(Entries<'a>),
}

#[derive(Clone, Copy)]
pub struct Array<'a> {
    bytes: &'a [u8],
    primitive: Primitive,
    order: Order,
}

impl<'a> Array<'a> {
    fn numbers(self) -> impl ExactSizeIterator<Item = Number> {
        self.bytes
            .chunks_exact(self.primitive.size())
            .map(move |item| value::read(item, self.primitive, self.order))
    }

    pub fn items(self) -> impl ExactSizeIterator<Item = Value<'a>> {
        self.numbers().map(move |number| Value::number(number, self.primitive))
    }

    fn is_all(self, null: Number) -> bool {
        let null = if let (Number::Float(null), 4) = (null, self.primitive.size()) {
            Number::Float((null as f32).into())
        } else {
            null
        };
        let is_nan = |number| matches!(number, Number::Float(value) if value.is_nan());
        self.numbers().all(|number| number == null || (is_nan(number) && is_nan(null)))
    }
}

/// The fields of a block, or the members of a composite.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    fields: &'a [Field],
    bytes: &'a [u8],
    order: Order,
    version: u32,
    /// The first version that has the block or the composite itself.
    since: u32,
}

impl<'a> Fields<'a> {
    pub fn iter(self) -> impl ExactSizeIterator<Item = (&'a str, Node<'a>)> {
        self.fields.iter().map(move |field| (field.name.as_str(), self.read(field)))
    }

    #[cfg(feature = "serde")]
    pub fn is_zero(self) -> bool {
        self.fields
            .iter()
            .flat_map(|field| self.bytes.get(field.offset..field.end()))
            .flatten()
            .all(|&byte| byte == 0)
    }

    /// Whether the message is too old for the field, or was copied from one that is.
    fn lacks(self, field: &Field) -> bool {
        let holds_null = |offset: usize, holder: &Field| {
            let bytes = self.bytes.get(offset..offset + holder.size()).unwrap_or_default();
            let array = holder.primitive().map(|primitive| Array { bytes, primitive, order: self.order });
            array.zip(holder.null).is_some_and(|(array, null)| array.is_all(null))
        };
        if field.since > self.version || field.since <= self.since {
            return field.since > self.version;
        }
        let mut are_null = None;
        field.for_each_null_holder(0, &mut |offset, holder| {
            *are_null.get_or_insert(true) &= holds_null(offset, holder)
        });
        are_null == Some(true)
    }

    #[inline]
    fn read(self, field: &'a Field) -> Node<'a> {
        if field.since > 0 && self.lacks(field) {
            return Node::Value(Value::Null);
        }
        let (order, bytes) = (self.order, self.bytes.get(field.offset..).unwrap_or_default());
        let primitive = match &field.ty {
            Type::Primitive { primitive, .. } => *primitive,
            Type::Defined(Definition::Enum(choices) | Definition::Set(choices)) => choices.primitive,
            Type::Defined(Definition::Composite(composite)) => {
                let (version, since) =
                    if field.has_grown { (self.version, composite.since) } else { (u32::MAX, u32::MAX) };
                return Node::Composite(Self { fields: &composite.members, bytes, order, version, since });
            }
        };
        let array = Array { bytes: bytes.get(..field.size()).unwrap_or_default(), primitive, order };
        let is_null = |null| array.is_all(null) || (field.nul_is_null && array.is_all(Number::Int(0)));
        let number = match (&field.presence, &field.ty) {
            (Presence::Constant(Constant::Text(text)), _) => {
                return Node::Value(Value::Text(Text(Spelling::Utf8(text))));
            }
            (Presence::Constant(Constant::Number(number)), _) => *number,
            _ if field.optional_null().is_some_and(is_null) => return Node::Value(Value::Null),
            (_, Type::Primitive { primitive: Primitive::Char, charset, .. }) => {
                return Node::Value(Value::Text(Text::of_array(array.bytes, charset.as_ref())));
            }
            (_, Type::Primitive { length: 2.., .. }) => return Node::Array(array),
            _ => value::read(bytes, primitive, order),
        };
        Node::Value(match (&field.ty, number) {
            (Type::Defined(Definition::Enum(choices)), Number::Int(number)) => {
                Value::Enum(Choice::among(choices, number))
            }
            (Type::Defined(Definition::Set(choices)), Number::Int(bits)) => Value::Set(Set(bits, choices)),
            _ => Value::number(number, primitive),
        })
    }
}

/// A message's body, or an entry of a group.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    body: &'a Body,
    cursor: Cursor<'a>,
    block_len: usize,
}

impl<'a> Entry<'a> {
    #[cfg(feature = "serde")]
    pub fn len(&self) -> usize {
        self.body.fields.len() + self.body.groups.len() + self.body.data.len()
    }

    /// Calls `each` with every field, group and data field. The cursor's errors are ignored, since the
    /// message has been checked.
    #[inline]
    pub fn for_each<E>(self, mut each: impl FnMut(&'a str, Node<'a>) -> Result<(), E>) -> Result<(), E> {
        let Self { body, mut cursor, block_len } = self;
        let (bytes, Cursor { order, version, .. }) = (cursor.take(block_len, "").unwrap_or_default(), cursor);
        Fields { fields: &body.fields, bytes, order, version, since: body.since }
            .iter()
            .try_for_each(|(name, node)| each(name, node))?;
        for group in &body.groups {
            let start = cursor;
            let node = match (group.since <= version).then(|| cursor.group(group, false).unwrap_or_default())
            {
                None => Node::Value(Value::Null),
                Some(empty_entries) => Node::Group(Entries { group, cursor: start, empty_entries }),
            };
            each(&group.name, node)?;
        }
        for data in &body.data {
            let value = match (data.since <= version).then(|| cursor.data(data).unwrap_or_default()) {
                None => Value::Null,
                Some(bytes) if data.charset.is_none() => Value::Bytes(bytes),
                Some(bytes) => Value::Text(Text::of_data(bytes, data.charset.as_ref())),
            };
            each(&data.name, Node::Value(value))?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub struct Entries<'a> {
    group: &'a Group,
    /// Positioned at the group's header.
    cursor: Cursor<'a>,
    /// How many zero-length entries it holds, at any depth.
    empty_entries: usize,
}

impl<'a> Entries<'a> {
    pub fn iter(self) -> Result<impl ExactSizeIterator<Item = Entry<'a>>, Error> {
        let Self { group: group @ Group { body, .. }, mut cursor, empty_entries } = self;
        let (block_len, count) = cursor.group_header(group)?;
        if empty_entries > MAX_EMPTY_ENTRIES {
            return Err(Error::new(DecodeErrorKind::TooManyEmptyEntries, &body.element, cursor.offset));
        }
        Ok((0..count).map(move |_| {
            let entry = Entry { body, cursor, block_len };
            match body.is_fixed() {
                true => cursor.offset += block_len,
                false => _ = cursor.skip(body, block_len),
            }
            entry
        }))
    }
}

impl<'a> Message<'a> {
    pub(super) fn root(&self) -> Entry<'a> {
        Entry { body: &self.template.body, cursor: self.body, block_len: self.block_len }
    }

    pub(super) fn further(&self) -> Option<Fields<'a>> {
        let fields = &self.header.further.as_ref()?.members;
        Some(Fields { fields, bytes: self.bytes, order: self.body.order, version: u32::MAX, since: u32::MAX })
    }
}
