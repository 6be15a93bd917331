//! The Rust types of fields, and expressions for their values.

use super::Emitter;
use super::plan::Level;
use crate::codegen::NullChar;
use crate::model::{Charset, Constant, Definition, Field, Number, Presence, Primitive, Type};

/// The context in which getters are emitted: where they find types, and which fields may be absent.
#[derive(Clone, Copy)]
pub struct Getters {
    /// The path to the `types` module.
    pub types: &'static str,
    /// Set if the block may be of an older version. Fields added after this version may then be absent.
    pub since: Option<u32>,
}

impl Getters {
    pub const IN_TYPES: Self = Self { types: "", since: None };
    pub const CURRENT: Self = Self { types: "types::", since: None };

    pub fn of(level: &Level<'_>) -> Self {
        Self { since: level.is_versioned().then_some(level.since), ..Self::CURRENT }
    }

    pub fn may_lack(self, field: &Field) -> bool {
        self.since.is_some_and(|since| field.since > since)
    }

    pub fn is_option(self, field: &Field) -> bool {
        self.may_lack(field) || field.is_nullable()
    }

    /// The labels and values of `fields`, read from `block`.
    pub fn described<'f>(self, fields: &[(String, &'f Field)], block: &str) -> Vec<(&'f str, String)> {
        let describe = |(getter, field): &(String, &'f Field)| {
            (
                field.name.as_str(),
                encoded(format!("{block}.{getter}()"), field.charset(), self.is_option(field)),
            )
        };
        fields.iter().map(describe).collect()
    }
}

/// The `wire::Charset` expression for an encoding, or `None` for UTF-8, ASCII and no encoding.
pub fn foreign(charset: Option<&Charset>) -> Option<String> {
    match charset? {
        Charset::Utf8 | Charset::Ascii => None,
        Charset::Latin1 => Some("wire::Charset::Latin1".into()),
        Charset::Utf16(order) => Some(format!("wire::Charset::Utf16(wire::Order::{order:?})")),
        Charset::Other(name) => Some(format!("wire::Charset::Other({name:?})")),
    }
}

/// Tags bytes with their character encoding, unless they are UTF-8 or not text.
pub fn encoded(value: String, charset: Option<&Charset>, optional: bool) -> String {
    match foreign(charset) {
        Some(charset) if optional => format!("{value}.map(|text| wire::Encoded(text, {charset}))"),
        Some(charset) => format!("wire::Encoded({value}, {charset})"),
        None => value,
    }
}

pub fn option_if(is_option: bool, ty: String) -> String {
    if is_option { format!("Option<{ty}>") } else { ty }
}

pub fn some_if(is_option: bool, value: String) -> String {
    if is_option { format!("Some({value})") } else { value }
}

impl Emitter<'_> {
    /// The type without its `Option`.
    pub fn value_type(&self, field: &Field, getters: Getters) -> String {
        match (&field.presence, &field.ty) {
            (Presence::Constant(Constant::Text(_)), _) => "&'static str".into(),
            (_, Type::Primitive { primitive: Primitive::Char, length, .. }) => {
                format!("wire::Chars<{length}>")
            }
            (_, Type::Primitive { primitive, length: 1, .. }) => rust_primitive(*primitive),
            (_, Type::Primitive { primitive, length, .. }) => {
                format!("[{}; {length}]", rust_primitive(*primitive))
            }
            (_, Type::Defined(definition)) => {
                format!("{}{}", getters.types, self.type_names.plain(definition.path()))
            }
        }
    }

    /// The type that `reader` sees a composite as, if it may lack some members.
    pub(super) fn grown_type(&self, field: &Field, getters: Getters) -> Option<String> {
        let composite = field.composite().filter(|_| field.has_grown && getters.since.is_some())?;
        Some(format!("{}{}", getters.types, self.type_names.grown(&composite.path)?))
    }

    pub(super) fn getter_type(&self, field: &Field, getters: Getters) -> String {
        let ty = self.grown_type(field, getters).unwrap_or_else(|| self.value_type(field, getters));
        option_if(getters.is_option(field), ty)
    }

    pub(super) fn constant(&self, field: &Field, getters: Getters) -> Option<String> {
        match &field.presence {
            Presence::Constant(Constant::Text(text)) => Some(format!("{text:?}")),
            Presence::Constant(Constant::Number(number)) => Some(self.literal(*number, field, getters)),
            Presence::Required | Presence::Optional => None,
        }
    }

    /// The expression for the field's null value, which is written for `None`.
    pub(super) fn null(&self, field: &Field, getters: Getters) -> String {
        let is_nul = field.nul_is_null && self.config.null_char == NullChar::Nul;
        self.literal(field.null.filter(|_| !is_nul).unwrap_or(Number::Int(0)), field, getters)
    }

    /// A value of the field's type, in which every element is `number`.
    pub(super) fn literal(&self, number: Number, field: &Field, getters: Getters) -> String {
        match &field.ty {
            Type::Primitive { primitive: Primitive::Char, length, .. } => {
                format!("wire::Chars([{}; {length}])", scalar(number, Primitive::Char))
            }
            Type::Primitive { primitive, length: 1, .. } => scalar(number, *primitive),
            Type::Primitive { primitive, length, .. } => {
                format!("[{}; {length}]", scalar(number, *primitive))
            }
            Type::Defined(Definition::Enum(choices) | Definition::Set(choices)) => {
                format!("{}({})", self.value_type(field, getters), scalar(number, choices.primitive))
            }
            Type::Defined(Definition::Composite(_)) => {
                format!("<{}>::__blank()", self.value_type(field, getters))
            }
        }
    }
}

pub fn scalar(number: Number, primitive: Primitive) -> String {
    let ty = rust_primitive(primitive);
    match number {
        Number::Int(value) => format!("{value}_{ty}"),
        Number::Float(f64::INFINITY) => format!("{ty}::INFINITY"),
        Number::Float(f64::NEG_INFINITY) => format!("{ty}::NEG_INFINITY"),
        Number::Float(value) if value.is_nan() => format!("{ty}::NAN"),
        Number::Float(value) => format!("{value:?}_{ty}"),
    }
}

pub fn rust_primitive(primitive: Primitive) -> String {
    let letter = match primitive {
        Primitive::Char | Primitive::Unsigned(_) => 'u',
        Primitive::Signed(_) => 'i',
        Primitive::Float(_) => 'f',
    };
    format!("{letter}{}", 8 * primitive.size())
}
