//! The packed step: its bytes, its check, and its way into DL4J's layout.

use statwire::report::*;
use statwire::wire::DecodeErrorKind::{self, *};
use statwire::wire::EncodeErrorKind;

use crate::support::invariants::{read_everything, round_trip};

/// The groups of `schema/statwire.xml` in order, with the size of an entry and whether the header is small.
const GROUPS: [(&str, u16, bool); 14] = [
    ("memory", 33, true),
    ("performance", 33, true),
    ("devices", 17, true),
    ("norms", 9, true),
    ("tensors", 105, false),
    ("extras", 33, false),
    ("scalars", 12, false),
    ("learningRates", 8, false),
    ("collectors", 12, true),
    ("blobs", 4, false),
    ("counts", 4, false),
    ("highCounts", 4, false),
    ("blobBytes", 1, false),
    ("text", 1, false),
];

/// A step that is put together here, and not by the encoder.
#[derive(Clone)]
struct Raw {
    /// The ends of the three ids.
    ids: [u32; 3],
    class_end: Option<u32>,
    groups: Vec<(&'static str, Vec<Vec<u8>>)>,
    /// What a later version adds to the root and to each tensor.
    growth: usize,
}

fn words(values: &[u32]) -> Vec<Vec<u8>> {
    values.iter().map(|value| value.to_le_bytes().into()).collect()
}

/// A tensor with a count of 7 and a maximum of 2.
fn row(offsets: [u32; 5], role: u8) -> Vec<u8> {
    let present = 0b0110_0001_u16.to_le_bytes();
    let figures = [7, 0, 0, 0, 0, 0, 2_f64.to_bits(), 0, 0, 0].map(u64::to_le_bytes).concat();
    [words(&offsets).concat(), vec![0xFE, 0xFF, role], present.into(), figures].concat()
}

fn named(end: u32, value: &[u8]) -> Vec<u8> {
    [&end.to_le_bytes(), value].concat()
}

impl Raw {
    /// The text is `wé`, `out`, `acc`, and the ids `s`, `t` and `w`.
    fn new() -> Self {
        let groups = vec![
            ("tensors", vec![row([0, 3, 2, 3, 4], 0), row([0, 3, 4, 4, 4], 1), row([3, 6, 5, 5, 5], 3)]),
            ("scalars", vec![named(9, &0.5_f64.to_le_bytes())]),
            ("counts", words(&[3, 4, 5, 6, 7])),
            ("text", "wéoutaccstw".bytes().map(|byte| vec![byte]).collect()),
        ];
        Self { ids: [10, 11, 12], class_end: None, groups, growth: 0 }
    }

    fn with(mut self, group: &'static str, entries: Vec<Vec<u8>>) -> Self {
        self.groups.insert(0, (group, entries));
        self
    }

    fn with_row(self, index: usize, offsets: [u32; 5], role: u8) -> Self {
        let mut rows = self.groups[0].1.clone();
        rows[index] = row(offsets, role);
        self.with("tensors", rows)
    }

