//! The `<types>` of a schema. A type resolves to a [`Field`] at offset 0, which each use of it
//! then names, places and refines.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Unique, choices, docs, literal, since};
use crate::error::Error;
use crate::model::{
    Charset, Composite, Constant, Definition, Docs, Field, Header, Number, Order, Presence, Primitive, Type,
};
use crate::xml::{Element, MAX_DEPTH};

/// Blocks and composites are passed by value, so they have to fit on a stack.
pub const MAX_BLOCK_LEN: usize = 1 << 20;

/// The limit on a block's size does not bound the number of members: constants take no bytes, and `<ref>`s
/// can double their number at each level of nesting.
const MAX_MEMBERS: usize = 1 << 16;

/// The same for a whole schema, in which any number of fields can use one composite.
const MAX_MEMBERS_IN_USE: usize = 1 << 20;

const COMMON: [&str; 4] = ["name", "offset", "sinceVersion", "deprecated"];

pub struct Types<'x> {
    pub version: u32,
    pub order: Order,
    declared: HashMap<&'x str, &'x Element>,
    resolved: HashMap<&'x str, Field>,
    resolving: Vec<&'x str>,
    /// How many composites are being defined, named or inline.
    open_composites: usize,
    definitions: Vec<Definition>,
    used_composites: HashSet<String>,
    envelopes: HashSet<String>,
    members_in_use: usize,
}

impl<'x> Types<'x> {
    /// Checks every type, whether or not a message uses it.
    pub fn collect(root: &'x Element, version: u32, order: Order) -> Result<Self, Error> {
        let mut names = Unique::new("type name");
        let mut declared = Vec::new();
        for section in root.children.iter().filter(|child| child.tag == "types") {
            section.expect_only(&[], &["type", "enum", "set", "composite"])?;
            for element in section.known_children() {
                names.claim(element.name()?, element)?;
                if element.number::<usize>("offset")?.is_some_and(|offset| offset > 0) {
                    return Err(element.error("an offset belongs on the field or member that uses the type"));
                }
                declared.push((element.name()?, element));
            }
        }
        let mut types = Self {
            version,
            order,
            declared: declared.iter().copied().collect(),
            resolved: HashMap::new(),
            resolving: Vec::new(),
            open_composites: 0,
            definitions: Vec::new(),
            used_composites: HashSet::new(),
            envelopes: HashSet::new(),
            members_in_use: 0,
        };
        for (name, element) in declared {
            types.named(name, element)?;
        }
        Ok(types)
    }

    /// Gives two lists: all enums and sets with the composites that fields use, and the composites that no
    /// field uses. Composites that only serve as headers or length prefixes are left out.
    pub fn into_definitions(self, header: Option<&Header>) -> (Vec<Definition>, Vec<Definition>) {
        let is_used = |it: &Definition| {
            !matches!(it, Definition::Composite(_)) || self.used_composites.contains(it.path())
        };
        let (used, mut free): (Vec<_>, Vec<_>) = self.definitions.iter().cloned().partition(is_used);
        let stands_alone = |it: &&Definition| matches!(it, Definition::Composite(it) if !it.has_var_data && !self.envelopes.contains(&it.path));
        let mut needed = HashSet::new();
        free.iter().filter(stands_alone).for_each(|definition| definition.reach(&mut needed));
        header.iter().flat_map(|header| &header.further).for_each(|further| further.reach(&mut needed));
        free.retain(|definition| needed.contains(definition.path()));
        (used, free)
    }

    pub fn mark_envelope(&mut self, composite: &Composite) {
        self.envelopes.insert(composite.path.clone());
    }

    pub fn mark_used(&mut self, field: &Field, user: &Element) -> Result<(), Error> {
        if let Type::Primitive { length: 0, .. } = field.ty {
            return Err(user.error(format!("`{}` has length 0, which only <data> can use", field.name)));
        }
        if let Some(composite) = field.composite()
            && self.used_composites.insert(composite.path.clone())
        {
            composite.members.iter().try_for_each(|member| self.mark_used(member, user))?;
        }
        Ok(())
    }

    pub fn count_members(&mut self, field: &Field, user: &Element) -> Result<(), Error> {
        self.members_in_use += field.composite().map_or(0, |composite| composite.total_members);
        if self.members_in_use > MAX_MEMBERS_IN_USE {
            return Err(user.error(format!(
                "the composites of all fields may have at most {MAX_MEMBERS_IN_USE} members"
            )));
        }
        Ok(())
    }

    pub fn is_declared(&self, name: &str) -> bool {
        self.declared.contains_key(name)
    }

    pub fn named(&mut self, name: &str, user: &Element) -> Result<Field, Error> {
        if let Some(field) = self.resolved.get(name) {
            return Ok(field.clone());
        }
        let Some((&name, &element)) = self.declared.get_key_value(name) else {
            let primitive = Primitive::named(name)
                .ok_or_else(|| user.error(format!("the type `{name}` is not defined")))?;
            return Ok(built_in(primitive));
        };
        if self.resolving.contains(&name) {
            return Err(user.error(format!("the type `{name}` contains itself")));
        }
        if self.resolving.len() > MAX_DEPTH {
            return Err(too_deep(user));
        }
        self.resolving.push(name);
        let field = self.define(element, name.into())?;
        self.resolving.pop();
        self.resolved.insert(name, field.clone());
        Ok(field)
    }

