//! `generate` and `decode --schema`.

use statwire::io::Framing;

use crate::support::cli::Folder;
use crate::support::reading::{FRAMINGS, framed};

const ORDER: &[u8] = b"\x0B\0\x01\0\x07\0\0\0\x07\0\0\0BESZ6\0\0\x02\0\x01\0\x64\0\x04\0rush";
const JSON: &str = concat!(
    r#"{"message":"Order","version":0,"fields":{"id":7,"side":"Buy","symbol":"ESZ6","fills":[{"size":100}],"#,
    "\"memo\":\"rush\"}}\n"
);

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("orders.xml", include_str!("../../examples/orders/orders.xml"));
    folder
}

fn changed(place: usize, byte: u8) -> Vec<u8> {
    let mut message = ORDER.to_vec();
    message[place] = byte;
    message
}

#[test]
fn every_framing_is_decoded_from_a_file_and_a_pipe() {
    let folder = folder();
    for bytes in FRAMINGS.map(|framing| framed(framing, &[ORDER; 3])) {
        folder.write("in", &bytes);
        assert_eq!(folder.run("decode --schema orders.xml in").quiet().text(), JSON.repeat(3));
        assert_eq!(folder.pipe("decode --schema orders.xml -", &bytes).quiet().text(), JSON.repeat(3));
    }
    assert_eq!(folder.pipe("decode --schema orders.xml -", "").quiet().text(), "");
}

#[test]
fn bad_input_gets_the_byte_and_the_element() {
    let decode = |framing, middle: &[u8]| {
        folder().pipe("decode --schema orders.xml -", framed(framing, &[ORDER, middle, ORDER]))
    };
    let bad = changed(28, 0xFF);
    assert_eq!(
        decode(Framing::Sofh, &bad).ends(1, "Order.memo at byte 71: the text is not valid UTF-8").text(),
        JSON.repeat(2)
    );
    assert_eq!(
        decode(Framing::Raw, &bad)
            .ends(1, "Order.memo at byte 59")
            .ends(1, "nothing can be read after")
            .text(),
        JSON
    );
    decode(Framing::Log, &changed(2, 9))
        .ends(0, "skipped 1 message that the schema lacks; the first: messageHeader at byte 59");
    folder()
        .pipe("decode --schema orders.xml -", &ORDER[..30])
        .ends(1, "Order.memo at byte 27: the message is cut short");
    folder()
        .pipe("decode --schema orders.xml -", framed(Framing::Sofh, &[changed(4, 8)]))
        .ends(1, "no message is of this schema");
    folder().pipe("decode --schema orders.xml -", b"\x1F\x8B\x08 and so on").ends(1, "gzip");
    folder().run("decode --schema orders.xml - --worker 1").ends(2, "cannot be used with");
}

#[test]
fn generate_replaces_its_own_output_and_nothing_else() {
    let folder = folder();
    folder.run("generate orders.xml -o out.rs").quiet();
    folder.run("generate orders.xml -o out.rs --serde --owned").quiet();
    let config = statwire::codegen::Config::new().serde(true).owned(true);
    assert_eq!(
        folder.read("out.rs"),
        config
            .generate(&statwire::sbe::Schema::parse(folder.read("orders.xml")).unwrap())
            .unwrap()
            .as_bytes()
    );
    folder.write("main.rs", "fn main() {}");
    folder.run("generate orders.xml -o main.rs").ends(1, "main.rs exists");
    folder.run("generate orders.xml -o - --message Quote").ends(1, "orders.xml: there is no message `Quote`");
}

#[test]
#[ignore = "needs STATWIRE_CORPUS"]
fn the_reference_messages_give_their_json() {
    let sets = ["sbe-corpus", "sbe-vendors"]
        .map(|set| std::fs::read_dir(crate::support::corpus().join(set)).unwrap());
    let cases = sets
        .into_iter()
        .flatten()
        .map(|case| case.unwrap().path())
        .filter(|case| case.join("expected.jsonl").exists());
    let values = |lines: &str| {
        let mut values: Vec<serde_json::Value> =
            lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        values.iter_mut().for_each(|value| _ = value.as_object_mut().unwrap().shift_remove("header"));
        values.iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    let mut count = 0;
    for case in cases {
        let outcome = Folder::new()
            .run(&format!("decode --schema {0}/schema.xml {0}/messages.sofh", case.display()))
            .ends(0, "");
        let expected = values(&std::fs::read_to_string(case.join("expected.jsonl")).unwrap());
        assert_eq!(values(outcome.text()), expected);
        count += expected.len();
    }
    assert_eq!(count, 1514 + 67);
}

#[test]
fn an_input_that_cannot_be_opened_does_not_cost_the_others() {
    let folder = folder();
    folder.write("in", ORDER);
    assert_eq!(folder.run("decode --schema orders.xml gone in").ends(1, "cannot open gone").text(), JSON);
}

#[test]
fn another_schema_with_the_id_of_dl4j_is_kept_whole() {
    let folder = Folder::new();
    let messages = [1, 2, 3].map(|template| [&[11, 0, template, 0, 1, 0, 4, 0], &ORDER[8..]].concat());
    let log = framed(Framing::Log, &messages.each_ref().map(Vec::as_slice));
    folder.write("in", &log);
    folder.run("convert in --keep-foreign -o out").ends(0, "");
    assert_eq!(folder.read("out"), log);
}

#[test]
fn layouts_follow_the_reference_tool_and_text_is_converted() {
    let folder = folder();
    let members = r#"<field name="a" id="1" type="Maybe" presence="required"/>
        <field name="k" id="2" type="uint8" presence="constant" offset="4">5</field>
        <field name="qty" id="3" type="uint32" offset="0"/><field name="name" id="4" type="Name"/>"#;
    let types = r#"<type name="Maybe" primitiveType="uint8" presence="optional"/>
        <type name="Name" primitiveType="char" length="3" characterEncoding="ISO-8859-15"/></types>"#;
    let head = include_str!("../../examples/orders/orders.xml").split_once("</types>").unwrap().0;
    folder.write(
        "s.xml",
        format!(
            r#"{head}{types}<message name="M" id="1" blockLength="0">{members}</message></messageSchema>"#
        ),
    );
    let outcome =
        folder.pipe("decode --schema s.xml -", b"\x0B\0\x01\0\x07\0\0\0\xFF\0\0\0\x64\0\0\x005\xA4\0");
    assert!(outcome.quiet().text().ends_with("{\"a\":255,\"k\":5,\"qty\":100,\"name\":\"5€\"}}\n"));
}
