//! What each message of our own schema becomes, from the schema and its `rs:` attributes.

use std::error::Error;

use crate::codegen::Config;
use crate::codegen::emit::Emitter;
use crate::codegen::emit::code::plain_text;
use crate::codegen::emit::plan::{Content, Level};
use crate::codegen::emit::values::{Getters, option_if};
use crate::sbe::model::{Definition, Docs, Field, Primitive, Schema, Type};

const NAMESPACE: &str = "urn:statwire:rust";

/// The members that say who wrote a message, and when.
pub const ORIGIN: [&str; 4] = ["session_id", "type_id", "worker_id", "timestamp_ms"];

/// A message, or the entry of one of its groups.
pub struct Record {
    pub name: String,
    pub docs: String,
    /// The path of its generated module. `module` is the last segment of that path.
    pub path: String,
    pub module: String,
    /// `rs:family`: the first word of its metrics' names in exports.
    pub family: Option<String>,
    /// In this order: text fields, fixed fields, groups.
    pub members: Vec<Member>,
}

pub struct Member {
    pub name: String,
    pub docs: String,
    pub shape: Shape,
    /// Code to append to a call of its getter: `.unwrap_or_default()` if older messages lack the member.
    pub unwrap: &'static str,
    pub is_required: bool,
    pub metric: Option<String>,
    pub names: Option<String>,
}

pub enum Shape {
    Text,
    Field {
        ty: String,
        field: Field,
        any: String,
    },
    /// A group of `uint64` within an entry.
    Numbers {
        module: String,
    },
    Group(Record),
}

impl Record {
    pub fn groups(&self) -> impl Iterator<Item = (&Member, &Self)> {
        self.members.iter().filter_map(|member| match &member.shape {
            Shape::Group(entry) => Some((member, entry)),
            _ => None,
        })
    }

    pub fn has_texts(&self) -> bool {
        self.members.iter().any(|member| matches!(member.shape, Shape::Text))
    }

    pub fn has_numbers(&self) -> bool {
        self.members.iter().any(|member| matches!(member.shape, Shape::Numbers { .. }))
    }

    /// Its type name, with `text` and `numbers` as the type arguments if it has members of those kinds.
    pub fn generic(&self, text: &str, numbers: &str) -> String {
        let arguments = [self.has_texts().then_some(text), self.has_numbers().then_some(numbers)];
        match arguments.into_iter().flatten().collect::<Vec<_>>().join(", ").as_str() {
            "" => self.name.clone(),
            arguments => format!("{}<{arguments}>", self.name),
        }
    }
}

/// Plans the messages that have a session id. The others only steer a connection, and get no public type.
pub fn records(schema: &Schema, xml: &str) -> Result<Vec<Record>, Box<dyn Error>> {
    let (document, config) = (roxmltree::Document::parse(xml)?, Config::new());
    check_notes(&document)?;
    let emitter = Emitter::new(schema, &config);
    let mut levels = Level::roots(schema);
    levels.retain(|level| level.parts.iter().any(|part| part.method == "session_id"));
    levels.iter().map(|level| record(&emitter, level, document.root_element(), "schema")).collect()
}

/// A misspelt `rs:` attribute would otherwise change the exports unnoticed.
fn check_notes(document: &roxmltree::Document<'_>) -> Result<(), String> {
    let attributes = document.descendants().flat_map(|node| node.attributes());
    attributes.filter(|it| it.namespace() == Some(NAMESPACE)).try_for_each(|note| {
        match (note.name(), note.value()) {
            ("entry" | "family" | "metric" | "type", _)
            | ("names", "metric" | "row")
            | ("required", "true") => Ok(()),
            (name, value) => Err(format!("rs:{name}={value:?} is unknown")),
        }
    })
}

type Node<'a> = roxmltree::Node<'a, 'a>;

fn child<'a>(parent: Node<'a>, name: &str) -> Node<'a> {
    parent.children().find(|child| child.attribute("name") == Some(name)).unwrap_or(parent)
}

fn note(node: Node<'_>, name: &str) -> Option<String> {
    node.attribute((NAMESPACE, name)).map(String::from)
}

fn record(
    emitter: &Emitter<'_>,
    level: &Level<'_>,
    parent: Node<'_>,
    parent_path: &str,
) -> Result<Record, Box<dyn Error>> {
    let (node, path) = (child(parent, level.name), format!("{parent_path}::{}", level.module));
    let describe = |docs: &Docs| plain_text(docs.description.as_deref().unwrap_or_default());
    let member = |label: &str, name: &str, docs: String, shape, is_newer: bool| Member {
        name: name.into(),
        docs,
        shape,
        unwrap: if is_newer { ".unwrap_or_default()" } else { "" },
        is_required: name == "name" || note(child(node, label), "required").is_some(),
        metric: note(child(node, label), "metric"),
        names: note(child(node, label), "names").or((name == "name").then(|| "row".into())),
    };
    let (mut texts, mut groups) = (Vec::new(), Vec::new());
    for part in &level.parts {
        let (list, shape) = match &part.content {
            Content::Data(data) if data.is_str() => (&mut texts, Shape::Text),
            Content::Group(group) if level.is_root() => {
                (&mut groups, Shape::Group(record(emitter, group, node, &path)?))
            }
            Content::Group(group) if is_numbers(group) => {
                (&mut groups, Shape::Numbers { module: group.module.clone() })
            }
            _ => {
                return Err(format!(
                    "`{}` is neither text, a message's group nor a list of uint64",
                    part.name
                )
                .into());
            }
        };
        list.push(member(part.name, &part.method, describe(part.docs), shape, level.may_lack(part)));
    }
    let fields = level.fields.iter().map(|(name, field)| {
        let ty = option_if(field.optional_null().is_some(), emitter.value_type(field, Getters::IN_TYPES));
        let null = match (field.optional_null(), &field.ty) {
            (None, _) | (_, Type::Defined(Definition::Enum(_))) => "",
            (_, Type::Primitive { primitive: Primitive::Float(_), .. }) => " NaN stands for `None`.",
            (_, Type::Primitive { primitive: Primitive::Signed(_), .. }) => {
                " The least value stands for `None`."
            }
            _ => " The greatest value stands for `None`.",
        };
        let shape =
            Shape::Field { ty, field: (*field).clone(), any: emitter.any_value(field, Getters::IN_TYPES) };
        member(&field.name, name, describe(&field.docs) + null, shape, false)
    });
    let members = texts.into_iter().chain(fields).chain(groups).collect();
    let name = match note(node, "type") {
        _ if level.is_root() => level.name.into(),
        name => name.ok_or_else(|| format!("the group `{}` needs an rs:type", level.name))?,
    };
    let docs = note(node, "entry").unwrap_or_else(|| describe(level.docs));
    Ok(Record { name, docs, path, module: level.module.clone(), family: note(node, "family"), members })
}

fn is_numbers(group: &Level<'_>) -> bool {
    let is_u64 = |field: &Field| {
        matches!(field.ty, Type::Primitive { primitive: Primitive::Unsigned(8), length: 1, .. })
    };
    group.body.is_fixed() && matches!(group.body.fields.as_slice(), [field] if is_u64(field))
}