    /// The type that a `<field>` or a `<ref>` names, as that element refines it.
    pub fn referenced(&mut self, element: &Element) -> Result<Field, Error> {
        let mut field = self.named(element.required("type")?, element)?;
        self.refine(&mut field, element)?;
        Ok(field)
    }

    fn define(&mut self, element: &'x Element, path: String) -> Result<Field, Error> {
        let allow =
            |attributes: &[&str], children| element.expect_only(&[&COMMON, attributes].concat(), children);
        let mut field = match element.tag.as_str() {
            "ref" => return allow(&["type"], &[]).and_then(|()| self.referenced(element)),
            "type" => {
                let limits = ["minValue", "maxValue", "nullValue"];
                let shape = ["primitiveType", "length", "characterEncoding", "presence", "valueRef"];
                allow(&[&limits[..], &shape].concat(), &["#text"])?;
                primitive(element)?
            }
            "enum" => {
                allow(&["encodingType", "presence", "nullValue"], &["validValue"])?;
                let (primitive, encoding) = self.encoding_type(element)?;
                let choices = choices::enumeration(element, path, primitive, &encoding, self.version)?;
                let null = literal::attribute("nullValue", primitive, element)?.or(encoding.null);
                let nul_is_null =
                    is_null_zero(primitive, element) || (encoding.nul_is_null && null == encoding.null);
                // If the digit `0` is one of the enum's values, `nullValue="0"` can only mean NUL.
                let is_value = choices.choices.iter().any(|choice| Some(Number::Int(choice.value)) == null);
                let (null, nul_is_null) =
                    if nul_is_null && is_value { (Some(Number::Int(0)), false) } else { (null, nul_is_null) };
                let field = self.add(Definition::Enum(Arc::new(choices)), null);
                Field { presence: encoding.presence, nul_is_null, ..field }
            }
            "set" => {
                allow(&["encodingType"], &["choice"])?;
                let choices = choices::set(element, path, self.encoding_type(element)?.0, self.version)?;
                self.add(Definition::Set(Arc::new(choices)), None)
            }
            _ => {
                allow(&[], &["type", "enum", "set", "composite", "ref"])?;
                let composite = self.composite(element, path)?;
                self.add(Definition::Composite(Arc::new(composite)), None)
            }
        };
        self.refine(&mut field, element)?;
        Ok(field)
    }

    fn add(&mut self, definition: Definition, null: Option<Number>) -> Field {
        self.definitions.push(definition.clone());
        plain(Type::Defined(definition), null)
    }

    fn encoding_type(&mut self, element: &Element) -> Result<(Primitive, Field), Error> {
        let name = element.required("encodingType")?;
        // An enum, a set or a composite may be called `char`, and cannot be what is meant here.
        let is_alias = self.declared.get(name).is_some_and(|declared| declared.tag == "type");
        let field = match Primitive::named(name) {
            Some(primitive) if !is_alias => built_in(primitive),
            _ => self.named(name, element)?,
        };
        match field.ty {
            Type::Primitive { primitive, length: 1, .. } if field.size() > 0 => Ok((primitive, field)),
            _ => Err(element.error(format!("the encodingType `{name}` is not a single primitive value"))),
        }
    }

    fn composite(&mut self, element: &'x Element, path: String) -> Result<Composite, Error> {
        if self.open_composites >= MAX_DEPTH {
            return Err(too_deep(element));
        }
        self.open_composites += 1;
        let mut names = Unique::new("name");
        let mut composite = Composite {
            docs: docs(element, self.version)?,
            since: since(element, self.version)?,
            path,
            members: Vec::new(),
            size: 0,
            depth: 1,
            total_members: element.children.len(),
            newest_member: 0,
            has_var_data: false,
        };
        for child in &element.children {
            names.claim(child.name()?, child)?;
            let mut member = self.define(child, format!("{}.{}", composite.path, child.name()?))?;
            place(&mut member, child, &mut composite.size)?;
            note_growth(&mut member, composite.since);
            composite.has_var_data |= member.has_var_data();
            composite.newest_member = composite.newest_member.max(member.since);
            if let Some(inner) = member.composite() {
                composite.depth = composite.depth.max(inner.depth + 1);
                composite.newest_member = composite.newest_member.max(inner.newest_member);
                composite.total_members += inner.total_members;
            }
            if composite.total_members > MAX_MEMBERS {
                return Err(
                    element.error(format!("a composite may have at most {MAX_MEMBERS} members in all"))
                );
            }
            composite.members.push(member);
        }
        self.open_composites -= 1;
        if composite.depth > MAX_DEPTH { Err(too_deep(element)) } else { Ok(composite) }
    }

