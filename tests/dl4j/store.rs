//! Reading `FileStatsStorage` files.

use std::io::Cursor;

use statwire::dl4j::Store;
use statwire::io::{Cause, Content, Error, Event, StoreFault};
use statwire::report::{Metadata, StaticInfo, StorageMetadata};
use statwire::{Input, InputOptions, Message, StatsReport};

use crate::support::store_builder::{Builder, Child, java_key, mixed, varint};
use crate::support::{canonical, canonical_lines, corpus};

const CLASSES: [&str; 4] = [
    "org.deeplearning4j.ui.stats.impl.SbeStatsReport",
    "org.deeplearning4j.ui.model.stats.impl.JavaStatsReport",
    "org.deeplearning4j.ui.model.stats.impl.SbeStatsInitializationReport",
    "org.deeplearning4j.ui.storage.impl.SbeStorageMetaData",
];
const KEY: &[u8] = &[0; 8];

#[derive(Debug, Default, PartialEq)]
struct Outcome {
    messages: Vec<Message>,
    damage: Vec<Cause>,
    foreign: usize,
}

fn drain(mut input: Input) -> Outcome {
    let mut outcome = Outcome::default();
    while let Some(event) = input.next_event().unwrap() {
        match event {
            Event::Message(frame) => outcome.messages.push(frame.view.into()),
            Event::Damaged(damage) => outcome.damage.push(damage.cause),
            _ => outcome.foreign += 1,
        }
    }
    outcome
}

fn read(bytes: Vec<u8>) -> Outcome {
    drain(Input::from_stream(Cursor::new(bytes), InputOptions::default()).unwrap())
}

fn header_faults(causes: &[Cause]) -> Vec<StoreFault> {
    let fault = |cause: &Cause| match cause {
        Cause::Store { record: 0, fault, .. } => *fault,
        other => panic!("{other}"),
    };
    causes.iter().map(fault).collect()
}

fn update(timestamp_ms: i64, session: &str, worker: &str) -> Message {
    StatsReport { timestamp_ms, ..StatsReport::new(session, worker) }.into()
}

fn large_update() -> Message {
    let metadata =
        Some(Metadata { class: "big".into(), items: (0..4).map(|byte| vec![byte; 50_000]).collect() });
    StatsReport { timestamp_ms: 9, metadata, ..StatsReport::default() }.into()
}

/// A store with every feature, and its messages in order.
fn rich_store(grown: bool) -> (Vec<u8>, Vec<Message>) {
    let messages = vec![
        StorageMetadata { timestamp_ms: 99, ..StorageMetadata::new("s", "w") }.into(),
        StaticInfo { timestamp_ms: 50, ..StaticInfo::new("s", "w") }.into(),
        update(1, "t", "a"),
        update(2, "s", "b"),
        update(2, "t", "a"),
        update(2, "t", "b"),
        large_update(),
    ];
    let mut store = Builder::new();
    store.classes(&CLASSES);
    store.item(0, &update(1, "replaced", "").to_vec().unwrap());
    if grown {
        store.grow_index();
    }
    let classes = [3, 2, 0, 0, 0, 0, 0];
    let padded = |message: &Message| [message.to_vec().unwrap(), vec![0; 10]].concat();
    let ids: Vec<_> = messages
        .iter()
        .zip(classes)
        .rev()
        .map(|(message, class)| store.item(class, &padded(message)))
        .collect();
    let foreign = store.item(1, b"\xAC\xED\0\x05");

    let colliding = store.leaf(&[(KEY, ids[1]), (KEY, foreign), (KEY, ids[4])]);
    let deepest = (0..4).fold(colliding, |child, _| Child::Directory(store.directory(&[child])));
    let plain = store.leaf(&[(KEY, ids[0])]);
    store.map("&&&t@@@StatsListener@@@a#1", &[plain, deepest, Child::Directory(0)]);
    let other = [store.leaf(&[(KEY, ids[2])]), store.leaf(&[(KEY, ids[3])])];
    store.map("&&&s@@@StatsListener@@@b", &other);
    for (name, id) in [("staticInfo", ids[5]), ("storageMetaData", ids[6])] {
        let leaf = store.leaf(&[(&java_key(), id)]);
        store.map(name, &[leaf]);
    }
    (store.finish(), messages)
}

