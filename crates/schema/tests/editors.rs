//! One schema, saved in the ways that editors save it.

use super::support::{ENVELOPES, code};

fn original() -> String {
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<sbe:messageSchema xmlns:sbe="http://fixprotocol.io/2016/sbe" id="1" version="1" byteOrder="bigEndian">
<types>{ENVELOPES}
<type name="Town" primitiveType="char" presence="constant">Zürich</type>
<type name="Count" primitiveType="int16" presence="optional" nullValue="-1"/>
<enum name="Side" encodingType="char"><validValue name="Buy">B</validValue></enum>
<set name="Flags" encodingType="uint16"><choice name="late">12</choice></set>
</types>
<sbe:message name="Order" id="1" description="Café
au lait">
<field name="town" id="1" type="Town"/>
<field name="count" id="2" type="Count" offset="2" sinceVersion="1"/>
<field name="side" id="3" type="Side" presence="constant" valueRef="Side.Buy"/>
</sbe:message>
</sbe:messageSchema>
"#
    )
}

fn edited(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(original(), |text, (from, to)| {
        assert!(text.contains(from), "{from}");
        text.replace(from, to)
    })
}

#[track_caller]
fn assert_same_code(variant: impl AsRef<[u8]>) {
    assert_eq!(code(variant), code(original()));
}

#[test]
fn byte_order_mark_and_line_ends() {
    assert_same_code(format!("\u{FEFF}{}", original()));
    assert_same_code(edited(&[("\n", "\r\n")]));
    assert_same_code(edited(&[("\n", "\r")]));
}

#[test]
fn other_prefixes_or_none() {
    assert_same_code(edited(&[("sbe:", "ns2:"), (":sbe", ":ns2")]));
    assert_same_code(edited(&[("sbe:", ""), (":sbe", "")]));
    assert_same_code(edited(&[("sbe:", ""), (r#" xmlns:sbe="http://fixprotocol.io/2016/sbe""#, "")]));
    assert_same_code(edited(&[(" byteOrder", r#" xmlns:x="urn:x" x:schemaLocation="sbe.xsd" byteOrder"#)]));
}

#[test]
fn comments_and_other_markup() {
    assert_same_code(edited(&[(">\n", "><!-- <a b='> -->\n"), (">12<", ">1<!-- c -->2<")]));
    assert_same_code(edited(&[
        ("<types>", "<?fold <a> ?><types>"),
        (">B<", "><![CDATA[B]]><"),
        ("é", "&#233;"),
    ]));
    assert_same_code(edited(&[("\"", "'")]));
}

#[test]
fn white_space_around_values() {
    assert_same_code(edited(&[(">B<", ">\n\tB\n<"), (">12<", "> 12 <"), (">Zürich<", ">\r\n Zürich\r\n<")]));
    let original = original();
    let (head, body) = original.split_once(" id=").unwrap();
    assert_same_code(format!("{head} id={}", body.replace('"', " \" ")));
    assert_same_code(edited(&[(r#"type="Town"/>"#, r#"type="Town"> </field>"#)]));
}

#[test]
fn declared_latin_1() {
    for name in ["ISO-8859-1", "iso-8859-1", "windows-1252"] {
        let text = edited(&[("UTF-8", name)]);
        assert_same_code(text.chars().map(|c| u8::try_from(c).unwrap()).collect::<Vec<_>>());
    }
}

#[test]
fn utf_16_in_either_order() {
    for mark in ["\u{FEFF}", ""] {
        let text = format!("{mark}{}", edited(&[("UTF-8", "UTF-16"), ("\n", "\r\n")]));
        for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_same_code(text.encode_utf16().flat_map(bytes).collect::<Vec<_>>());
        }
    }
}
