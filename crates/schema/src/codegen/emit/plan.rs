//! The Rust names of a schema's elements, settled before anything is printed.

use std::collections::HashMap;

use super::names::Namespace;
use crate::model::{Body, Data, Definition, Docs, Field, Group, Message, Primitive, Schema, Type, Uint};

/// A message or a group.
pub struct Level<'s> {
    pub name: &'s str,
    pub docs: &'s Docs,
    pub role: Role<'s>,
    pub body: &'s Body,
    pub module: String,
    /// For a message: its variant of `Message`.
    pub variant: String,
    /// For a message whose header has members that the SBE standard does not define: the name of their
    /// getter.
    pub header: Option<String>,
    /// If it has chars with two nulls: the name of the owned type's field that remembers which was read.
    pub null_chars: Option<String>,
    /// The first version in which the group exists, or 0 for a message. A newer field or part is an `Option`.
    pub since: u32,
    /// If it has a required enum: the name of the owned type's field that lets that be null.
    pub null_enums: Option<String>,
    pub fields: Vec<(String, &'s Field)>,
    /// One for each of `fields`.
    pub accessors: Vec<Accessors>,
    /// The name of the editor's setter for the header.
    pub set_header: String,
    pub parts: Vec<Part<'s>>,
}

/// The names of a field's methods, beside its getter and its `with_` setter.
pub struct Accessors {
    pub set: String,
    /// For a `char` array: the getter that borrows it.
    pub borrow: Option<String>,
}

impl Accessors {
    /// They are claimed after all names of the schema, so that they take none of those.
    pub fn claim(fields: &[(String, &Field)], methods: &mut Namespace) -> Vec<Self> {
        let claim = |(getter, field): &(String, &Field)| {
            let is_text = matches!(field.ty, Type::Primitive { primitive: Primitive::Char, length: 2.., .. });
            Self {
                set: methods.claim(&format!("set_{getter}")),
                borrow: (is_text && !field.is_constant()).then(|| methods.claim(&format!("{getter}_ref"))),
            }
        };
        fields.iter().map(claim).collect()
    }
}

pub enum Role<'s> {
    Message(&'s Message),
    Group(&'s Group),
}

/// A group or a variable-length data field, which follow the fixed block.
pub struct Part<'s> {
    pub name: &'s str,
    pub docs: &'s Docs,
    pub since: u32,
    pub method: String,
    /// The name of the encoder type whose method writes this part.
    pub step: String,
    pub content: Content<'s>,
}

