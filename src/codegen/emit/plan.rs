//! The Rust names of a message and its groups, settled before anything is printed.

use super::super::model::{Body, Data, Docs, Field, Group, Message};
use super::names::Names;

/// How many nested groups of a message the runtime keeps a size guess for.
const GUESS_SLOTS: usize = 4;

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
    Group { level: Level<'s>, hook: String, guess: Option<usize> },
    Data(&'s Data),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Fixed,
    OnlyText,
    Variable,
}

/// What the groups of one message share.
struct Shared {
    hooks: Names,
    guesses: std::ops::Range<usize>,
}

impl<'s> Level<'s> {
    pub fn root(message: &'s Message, modules: &mut Names) -> Self {
        let mut shared = Shared { hooks: Names::hooks(), guesses: 0..GUESS_SLOTS };
        Self::new(Role::Message(message), message.name.clone(), 0, modules, &mut shared)
    }

    fn new(role: Role<'s>, element: String, since: u32, siblings: &mut Names, shared: &mut Shared) -> Self {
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
            let repeats = matches!(role, Role::Group(_));
            let guess = if repeats && group.body.is_fixed() { shared.guesses.next() } else { None };
            let hook = shared.hooks.claim(&group.name);
            let path = format!("{element}.{}", group.name);
            let level = Self::new(Role::Group(group), path, since.max(group.since), &mut modules, shared);
            parts.push(part(&group.name, &group.docs, group.since, Content::Group { level, hook, guess }));
        }
        parts.extend(
            body.data.iter().map(|data| part(&data.name, &data.docs, data.since, Content::Data(data))),
        );
        Self { name, docs, role, body, element, module: siblings.claim(name), since, fields, parts }
    }

    pub fn is_root(&self) -> bool {
        matches!(self.role, Role::Message(_))
    }

    pub fn shape(&self) -> Shape {
        let Body { block_len, groups, data, .. } = self.body;
        if self.body.is_fixed() {
            Shape::Fixed
        } else if *block_len == 0 && groups.is_empty() && data.iter().all(Data::is_str) {
            Shape::OnlyText
        } else {
            Shape::Variable
        }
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
        match self.shape() {
            Shape::Fixed => format!("wire::Fixed<'a, {path}::Block>"),
            _ => format!("wire::Group<'a, {path}::View<'a>>"),
        }
    }

    /// Each group, with its method in the message's `Visitor`.
    pub fn groups(&self) -> impl Iterator<Item = (&Level<'s>, &str)> {
        self.parts.iter().filter_map(|part| match &part.content {
            Content::Group { level, hook, .. } => Some((level, hook.as_str())),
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
