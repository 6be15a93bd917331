//! `Message` and `OwnedMessage`: any message of the schema.

use super::Emitter;
use super::names::key;
use super::plan::Level;
use crate::codegen::Types;

const ALLOW: &str = "#[allow(dead_code, clippy::large_enum_variant, clippy::enum_variant_names, clippy::upper_case_acronyms)]";

fn arms(messages: &[Level<'_>], arm: impl Fn(&str, &str) -> String) -> String {
    messages.iter().map(|level| arm(&level.variant, &level.module)).collect::<Vec<_>>().join("\n")
}

impl Emitter<'_> {
    pub(super) fn message_enum(&mut self, messages: &[Level<'_>]) {
        self.code
            .put(format!("/// Any message of the schema, checked.\n{ALLOW}\n#[derive(Clone, Copy, Debug)]"));
        self.variants("Message<'a>", "View<'a>", messages);
        let order = self.if_big_endian(", true");
        self.code.put(format!(
            "#[allow(dead_code)]
            impl<'a> Message<'a> {{
                /// Checks the message at the start of `bytes`, whichever type its header names.
                #[inline(always)]
                pub fn parse(bytes: &'a [u8]) -> ::core::result::Result<Self, wire::DecodeError> {{
                    let header = wire::read_header(bytes, &HEADER)?;
                    match header.template_id {{
                        {}
                        _ => ::core::result::Result::Err(header.foreign_template()),
                    }}
                }}

                /// The bytes of the message, up to the end of the last part that this schema knows.
                #[inline]
                pub fn as_bytes(&self) -> &'a [u8] {{
                    match self {{
                        {}
                    }}
                }}

                {}
            }}

            wire::encode_view!(Message<'_>, |this| match this {{
                {}
            }}{order});
            ",
            arms(messages, |variant, module| {
                format!("{module}::TEMPLATE_ID => {module}::View::parse(bytes).map(Self::{variant}),")
            }),
            arms(messages, |variant, _| format!("Self::{variant}(view) => view.as_bytes(),")),
            template_id(messages),
            arms(messages, |variant, _| format!(
                "Self::{variant}(view) => view.may_go_on.then_some(view.acting_version()),"
            )),
        ));
        if self.config.serializes_views() {
            let arms = self.serialize_arms(messages, "fields.acting_version()", "()");
            self.code.put(format!(
                "wire::serialize!(impl Message<'_>, |this, serializer| match this {{\n{arms}}});\n"
            ));
        }
        if self.config.has_owned() {
            self.owned_enum(messages);
        }
    }

    fn variants(&mut self, name: &str, content: &str, messages: &[Level<'_>]) {
        self.code.put(format!("#[non_exhaustive]\npub enum {name} {{"));
        for Level { name, docs, variant, module, .. } in messages {
            self.code.docs(name, docs);
            self.code.put(format!("{variant}({module}::{content}),"));
        }
        self.code.put("}\n");
    }

    /// The match arms that serialise each message. `call` is appended to the name of the header's accessor:
    /// `()` for a view's method, and nothing for an owned type's field.
    fn serialize_arms(&self, messages: &[Level<'_>], version: &str, call: &str) -> String {
        let arm = |Level { name, variant, header, .. }: &Level<'_>| {
            let header = match header {
                Some(header) => format!("wire::unless_zero(fields.{header}{call})"),
                None => "::core::option::Option::<()>::None".into(),
            };
            format!(
                "Self::{variant}(fields) => wire::serialize_message({name:?}, {version}, {header}, fields, serializer),\n"
            )
        };
        messages.iter().map(arm).collect()
    }

    fn owned_enum(&mut self, messages: &[Level<'_>]) {
        self.code.put(format!(
            "/// Any message of the schema, owned.\n{ALLOW}\n#[derive(Clone, Debug, PartialEq)]"
        ));
        self.attributes(&Types::Owned, "");
        self.variants("OwnedMessage", "Owned", messages);
        let first = messages.first().map_or("", |level| &level.variant);
        let order = self.byte_order_method();
        self.code.put(format!(
            "#[allow(dead_code)]
            impl OwnedMessage {{
                {}

                #[allow(unreachable_patterns)]
                #[inline]
                fn copy(&mut self, message: Message<'_>, budget: &mut wire::Budget) {{
                    match (self, message) {{
                        {}
                    }}
                }}
            }}

            /// The first message of the schema.
            impl ::core::default::Default for OwnedMessage {{
                #[inline]
                fn default() -> Self {{
                    Self::{first}(::core::default::Default::default())
                }}
            }}

            impl wire::Encode for OwnedMessage {{
                #[inline]
                fn encoded_len(&self) -> usize {{
                    match self {{
                        {}
                    }}
                }}

                fn encode_to<S: wire::Sink>(&self, sink: S) -> ::core::result::Result<usize, wire::EncodeError> {{
                    match self {{
                        {}
                    }}
                }}{order}
            }}
            ",
            template_id(messages),
            arms(messages, |variant, _| format!(
                "(Self::{variant}(owned), Message::{variant}(view)) => owned.copy(view, budget),
                (other, Message::{variant}(_)) => other.replace(Self::{variant}, message, budget),"
            )),
            arms(messages, |variant, _| format!("Self::{variant}(owned) => wire::Encode::encoded_len(owned),")),
            arms(messages, |variant, _| format!("Self::{variant}(owned) => wire::Encode::encode_to(owned, sink),")),
        ));
        self.code.put(format!(
            "wire::owned!(variants OwnedMessage {{\n{}\n}});\n",
            arms(messages, |variant, module| format!("{variant}({module}),")),
        ));
        if self.config.serializes_views() {
            self.owned_enum_json(messages);
        } else if self.config.serde {
            self.code.put(format!(
                "wire::deserialize!(kinds OwnedMessage {{\n{}\n}});\n",
                arms(messages, |variant, module| format!("{:?} => {variant}({module}::Owned),", key(module))),
            ));
        }
        if self.config.arbitrary {
            self.code.put(format!(
                "wire::arbitrary!(variants OwnedMessage {{\n{}\n}});\n",
                arms(messages, |variant, _| format!("{variant},")),
            ));
        }
    }

    fn owned_enum_json(&mut self, messages: &[Level<'_>]) {
        self.code.put(format!(
            "wire::serialize!(impl OwnedMessage, |this, serializer| match this {{
                _ if !serializer.is_human_readable() => wire::serialize_encoded(this, serializer),
                {}}});
            ",
            self.serialize_arms(messages, "SCHEMA_VERSION", ""),
        ));
        let header = self.type_names.header.as_ref().map_or("()".into(), |name| format!("types::{name}"));
        self.code.put(format!("wire::deserialize!(messages OwnedMessage, {header}, {{"));
        for Level { name, variant, module, header, .. } in messages {
            let header = header.as_ref().map(|field| format!(" with {field}")).unwrap_or_default();
            self.code.put(format!("{name:?} => {variant}({module}::Owned){header},"));
        }
        self.code.put("});\n");
    }
}

fn template_id(messages: &[Level<'_>]) -> String {
    format!(
        "/// The id of its message type.
        #[inline]
        pub fn template_id(&self) -> u32 {{
            match self {{
                {}
            }}
        }}",
        arms(messages, |variant, module| format!("Self::{variant}(_) => {module}::TEMPLATE_ID,")),
    )
}
