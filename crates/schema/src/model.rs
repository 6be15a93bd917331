//! A schema that has passed every check. References are resolved and offsets are final.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Schema {
    pub file: PathBuf,
    pub docs: Docs,
    pub id: u32,
    pub version: u32,
    pub order: Order,
    /// `None` if the schema has only types and no messages.
    pub header: Option<Header>,
    /// The enums and sets, and the composites that fields use.
    pub types: Vec<Definition>,
    /// The composites that no field uses, such as a packet's header.
    pub free_composites: Vec<Definition>,
    pub messages: Vec<Message>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Little,
    Big,
}

#[derive(Clone, Default)]
pub struct Docs {
    /// Shared, since every field of a type has the type's description.
    pub description: Option<Arc<str>>,
    pub time_unit: Option<Arc<str>>,
    pub epoch: Option<Arc<str>>,
    pub deprecated: Option<u32>,
    /// As the element itself states it.
    pub since: u32,
    pub hints: Arc<Hints>,
    /// Where the element starts.
    pub file: Option<Arc<Path>>,
    pub line: usize,
}

/// An element's attributes in statwire's namespace. `docs/schemas.md` says what each does.
#[derive(Default)]
pub struct Hints {
    pub type_name: Option<String>,
    pub entry: Option<String>,
    pub default: Option<String>,
    pub family: Option<String>,
    pub metric: Option<String>,
    pub names: Option<Naming>,
    pub is_required: bool,
    pub is_skipped: bool,
    pub is_rare: bool,
    pub is_presence: bool,
}

/// What a field names in a table of named values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Row,
    Metric,
}

/// The bit that says whether a field is present: a mask for the block's byte at `offset`.
#[derive(Clone, Copy)]
pub struct Flag {
    pub offset: usize,
    pub mask: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Primitive {
    Char,
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

impl Primitive {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "char" => Self::Char,
            "int8" => Self::Signed(1),
            "int16" => Self::Signed(2),
            "int32" => Self::Signed(4),
            "int64" => Self::Signed(8),
            "uint8" => Self::Unsigned(1),
            "uint16" => Self::Unsigned(2),
            "uint32" => Self::Unsigned(4),
            "uint64" => Self::Unsigned(8),
            "float" => Self::Float(4),
            "double" => Self::Float(8),
            _ => return None,
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::Char => 1,
            Self::Signed(size) | Self::Unsigned(size) | Self::Float(size) => size,
        }
    }

    /// The least and the greatest whole number that the bits can hold.
    pub fn bounds(self) -> (i128, i128) {
        let bits = 8 * self.size();
        match self {
            Self::Signed(_) => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
            _ => (0, (1 << bits) - 1),
        }
    }

    pub fn default_null(self) -> Number {
        match self {
            Self::Char => Number::Int(0),
            Self::Signed(_) => Number::Int(self.bounds().0),
            Self::Unsigned(_) => Number::Int(self.bounds().1),
            Self::Float(_) => Number::Float(f64::NAN),
        }
    }
}

impl fmt::Display for Primitive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Char => f.write_str("char"),
            Self::Signed(size) => write!(f, "int{}", 8 * size),
            Self::Unsigned(size) => write!(f, "uint{}", 8 * size),
            Self::Float(size) => f.write_str(if *size == 4 { "float" } else { "double" }),
        }
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub enum Charset {
    Utf8,
    Ascii,
    Latin1,
    Utf16(Order),
    Other(String),
}

impl Charset {
    pub fn named(name: &str) -> Self {
        match charset_key(name).as_str() {
            "UTF8" => Self::Utf8,
            "ASCII" | "USASCII" => Self::Ascii,
            "ISO88591" | "LATIN1" => Self::Latin1,
            "UTF16" | "UTF16BE" => Self::Utf16(Order::Big),
            "UTF16LE" => Self::Utf16(Order::Little),
            _ => Self::Other(name.into()),
        }
    }
}

impl fmt::Display for Charset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Utf8 => "UTF-8",
            Self::Ascii => "ASCII",
            Self::Latin1 => "ISO-8859-1",
            Self::Utf16(Order::Big) => "UTF-16BE",
            Self::Utf16(Order::Little) => "UTF-16LE",
            Self::Other(name) => name,
        })
    }
}

/// The name of a character encoding without case and punctuation.
pub fn charset_key(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_uppercase()).collect()
}

