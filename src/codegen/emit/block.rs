//! Fixed blocks and composites: a getter and a setter for each field.

use super::super::model::{Charset, Constant, Definition, Field, Number, Presence, Primitive, Type};
use super::Emitter;
use super::names::setter;
use super::plan::Level;

/// How a set of getters sees its block.
#[derive(Clone, Copy)]
pub struct Reader {
    /// The path to the `types` module.
    pub types: &'static str,
    /// For a block that may be of an older version: the version up to which fields are certain.
    pub since: Option<u32>,
}

impl Reader {
    pub fn of(level: &Level<'_>) -> Self {
        Self { types: "types::", since: level.is_versioned().then_some(level.since) }
    }

    fn may_lack(self, field: &Field) -> bool {
        self.since.is_some_and(|since| field.since > since)
    }

    /// The labels and values of `fields`, read from `block`.
    pub fn described<'f>(self, fields: &[(String, &'f Field)], block: &str) -> Vec<(&'f str, String)> {
        let describe = |(getter, field): &(String, &'f Field)| {
            let charset = match (&field.ty, &field.presence) {
                (_, Presence::Constant(_)) => None,
                (Type::Primitive { primitive: Primitive::Char, charset, .. }, _) => charset.as_ref(),
                _ => None,
            };
            let optional = self.may_lack(field) || field.optional_null().is_some();
            (field.name.as_str(), encoded(format!("{block}.{getter}()"), charset, optional))
        };
        fields.iter().map(describe).collect()
    }
}

