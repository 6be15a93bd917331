//! Reads the public API of a generated file, and writes the code that a user would write to copy
//! a message of it: each field from its getter to its setter, and each part through its step.

use syn::{FnArg, ImplItem, Item, ItemMod, PathSegment, ReturnType, Signature, Type};

/// A closure from a `Message` and a sink to the encoder's result and the size by `MIN_LEN`.
pub fn copier(code: &str) -> String {
    let file = syn::parse_file(code).unwrap();
    let mut modules = modules(&file.items);
    let types = items(modules.next().unwrap());
    let variants = file.items.iter().find_map(|item| match item {
        Item::Enum(message) => Some(&message.variants),
        _ => None,
    });
    let arms = variants.unwrap().iter().zip(modules).map(|(variant, module)| {
        let (variant, path) = (&variant.ident, format!("schema::{}", module.ident));
        let (block, steps) = (block(module, &path, types), steps(module, &path, types));
        format!(
            "schema::Message::{variant}(view) => isolated(|| {{
                let mut size = {path}::MIN_LEN;
                ({path}::encode(sink, {block}){steps}.finish(), size)
            }}),\n"
        )
    });
    format!("|message, sink| match message {{\n{} _ => unreachable!() }}", arms.collect::<String>())
}

fn block(module: &ItemMod, path: &str, types: &[Item]) -> String {
    let versioned = methods(items(module), "BlockRef");
    let setters = setters(&methods(items(module), "Block"), &versioned, "view", types);
    format!("{path}::Block::new(){setters}")
}

/// A setter follows its getter. `versioned` are the getters that the source has in their place.
fn setters(all: &[&Signature], versioned: &[&Signature], source: &str, types: &[Item]) -> String {
    let mut chain = String::new();
    for (getter, setter) in all.iter().zip(all.iter().skip(1)) {
        let Some(FnArg::Typed(argument)) = setter.inputs.iter().nth(1) else { continue };
        let mut value = format!("{source}.{}()", getter.ident);
        let actual = versioned.iter().find(|other| other.ident == getter.ident).unwrap_or(getter);
        if returns_option(actual) && !returns_option(getter) {
            value += ".unwrap()";
        }
        let name = last_segment(&argument.ty).map(|segment| segment.ident.to_string()).unwrap_or_default();
        let members = methods(types, &name);
        if !members.is_empty() {
            value = format!("schema::types::{name}::new(){}", setters(&members, &[], &value, types));
        }
        chain += &format!("\n.{}({value})", setter.ident);
    }
    chain
}

/// A view's parts follow its `block` method, groups first and in the order of their modules.
fn steps(module: &ItemMod, path: &str, types: &[Item]) -> String {
    let mut groups = modules(items(module));
    let mut chain = String::new();
    for part in
        methods(items(module), "View").into_iter().skip_while(|method| method.ident != "block").skip(1)
    {
        let name = &part.ident;
        let value = format!("view.{name}(){}", if returns_option(part) { ".unwrap()" } else { "" });
        let Some(group) = groups.next() else {
            chain += &format!("\n.{name}({{ size += {value}.len(); {value} }})");
            continue;
        };
        let path = format!("{path}::{}", group.ident);
        let (block, steps) = (block(group, &path, types), steps(group, &path, types));
        let parts = if steps.is_empty() { steps } else { format!(", |entry| entry{steps}") };
        chain += &format!(
            "\n.{name}(|group| for view in {value} {{ size += {path}::MIN_LEN; group.push({block}{parts}); }})"
        );
    }
    chain
}

fn items(module: &ItemMod) -> &[Item] {
    &module.content.as_ref().unwrap().1
}

fn modules(items: &[Item]) -> impl Iterator<Item = &ItemMod> {
    items.iter().filter_map(|item| match item {
        Item::Mod(module) => Some(module),
        _ => None,
    })
}

/// The inherent methods of the type `name`.
fn methods<'a>(items: &'a [Item], name: &str) -> Vec<&'a Signature> {
    let members = items.iter().flat_map(|item| match item {
        Item::Impl(block) if block.trait_.is_none() && is_named(&block.self_ty, name) => &block.items[..],
        _ => &[],
    });
    let signatures = members.filter_map(|member| match member {
        ImplItem::Fn(method) => Some(&method.sig),
        _ => None,
    });
    signatures.collect()
}

fn returns_option(method: &Signature) -> bool {
    matches!(&method.output, ReturnType::Type(_, ty) if is_named(ty, "Option"))
}

fn is_named(ty: &Type, name: &str) -> bool {
    last_segment(ty).is_some_and(|segment| segment.ident == name)
}

fn last_segment(ty: &Type) -> Option<&PathSegment> {
    match ty {
        Type::Path(ty) => ty.path.segments.last(),
        _ => None,
    }
}
