//! The tree is checked against the rules of SBE and becomes the model.

mod body;
mod choices;
mod constant;
mod envelope;
mod hints;
mod literal;
mod types;

use std::collections::HashSet;
use std::fmt::Display;
use std::hash::Hash;

use super::error::Error;
use super::model::{Docs, Header, Message, Order, Schema};
use super::xml::Element;
use envelope::Envelope;
use types::Types;

pub fn schema(root: &Element) -> Result<Schema, Error> {
    if root.tag != "messageSchema" {
        return Err(root.error("the root element of a schema is <messageSchema>"));
    }
    root.expect_only(&["id", "version", "byteOrder", "headerType"], &["types", "message"])?;
    let id: u32 = root.required_number("id")?;
    let version = root.number("version")?.unwrap_or(0);
    let order = match root.attribute("byteOrder") {
        None | Some("littleEndian") => Order::Little,
        Some("bigEndian") => Order::Big,
        Some(other) => {
            return Err(root.error(format!("byteOrder=\"{other}\" is neither littleEndian nor bigEndian")));
        }
    };

    let mut types = Types::collect(root, version, order)?;
    let has_messages = root.children.iter().any(|child| child.tag == "message");
    let (header, messages) = has_messages.then(|| messages(root, &mut types, id)).transpose()?.unzip();
    let (types, free_composites) = types.into_definitions(header.as_ref());
    let (file, docs, messages) =
        (root.file().to_path_buf(), docs(root, version)?, messages.unwrap_or_default());
    Ok(Schema { file, docs, id, version, order, header, types, free_composites, messages })
}

fn messages(root: &Element, types: &mut Types<'_>, schema_id: u32) -> Result<(Header, Vec<Message>), Error> {
    let version = types.version;
    let header_type = root.attribute("headerType").unwrap_or("messageHeader");
    let mut envelope = Envelope::new(types, root, header_type, "header")?;
    let header = envelope.message_header(schema_id)?;
    envelope.put("version", version.into(), root)?;

    let (mut names, mut ids) = (Unique::new("name"), Unique::new("id"));
    let mut messages = Vec::new();
    for element in root.children.iter().filter(|child| child.tag == "message") {
        element.expect_only(&["name", "id", "blockLength", "sinceVersion", "deprecated"], &body::MEMBERS)?;
        let (name, id) = (element.name()?, element.required_number::<u32>("id")?);
        names.claim(name, element)?;
        ids.claim(id, element)?;
        let since = since(element, version)?;
        let body = body::body(types, element, name.into(), body::Age { message: since, parent: since })?;
        envelope.put("templateId", id.into(), element)?;
        let header_bytes = envelope.describing(&body, element)?;
        messages.push(Message { name: name.into(), docs: docs(element, version)?, id, header_bytes, body });
    }
    Ok((header, messages))
}

fn docs(element: &Element, version: u32) -> Result<Docs, Error> {
    Ok(Docs {
        description: element.description().map(Into::into),
        time_unit: element.attribute("timeUnit").map(Into::into),
        epoch: element.attribute("epoch").map(Into::into),
        deprecated: version_attribute(element, "deprecated", version)?,
        since: since(element, version)?,
        hints: hints::hints(element)?.into(),
        file: Some(element.file().clone()),
        line: element.line(),
    })
}

fn since(element: &Element, version: u32) -> Result<u32, Error> {
    Ok(version_attribute(element, "sinceVersion", version)?.unwrap_or(0))
}

fn version_attribute(element: &Element, name: &str, version: u32) -> Result<Option<u32>, Error> {
    match element.number(name)? {
        Some(value) if value > version => {
            Err(element.error(format!("{name} {value} is above the schema's version, {version}")))
        }
        value => Ok(value),
    }
}

/// Names, ids or values that siblings may not share.
struct Unique<T> {
    what: &'static str,
    seen: HashSet<T>,
}

impl<T: Copy + Display + Eq + Hash> Unique<T> {
    fn new(what: &'static str) -> Self {
        Self { what, seen: HashSet::new() }
    }

    fn claim(&mut self, value: T, element: &Element) -> Result<(), Error> {
        if self.seen.insert(value) {
            return Ok(());
        }
        Err(element.error(format!("the {} `{value}` is already in use", self.what)))
    }
}
