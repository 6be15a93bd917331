use std::time::Duration;

use statwire::collect::{Figure, GcTotals, Iteration, ManualClock, Throughput, ThroughputMeter};
use statwire::report::Gc;

use super::{allocations, ms, ns};

fn started(period: u32) -> (ManualClock, ThroughputMeter) {
    let time = ManualClock::default();
    let mut meter = ThroughputMeter::every(period).with_clock(time.clock());
    meter.start();
    (time, meter)
}

/// A report with every figure measured.
fn full(configure: impl FnOnce(ThroughputMeter) -> ThroughputMeter, collector: &str) -> Throughput {
    let (time, meter) = started(1);
    let mut meter = configure(meter);
    meter.record(Iteration::new(6, 64).gc(&[GcTotals::new(collector, 10, ms(100))]));
    time.advance(ms(56));
    let gc = [GcTotals::new(collector, 12, ms(115))];
    meter.record(Iteration::new(7, 64).score(0.5).data_loading(ms(3)).gc(&gc)).unwrap().clone()
}

const PARTS: [(Figure, &str); 7] = [
    (Figure::DataLoading, "data loading: 3.000 ms;"),
    (Figure::Iteration, "iteration 7;"),
    (Figure::IterationTime, "iteration time: 56.000 ms;"),
    (Figure::SamplesPerSecond, "samples/sec: 1142.857;"),
    (Figure::BatchesPerSecond, "batches/sec: 17.857;"),
    (Figure::Score, "score: 0.5;"),
    (Figure::Gc, "GC young: 2 (15 ms);"),
];

#[test]
fn the_line_has_every_figure_in_order() {
    let line = full(|meter| meter.with_device(1), "young").to_string();
    assert_eq!(line, format!("device: 1; {}", PARTS.map(|(_, text)| text).join(" ")));
}

#[test]
fn each_figure_can_be_switched_off_and_on() {
    for (figure, _) in PARTS {
        let others: Vec<_> = PARTS.iter().filter(|part| part.0 != figure).map(|part| part.1).collect();
        assert_eq!(full(|meter| meter.with_figure(figure, false), "young").to_string(), others.join(" "));
        let on_again = full(|meter| meter.with_figure(figure, false).with_figure(figure, true), "young");
        assert_eq!(on_again, full(|meter| meter, "young"));
    }
}

#[test]
fn multiples_of_the_period_are_reported() {
    for (period, expected) in [(3, &[-3, 0, 3][..]), (1, &[-3, -2, -1, 0, 1, 2, 3, 4]), (0, &[])] {
        let (_, mut meter) = started(period);
        let due = (-3..5).filter_map(|number| meter.record(Iteration::new(number, 1))?.iteration);
        assert_eq!(due.collect::<Vec<_>>(), expected);
    }
}

#[test]
fn figures_cover_the_whole_window_and_no_more() {
    let (time, mut meter) = started(2);
    for first in [1, 3] {
        time.advance(ms(900));
        meter.record(Iteration::new(first, 10).data_loading(ms(30)));
        time.advance(ms(100));
        let report = meter.record(Iteration::new(first + 1, 90).data_loading(ms(10))).unwrap();
        assert_eq!((report.samples_per_second, report.batches_per_second), (Some(100.0), Some(2.0)));
        assert_eq!((report.iteration_time, report.data_loading), (Some(ms(500)), Some(ms(20))));
    }
}

#[test]
fn without_time_there_is_no_rate_and_a_nanosecond_is_enough() {
    let (time, mut meter) = started(1);
    let report = meter.record(Iteration::new(0, 64)).unwrap();
    assert_eq!((report.samples_per_second, report.batches_per_second), (None, None));
    time.advance(ns(1));
    assert_eq!(meter.record(Iteration::new(1, 64)).unwrap().samples_per_second, Some(64e9));
}

#[test]
fn the_first_iteration_is_not_timed_from_construction() {
    let time = ManualClock::default();
    let mut meter = ThroughputMeter::every(2).with_clock(time.clock());
    time.advance(ms(60_000));
    assert_eq!(meter.clone().record(Iteration::new(0, 500)).unwrap().to_string(), "iteration 0;");
    meter.record(Iteration::new(1, 500));
    time.advance(ms(1000));
    assert_eq!(meter.record(Iteration::new(2, 8)).unwrap().samples_per_second, Some(8.0));
}

#[test]
fn start_leaves_out_a_pause() {
    let (time, mut meter) = started(2);
    time.advance(ms(10));
    meter.record(Iteration::new(1, 1));
    time.advance(ms(5000));
    meter.start();
    time.advance(ms(30));
    assert_eq!(meter.record(Iteration::new(2, 1)).unwrap().iteration_time, Some(ms(20)));
}

#[test]
fn gc_is_the_change_since_the_previous_report_by_name() {
    let (_, mut meter) = started(2);
    let mut gc = |number, totals: &[(&str, u64)]| {
        let totals: Vec<_> = totals.iter().map(|&(name, n)| GcTotals::new(name, n, ms(n))).collect();
        meter.record(Iteration::new(number, 1).gc(&totals))?.gc.clone()
    };
    let delta = |name: &str, count| Gc { name: name.into(), count, time_ms: count };
    assert_eq!(gc(0, &[("young", 5), ("old", 9)]), None);
    assert_eq!(gc(1, &[("young", 6), ("old", 9)]), None);
    let reordered_and_reset = gc(2, &[("new", 1), ("old", 0), ("young", 8)]);
    assert_eq!(reordered_and_reset, Some(vec![delta("old", 0), delta("young", 3)]));
}

#[test]
fn extreme_figures_saturate() {
    let (time, mut meter) = started(2);
    let huge = |number| Iteration::new(number, usize::MAX).data_loading(Duration::MAX);
    time.advance(Duration::MAX);
    meter.record(huge(1));
    assert_eq!(meter.record(huge(2)).unwrap().data_loading, Some(ns(u64::MAX / 2)));
}

#[test]
fn control_characters_are_escaped() {
    assert!(full(|meter| meter, "a\n\x1b[2J").to_string().ends_with(r"GC a\n\u{1b}[2J: 2 (15 ms);"));
}

#[test]
fn a_warm_meter_does_not_allocate() {
    let (_, mut meter) = started(1);
    let mut run = |number: u32| {
        let totals = [GcTotals::new("young", number.into(), ms(number.into()))];
        meter.record(Iteration::new(number, 1).gc(&totals));
    };
    (0..2).for_each(&mut run);
    assert_eq!(allocations(|| (2..50).for_each(run)), 0);
}
