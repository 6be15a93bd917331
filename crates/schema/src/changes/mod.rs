//! What changed between two versions of a schema, and whether each can read the other's messages.

mod fields;
mod pairs;
mod parts;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use super::Schema;
use super::model::{self, Docs, Header, Message};
use pairs::Pairs;

/// Compares two versions of a schema.
///
/// ```no_run
/// use statwire_schema::{self as sbe, Schema};
///
/// let changes = sbe::check(&Schema::load("released/orders.xml")?, &Schema::load("orders.xml")?);
/// assert!(changes.is_safe(), "{changes}");
/// # Ok::<(), sbe::Error>(())
/// ```
pub fn check(old: &Schema, new: &Schema) -> Changes {
    let mut checker =
        Checker { old: &old.model, new: &new.model, changes: Vec::new(), seen_types: HashMap::new() };
    checker.schemas();
    Changes(checker.changes)
}

/// The result of [`check`]. `Display` gives a line for each change, and then the verdict.
#[derive(Clone, Debug)]
pub struct Changes(Vec<Change>);

impl Changes {
    /// Each change, message by message.
    pub fn as_slice(&self) -> &[Change] {
        &self.0
    }

    /// Whether old readers read the new schema's messages rightly. They skip a kind that they do not know.
    pub fn old_reads_new(&self) -> bool {
        !self.0.iter().any(Change::breaks_old_readers)
    }

    /// Whether new readers read the old schema's messages rightly.
    pub fn new_reads_old(&self) -> bool {
        !self.0.iter().any(Change::breaks_new_readers)
    }

    /// Whether each can read the other's messages.
    pub fn is_safe(&self) -> bool {
        self.old_reads_new() && self.new_reads_old()
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|change| writeln!(f, "{change}"))?;
        let can = |can| if can { "can" } else { "cannot" };
        writeln!(f, "Old readers {} read new messages.", can(self.old_reads_new()))?;
        write!(f, "New readers {} read old messages.", can(self.new_reads_old()))
    }
}

/// One difference between two schemas.
#[derive(Clone, Debug)]
pub struct Change {
    kind: ChangeKind,
    breaks: Breaks,
    element: String,
    file: PathBuf,
    line: usize,
    text: String,
}

/// What a [`Change`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// A message, a member or a choice is new.
    Added,
    /// A group or data is new inside a group, where old readers cannot skip it.
    AddedInGroup,
    /// A message, a member or a choice is gone.
    Removed,
    /// Only its name is new.
    Renamed,
    /// It has another offset, or another place among the groups and data.
    Moved,
    /// It has another type, encoding, presence or null value.
    Retyped,
    /// Its `sinceVersion` is missing or wrong, or the schema's version went back.
    Version,
    /// It has another id.
    Id,
    /// A choice or a constant has another value.
    Value,
    /// The byte order, a header or the length of a block differs.
    Layout,
}

/// Whose readers a change misleads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Breaks {
    Neither,
    Old,
    New,
    Both,
}

impl Change {
    /// What it does.
    pub fn kind(&self) -> ChangeKind {
        self.kind
    }

    /// The path of the schema element, such as `Order.fills.size`.
    pub fn element(&self) -> &str {
        &self.element
    }

    /// The file that has the element: of the old schema if it was removed, and otherwise of the new one.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The element's line in that file, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Whether old readers misread or refuse new messages because of it.
    pub fn breaks_old_readers(&self) -> bool {
        matches!(self.breaks, Breaks::Old | Breaks::Both)
    }

    /// Whether new readers misread or refuse old messages because of it.
    pub fn breaks_new_readers(&self) -> bool {
        matches!(self.breaks, Breaks::New | Breaks::Both)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match self.breaks {
            Breaks::Neither => "safe",
            Breaks::Old => "breaks old readers",
            Breaks::New => "breaks new readers",
            Breaks::Both => "breaks both",
        };
        let line =
            format!("{}:{}: {verdict}: `{}` {}", self.file.display(), self.line, self.element, self.text);
        f.write_str(&crate::escape::controls(&line))
    }
}

/// An element, as a change names it.
#[derive(Clone, Copy)]
struct At<'a> {
    parent: &'a str,
    name: &'a str,
    docs: &'a Docs,
}

/// The first version that has an element's parent, in the old schema and in the new.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Since(u32, u32);

impl Since {
    fn or_later(self, old: u32, new: u32) -> Self {
        Self(self.0.max(old), self.1.max(new))
    }
}

struct Checker<'s> {
    old: &'s model::Schema,
    new: &'s model::Schema,
    changes: Vec<Change>,
    /// Many fields share a type, whose changes are told once. Where a field has moved on to another type, this has
    /// what that breaks.
    seen_types: HashMap<(&'s str, &'s str, Since), Option<Change>>,
}

