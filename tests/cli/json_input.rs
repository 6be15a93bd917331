//! JSON as people save it.

use crate::support::cli::Folder;

const FIRST: &str = r#"{"kind":"update","session_id":"é{\"NaN","iteration":1,"score":2.0}"#;
const SECOND: &str =
    r#"{"kind":"metrics","scalars":[{"name":"a","value":"NaN"},{"name":"b","value":"-Infinity"}]}"#;

fn encode(json: impl AsRef<[u8]>) -> Vec<u8> {
    Folder::new().pipe("encode - -o -", json).quiet().stdout
}

#[test]
fn every_spelling_gives_the_same_bytes() {
    let lines = format!("{FIRST}\n{SECOND}\n");
    let pretty = |json| {
        serde_json::to_string_pretty(&serde_json::from_str::<serde_json::Value>(json).unwrap()).unwrap()
    };
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{lines}").encode_utf16().flat_map(unit).collect::<Vec<_>>()
    };
    let expected = encode(&lines);
    assert_eq!(Folder::new().pipe("decode -", &expected).quiet().text().lines().count(), 2);
    for spelling in [
        format!("[{FIRST},{SECOND}]").into_bytes(),
        format!("[\n{},\n{}\n]\n", pretty(FIRST), pretty(SECOND)).into(),
        format!("{}{}", pretty(FIRST), pretty(SECOND)).into(),
        format!("\u{FEFF}\r\n{FIRST}\r\n\r\n\u{FEFF}{SECOND}").into(),
        lines.replace(r#":"NaN""#, ": NaN").replace(r#""-Infinity""#, "-Infinity").into(),
        format!(r#"{{"score":2,"iteration":1.0,"session_id":"é{{\"NaN"}} {SECOND}"#).into(),
        format!(r#"{FIRST} {{{},"kind":"metrics"}}"#, &SECOND[18..SECOND.len() - 1]).into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(encode(&spelling), expected, "{}", String::from_utf8_lossy(&spelling));
    }
    assert_eq!((encode(""), encode(" [ ]\n")), (vec![], vec![]));
}

#[test]
fn a_fault_names_its_line_and_key_and_leaves_no_output() {
    let folder = Folder::new();
    for (json, problem) in [
        (&b"{\n\"scor\": 1}"[..], "line 3: `scor`: unknown field `scor`"),
        (b"{\"score\": 1,\n\"score\": 2}", "line 3: duplicate field `score`"),
        (b"{\"iteration\": 3000000000}", "line 2: `iteration`: invalid value"),
        (b"{\"score\": 1e999}", "line 2: `score`: number out of range"),
        (
            b"{\"params\": [{\"name\": \"w\",\n\n\"learning_rate\": 1e39}]}",
            "line 4: `params[0].learning_rate`",
        ),
        (b"{\"kind\": \"upd\"}", "line 2: `kind`: unknown variant `upd`"),
        (b"{\"session_id\": \"\xE9\"}", "line 2: `session_id`"),
        (b"{\"score\": 1", "line 2: EOF"),
        (b"[{},\n]", "line 3: expected a JSON object"),
        (b"[{}", "line 2: the array is not closed"),
        (b"\x1B[2J", "found `\\x1b`"),
    ] {
        folder.pipe("encode - -o out", [FIRST.as_bytes(), b"\n", json].concat()).ends(1, problem);
        assert!(folder.names().is_empty());
    }
    folder.pipe("encode - -o out", "{\"gc\":".repeat(100_000)).ends(1, "line 1");
}

#[test]
fn broken_utf16_is_not_patched_up() {
    let units = "\u{FEFF}{\"session_id\":\"".encode_utf16().chain([0xD800]).chain("\"}".encode_utf16());
    Folder::new()
        .pipe("encode - -o -", units.flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .ends(1, "UTF-16");
}

#[test]
fn every_command_has_an_example_and_completions() {
    let folder = Folder::new();
    let completions = folder.run("completions bash").quiet();
    for command in ["info", "decode", "encode", "export", "convert", "listen", "send", "completions"] {
        let help = folder.run(&format!("{command} --help")).quiet();
        assert!(help.text().split_once("Example:").unwrap().1.contains(&format!("statwire {command}")));
        assert!(completions.text().contains(command));
    }
    assert_eq!(
        folder.run("--version").quiet().text().trim(),
        concat!("statwire ", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn the_library_gives_a_fault_as_its_last_item() {
    let text = format!("{FIRST}\n\n{{\"params\": [{{\"name\": 1}}]}}\n{SECOND}");
    let items = Vec::from_iter(statwire::json::Reader::new(text.as_bytes()));
    let [Ok(_), Err(error)] = &items[..] else { panic!("{items:?}") };
    assert_eq!((error.line(), error.key()), (3, Some("params[0].name")));
}
