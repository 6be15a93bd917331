//! The values of constants.

use super::literal;
use super::types::Types;
use crate::error::Error;
use crate::model::{Constant, Definition, Number, Primitive, Type};
use crate::xml::Element;

impl Types<'_> {
    pub(super) fn constant(&mut self, ty: &Type, element: &Element) -> Result<Constant, Error> {
        if let Some(reference) = element.attribute("valueRef") {
            return self.value_ref(reference, ty, element);
        }
        let text = element.text();
        match *ty {
            Type::Primitive { primitive: Primitive::Char, length, .. } if !text.is_empty() => {
                // Without a `length` attribute, the constant is as long as its text.
                if (length != 1 || element.attribute("length").is_some()) && text.chars().count() > length {
                    return Err(
                        element.error(format!("the constant `{text}` is longer than its length, {length}"))
                    );
                }
                Ok(Constant::Text(text.into()))
            }
            _ if text.trim().is_empty() => Err(element.error("a constant needs a value or a valueRef")),
            Type::Primitive { primitive, length: 1, .. } => {
                literal::number(text, primitive, element).map(Constant::Number)
            }
            _ => {
                Err(element.error("only text and single numbers can be constants; an enum takes a valueRef"))
            }
        }
    }

    fn value_ref(&mut self, reference: &str, ty: &Type, element: &Element) -> Result<Constant, Error> {
        let refuse = |problem: &str| element.error(format!("valueRef=\"{reference}\" {problem}"));
        if !element.text().trim().is_empty() {
            return Err(refuse("leaves no room for a second value"));
        }
        let (enum_name, value_name) =
            reference.split_once('.').ok_or_else(|| refuse("is not of the form Enum.Value"))?;
        let Type::Defined(Definition::Enum(source)) = self.named(enum_name, element)?.ty else {
            return Err(refuse("does not name an enum"));
        };
        let choice = source.choices.iter().find(|choice| choice.name == value_name);
        let value = choice.ok_or_else(|| refuse("names no value of that enum"))?.value;
        match ty {
            Type::Defined(Definition::Enum(own)) if own.path == source.path => {
                Ok(Constant::Number(Number::Int(value)))
            }
            Type::Primitive { primitive: Primitive::Char, .. } if source.primitive == Primitive::Char => {
                Ok(Constant::Text(char::from(value as u8).to_string().into()))
            }
            Type::Primitive {
                primitive: own @ (Primitive::Signed(_) | Primitive::Unsigned(_)),
                length: 1,
                ..
            } => literal::number(&value.to_string(), *own, element).map(Constant::Number),
            _ => Err(refuse("is a value of another type")),
        }
    }
}