impl<'s> Checker<'s> {
    fn note(
        &mut self,
        At { parent, name, docs }: At<'_>,
        kind: ChangeKind,
        breaks: Breaks,
        text: impl fmt::Display,
    ) {
        let element = if parent.is_empty() { name.into() } else { format!("{parent}.{name}") };
        let (file, line) = (docs.file.as_deref().unwrap_or(&self.new.file).into(), docs.line);
        self.changes.push(Change { kind, breaks, element, file, line, text: text.to_string() });
    }

    fn schemas(&mut self) {
        let (old, new) = (self.old, self.new);
        let at = At { parent: "", name: "messageSchema", docs: &new.docs };
        if old.id != new.id {
            self.note(
                at,
                ChangeKind::Id,
                Breaks::Both,
                format_args!("has the id {}, and had {}", new.id, old.id),
            );
        }
        if old.order != new.order {
            self.note(at, ChangeKind::Layout, Breaks::Both, "has the other byte order");
        }
        if old.version > new.version {
            let text = format_args!("goes back from version {} to {}", old.version, new.version);
            self.note(at, ChangeKind::Version, Breaks::Both, text);
        }
        if let (Some(old), Some(new)) = (&old.header, &new.header) {
            self.headers(at, old, new);
        }
        let messages = Pairs::of(&old.messages, &new.messages, |it| &it.name, |it| it.id.into());
        let at = |message: &'s Message| At { parent: "", name: &message.name, docs: &message.docs };
        for old in messages.removed() {
            self.note(at(old), ChangeKind::Removed, Breaks::New, "is removed");
        }
        let old_ids: HashSet<_> = old.messages.iter().map(|message| message.id).collect();
        for (old, new) in messages.iter() {
            let Some(old) = old else {
                match old_ids.contains(&new.id) {
                    true => {
                        self.note(at(new), ChangeKind::Id, Breaks::Both, "is added with another message's id")
                    }
                    false => self.note(at(new), ChangeKind::Added, Breaks::Neither, "is added"),
                }
                continue;
            };
            if self.is_reuse(at(new), at(old), ChangeKind::Id) {
                continue;
            }
            self.identity(at(new), &old.name, (old.id.into(), new.id.into()), Breaks::Both);
            self.bodies(at(new), &old.body, &new.body, Since::default());
        }
    }

    fn headers(&mut self, at: At<'_>, old: &'s Header, new: &'s Header) {
        let layout = |header: &Header| {
            let members =
                [Some(header.block_length), Some(header.template_id), header.schema_id, Some(header.version)];
            (header.len, members.map(|member| member.map(model::Uint::place)))
        };
        if layout(old) != layout(new) {
            self.note(
                at,
                ChangeKind::Layout,
                Breaks::Both,
                format_args!("has another layout in `{}`", new.name),
            );
        }
        let members = |header: &'s Header| header.further.as_ref().map_or(&[][..], |it| &it.members);
        self.fields(&new.name, members(old), members(new), Since::default());
    }

    /// Notes a number that has gone to another name, if a `sinceVersion` says that this is new and not renamed.
    fn is_reuse(&mut self, at: At<'_>, old: At<'_>, kind: ChangeKind) -> bool {
        let is_reuse = old.name != at.name && at.docs.since > old.docs.since;
        if is_reuse {
            self.note(
                at,
                kind,
                Breaks::Both,
                format_args!("is new, and reuses the number of `{}`", old.name),
            );
        }
        is_reuse
    }

    /// Notes a new name or id. Only a message's id is on the wire.
    fn identity(&mut self, at: At<'_>, old_name: &str, ids: (Option<u32>, Option<u32>), breaks: Breaks) {
        if old_name != at.name {
            self.note(at, ChangeKind::Renamed, Breaks::Neither, format_args!("was called `{old_name}`"));
        }
        if let (Some(old), Some(new)) = ids
            && old != new
        {
            self.note(at, ChangeKind::Id, breaks, format_args!("has the id {new}, and had {old}"));
        }
    }

    /// For an element that both schemas have.
    fn versions(&mut self, at: At<'_>, Since(old, new): Since) {
        if old != new {
            let breaks = if old > self.new.version { Breaks::Both } else { Breaks::New };
            self.note(at, ChangeKind::Version, breaks, format_args!("has sinceVersion {new}, and had {old}"));
        }
    }

    /// Notes an addition to the bytes. Gives `false` if new readers would look for it in old messages.
    fn is_marked_as_new(&mut self, at: At<'_>, since: u32) -> bool {
        let version = self.old.version;
        if since <= version {
            let text =
                format_args!("is added, and needs a sinceVersion above the old schema's version, {version}");
            self.note(at, ChangeKind::Version, Breaks::New, text);
        }
        since > version
    }
}
