//! In a log, damage costs only the records that it touches. In the other framings it may stop reading.

use std::slice;

use statwire::io::{Cause, Framing, SliceReader};

use super::sample::{Sample, damage};
use crate::support::reading::{
    FRAMINGS, Seen, carrying, foreign, framed, messages, read, read_in_steps, update,
};
use crate::support::vector;

/// Each place with each mask that changes its byte.
fn changes(places: std::ops::Range<usize>) -> impl Iterator<Item = (usize, u8)> {
    crate::support::sampled(places.flat_map(|at| (1..=255).map(move |mask| (at, mask))))
}

fn read_slice(bytes: &[u8]) -> Vec<Seen> {
    SliceReader::new(bytes).unwrap().map(Seen::from).collect()
}

/// Every value of every byte. One value of each also goes through the buffered reader.
fn for_each_change(bytes: &[u8], check: impl Fn(usize, u8, Vec<Seen>)) {
    let mut changed = bytes.to_vec();
    for (at, mask) in changes(0..bytes.len()) {
        changed[at] = bytes[at] ^ mask;
        check(at, mask, if mask == 1 << (at % 8) { read(&changed) } else { read_slice(&changed) });
        changed[at] = bytes[at];
    }
}

fn assert_each_change_costs_its_record(log: &Sample) {
    for_each_change(&log.bytes, |at, mask, seen| {
        let hit = log.ranges.iter().find(|range| range.contains(&at)).unwrap();
        assert_eq!(damage(&seen), slice::from_ref(hit), "byte {at} ^ {mask}");
        assert_eq!(messages(&seen), log.messages_where(|range| range != hit), "byte {at} ^ {mask}");
    });
}

fn nested(framing: Framing) -> Sample {
    let inner = Sample::updates(framing, 2).bytes;
    Sample::of(framing, vec![carrying(&[&inner, &inner]), update("after", 9)])
}

#[test]
fn every_cut_leaves_the_whole_records_and_a_tail() {
    for sample in FRAMINGS.into_iter().flat_map(|framing| [Sample::small(framing), nested(framing)]) {
        for len in 0..=sample.bytes.len() {
            assert_eq!(read(&sample.bytes[..len]), sample.events_up_to(len), "cut at {len}");
        }
    }
}

#[test]
fn a_changed_byte_costs_its_record() {
    assert_each_change_costs_its_record(&Sample::small(Framing::Log));
    assert_each_change_costs_its_record(&Sample::updates(Framing::Log, 1));
}

#[test]
fn a_changed_byte_does_not_release_a_log_in_a_blob() {
    assert_each_change_costs_its_record(&nested(Framing::Log));
}

#[test]
fn a_run_of_zeros_costs_the_records_that_it_changes() {
    let log = Sample::updates(Framing::Log, 38);
    for start in 0..log.bytes.len() {
        let mut bytes = log.bytes.clone();
        bytes[start..].iter_mut().take(4096).for_each(|byte| *byte = 0);
        let is_intact = |range: &std::ops::Range<usize>| bytes[range.clone()] == log.bytes[range.clone()];
        let seen = if start % 13 == 0 { read(&bytes) } else { read_slice(&bytes) };
        assert_eq!(messages(&seen), log.messages_where(is_intact), "zeros from {start}");
        assert!(!damage(&seen).is_empty());
    }
}

#[test]
fn a_cut_log_followed_by_another_loses_only_the_cut_record() {
    let first = Sample::of(Framing::Log, ["empty", "activations-only", "static-full"].map(vector).into());
    for second in [1, 6].map(|count| Sample::updates(Framing::Log, count)) {
        for len in 0..=first.bytes.len() {
            let bytes = [&first.bytes[..len], &second.bytes].concat();
            let seen = read(&bytes);
            // The second log can happen to supply the very bytes that the first lacks.
            let is_whole =
                |range: &std::ops::Range<usize>| bytes.get(range.clone()) == first.bytes.get(range.clone());
            assert_eq!(
                messages(&seen),
                [first.messages_where(is_whole), second.messages.clone()].concat(),
                "cut at {len}"
            );
            assert!(damage(&seen).iter().all(|range| range.end == len), "cut at {len}");
        }
    }
}

#[test]
fn records_that_outlast_a_cut_blob_are_not_part_of_it() {
    let first = framed(Framing::Log, &[carrying(&[&[7; 300], &[7; 3000]])]);
    let second = Sample::updates(Framing::Log, 4);
    assert_eq!(messages(&read(&[&first[..100], &second.bytes].concat())), second.messages);
}

#[test]
fn a_cut_sofh_stream_followed_by_another_says_where_reading_stopped() {
    let (first, second) =
        (framed(Framing::Sofh, &[vector("activations-only")]), Sample::updates(Framing::Sofh, 6));
    for len in 6..first.len() {
        let bytes = [&first[..len], &second.bytes].concat();
        // The cut frame takes the bytes that it lacks from the second stream.
        let expected = match second.ranges.iter().position(|range| len + range.start == first.len()) {
            Some(next) => (second.messages[next..].to_vec(), vec![]),
            None => (vec![], Vec::from_iter(Some(first.len()..bytes.len()))),
        };
        let seen = read(&bytes);
        assert_eq!((messages(&seen[1..]), damage(&seen[1..])), expected, "cut at {len}");
    }
}

