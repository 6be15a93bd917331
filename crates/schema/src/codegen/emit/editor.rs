//! Editors: a setter for each fixed field of a checked message or entry.

use super::Emitter;
use super::plan::{Accessors, Content, Level};
use super::stores::Context;
use super::values::Getters;
use super::view::part_type;
use crate::model::Field;

impl Emitter<'_> {
    pub(super) fn editor(&mut self, level: &Level<'_>) {
        let what = if level.is_root() { "message" } else { "entry" };
        self.code.put(format!(
            "/// Reads and changes the fixed fields of a checked `{}` {what} in place.
            #[derive(Debug)]
            pub struct Editor<'a>(wire::Editing<'a, {}>);
            ",
            level.name,
            if level.is_versioned() { "[u8]" } else { "Block" },
        ));
        if !level.is_versioned() {
            self.code.put("wire::editor!(deref);\n");
        }
        if level.is_root() {
            self.code.put(
                "/// Checks the whole message at the start of `bytes`, for editing.
                #[inline(always)]
                pub fn edit(bytes: &mut [u8]) -> Result<Editor<'_>, wire::DecodeError> {
                    wire::Editing::message(bytes, &SPEC, |bytes| Ok(View::parse(bytes)?.bytes.len())).map(Editor)
                }
                ",
            );
        } else {
            self.code.put(format!("wire::editor!({});\n", if level.has_view() { "View" } else { "Block" }));
        }

        let (ty, block) = match level.is_versioned() {
            true => ("BlockRef<'_>", "BlockRef(self.0.block, self.0.version)"),
            false => ("Block", "*self.0.block"),
        };
        self.code.put(format!(
            "impl Editor<'_> {{
                /// The fixed fields as they are now.
                #[inline]
                pub fn block(&self) -> {ty} {{
                    {block}
                }}
            "
        ));
        for ((getter, field), accessors) in level.fields.iter().zip(&level.accessors) {
            // Other editors dereference to their block, which has the getters.
            if level.is_versioned() {
                self.editor_getters(getter, accessors, field, level);
            }
            if !field.is_constant() {
                self.edit_field(&accessors.set, field, level);
            }
        }
        if let (Some(_), Some(ty)) = (&level.header, &self.type_names.header) {
            self.code.put(format!(
                "/// Sets the members that the header has beyond the standard's.
                #[inline]
                pub fn {}(&mut self, header: types::{ty}) {{
                    self.0.set_header::<Block>(header);
                }}
                ",
                level.set_header,
            ));
        }
        self.edit_parts(level);
        self.code.put("}\n");
    }

    fn editor_getters(&mut self, getter: &str, accessors: &Accessors, field: &Field, level: &Level<'_>) {
        let getters = Getters::of(level);
        let ty = self.getter_type(field, getters);
        self.code.docs(&field.name, &field.docs);
        self.code.put(format!("#[inline]\npub fn {getter}(&self) -> {ty} {{\nself.block().{getter}()\n}}\n"));
        if let Some(method) = &accessors.borrow {
            self.borrowing_method(method, field, "", &format!("self.block().{method}()"), getters);
        }
    }

    /// It is a method of the editor itself, since through `DerefMut` its argument could not call a getter.
    fn edit_field(&mut self, method: &str, field: &Field, level: &Level<'_>) {
        let ty = self.getter_type(field, Getters::CURRENT);
        let set = match level.is_versioned() {
            true => self.assign_value("self.0.block", field, Getters::CURRENT, Context::RunTime),
            false => format!("self.0.block.{method}(value);"),
        };
        self.setter_docs(field);
        if !Getters::of(level).may_lack(field) && !field.has_grown {
            return self
                .code
                .put(format!("#[inline]\npub fn {method}(&mut self, value: {ty}) {{\n{set}\n}}\n"));
        }
        self.code.put(format!(
            "/// It fails in a message older than version {since}.
            #[inline]
            pub fn {method}(&mut self, value: {ty}) -> Result<(), wire::EncodeError> {{
                self.0.require({since}, &\"{}.{}\")?;
                {set}
                Ok(())
            }}
            ",
            level.body.element,
            field.name,
            since = field.complete_since(),
        ));
    }

    fn edit_parts(&mut self, level: &Level<'_>) {
        for part in &level.parts {
            let method = &part.method;
            let walk = if matches!(part.content, Content::Group(_)) { "outline" } else { "view" };
            let step = if level.may_lack(part) { "and_then" } else { "map" };
            let value = format!("self.0.{walk}::<View<'_>>().{step}(|view| view.{method}())");
            self.code.docs(part.name, part.docs);
            self.code.put(match &part.content {
                Content::Group(Level { module, .. }) => format!(
                    "#[inline(always)]
                    pub fn {method}(&mut self) -> wire::Editors<'_, {module}::Editor<'_>> {{
                        self.0.entries(self.0.locate({value}))
                    }}
                    "
                ),
                Content::Data(_) => format!(
                    "#[inline]\npub fn {method}(&self) -> {} {{\n{value}{}\n}}\n",
                    part_type(part, level).replace("'a ", ""),
                    if level.may_lack(part) { "" } else { ".unwrap_or_default()" },
                ),
            });
        }
    }
}
