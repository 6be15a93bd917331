//! `encoded_len`: the exact size of a message, from its counts alone.

use super::Emitter;
use super::names::{Namespace, key};
use super::plan::{Content, Level};

/// One member of `Lengths`.
struct Length {
    name: String,
    description: String,
    /// The bytes that each unit of it adds.
    unit: usize,
}

fn collect(level: &Level<'_>, prefix: &str, names: &mut Namespace, lengths: &mut Vec<Length>) {
    let scope = if level.is_root() {
        String::new()
    } else {
        format!(", in all entries of `{}` together", level.name)
    };
    let paths = Vec::from_iter(level.parts.iter().map(|part| format!("{prefix}{}", key(&part.method))));
    // Claimed before the nested ones, so that a part keeps its own name.
    let claimed = Vec::from_iter(paths.iter().map(|path| names.claim(path)));
    for ((part, path), name) in level.parts.iter().zip(paths).zip(claimed) {
        match &part.content {
            Content::Data(_) => {
                lengths.push(Length {
                    name,
                    description: format!("The bytes of `{}`{scope}.", part.name),
                    unit: 1,
                });
            }
            Content::Group(group) => {
                let description = format!("The entries of `{}`{scope}.", part.name);
                lengths.push(Length { name, description, unit: group.body.min_len() });
                collect(group, &format!("{path}_"), names, lengths);
            }
        }
    }
}

impl Emitter<'_> {
    pub(super) fn size(&mut self, level: &Level<'_>) {
        let mut lengths = Vec::new();
        collect(level, "", &mut Namespace::fields(), &mut lengths);
        if lengths.is_empty() {
            return self.code.put("/// The exact size of the message.\n#[inline]\npub const fn encoded_len() -> usize {\nMIN_LEN\n}\n");
        }
        let ty =
            if level.docs.hints.type_name.as_deref() == Some("Lengths") { "Lengths_" } else { "Lengths" };
        let lines = |line: fn(&Length) -> String| lengths.iter().map(line).collect::<Vec<_>>().join("\n");
        self.code.put(format!(
            "/// What the size of the message depends on.
            #[derive(Clone, Copy, Debug, Default)]
            pub struct {ty} {{
                {}
            }}

            impl {ty} {{
                /// No entries and no data.
                pub const EMPTY: Self = Self {{
                    {}
                }};
            }}

            /// The exact size of a message with these lengths, or `usize::MAX` if it is larger than that.
            #[inline]
            pub const fn encoded_len(lengths: {ty}) -> usize {{
                let mut len = MIN_LEN;
                {}
                len
            }}
            ",
            lines(|Length { name, description, .. }| format!("/// {description}\npub {name}: usize,")),
            lines(|Length { name, .. }| format!("{name}: 0,")),
            lines(|Length { name, unit, .. }| format!(
                "len = len.saturating_add(lengths.{name}.saturating_mul({unit}));"
            )),
        ));
    }
}
