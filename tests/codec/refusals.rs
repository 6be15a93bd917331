//! Each kind of bad message, with the error that it gets.

use statwire::report::{Histogram, Layer, Param, Performance, Stats};
use statwire::wire::DecodeErrorKind::{self, *};
use statwire::{MessageView, ReportView, StatsReport};

use crate::support::vector;

// Offsets in the message of `one_param`.
const PERFORMANCE: usize = 44;
const NAME: usize = 60;
const ENTRIES: usize = 65;
const SUMMARIES: usize = 73;
const HISTOGRAMS: usize = 107;

fn stats() -> Stats {
    Stats::new(1.0, 2.0, 3.0).with_histogram(Histogram::new(0.0, 1.0, [5, 6]))
}

fn one_param() -> Vec<u8> {
    let param = Param { parameters: stats(), ..Param::new("w") };
    StatsReport { params: vec![param], ..StatsReport::default() }.to_vec().unwrap()
}

fn changed(mut bytes: Vec<u8>, index: usize, byte: u8) -> Vec<u8> {
    bytes[index] = byte;
    bytes
}

#[track_caller]
fn assert_refused(bytes: &[u8], kind: DecodeErrorKind, element: &str, offset: usize) {
    let error = MessageView::parse(bytes).unwrap_err();
    assert_eq!((error.kind(), error.element(), error.offset()), (kind, element, offset));
    assert_eq!(error.is_foreign(), matches!(kind, ForeignSchema { .. } | ForeignTemplate { .. }));
}

#[test]
fn foreign_ids() {
    assert_refused(&changed(one_param(), 4, 9), ForeignSchema { id: 9 }, "messageHeader", 0);
    assert_refused(&changed(one_param(), 2, 9), ForeignTemplate { id: 9 }, "messageHeader", 0);
    assert_eq!(ReportView::parse(&vector("static-full")).unwrap_err().kind(), ForeignTemplate { id: 1 });
    assert_eq!(ReportView::peek(&vector("static-full")).unwrap_err().kind(), ForeignTemplate { id: 1 });
}

#[test]
fn a_message_that_is_cut_short() {
    assert_refused(&one_param()[..7], Truncated, "messageHeader", 0);
    assert_refused(
        &one_param()[..SUMMARIES + 9],
        Truncated,
        "Update.perParameterStats.summaryStat",
        SUMMARIES + 4,
    );
    let error = MessageView::parse(&one_param()[..39]).unwrap_err();
    assert_eq!(error.to_string(), "Update at byte 8: the message is cut short, and needs at least 40 bytes");
}

#[test]
fn short_blocks() {
    let short = changed(one_param(), 0, 31);
    assert_eq!(ReportView::parse(&short).unwrap_err().kind(), BlockTooShort { len: 31, required: 32 });
    // Among messages of any kind, it is another schema's with the same ids.
    assert_eq!(MessageView::parse(&short).unwrap_err().kind(), ForeignSchema { id: 1 });
    let (kind, element) = (BlockTooShort { len: 9, required: 10 }, "Update.perParameterStats.summaryStat");
    assert_refused(&changed(one_param(), SUMMARIES, 9), kind, element, SUMMARIES);
    let (kind, element) = (BlockTooShort { len: 20, required: 21 }, "Update.perParameterStats.histograms");
    assert_refused(&changed(one_param(), HISTOGRAMS, 20), kind, element, HISTOGRAMS + 4);
}

#[test]
fn invalid_utf8() {
    assert_refused(&changed(one_param(), NAME, 0xFF), InvalidUtf8, "Update.paramNames.paramName", NAME);
    let bytes = StatsReport { session_id: "ab".into(), ..StatsReport::default() }.to_vec().unwrap();
    assert_refused(&changed(bytes, 73, 0xC3), InvalidUtf8, "Update.sessionID", 73);
}

#[test]
fn a_name_that_is_valid_only_together_with_the_next_length() {
    let params = vec![Param::new("w"), Param::new("x".repeat(0xA9))];
    let bytes = StatsReport { params, ..StatsReport::default() }.to_vec().unwrap();
    assert_refused(&changed(bytes, NAME, 0xC3), InvalidUtf8, "Update.paramNames.paramName", NAME);
}

#[test]
fn an_id_that_is_valid_only_together_with_the_next_length() {
    let bytes = StatsReport { session_id: "a".into(), type_id: "x".repeat(0xA9), ..StatsReport::default() };
    assert_refused(&changed(bytes.to_vec().unwrap(), 72, 0xC3), InvalidUtf8, "Update.sessionID", 72);
}

