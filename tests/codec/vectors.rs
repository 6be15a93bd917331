//! Bytes that DL4J wrote.

use std::fs;
use std::path::Path;

use statwire::messages::dl4j::types::UpdateFieldsPresent as Flags;
use statwire::messages::dl4j::update;
use statwire::{Message, StatsReport};

use crate::support::{canonical, corpus, invariants, vector, vectors};

/// The flags that DL4J forgets, as the report calls for them.
fn forgotten_flags(report: &StatsReport) -> Flags {
    let params = || report.params.iter();
    Flags::default()
        .with(Flags::HISTOGRAM_GRADIENTS, params().any(|param| param.gradients.histogram.is_some()))
        .with(Flags::STDEV_PARAMETERS, params().any(|param| param.parameters.stdev.is_some()))
        .with(Flags::STDEV_GRADIENTS, params().any(|param| param.gradients.stdev.is_some()))
        .with(Flags::STDEV_UPDATES, params().any(|param| param.updates.stdev.is_some()))
        .with(Flags::STDEV_ACTIVATIONS, report.layers.iter().any(|layer| layer.activations.stdev.is_some()))
}

/// Gives the number of vectors in `folder`.
fn check_folder(folder: &Path, exact: bool) -> usize {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| path.extension().unwrap() == "sbe").collect();
    for path in &paths {
        let mut bytes = fs::read(path).unwrap();
        let json = fs::read_to_string(path.with_extension("json")).unwrap();
        let decoded = serde_json::to_string(&invariants::read_everything(&bytes).unwrap()).unwrap();
        assert_eq!(canonical(&decoded), canonical(&json), "{path:?}");
        if exact {
            let message: Message = serde_json::from_str(&json).unwrap();
            if let Message::Update(report) = &message {
                let flags = update::peek(&bytes).unwrap().fields_present() | forgotten_flags(report);
                bytes[24..28].copy_from_slice(&flags.0.to_le_bytes());
            }
            assert!(message.to_vec().unwrap() == bytes, "{path:?}");
        }
    }
    paths.len()
}

#[test]
fn the_small_vectors_match() {
    assert_eq!(check_folder(&vectors().join("exact"), true), 27);
    assert_eq!(check_folder(&vectors().join("read-only"), false), 3);
}

#[test]
#[ignore = "needs STATWIRE_CORPUS"]
fn the_large_vectors_match() {
    assert_eq!(check_folder(&corpus().join("vectors/exact"), true), 28);
    assert_eq!(check_folder(&corpus().join("vectors/workloads"), true), 4);
}

#[test]
fn every_prefix_is_cut_short() {
    for name in ["everything", "static-full", "storage-metadata"] {
        let bytes = vector(name);
        for len in 0..bytes.len() {
            let error = invariants::read_everything(&bytes[..len]).unwrap_err();
            assert_eq!(error.kind(), statwire::wire::DecodeErrorKind::Truncated, "{name} at {len}");
        }
    }
}

#[test]
fn every_single_byte_change_gives_a_value_or_a_located_error() {
    let mut bytes = vector("everything");
    let (mut reused, mut refused) = (StatsReport::default(), 0);
    let changes = Vec::from_iter(crate::support::sampled(
        (0..bytes.len()).flat_map(|index| (0..=u8::MAX).map(move |byte| (index, byte))),
    ));
    for &(index, byte) in &changes {
        let original = std::mem::replace(&mut bytes[index], byte);
        if let Err(error) = reused.decode_from(&bytes) {
            assert!(error.offset() <= bytes.len() && error.to_string().starts_with(error.element()));
            refused += 1;
        }
        if byte == original ^ 1 {
            let _ = invariants::read_everything(&bytes);
        }
        bytes[index] = original;
    }
    assert!((changes.len() / 58..changes.len() * 255 / 256).contains(&refused), "{refused}");
}
