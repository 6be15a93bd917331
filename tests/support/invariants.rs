//! What holds for every message and for every input, for property tests and fuzzing alike.

use std::fmt::Debug;

use statwire::messages::dl4j;
use statwire::report::{Histogram, Kind, ReportMut, Stats, TensorRole};
use statwire::wire::{CountSink, EncodeErrorKind};
use statwire::{DecodeError, Encode, Message, MessageView, ReportView, StatsReport, StepReport, StepView};

/// Equality in which NaN equals NaN.
#[track_caller]
pub fn assert_same<T: Debug + PartialEq>(left: &T, right: &T) {
    if left != right {
        let (left, right) = (format!("{left:?}"), format!("{right:?}"));
        assert!(left == right && left.contains("NaN"), "{left}\n  differs from\n{right}");
    }
}

/// Sizes are exact, every sink gives the same bytes, and the bytes and the JSON read back.
pub fn round_trip(message: &Message, mut reused: Message) {
    let len = message.encoded_len();
    assert_eq!(message.encode_to(CountSink::new()), Ok(len));

    let (mut zeroed, mut dirty, mut appended) = (vec![0; len], vec![0xAA; len], vec![7]);
    assert_eq!(message.encode(&mut zeroed), Ok(len));
    assert_eq!(message.encode(&mut dirty), Ok(len));
    assert_eq!(message.append_to(&mut appended), Ok(len));
    assert_eq!(dirty, zeroed);
    assert_eq!(appended[1..], zeroed);

    for available in [len - 1, len / 2, 0] {
        let error = message.encode(&mut dirty[..available]).unwrap_err();
        assert_eq!(error.kind(), EncodeErrorKind::BufferTooSmall { needed: len, available });
    }

    let view = MessageView::parse(&zeroed).unwrap();
    assert_eq!((view.encoded_len(), view.to_vec()), (len, Ok(zeroed.clone())));

    assert_same(&Message::decode(&zeroed).unwrap(), message);
    reused.decode_from(&zeroed).unwrap();
    assert_same(&reused, message);
    let json = serde_json::to_string(message).unwrap();
    let from_json: Message = serde_json::from_str(&json).unwrap();
    assert_same(&from_json, message);
    if message.kind() == Kind::Step {
        assert_eq!(from_json.to_vec().unwrap(), zeroed, "{json}");
    }
}

/// Runs every decoder and accessor. What they accept survives being written again.
pub fn read_everything(bytes: &[u8]) -> Result<Message, DecodeError> {
    let flyweight = dl4j::Message::parse(bytes).map(|message| format!("{message:?}"));
    let peek = ReportView::peek(bytes);
    // `decode` reads an update in one pass.
    assert_same(&Message::decode(bytes), &MessageView::parse(bytes).map(Message::from));
    let view = MessageView::parse(bytes).inspect_err(|error| {
        assert!(error.offset() <= bytes.len(), "{error}");
        assert!(!error.element().is_empty());
    })?;
    assert!(bytes.starts_with(view.as_bytes()));
    assert_eq!(
        flyweight.is_ok(),
        matches!(view.kind(), Kind::Update | Kind::StaticInfo | Kind::StorageMetadata)
    );
    assert!(!format!("{view:?}").is_empty());

    let message = Message::from(view);
    assert_eq!((view.origin(), view.iteration()), (message.origin(), message.iteration()));
    if let (MessageView::Update(view), Message::Update(report)) = (view, &message) {
        assert_statistics_match_the_flyweights(bytes, report);
        edit_everything(&mut bytes.to_vec());
        let peek = peek.unwrap();
        assert_same(
            &(peek.timestamp_ms, peek.iteration, peek.score),
            &(report.timestamp_ms, report.iteration, report.score),
        );
        assert_eq!(
            (view.params().count(), view.layers().count()),
            (report.params.len(), report.layers.len())
        );
        assert!(report.params.last().is_none_or(|last| view.param(&last.name).is_some()));
        assert!(report.layers.last().is_none_or(|last| view.layer(&last.name).is_some()));
    }
    if let (MessageView::Step(view), Message::Step(step)) = (view, &message) {
        read_step(&view, step);
    }
    match message.to_vec() {
        Ok(again) => assert_same(&Message::decode(&again).unwrap(), &message),
        // Readers accept counts that writers may not produce.
        Err(error) => assert!(matches!(error.kind(), EncodeErrorKind::TooMany { .. }), "{error}"),
    }
    Ok(message)
}

