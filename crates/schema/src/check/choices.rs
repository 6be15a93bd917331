//! The values of enums and the bits of sets.

use super::{Unique, docs, literal};
use crate::error::Error;
use crate::model::{Choice, Choices, Field, Number, Primitive};
use crate::xml::Element;

pub fn enumeration(
    element: &Element,
    path: String,
    primitive: Primitive,
    encoding: &Field,
    version: u32,
) -> Result<Choices, Error> {
    if matches!(primitive, Primitive::Float(_)) {
        return Err(element.error("an enum is encoded as a char or an integer"));
    }
    let choices = each(element, version, |child| {
        let value = literal::integer(child.text(), primitive, child)?;
        literal::within(Number::Int(value), encoding, child).map(|()| value)
    })?;
    Ok(Choices { path, docs: docs(element, version)?, primitive, choices })
}

pub fn set(element: &Element, path: String, primitive: Primitive, version: u32) -> Result<Choices, Error> {
    let Primitive::Unsigned(size) = primitive else {
        return Err(element.error("a set is encoded as an unsigned integer"));
    };
    let bits = 8 * size;
    let mut choices = each(element, version, |child| {
        let bit = child.text().parse::<u8>().ok().filter(|&bit| usize::from(bit) < bits);
        bit.map(i128::from)
            .ok_or_else(|| child.error(format!("`{}` is not a bit from 0 to {}", child.text(), bits - 1)))
    })?;
    choices.sort_by_key(|choice| choice.value);
    Ok(Choices { path, docs: docs(element, version)?, primitive, choices })
}

fn each(
    parent: &Element,
    version: u32,
    value: impl Fn(&Element) -> Result<i128, Error>,
) -> Result<Vec<Choice>, Error> {
    let (mut names, mut values) = (Unique::new("name"), Unique::new("value"));
    let mut choices = Vec::new();
    for child in parent.known_children() {
        child.expect_only(&["name", "sinceVersion", "deprecated"], &["#text"])?;
        let (name, value) = (child.name()?, value(child)?);
        names.claim(name, child)?;
        values.claim(value, child)?;
        choices.push(Choice { name: name.into(), docs: docs(child, version)?, value });
    }
    Ok(choices)
}
