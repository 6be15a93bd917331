//! Schemas with one fault each, and what the compiler says.

use statwire_schema::codegen::ErrorKind;

use super::support::{refusal, schema};

/// Each case of `diagnostics.txt`: a line that says where the XML goes, and the message below it.
#[test]
fn each_fault_is_named_with_its_place_and_rule() {
    let mut lines =
        include_str!("diagnostics.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    while let Some(case) = lines.next() {
        let (place, xml) = case.split_once(": ").unwrap();
        let (first, second) = xml.split_once(" | ").unwrap_or((xml, ""));
        let schema = match place {
            "types" => schema(first, second),
            "message" => schema("", xml),
            "replace" => schema("", "").replacen(first, second, 1),
            _ => panic!("unknown place in {case}"),
        };
        let expected = format!("<schema>:{}", lines.next().unwrap().trim());
        assert_eq!(refusal(schema).to_string(), expected, "{case}");
    }
}

#[test]
fn columns_count_characters() {
    let error = refusal(schema("", "<!-- é -->\t<field name='a' id='1' type='T'/>"));
    assert_eq!((error.kind(), error.line(), error.column()), (ErrorKind::Schema, Some(4), Some(12)));
}

#[test]
fn a_file_cut_short_is_reported_at_its_end() {
    for text in ["<messageSchema>\n<types>\n", "<messageSchema>\n<types "] {
        let error = refusal(text);
        assert_eq!((error.kind(), error.line()), (ErrorKind::Xml, Some(2)), "{error}");
    }
}

#[test]
fn bytes_that_are_not_text_are_located() {
    for (bytes, expected) in [
        (&b"<a>\n  \xE9</a>"[..], "2:3: the file is not UTF-8, and declares no other encoding"),
        (b"\xFF\xFE<\0a\0\0\xD8", "1:3: the file is not valid UTF-16"),
        (b"<?xml encoding='Big5'?>\xA4", "1:1: the encoding BIG5 is not supported: save the file as UTF-8"),
    ] {
        assert_eq!(refusal(bytes).to_string(), format!("<schema>:{expected}"));
    }
}
