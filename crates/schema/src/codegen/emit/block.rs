//! Fixed blocks and composites: a getter and a setter for each field.

use super::Emitter;
use super::names::setter;
use super::plan::Level;
use super::values::{Getters, rust_primitive, some_if};
use crate::model::{Field, Flag, Number, Presence, Primitive, Type};

impl Emitter<'_> {
    /// `Block`, and `BlockRef` if the block grew over the schema's versions.
    pub(super) fn block(&mut self, level: &Level<'_>) {
        let len = level.body.fields_len();
        self.code.put(format!(
            "wire::block! {{
                /// The fixed fields of `{}`.
                pub struct Block([u8; {len}]);
            }}
            ",
            level.name,
        ));
        let getters = Getters::CURRENT;
        self.block_methods("Block", len, &level.fields, getters);
        self.describe("Block", level.name, &getters.described(&level.fields, "this"));
        self.code.put(format!(
            "/// The fixed fields as a reader sees them, whichever version it is.\npub type Ref<'a> = {};\n",
            level.block_ref()
        ));
        self.headed(level);
        if level.is_versioned() {
            return self.block_ref(level);
        }
        self.code.put("wire::block!(unversioned Block);\n");
        if let [
            field @ Field {
                ty: Type::Primitive { primitive, length: 1, .. },
                presence: Presence::Required,
                ..
            },
        ] = level.body.fields.as_slice()
            && *primitive != Primitive::Char
            && field.size() == level.body.block_len
        {
            self.code.put(format!(
                "impl wire::Single for Block {{
                    type Value = {};
                    const ORDER: wire::Order = {};
                }}
                ",
                rust_primitive(*primitive),
                self.order(),
            ));
        }
    }

    fn headed(&mut self, level: &Level<'_>) {
        let (true, Some(further), Some(name)) = (level.is_root(), self.further(), &self.type_names.header)
        else {
            return;
        };
        let spans: Vec<_> = further.members.iter().map(|member| (member.offset, member.end())).collect();
        self.code.put(format!(
            "impl wire::Headed for Block {{
                type Header = types::{name};
                const FURTHER: &'static [(usize, usize)] = &{spans:?};
            }}
            "
        ));
    }

    fn block_ref(&mut self, level: &Level<'_>) {
        self.code.put(
            "/// The fixed fields in a message of any version. Those that it lacks are `None`.
            #[derive(Clone, Copy)]
            pub struct BlockRef<'a>(&'a [u8], u32);

            impl BlockRef<'_> {",
        );
        let getters = Getters::of(level);
        for (getter, field) in &level.fields {
            self.getter(getter, field, getters);
        }
        self.code.put("}\n");
        self.describe("BlockRef<'_>", level.name, &getters.described(&level.fields, "this"));

        let lens = &level.body.fields_len_by_version;
        self.code.put(format!(
            "impl wire::Block for Block {{
                type Ref<'a> = BlockRef<'a>;
                const COMPLETE_SINCE: u32 = {};

                #[inline]
                fn required_len(version: u32) -> usize {{
                    {lens:?}.into_iter().find(|&(since, _)| version >= since).map_or(0, |(_, len)| len)
                }}

                #[inline]
                fn read(bytes: &[u8], version: u32) -> Option<BlockRef<'_>> {{
                    (bytes.len() >= <Self as wire::Block>::required_len(version)).then_some(BlockRef(bytes, version))
                }}
            }}
            ",
            lens.first().map_or(0, |&(version, _)| version),
        ));
    }

    pub(super) fn block_methods(
        &mut self,
        name: &str,
        len: usize,
        fields: &[(String, &Field)],
        getters: Getters,
    ) {
        let initial = |(_, field): &(String, &Field)| {
            let starts_as_null = field.optional_null().is_some() || field.composite().is_some();
            let choice = field.default_choice().filter(|_| !field.is_constant());
            let value = match choice.or(field.unset_value().map(Number::Int)) {
                Some(choice) => self.literal(choice, field, getters),
                None => starts_as_null.then(|| self.null(field, getters))?,
            };
            Some(format!("{}.set(&mut bytes, {}, {value});\n", self.order(), field.offset))
        };
        let body = match fields.iter().filter_map(initial).collect::<String>().as_str() {
            "" => format!("Self([0; {len}])"),
            initial => format!("let mut bytes = [0; {len}];\n{initial}Self(bytes)"),
        };
        self.code.put(format!(
            "impl {name} {{
                /// Optional fields start as `None`, enums unset, and all others as zero.
                #[inline]
                pub fn new() -> Self {{
                    {body}
                }}
            "
        ));
        for (getter, field) in fields {
            self.getter(getter, field, getters);
            self.setter(getter, field, getters);
        }
        self.code.put("}\n");
        if self.config.arbitrary {
            self.arbitrary_block(name, fields, getters);
        }
    }

    fn getter(&mut self, getter: &str, field: &Field, getters: Getters) {
        let bytes = if getters.since.is_some() { "self.0" } else { "&self.0" };
        let stored = || format!("{}.get({bytes}, {})", self.order(), field.offset);
        let mut value = self.constant(field, getters).unwrap_or_else(stored);
        if let Some(null) = field.optional_null() {
            value = format!("wire::non_null({value}, {})", self.literal(null, field, getters));
            if field.nul_is_null {
                value +=
                    &format!(".filter(|&value| value != {})", self.literal(Number::Int(0), field, getters));
            }
        }
        if let Some(Flag { offset, mask }) = field.flag {
            value = format!("wire::is_set({bytes}, ({offset}, {mask})).then_some({value})");
        }
        self.versioned_getter(getter, field, getters, bytes, value);
    }

    /// Emits a getter. `value` is the expression that reads the field as the current version has it. In the
    /// emitted code, `self.1` is the version of the message being read.
    pub(super) fn versioned_getter(
        &mut self,
        getter: &str,
        field: &Field,
        getters: Getters,
        bytes: &str,
        mut value: String,
    ) {
        if let Some(grown) = self.grown_type(field, getters) {
            value = format!("{grown}({value}, self.1)");
        }
        if getters.may_lack(field) {
            let present = some_if(!field.is_nullable(), value);
            let has_value = |&(offset, holder): &(usize, &Field)| {
                let null = self.null(holder, getters);
                format!("wire::non_null({}.get({bytes}, {offset}), {null}).is_some()", self.order())
            };
            let and = match field.null_holders().iter().map(has_value).collect::<Vec<_>>().as_slice() {
                [] => String::new(),
                [only] => format!(" && {only}"),
                all => format!(" && [{}].contains(&true)", all.join(", ")),
            };
            value = format!("if self.1 >= {}{and} {{ {present} }} else {{ None }}", field.since);
        }
        self.code.docs(&field.name, &field.docs);
        for (bound, number) in [("least", field.min), ("most", field.max)] {
            if let Some(number) = number {
                self.code.put(format!("/// The schema expects at {bound} {number}."));
            }
        }
        let ty = self.getter_type(field, getters);
        self.code.put(format!("#[inline]\npub fn {getter}(&self) -> {ty} {{\n{value}\n}}\n"));
    }

    fn setter(&mut self, getter: &str, field: &Field, getters: Getters) {
        if field.is_constant() {
            return;
        }
        self.setter_docs(field);
        self.code.put(format!(
            "#[inline]
            #[must_use]
            pub fn {}(mut self, value: {}) -> Self {{
                {}
                self
            }}
            ",
            setter(getter),
            self.getter_type(field, getters),
            self.assignment("&mut self.0", field, "value", getters),
        ));
    }

    pub(super) fn setter_docs(&mut self, field: &Field) {
        self.code.put(format!("/// Sets `{}`.", field.name));
        if let Some(version) = field.docs.deprecated {
            self.code.put(format!("#[deprecated = \"deprecated in version {version} of the schema\"]"));
        }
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
            "" => format!("{ty}::new()"),
            statements => format!("let mut block = {ty}::new();\n{statements}block"),
        }
    }
}
