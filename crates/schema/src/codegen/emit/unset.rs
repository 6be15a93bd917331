//! The check that an owned type's required enums were set. Its fields are plain, so the check looks for the null
//! that `Default` gives them. A null that was read is no omission, and a flag of the owned type records that.

use super::Emitter;
use super::plan::Level;
use super::values::Getters;
use crate::model::{Field, Order};

impl Emitter<'_> {
    /// For each required enum in the field `name` of `owner`: its element, and the condition that it is unset.
    fn unset_enums(
        &self,
        level: &Level<'_>,
        owner: &str,
        name: &str,
        field: &Field,
    ) -> Vec<(String, String)> {
        let mut found = Vec::new();
        if !Getters::of(level).may_lack(field) {
            let element = format!("{}.{}", level.body.element, field.name);
            let value = format!("{owner}.{name}.0");
            match (field.composite(), field.unset_value()) {
                (Some(composite), _) => {
                    self.unset_members(&composite.members, &element, &value, 0, &mut found)
                }
                (None, Some(unset)) => found.push((element, format!("{value} == {unset}"))),
                (None, None) => {}
            }
        }
        found
    }

    fn unset_members(
        &self,
        members: &[Field],
        parent: &str,
        bytes: &str,
        start: usize,
        found: &mut Vec<(String, String)>,
    ) {
        for member in members {
            let element = format!("{parent}.{}", member.name);
            let offset = start + member.offset;
            if let Some(composite) = member.composite() {
                self.unset_members(&composite.members, &element, bytes, offset, found);
            } else if let Some(unset) = member.unset_value() {
                let mut null = Vec::from_iter(unset.to_le_bytes().into_iter().take(member.size()));
                if self.schema.order == Order::Big {
                    null.reverse();
                }
                found.push((
                    element,
                    format!("{bytes}.get({offset}..{}) == Some(&{null:?})", offset + null.len()),
                ));
            }
        }
    }

    /// The condition that the field holds an unset enum, if it can.
    pub(super) fn any_unset(
        &self,
        level: &Level<'_>,
        owner: &str,
        name: &str,
        field: &Field,
    ) -> Option<String> {
        let conditions =
            self.unset_enums(level, owner, name, field).into_iter().map(|(_, condition)| condition);
        conditions.reduce(|all, condition| format!("{all} || {condition}"))
    }

    pub(super) fn unset_enum_method(&mut self, level: &Level<'_>) {
        self.code.put("#[inline]\nfn unset_enum(&self) -> Option<&'static &'static str> {");
        for (name, field) in level.stored_fields() {
            for (element, condition) in self.unset_enums(level, "self", name, field) {
                self.code.put(format!("if {condition} {{\nreturn Some(&{element:?});\n}}"));
            }
        }
        self.code.put("None\n}\n");
    }
}
