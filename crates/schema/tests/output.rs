//! The text that the compiler writes.

use std::{env, fs};

use super::support::{code, schema};

#[test]
fn a_small_schema_matches_its_snapshot() {
    let path = "tests/orders.rs.snap";
    let actual = code(fs::read("../../examples/orders/orders.xml").unwrap())
        .replace(env!("CARGO_PKG_VERSION"), "VERSION");
    if env::var_os("UPDATE_SNAPSHOTS").is_some_and(|value| value == "1") {
        fs::write(path, &actual).unwrap();
    }
    let expected = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(actual == expected, "{path} is out of date: run with UPDATE_SNAPSHOTS=1 and review the diff");
}

#[test]
fn what_does_not_bear_on_the_encoding_is_documented() {
    let code = code(schema(
        r#"<type name="T" primitiveType="double" minValue="0.5" maxValue="2" description="A  *wait*."/>
           <composite name="D"><type name="length" primitiveType="uint8" minValue="3"/>
           <type name="varData" primitiveType="char" length="0"/></composite>"#,
        r#"<field name="a" id="1" type="T" deprecated="1"/>
           <field name="b" id="2" type="uint64" semanticType="UTCTimestamp" timeUnit="second"/>
           <data name="c" id="3" type="D"/>"#,
    ));
    for line in [
        r"/// `a`: A \*wait\*.",
        "/// Deprecated in version 1.",
        "/// The schema expects at least 0.5.",
        "/// The schema expects at most 2.0.",
        "/// `b`: (semanticType: UTCTimestamp) (timeUnit: second)",
        "/// The schema expects at least 3 bytes.",
    ] {
        assert!(code.lines().any(|actual| actual.trim() == line), "{line}");
    }
}