    /// The bytes, and where each group's entries start.
    fn build(&self) -> (Vec<u8>, Vec<usize>) {
        let present = 1 | u8::from(self.class_end.is_some()) << 5;
        let mut bytes = [77 + self.growth as u16, 8, 21_335, 1 + u16::from(self.growth > 0)]
            .map(u16::to_le_bytes)
            .concat();
        bytes.extend([1_700, 1 << 40, 77, 5].map(u64::to_le_bytes).concat());
        bytes.extend([&[present][..], &0.25_f64.to_le_bytes(), &[0; 20]].concat());
        bytes.extend(words(&self.ids).concat().into_iter().chain(self.class_end.unwrap_or(0).to_le_bytes()));
        bytes.extend(vec![0xEE; self.growth]);
        let starts = GROUPS.map(|(name, len, is_small)| {
            let entries = self.groups.iter().find(|it| it.0 == name).map_or(&[][..], |it| &it.1);
            let growth = vec![0xEE; if name == "tensors" { self.growth } else { 0 }];
            let (len, count) = (entries.first().map_or(len.into(), Vec::len) + growth.len(), entries.len());
            let [len, count] = [len, count].map(usize::to_le_bytes);
            bytes.extend(if is_small { [&len[..1], &count[..2]] } else { [&len[..2], &count[..4]] }.concat());
            let start = bytes.len();
            entries.iter().for_each(|entry| bytes.extend(entry.iter().chain(&growth)));
            start
        });
        (bytes, starts.into())
    }
}

fn by_hand() -> StepReport {
    let mut step = StepReport::new("s", "w");
    (step.type_id, step.timestamp_ms, step.iteration) = ("t".into(), 1_700, 1 << 40);
    (step.writer, step.sequence, step.score) = (Some(77), Some(5), Some(0.25));
    step.scalars.push("acc", 0.5);
    let stats = TensorStats { count: Some(7), min: Some(0.0), max: Some(2.0), ..TensorStats::default() };
    step.tensors.push("wé", TensorRole::PARAMETERS, stats.clone()).exponents(-2, [5], [6]).histogram(
        0.0,
        2.0,
        [3, 4],
    );
    step.tensors.push("wé", TensorRole::GRADIENTS, stats.clone()).exponents(-2, [], []);
    step.tensors.push("out", TensorRole::ACTIVATIONS, stats).exponents(-2, [], []).histogram(0.0, 2.0, [7]);
    step
}

#[test]
fn a_step_has_the_documented_layout() {
    let (bytes, _) = Raw::new().build();
    assert_eq!(by_hand().to_vec().unwrap(), bytes);
    assert_eq!(StepReport::decode(&bytes).unwrap(), by_hand());

    let view = StepView::parse(&bytes).unwrap();
    assert_eq!((view.iteration(), view.score(), view.figures().epoch), (1 << 40, Some(0.25), None));
    let tensor = view.tensor("wé", TensorRole::PARAMETERS).unwrap();
    assert!(tensor.bins().eq([3, 4]) && tensor.positive().eq([5]) && tensor.negative().eq([6]));
    assert_eq!((tensor.count(), tensor.nan(), tensor.mean(), tensor.max()), (Some(7), None, None, Some(2.0)));
    assert_eq!(view.tensor_at(2).map(|it| (it.name(), Vec::from_iter(it.bins()))), Some(("out", vec![7])));
}

#[test]
fn the_longer_rows_of_a_later_version_are_read() {
    let (mut bytes, _) = Raw { growth: 9, ..Raw::new() }.build();
    bytes.extend([4, 0, 0, 0, 0, 0]);
    assert_eq!(read_everything(&bytes).unwrap(), by_hand().into());
}

#[test]
fn a_bad_offset_is_refused_with_its_place() {
    let refused = |raw: Raw, group: &str, index: usize, kind: DecodeErrorKind| {
        let ((bytes, starts), number) = (raw.build(), GROUPS.iter().position(|it| it.0 == group));
        let error = StepView::parse(&bytes).unwrap_err();
        let place = number.map_or(8, |number| starts[number] + index * usize::from(GROUPS[number].1));
        let element = format!("Step.{group}");
        assert_eq!(
            (error.kind(), error.element(), error.offset()),
            (kind, element.trim_end_matches('.'), place)
        );
    };
    let order = |offset, previous| OffsetOutOfOrder { offset, previous };
    for (index, offsets, role, kind) in [
        (0, [0, 3, 2, 1, 4], 0, order(1, 2)),
        (1, [0, 3, 3, 4, 4], 1, order(3, 4)),
        (2, [3, 6, 5, 5, 6], 3, OffsetOutOfRange { offset: 6, len: 5 }),
        (2, [3, 13, 5, 5, 5], 3, OffsetOutOfRange { offset: 13, len: 12 }),
        (2, [3, 2, 5, 5, 5], 3, order(2, 3)),
        (2, [1, 6, 5, 5, 5], 3, order(1, 3)),
        (2, [4, 6, 5, 5, 5], 3, order(4, 3)),
        (0, [0, 2, 2, 3, 4], 0, OffsetInCharacter { offset: 2 }),
        // Only the roles of one parameter share a name, each of them once.
        (1, [0, 3, 4, 4, 4], 0, order(0, 3)),
        (1, [0, 3, 4, 4, 4], 3, order(0, 3)),
        (1, [0, 1, 4, 4, 4], 1, order(0, 3)),
    ] {
        refused(Raw::new().with_row(index, offsets, role), "tensors", index, kind);
    }
    refused(Raw::new().with("scalars", vec![named(5, &[0; 8])]), "scalars", 0, order(5, 6));
    refused(
        Raw::new().with("learningRates", vec![named(9, &[0; 4]), named(8, &[0; 4])]),
        "learningRates",
        1,
        order(8, 9),
    );
    refused(
        Raw::new().with("collectors", vec![named(99, &[0; 8])]),
        "collectors",
        0,
        OffsetOutOfRange { offset: 99, len: 12 },
    );
    refused(Raw { ids: [10, 9, 12], ..Raw::new() }, "", 0, order(9, 10));
    refused(
        Raw { class_end: Some(u32::MAX), ..Raw::new() },
        "",
        0,
        OffsetOutOfRange { offset: u32::MAX, len: 12 },
    );
    let with_blobs = Raw { class_end: Some(12), ..Raw::new() }.with("blobBytes", vec![vec![1]; 2]);
    refused(with_blobs.clone().with("blobs", words(&[2, 1])), "blobs", 1, order(1, 2));
    refused(with_blobs.with("blobs", words(&[3])), "blobs", 0, OffsetOutOfRange { offset: 3, len: 2 });

    let mismatch = |expected, found| CountMismatch { expected, found };
    refused(Raw::new().with("blobs", words(&[0])), "blobs", 0, mismatch(0, 1));
    refused(Raw::new().with("highCounts", words(&[1])), "highCounts", 0, mismatch(5, 1));
    refused(Raw::new().with("extras", vec![vec![0; 33]]), "extras", 0, mismatch(3, 1));
    refused(Raw::new().with("memory", vec![vec![0; 33]; 2]), "memory", 0, mismatch(1, 2));
    refused(Raw::new().with("counts", vec![vec![0; 5]; 5]), "counts", 0, NotPacked);
    refused(Raw::new().with("text", vec![vec![b'a'], vec![0xFF]]), "text", 1, InvalidUtf8);
}

#[test]
fn every_cut_and_every_changed_byte_is_refused_or_read_whole() {
    let mut step = by_hand();
    step.metadata = Some(Metadata { class: "é".into(), items: vec![vec![1, 2], vec![]] });
    step.tensors.push("big", TensorRole::UPDATES, TensorStats::default()).histogram(0.0, 1.0, [1 << 40]);
    let bytes = step.to_vec().unwrap();
    for len in 0..bytes.len() {
        assert_eq!(StepView::parse(&bytes[..len]).unwrap_err().kind(), Truncated);
    }
    let changed = (0..bytes.len()).flat_map(|index| [1, 0x80].map(|bit| (index, bit))).map(|(index, bit)| {
        let mut bytes = bytes.clone();
        bytes[index] ^= bit;
        read_everything(&bytes).is_ok()
    });
    assert_eq!(std::collections::BTreeSet::from_iter(changed).len(), 2);
}

#[test]
fn nan_and_the_greatest_count_are_values_and_json_keeps_any_order() {
    let mut step = by_hand();
    (step.score, step.epoch) = (Some(-f64::NAN), Some(u32::MAX));
    step.scalars.push("gap", -f64::NAN);
    let stats =
        TensorStats { count: Some(u64::MAX), mean: Some(f64::NAN), nan: Some(2), ..TensorStats::default() };
    for (name, role) in [("b", 2), ("x", 9), ("wé", 1), ("wé", 1), ("wé", 0)] {
        step.tensors.push(name, TensorRole(role), stats.clone()).histogram(-1.0, f64::NAN, [u64::MAX]);
    }
    step.learning_rates = [("alone", 0.5), ("b", 0.25), ("wé", 0.125)].into_iter().collect();
    round_trip(&step.clone().into(), Message::default());
    let read = StepReport::decode(&step.to_vec().unwrap()).unwrap();
    assert!(read.score.is_some_and(f64::is_nan) && read.epoch == Some(u32::MAX));
    assert_eq!(read.tensors.get("b", TensorRole::UPDATES).unwrap().count(), Some(u64::MAX));
}

#[test]
fn json_has_the_keys_of_the_three_older_messages() {
    let json = r#"{"kind":"step","session_id":"s","type_id":"t","worker_id":"w","timestamp_ms":1,"iteration":5000000000,
        "score":0.5,"epoch":2,"memory":{"device_current":[null],"device_max":[8],"heap_current":7},
        "performance":{"minibatches":3},"gc":[{"name":"young","count":1,"time_ms":2}],"scalars":[{"name":"a","value":1.0}],
        "non_finite":[{"name":"w","tensor":"gradients","nan":998,"infinite":0}],
        "params":[{"name":"w","learning_rate":0.001,"gradients":{"count":2,"mean":0.0,"min":-1.0,"max":1.0,"zeros":0,"nan":998,"infinite":0,
        "histogram":{"min":-1.0,"max":1.0,"counts":[1,1]},"f16_underflow":0.0,"f16_overflow":0.0,"first_exponent":0,"positive":[1],"negative":[1]}}],
        "layers":[{"name":"out","activations":{"stdev":2.0}}],"metadata":{"class":"c","items":["AQI="]}}"#;
    let step: StepReport = serde_json::from_str(json).unwrap();
    assert_eq!(serde_json::to_string(&step).unwrap(), json.replace([' ', '\n'], ""));

