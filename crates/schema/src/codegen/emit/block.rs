//! Fixed blocks and composites: a getter and a setter for each field.

use super::Emitter;
use super::names::{Namespace, setter};
use super::plan::{Accessors, Level};
use super::stores::Context;
use super::values::{Getters, option_if, rust_primitive, some_if};
use crate::model::{Field, Flag, Number, Presence, Primitive, Type};

/// A block or a composite.
pub struct Layout<'l> {
    pub name: &'l str,
    pub len: usize,
    pub fields: &'l [(String, &'l Field)],
    pub accessors: &'l [Accessors],
    /// For each field that must be set: the type that says that it is not.
    pub unset: Vec<String>,
}

/// `<A, B>`, or nothing.
fn generics(arguments: impl Iterator<Item = String>) -> String {
    match arguments.collect::<Vec<_>>().join(", ").as_str() {
        "" => String::new(),
        list => format!("<{list}>"),
    }
}

impl Layout<'_> {
    /// The type parameters, with `wire::Set` in the place `set`.
    pub fn states(&self, set: Option<usize>) -> String {
        generics(
            (0..self.unset.len())
                .map(|index| if set == Some(index) { "wire::Set".into() } else { format!("_E{index}") }),
        )
    }
}

impl Emitter<'_> {
    /// `Block`, and `BlockRef` if the block grew over the schema's versions.
    pub(super) fn block(&mut self, level: &Level<'_>) {
        let getters = Getters::CURRENT;
        let mut markers = Namespace::variants();
        if let Some(owned) = &level.docs.hints.type_name {
            markers.claim(owned);
        }
        let must_be_set = level.fields.iter().filter(|(_, field)| field.must_be_set());
        let unset: Vec<_> = must_be_set
            .map(|(_, field)| (markers.claim(&format!("unset_{}", field.name)), &field.name))
            .collect();
        for (marker, field) in &unset {
            self.code.put(format!(
                "/// A `Block` has this in its type until `{field}` is set.
                #[allow(missing_debug_implementations)]
                pub enum {marker} {{}}
                "
            ));
        }
        self.code.put(format!("wire::block! {{\n/// The fixed fields of `{}`.", level.name));
        let layout = Layout {
            name: "Block",
            len: level.body.fields_len(),
            fields: &level.fields,
            accessors: &level.accessors,
            unset: unset.into_iter().map(|(marker, _)| marker).collect(),
        };
        self.block_struct(&layout, getters);
        self.describe("Block", &layout.states(None), level.name, &getters.described(&level.fields, "this"));
        self.code.put(format!(
            "/// The fixed fields as a reader sees them, whichever version it is.\npub type Ref<'a> = {};\n",
            level.block_ref()
        ));
        self.headed(level);
        if level.is_versioned() {
            return self.block_ref(level);
        }
        self.code.put("wire::block!(unversioned Block, BLOCK_LENGTH);\n");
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

            impl<'a> BlockRef<'a> {",
        );
        let getters = Getters::of(level);
        for ((getter, field), accessors) in level.fields.iter().zip(&level.accessors) {
            self.getter(getter, field, getters);
            self.borrowing_getter(getter, field, accessors, getters);
        }
        self.code.put("}\n");
        self.describe("BlockRef<'_>", "", level.name, &getters.described(&level.fields, "this"));

        let lens = &level.body.fields_len_by_version;
        let arms = lens.iter().map(|(since, len)| format!("{since}.. => {len},\n")).collect::<String>();
        self.code.put(format!(
            "impl wire::Block for Block {{
                type Ref<'a> = BlockRef<'a>;
                const COMPLETE_SINCE: u32 = {};
                const PADDING: usize = BLOCK_LENGTH - ::core::mem::size_of::<Self>();

                #[inline]
                fn required_len(version: u32) -> usize {{
                    match version {{
                        {arms}}}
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

    /// Ends the call of `wire::block!` that the caller has begun with the docs, and adds the methods.
    pub(super) fn block_struct(&mut self, layout: &Layout<'_>, getters: Getters) {
        let Layout { name, len, fields, .. } = *layout;
        let states = layout.states(None);
        self.code.put(format!("pub struct {name}{states}([u8; {len}]);\n}}"));
        self.code.put(format!("wire::block!(new {name}{});\n", generics(layout.unset.iter().cloned())));

        let initial = |(_, field): &(String, &Field)| {
            let starts_as_null = field.optional_null().is_some() || field.composite().is_some();
            let choice = field.default_choice().filter(|_| !field.is_constant());
            let value = match choice.or(field.unset_value().map(Number::Int)) {
                Some(choice) => self.literal(choice, field, getters),
                None => starts_as_null.then(|| self.null(field, getters))?,
            };
            Some(self.store("&mut bytes", field.offset, field, &value) + "\n")
        };
        let body = match fields.iter().filter_map(initial).collect::<String>().as_str() {
            "" => format!("Self::__of([0; {len}])"),
            initial => format!("let mut bytes = [0; {len}];\n{initial}Self::__of(bytes)"),
        };
        self.code.put(format!(
            "impl{states} {name}{states} {{
                #[doc(hidden)]
                #[inline]
                pub const fn __blank() -> Self {{
                    {body}
                }}
            "
        ));
        let mut next_state = 0..;
        for ((getter, field), accessors) in fields.iter().zip(layout.accessors) {
            self.getter(getter, field, getters);
            self.borrowing_getter(getter, field, accessors, getters);
            let once_set = field.must_be_set().then(|| format!("{name}{}", layout.states(next_state.next())));
            if !field.is_constant() {
                self.setters(&setter(getter), &accessors.set, field, once_set, getters);
            }
        }
        self.code.put("}\n");
        if self.config.arbitrary {
            self.arbitrary_block(name, fields, getters);
        }
    }

    fn borrowing_getter(&mut self, getter: &str, field: &Field, accessors: &Accessors, getters: Getters) {
        let Some(method) = &accessors.borrow else { return };
        let (lifetime, bytes) = if getters.since.is_some() { ("'a ", "self.0") } else { ("", "&self.0") };
        let mut value = format!("wire::Chars::at({bytes}, {})", field.offset);
        if getters.is_option(field) {
            value = format!("self.{getter}().map(|_| {value})");
        }
        self.borrowing_method(method, field, lifetime, &value, getters);
    }

    pub(super) fn borrowing_method(
        &mut self,
        method: &str,
        field: &Field,
        lifetime: &str,
        value: &str,
        getters: Getters,
    ) {
        let ty =
            option_if(getters.is_option(field), format!("&{lifetime}{}", self.value_type(field, getters)));
        self.code.put(format!(
            "/// Borrows `{}`, so that its text can be kept.
            #[inline]
            pub fn {method}(&self) -> {ty} {{
                {value}
            }}
            ",
            field.name
        ));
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

    /// `once_set` is the block's type after `with`, for a field that must be set.
    fn setters(&mut self, with: &str, set: &str, field: &Field, once_set: Option<String>, getters: Getters) {
        let ty = self.getter_type(field, getters);
        self.setter_docs(field);
        self.code.put(format!(
            "#[inline]
            pub const fn {set}(&mut self, value: {ty}) {{
                {}
            }}
            ",
            self.assign_value("&mut self.0", field, getters, Context::ConstFn),
        ));

        let (constness, value) =
            match self.or_null(field, getters).filter(|_| field.optional_null().is_some()) {
                Some(value) => ("", format!("Some({value})")),
                None => ("const ", "value".into()),
            };
        let (result_type, result) = match &once_set {
            Some(ty) => (ty.as_str(), format!("<{ty}>::__of(self.0)")),
            None => ("Self", "self".into()),
        };
        self.setter_docs(field);
        self.code.put(format!(
            "#[inline]
            #[must_use]
            pub {constness}fn {with}(mut self, value: {ty}) -> {result_type} {{
                self.{set}({value});
                {result}
            }}
            "
        ));
    }

    pub(super) fn setter_docs(&mut self, field: &Field) {
        self.code.put(format!("/// Sets `{}`.", field.name));
        if let Some(version) = field.docs.deprecated {
            self.code.put(format!("#[deprecated = \"deprecated in version {version} of the schema\"]"));
        }
    }
}
