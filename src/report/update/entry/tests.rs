//! The ordered walk against the plain one.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, subsequence};
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::report::{Histogram, Stats};
use crate::{DecodeError, ReportView, StatsReport};

/// A group, each of whose blocks is followed by `extra` bytes of a newer schema and then its parts.
fn group(block_len: u16, extra: u16, entries: Vec<(Vec<u8>, Vec<u8>)>) -> Vec<u8> {
    let header = [block_len + extra, entries.len() as u16].map(u16::to_le_bytes).concat();
    let entries =
        entries.into_iter().flat_map(|(block, parts)| [block, vec![7; extra.into()], parts].concat());
    header.into_iter().chain(entries).collect()
}

fn extra() -> impl Strategy<Value = u16> {
    prop_oneof![30 => Just(0), 1 => Just(2)]
}

/// Mostly all of `usual` or some of them in order, and at times anything.
fn choice<T: Clone + core::fmt::Debug + 'static>(
    usual: Vec<T>,
    anything: impl Strategy<Value = T> + 'static,
) -> impl Strategy<Value = Vec<T>> {
    let some = subsequence(usual.clone(), 0..=usual.len());
    prop_oneof![6 => Just(usual), 12 => some.clone(), 1 => some.prop_shuffle(), 1 => vec(anything, 0..5)]
}

fn entry(kinds: &[StatsType]) -> impl Strategy<Value = Vec<u8>> + use<> {
    let rows = kinds.iter().flat_map(|kind| [0, 1, 2].map(|summary| [kind.0, summary])).collect();
    let (rows, histograms) =
        (choice(rows, [0..5u8, 0..4u8]), choice(kinds.iter().map(|it| it.0).collect(), 0..5u8));
    (rows, histograms, [0..3u8, 0..3, 0..3, 0..3, 0..3], [extra(), extra(), extra()]).prop_map(
        |(rows, histograms, bins, extra)| {
            let value = |number: u8| f64::from(number).to_le_bytes();
            let rows =
                rows.iter().zip(1..).map(|(tags, number)| ([&tags[..], &value(number)].concat(), vec![]));
            let histograms = histograms.into_iter().zip(bins).map(|(kind, bins)| {
                let counts = (0..bins).map(|bin| (vec![bin, kind, 0, 0], vec![])).collect();
                (
                    [&[kind][..], &value(kind), &value(9), &[bins, 0, 0, 0]].concat(),
                    group(4, extra[2], counts),
                )
            });
            [
                vec![0, 0, 0, 63],
                group(10, extra[0], rows.collect()),
                group(21, extra[1], histograms.collect()),
            ]
            .concat()
        },
    )
}

type Outcome = (Vec<Result<(String, usize), DecodeError>>, Option<usize>);

/// Each entry and what is left after it, up to the first fault. Then the misplaced entry.
fn read<const CHECK: bool, const N: usize>(
    entries: &mut Entries<'_, CHECK>,
    count: usize,
    kinds: [StatsType; N],
) -> Outcome {
    let (start, mut all) = (entries.rest, Vec::new());
    while all.len() < count && all.last().is_none_or(Result::is_ok) {
        let entry = entries.next(kinds).map_err(|fault| fault.within(start));
        all.push(entry.map(|entry| (format!("{entry:?}"), entries.rest.len())));
    }
    (all, entries.findings.misplaced.map(<[u8]>::len))
}

fn compare<const N: usize>(entries: Vec<Vec<u8>>, damage: Damage, kinds: [StatsType; N]) {
    let mut bytes = entries.concat();
    if let Some((place, byte)) = damage.0 {
        *place.get_mut(&mut bytes) = byte;
    }
    bytes.truncate(damage.1.map_or(usize::MAX, |place| place.index(bytes.len())));

    let plain = read(&mut Entries::<true>::new(&bytes, SPEC.block_len, true), entries.len(), kinds);
    let mut checked = Entries::<true>::new(&bytes, SPEC.block_len, false);
    assert_eq!(read(&mut checked, entries.len(), kinds), plain);
    if plain.0.iter().all(Result::is_ok) {
        let mut again = Entries::<false>::new(&bytes, SPEC.block_len, checked.findings.needs_plain_walk);
        assert_eq!(read(&mut again, entries.len(), kinds), plain);
    }
}

/// A changed byte, and a cut.
type Damage = (Option<(Index, u8)>, Option<Index>);

fn damage() -> impl Strategy<Value = Damage> {
    use proptest::option::weighted;
    (weighted(0.4, (any::<Index>(), 0..25u8)), weighted(0.1, any::<Index>()))
}

proptest! {
    #![proptest_config(Config { cases: if std::env::var_os("STATWIRE_FULL").is_some() { 5000 } else { 300 }, rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Config::default() })]

    #[test]
    fn both_walks_agree_on_parameters(entries in vec(entry(&PARAM_TENSORS), 1..4), damage in damage()) {
        compare(entries, damage, PARAM_TENSORS);
    }

    #[test]
    fn both_walks_agree_on_layers(entries in vec(entry(&LAYER_TENSORS), 1..4), damage in damage()) {
        compare(entries, damage, LAYER_TENSORS);
    }
}

/// The plain walk gives the same values, so no other test notices if entries stop taking the ordered walk.
#[test]
fn the_ordered_walk_takes_every_shape_that_we_write() {
    let stats = |shape: usize| Stats {
        mean: (shape & 1 > 0).then_some(1.0),
        stdev: (shape & 2 > 0).then_some(2.0),
        mean_magnitude: (shape & 4 > 0).then_some(3.0),
        histogram: (shape & 8 > 0).then(|| Histogram::new(0.0, 1.0, vec![5; shape % 3 * 15])),
    };
    let params = (0..1 << 12).map(|shape| Param {
        parameters: stats(shape),
        gradients: stats(shape >> 4),
        updates: stats(shape >> 8),
        ..Param::new("w")
    });
    let layers = (0..16).map(|shape| Layer::new("out", stats(shape)));
    let report = StatsReport { params: params.collect(), layers: layers.collect(), ..StatsReport::default() };
    let bytes = report.to_vec().unwrap();
    let view = ReportView::parse(&bytes).unwrap();
    assert!(!view.needs_plain_walk);
    assert_eq!(StatsReport::from(view), report);
}
