//! Composites that SBE itself reads: message headers, group headers and length prefixes.

use std::sync::Arc;

use super::types::Types;
use crate::error::Error;
use crate::model::{
    Body, Composite, Constant, Field, Header, Number, Order, Presence, Primitive, Type, Uint,
};
use crate::xml::Element;

/// A header or a length prefix, and the bytes that an encoder of this schema version writes for it.
pub struct Envelope<'x> {
    composite: Arc<Composite>,
    role: &'static str,
    user: &'x Element,
    order: Order,
    bytes: Vec<u8>,
}

/// The members of a message header that the encoder fills in.
const STANDARD: [&str; 6] =
    ["blockLength", "templateId", "schemaId", "version", "numGroups", "numVarDataFields"];

/// The longest header or length prefix. There is a limit because generated code lists a header's bytes.
const MAX_LEN: usize = 1024;

impl<'x> Envelope<'x> {
    pub fn new(
        types: &mut Types<'_>,
        user: &'x Element,
        name: &str,
        role: &'static str,
    ) -> Result<Self, Error> {
        let refuse = |problem: &str| user.error(format!("the {role} type `{name}` {problem}"));
        if !types.is_declared(name) {
            return Err(refuse("is not defined"));
        }
        let composite =
            types.named(name, user)?.composite().cloned().ok_or_else(|| refuse("is not a composite"))?;
        if composite.size > MAX_LEN {
            return Err(refuse(&format!("is longer than {MAX_LEN} bytes")));
        }
        types.mark_envelope(&composite);
        Ok(Self { bytes: vec![0; composite.size], composite, role, user, order: types.order })
    }

    pub fn error(&self, problem: &str) -> Error {
        self.user.error(format!("the {} type `{}` {problem}", self.role, self.composite.path))
    }

    pub fn members(&self) -> &[Field] {
        &self.composite.members
    }

    pub fn uint(&self, name: &str) -> Result<Uint, Error> {
        let member = self.members().iter().find(|member| member.name == name);
        let member = member.ok_or_else(|| self.error(&format!("has no member `{name}`")))?;
        let size = match member.ty {
            Type::Primitive { primitive: Primitive::Unsigned(size), length: 1, .. } if member.size() > 0 => {
                size
            }
            _ => return Err(self.error(&format!("needs `{name}` to be an unsigned integer on the wire"))),
        };
        let bound = |number| match number {
            Some(Number::Int(value)) => u64::try_from(value).ok(),
            _ => None,
        };
        // By default the greatest value is kept for null.
        let max = bound(member.max).unwrap_or(capacity(size) - 1);
        Ok(Uint { offset: member.offset, size, min: bound(member.min).unwrap_or(0), max })
    }

    pub fn message_header(&mut self, schema_id: u32) -> Result<Header, Error> {
        let is_further = |member: &&Field| {
            !STANDARD.contains(&member.name.as_str()) && member.size() > 0 && !member.has_var_data()
        };
        let members: Vec<_> = self.members().iter().filter(is_further).cloned().collect();
        Ok(Header {
            name: self.composite.path.clone(),
            len: self.composite.size,
            block_length: self.uint("blockLength")?,
            template_id: self.uint("templateId")?,
            schema_id: self.schema_id(schema_id)?,
            version: self.uint("version")?,
            further: (!members.is_empty()).then(|| Composite { members, ..(*self.composite).clone() }),
        })
    }

    fn schema_id(&mut self, id: u32) -> Result<Option<Uint>, Error> {
        match self.members().iter().find(|member| member.name == "schemaId").map(|member| &member.presence) {
            Some(Presence::Constant(Constant::Number(Number::Int(value)))) if *value == id.into() => Ok(None),
            Some(Presence::Constant(_)) => {
                Err(self.error(&format!("has a constant `schemaId` other than {id}")))
            }
            _ => self.put("schemaId", id.into(), self.user).and_then(|()| self.uint("schemaId")).map(Some),
        }
    }

    pub fn put(&mut self, name: &str, value: u64, owner: &Element) -> Result<(), Error> {
        let Uint { offset, size, .. } = self.uint(name)?;
        if value > capacity(size) {
            return Err(owner.error(format!("{value} does not fit `{name}` of `{}`", self.composite.path)));
        }
        let mut bytes: Vec<u8> = value.to_le_bytes().into_iter().take(size).collect();
        if self.order == Order::Big {
            bytes.reverse();
        }
        self.bytes.splice(offset..offset + size, bytes);
        Ok(())
    }

    /// The bytes of the header that goes in front of `body`.
    pub fn describing(&mut self, body: &Body, owner: &Element) -> Result<Vec<u8>, Error> {
        self.put("blockLength", body.block_len as u64, owner)?;
        for (name, count) in [("numGroups", body.groups.len()), ("numVarDataFields", body.data.len())] {
            if self.members().iter().any(|member| member.name == name) {
                self.put(name, count as u64, owner)?;
            }
        }
        Ok(self.bytes.clone())
    }
}

fn capacity(size: usize) -> u64 {
    u64::MAX >> (64 - 8 * size)
}