/// A type that becomes a Rust type of its own.
#[derive(Clone)]
pub enum Definition {
    Enum(Arc<Choices>),
    Set(Arc<Choices>),
    Composite(Arc<Composite>),
}

impl Definition {
    /// The type's name, unique in the schema. A type declared inside a composite has `Composite.name`.
    pub fn path(&self) -> &str {
        match self {
            Self::Enum(choices) | Self::Set(choices) => &choices.path,
            Self::Composite(composite) => &composite.path,
        }
    }

    /// Adds to `paths` this type's path, and those of the types that it is made of.
    pub fn reach(&self, paths: &mut HashSet<String>) {
        if paths.insert(self.path().into())
            && let Self::Composite(composite) = self
        {
            composite.reach(paths);
        }
    }
}

/// The values of an enum, or the bits of a set.
pub struct Choices {
    pub path: String,
    pub docs: Docs,
    pub primitive: Primitive,
    pub choices: Vec<Choice>,
}

pub struct Choice {
    pub name: String,
    pub docs: Docs,
    pub value: i128,
}

#[derive(Clone)]
pub struct Composite {
    pub path: String,
    pub docs: Docs,
    pub since: u32,
    pub members: Vec<Field>,
    pub size: usize,
    /// The depth of nested composites, which is 1 if no member is a composite.
    pub depth: usize,
    /// The number of members, at any depth.
    pub total_members: usize,
    /// The latest `sinceVersion` of any member, at any depth.
    pub newest_member: u32,
    /// Whether a member at any depth has length 0, as in the type of variable-length data.
    pub has_var_data: bool,
}

impl Composite {
    /// Adds the paths of the types that it is made of.
    pub fn reach(&self, paths: &mut HashSet<String>) {
        self.members.iter().for_each(|member| member.reach(paths));
    }
}

#[derive(Clone)]
pub enum Type {
    /// One value, or an array if `length` is not 1.
    Primitive {
        primitive: Primitive,
        length: usize,
        charset: Option<Charset>,
    },
    Defined(Definition),
}

#[derive(Clone)]
pub enum Presence {
    Required,
    Optional,
    Constant(Constant),
}

#[derive(Clone)]
pub enum Constant {
    /// For an enum, the number of one of its values.
    Number(Number),
    Text(Arc<str>),
}

/// A field of a block, or a member of a composite.
#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub docs: Docs,
    /// A member of a composite has none.
    pub id: Option<u32>,
    /// 0 for one that is as old as its message.
    pub since: u32,
    pub offset: usize,
    pub ty: Type,
    pub presence: Presence,
    /// The value that stands for null. Sets and composites have none.
    pub null: Option<Number>,
    /// Whether NUL is read as null too. Set for a char with `nullValue="0"`, which some writers take for the
    /// digit and others for NUL.
    pub nul_is_null: bool,
    /// Whether it is a composite with members that are newer than the field itself.
    pub has_grown: bool,
    pub flag: Option<Flag>,
    pub min: Option<Number>,
    pub max: Option<Number>,
}

impl Field {
    pub fn size(&self) -> usize {
        match (&self.presence, &self.ty) {
            (Presence::Constant(_), _) => 0,
            (_, Type::Primitive { primitive, length, .. }) => primitive.size().saturating_mul(*length),
            (_, Type::Defined(Definition::Enum(choices) | Definition::Set(choices))) => {
                choices.primitive.size()
            }
            (_, Type::Defined(Definition::Composite(composite))) => composite.size,
        }
    }

    pub fn end(&self) -> usize {
        self.offset.saturating_add(self.size())
    }

    /// The value that stands for `None`, if the field is optional.
    pub fn optional_null(&self) -> Option<Number> {
        self.null.filter(|_| matches!(self.presence, Presence::Optional))
    }

    pub fn has_two_nulls(&self) -> bool {
        self.nul_is_null && self.optional_null().is_some()
    }

    /// Whether the current version can say that it has no value, by a null or by a flag.
    pub fn is_nullable(&self) -> bool {
        self.optional_null().is_some() || self.flag.is_some()
    }

