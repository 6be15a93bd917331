//! `Owned`: a message or an entry as a plain struct.

use super::Emitter;
use super::code::plain_text;
use super::plan::{Content, Level, Part};
use super::values::{Getters, option_if, some_if};
use crate::codegen::Types;
use crate::model::Field;

impl<'s> Level<'s> {
    /// The fields of `Owned` that come from the block.
    pub(super) fn stored_fields(&self) -> impl Iterator<Item = (&str, &'s Field)> {
        self.fields
            .iter()
            .filter(|(_, field)| !field.is_constant() && !field.docs.hints.is_skipped)
            .map(|(name, field)| (name.as_str(), *field))
    }

    /// The groups and data that `Owned` has.
    pub(super) fn kept_parts(&self) -> impl Iterator<Item = &Part<'s>> {
        self.parts.iter().filter(|part| !part.docs.hints.is_skipped)
    }

    /// The places that `wire::NullChars` takes.
    fn null_places(&self) -> Vec<String> {
        let chars = self.stored_fields().filter(|(_, field)| field.has_two_nulls());
        chars
            .map(|(name, field)| format!("(self.{name}.is_none(), {}..{})", field.offset, field.end()))
            .collect()
    }

    pub fn may_lack(&self, part: &Part<'_>) -> bool {
        part.since > self.since
    }

    /// A part of `self` as a slice or a `str`, which is empty if the part is `None`.
    fn borrowed(&self, part: &Part<'_>) -> String {
        match &part.content {
            _ if self.may_lack(part) => format!("self.{}.as_deref().unwrap_or_default()", part.method),
            Content::Data(data) if data.is_str() => format!("self.{}.as_str()", part.method),
            _ => format!("self.{}.as_slice()", part.method),
        }
    }
}

impl Part<'_> {
    /// Its type in `Owned`, without any `Option`.
    pub(super) fn owned_type(&self) -> String {
        match &self.content {
            Content::Group(group) => format!("wire::Vec<{}::Owned>", group.module),
            Content::Data(data) if data.is_str() => "wire::String".into(),
            Content::Data(_) => "wire::Vec<u8>".into(),
        }
    }
}

