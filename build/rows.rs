//! Our own messages as rows of tables, from which the exporters work.

use std::collections::BTreeSet;

use crate::codegen::emit::code::Code;
use crate::plan::{Member, ORIGIN, Record, Shape};
use crate::sbe::model::{Definition, Primitive, Type};

pub fn rows(messages: &[Record]) -> String {
    let (mut code, mut families, mut arms) = (Code::default(), BTreeSet::new(), String::new());
    for message in messages {
        let cells =
            table(&mut code, message, &message.module, &mut families, |name| format!("view.{name}()"));
        arms += &format!("#[allow(unused_variables)]\nMessageView::{}(view) => {{\n{cells}\n", message.name);
        for (Member { name, .. }, entry) in message.groups() {
            let id = format!("{}_{name}", message.module);
            let cells = table(&mut code, entry, &id, &mut families, |name| format!("entry.{name}"));
            arms += &format!("for entry in view.{name}() {{\n{cells}\n}}\n");
        }
        arms += "}\n";
    }
    code.put(format!(
        "/// The first words of the metrics of these tables.
        pub const FAMILIES: &[&str] = &{:?};

        /// Shows `each` a row of the message's own fields, then one for each of its entries.
        pub fn for_each_row(message: &MessageView<'_>, mut each: impl FnMut(&'static Table, &[Cell<'_>])) {{
            match message {{
                {arms}_ => {{}}
            }}
        }}",
        Vec::from_iter(families),
    ));
    code.into_text()
}

/// Emits the `Table` static for `record`, and gives the statement that passes one row of it to `each`.
fn table(
    code: &mut Code,
    record: &Record,
    id: &str,
    families: &mut BTreeSet<String>,
    access: impl Fn(&str) -> String,
) -> String {
    let (id, mut cells) = (id.to_uppercase(), Vec::new());
    code.put(format!("pub static {id}: Table = Table {{\nfamily: {:?},\ncolumns: &[", record.family));
    let mut has_family = record.family.is_some();
    families.extend(record.family.clone());
    for Member { name, shape, metric, names, .. } in &record.members {
        if ORIGIN.contains(&name.as_str()) || name == "iteration" {
            continue;
        }
        let (value, ty) = match shape {
            Shape::Text => (format!("Cell::Text({})", access(name)), "Text"),
            Shape::Numbers { .. } => (format!("Cell::Numbers({})", access(name)), "Numbers"),
            Shape::Group(_) => continue,
            Shape::Field { field, .. } => {
                let (convert, ty) = match &field.ty {
                    Type::Defined(Definition::Enum(_)) => ("Cell::choice", "Choice"),
                    Type::Primitive { primitive: Primitive::Float(_), .. } => ("Cell::float", "Float"),
                    Type::Primitive { primitive: Primitive::Signed(_), .. } => ("Cell::integer", "Signed"),
                    _ => ("Cell::integer", "Unsigned"),
                };
                if let (Type::Defined(Definition::Enum(enumeration)), Some("metric"), false) =
                    (&field.ty, names.as_deref(), has_family)
                {
                    families.extend(enumeration.choices.iter().map(|choice| choice.name.clone()));
                    has_family = true;
                }
                match field.optional_null() {
                    Some(_) => (format!("{}.map_or(Cell::Absent, {convert})", access(name)), ty),
                    None => (format!("{convert}({})", access(name)), ty),
                }
            }
        };
        let words: Vec<_> =
            metric.as_ref().unwrap_or(name).split('.').filter(|word| !word.is_empty()).collect();
        let role = match names.as_deref() {
            Some("row") => "Role::NamesRow".into(),
            Some("metric") => "Role::NamesMetric".into(),
            _ if !matches!(shape, Shape::Field { .. }) || metric.as_deref() == Some("-") => {
                "Role::Detail".into()
            }
            _ => {
                families.extend(words.first().filter(|_| !has_family).map(|word| word.to_string()));
                format!("Role::Figure(&{words:?})")
            }
        };
        code.put(format!("Column {{ name: {name:?}, ty: Type::{ty}, role: {role} }},"));
        cells.push(value);
    }
    code.put("],\n};\n");
    format!("each(&{id}, &[{}]);", cells.join(", "))
}
