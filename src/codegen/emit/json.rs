//! `Serialize` for owned types, and `Deserialize` for them and for composites.

use super::Emitter;
use super::plan::{Content, Level};
use super::values::{Getters, encoded, foreign, option_if};
use crate::sbe::model::{Charset, Composite, Constant, Field, Presence};

/// One key of an object.
struct Key<'s> {
    label: &'s str,
    name: &'s str,
    /// The type that serde reads.
    ty: String,
    /// The expression for its value, or for a constant the statement that checks it.
    value: String,
}

impl<'s> Key<'s> {
    /// `is_given` is for a value that is always written and may be `null` on input.
    fn new(
        label: &'s str,
        name: &'s str,
        ty: String,
        charset: Option<&Charset>,
        is_option: bool,
        is_given: bool,
    ) -> Self {
        let raw = format!("keys.{name}.0{}", if is_given { ".0" } else { "" });
        let recode = |text: &str, charset: &str| {
            format!("wire::Recode::from_text::<__D::Error>({label:?}, &{text}, {charset})")
        };
        let (ty, value) = match foreign(charset) {
            Some(charset) if is_option || is_given => (
                "wire::String".into(),
                format!("{raw}.map(|text| {}).transpose()?", recode("text", &charset)),
            ),
            Some(charset) => ("wire::String".into(), format!("{}?", recode(&raw, &charset))),
            None => (ty, raw),
        };
        let ty = if is_given { format!("wire::Given<{ty}>") } else { option_if(is_option, ty) };
        Self { label, name, ty, value }
    }
}

impl Emitter<'_> {
    pub(super) fn owned_json(&mut self, level: &Level<'_>) {
        let getters = Getters::of(level);
        let (mut members, mut keys, mut values) = (Vec::new(), Vec::new(), String::new());
        for (name, field) in &level.fields {
            let stored = || encoded(format!("this.{name}"), field.charset(), getters.is_option(field));
            members.push((field.name.as_str(), self.constant(field, getters).unwrap_or_else(stored)));
            keys.push(self.key(name, field, getters, false));
        }
        for part in &level.parts {
            let (name, is_option) = (&part.method, level.may_lack(part));
            let charset = match part.content {
                Content::Data(data) => data.charset.as_ref(),
                Content::Group(_) => None,
            };
            let borrow =
                foreign(charset).map_or("", |_| if is_option { ".as_deref()" } else { ".as_slice()" });
            members.push((part.name, encoded(format!("this.{name}{borrow}"), charset, is_option)));
            let ty = level.owned_type(part);
            keys.push(match foreign(charset) {
                Some(_) => Key::new(part.name, name, ty, charset, is_option, false),
                None => Key::new(part.name, name, ty, None, false, false),
            });
        }
        self.members(&format!("serialize!(struct Owned, {:?}", level.name), &members);

        values.extend(level.header.iter().map(|name| format!("{name}: wire::further::<Block>(&[]),\n")));
        let mut checks = String::new();
        for (index, key) in keys.iter().enumerate() {
            match level.fields.get(index).is_some_and(|(_, field)| field.is_constant()) {
                true => checks += &key.value,
                false => values += &format!("{}: {},\n", key.name, key.value),
            }
        }
        self.deserialize("Owned", level.name, &keys, &format!("{checks}Self {{\n{values}}}"));
    }

    pub(super) fn composite_from_json(
        &mut self,
        name: &str,
        composite: &Composite,
        members: &[(String, &Field)],
    ) {
        let older = Getters { since: Some(composite.since), ..Getters::IN_TYPES };
        let is_given = |member| older.may_lack(member) && member.optional_null().is_none();
        let keys: Vec<_> = members
            .iter()
            .map(|(name, member)| self.key(name, member, Getters::IN_TYPES, is_given(member)))
            .collect();
        let pairs = || keys.iter().zip(members).map(|(key, (_, member))| (*member, &key.value));
        let checks: String =
            pairs().filter(|(member, _)| member.is_constant()).map(|(_, check)| check.as_str()).collect();
        let typed = |member: &Field, value: &str| match (foreign(member.charset()), older.is_option(member)) {
            // The type has to be named, since the result of the text conversion cannot be inferred.
            (Some(_), false) => {
                format!("::core::convert::identity::<{}>({value})", self.value_type(member, older))
            }
            _ => self.stored(value, member, older),
        };
        let built = self.built("Self", pairs().map(|(member, value)| (member, typed(member, value))));
        self.deserialize(name, &composite.path, &keys, &format!("{checks}{built}"));
    }

    fn key<'k>(&self, name: &'k str, field: &'k Field, getters: Getters, is_given: bool) -> Key<'k> {
        let (label, ty) = (field.name.as_str(), self.value_type(field, getters));
        let Some(constant) = self.constant(field, getters) else {
            return Key::new(label, name, ty, field.charset(), getters.is_option(field), is_given);
        };
        let ty = if matches!(field.presence, Presence::Constant(Constant::Text(_))) {
            "wire::String"
        } else {
            &ty
        };
        let value = format!("keys.{name}.0.expect::<_, __D::Error>({label:?}, {constant})?;\n");
        Key { label, name, ty: format!("wire::Given<{ty}>"), value }
    }

    fn deserialize(&mut self, ty: &str, name: &str, keys: &[Key<'_>], body: &str) {
        let binding = if keys.is_empty() { "_" } else { "keys" };
        self.code.put(format!("wire::deserialize!(struct {ty}, {name:?}, |{binding}| {{"));
        for Key { label, name, ty, .. } in keys {
            self.code.put(format!("{label:?} => {name}: {ty},"));
        }
        self.code.put(format!("}} {{\n{body}\n}});\n"));
    }
}