#[test]
fn a_bin_count_that_disagrees_with_its_group() {
    let element = "Update.perParameterStats.histograms.histogramCounts";
    let kind = CountMismatch { expected: 3, found: 2 };
    assert_refused(&changed(one_param(), HISTOGRAMS + 21, 3), kind, element, HISTOGRAMS + 29);
}

#[test]
fn more_or_fewer_entries_than_names() {
    let mut unnamed = changed(one_param(), NAME - 6, 0);
    unnamed.drain(NAME - 4..=NAME);
    assert_refused(
        &unnamed,
        CountMismatch { expected: 0, found: 1 },
        "Update.perParameterStats",
        ENTRIES - 1,
    );

    let mut extra_name = changed(one_param(), NAME - 6, 2);
    extra_name.splice(NAME + 1..NAME + 1, [0; 4]);
    assert_refused(
        &extra_name,
        CountMismatch { expected: 2, found: 1 },
        "Update.perParameterStats",
        ENTRIES + 8,
    );
}

#[test]
fn a_second_performance_entry() {
    let report = StatsReport { performance: Some(Performance::default()), ..StatsReport::default() };
    let mut bytes = changed(report.to_vec().unwrap(), PERFORMANCE + 2, 2);
    bytes.splice(PERFORMANCE + 4..PERFORMANCE + 4, [0; 32]);
    assert_refused(&bytes, Repeated, "Update.performance", PERFORMANCE + 36);
}

#[test]
fn the_same_statistic_twice() {
    let element = "Update.perParameterStats.summaryStat";
    assert_refused(&changed(one_param(), SUMMARIES + 15, 0), Repeated, element, SUMMARIES + 14);

    let mut bytes = changed(one_param(), HISTOGRAMS + 2, 2);
    let histogram = bytes[HISTOGRAMS + 4..HISTOGRAMS + 37].to_vec();
    bytes.splice(HISTOGRAMS + 4..HISTOGRAMS + 4, histogram);
    assert_refused(&bytes, Repeated, "Update.perParameterStats.histograms", HISTOGRAMS + 37);

    assert_refused(&changed(vector("memory-cpu-only"), 53, 0), Repeated, "Update.memoryUse", 53);
    // The first device's entry, after all four of the host.
    assert_refused(&changed(vector("everything"), 80, 3), Repeated, "Update.memoryUse", 80);
}

#[test]
fn a_statistic_on_the_wrong_kind_of_tensor() {
    for index in [SUMMARIES + 4, HISTOGRAMS + 4] {
        assert_refused(&changed(one_param(), index, 3), Misplaced, "Update.perParameterStats", ENTRIES + 4);
        let report = StatsReport { layers: vec![Layer::new("w", stats())], ..StatsReport::default() };
        assert_refused(
            &changed(report.to_vec().unwrap(), index, 1),
            Misplaced,
            "Update.perParameterStats",
            ENTRIES + 4,
        );
    }
}

#[test]
fn a_failed_decode_leaves_the_report_alone() {
    let mut report = StatsReport::decode(&vector("everything")).unwrap();
    let bytes = one_param();
    report.decode_from(&bytes[..bytes.len() - 1]).unwrap_err();
    assert_eq!(report, StatsReport::decode(&vector("everything")).unwrap());
}

#[test]
fn full_entries_end_where_their_group_and_their_names_do() {
    for stats in [stats(), Stats::new(1.0, 2.0, 3.0)] {
        let param =
            Param { parameters: stats.clone(), gradients: stats.clone(), updates: stats, ..Param::new("w") };
        let mut bytes = StatsReport { params: vec![param; 2], ..StatsReport::default() }.to_vec().unwrap();
        // The second name moves to the layers.
        bytes[NAME - 6] = 1;
        bytes[NAME + 1..NAME + 10].rotate_left(5);
        bytes[NAME + 3] = 1;
        assert_eq!(MessageView::parse(&bytes).unwrap_err().kind(), Misplaced);
    }

    let layers = vec![Layer::new("w", stats()); 2];
    let bytes = StatsReport { layers, ..StatsReport::default() }.to_vec().unwrap();
    // With one entry fewer, the second is read as the parts that follow the group.
    let error = MessageView::parse(&changed(bytes, ENTRIES + 7, 1)).unwrap_err();
    assert_eq!((error.kind(), error.element()), (Truncated, "Update.sessionID"));
}
