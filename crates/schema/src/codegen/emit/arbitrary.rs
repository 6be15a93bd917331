//! `Arbitrary` for blocks, composites and owned types, within the schema's limits.

use super::Emitter;
use super::module::portable;
use super::plan::{Content, Level, Part};
use super::values::{Getters, foreign, scalar, some_if};
use crate::model::{Charset, Field, Number, Primitive, Type, Uint};

impl Emitter<'_> {
    pub(super) fn arbitrary_block(&mut self, name: &str, fields: &[(String, &Field)], getters: Getters) {
        let values = fields.iter().filter(|(_, field)| !field.docs.hints.is_presence).map(|(_, field)| {
            let value = self.any_value(field, getters);
            let mostly = format!("if u.ratio(3, 4)? {{ Some({value}) }} else {{ None }}");
            (*field, if field.is_nullable() { mostly } else { value })
        });
        let body = self.built("Self", values, getters);
        let u = if body.contains("let mut") { "u" } else { "_" };
        let (statements, value) = body.rsplit_once('\n').unwrap_or(("", &body));
        self.code.put(format!("wire::arbitrary!({name}, |{u}| {{\n{statements}\nOk({value})\n}});\n"));
    }

    fn any_value(&self, field: &Field, getters: Getters) -> String {
        let Type::Primitive { primitive, length, .. } = field.ty else {
            return format!("u.arbitrary::<{}>()?", self.value_type(field, getters));
        };
        let (least, most) = match primitive {
            Primitive::Char => {
                let charset = foreign(field.charset()).unwrap_or("wire::Charset::Latin1".into());
                return format!("wire::any_chars::<{length}>(u, {:?}, {charset})?", alphabet(field));
            }
            Primitive::Float(_) => (Number::Float(f64::NEG_INFINITY), Number::Float(f64::INFINITY)),
            _ => (Number::Int(primitive.bounds().0), Number::Int(primitive.bounds().1)),
        };
        let [least, most, null] =
            [field.min.unwrap_or(least), field.max.unwrap_or(most), field.null.unwrap_or(least)]
                .map(|number| scalar(number, primitive));
        let function = if matches!(primitive, Primitive::Float(_)) { "any_float" } else { "any_integer" };
        match format!("wire::{function}(u, {least}..={most}, {null})") {
            one if length == 1 => format!("{one}?"),
            each => format!("wire::any_array::<_, {length}>(u, |u| {each})?"),
        }
    }

    pub(super) fn arbitrary_owned(&mut self, level: &Level<'_>) {
        self.code.put("wire::arbitrary!(Owned, |u| {\nlet mut owned = Self::with_block(&u.arbitrary()?);");
        if let Some(name) = &level.header {
            self.code.put(format!("owned.{name} = u.arbitrary()?;"));
        }
        for part in level.kept_parts() {
            self.code.put(format!(
                "owned.{} = {};",
                part.method,
                some_if(level.may_lack(part), any_part(part))
            ));
        }
        if let Some(allows) = &level.null_enums {
            self.code.put(format!("owned.{allows} = owned.unset_enum().is_some();"));
        }
        self.code.put("Ok(owned)\n});\n");
    }
}

fn any_part(part: &Part<'_>) -> String {
    let range = |Uint { min, max, .. }| format!("{}..={}", portable(min), portable(max));
    match &part.content {
        Content::Group(level) => format!(
            "wire::any_list(u, {}, wire::Unstructured::arbitrary)?",
            level.count().map(range).unwrap_or_default()
        ),
        Content::Data(data) => match (range(data.length), foreign(data.charset.as_ref())) {
            (len, Some(charset)) => format!("wire::any_ascii(u, {len}, 32..=126, {charset})?"),
            (len, _) if data.is_str() => {
                format!("wire::any_text(u, {len}, {})?", data.charset == Some(Charset::Ascii))
            }
            (len, _) => format!("wire::any_bytes(u, {len})?"),
        },
    }
}

/// The characters to draw from: `A` to `z`, or the field's `minValue` to `maxValue` within ASCII.
fn alphabet(field: &Field) -> std::ops::RangeInclusive<i128> {
    let bound = |number| match number {
        Some(Number::Int(value)) => Some(i128::clamp(value, 1, 127)),
        _ => None,
    };
    match (bound(field.min), bound(field.max)) {
        (None, None) => b'A'.into()..=b'z'.into(),
        (least, most) => least.unwrap_or(1)..=most.unwrap_or(127),
    }
}
