//! Reading a struct key by key, from an object or, in a compact format, from its values in order.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use serde::Deserializer;
use serde::de::value::UnitDeserializer;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};

use super::{AsJson, FromJson};

/// A struct that is read by its keys. One can take in the keys of another, by calling its `read`.
pub trait Keys: Sized {
    const NAME: &'static str;
    /// The keys that a compact format has.
    const KEYS: &'static [&'static str];

    /// The value before any key is read.
    fn blank() -> Self;

    /// Asks `reader` for each key in turn, and stores those that it gives.
    fn read<'de, R: KeyReader<'de>>(&mut self, reader: &mut R) -> Result<(), R::Error>;
}

/// One pass over the keys of a struct.
pub trait KeyReader<'de> {
    type Error: Error;

    /// The value, if this pass has it. A key that the input lacks reads as `null`, or else is an error.
    fn key<T: FromJson>(&mut self, label: &'static str, since: u32) -> Result<Option<T>, Self::Error>;

    fn set_version(&mut self, _: u32) {}

    /// Checks the `kind` that `write_members` writes, if the input has it.
    fn kind(&mut self, name: &'static str) -> Result<(), Self::Error> {
        let Some(Some(text)) = self.key::<Option<String>>("kind", 0)? else { return Ok(()) };
        let (found, version) = text.split_once('@').unwrap_or((&text, "0"));
        let version = version.parse().ok().filter(|_| found == name);
        let unknown = || Error::custom(format_args!("unknown variant `{text}`, expected `{name}`"));
        version.map(|version| self.set_version(version)).ok_or_else(unknown)
    }
}

pub fn required<T, E: Error>(label: &'static str, value: Option<T>) -> Result<T, E> {
    value.ok_or_else(|| E::missing_field(label))
}

pub fn read_keys<'de, T: Keys, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    // Asked for a struct, JSON would take an array too, and match its items to the keys by position.
    match deserializer.is_human_readable() {
        true => deserializer.deserialize_map(Object(PhantomData)),
        false => deserializer.deserialize_struct(T::NAME, T::KEYS, Object(PhantomData)),
    }
}

struct Object<T>(PhantomData<T>);

impl<'de, T: Keys> Visitor<'de> for Object<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, values: A) -> Result<T, A::Error> {
        let mut object = T::blank();
        object.read(&mut InOrder { values, version: u32::MAX }).map(|()| object)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        let (mut object, mut reader) = (T::blank(), ByName { map, pass: Pass::Missing, seen: Vec::new() });
        while let Some(key) = reader.map.next_key()? {
            reader.pass = Pass::Find(key);
            object.read(&mut reader)?;
            if let Pass::Find(key) = core::mem::replace(&mut reader.pass, Pass::List) {
                reader.seen.clear();
                object.read(&mut reader)?;
                let known = reader.seen.join("`, `");
                let problem = alloc::format!("unknown field `{key}`, expected one of `{known}`");
                return reader.map.next_value_seed(Refusal(problem)).map(|()| object);
            }
        }
        reader.pass = Pass::Missing;
        object.read(&mut reader).map(|()| object)
    }
}

/// Fails in the place of a value, so that the error's path ends with the key.
struct Refusal(String);

impl<'de> DeserializeSeed<'de> for Refusal {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, _: D) -> Result<(), D::Error> {
        Err(Error::custom(self.0))
    }
}

struct InOrder<A> {
    values: A,
    version: u32,
}

impl<'de, A: SeqAccess<'de>> KeyReader<'de> for InOrder<A> {
    type Error = A::Error;

    fn key<T: FromJson>(&mut self, label: &'static str, since: u32) -> Result<Option<T>, A::Error> {
        if since > self.version {
            return Ok(None);
        }
        required(label, self.values.next_element()?).map(|AsJson(value)| Some(value))
    }

    fn set_version(&mut self, version: u32) {
        self.version = version;
    }
}

struct ByName<A> {
    map: A,
    pass: Pass,
    seen: Vec<&'static str>,
}

enum Pass {
    /// Reads the value of this key.
    Find(String),
    Found,
    /// Puts every key into `seen`, for an error.
    List,
    /// Deals with the keys that the object lacked.
    Missing,
}

impl<'de, A: MapAccess<'de>> KeyReader<'de> for ByName<A> {
    type Error = A::Error;

    fn key<T: FromJson>(&mut self, label: &'static str, _: u32) -> Result<Option<T>, A::Error> {
        match &self.pass {
            Pass::Find(key) if key == label => {
                if self.seen.contains(&label) {
                    return Err(Error::duplicate_field(label));
                }
                self.pass = Pass::Found;
                self.seen.push(label);
                return self.map.next_value().map(|AsJson(value)| Some(value));
            }
            Pass::Missing if !self.seen.contains(&label) => {
                return required(label, T::from_json(UnitDeserializer::<A::Error>::new()).ok()).map(Some);
            }
            Pass::List => self.seen.push(label),
            _ => {}
        }
        Ok(None)
    }
}
