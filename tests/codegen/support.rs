//! Small schemas around the part that a test is about.

use statwire::codegen::{Config, Error};
use statwire::sbe::Schema;

/// The standard headers and a data type, on one line.
pub const ENVELOPES: &str = concat!(
    r#"<composite name="messageHeader"><type name="blockLength" primitiveType="uint16"/>"#,
    r#"<type name="templateId" primitiveType="uint16"/><type name="schemaId" primitiveType="uint16"/>"#,
    r#"<type name="version" primitiveType="uint16"/></composite>"#,
    r#"<composite name="groupSizeEncoding"><type name="blockLength" primitiveType="uint16"/>"#,
    r#"<type name="numInGroup" primitiveType="uint16"/></composite>"#,
    r#"<composite name="blob"><type name="length" primitiveType="uint8"/>"#,
    r#"<type name="varData" primitiveType="uint8" length="0"/></composite>"#,
);

/// A schema of version 1 with `types` on line 2, and the `members` of its message on line 4.
pub fn schema(types: &str, members: &str) -> String {
    format!(
        "<messageSchema id=\"1\" version=\"1\"><types>{ENVELOPES}\n{types}\n\
         </types><message name=\"M\" id=\"1\">\n{members}\n</message></messageSchema>"
    )
}

#[track_caller]
pub fn code(schema: impl AsRef<[u8]>) -> String {
    Config::new().generate(&Schema::parse(schema).unwrap()).unwrap()
}

#[track_caller]
pub fn refusal(schema: impl AsRef<[u8]>) -> Error {
    let error = Schema::parse(schema).map(drop).unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string());
    error
}
