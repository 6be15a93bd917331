//! Changes to the fields of a block, and to their types.

use super::{At, Breaks, Change, ChangeKind, Checker, Pairs, Since};
use crate::model::{
    Charset, Choice, Choices, Constant, Definition, Field, Number, Presence, Primitive, Type, charset_key,
};

/// Equal for two types whose bytes mean the same, apart from their choices and members.
fn shape(field: &Field) -> String {
    match &field.ty {
        Type::Primitive { primitive, length: 1, .. } => primitive.to_string(),
        Type::Primitive { primitive, length, .. } => format!("{primitive}[{length}]"),
        Type::Defined(Definition::Enum(it)) => format!("an enum of {}", it.primitive),
        Type::Defined(Definition::Set(it)) => format!("a set of {}", it.primitive),
        Type::Defined(Definition::Composite(_)) => "a composite".into(),
    }
}

fn presence(field: &Field) -> String {
    match (&field.presence, field.optional_null(), field.flag) {
        (Presence::Constant(Constant::Number(value)), ..) => format!("the constant {value}"),
        (Presence::Constant(Constant::Text(text)), ..) => format!("the constant {text:?}"),
        (_, Some(null), _) => format!("optional with the null {null}"),
        (_, _, Some(flag)) => format!("present by the mask {:#04x} of byte {}", flag.mask, flag.offset),
        _ => "required".into(),
    }
}

/// A constant takes no bytes, but within a composite it says what the others mean, as a decimal's exponent does.
fn of_constant(field: &Field) -> Breaks {
    if field.id.is_none() && field.is_constant() { Breaks::Both } else { Breaks::Neither }
}

impl<'s> Checker<'s> {
    pub(super) fn fields(&mut self, parent: &str, old: &'s [Field], new: &'s [Field], since: Since) {
        // The members of a composite have no ids. A constant shares its offset with the next member.
        let number =
            |it: &Field| it.id.map_or(2 * it.offset as i128 + i128::from(it.is_constant()), i128::from);
        let pairs = Pairs::of(old, new, |it| &it.name, number);
        let at = |field: &'s Field| At { parent, name: &field.name, docs: &field.docs };
        for old in pairs.removed() {
            let breaks = if old.size() == 0 { of_constant(old) } else { Breaks::Old };
            self.note(at(old), ChangeKind::Removed, breaks, "is removed");
        }
        for (old, new) in pairs.iter() {
            match old {
                Some(old) => self.field(at(new), old, new, since),
                None if new.size() == 0 => {
                    self.note(at(new), ChangeKind::Added, of_constant(new), "is added")
                }
                None if self.is_marked_as_new(at(new), since.1.max(new.since)) => {
                    self.note(at(new), ChangeKind::Added, Breaks::Neither, "is added");
                }
                None => {}
            }
        }
    }

