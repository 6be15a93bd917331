//! Writing a struct member by member.

use alloc::vec::Vec;
use core::convert::Infallible;

use serde::Serializer;
use serde::ser::SerializeStruct;

use super::{AsJson, Json};

/// A struct that is written as its members. One can take in the members of another.
pub trait Members {
    fn members<W: MemberWriter>(&self, writer: &mut W, is_readable: bool) -> Result<(), W::Error>;
}

pub trait MemberWriter {
    type Error;
    fn member(&mut self, label: &'static str, value: &impl Json) -> Result<(), Self::Error>;
}

/// Counts the members.
impl MemberWriter for usize {
    type Error = Infallible;

    #[inline]
    fn member(&mut self, _: &'static str, _: &impl Json) -> Result<(), Infallible> {
        *self += 1;
        Ok(())
    }
}

struct Fields<S>(S);

impl<S: SerializeStruct> MemberWriter for Fields<S> {
    type Error = S::Error;

    #[inline]
    fn member(&mut self, label: &'static str, value: &impl Json) -> Result<(), S::Error> {
        self.0.serialize_field(label, &AsJson(value))
    }
}

/// `kind` is the name of a message and the version of its schema. A compact format has no keys to tell which
/// fields were written, so there the version follows the name.
#[inline]
pub fn write_members<S: Serializer>(
    name: &'static str,
    kind: Option<(&'static str, u32)>,
    object: &impl Members,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let (is_readable, mut len) = (serializer.is_human_readable(), usize::from(kind.is_some()));
    let Ok(()) = object.members(&mut len, is_readable);
    let mut fields = Fields(serializer.serialize_struct(name, len)?);
    match kind {
        Some((kind, version @ 1..)) if !is_readable => {
            fields.0.serialize_field("kind", &Some(format_args!("{kind}@{version}")))?;
        }
        Some((kind, _)) => fields.0.serialize_field("kind", &Some(kind))?,
        None => {}
    }
    object.members(&mut fields, is_readable)?;
    fields.0.end()
}

/// A value whose key the plain style may leave out.
pub trait Absent {
    fn is_absent(&self) -> bool;
}

impl<T> Absent for Option<T> {
    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

impl<T> Absent for Vec<T> {
    fn is_absent(&self) -> bool {
        self.is_empty()
    }
}