    /// The required values in it that have a null, with their offsets from `start`: itself, or the members that
    /// a composite had from the first. They all hold null in a field that was copied from a message without it.
    /// Text and sets are left out, since they are empty then.
    pub fn for_each_null_holder<'f>(&'f self, start: usize, each: &mut dyn FnMut(usize, &'f Self)) {
        let start = start + self.offset;
        match (&self.ty, self.composite()) {
            (_, Some(composite)) => {
                let first = composite.members.iter().filter(|it| it.since <= self.since.max(composite.since));
                first.for_each(|member| member.for_each_null_holder(start, each));
            }
            (Type::Primitive { primitive: Primitive::Char, length: 2.., .. }, _) => {}
            _ if self.is_constant() || self.is_nullable() || self.null.is_none() => {}
            _ => each(start, self),
        }
    }

    pub fn null_holders(&self) -> Vec<(usize, &Self)> {
        let mut holders = Vec::new();
        self.for_each_null_holder(0, &mut |offset, holder| holders.push((offset, holder)));
        holders
    }

    /// What a value of it is on the wire, unless it is a composite.
    pub fn primitive(&self) -> Option<Primitive> {
        match &self.ty {
            Type::Primitive { primitive, .. } => Some(*primitive),
            Type::Defined(Definition::Enum(choices) | Definition::Set(choices)) => Some(choices.primitive),
            Type::Defined(Definition::Composite(_)) => None,
        }
    }

    /// The value that `rs:default` gives an enum.
    pub fn default_choice(&self) -> Option<Number> {
        let (Type::Defined(Definition::Enum(it)), Some(name)) = (&self.ty, &self.docs.hints.default) else {
            return None;
        };
        it.choices.iter().find(|choice| choice.name == *name).map(|choice| Number::Int(choice.value))
    }

    /// The choices of a required enum without a default.
    fn required_choices(&self) -> Option<&Choices> {
        match (&self.ty, &self.presence, &self.docs.hints.default) {
            (Type::Defined(Definition::Enum(choices)), Presence::Required, None) => Some(choices),
            _ => None,
        }
    }

    /// Whether it is such an enum, or a composite that holds one.
    pub fn must_be_set(&self) -> bool {
        self.required_choices().is_some()
            || self.composite().is_some_and(|it| it.members.iter().any(Self::must_be_set))
    }

    /// What such an enum holds until it is set: its null or, if the schema uses that, another unused value.
    pub fn unset_value(&self) -> Option<i128> {
        let choices = self.required_choices()?;
        let used: HashSet<_> = choices.choices.iter().map(|choice| choice.value).collect();
        let nulls =
            [self.null, Some(choices.primitive.default_null())].into_iter().filter_map(|null| match null {
                Some(Number::Int(null)) => Some(null),
                _ => None,
            });
        let (least, most) = choices.primitive.bounds();
        nulls.chain((least..=most).rev()).find(|value| !used.contains(value))
    }

    /// `ends` maps each version to the offset at which the fields that it added end. This extends it to cover
    /// the field, or each member if the field is a composite that has gained members.
    fn note_ends(&self, start: usize, since: u32, ends: &mut BTreeMap<u32, usize>) {
        let since = since.max(self.since);
        match self.composite().filter(|_| self.has_grown) {
            Some(composite) => {
                composite
                    .members
                    .iter()
                    .for_each(|member| member.note_ends(start + self.offset, since, ends));
            }
            None => {
                let end = ends.entry(since).or_default();
                *end = if self.size() > 0 { (start + self.end()).max(*end) } else { *end };
            }
        }
    }

    pub fn reach(&self, paths: &mut HashSet<String>) {
        if let Type::Defined(definition) = &self.ty {
            definition.reach(paths);
        }
    }

    /// The encoding of a `char` or an array of them that is on the wire.
    pub fn charset(&self) -> Option<&Charset> {
        match &self.ty {
            Type::Primitive { primitive: Primitive::Char, charset, .. } if !self.is_constant() => {
                charset.as_ref()
            }
            _ => None,
        }
    }

    /// The first version that has the field and all of its members.
    pub fn complete_since(&self) -> u32 {
        self.composite().map_or(0, |composite| composite.newest_member).max(self.since)
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.presence, Presence::Constant(_))
    }

    pub fn has_var_data(&self) -> bool {
        matches!(self.ty, Type::Primitive { length: 0, .. })
            || self.composite().is_some_and(|it| it.has_var_data)
    }

    pub fn composite(&self) -> Option<&Arc<Composite>> {
        match &self.ty {
            Type::Defined(Definition::Composite(composite)) => Some(composite),
            _ => None,
        }
    }
}

