//! Editors: a setter for each fixed field of a checked message or entry.

use super::Emitter;
use super::names::Names;
use super::plan::{Content, Level};
use super::values::Getters;
use super::view::part_type;
use crate::model::Field;

impl Emitter<'_> {
    pub(super) fn editor(&mut self, level: &Level<'_>) {
        let what = if level.is_root() { "message" } else { "entry" };
        self.code.put(format!(
            "/// Changes the fixed fields of a checked `{}` {what} in place.
            #[derive(Debug)]
            pub struct Editor<'a>(wire::Editing<'a>);
            ",
            level.name,
        ));
        if level.is_root() {
            self.code.put(
                "/// Checks the whole message at the start of `bytes`, for editing.
                #[inline]
                pub fn edit(bytes: &mut [u8]) -> Result<Editor<'_>, wire::DecodeError> {
                    wire::Editing::message(bytes, &SPEC, |bytes| Ok(View::parse(bytes)?.bytes.len())).map(Editor)
                }
                ",
            );
        } else {
            self.code.put(format!("wire::editor!({});\n", if level.has_view() { "View" } else { "Block" }));
        }

        let (ty, block) = match level.is_versioned() {
            true => ("BlockRef<'_>", "BlockRef(self.0.block(), self.0.version())".into()),
            false => ("Block", format!("{}.get(self.0.block(), 0)", self.order())),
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
        let mut names = Names::editor_methods();
        let parts: Vec<_> = level.parts.iter().map(|part| names.claim(part.name)).collect();
        for (getter, field) in level.fields.iter().filter(|(_, field)| !field.is_constant()) {
            self.edit_field(&names.claim(&format!("set_{getter}")), field, level);
        }
        if let (Some(method), Some(ty)) = (&level.header, &self.type_names.header) {
            self.code.put(format!(
                "/// Sets the members that the header has beyond the standard's.
                #[inline]
                pub fn {}(&mut self, header: types::{ty}) {{
                    self.0.set_header::<Block>(header);
                }}
                ",
                names.claim(&format!("set_{method}")),
            ));
        }
        self.edit_parts(level, &parts);
        self.code.put("}\n");
    }

    fn edit_field(&mut self, method: &str, field: &Field, level: &Level<'_>) {
        let ty = self.getter_type(field, Getters::CURRENT);
        let set = self.assignment("self.0.block_mut()", field, "value", Getters::CURRENT);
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

    fn edit_parts(&mut self, level: &Level<'_>, methods: &[String]) {
        for (part, method) in level.parts.iter().zip(methods) {
            let step = if level.may_lack(part) { "and_then" } else { "map" };
            let value = format!("self.0.view::<View<'_>>().{step}(|view| view.{}())", part.method);
            self.code.docs(part.name, part.docs);
            self.code.put(match &part.content {
                Content::Group(Level { module, .. }) => format!(
                    "#[inline]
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