/// Without checksums a change can pass as data, or cost all that follows it.
#[test]
fn a_changed_byte_in_sofh_or_raw_spares_the_messages_before_it() {
    for framing in [Framing::Sofh, Framing::Raw] {
        let sample = Sample::updates(framing, 3);
        let (hit, mut bytes) = (sample.ranges[1].clone(), sample.bytes.clone());
        for (at, mask) in changes(hit.clone()) {
            bytes[at] ^= mask;
            let seen = if mask == 1 << (at % 8) { read(&bytes) } else { read_slice(&bytes) };
            bytes[at] ^= mask;
            assert_eq!(seen[..1], sample.events_up_to(hit.start), "byte {at} ^ {mask}");
            if framing == Framing::Sofh && at >= hit.start + 6 {
                assert_eq!(seen.last(), sample.events_up_to(usize::MAX).last(), "byte {at} ^ {mask}");
            }
        }
    }
}

#[test]
fn a_bad_sofh_header_or_raw_message_stops_reading() {
    // In the encoding type, the schema id and a text.
    for (framing, at, cause) in [
        (Framing::Sofh, 4, "no valid SOFH header, so the frames from there on cannot be found"),
        (Framing::Raw, 4, "so the raw messages from there on cannot be found"),
        (Framing::Raw, 73, "not valid UTF-8, so the raw messages from there on cannot be found"),
    ] {
        let mut sample = Sample::updates(framing, 4);
        let start = sample.ranges[1].start;
        sample.bytes[start + at] = 0xFF;
        let seen = read(&sample.bytes);
        let [Seen::Message(..), Seen::Damaged(range, found)] = &seen[..] else { panic!("{seen:?}") };
        assert_eq!(*range, start as u64..sample.bytes.len() as u64);
        assert!(found.to_string().ends_with(cause), "{found}");
    }
}

#[test]
fn many_damaged_messages_do_not_use_up_the_recovery() {
    for framing in [Framing::Log, Framing::Sofh] {
        let mut sample = Sample::updates(framing, 30_000);
        let header = sample.bytes.windows(8).position(|bytes| sample.messages[0].starts_with(bytes)).unwrap();
        for (index, range) in sample.ranges.iter().enumerate().skip(1).step_by(10) {
            // Invalid text, and a length of text that reaches beyond the input.
            sample.bytes[range.start + header + if index % 20 == 1 { 73 } else { 71 }] = 0xFF;
        }
        let seen = read_in_steps(&sample.bytes, None, 4096).unwrap();
        assert_eq!((messages(&seen).len(), damage(&seen).len()), (27_000, 3000), "{framing}");
    }
}

#[test]
fn foreign_and_invalid_records_are_skipped_whole() {
    for framing in [Framing::Log, Framing::Sofh] {
        let good = update("worker-0", 1);
        let mut unknown_template = good.clone();
        unknown_template[2] = 77;
        let sample = Sample::of(framing, vec![foreign(), unknown_template, good[..50].into(), good.clone()]);
        let range = |index: usize| sample.ranges[index].start as u64..sample.ranges[index].end as u64;
        let seen = read(&sample.bytes);
        assert_eq!(seen[..2], [Seen::Foreign(range(0)), Seen::Foreign(range(1))]);
        assert_eq!((damage(&seen[2..]), messages(&seen)), (sample.ranges[2..3].into(), vec![good]));
    }
}

#[test]
fn padding_and_newer_blocks_are_no_damage() {
    let mut newer = update("worker-0", 1);
    newer[0] += 4;
    newer.splice(40..40, [7; 4]);
    let padded = [update("worker-0", 2), vec![0; 3]].concat();
    for framing in FRAMINGS {
        let seen = read(&framed(framing, &[&newer, &padded, &newer]));
        assert_eq!((messages(&seen).len(), damage(&seen)), (3, vec![]), "{framing}");
    }
}

/// A writer would remove a tail, so only what a killed writer can leave counts as one.
#[test]
fn a_short_end_that_starts_no_record_is_damage_and_no_tail() {
    // Fewer bytes than these could start a record.
    for (framing, shortest) in [(Framing::Log, 5), (Framing::Sofh, 6), (Framing::Raw, 8)] {
        for len in shortest..30 {
            let whole = framed(framing, &[update("w", 1)]);
            let seen = read(&[&whole[..], &vec![0xAA; len]].concat());
            assert_eq!(damage(&seen), slice::from_ref(&(whole.len()..whole.len() + len)), "{framing}");
        }
    }
}

#[test]
fn a_cut_record_with_a_bad_header_is_damage_and_no_tail() {
    let mut log = Sample::updates(Framing::Log, 2);
    let last = log.ranges[1].clone();
    log.bytes[last.start + 9] ^= 1;
    for len in last.start + 12..last.end {
        assert_eq!(
            read(&log.bytes[..len])[1..],
            [Seen::Damaged(last.start as u64..len as u64, Cause::Header)]
        );
    }
}