/// An unsigned member of a message header, a group header or a length prefix.
#[derive(Clone, Copy)]
pub struct Uint {
    pub offset: usize,
    pub size: usize,
    pub min: u64,
    pub max: u64,
}

impl Uint {
    pub fn place(self) -> (usize, usize) {
        (self.offset, self.size)
    }
}

pub struct Header {
    pub name: String,
    pub len: usize,
    pub block_length: Uint,
    pub template_id: Uint,
    /// `None` if it is a constant, and so not on the wire.
    pub schema_id: Option<Uint>,
    pub version: Uint,
    /// The header's "further" members, which the SBE standard does not define. `None` if there are none.
    pub further: Option<Composite>,
}

pub struct Message {
    pub name: String,
    pub docs: Docs,
    pub id: u32,
    pub header_bytes: Vec<u8>,
    pub body: Body,
}

/// What a message and a group entry have in common.
#[derive(Default)]
pub struct Body {
    /// Its path in the schema, for errors.
    pub element: String,
    /// The first version that has it, or 0 if it is as old as its message.
    pub since: u32,
    pub fields: Vec<Field>,
    /// The length of the fixed block, padding included.
    pub block_len: usize,
    /// For each version that added fields, newest first: the version, and the end of its last field.
    pub fields_len_by_version: Vec<(u32, usize)>,
    pub groups: Vec<Group>,
    pub data: Vec<Data>,
}

impl Body {
    pub fn is_fixed(&self) -> bool {
        self.groups.is_empty() && self.data.is_empty()
    }

    pub fn is_only_text(&self) -> bool {
        self.block_len == 0 && self.groups.is_empty() && self.data.iter().all(Data::is_str)
    }

    /// Whether a group at any depth has entries that take no bytes in version 0.
    pub fn may_hold_empty_entries(&self) -> bool {
        self.groups.iter().any(|Group { body, .. }| body.is_empty_at_first() || body.may_hold_empty_entries())
    }

    pub fn is_empty_at_first(&self) -> bool {
        self.fields_len_by_version.last().is_none_or(|&(_, len)| len == 0)
            && self.groups.iter().all(|group| group.since > 0)
            && self.data.iter().all(|data| data.since > 0)
    }

    /// Adds the paths of the types that its fields use, at any depth.
    pub fn reach(&self, paths: &mut HashSet<String>) {
        self.fields.iter().for_each(|field| field.reach(paths));
        self.groups.iter().for_each(|group| group.body.reach(paths));
    }

    /// The end of the last field.
    pub fn fields_len(&self) -> usize {
        self.fields_len_by_version.first().map_or(0, |&(_, len)| len)
    }

    pub fn measure_versions(fields: &[Field]) -> Vec<(u32, usize)> {
        let mut ends = BTreeMap::from([(0, 0)]);
        fields.iter().for_each(|field| field.note_ends(0, 0, &mut ends));
        let mut longest = 0;
        for end in ends.values_mut() {
            longest = longest.max(*end);
            *end = longest;
        }
        ends.into_iter().rev().collect()
    }

    /// The length when every group and all data are empty.
    pub fn min_len(&self) -> usize {
        let headers: usize = self.groups.iter().map(|group| group.header_bytes.len()).sum();
        let prefixes: usize = self.data.iter().map(|data| data.prefix_len).sum();
        self.block_len + headers + prefixes
    }
}

pub struct Group {
    pub name: String,
    pub id: u32,
    pub docs: Docs,
    pub since: u32,
    /// The header of the group when it is empty.
    pub header_bytes: Vec<u8>,
    pub block_length: Uint,
    pub count: Uint,
    pub body: Body,
}

impl Group {
    /// Whether `rs:rare` says that it is mostly empty, and it may be empty.
    pub fn is_rare(&self) -> bool {
        self.docs.hints.is_rare && self.count.min == 0
    }
}

pub struct Data {
    pub name: String,
    pub id: u32,
    /// Its path in the schema, for errors.
    pub element: String,
    pub docs: Docs,
    pub since: u32,
    pub prefix_len: usize,
    pub length: Uint,
    pub charset: Option<Charset>,
}

impl Data {
    /// Whether the data is UTF-8 or ASCII text, and so can be borrowed as `&str`.
    pub fn is_str(&self) -> bool {
        matches!(self.charset, Some(Charset::Utf8 | Charset::Ascii))
    }
}