    fn field(&mut self, at: At<'_>, old: &'s Field, new: &'s Field, parent: Since) {
        self.identity(at, &old.name, (old.id, new.id), Breaks::Neither);
        if old.offset != new.offset && old.size() > 0 && new.size() > 0 {
            let text = format_args!("has moved from offset {} to {}", old.offset, new.offset);
            self.note(at, ChangeKind::Moved, Breaks::Both, text);
        }
        let since = parent.or_later(old.since, new.since);
        if since != parent {
            self.versions(at, since);
        }
        if shape(old) != shape(new) {
            let text = format_args!("is {}, and was {}", shape(new), shape(old));
            return self.note(at, ChangeKind::Retyped, Breaks::Both, text);
        }
        if presence(old) != presence(new) {
            let is_required = |it: &Field| !it.is_constant() && !it.is_nullable();
            let (kind, breaks) = match (old, new) {
                _ if old.is_constant() && new.is_constant() => (ChangeKind::Value, Breaks::Both),
                (it, other) | (other, it) if is_required(it) && other.optional_null() == it.null => {
                    (ChangeKind::Retyped, if is_required(old) { Breaks::Old } else { Breaks::New })
                }
                _ => (ChangeKind::Retyped, Breaks::Both),
            };
            self.note(at, kind, breaks, format_args!("is {}, and was {}", presence(new), presence(old)));
        }
        let time = |it: &'s Field| {
            [it.docs.time_unit.as_deref().unwrap_or("nanosecond"), it.docs.epoch.as_deref().unwrap_or("unix")]
        };
        if time(old) != time(new) {
            let [old, new] = [old, new].map(|it| time(it).join("s since "));
            self.note(at, ChangeKind::Retyped, Breaks::Both, format_args!("counts {new}, and counted {old}"));
        }
        if let (Type::Defined(Definition::Enum(before)), Type::Defined(Definition::Enum(now))) =
            (&old.ty, &new.ty)
        {
            let is_null = |it: &&Choice| old.optional_null() == Some(Number::Int(it.value));
            if let Some(choice) =
                now.choices.iter().find(is_null).filter(|_| !before.choices.iter().any(|it| is_null(&it)))
            {
                let text = format_args!("takes the new value `{}` for its null", choice.name);
                self.note(at, ChangeKind::Value, Breaks::Both, text);
            }
        }
        match (&old.ty, &new.ty) {
            (Type::Defined(old), Type::Defined(new)) => self.definitions(at, old, new, since),
            (Type::Primitive { primitive: Primitive::Char, .. }, _) => {
                let charset = |it: &'s Field| it.charset().or(Some(&Charset::Ascii));
                self.charsets(at, charset(old), charset(new));
            }
            _ => {}
        }
    }

    pub(super) fn charsets(&mut self, at: At<'_>, old: Option<&Charset>, new: Option<&Charset>) {
        let name = |it: Option<&Charset>| it.map_or("bytes".into(), Charset::to_string);
        let breaks = match (old, new) {
            _ if charset_key(&name(old)) == charset_key(&name(new)) => return,
            (Some(Charset::Ascii), Some(Charset::Utf8 | Charset::Latin1)) => Breaks::Old,
            (Some(Charset::Utf8 | Charset::Latin1), Some(Charset::Ascii)) => Breaks::New,
            _ => Breaks::Both,
        };
        self.note(
            at,
            ChangeKind::Retyped,
            breaks,
            format_args!("holds {}, and held {}", name(new), name(old)),
        );
    }

    fn definitions(&mut self, field: At<'_>, old: &'s Definition, new: &'s Definition, since: Since) {
        // A change of the field's own version has been told.
        let since = if matches!(new, Definition::Composite(_)) { since.0.max(since.1) } else { 0 };
        let key = (old.path(), new.path(), Since(since, since));
        if !self.seen_types.contains_key(&key) {
            let told = self.changes.len();
            match (old, new) {
                (Definition::Composite(old), Definition::Composite(new)) => {
                    self.fields(key.1, &old.members, &new.members, key.2)
                }
                (
                    Definition::Enum(old) | Definition::Set(old),
                    Definition::Enum(new) | Definition::Set(new),
                ) => self.choices(old, new),
                _ => {}
            }
            // Where the old type is still there, the new one's other names are other meanings.
            if key.0 != key.1 && self.new.types.iter().any(|it| it.path() == key.0) {
                let renames = self.changes.iter_mut().skip(told).filter(|it| it.kind == ChangeKind::Renamed);
                renames.for_each(|it| it.breaks = Breaks::Both);
            }
            // The difference between two types is the fault of the field that has swapped them.
            let breaking =
                self.changes.extract_if(told.., |it| key.0 != key.1 && it.breaks != Breaks::Neither);
            let joined = breaking.reduce(|a, b| Change {
                breaks: if a.breaks == b.breaks { a.breaks } else { Breaks::Both },
                ..a
            });
            self.seen_types.insert(key, joined);
        }
        if let Some(Some(it)) = self.seen_types.get(&key).cloned() {
            let text = format_args!("is a `{}`, and was a `{}`: `{}` {}", key.1, key.0, it.element, it.text);
            self.note(field, ChangeKind::Retyped, it.breaks, text);
        }
    }

    /// Readers keep a value that they have no name for, so a new one is safe.
    fn choices(&mut self, old: &'s Choices, new: &'s Choices) {
        let pairs = Pairs::of(&old.choices, &new.choices, |it| &it.name, |it| it.value);
        let at = |choice: &'s Choice| At { parent: &new.path, name: &choice.name, docs: &choice.docs };
        for old in pairs.removed() {
            self.note(at(old), ChangeKind::Removed, Breaks::New, "is removed");
        }
        for (old, new) in pairs.iter() {
            match old {
                None => self.note(at(new), ChangeKind::Added, Breaks::Neither, "is added"),
                Some(old) if old.value != new.value => {
                    let text = format_args!("has the value {}, and had {}", new.value, old.value);
                    self.note(at(new), ChangeKind::Value, Breaks::Both, text);
                }
                Some(old) if self.is_reuse(at(new), at(old), ChangeKind::Value) => {}
                Some(old) => self.identity(at(new), &old.name, (None, None), Breaks::Neither),
            }
        }
    }
}
