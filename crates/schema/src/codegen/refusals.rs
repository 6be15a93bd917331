//! Valid schemas and options from which no code can be generated.

use std::collections::HashSet;

use heck::ToSnakeCase;

use super::{Config, Types};
use crate::model::{Body, Definition, Field, Schema};

/// Each is a type parameter of its block, which each of their setters lists.
const MAX_REQUIRED_ENUMS: usize = 100;

pub fn check(schema: &Schema, config: &Config) -> Result<(), String> {
    let is_known = |name: &&String| schema.messages.iter().any(|message| message.name == **name);
    if let Some(name) = config.messages.iter().flatten().find(|name| !is_known(name)) {
        return Err(format!("there is no message `{name}`"));
    }

    let mut bodies = Vec::new();
    for message in schema.messages.iter().filter(|message| config.selects(&message.name)) {
        if config.serde && config.is_plain() && has_member_kind(&message.body) {
            return Err(format!(
                "`{}` has a member `kind`, which plain JSON keeps for its name",
                message.name
            ));
        }
        collect(&message.body, &mut bodies);
    }
    for body in &bodies {
        check_enums(&body.element, &body.fields)?;
        let is_lost =
            |field: &&Field| config.has_owned() && field.docs.hints.is_skipped && field.must_be_set();
        if let Some(Field { name, .. }) = body.fields.iter().find(is_lost) {
            let element = &body.element;
            return Err(format!(
                "the owned type skips `{element}.{name}`, so that required enum needs an `rs:default`"
            ));
        }
    }
    let definitions = || schema.types.iter().chain(&schema.free_composites);
    for definition in definitions() {
        if let Definition::Composite(composite) = definition {
            check_enums(&composite.path, &composite.members)?;
        }
    }

    let owned = bodies.iter().filter(|_| config.has_owned()).map(|body| body.element.as_str());
    let paths: HashSet<_> = definitions().map(Definition::path).chain(owned).collect();
    for (types, _) in &config.attributes {
        match types {
            Types::Named(path) if !paths.contains(path.as_str()) => {
                return Err(format!(
                    "there is no enum, set, composite or owned type `{path}` for the attribute"
                ));
            }
            Types::Owned if !config.has_owned() => {
                return Err("an attribute for owned types needs `owned(true)`".into());
            }
            _ => {}
        }
    }
    Ok(())
}

fn collect<'s>(body: &'s Body, bodies: &mut Vec<&'s Body>) {
    bodies.push(body);
    for group in &body.groups {
        collect(&group.body, bodies);
    }
}

fn has_member_kind(body: &Body) -> bool {
    let names = body.fields.iter().map(|it| &it.name).chain(body.groups.iter().map(|it| &it.name));
    names.chain(body.data.iter().map(|it| &it.name)).any(|name| name.to_snake_case() == "kind")
}

fn check_enums(element: &str, fields: &[Field]) -> Result<(), String> {
    match fields.iter().filter(|field| field.must_be_set()).count() {
        ..=MAX_REQUIRED_ENUMS => Ok(()),
        count => {
            Err(format!("`{element}` has {count} required enums, and the limit is {MAX_REQUIRED_ENUMS}"))
        }
    }
}
