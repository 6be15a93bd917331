//! The attributes in statwire's own namespace, which steer the generated Rust and never the bytes.

use crate::error::Error;
use crate::model::{Definition, Field, Flag, Hints, Naming, Order, Presence, Primitive, Type};
use crate::xml::Element;

/// What a generated module defines or uses, and so an owned type cannot be called.
const TAKEN: [&str; 13] = [
    "Block", "BlockRef", "Clone", "Default", "Editor", "Encoder", "None", "Ok", "Option", "Ref", "Result",
    "Some", "View",
];

pub fn hints(element: &Element) -> Result<Hints, Error> {
    let mut hints = Hints::default();
    for (name, value) in element.hints() {
        match (name, value) {
            ("type", _) if is_type_name(value) => hints.type_name = Some(value.into()),
            ("entry", _) => hints.entry = Some(value.into()),
            ("default", _) => hints.default = Some(value.into()),
            ("family", _) => hints.family = Some(value.into()),
            ("metric", _) => hints.metric = Some(value.into()),
            ("names", "row") => hints.names = Some(Naming::Row),
            ("names", "metric") => hints.names = Some(Naming::Metric),
            ("required", "true") => hints.is_required = true,
            ("rare", "true") => hints.is_rare = true,
            ("skip", "true") => hints.is_skipped = true,
            ("presence", "true") => (hints.is_presence, hints.is_skipped) = (true, true),
            _ => return Err(element.error(format!("statwire has no attribute {name}=\"{value}\""))),
        }
    }
    Ok(hints)
}

fn is_type_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| c.is_ascii_alphanumeric())
        && name.chars().any(|c| c.is_ascii_lowercase())
        && !(name.starts_with("Needs") || name == "Self" || name == "Owned" || TAKEN.contains(&name))
}

/// Gives each field that a choice of a presence set is named after its bit in that set.
pub fn resolve_flags(fields: &mut [Field], order: Order, parent: &Element) -> Result<(), Error> {
    let mut sets = fields.iter().filter(|field| field.docs.hints.is_presence);
    let Some(set) = sets.next().cloned() else { return Ok(()) };
    let (Type::Defined(Definition::Set(choices)), Presence::Required, None) =
        (&set.ty, &set.presence, sets.next())
    else {
        return Err(parent.error("only one field, a required set, can say which others are present"));
    };
    for choice in &choices.choices {
        let field = fields.iter_mut().find(|field| field.name == choice.name).filter(|field| {
            let is_number =
                matches!(field.ty, Type::Primitive { primitive, length: 1, .. } if primitive != Primitive::Char);
            is_number && matches!(field.presence, Presence::Required) && field.since >= set.since
        });
        let Some(field) = field else {
            let (set, choice) = (&set.name, &choice.name);
            return Err(parent
                .error(format!("`{set}` has a bit for `{choice}`, which is no required number beside it")));
        };
        let bit = usize::try_from(choice.value).unwrap_or_default();
        let byte = if order == Order::Little { bit / 8 } else { set.size().saturating_sub(1 + bit / 8) };
        field.flag = Some(Flag { offset: set.offset + byte, mask: 1 << (bit % 8) });
    }
    Ok(())
}
