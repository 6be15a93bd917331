//! Views: checked, borrowed messages and entries.

use super::Emitter;
use super::plan::{Content, Level, Part};
use super::values::{Getters, encoded, option_if};

/// The methods of `Encode`. A call on a view would find them before a block's getter of the same name, so the
/// view repeats such a getter.
const ENCODE_METHODS: [&str; 5] = ["encoded_len", "encode_to", "encode", "append_to", "to_vec"];

impl Emitter<'_> {
    pub(super) fn view(&mut self, level: &Level<'_>) {
        self.view_struct(level);
        self.view_methods(level);
        self.walk(level);

        let mut members = Getters::of(level).described(&level.fields, "this.block");
        for part in &level.parts {
            let charset = match part.content {
                Content::Data(data) => data.charset.as_ref(),
                Content::Group(_) => None,
            };
            members
                .push((part.name, encoded(format!("this.{}", storage(part)), charset, level.may_lack(part))));
        }
        self.describe("View<'_>", "", level.name, &members);
        if level.is_root() {
            let order = self.if_big_endian(", true");
            self.code.put(format!(
                "wire::encode_view!(View<'_>, |this| this.may_go_on.then_some(this.version){order});\n"
            ));
            self.peek(level);
        }
    }

    fn view_struct(&mut self, level: &Level<'_>) {
        let what = if level.is_root() { "message" } else { "entry" };
        self.code.put(format!(
            "/// A checked `{}` {what}. It dereferences to its fixed fields.
            #[derive(Clone, Copy)]
            pub struct View<'a> {{
                block: {},",
            level.name,
            level.block_ref(),
        ));
        for part in &level.parts {
            self.code.put(format!("{}: {},", storage(part), part_type(part, level)));
        }
        if level.is_root() {
            self.code.put("/// Whether a newer version's groups or data may follow `bytes`.\npub(crate) may_go_on: bool,");
        }
        let (target, borrow) = if level.is_versioned() { ("BlockRef<'a>", "&") } else { ("Block", "") };
        let generics = if level.is_versioned() { ("<'a>", "'a") } else { ("", "'_") };
        self.code.put(format!(
            "bytes: &'a [u8],
                version: u32,
            }}

            impl{} ::core::ops::Deref for View<{}> {{
                type Target = {target};

                #[inline]
                fn deref(&self) -> &Self::Target {{
                    {borrow}self.block
                }}
            }}
            ",
            generics.0, generics.1,
        ));
    }

    fn view_methods(&mut self, level: &Level<'_>) {
        self.code.put("impl<'a> View<'a> {");
        if level.is_root() {
            self.parse(level);
        }
        if let (Some(method), Some(ty)) = (&level.header, &self.type_names.header) {
            self.code.put(format!(
                "/// The members that the header has beyond the standard's.
                #[inline]
                pub fn {method}(&self) -> types::{ty} {{
                    wire::further::<Block>(self.bytes)
                }}
                "
            ));
        }
        for (getter, field) in
            level.fields.iter().filter(|(getter, _)| ENCODE_METHODS.contains(&getter.as_str()))
        {
            self.code.docs(&field.name, &field.docs);
            let ty = self.getter_type(field, Getters::of(level));
            self.code
                .put(format!("#[inline]\npub fn {getter}(&self) -> {ty} {{\nself.block.{getter}()\n}}\n"));
        }
        for ((_, field), accessors) in level.fields.iter().zip(&level.accessors) {
            if let Some(method) = &accessors.borrow {
                self.borrowing_method(
                    method,
                    field,
                    "'a ",
                    &format!("self.block.{method}()"),
                    Getters::of(level),
                );
            }
        }
        self.code.put(format!(
            "/// The bytes that it spans, up to the end of the last part that this schema knows.
            #[inline]
            pub fn as_bytes(&self) -> &'a [u8] {{
                self.bytes
            }}

            /// The version of the schema that the writer had.
            #[inline]
            pub fn acting_version(&self) -> u32 {{
                self.version
            }}

            /// The fixed fields.
            #[inline]
            pub fn block(&self) -> {} {{
                self.block
            }}
            ",
            level.block_ref(),
        ));
        for part in &level.parts {
            self.code.docs(part.name, part.docs);
            let (method, ty, storage) = (&part.method, part_type(part, level), storage(part));
            self.code.put(format!("#[inline]\npub fn {method}(&self) -> {ty} {{\nself.{storage}\n}}\n"));
        }
        self.code.put("}\n");
    }

    fn parse(&mut self, level: &Level<'_>) {
        let docs = "/// Checks the whole message at the start of `bytes`. After that, no accessor can fail.";
        let any = "(bytes: &'a [u8]) -> Result<Self, wire::DecodeError> {
            let (view, known) = wire::parse::<Self>(bytes, &SPEC)?;
            let may_go_on = view.version > super::SCHEMA_VERSION && known.len() < bytes.len();
            Ok(Self { bytes: known, may_go_on, ..view })
        }\n";
        if !level.has_usual_walk() {
            return self.code.put(format!("{docs}\n#[inline(always)]\npub fn parse{any}"));
        }
        self.code.put(format!(
            "{docs}
            #[inline(always)]
            pub fn parse(bytes: &'a [u8]) -> Result<Self, wire::DecodeError> {{
                match Self::__parse_usual(bytes) {{
                    Some(view) => Ok(view),
                    None => Self::__parse_any(bytes),
                }}
            }}

            #[doc(hidden)]
            #[inline(always)]
            pub fn __parse_usual(bytes: &'a [u8]) -> Option<Self> {{
                let (view, known) = wire::parse_usual::<Self>(bytes, &SPEC)?;
                Some(Self {{ bytes: known, ..view }})
            }}

            #[doc(hidden)]
            #[inline(always)]
            pub fn __parse_any{any}"
        ));
    }

    fn walk(&mut self, level: &Level<'_>) {
        self.code.put(
            "impl<'a> wire::Walk<'a> for View<'a> {
                type Block = Block;
                const ELEMENT: &'static &'static str = &SPEC.element;",
        );
        if !level.is_root() && level.body.is_empty_at_first() {
            self.code.put("const MAY_BE_EMPTY: bool = true;");
        }
        self.code.put(
            "
                #[inline(always)]
                fn read_parts<P: wire::WalkMode>(cursor: &mut wire::Cursor<'a>, block: Ref<'a>, start: &'a [u8]) -> Result<Self, wire::Fault> {",
        );
        let is_text = |part: &Part<'_>| matches!(part.content, Content::Data(data) if data.is_str());
        let mut index = 0;
        for run in level.parts.chunk_by(|a, b| is_text(a) && is_text(b) && a.since == b.since) {
            let (Some(part), len) = (run.first(), run.len()) else { continue };
            let specs = run.iter().map(|part| format!("&{}", part.spec())).collect::<Vec<_>>().join(", ");
            let mut pattern =
                (index..index + len).map(|number| format!("part{number}")).collect::<Vec<_>>().join(", ");
            let mut read = match &part.content {
                Content::Data(_) if len > 1 => format!("cursor.texts::<P, {len}>([{specs}])?"),
                Content::Data(_) if is_text(part) => format!("cursor.text::<P>({specs})?"),
                Content::Data(_) => format!("cursor.data({specs})?"),
                Content::Group(group) if group.body.is_fixed() && level.has_usual_walk() => {
                    format!("cursor.usual_fixed::<P, _>(&{}::SPEC)?", group.module)
                }
                Content::Group(group) if group.body.is_fixed() => {
                    format!("cursor.fixed(&{}::SPEC)?", group.module)
                }
                Content::Group(group) if group.body.is_only_text() => {
                    format!("cursor.text_group::<P, _>(&{}::SPEC)?", group.module)
                }
                Content::Group(group) => format!("cursor.group::<P, _>(&{}::SPEC)?", group.module),
            };
            if level.is_root() && part.rare_group().is_some() {
                read = format!("if P::IS_USUAL {{ Default::default() }} else {{ {read} }}");
                if let Some((_, headers)) = level.rare_run(index) {
                    self.code.put(format!("if P::IS_USUAL {{\ncursor.empty_groups(&{headers:?})?;\n}}"));
                }
            }
            index += len;
            let (mut some, mut none) = (format!("Some({read})"), "None".into());
            if len > 1 {
                (pattern, some, none) =
                    (format!("[{pattern}]"), format!("{read}.map(Some)"), format!("[None; {len}]"));
            }
            if level.may_lack(part) {
                read = format!("if cursor.version() >= {} {{ {some} }} else {{ {none} }}", part.since);
            }
            self.code.put(format!("let {pattern} = {read};"));
        }
        self.code.put("Ok(Self {\nblock,");
        for (number, part) in level.parts.iter().enumerate() {
            self.code.put(format!("{}: part{number},", storage(part)));
        }
        if level.is_root() {
            self.code.put("may_go_on: false,");
        }
        self.code.put("bytes: cursor.since(start),\nversion: cursor.version(),\n})\n}");
        if !level.is_root() && level.body.may_hold_empty_entries() {
            self.empty_entries(level);
        }
        self.code.put("}\n");
    }

    fn empty_entries(&mut self, level: &Level<'_>) {
        let groups = level.parts.iter().filter(|part| matches!(part.content, Content::Group(_)));
        let counts = groups.map(|part| match level.may_lack(part) {
            true => format!("entry.{}.map_or(0, wire::AnyGroup::empty_entries)", storage(part)),
            false => format!("wire::AnyGroup::empty_entries(entry.{})", storage(part)),
        });
        self.code.put(format!(
            "
            #[inline]
            fn empty_entries_within(group: wire::Group<'a, Self>) -> usize {{
                group.iter().flat_map(|entry| [{}]).fold(0, usize::saturating_add)
            }}",
            counts.collect::<Vec<_>>().join(", "),
        ));
    }

    fn peek(&mut self, level: &Level<'_>) {
        self.code.put(format!(
            "/// Reads the fixed fields in constant time, without checking the rest of the message.
            #[inline]
            pub fn peek(bytes: &[u8]) -> Result<{}, wire::DecodeError> {{
                wire::peek::<Block>(bytes, &SPEC)
            }}
            ",
            if level.is_versioned() { "BlockRef<'_>" } else { "&Block" },
        ));
    }
}

/// The view's struct field for a part.
fn storage(part: &Part<'_>) -> String {
    let taken = ["bytes", "version", "may_go_on"].contains(&part.method.as_str());
    format!("{}{}", part.method, if taken { "_" } else { "" })
}

pub fn part_type(part: &Part<'_>, parent: &Level<'_>) -> String {
    let ty = match &part.content {
        Content::Group(level) => level.group_type(&level.module),
        Content::Data(data) if data.is_str() => "&'a str".into(),
        Content::Data(_) => "&'a [u8]".into(),
    };
    option_if(parent.may_lack(part), ty)
}
