//! The fields, groups and variable-length data of a message or a group.

use super::envelope::Envelope;
use super::hints::resolve_flags;
use super::types::{MAX_BLOCK_LEN, Types, note_growth, place};
use super::{Unique, docs, since};
use crate::error::Error;
use crate::model::{Body, Data, Field, Group, Presence, Type};
use crate::xml::Element;

/// The child elements of a message or a group, in the order that SBE requires.
pub const MEMBERS: [&str; 3] = ["field", "group", "data"];

/// The first version in which a body exists, and in which its message does.
#[derive(Clone, Copy)]
pub struct Age {
    pub parent: u32,
    pub message: u32,
}

impl Age {
    /// Every message has the members that are as old as itself, whatever version its header gives.
    fn of_member(self, since: u32) -> u32 {
        if since > self.message { since } else { 0 }
    }
}

pub fn body(types: &mut Types<'_>, element: &Element, path: String, age: Age) -> Result<Body, Error> {
    let mut body = Body { element: path, since: age.of_member(age.parent), ..Body::default() };
    let (mut names, mut ids) = (Unique::new("name"), Unique::new("id"));
    for child in &element.children {
        names.claim(child.name()?, child)?;
        ids.claim(child.required_number::<u32>("id")?, child)?;
        match child.tag.as_str() {
            "field" if body.is_fixed() => {
                let mut field = field(types, child, age)?;
                place(&mut field, child, &mut body.block_len)?;
                body.fields.push(field);
            }
            "group" if body.data.is_empty() => body.groups.push(group(types, child, &body.element, age)?),
            "data" => body.data.push(data(types, child, &body.element, age)?),
            _ => return Err(child.error("fields come first, then groups, then data")),
        }
        if element.tag == "group" && child.tag != "field" && since(child, types.version)? > age.parent {
            child.warn(
                "it is newer than its group, so older readers lose their place after the group's first entry",
            );
        }
    }
    if let Some(declared) = element.number("blockLength")?.filter(|&declared| declared > 0) {
        if declared < body.block_len {
            return Err(element.error(format!(
                "blockLength {declared} is less than the {} bytes of its fields",
                body.block_len
            )));
        }
        if declared > MAX_BLOCK_LEN {
            return Err(element.error(format!("a block may have at most {MAX_BLOCK_LEN} bytes")));
        }
        body.block_len = declared;
    }
    resolve_flags(&mut body.fields, types.order, element)?;
    body.fields_len_by_version = Body::measure_versions(&body.fields);
    Ok(body)
}

fn field(types: &mut Types<'_>, element: &Element, age: Age) -> Result<Field, Error> {
    let attributes = ["name", "id", "type", "offset", "presence", "valueRef", "sinceVersion", "deprecated"];
    element.expect_only(&attributes, &["#text"])?;
    let mut field = types.referenced(element)?;
    types.count_members(&field, element)?;
    types.mark_used(&field, element)?;
    field.id = Some(element.required_number("id")?);
    field.since = age.of_member(field.since);
    note_growth(&mut field, age.parent);
    Ok(field)
}

fn group(types: &mut Types<'_>, element: &Element, parent: &str, age: Age) -> Result<Group, Error> {
    element.expect_only(
        &["name", "id", "blockLength", "dimensionType", "sinceVersion", "deprecated"],
        &MEMBERS,
    )?;
    let since = age.of_member(since(element, types.version)?);
    let dimension_type = element.attribute("dimensionType").unwrap_or("groupSizeEncoding");
    let mut dimension = Envelope::new(types, element, dimension_type, "dimension")?;
    let body = body(
        types,
        element,
        format!("{parent}.{}", element.name()?),
        Age { parent: since.max(age.parent), ..age },
    )?;
    Ok(Group {
        id: element.required_number("id")?,
        name: element.name()?.into(),
        docs: docs(element, types.version)?,
        since,
        header_bytes: dimension.describing(&body, element)?,
        block_length: dimension.uint("blockLength")?,
        count: dimension.uint("numInGroup")?,
        body,
    })
}

fn data(types: &mut Types<'_>, element: &Element, parent: &str, age: Age) -> Result<Data, Error> {
    element.expect_only(&["name", "id", "type", "presence", "sinceVersion", "deprecated"], &[])?;
    if element.attribute("presence").is_some_and(|presence| presence != "required" && presence != "optional")
    {
        return Err(element.error("data is required or optional, and empty when it has no value"));
    }
    let prefix = Envelope::new(types, element, element.required("type")?, "data")?;
    let length = prefix.uint("length")?;
    match prefix.members().last() {
        Some(Field {
            name,
            offset,
            ty: Type::Primitive { primitive, charset, length: 0 | 1 },
            presence,
            ..
        }) if name == "varData" && primitive.size() == 1 && !matches!(presence, Presence::Constant(_)) => {
            Ok(Data {
                element: format!("{parent}.{}", element.name()?),
                name: element.name()?.into(),
                docs: docs(element, types.version)?,
                id: element.required_number("id")?,
                since: age.of_member(since(element, types.version)?),
                prefix_len: *offset,
                length,
                charset: charset.clone(),
            })
        }
        _ => Err(prefix.error("has to end with a member `varData` of char, uint8 or int8, with length 0")),
    }
}
