//! The Rust names of a message and its groups, settled before anything is printed.

use super::super::model::{Body, Data, Docs, Field, Group, Message};
use super::names::Names;

/// A message or a group.
pub struct Level<'s> {
    pub name: &'s str,
    pub docs: &'s Docs,
    pub role: Role<'s>,
    pub body: &'s Body,
    /// The path in the schema, for errors.
    pub element: String,
    pub module: String,
    /// The first version in which it exists. Anything newer in it is an `Option`.
    pub since: u32,
    pub fields: Vec<(String, &'s Field)>,
    pub parts: Vec<Part<'s>>,
}

pub enum Role<'s> {
    Message(&'s Message),
    Group(&'s Group),
}

/// What follows the fixed block.
pub struct Part<'s> {
    pub name: &'s str,
    pub docs: &'s Docs,
    pub since: u32,
    pub method: String,
    /// The encoder state that writes it.
    pub step: String,
    pub content: Content<'s>,
}

pub enum Content<'s> {
    Group(Level<'s>),
    Data(&'s Data),
}

impl<'s> Level<'s> {
    pub fn root(message: &'s Message, modules: &mut Names) -> Self {
        Self::new(Role::Message(message), message.name.clone(), 0, modules)
    }

    fn new(role: Role<'s>, element: String, since: u32, siblings: &mut Names) -> Self {
        let (name, docs, body) = match role {
            Role::Message(message) => (&message.name, &message.docs, &message.body),
            Role::Group(group) => (&group.name, &group.docs, &group.body),
        };
        let (mut methods, mut modules, mut steps) = (Names::methods(), Names::modules(), Names::variants());
        let fields = body.fields.iter().map(|field| (methods.claim(&field.name), field)).collect();
        let mut part = |name: &'s str, docs, since, content| {
            let step = steps.claim(&format!("needs_{name}"));
            Part { name, docs, since, method: methods.claim(name), step, content }
        };
        let mut parts = Vec::new();
        for group in &body.groups {
            let path = format!("{element}.{}", group.name);
            let level = Self::new(Role::Group(group), path, since.max(group.since), &mut modules);
            parts.push(part(&group.name, &group.docs, group.since, Content::Group(level)));
        }
        parts.extend(
            body.data.iter().map(|data| part(&data.name, &data.docs, data.since, Content::Data(data))),
        );
        Self { name, docs, role, body, element, module: siblings.claim(name), since, fields, parts }
    }

    pub fn is_root(&self) -> bool {
        matches!(self.role, Role::Message(_))
    }

    pub fn is_only_text(&self) -> bool {
        let Body { block_len, groups, data, .. } = self.body;
        *block_len == 0 && groups.is_empty() && data.iter().all(Data::is_str)
    }

    /// Whether fields were added after the level itself.
    pub fn is_versioned(&self) -> bool {
        self.body.fields.iter().any(|field| field.since > self.since)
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

    pub fn groups(&self) -> impl Iterator<Item = &Level<'s>> {
        self.parts.iter().filter_map(|part| match &part.content {
            Content::Group(level) => Some(level),
            Content::Data(_) => None,
        })
    }
}

impl Part<'_> {
    /// The name of its `DataSpec` constant.
    pub fn spec(&self) -> String {
        format!("{}_SPEC", self.method.trim_end_matches('_').to_ascii_uppercase())
    }
}
