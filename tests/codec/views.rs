//! Reading in place.

use statwire::report::{Counts, Histogram, Layer, LayerView, Metadata, Param, ParamView, Stats, Visitor};
use statwire::{ReportView, StatsReport};

use crate::support::invariants::read_everything;
use crate::support::vector;

#[test]
fn text_counts_and_blobs_are_slices_of_the_buffer() {
    let bytes = vector("everything");
    let view = ReportView::parse(&bytes).unwrap();
    let param = view.param("0_b").unwrap();
    let counts = param.parameters.histogram.unwrap().counts;
    let blob = view.metadata().unwrap().items.find(|item| !item.is_empty()).unwrap();
    for start in
        [param.name.as_ptr(), counts.as_slice().unwrap().as_ptr().cast(), blob.as_slice().unwrap().as_ptr()]
    {
        assert!(bytes.as_ptr_range().contains(&start));
    }
    assert_eq!(
        (counts.len(), counts.is_empty(), counts.get(0), counts.get(19)),
        (20, false, Some(4), Some(4))
    );
    assert_eq!(counts.iter().nth(9), Some(1042));
    assert_ne!(Some(counts), param.gradients.histogram.map(|histogram| histogram.counts));
    assert_eq!(param.update_ratio(), Some(0.034_525_694_611_108_264 / 0.000_132_985_691_181_024_16));
    assert_eq!((view.param("nope"), view.layer("0_b")), (None, None));
}

#[test]
fn peek_needs_only_the_fixed_block() {
    let peek = ReportView::peek(&vector("everything")[..40]).unwrap();
    assert_eq!(
        (peek.timestamp_ms, peek.iteration, peek.score),
        (1_700_000_000_000, 12, Some(2.260_488_102_955_876_8))
    );
}

#[test]
fn a_view_ends_with_its_message() {
    let padded = [vector("score-only"), vec![0; 10]].concat();
    assert_eq!(ReportView::parse(&padded).unwrap().as_bytes(), vector("score-only"));
}

#[test]
fn counts_behave_alike_inline_and_spilled() {
    for len in [25, 3, 20, 21, 0, 40] {
        let mut counts = Counts::from(vec![0; len]);
        assert_eq!(counts, vec![0; len]);
        counts.iter_mut().zip(1..).for_each(|(count, value)| *count = value);
        assert_eq!(counts, (1..=len as u32).collect::<Counts>());
        assert_ne!(counts, [9]);
    }
}

#[test]
fn debug_output_shows_the_content() {
    let bytes = vector("everything");
    assert_eq!(
        format!("{:?}", ReportView::parse(&bytes).unwrap()),
        format!("{:?}", StatsReport::decode(&bytes).unwrap())
    );
}

#[test]
fn views_of_counts_and_blobs_know_their_content() {
    let layers = [&[][..], &[3, 4], &[3, 4]]
        .map(|counts| Layer::new("", Stats::default().with_histogram(Histogram::new(0.0, 1.0, counts))));
    let metadata = Some(Metadata { class: String::new(), items: vec![vec![], vec![1]] });
    let bytes = StatsReport { layers: layers.into(), metadata, ..StatsReport::default() }.to_vec().unwrap();
    let view = ReportView::parse(&bytes).unwrap();
    let counts = Vec::from_iter(view.layers().map(|layer| layer.activations.histogram.unwrap().counts));
    assert!(counts[0].is_empty() && counts[1] == counts[2]);
    assert_eq!(counts[1].to_vec(), [3, 4]);
    assert_eq!(Vec::from_iter(view.metadata().unwrap().items.map(|blob| blob.is_empty())), [true, false]);
}

#[test]
fn a_transfer_rate_needs_some_time() {
    let mut transfers = statwire::report::Transfers { bytes: 3000, ..Default::default() };
    assert_eq!(transfers.bytes_per_second(), None);
    transfers.duration_ns = 2_000_000;
    assert_eq!(transfers.bytes_per_second(), Some(1.5e6));
}

#[derive(Default)]
struct Seen(Vec<String>);

impl Visitor<'_> for Seen {
    fn reserve(&mut self, params: usize, layers: usize) {
        self.0.push(format!("{params} and {layers}"));
    }

    fn param(&mut self, param: ParamView<'_>) {
        self.0.push(format!("param {} {:?}", param.name, param.gradients.stdev));
    }

    fn layer(&mut self, layer: LayerView<'_>) {
        self.0.push(format!("layer {} {:?}", layer.name, layer.activations.mean));
    }
}

#[test]
fn one_pass_shows_each_entry_and_reserves_only_what_the_bytes_can_hold() {
    let params = vec![Param { gradients: Stats::new(1.0, 2.0, 3.0), ..Param::new("w") }, Param::new("b")];
    let layers = vec![Layer::new("out", Stats::new(4.0, 5.0, 6.0))];
    let mut bytes = StatsReport { iteration: 9, params, layers, ..StatsReport::default() }.to_vec().unwrap();
    let mut seen = Seen::default();
    assert_eq!(ReportView::parse_with(&bytes, &mut seen).unwrap().iteration(), 9);
    assert_eq!(seen.0, ["2 and 1", "param w Some(2.0)", "param b None", "layer out Some(4.0)"]);

    // More entries than the bytes can hold, and fewer than there are names.
    assert_eq!(bytes[79], 3);
    for entries in [200, 2] {
        bytes[79] = entries;
        let mut seen = Seen::default();
        let error = ReportView::parse(&bytes).unwrap_err();
        assert_eq!(ReportView::parse_with(&bytes, &mut seen).err(), Some(error));
        assert_eq!(seen.0, [""; 0]);
    }
}

#[test]
fn names_of_any_length_and_script_may_follow_each_other() {
    let names = [0, 1, 63, 64, 127, 128, 129, 169, 255, 256, 384].map(|len| "x".repeat(len));
    let names = [names.clone(), names.map(|name| name.replace("xx", "é"))].concat();
    for (first, second) in names.iter().flat_map(|first| names.iter().map(move |second| (first, second))) {
        let expected = [first, second, first];
        let report = StatsReport {
            params: expected.map(Param::new).into(),
            layers: expected.map(|name| Layer::new(name, Stats::default())).into(),
            ..StatsReport::new(first, second)
        };
        assert_eq!(read_everything(&report.to_vec().unwrap()), Ok(report.into()));
    }
}