/// Every way to a tensor gives the same one, and no conversion panics.
fn read_step(view: &StepView<'_>, step: &StepReport) {
    assert_eq!(view.tensors().len(), step.tensors.iter().count());
    for (index, (tensor, owned)) in view.tensors().zip(step.tensors.iter()).enumerate().take(20) {
        let text = format!("{tensor:?}");
        assert_eq!([&text; 2], [&format!("{:?}", view.tensor_at(index).unwrap()), &format!("{owned:?}")]);
        assert_eq!(
            tensor.bins().fold(0, u64::wrapping_add),
            Vec::from_iter(tensor.bins()).into_iter().fold(0, u64::wrapping_add)
        );
        assert!(view.tensor(tensor.name(), tensor.role()).is_some());
    }
    assert!(view.tensor_at(view.tensors().len()).is_none());
    assert!(view.update_ratios().count() <= view.tensors().len() / 2);
    assert!(
        view.model_norm(TensorRole::GRADIENTS).is_none() || view.has_statistics() || view.norms().len() > 0
    );
    if let Ok(Some(update)) = statwire::dl4j::encode_step(view) {
        assert_eq!(i64::from(ReportView::parse(&update).unwrap().iteration()), view.iteration());
    }
    let again: StepReport = serde_json::from_str(&serde_json::to_string(step).unwrap()).unwrap();
    assert_eq!((&again.session_id, again.tensors.iter().len()), (&step.session_id, view.tensors().len()));
}

/// The generated views share nothing with the walks over entries, so they are a witness for both.
fn assert_statistics_match_the_flyweights(bytes: &[u8], report: &StatsReport) {
    let params =
        report.params.iter().map(|it| vec![(0, &it.parameters), (1, &it.gradients), (2, &it.updates)]);
    let layers = report.layers.iter().map(|it| vec![(3, &it.activations)]);
    let flyweight = dl4j::update::View::parse(bytes).unwrap();
    assert!(
        flyweight.param_names().iter().map(|it| it.param_name()).eq(report.params.iter().map(|it| &it.name))
    );
    assert!(
        flyweight.layer_names().iter().map(|it| it.layer_name()).eq(report.layers.iter().map(|it| &it.name))
    );
    let entries = flyweight.per_parameter_stats();
    assert_eq!(entries.len(), report.params.len() + report.layers.len());
    for (entry, tensors) in entries.iter().zip(params.chain(layers)) {
        for (tensor, stats) in tensors {
            let [mean, stdev, mean_magnitude] = [0, 1, 2].map(|summary| {
                let mut all = entry.summary_stat().iter();
                Some(all.find(|it| (it.stat_type().0, it.summary_type().0) == (tensor, summary))?.value())
            });
            let histogram = entry.histograms().iter().find(|it| it.stat_type().0 == tensor).map(|it| {
                Histogram::new(it.min_value(), it.max_value(), Vec::from_iter(it.histogram_counts().values()))
            });
            assert_same(stats, &Stats { mean, stdev, mean_magnitude, histogram });
        }
    }
}

/// Changes values at every depth of a valid update in place, and the same in an owned
/// copy, which the bytes then decode to.
pub fn edit_everything(bytes: &mut [u8]) -> StatsReport {
    let mut owned = StatsReport::decode(bytes).unwrap();
    owned.score = owned.score.is_none().then_some(0.5);
    owned.timestamp_ms = 1;
    owned.iteration = 2;
    let mut report = ReportMut::parse(bytes).unwrap();
    report.set_score(owned.score);
    report.set_timestamp_ms(1);
    report.set_iteration(2);

    let mut editor = dl4j::update::edit(bytes).unwrap();
    owned.delta_time_ms = 3;
    editor.set_delta_time(3);
    for mut entry in editor.per_parameter_stats() {
        entry.summary_stat().for_each(|mut summary| summary.set_value(4.0));
        for mut histogram in entry.histograms() {
            histogram.set_min_value(-5.0);
            histogram.histogram_counts().zip(6..).for_each(|(mut bin, count)| bin.set_bin_count(count));
        }
    }
    let of_params =
        owned.params.iter_mut().flat_map(|it| [&mut it.parameters, &mut it.gradients, &mut it.updates]);
    for stats in of_params.chain(owned.layers.iter_mut().map(|layer| &mut layer.activations)) {
        [&mut stats.mean, &mut stats.stdev, &mut stats.mean_magnitude]
            .into_iter()
            .flatten()
            .for_each(|it| *it = 4.0);
        if let Some(histogram) = &mut stats.histogram {
            histogram.min = -5.0;
            histogram.counts.iter_mut().zip(6..).for_each(|(count, new)| *count = new);
        }
    }
    assert_same(&StatsReport::decode(bytes).unwrap(), &owned);
    owned
}