#[test]
fn chains_directories_collisions_and_extra_index_pages() {
    for grown in [false, true] {
        let (bytes, messages) = rich_store(grown);
        assert_eq!(Store::new(Cursor::new(&bytes)).unwrap().len(), messages.len());
        assert_eq!(read(bytes), Outcome { messages, damage: vec![], foreign: 1 });
    }
}

#[test]
fn a_file_is_recognised_and_left_as_it_was() {
    let (bytes, messages) = rich_store(false);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &bytes).unwrap();
    let input = Input::open(&file).unwrap();
    assert_eq!(input.content(), Some(Content::Dl4jStore));
    assert_eq!(drain(input).messages, messages);
    assert!(std::fs::read(&file).unwrap() == bytes);
}

#[test]
fn an_empty_store_is_valid() {
    assert!(Store::new(Cursor::new(Builder::new().finish())).unwrap().is_empty());
    assert_eq!(read(Builder::new().finish()), Outcome::default());
}

/// Reads a store with the child that `bad` builds between two good ones.
#[track_caller]
fn damage_from(bad: impl FnOnce(&mut Builder) -> Child) -> Cause {
    let mut store = Builder::new();
    store.classes(&CLASSES);
    let messages = vec![update(1, "s", "w"), update(2, "s", "w")];
    let items: Vec<_> = messages.iter().map(|message| store.item(0, &message.to_vec().unwrap())).collect();
    let children = [store.leaf(&[(KEY, items[0])]), bad(&mut store), store.leaf(&[(KEY, items[1])])];
    store.map("&&&s@@@t@@@w", &children);
    let outcome = read(store.finish());
    assert_eq!((outcome.messages, outcome.damage.len()), (messages, 1));
    outcome.damage[0]
}

#[test]
fn reading_goes_on_after_each_kind_of_fault() {
    type Case = (StoreFault, fn(&mut Builder) -> Child);
    let cases: [Case; 11] = [
        (StoreFault::Missing, |_| Child::Leaf(1 << 60)),
        (StoreFault::Missing, |_| Child::Leaf(5)),
        (StoreFault::Missing, |store| Child::Leaf(store.described(0xFFFE << 48))),
        (StoreFault::OutOfBounds, |store| Child::Leaf(store.described(100 << 48 | 1 << 40))),
        (StoreFault::OutOfBounds, |store| Child::Leaf(store.described(100 << 48 | 64))),
        (StoreFault::Malformed, |store| Child::Leaf(store.record(&varint(3 << 60)))),
        (StoreFault::Malformed, |store| Child::Directory(store.record(&[0xFF; 40]))),
        (StoreFault::Cycle, |store| Child::Directory(store.directory(&[Child::Directory(store.next_id)]))),
        (StoreFault::Cycle, |store| {
            let itself = 16 << 48 | store.bytes.len() as u64 | 8;
            store.chunk(Some(itself), &[0; 8]);
            Child::Leaf(store.described(itself))
        }),
        (StoreFault::TooDeep, |store| {
            (0..5).fold(Child::Leaf(5), |child, _| Child::Directory(store.directory(&[child])))
        }),
        (StoreFault::Check, |store| {
            let id = store.record(&[0x80]);
            let slot = store.slot(id);
            store.bytes[slot + 7] ^= 1;
            Child::Leaf(id)
        }),
    ];
    for (index, (expected, bad)) in cases.into_iter().enumerate() {
        let cause = damage_from(bad);
        assert!(matches!(cause, Cause::Store { fault, .. } if fault == expected), "case {index}: {cause}");
    }
    let cut_item = damage_from(|store| {
        let item = store.item(0, &update(3, "s", "w").to_vec().unwrap()[..50]);
        store.leaf(&[(KEY, item)])
    });
    assert!(matches!(cut_item, Cause::Invalid(_)));
}

#[test]
fn records_that_share_their_bytes_cannot_multiply_the_work() {
    let mut store = Builder::new();
    let item = [&[0; 4], &*update(1, "s", "w").to_vec().unwrap(), &[0; 60_000]].concat();
    let shared = store.chunk(None, &item);
    let aliases: Vec<_> = (0..30_000).map(|_| (KEY, store.described(shared))).collect();
    let leaf = store.leaf(&aliases);
    store.map("&&&s@@@t@@@w", &[leaf]);
    let outcome = read(store.finish());
    assert!(outcome.messages.len() < 60, "{}", outcome.messages.len());
    assert_eq!(outcome.damage.len(), 10_001);
    assert_eq!(header_faults(&outcome.damage[10_000..]), [StoreFault::TooMuch]);
}

