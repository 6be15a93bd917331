//! `Serialize` and `Deserialize` for owned types and composites, in either style.

use super::Emitter;
use super::names::key;
use super::plan::{Content, Level, Part};
use super::values::{Getters, encoded, foreign, option_if, some_if};
use crate::model::{Charset, Composite, Constant, Field, Hints, Presence, Primitive, Type};

/// One key of an object.
struct Key<'s> {
    label: &'s str,
    hints: &'s Hints,
    since: u32,
    /// The expression that is written.
    written: String,
    /// An expression that says whether the plain style leaves it out.
    is_absent: Option<String>,
    /// The type that is read, and the statement that stores a `value` of it.
    ty: String,
    store: String,
}

/// The type to read for a `ty` that may be text in `charset`, and the expression that turns that `value`
/// into `ty`.
fn recoded(label: &str, ty: String, charset: Option<&Charset>, is_option: bool) -> (String, String) {
    let Some(charset) = foreign(charset) else { return (option_if(is_option, ty), "value".into()) };
    let recode = format!("<{ty} as wire::Recode>::from_text::<__R::Error>({label:?}, &value, {charset})");
    let value = if is_option { format!("value.map(|value| {recode}).transpose()?") } else { recode + "?" };
    (option_if(is_option, "wire::String".into()), value)
}

impl<'s> Emitter<'s> {
    pub(super) fn owned_json(&mut self, level: &Level<'_>) {
        if let (true, false, [(name, field)], []) =
            (self.config.is_plain(), level.is_root(), &level.fields[..], &level.parts[..])
            && is_required_number(field)
            && !level.is_versioned()
            && !field.docs.hints.is_skipped
        {
            return self.code.put(format!(
                "wire::serialize!(impl Owned, |this, serializer| wire::Json::json(&this.{name}, serializer));
                wire::deserialize!(plain Owned, |deserializer| wire::FromJson::from_json(deserializer).map(|value| Self {{ {name}: value }}));
                "
            ));
        }
        let getters = Getters::of(level);
        let fields =
            level.fields.iter().filter(|(_, field)| !field.docs.hints.is_skipped).map(|(name, field)| {
                let store = |value| match (&level.null_enums, self.any_unset(level, "this", name, field)) {
                    (Some(allows), Some(is_null)) => {
                        format!("{{ this.{name} = {value}; this.{allows} |= {is_null}; }}")
                    }
                    _ => format!("this.{name} = {value}"),
                };
                self.field_key(name, field, getters, format!("this.{name}"), store)
            });
        let (data, groups): (Vec<_>, Vec<_>) =
            level.kept_parts().partition(|part| matches!(part.content, Content::Data(_)));
        let [data, groups] =
            [data, groups].map(|parts| parts.into_iter().map(|part| self.part_key(part, level)));
        // People look for the names first.
        let mut keys: Vec<_> = match self.config.is_plain() {
            true => data.chain(fields).chain(groups).collect(),
            false => fields.chain(groups).chain(data).collect(),
        };
        let mut blank = String::new();
        for part in
            level.kept_parts().filter(|part| matches!(part.content, Content::Data(data) if data.is_str()))
        {
            if let Some(text) = part.docs.hints.default.as_ref().filter(|_| self.config.is_plain()) {
                blank += &format!(
                    "{}: {}, ",
                    part.method,
                    some_if(level.may_lack(part), format!("{text:?}.into()"))
                );
            }
        }
        if self.config.is_plain() {
            keys.iter_mut().for_each(make_lenient);
        }
        let kind = (self.config.is_plain() && level.is_root()).then(|| key(&level.module));
        self.write_keys("Owned", level.name, kind, &keys);
        let blank = match blank.is_empty() {
            true => "Self::default()".into(),
            false => format!("Self {{ {blank}..Self::default() }}"),
        };
        self.read_keys("Owned", level.name, &blank, kind, &keys);
    }

    pub(super) fn composite_json(&mut self, name: &str, composite: &Composite, members: &[(String, &Field)]) {
        let older = Getters { since: Some(composite.since), ..Getters::IN_TYPES };
        let keys = Vec::from_iter(members.iter().map(|(name, member)| {
            let store = |value: String| self.assignment("&mut this.0", member, &value, older);
            let mut key = self.field_key(name, member, older, String::new(), store);
            let value = format!("this.{name}()");
            key.written = encoded(value, member.charset(), Getters::IN_TYPES.is_option(member));
            key.is_absent = None;
            // The type of a newer member has no `Option`, so a compact format is written without one.
            if older.may_lack(member) && !member.is_nullable() && !member.is_constant() {
                key.ty = key.ty.replacen("Option", "wire::Given", 1);
                key.store = format!("{{ let value = value.0; {} }}", key.store);
            }
            key
        }));
        if self.config.is_plain() {
            self.write_keys(name, &composite.path, None, &keys);
        }
        self.read_keys(name, &composite.path, "Self::__blank()", None, &keys);
    }

