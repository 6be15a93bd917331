//! Seeded properties of all messages.

use proptest::collection::vec;
use proptest::prelude::*;
use statwire::ReportView;
use statwire::report::{Counts, Histogram, Layer, Param, Stats, StatsView};

use crate::support::invariants::{assert_same, read_everything, round_trip};
use crate::support::seeded;
use crate::support::strategies::{message, report};

fn owned(view: StatsView<'_>) -> Stats {
    let histogram =
        view.histogram.map(|bins| Histogram::new(bins.min, bins.max, bins.counts.iter().collect::<Counts>()));
    Stats { mean: view.mean, stdev: view.stdev, mean_magnitude: view.mean_magnitude, histogram }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn messages_survive_a_round_trip(message in message(), reused in message()) {
        round_trip(&message, reused);
    }

    #[test]
    fn messages_survive_a_compact_format(message in message()) {
        assert_same(&postcard::from_bytes(&postcard::to_allocvec(&message)?)?, &message);
        if let statwire::Message::Update(report) = message {
            assert_same(&postcard::from_bytes(&postcard::to_allocvec(&report)?)?, &report);
        }
    }

    #[cfg(feature = "arbitrary")]
    #[test]
    fn an_arbitrary_message_equals_itself_after_a_round_trip(seed in vec(any::<u8>(), 0..3000)) {
        let message: statwire::Message = arbitrary::Unstructured::new(&seed).arbitrary()?;
        prop_assert_eq!(statwire::Message::decode(&message.to_vec()?)?, message);
    }

    #[test]
    fn a_reused_report_keeps_nothing_of_the_last(report in report(), reused in report()) {
        round_trip(&report.into(), reused.into());
    }

    #[test]
    fn views_agree_with_owned_reports(report in report()) {
        let bytes = report.to_vec()?;
        let view = ReportView::parse(&bytes)?;
        let params = view.params().map(|param| Param {
            name: param.name.to_owned(),
            learning_rate: param.learning_rate,
            parameters: owned(param.parameters),
            gradients: owned(param.gradients),
            updates: owned(param.updates),
        });
        assert_same(&params.collect(), &report.params);
        assert_same(&view.layers().map(|layer| Layer::new(layer.name, owned(layer.activations))).collect(), &report.layers);
    }

    #[test]
    fn damaged_messages_keep_the_invariants(message in message(), changes in vec(any::<(usize, u8)>(), 1..4)) {
        let mut bytes = message.to_vec()?;
        let len = bytes.len();
        changes.into_iter().for_each(|(index, byte)| bytes[index % len] = byte);
        let _ = read_everything(&bytes);
    }
}