#[test]
fn a_damaged_header_costs_no_message() {
    let (mut bytes, messages) = rich_store(true);
    bytes[39] ^= 1;
    bytes[(2 << 20) + 8..][..8].copy_from_slice(&mixed(2 << 20).to_be_bytes());
    let outcome = read(bytes);
    assert_eq!(header_faults(&outcome.damage), [StoreFault::Check, StoreFault::Cycle]);
    assert_eq!((outcome.messages, outcome.foreign), (messages, 1));
}

#[test]
fn a_record_over_the_limit_is_damage() {
    let (bytes, messages) = rich_store(false);
    let options = InputOptions::default().with_max_message_len(100_000);
    let outcome = drain(Input::from_stream(Cursor::new(bytes), options).unwrap());
    assert_eq!(outcome.messages, messages[..6]);
    assert!(matches!(outcome.damage[..], [Cause::TooLarge { limit: 100_000, .. }]));
}

#[test]
fn the_limit_spares_the_catalog_and_the_maps() {
    let (bytes, messages) = rich_store(false);
    let longest = messages[..6].iter().map(|message| message.to_vec().unwrap().len()).max().unwrap();
    let options = InputOptions::default().with_max_message_len(longest + 10);
    assert_eq!(drain(Input::from_stream(Cursor::new(bytes), options).unwrap()).messages, messages[..6]);
}

#[test]
fn a_store_without_a_usable_header_or_catalog_is_an_error() {
    let (bytes, _) = rich_store(false);
    let encrypted = [&bytes[..7], &[1], &bytes[8..]].concat();
    for (bytes, problem) in
        [(&*encrypted, "feature"), (&bytes[..100], "cut short"), (&bytes[..1 << 20], "record 1 ")]
    {
        let error = Store::new(Cursor::new(bytes)).unwrap_err();
        assert!(matches!(error, Error::Unreadable(_)) && error.to_string().contains(problem), "{error}");
    }
}

#[test]
fn a_file_shorter_than_its_header_says_is_named_as_cut_short() {
    let mut store = Builder::new();
    store.set_word(40, mixed(2 << 20));
    store.map("staticInfo", &[]);
    let mut bytes = store.finish();
    assert_eq!(header_faults(&read(bytes.clone()).damage), [StoreFault::Truncated]);
    assert_eq!(
        Store::new(Cursor::new(&bytes[..1 << 20])).unwrap_err().to_string(),
        "nothing can be read: bytes 1048576..2097152 are damaged: the store is cut short"
    );
    bytes.resize(2 << 20, 0);
    assert_eq!(read(bytes), Outcome::default());
}

#[test]
fn a_map_whose_name_sorts_among_the_properties_of_another_is_no_damage() {
    let mut store = Builder::new();
    let messages = vec![update(1, "s", "w"), update(2, "s", "w#s")];
    for message in &messages {
        let item = store.item(0, &message.to_vec().unwrap());
        let leaf = store.leaf(&[(KEY, item)]);
        store.map(&format!("&&&s@@@t@@@{}", message.origin().worker_id), &[leaf]);
    }
    assert_eq!(read(store.finish()), Outcome { messages, ..Outcome::default() });
}

#[test]
#[ignore = "needs STATWIRE_CORPUS"]
fn real_stores_give_exactly_their_reports() {
    for name in ["empty", "grown", "killed", "linked-and-stale", "mnist-0.9.1", "spark-m2.1"] {
        let path = |extension| corpus().join(format!("dl4j-stores/{name}.{extension}"));
        let outcome = drain(Input::open(path("dl4j")).unwrap());
        assert_eq!((outcome.damage, outcome.foreign), (vec![], 0), "{name}");
        let lines =
            outcome.messages.iter().map(|message| canonical(&serde_json::to_string(message).unwrap()));
        assert!(lines.eq(canonical_lines(&std::fs::read_to_string(path("jsonl")).unwrap())), "{name}");
    }
}
