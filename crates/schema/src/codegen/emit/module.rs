//! The module of a message or a group: its constants, and the order in which its other items are emitted.

use super::plan::{Content, Level, Role};
use super::{ALLOW, Emitter};
use crate::model::{Body, Charset};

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
        if level.is_root() {
            self.size(level);
        }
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

    fn constants(&mut self, level: &Level<'_>) {
        let body @ Body { element, block_len, .. } = level.body;
        self.code.put(format!(
            "/// The length of the fixed block as this version writes it, padding included.
            pub const BLOCK_LENGTH: usize = {block_len};"
        ));
        match level.role {
            Role::Message(message) => self.code.put(format!(
                "/// The id of this message type.
                pub const TEMPLATE_ID: u32 = {};
                /// The size of the message when its groups and data are empty.
                pub const MIN_LEN: usize = {};

                #[doc(hidden)]
                pub const SPEC: wire::MessageSpec = wire::MessageSpec {{
                    element: {element:?},
                    header: &super::HEADER,
                    header_bytes: &{:?},
                    template_id: TEMPLATE_ID,
                    block_len: BLOCK_LENGTH,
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
                    block_len: BLOCK_LENGTH,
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
