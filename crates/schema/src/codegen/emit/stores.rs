//! The statements that write a field into a block, at its constant offset.

use super::Emitter;
use super::values::{Getters, rust_primitive, scalar};
use crate::model::{Definition, Field, Flag, Number, Order, Primitive, Type};

/// Where the statements stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    ConstFn,
    RunTime,
}

impl Emitter<'_> {
    /// Writes `value`, which is no `Option`, at `offset` of the block `bytes`.
    pub(super) fn store(&self, bytes: &str, offset: usize, field: &Field, value: &str) -> String {
        let order = if self.schema.order == Order::Little { "le" } else { "be" };
        let to_bytes = |primitive| format!("{}::to_{order}_bytes", rust_primitive(primitive));
        match &field.ty {
            Type::Primitive { primitive: Primitive::Char, .. } => {
                format!("wire::put_chars({bytes}, {offset}, {value}.0);")
            }
            Type::Primitive { primitive, length: 1, .. } => {
                format!("wire::put({bytes}, {offset}, {}({value}));", to_bytes(*primitive))
            }
            Type::Primitive { primitive, .. } => {
                format!("wire::put_each!({bytes}, {offset}, {}, {value});", to_bytes(*primitive))
            }
            Type::Defined(Definition::Enum(choices) | Definition::Set(choices)) => {
                format!("wire::put({bytes}, {offset}, {}({value}.0));", to_bytes(choices.primitive))
            }
            Type::Defined(Definition::Composite(_)) => format!("wire::put({bytes}, {offset}, {value}.0);"),
        }
    }

    /// Turns the `Option` called `value` into its content or the null, without a branch. `None` for a field that
    /// does not fit a register.
    pub(super) fn or_null(&self, field: &Field, getters: Getters) -> Option<String> {
        match &field.ty {
            Type::Primitive {
                primitive: Primitive::Signed(_) | Primitive::Unsigned(_), length: 1, ..
            } => Some(format!("wire::or_null(value, {})", self.null(field, getters))),
            Type::Defined(Definition::Enum(_)) => Some(format!(
                "{}(wire::or_null(value.map(|value| value.0), {}.0))",
                self.value_type(field, getters),
                self.null(field, getters)
            )),
            _ => None,
        }
    }

    /// Writes the variable `value`, of the type that `getters` gives the field, into the block `bytes`.
    pub(super) fn assign_value(
        &self,
        bytes: &str,
        field: &Field,
        getters: Getters,
        context: Context,
    ) -> String {
        let store = |value: &str| self.store(bytes, field.offset, field, value);
        let or_else =
            |some: &str, none: &str| format!("match value {{ Some(value) => {some}, None => {none} }}");
        if let (Some(Flag { offset, mask }), Some(primitive)) = (field.flag, field.primitive()) {
            let (some, zero) = match primitive {
                Primitive::Float(_) => {
                    (format!("wire::canonical_{}(value)", rust_primitive(primitive)), Number::Float(0.0))
                }
                _ => ("value".into(), Number::Int(0)),
            };
            let store = store(&or_else(&some, &scalar(zero, primitive)));
            return format!("{store}\nwire::put_flag({bytes}, ({offset}, {mask}), value.is_some());");
        }
        if !getters.is_option(field) {
            return store("value");
        }
        let without_branch = self.or_null(field, getters).filter(|_| context == Context::RunTime);
        let mut statements =
            store(&without_branch.unwrap_or_else(|| or_else("value", &self.null(field, getters))));
        let holders = field.null_holders();
        if field.composite().is_some() && !holders.is_empty() {
            statements += "\nif value.is_none() {";
            for (offset, holder) in holders {
                statements += "\n";
                statements += &self.store(bytes, offset, holder, &self.null(holder, getters));
            }
            statements += "\n}";
        }
        statements
    }

    /// One statement that writes any expression.
    pub(super) fn assignment(&self, bytes: &str, field: &Field, value: &str, getters: Getters) -> String {
        let binding = if value == "value" { String::new() } else { format!("let value = {value};\n") };
        format!("{{\n{binding}{}\n}}", self.assign_value(bytes, field, getters, Context::RunTime))
    }

    /// Statements that build a `ty` with each field set to its value. They write in place, because in an
    /// unoptimised build a chain of setters keeps one copy of the block on the stack for each setter.
    pub(super) fn built<'f>(
        &self,
        ty: &str,
        values: impl Iterator<Item = (&'f Field, String)>,
        getters: Getters,
    ) -> String {
        let set =
            |(field, value): (&Field, String)| self.assignment("&mut block.0", field, &value, getters) + "\n";
        match values.filter(|(field, _)| !field.is_constant()).map(set).collect::<String>().as_str() {
            "" => format!("<{ty}>::__blank()"),
            statements => format!("let mut block = <{ty}>::__blank();\n{statements}block"),
        }
    }
}
