//! Fills `corpus/` with valid inputs for each target to start from. It is a target itself, so that it
//! shares their build.
#![no_main]

#[allow(dead_code)]
#[path = "../tests/support/store_builder.rs"]
mod store_builder;

use std::fs;

use statwire::io::{Event, Frame, Framing, SliceReader, Writer};
use store_builder::{Builder, Child, java_key};

fn files(folder: &str, extension: &str) -> Vec<Vec<u8>> {
    let paths = fs::read_dir(format!("../{folder}")).unwrap().map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|own| own == extension))
        .map(|path| fs::read(path).unwrap())
        .collect()
}

fn save(target: &str, seeds: &[Vec<u8>]) {
    assert!(!seeds.is_empty(), "no seeds for {target}");
    fs::create_dir_all(format!("corpus/{target}")).unwrap();
    for (index, seed) in seeds.iter().enumerate() {
        fs::write(format!("corpus/{target}/seed-{index}"), seed).unwrap();
    }
}

fn framed(messages: &[Vec<u8>], framing: Framing) -> Vec<Vec<u8>> {
    let stream = |messages: &[Vec<u8>]| {
        let mut writer = Writer::new(Vec::new(), framing);
        messages.iter().for_each(|message| writer.write(&Frame::parse(message).unwrap()).unwrap());
        writer.flush().unwrap();
        writer.get_ref().clone()
    };
    messages.chunks(3).map(stream).collect()
}

/// In the short form that the `store` target expands.
fn store(message: &[u8]) -> Vec<u8> {
    let mut store = Builder::new();
    store.classes(&["SbeStatsReport", "Other"]);
    let last = store.chunk(None, &message[20..]);
    let first = store.chunk(Some(last), &[&[0; 4], &message[..20]].concat());
    let items = [store.described(first), store.item(1, b"other"), store.item(0, message)];
    let leaf = store.leaf(&[(&[0; 8], items[0]), (&[1; 8], items[1])]);
    let directory = store.directory(&[leaf]);
    store.map("&&&s@@@t@@@w", &[Child::Directory(directory)]);
    let leaf = store.leaf(&[(&java_key(), items[2])]);
    store.map("staticInfo", &[leaf]);
    let file = store.finish();
    [&file[..64], &file[32_864..][..16 + 8 * 256], &file[1 << 20..]].concat()
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |_unused: &[u8]| {});

fn write_seeds() {
    let mut messages = files("tests/vectors/exact", "sbe");
    let fixture = files("tests/fixtures", "statwire").concat();
    messages.extend(SliceReader::new(&fixture).unwrap().filter_map(|event| match event {
        Event::Message(frame) => Some(frame.bytes.to_vec()),
        _ => None,
    }));
    save("decode", &messages);
    save("round_trip", &messages);
    save("log", &framed(&messages, Framing::Log));
    save("frames", &[framed(&messages, Framing::Sofh), framed(&messages, Framing::Raw)].concat());
    let order = b"\x1B\0\x0B\0\x01\0\x07\0\0\0\x07\0\0\0BESZ6\0\0\x02\0\0\0\0\0".repeat(2);
    let udp = [
        &b"\0\0\0\0\0\0\0\0\x52\0\0\0\x52\0\0\0\x45\0\0\x52\0\0\0\0\x40\x11"[..],
        &[0; 15],
        b"\x3E\0\0",
        &order,
    ]
    .concat();
    let section = [0x0A0D_0D0A, 28, 0x1A2B_3C4D, 1, !0, !0, 28, 1, 20, 101, 0, 20, 6, 116, 0, 0, 0]
        .map(u32::to_le_bytes);
    let pcapng = [section.as_flattened(), &udp[8..], b"\0\0\x74\0\0\0"].concat();
    let inputs = [(0, &pcapng), (8, &udp), (16, &order), (24, &order)];
    save("captures", &inputs.map(|(kind, bytes)| [&[kind, 0, 0, 2, 9], &bytes[..]].concat()));
    save("store", &messages.iter().step_by(8).map(|message| store(message)).collect::<Vec<_>>());

    let body = |request: Vec<u8>| request.rsplit(|&byte| byte == b'\n').next().unwrap().to_vec();
    save("envelope", &files("tests/vectors/router", "http").into_iter().map(body).collect::<Vec<_>>());
    save("schema", &[files("schema", "xml"), files("tests/schemas/schemas", "xml")].concat());
}
