//! Serialises the tree of a checked message to the same JSON that generated code writes.

use serde::ser::{Error, SerializeMap};
use serde::{Serialize, Serializer};

use super::tree::{Entry, Fields, Node};
use super::value::Spelling;
use super::{Choice, Message, Text, Value};
use crate::wire::__private::{self as wire, Json, serialize_choices, serialize_message};

impl Serialize for Message<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let header = self.further().filter(|header| !header.is_zero());
        serialize_message(self.name(), self.acting_version(), header, &self.root(), serializer)
    }
}

impl Serialize for Entry<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.len()))?;
        self.for_each(|name, node| map.serialize_entry(name, &node))?;
        map.end()
    }
}

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Value(value) => value.serialize(serializer),
            Self::Array(array) => serializer.collect_seq(array.items()),
            Self::Composite(members) => members.serialize(serializer),
            Self::Group(entries) => serializer.collect_seq(entries.iter().map_err(S::Error::custom)?),
        }
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let spelt = |Choice { number, name }| wire::Choice { number, name };
        match *self {
            Self::Null => serializer.serialize_none(),
            Self::Signed(number) => number.json(serializer),
            Self::Unsigned(number) => number.json(serializer),
            Self::Float(number) => number.json(serializer),
            Self::Double(number) => number.json(serializer),
            Self::Text(Text(Spelling::Utf8(text))) => text.json(serializer),
            Self::Text(Text(Spelling::Other(text))) => text.json(serializer),
            Self::Bytes(bytes) => bytes.json(serializer),
            Self::Enum(choice) => spelt(choice).json(serializer),
            Self::Set(set) => serialize_choices(set.iter().map(spelt), serializer),
        }
    }
}