    /// Applies the name, docs, version and presence that `element` gives.
    fn refine(&mut self, field: &mut Field, element: &Element) -> Result<(), Error> {
        let own = docs(element, self.version)?;
        field.name = element.name()?.into();
        field.docs = Docs {
            description: own.description.or(field.docs.description.take()),
            time_unit: own.time_unit.or(field.docs.time_unit.take()),
            epoch: own.epoch.or(field.docs.epoch.take()),
            deprecated: own.deprecated.or(field.docs.deprecated),
            ..own
        };
        field.since = field.since.max(since(element, self.version)?);
        if let (Type::Defined(Definition::Enum(_)), Some(name), None) =
            (&field.ty, &field.docs.hints.default, field.default_choice())
        {
            return Err(element.error(format!("the default `{name}` names no value of the enum")));
        }

        let has_value = element.attribute("valueRef").is_some() || !element.text().trim().is_empty();
        let is_constant = matches!(field.presence, Presence::Constant(_));
        match element.attribute("presence") {
            Some("constant") if is_constant && !has_value => {}
            Some("constant") => {
                let constant = self.constant(&field.ty, element)?;
                if let Constant::Number(value) = constant {
                    literal::within(value, field, element)?;
                }
                field.presence = Presence::Constant(constant);
            }
            Some("optional") if has_value && !is_constant && element.attribute("valueRef").is_none() => {
                element.warn(format_args!(
                    "the text `{}` is ignored, since this is no constant",
                    element.text()
                ));
                field.presence = Presence::Optional;
            }
            _ if has_value => return Err(element.error("only presence=\"constant\" can have a value")),
            Some("optional") if !is_constant => field.presence = Presence::Optional,
            Some("required") if !is_constant => field.presence = Presence::Required,
            None | Some("required" | "optional") => {}
            Some(other) => {
                return Err(
                    element.error(format!("presence=\"{other}\" is not required, optional or constant"))
                );
            }
        }
        Ok(())
    }
}

fn too_deep(element: &Element) -> Error {
    element.error(format!("types may nest at most {MAX_DEPTH} deep"))
}

fn built_in(primitive: Primitive) -> Field {
    plain(Type::Primitive { primitive, length: 1, charset: None }, Some(primitive.default_null()))
}

fn plain(ty: Type, null: Option<Number>) -> Field {
    let (docs, presence) = (Docs::default(), Presence::Required);
    let (name, nul_is_null, has_grown) = (String::new(), false, false);
    Field {
        name,
        docs,
        id: None,
        since: 0,
        offset: 0,
        ty,
        presence,
        null,
        nul_is_null,
        has_grown,
        flag: None,
        min: None,
        max: None,
    }
}

fn primitive(element: &Element) -> Result<Field, Error> {
    let name = element.required("primitiveType")?;
    let primitive =
        Primitive::named(name).ok_or_else(|| element.error(format!("`{name}` is not a primitive type")))?;
    let length = element.number("length")?.unwrap_or(1);
    let charset = element.attribute("characterEncoding").map(Charset::named);
    let null = literal::attribute("nullValue", primitive, element)?.unwrap_or(primitive.default_null());
    let min = literal::attribute("minValue", primitive, element)?;
    let max = literal::attribute("maxValue", primitive, element)?;
    if min.zip(max).is_some_and(|(min, max)| min > max) {
        return Err(element.error("minValue is above maxValue"));
    }
    let nul_is_null = is_null_zero(primitive, element);
    Ok(Field { min, max, nul_is_null, ..plain(Type::Primitive { primitive, length, charset }, Some(null)) })
}

/// Whether `element` is a char with `nullValue="0"`. That is ambiguous and gets a warning: the reference tool
/// takes it for the digit, and CME sends NUL.
fn is_null_zero(primitive: Primitive, element: &Element) -> bool {
    let is_zero = primitive == Primitive::Char && element.attribute("nullValue") == Some("0");
    if is_zero {
        element.warn("nullValue=\"0\" may mean the digit or NUL: both are read as null, and the digit is written unless `Config::null_char` or `--nul-char` chooses NUL");
    }
    is_zero
}

/// Sets `has_grown`. `parent_since` is the first version of the message, group or composite that holds
/// `field`.
pub fn note_growth(field: &mut Field, parent_since: u32) {
    field.has_grown = field.composite().is_some_and(|it| it.newest_member > field.since.max(parent_since));
}

/// Puts `field` at its explicit offset or else at `end`, and moves `end` past it.
pub fn place(field: &mut Field, element: &Element, end: &mut usize) -> Result<(), Error> {
    // To the reference tool, a field's `offset="0"` says nothing.
    field.offset = element.number("offset")?.filter(|&it| it > 0 || field.id.is_none()).unwrap_or(*end);
    if field.is_constant() {
        field.offset = field.offset.max(*end);
    }
    if field.offset < *end {
        return Err(element
            .error(format!("offset {} overlaps the previous field, which ends at {end}", field.offset)));
    }
    if field.end() > MAX_BLOCK_LEN {
        return Err(element.error(format!("a block or composite may have at most {MAX_BLOCK_LEN} bytes")));
    }
    *end = field.end();
    Ok(())
}
