//! DL4J's files on the command line.

use crate::support::cli::Folder;
use crate::support::store_builder::{Builder, Child, mixed};
use crate::support::{canonical_lines, corpus, vector};

fn store(extra: Option<Child>) -> Vec<u8> {
    let mut store = Builder::new();
    store.classes(&["SbeStatsReport"]);
    let item = store.item(0, &[vector("everything"), vec![0; 7]].concat());
    let children: Vec<_> = [store.leaf(&[(&[0; 8], item)])].into_iter().chain(extra).collect();
    store.map("&&&s@@@t@@@w", &children);
    store.set_word(40, mixed(2 << 20));
    let mut file = store.finish();
    file.resize(2 << 20, 0);
    file
}

#[test]
fn convert_copies_messages_unchanged_into_any_framing() {
    let folder = Folder::new();
    folder.write("in", store(None));
    for (input, framing) in [("in", "log"), ("log", "sofh"), ("sofh", "raw")] {
        folder.run(&format!("convert {input} -o {framing} --framing {framing}")).quiet();
    }
    assert_eq!(folder.read("raw"), [vector("everything"), vec![0; 7]].concat());
    assert_eq!(folder.pipe("convert - -o -", store(None)).quiet().stdout, folder.read("log"));
    folder.run("convert in -o log").ends(1, "--force");
    folder.run("convert in -o in --force").ends(1, "is the input too");
}

#[test]
fn a_damaged_store_gives_what_is_readable_and_the_place() {
    let folder = Folder::new();
    folder.write("in", store(Some(Child::Leaf(5))));
    let outcome = folder
        .run("decode in")
        .ends(1, "bytes 32912..32920 are damaged: record 5 of the store does not exist");
    assert_eq!(outcome.text().lines().count(), 1);
    folder.run("convert in -o out").ends(1, "damaged");
    assert_eq!(folder.run("decode out").quiet().text(), outcome.text());
}

#[test]
fn bytes_after_a_store_are_named() {
    let (folder, store) = (Folder::new(), store(None));
    let place = format!("bytes {}..{} are damaged: the store ends before", store.len(), 2 * store.len());
    assert_eq!(folder.pipe("decode -", store.repeat(2)).ends(1, &place).text().lines().count(), 1);
    folder.pipe("decode -", [store, vec![0; 5000]].concat()).quiet();
}

#[test]
fn a_store_is_read_once_when_asked_to_follow() {
    let folder = Folder::new();
    folder.write("in", store(None));
    assert_eq!(folder.run("decode in --follow").ends(0, "cannot be followed").text().lines().count(), 1);
}

#[test]
fn an_empty_store_says_so_and_other_files_are_named() {
    let folder = Folder::new();
    assert_eq!(folder.pipe("decode -", Builder::new().finish()).ends(0, "valid but empty").text(), "");
    folder.pipe("decode -", b"SQLite format 3\0 and so on").ends(1, "J7FileStatsStorage");
    folder.pipe("decode -", b"PK\x03\x04 and so on and so forth").ends(1, "saved DL4J model");
}

#[test]
#[ignore = "needs STATWIRE_CORPUS"]
fn a_real_store_decodes() {
    let (folder, stores) = (Folder::new(), corpus().join("dl4j-stores"));
    folder.write("in", std::fs::read(stores.join("spark-m2.1.dl4j")).unwrap());
    let expected = std::fs::read_to_string(stores.join("spark-m2.1.jsonl")).unwrap();
    assert!(canonical_lines(folder.run("decode in").quiet().text()) == canonical_lines(&expected));
}
