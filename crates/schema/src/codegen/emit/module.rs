//! The module of a message or a group: its constants, and the order in which its other items are emitted.

use super::plan::{Content, Level, Role};
use super::{ALLOW, Emitter};
use crate::model::{Body, Charset, Field, Order};

impl Emitter<'_> {
    pub(super) fn module(&mut self, level: &Level<'_>) {
        self.code.docs(level.name, level.docs);
        if level.is_root() {
            self.code.put(ALLOW);
        }
        self.code.put(format!(
            "pub mod {} {{
                use {} as wire;
                #[allow(unused_imports)]
                use super::types;
            ",
            level.module,
            self.config.runtime_module(),
        ));
        self.constants(level);
        self.block(level);
        if level.has_view() {
            self.view(level);
            self.encoder(level);
        }
        self.editor(level);
        if self.config.has_owned() {
            self.owned(level);
        }
        if self.config.rows {
            self.rows(level);
        }
        for group in level.groups() {
            self.module(group);
            self.code.put("");
        }
        self.code.put("}");
    }

    /// The enums that the encoder refuses while they are unset.
    fn required(&self, fields: &[Field], parent: &str, start: usize) -> Vec<String> {
        let of_field = |field: &Field| {
            let (element, offset) = (format!("{parent}.{}", field.name), start + field.offset);
            match (field.composite(), field.unset_value()) {
                (Some(composite), _) => self.required(&composite.members, &element, offset),
                (None, Some(unset)) => {
                    let mut bytes = Vec::from_iter(unset.to_le_bytes().into_iter().take(field.size()));
                    if self.schema.order == Order::Big {
                        bytes.reverse();
                    }
                    vec![format!("wire::Required({element:?}, {offset}, &{bytes:?})")]
                }
                (None, None) => Vec::new(),
            }
        };
        fields.iter().flat_map(of_field).collect()
    }

    fn constants(&mut self, level: &Level<'_>) {
        let body @ Body { element, block_len, .. } = level.body;
        let required = self.required(&body.fields, element, 0).join(", ");
        match level.role {
            Role::Message(message) => self.code.put(format!(
                "/// The id of this message type.
                pub const TEMPLATE_ID: u32 = {};
                /// The size of the message when its groups and data are empty. To get the exact size, add the
                /// `MIN_LEN` of every entry at any depth, and the bytes of all text and data.
                pub const MIN_LEN: usize = {};

                #[doc(hidden)]
                pub const SPEC: wire::MessageSpec = wire::MessageSpec {{
                    element: {element:?},
                    header: &super::HEADER,
                    header_bytes: &{:?},
                    template_id: TEMPLATE_ID,
                    block_len: {block_len},
                    required: &[{required}],
                }};
                ",
                message.id,
                message.header_bytes.len() + body.min_len(),
                message.header_bytes,
            )),
            Role::Group(group) => self.code.put(format!(
                "/// The size of one entry, apart from the entries of its groups and the bytes of its data.
                pub const MIN_LEN: usize = {};
                /// The most entries that an encoder accepts.
                pub const MAX_COUNT: usize = {};

                #[doc(hidden)]
                pub const SPEC: wire::GroupSpec = wire::GroupSpec {{
                    element: {element:?},
                    header_bytes: &{:?},
                    block_length: {},
                    count: {},
                    min_count: {},
                    max_count: MAX_COUNT,
                    block_len: {block_len},
                    required: &[{required}],
                }};
                ",
                body.min_len(),
                portable(group.count.max),
                group.header_bytes,
                self.uint(group.block_length),
                self.uint(group.count),
                portable(group.count.min),
            )),
        }
        for part in &level.parts {
            let Content::Data(data) = part.content else { continue };
            self.code.put(format!(
                "#[doc(hidden)]
                pub const {}: wire::DataSpec = wire::DataSpec {{
                    element: {:?},
                    prefix_len: {},
                    length: {},
                    max_len: {},
                    ascii: {},
                }};
                ",
                part.spec(),
                data.element,
                data.prefix_len,
                self.uint(data.length),
                portable(data.length.max),
                data.charset == Some(Charset::Ascii),
            ));
        }
    }
}

/// A limit as a `usize` literal that also compiles for 32-bit targets.
pub fn portable(limit: u64) -> u64 {
    limit.min(u32::MAX.into())
}
