//! `Rows` for owned types.

use super::Emitter;
use super::names::key;
use super::plan::{Content, Level};
use super::values::Getters;
use crate::model::{Definition, Field, Hints, Naming, Primitive, Type};

impl Emitter<'_> {
    pub(super) fn rows(&mut self, level: &Level<'_>) {
        let (mut columns, mut cells, mut groups) = (String::new(), String::new(), String::new());
        let mut add =
            |name: &str, hints: &Hints, (convert, ty): (&str, &str), value: String, is_option: bool| {
                let (name, role) = (key(name), role(key(name), hints, convert == "Text"));
                columns += &format!("Column {{ name: {name:?}, ty: Type::{ty}, role: Role::{role} }},\n");
                cells += &match is_option {
                    true => format!("{value}.map_or(Cell::Absent, Cell::{convert}),\n"),
                    false => format!("Cell::{convert}({value}),\n"),
                };
            };
        for part in level.kept_parts() {
            let (name, is_option) = (&part.method, level.may_lack(part));
            match &part.content {
                Content::Data(data) if data.is_str() => {
                    let value = format!("self.{name}.{}()", if is_option { "as_deref" } else { "as_str" });
                    add(name, &part.docs.hints, ("Text", "Name"), value, is_option);
                }
                Content::Data(_) => {}
                Content::Group(_) => {
                    let flatten = if is_option { ".flatten()" } else { "" };
                    groups += &format!("\nself.{name}.iter(){flatten}.for_each(|entry| entry.rows(each));");
                }
            }
        }
        for (name, field) in level.stored_fields() {
            if let Some(kind) = cell_kind(field) {
                add(
                    name,
                    &field.docs.hints,
                    kind,
                    format!("self.{name}"),
                    Getters::of(level).is_option(field),
                );
            }
        }
        self.code.put(format!(
            "const _: () = {{
                #[allow(unused_imports)]
                use wire::rows::{{Cell, Column, Role, Rows, Table, Type}};

                impl Rows for self::Owned {{
                    const TABLE: &'static Table = &Table {{
                        name: {:?},
                        family: {:?},
                        columns: &[
                            {columns}],
                    }};

                    #[inline]
                    fn rows<'a>(&'a self, each: &mut impl FnMut(&'static Table, &[Cell<'a>])) {{
                        each(Self::TABLE, &[
                            {cells}]);{groups}
                    }}
                }}
            }};
            ",
            level.body.element, level.docs.hints.family,
        ));
    }
}

/// What makes a `Cell` of the field, and the `Type` of its column. `None` if it is more than one value.
fn cell_kind(field: &Field) -> Option<(&'static str, &'static str)> {
    match field.ty {
        Type::Defined(Definition::Enum(_)) => Some(("choice", "Name")),
        Type::Primitive { primitive, length: 1, .. } => match primitive {
            Primitive::Float(4) => Some(("Single", "Float")),
            Primitive::Float(_) => Some(("Double", "Float")),
            Primitive::Signed(_) | Primitive::Unsigned(_) => Some(("integer", "Integer")),
            Primitive::Char => None,
        },
        _ => None,
    }
}

fn role(name: &str, hints: &Hints, is_text: bool) -> String {
    match (hints.names, hints.metric.as_deref().unwrap_or(name)) {
        (Some(Naming::Row), _) => "NamesRow".into(),
        (Some(Naming::Metric), _) => "NamesMetric".into(),
        (None, metric) if is_text || metric == "-" => "Detail".into(),
        (None, metric) => format!("Figure(&{:?})", Vec::from_iter(metric.split_terminator('.'))),
    }
}
