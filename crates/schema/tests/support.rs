//! Small schemas around the part that a test is about.

use statwire_schema::Schema;
use statwire_schema::codegen::{Config, Error};

/// The standard headers and a data type, on one line.
pub const ENVELOPES: &str = include_str!("envelopes.xml").trim_ascii_end();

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

/// The folder of reference data that is not ours.
pub fn corpus() -> std::path::PathBuf {
    std::env::var_os("STATWIRE_CORPUS").expect("set STATWIRE_CORPUS to run this test").into()
}
