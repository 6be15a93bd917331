//! `Display` and `FromStr` for a composite of a mantissa and an exponent.

use super::Emitter;
use super::values::{Getters, some_if};
use crate::model::{Constant, Field, Number, Presence, Primitive, Type};

fn integer(field: &Field) -> Option<Primitive> {
    match field.ty {
        Type::Primitive {
            primitive: it @ (Primitive::Signed(_) | Primitive::Unsigned(_)),
            length: 1,
            ..
        } => Some(it),
        _ => None,
    }
}

/// The least and the greatest value of an exponent, if an `i32` holds both.
fn exponents(field: &Field) -> Option<(i32, i32)> {
    let (least, most) = match (integer(field)?, &field.presence) {
        (_, Presence::Constant(Constant::Number(Number::Int(value)))) => (*value, *value),
        (primitive, _) => primitive.bounds(),
    };
    least.try_into().ok().zip(most.try_into().ok())
}

impl Emitter<'_> {
    pub(super) fn decimal(&mut self, name: &str, members: &[(String, &Field)]) {
        let named = |wanted| members.iter().find(|(name, _)| name == wanted).map(|(_, member)| *member);
        let (Some(mantissa), Some(exponent), 2) = (named("mantissa"), named("exponent"), members.len())
        else {
            return;
        };
        let (Some(_), false, Some((least, most))) =
            (integer(mantissa), mantissa.is_constant(), exponents(exponent))
        else {
            return;
        };
        let getters = Getters::IN_TYPES;
        let read = |name, field: &Field| some_if(!field.is_nullable(), format!("this.{name}()"));
        let write = |field: &Field, value: &str| match field.is_constant() {
            true => String::new(),
            false => {
                self.assignment("&mut this.0", field, &some_if(field.is_nullable(), value.into()), getters)
            }
        };
        self.code.put(format!(
            "wire::decimal!({name}, ({}, {}), {least}..={most}, |this, mantissa, exponent| ({}, {}), {{
                {}
                {}
            }});
            ",
            self.value_type(mantissa, getters),
            self.value_type(exponent, getters),
            read("mantissa", mantissa),
            read("exponent", exponent),
            write(mantissa, "mantissa"),
            write(exponent, "exponent"),
        ));
    }
}