#[allow(clippy::large_enum_variant, reason = "there is one for each part of a schema")]
pub enum Content<'s> {
    Group(Level<'s>),
    Data(&'s Data),
}

impl<'s> Level<'s> {
    pub fn roots(schema: &'s Schema) -> Vec<Self> {
        let has_header = schema.header.as_ref().is_some_and(|header| header.further.is_some());
        let (mut modules, mut variants) = (Namespace::modules(), Namespace::variants());
        let root = |message: &'s Message| Self {
            variant: variants.claim(&message.name),
            ..Self::new(Role::Message(message), has_header, 0, &mut modules)
        };
        schema.messages.iter().map(root).collect()
    }

    fn new(role: Role<'s>, has_header: bool, since: u32, siblings: &mut Namespace) -> Self {
        let (name, docs, body) = match role {
            Role::Message(message) => (&message.name, &message.docs, &message.body),
            Role::Group(group) => (&group.name, &group.docs, &group.body),
        };
        let (mut methods, mut modules, mut steps) =
            (Namespace::methods(), Namespace::modules(), Namespace::variants());
        let fields: Vec<_> = body.fields.iter().map(|field| (methods.claim(&field.name), field)).collect();
        let mut part = |name: &'s str, docs, since, content| {
            let step = steps.claim(&format!("needs_{name}"));
            Part { name, docs, since, method: methods.claim(name), step, content }
        };
        let mut parts = Vec::new();
        for group in &body.groups {
            let level = Self::new(Role::Group(group), false, since.max(group.since), &mut modules);
            parts.push(part(&group.name, &group.docs, group.since, Content::Group(level)));
        }
        parts.extend(
            body.data.iter().map(|data| part(&data.name, &data.docs, data.since, Content::Data(data))),
        );
        // Claimed last, so that a field or a part called `header` keeps that name.
        let header = has_header.then(|| methods.claim("header"));
        let has_two_nulls = body.fields.iter().any(|it| it.has_two_nulls() && !it.docs.hints.is_skipped);
        let null_chars = has_two_nulls.then(|| methods.claim("null_chars"));
        let must_be_set = |it: &Field| it.must_be_set() && it.since <= since && !it.docs.hints.is_skipped;
        let null_enums = body.fields.iter().any(must_be_set).then(|| methods.claim("allows_null_enums"));
        let accessors = Accessors::claim(&fields, &mut methods);
        let set_header = methods.claim(&format!("set_{}", header.as_deref().unwrap_or_default()));
        let module = siblings.claim(name);
        let variant = String::new();
        Self {
            name,
            docs,
            role,
            body,
            module,
            variant,
            header,
            null_chars,
            null_enums,
            since,
            fields,
            accessors,
            set_header,
            parts,
        }
    }

    pub fn is_root(&self) -> bool {
        matches!(self.role, Role::Message(_))
    }

    /// For a group: the member of its header that counts the entries.
    pub fn count(&self) -> Option<Uint> {
        match self.role {
            Role::Group(group) => Some(group.count),
            Role::Message(_) => None,
        }
    }

    pub fn has_view(&self) -> bool {
        self.is_root() || !self.body.is_fixed()
    }

    /// Whether fields, or members of them, were added after the level itself.
    pub fn is_versioned(&self) -> bool {
        self.body.fields.iter().any(|field| field.since > self.since || field.has_grown)
    }

    /// The type through which a reader sees the fixed block.
    pub fn block_ref(&self) -> &'static str {
        if self.is_versioned() { "BlockRef<'a>" } else { "&'a Block" }
    }

    /// The type of the whole group, with `path` leading to its module.
    pub fn group_type(&self, path: &str) -> String {
        if self.body.is_fixed() {
            format!("wire::Fixed<'a, {path}::Block>")
        } else {
            format!("wire::Group<'a, {path}::View<'a>>")
        }
    }

    /// If a run of rare groups starts at the part `index`: their number, and their bytes when all are empty.
    pub fn rare_run(&self, index: usize) -> Option<(usize, Vec<u8>)> {
        let (before, rest) = self.parts.split_at_checked(index)?;
        if before.last().and_then(Part::rare_group).is_some() {
            return None;
        }
        let headers: Vec<_> =
            rest.iter().map_while(Part::rare_group).map(|it| it.header_bytes.as_slice()).collect();
        (!headers.is_empty()).then(|| (headers.len(), headers.concat()))
    }

    /// Whether it is a message with rare groups, and so has a faster walk for when they are empty.
    pub fn has_usual_walk(&self) -> bool {
        self.is_root() && self.parts.iter().any(|part| part.rare_group().is_some())
    }

    pub fn groups(&self) -> impl Iterator<Item = &Level<'s>> {
        self.parts.iter().filter_map(|part| match &part.content {
            Content::Group(level) => Some(level),
            Content::Data(_) => None,
        })
    }
}

impl<'s> Part<'s> {
    /// The group, if it is mostly empty.
    pub fn rare_group(&self) -> Option<&'s Group> {
        match self.content {
            Content::Group(Level { role: Role::Group(group), .. }) if group.is_rare() => Some(group),
            _ => None,
        }
    }

    /// The name of its `DataSpec` constant.
    pub fn spec(&self) -> String {
        format!("{}_SPEC", self.method.trim_end_matches('_').to_ascii_uppercase())
    }
}

/// The names in the `types` module.
pub struct TypeNames<'s> {
    by_path: HashMap<&'s str, String>,
    /// For each composite that has gained members: the type that a reader sees it as.
    grown: HashMap<&'s str, String>,
    pub header: Option<String>,
}

impl<'s> TypeNames<'s> {
    /// The types of fields come first, so that nothing else can take a name from them.
    pub fn of(schema: &'s Schema) -> Self {
        let (mut names, mut by_path, mut grown) = (Namespace::types(), HashMap::new(), HashMap::new());
        for definitions in [&schema.types, &schema.free_composites] {
            // Top-level types first, so that inline ones do not take their names.
            let mut paths: Vec<_> = definitions.iter().map(Definition::path).collect();
            paths.sort_by_key(|path| path.contains('.'));
            by_path.extend(paths.into_iter().map(|path| (path, names.claim(path))));
        }
        let further = schema.header.as_ref().and_then(|header| header.further.as_ref());
        let header = further.map(|further| names.claim(&further.path));
        for definition in &schema.types {
            if matches!(definition, Definition::Composite(it) if it.newest_member > it.since) {
                grown.insert(definition.path(), names.claim(&format!("{}_ref", definition.path())));
            }
        }
        Self { by_path, grown, header }
    }

    pub fn plain(&self, path: &str) -> &str {
        self.by_path.get(path).map_or("", String::as_str)
    }

    pub fn grown(&self, path: &str) -> Option<&str> {
        self.grown.get(path).map(String::as_str)
    }
}