impl Emitter<'_> {
    pub(super) fn owned(&mut self, level: &Level<'_>) {
        self.owned_struct(level);
        self.code.put("impl Owned {");
        self.owned_block(level);
        if level.null_enums.is_some() {
            self.unset_enum_method(level);
        }
        self.copy(level);
        self.write(level);
        match (level.is_root(), level.has_view()) {
            (true, _) => self.code.put("wire::owned!(message Owned, View);\n"),
            (_, true) => self.code.put("wire::owned!(entry Owned, View<'_>);\n"),
            _ => self.code.put(format!("wire::owned!(entry Owned, {});\n", source(level))),
        }
        if level.has_view()
            && level.header.is_none()
            && !level.parts.is_empty()
            && level.kept_parts().next().is_none()
        {
            self.owned_from_block(level);
        }
        if self.config.serde {
            self.owned_json(level);
        }
        if self.config.arbitrary {
            self.arbitrary_owned(level);
        }
    }

    fn owned_struct(&mut self, level: &Level<'_>) {
        let getters = Getters::of(level);
        let hints = &level.docs.hints;
        let name = hints.type_name.as_deref().unwrap_or("Owned");
        match (&hints.type_name, hints.entry.as_deref().or(level.docs.description.as_deref())) {
            (Some(_), Some(description)) => self.code.put(format!("/// {}", plain_text(description))),
            _ => self.code.put(format!("/// `{}` with its own copy of everything.", level.name)),
        }
        self.code.put("#[derive(Clone, Debug, PartialEq)]");
        self.attributes(&Types::Owned, &level.body.element);
        self.code.put(format!("pub struct {name} {{"));
        if let (Some(name), Some(ty)) = (&level.header, &self.type_names.header) {
            self.code.put(format!(
                "/// The members that the header has beyond the standard's.\npub {name}: types::{ty},"
            ));
        }
        for (name, field) in level.stored_fields() {
            self.code.docs(&field.name, &field.docs);
            self.code.put(format!(
                "pub {name}: {},",
                option_if(getters.is_option(field), self.value_type(field, getters))
            ));
        }
        for part in level.kept_parts() {
            self.code.docs(part.name, part.docs);
            self.code.put(format!(
                "pub {}: {},",
                part.method,
                option_if(level.may_lack(part), part.owned_type())
            ));
        }
        if let Some(name) = &level.null_chars {
            self.code.put(format!(
                "/// Whether each `char` that is `None` was read as NUL or as the digit, so that it is written back alike.
                pub {name}: wire::NullChars<{}>,",
                level.null_places().len()
            ));
        }
        if let Some(name) = &level.null_enums {
            self.code.put(format!(
                "/// Whether a required enum may hold its null, which otherwise means that it was never set.
                /// Decoding sets this if it reads such a null.
                pub {name}: bool,"
            ));
        }
        self.code.put("}\n");
        if hints.type_name.is_some() {
            self.code.put(format!(
                "/// The name that every module has for its owned type.\npub type Owned = {name};\n"
            ));
        }
        self.code.put(
            "impl Default for Owned {
                #[inline]
                fn default() -> Self {
                    Self::with_block(&Block::__blank())
                }
            }
            ",
        );
    }

    fn owned_block(&mut self, level: &Level<'_>) {
        let getters = Getters::of(level);
        let block = if level.stored_fields().next().is_some() { "block" } else { "_" };
        self.code.put(format!("#[inline]\nfn with_block({block}: &Block) -> Self {{\nSelf {{"));
        if let Some(name) = &level.header {
            self.code.put(format!("{name}: wire::further::<Block>(&[]),"));
        }
        for (name, field) in level.stored_fields() {
            let is_wrapped = getters.may_lack(field) && !field.is_nullable();
            let mut value = some_if(is_wrapped, format!("block.{name}()"));
            // A reader takes the null of a newer field for its absence.
            if is_wrapped && !field.null_holders().is_empty() {
                let present = format!("BlockRef(&block.0, u32::MAX).{name}()");
                value = self.current(present, field, getters);
            }
            self.code.put(format!("{name}: {value},"));
        }
        for part in level.kept_parts() {
            self.code.put(format!(
                "{}: {},",
                part.method,
                some_if(level.may_lack(part), "Default::default()".into())
            ));
        }
        if let Some(name) = &level.null_enums {
            self.code.put(format!("{name}: false,"));
        }
        let values = level.stored_fields().map(|(name, field)| (field, format!("self.{name}")));
        let mut built = self.built("Block", values, getters);
        if let (Some(name), Some(statements)) = (&level.null_chars, built.strip_suffix("block")) {
            self.code.put(format!("{name}: Default::default(),"));
            built = format!(
                "{statements}self.{name}.write(&mut block.0, [{}]);\nblock",
                level.null_places().join(", ")
            );
        }
        self.code.put(format!(
            "}}
            }}

            /// The fixed fields. One that is `None` has its null value.
            #[inline]
            pub fn block(&self) -> Block {{
                {built}
            }}
            "
        ));
    }

    /// For a level that skips all its groups and data.
    fn owned_from_block(&mut self, level: &Level<'_>) {
        let getters = Getters::of(level);
        let fields = level.stored_fields().map(|(name, field)| {
            format!("{name}: {},\n", self.current(format!("block.{name}()"), field, getters))
        });
        let fields =
            fields.chain(level.null_chars.iter().map(|name| format!("{name}: Default::default(),\n")));
        let (start, end) = match &level.null_enums {
            Some(name) => (
                "let owned = ",
                format!("{name}: false,\n}};\nSelf {{ {name}: owned.unset_enum().is_some(), ..owned }}"),
            ),
            None => ("", "}".into()),
        };
        self.code.put(format!(
            "impl<'a> ::core::convert::From<{block}> for Owned {{
                #[inline]
                #[allow(unused_variables)]
                fn from(block: {block}) -> Self {{
                    {start}Self {{
                        {}{end}
                }}
            }}
            ",
            String::from_iter(fields),
            block = level.block_ref(),
        ));
    }

    fn copy(&mut self, level: &Level<'_>) {
        let getters = Getters::of(level);
        let mut lines: Vec<_> =
            level.header.iter().map(|name| format!("self.{name} = view.{name}();")).collect();
        let block = if level.has_view() { "view.block" } else { "view" };
        lines.extend(level.stored_fields().map(|(name, field)| {
            format!("self.{name} = {};", self.current(format!("{block}.{name}()"), field, getters))
        }));
        lines.extend(level.null_chars.iter().map(|name| {
            let borrow = if level.is_versioned() { "" } else { "&" };
            format!(
                "self.{name} = wire::NullChars::read({borrow}{block}.0, [{}]);",
                level.null_places().join(", ")
            )
        }));
        lines.extend(
            level.null_enums.iter().map(|name| format!("self.{name} = self.unset_enum().is_some();")),
        );
        for part in level.kept_parts() {
            let (to, from) = (format!("&mut self.{}", part.method), format!("view.{}()", part.method));
            let (function, rest) = match &part.content {
                Content::Group(Level { module, .. }) => {
                    ("budget.entries", format!(", &{module}::SPEC, {module}::Owned::copy"))
                }
                Content::Data(data) if data.is_str() => ("wire::set_text", String::new()),
                Content::Data(_) => ("wire::set_bytes", String::new()),
            };
            lines.push(match level.may_lack(part) {
                false => format!("{function}({to}, {from}{rest});"),
                true if rest.is_empty() => format!("wire::set_option({to}, {from}, {function});"),
                true => format!("wire::set_option({to}, {from}, |to, from| {function}(to, from{rest}));"),
            });
        }
        self.code.put(format!(
            "#[inline]\npub(super) fn copy(&mut self, {}: {}, {}: &mut wire::Budget) {{\n{}\n}}\n",
            if lines.is_empty() { "_" } else { "view" },
            source(level),
            if lines.iter().any(|line| line.contains("budget.entries(")) { "budget" } else { "_" },
            lines.join("\n"),
        ));
    }

    fn write(&mut self, level: &Level<'_>) {
        let (mut len, mut steps) = (String::from("MIN_LEN"), String::new());
        for part in &level.parts {
            let (method, value) = (&part.method, level.borrowed(part));
            if part.docs.hints.is_skipped {
                let is_group = matches!(part.content, Content::Group(_));
                steps += &format!("\n.{method}({})", if is_group { "|_| {}" } else { "Default::default()" });
            } else if let Content::Group(Level { module, .. }) = &part.content {
                len += &format!("\n+ {value}.iter().map({module}::Owned::size).sum::<usize>()");
                steps += &format!("\n.{method}(|group| for entry in {value} {{ entry.push_to(group) }})");
            } else {
                len += &format!("\n+ {}.len()", value.replace(".as_str()", "").replace(".as_slice()", ""));
                steps += &format!("\n.{method}({value})");
            }
        }
        let refusal = match level.is_root() {
            true => "return Err(wire::EncodeError::new(element, wire::EncodeErrorKind::NotSet));",
            false => "group.0.refuse_unset(element);",
        };
        let check = level.null_enums.as_ref().map_or(String::new(), |allows| {
            format!("if let (Some(element), false) = (self.unset_enum(), self.{allows}) {{\n{refusal}\n}}\n")
        });
        if level.is_root() {
            steps.extend(level.header.iter().map(|name| format!("\n.with_header(self.{name})")));
            let order = self.byte_order_method();
            return self.code.put(format!(
                "}}

                impl wire::Encode for Owned {{
                    #[inline]
                    fn encoded_len(&self) -> usize {{
                        {len}
                    }}

                    fn encode_to<S: wire::Sink>(&self, sink: S) -> Result<usize, wire::EncodeError> {{
                        {check}encode(sink, self.block()){steps}.finish()
                    }}{order}
                }}
                "
            ));
        }
        let (group, parts) = match level.has_view() {
            true => ("Encoder<'_, S>", format!(", |entry| {{\nentry{steps}\n}}")),
            false => ("wire::FixedEncoder<'_, S, Block>", String::new()),
        };
        self.code.put(format!(
            "#[inline]
                pub(super) fn size(&self) -> usize {{
                    {len}
                }}

                #[inline(always)]
                pub(super) fn push_to<S: wire::Sink>(&self, group: &mut {group}) {{
                    {check}group.push(self.block(){parts});
                }}
            }}
            "
        ));
    }
}

/// The borrowed type from which the level's `Owned` is copied.
fn source(level: &Level<'_>) -> &'static str {
    match (level.has_view(), level.is_versioned()) {
        (true, _) => "View<'_>",
        (_, true) => "BlockRef<'_>",
        _ => "&Block",
    }
}