    fn label<'k>(&self, in_schema: &'k str, in_rust: &'k str) -> &'k str {
        if self.config.is_plain() { key(in_rust) } else { in_schema }
    }

    fn field_key<'k>(
        &self,
        name: &'k str,
        field: &'k Field,
        getters: Getters,
        place: String,
        store: impl Fn(String) -> String,
    ) -> Key<'k> {
        let (label, ty, is_option) =
            (self.label(&field.name, name), self.value_type(field, getters), getters.is_option(field));
        let (hints, since) = (&*field.docs.hints, field.since);
        if let Some(written) = self.constant(field, getters) {
            let is_text = matches!(field.presence, Presence::Constant(Constant::Text(_)));
            let ty = format!("wire::Given<{}>", if is_text { "wire::String" } else { &ty });
            let store = format!("value.expect::<_, __R::Error>({label:?}, {written})?");
            return Key { label, hints, since, written, is_absent: None, ty, store };
        }
        let is_absent = is_option.then(|| format!("{place}.is_none()"));
        let (ty, value) = recoded(label, ty, field.charset(), is_option);
        let written = encoded(place, field.charset(), is_option);
        Key { label, hints, since, written, is_absent, ty, store: store(value) }
    }

    fn part_key<'k>(&self, part: &'k Part<'_>, level: &Level<'_>) -> Key<'k> {
        let (name, is_option, label) =
            (&part.method, level.may_lack(part), self.label(part.name, &part.method));
        let (charset, is_group) = match part.content {
            Content::Data(data) => (data.charset.as_ref(), false),
            Content::Group(_) => (None, true),
        };
        let borrow = foreign(charset).map_or("", |_| if is_option { ".as_deref()" } else { ".as_slice()" });
        let (ty, value) = recoded(label, part.owned_type(), charset, is_option);
        Key {
            label,
            hints: &part.docs.hints,
            since: part.since,
            written: encoded(format!("this.{name}{borrow}"), charset, is_option),
            is_absent: (is_group || is_option).then(|| format!("wire::Absent::is_absent(&this.{name})")),
            ty,
            store: format!("this.{name} = {value}"),
        }
    }

    fn write_keys(&mut self, ty: &str, name: &str, kind: Option<&str>, keys: &[Key<'_>]) {
        let this = if keys.iter().any(|key| key.written.contains("this.")) { "this" } else { "_" };
        let kind = kind.map(|kind| format!("kind ({kind:?}, {}), ", self.schema.version)).unwrap_or_default();
        self.code.put(format!("wire::serialize!(struct {ty}, {name:?}, {kind}|{this}| {{"));
        for Key { label, written, is_absent, .. } in keys {
            let unless =
                is_absent.as_ref().filter(|_| self.config.is_plain()).map(|it| format!("; unless {it}"));
            self.code.put(format!("{label:?} => {written}{},", unless.unwrap_or_default()));
        }
        self.code.put("});\n");
    }

    fn read_keys(&mut self, ty: &str, name: &str, blank: &str, kind: Option<&str>, keys: &[Key<'_>]) {
        let kind = kind.map(|kind| format!("kind {kind:?}, ")).unwrap_or_default();
        self.code.put(format!("wire::deserialize!(struct {ty}, {name:?}, {blank}, {kind}|this, value| {{"));
        for Key { label, since, ty, store, .. } in keys {
            self.code.put(format!("{label:?}, {since}, {ty} => {store},"));
        }
        let style = if self.config.is_plain() { "plain" } else { "impl" };
        self.code.put(format!(
            "}});\nwire::deserialize!({style} {ty}, |deserializer| wire::read_keys(deserializer));\n"
        ));
    }
}

/// Lets input give `null` for the key or leave it out, unless it is required.
fn make_lenient(key: &mut Key<'_>) {
    let Key { label, written, ty, store, .. } = key;
    *written = format!("Some(&{written})");
    *ty = format!("Option<{ty}>");
    *store = match key.hints.is_required {
        true => format!("{{ let value = wire::required::<_, __R::Error>({label:?}, value)?; {store}; }}"),
        false => format!("if let Some(value) = value {{ {store}; }}"),
    };
}

fn is_required_number(field: &Field) -> bool {
    matches!(field.ty, Type::Primitive { primitive, length: 1, .. } if primitive != Primitive::Char)
        && matches!(field.presence, Presence::Required)
}