    let read = |json: &str| serde_json::from_str::<StepReport>(json).map_err(|error| error.to_string());
    let only_counts = read(r#"{"non_finite":[{"name":"w","tensor":"updates","nan":1}]}"#).unwrap();
    assert_eq!(only_counts.tensors.get("w", TensorRole::UPDATES).unwrap().nan(), Some(1));
    assert!(
        read(&json.replacen("998", "997", 1))
            .unwrap_err()
            .contains("contradicts the other counts of the gradients of `w`")
    );
    assert!(
        read(r#"{"memory":{"heap":1}}"#)
            .unwrap_err()
            .contains("unknown field `heap`, expected one of `device_current`")
    );
    assert!(read(r#"{"score":1,"score":2}"#).unwrap_err().contains("duplicate field `score`"));
}

#[test]
fn reading_and_reusing_a_step_do_not_allocate() {
    let mut step = by_hand();
    step.gc.push(Gc { name: "young".into(), count: 1, time_ms: 2 });
    step.metadata = Some(Metadata { class: "c".into(), items: vec![vec![1]] });
    let (bytes, mut buffer) = (step.to_vec().unwrap(), [0; 1000]);
    let allocations = allocation_counter::measure(|| {
        let view = StepView::parse(&bytes).unwrap();
        assert_eq!(view.tensors().map(|it| it.bins().sum::<u64>() + it.name().len() as u64).sum::<u64>(), 23);
        assert_eq!((view.gc().len(), view.metadata().unwrap().items.len()), (1, 1));
        step.decode_from(&bytes).unwrap();
        assert_eq!(step.encode(&mut buffer), Ok(step.encoded_len()));
    });
    assert_eq!(allocations.count_total, 0);
}

fn report(step: &StepReport) -> Result<StatsReport, statwire::EncodeError> {
    StepView::parse(&step.to_vec().unwrap()).unwrap().try_into()
}

#[test]
fn dl4js_layout_shows_nan_and_invents_no_learning_rate() {
    let mut step = StepReport::new("s", "w");
    let healthy = TensorStats { mean: Some(1.0), nan: Some(0), ..TensorStats::default() };
    step.tensors.push("a", TensorRole::GRADIENTS, TensorStats { nan: Some(998), ..healthy.clone() });
    step.tensors.push("b", TensorRole::PARAMETERS, healthy.clone());
    step.tensors.push("a", TensorRole::PARAMETERS, healthy);
    step.learning_rates.push("a", 0.5);
    let [a, b] = &report(&step).unwrap().params[..] else { panic!() };
    assert!(a.gradients.mean.is_some_and(f64::is_nan) && a.gradients.stdev.is_some_and(f64::is_nan));
    assert_eq!((a.parameters.mean, a.learning_rate, b.learning_rate), (Some(1.0), Some(0.5), None));

    let bytes =
        statwire::dl4j::encode_step(&StepView::parse(&step.to_vec().unwrap()).unwrap()).unwrap().unwrap();
    assert!(StatsReport::decode(&bytes).unwrap().params[1].learning_rate.is_some_and(f32::is_nan));
}

#[test]
fn what_does_not_fit_dl4js_layout_is_an_error() {
    let error = report(&by_hand()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "Step.iteration: 1099511627776 does not fit the 32 bits that this layout has for it"
    );
    let mut step = StepReport::default();
    step.tensors.push("w", TensorRole::UPDATES, TensorStats::default()).histogram(0.0, 1.0, [1 << 32]);
    assert_eq!(report(&step).unwrap_err().kind(), EncodeErrorKind::Over32Bits { value: 1 << 32 });
}
