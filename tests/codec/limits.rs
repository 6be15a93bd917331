//! The limits of writing, and reports that DL4J cannot write.

use bytes::BytesMut;
use statwire::Encode;
use statwire::report::*;
use statwire::wire::EncodeErrorKind::{self, *};

#[track_caller]
fn assert_round_trip(report: &StatsReport) {
    assert_eq!(&StatsReport::decode(&report.to_vec().unwrap()).unwrap(), report);
}

#[track_caller]
fn assert_refused(message: &impl Encode, kind: EncodeErrorKind, element: &str) {
    let (mut vec, mut bytes) = (vec![1, 2], BytesMut::from(&[1, 2][..]));
    for result in [message.encode(&mut []), message.append_to(&mut vec), message.append_to(&mut bytes)] {
        assert_eq!(result.map_err(|error| (error.kind(), error.element())), Err((kind, element)));
    }
    assert_eq!((&*vec, &*bytes), (&[1, 2][..], &[1, 2][..]));
}

const ONE_TOO_MANY: EncodeErrorKind = TooMany { count: 65_535, limit: 65_534 };

fn full() -> Stats {
    Stats::new(1.0, 2.0, 3.0).with_histogram(Histogram::new(0.0, 1.0, [5, 6]))
}

#[test]
fn a_layer_may_lack_what_another_has() {
    let layers =
        vec![Layer::new("a", full()), Layer::new("b", Stats { mean: None, histogram: None, ..full() })];
    assert_round_trip(&StatsReport { layers, ..StatsReport::default() });
}

#[test]
fn a_frozen_layer_has_no_gradients() {
    let frozen = Param { parameters: full(), ..Param::new("frozen") };
    let trained = Param { parameters: full(), gradients: full(), updates: full(), ..Param::new("trained") };
    assert_round_trip(&StatsReport { params: vec![frozen, trained], ..StatsReport::default() });
}

#[test]
fn a_parameter_and_a_layer_may_share_a_name() {
    let params = vec![Param { parameters: full(), ..Param::new("x") }];
    assert_round_trip(&StatsReport {
        params,
        layers: vec![Layer::new("x", full())],
        ..StatsReport::new("s", "w")
    });
}

#[test]
fn a_missing_learning_rate_beside_a_present_one_is_zero() {
    let params = vec![Param::new("a"), Param { learning_rate: Some(0.5), ..Param::new("b") }];
    let bytes = StatsReport { params, ..StatsReport::default() }.to_vec().unwrap();
    let rates: Vec<_> =
        ReportView::parse(&bytes).unwrap().params().map(|param| param.learning_rate).collect();
    assert_eq!(rates, [Some(0.0), Some(0.5)]);
}

#[test]
fn blobs_hold_65534_bytes() {
    let with_blob = |len| StatsReport {
        metadata: Some(Metadata { class: String::new(), items: vec![vec![7; len]] }),
        ..StatsReport::default()
    };
    assert_round_trip(&with_blob(65_534));
    assert_eq!(
        with_blob(65_535).to_vec().unwrap_err().to_string(),
        "Update.dataSetMetaDataBytes.metaDataBytes: 65535 entries exceed the limit of 65534",
    );
    let metadata = StorageMetadata { extra: vec![0; 65_535], ..StorageMetadata::default() };
    assert_refused(&metadata, ONE_TOO_MANY, "StorageMetaData.extraMetaDataBytes");
}

#[test]
fn groups_hold_65534_entries() {
    let mut report = StatsReport { params: vec![Param::default(); 65_534], ..StatsReport::default() };
    assert_round_trip(&report);
    report.layers.push(Layer::default());
    assert_refused(&report, ONE_TOO_MANY, "Update.perParameterStats");
    report.params.push(Param::default());
    assert_refused(&report, ONE_TOO_MANY, "Update.paramNames");

    let layers = vec![Layer::new("", full().with_histogram(Histogram::new(0.0, 1.0, vec![0; 65_535])))];
    let report = StatsReport { layers, ..StatsReport::default() };
    assert_refused(&report, ONE_TOO_MANY, "Update.perParameterStats.histograms.histogramCounts");
}

#[test]
fn hardware_holds_255_devices() {
    let with_devices = |count| StaticInfo {
        hardware: Some(Hardware { devices: vec![Device::default(); count], ..Hardware::default() }),
        ..StaticInfo::default()
    };
    assert_eq!(StaticInfo::decode(&with_devices(255).to_vec().unwrap()).unwrap(), with_devices(255));
    assert_refused(&with_devices(256), TooMany { count: 256, limit: 255 }, "StaticInfo.hwDeviceInfoGroup");
}

#[test]
fn text_holds_a_gibibyte() {
    // Zeroed pages are not touched by being read, so this costs no memory.
    let text = String::from_utf8(vec![0; (1 << 30) + 1]).unwrap();
    let mut report = StatsReport { session_id: text, ..StatsReport::default() };
    assert_refused(&report, TooLong { len: (1 << 30) + 1, limit: 1 << 30 }, "Update.sessionID");
    report.session_id.pop();
    assert_eq!(report.encode_to(statwire::wire::CountSink::new()), Ok(84 + (1 << 30)));
}
