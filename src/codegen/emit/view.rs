//! Views: checked, borrowed messages and entries.

use super::Emitter;
use super::block::{Reader, encoded};
use super::plan::{Content, Level, Part, Shape};

impl Emitter<'_> {
    pub(super) fn view(&mut self, level: &Level<'_>) {
        self.view_struct(level);
        self.view_methods(level);
        self.walk(level);

        let mut members = Reader::of(level).described(&level.fields, "this.block");
        for part in &level.parts {
            let charset = match part.content {
                Content::Data(data) => data.charset.as_ref(),
                Content::Group { .. } => None,
            };
            members.push((
                part.name,
                encoded(format!("this.{}", storage(part)), charset, part.since > level.since),
            ));
        }
        self.describe("View<'_>", level.name, &members);
        if level.is_root() {
            self.peek_and_visitor(level);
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
        let (target, borrow) = if level.is_versioned() { ("BlockRef<'a>", "&") } else { ("Block", "") };
        let generics = if level.is_versioned() { ("<'a>", "'a") } else { ("", "'_") };
        self.code.put(format!(
            "bytes: &'a [u8],
                version: u32,
            }}

            impl{} ::core::ops::Deref for View<{}> {{
                type Target = {target};

                #[inline(always)]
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
            self.code.put(
                "/// Checks the whole message at the start of `bytes`. After that, no accessor can fail.
                pub fn parse(bytes: &'a [u8]) -> Result<Self, wire::DecodeError> {
                    Self::parse_with(bytes, &mut ())
                }

                #[doc(hidden)]
                #[inline(always)]
                pub fn parse_with(bytes: &'a [u8], visitor: &mut impl Visitor<'a>) -> Result<Self, wire::DecodeError> {
                    let (view, bytes) = wire::parse::<Self, _>(bytes, &SPEC, visitor)?;
                    Ok(Self { bytes, ..view })
                }
                ",
            );
        }
        self.code.put(format!(
            "/// The bytes that it spans, up to the end of the last part that this schema knows.
            #[inline(always)]
            pub fn as_bytes(&self) -> &'a [u8] {{
                self.bytes
            }}

            /// The version of the schema that the writer had.
            #[inline(always)]
            pub fn acting_version(&self) -> u32 {{
                self.version
            }}

            /// The fixed fields.
            #[inline(always)]
            pub fn block(&self) -> {} {{
                self.block
            }}
            ",
            level.block_ref(),
        ));
        for part in &level.parts {
            self.code.docs(part.name, part.docs);
            let (method, ty, storage) = (&part.method, part_type(part, level), storage(part));
            self.code
                .put(format!("#[inline(always)]\npub fn {method}(&self) -> {ty} {{\nself.{storage}\n}}\n"));
        }
        self.code.put("}\n");
    }

    fn walk(&mut self, level: &Level<'_>) {
        let visitor = if level.body.groups.is_empty() { "_" } else { "visitor" };
        self.code.put(format!(
            "impl<'a, V: Visitor<'a>> wire::Walk<'a, V> for View<'a> {{
                #[inline(always)]
                fn read<P: wire::Pass>(cursor: &mut wire::Cursor<'a>, block_len: usize, {visitor}: &mut V) -> Result<Self, wire::Fault> {{
                    let start = cursor.rest();
                    Ok(Self {{
                        block: cursor.block::<Block>(block_len, &SPEC.element)?,",
        ));
        for part in &level.parts {
            let mut read = match &part.content {
                Content::Data(data) if data.is_str() => format!("cursor.text::<P>(&{})?", part.spec()),
                Content::Data(_) => format!("cursor.data(&{})?", part.spec()),
                Content::Group { level: group, hook, guess } => {
                    let spec = format!("&{}::SPEC", group.module);
                    match group.shape() {
                        Shape::Fixed => {
                            format!("cursor.fixed::<P, _, V>({spec}, {guess:?}, visitor, V::{hook})?")
                        }
                        Shape::OnlyText => format!("cursor.texts::<P, _, V>({spec}, visitor, V::{hook})?"),
                        Shape::Variable => format!(
                            "cursor.group{}::<P, _, V>({spec}, visitor, V::skim_{}, V::{hook})?",
                            if level.is_root() && !group.body.groups.is_empty() { "_apart" } else { "" },
                            hook.trim_end_matches('_')
                        ),
                    }
                }
            };
            if part.since > level.since {
                read = format!("if cursor.version() >= {} {{ Some({read}) }} else {{ None }}", part.since);
            }
            self.code.put(format!("{}: {read},", storage(part)));
        }
        self.code.put("bytes: cursor.since(start),\nversion: cursor.version(),\n})\n}\n}\n");
    }

    fn peek_and_visitor(&mut self, level: &Level<'_>) {
        self.code.put(format!(
            "/// Reads the fixed fields in constant time, without checking the rest of the message.
            #[inline]
            pub fn peek(bytes: &[u8]) -> Result<{}, wire::DecodeError> {{
                wire::peek::<Block>(bytes, &SPEC)
            }}

            /// Sees the groups during a walk: whole if their entries are fixed or text, else entry by entry.
            #[doc(hidden)]
            pub trait Visitor<'a> {{",
            if level.is_versioned() { "BlockRef<'_>" } else { "&Block" },
        ));
        self.hooks(level, "");
        self.code.put("}\n\nimpl Visitor<'_> for () {}\n");
    }

    fn hooks(&mut self, level: &Level<'_>, prefix: &str) {
        for (group, hook) in level.groups() {
            let path = format!("{prefix}{}", group.module);
            let seen = match group.shape() {
                Shape::Fixed => group.group_type(&path),
                Shape::OnlyText => format!("&{}", group.group_type(&path)),
                Shape::Variable => format!("&{path}::View<'a>"),
            };
            self.code.put(format!(
                "#[inline(always)]\nfn {hook}(&mut self, _: {seen}) -> Result<(), wire::Fault> {{ Ok(()) }}"
            ));
            if group.shape() == Shape::Variable {
                self.code.put(format!(
                    "#[inline(always)]\nfn skim_{}(&mut self, _: &mut wire::Cursor<'a>, _: usize, _: usize) -> usize {{ 0 }}",
                    hook.trim_end_matches('_'),
                ));
            }
            self.hooks(group, &format!("{path}::"));
        }
    }
}

/// The view's struct field for a part.
fn storage(part: &Part<'_>) -> String {
    let taken = part.method == "bytes" || part.method == "version";
    format!("{}{}", part.method, if taken { "_" } else { "" })
}

fn part_type(part: &Part<'_>, parent: &Level<'_>) -> String {
    let ty = match &part.content {
        Content::Group { level, .. } => level.group_type(&level.module),
        Content::Data(data) if data.is_str() => "&'a str".into(),
        Content::Data(_) => "&'a [u8]".into(),
    };
    if part.since > parent.since { format!("Option<{ty}>") } else { ty }
}
