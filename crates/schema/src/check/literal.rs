//! Numbers and characters as a schema spells them.

use crate::error::Error;
use crate::model::{Field, Number, Primitive};
use crate::xml::Element;

pub fn number(text: &str, primitive: Primitive, element: &Element) -> Result<Number, Error> {
    let parsed = match primitive {
        Primitive::Float(4) => float(text).filter(|wide| wide.is_finite() == (*wide as f32).is_finite()),
        Primitive::Float(_) => float(text),
        _ => return integer(text, primitive, element).map(Number::Int),
    };
    parsed
        .map(Number::Float)
        .ok_or_else(|| element.error(format!("`{text}` is not a number in the range of its type")))
}

fn float(text: &str) -> Option<f64> {
    // Digits that parse to infinity have overflowed.
    text.parse().ok().filter(|value: &f64| value.is_finite() || !text.contains(|c: char| c.is_ascii_digit()))
}

pub fn integer(text: &str, primitive: Primitive, element: &Element) -> Result<i128, Error> {
    if primitive == Primitive::Char {
        let byte = text.parse::<char>().ok().and_then(|c| u8::try_from(c).ok());
        return byte
            .map(i128::from)
            .ok_or_else(|| element.error(format!("`{text}` is not a single one-byte character")));
    }
    let (min, max) = primitive.bounds();
    let value = text.parse().ok().filter(|value| (min..=max).contains(value));
    value.ok_or_else(|| element.error(format!("`{text}` is not a whole number from {min} to {max}")))
}

/// Checks a constant or an enum value against the `minValue` and `maxValue` of its type.
pub fn within(value: Number, ty: &Field, element: &Element) -> Result<(), Error> {
    if ty.min.is_some_and(|min| value < min) || ty.max.is_some_and(|max| value > max) {
        return Err(element.error(format!("{value} is outside the minValue and maxValue of its type")));
    }
    Ok(())
}

pub fn attribute(name: &str, primitive: Primitive, element: &Element) -> Result<Option<Number>, Error> {
    element.attribute(name).map(|text| number(text, primitive, element)).transpose()
}