/// Tags bytes with their character encoding, unless they are UTF-8 or not text.
pub fn encoded(value: String, charset: Option<&Charset>, optional: bool) -> String {
    let charset = match charset {
        None | Some(Charset::Utf8 | Charset::Ascii) => return value,
        Some(Charset::Latin1) => "Latin1".into(),
        Some(Charset::Utf16(order)) => format!("Utf16(wire::Order::{order:?})"),
        Some(Charset::Other(name)) => format!("Other({name:?})"),
    };
    let tag = |text: &str| format!("wire::Encoded({text}, wire::Charset::{charset})");
    if optional { format!("{value}.map(|text| {})", tag("text")) } else { tag(&value) }
}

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
        let reader = Reader { since: None, ..Reader::of(level) };
        self.block_methods("Block", len, &level.fields, reader);
        self.describe("Block", level.name, &reader.described(&level.fields, "this"));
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

    fn block_ref(&mut self, level: &Level<'_>) {
        self.code.put(
            "/// The fixed fields in a message of any version. Those that it lacks are `None`.
            #[derive(Clone, Copy)]
            pub struct BlockRef<'a>(&'a [u8], u32);

            impl BlockRef<'_> {",
        );
        let reader = Reader::of(level);
        for (getter, field) in &level.fields {
            self.getter(getter, field, reader);
        }
        self.code.put("}\n");
        self.describe("BlockRef<'_>", level.name, &reader.described(&level.fields, "this"));

        let lens = level.body.fields_len_by_version();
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
        reader: Reader,
    ) {
        // In place: unoptimised, a chain of setters keeps a copy of the block on the stack for each.
        let initial = |(_, field): &(String, &Field)| {
            let value = match field.optional_null() {
                Some(null) => self.literal(null, field, reader),
                None => field.composite().map(|_| format!("{}::new()", self.value_type(field, reader)))?,
            };
            Some(format!("{}.set(&mut bytes, {}, {value});\n", self.order(), field.offset))
        };
        let body = match fields.iter().filter_map(initial).collect::<String>().as_str() {
            "" => format!("Self([0; {len}])"),
            initial => format!("let mut bytes = [0; {len}];\n{initial}Self(bytes)"),
        };
        self.code.put(format!(
            "impl {name} {{
                /// Optional fields start as `None`, and all others as zero.
                #[inline]
                pub fn new() -> Self {{
                    {body}
                }}
            "
        ));
        for (getter, field) in fields {
            self.getter(getter, field, reader);
            self.setter(getter, field, reader);
        }
        self.code.put("}\n");
    }

    fn getter(&mut self, getter: &str, field: &Field, reader: Reader) {
        let mut ty = self.value_type(field, reader);
        let bytes = if reader.since.is_some() { "self.0" } else { "&self.0" };
        let mut value = match &field.presence {
            Presence::Constant(Constant::Text(text)) => format!("{text:?}"),
            Presence::Constant(Constant::Number(number)) => self.literal(*number, field, reader),
            _ => format!("{}.get({bytes}, {})", self.order(), field.offset),
        };
        let null = field.optional_null();
        if let Some(null) = null {
            value = format!("wire::non_null({value}, {})", self.literal(null, field, reader));
        }
        if reader.may_lack(field) {
            let present = if null.is_some() { value } else { format!("Some({value})") };
            value = format!("if self.1 >= {} {{ {present} }} else {{ None }}", field.since);
        }
        if reader.may_lack(field) || null.is_some() {
            ty = format!("Option<{ty}>");
        }
        self.code.docs(&field.name, &field.docs);
        for (bound, number) in [("least", field.min), ("most", field.max)] {
            if let Some(number) = number {
                self.code.put(format!("/// The schema expects at {bound} {number}."));
            }
        }
        self.code.put(format!("#[inline]\npub fn {getter}(&self) -> {ty} {{\n{value}\n}}\n"));
    }

    fn setter(&mut self, getter: &str, field: &Field, reader: Reader) {
        if matches!(field.presence, Presence::Constant(_)) {
            return;
        }
        let ty = self.value_type(field, reader);
        let (ty, value) = match field.optional_null() {
            Some(null) => {
                (format!("Option<{ty}>"), format!("value.unwrap_or({})", self.literal(null, field, reader)))
            }
            None => (ty, "value".into()),
        };
        self.code.put(format!("/// Sets `{}`.", field.name));
        if let Some(version) = field.docs.deprecated {
            self.code.put(format!("#[deprecated = \"deprecated in version {version} of the schema\"]"));
        }
        self.code.put(format!(
            "#[inline]
            #[must_use]
            pub fn {}(mut self, value: {ty}) -> Self {{
                {}.set(&mut self.0, {}, {value});
                self
            }}
            ",
            setter(getter),
            self.order(),
            field.offset,
        ));
    }

    fn value_type(&self, field: &Field, reader: Reader) -> String {
        match (&field.presence, &field.ty) {
            (Presence::Constant(Constant::Text(_)), _) => "&'static str".into(),
            (_, Type::Primitive { primitive: Primitive::Char, length, .. }) => {
                format!("wire::Chars<{length}>")
            }
            (_, Type::Primitive { primitive, length: 1, .. }) => rust_primitive(*primitive),
            (_, Type::Primitive { primitive, length, .. }) => {
                format!("[{}; {length}]", rust_primitive(*primitive))
            }
            (_, Type::Defined(definition)) => format!("{}{}", reader.types, self.type_name(definition)),
        }
    }

    /// A value of the field's type, in which every element is `number`.
    fn literal(&self, number: Number, field: &Field, reader: Reader) -> String {
        let scalar = |primitive| {
            let ty = rust_primitive(primitive);
            match number {
                Number::Int(value) => format!("{value}_{ty}"),
                Number::Float(f64::INFINITY) => format!("{ty}::INFINITY"),
                Number::Float(f64::NEG_INFINITY) => format!("{ty}::NEG_INFINITY"),
                Number::Float(value) if value.is_nan() => format!("{ty}::NAN"),
                Number::Float(value) => format!("{value:?}_{ty}"),
            }
        };
        match &field.ty {
            Type::Primitive { primitive: Primitive::Char, length, .. } => {
                format!("wire::Chars([{}; {length}])", scalar(Primitive::Char))
            }
            Type::Primitive { primitive, length: 1, .. } => scalar(*primitive),
            Type::Primitive { primitive, length, .. } => format!("[{}; {length}]", scalar(*primitive)),
            Type::Defined(Definition::Enum(choices) | Definition::Set(choices)) => {
                format!("{}({})", self.value_type(field, reader), scalar(choices.primitive))
            }
            Type::Defined(Definition::Composite(_)) => format!("{}::new()", self.value_type(field, reader)),
        }
    }
}

pub fn rust_primitive(primitive: Primitive) -> String {
    let letter = match primitive {
        Primitive::Char | Primitive::Unsigned(_) => 'u',
        Primitive::Signed(_) => 'i',
        Primitive::Float(_) => 'f',
    };
    format!("{letter}{}", 8 * primitive.size())
}
