use std::fmt;

use statwire::collect::{ManualClock, OpProfiler, Pass};
use statwire::report::{OpProfile, Phase};

use super::{allocations, assert_close, ms, ns};

struct Rig {
    time: ManualClock,
    profiler: OpProfiler,
}

impl Rig {
    fn new(profiler: OpProfiler) -> Self {
        let time = ManualClock::default();
        Self { profiler: profiler.with_clock(time.clock()), time }
    }

    fn run(&self, phase: Phase, ops: &[(&str, u64)]) {
        let pass = self.profiler.pass(phase);
        for &(name, time) in ops {
            let _op = pass.described_op(name, format_args!("took {time}"));
            self.time.advance(ns(time));
        }
    }

    fn train(&self, ops: &[(&str, u64)]) {
        self.run(Phase::TRAINING, ops);
    }

    /// Each entry's name, count and longest time.
    fn entries(&self) -> Vec<String> {
        self.profiler
            .profile()
            .ops
            .iter()
            .map(|op| format!("{} {} {}", op.name, op.count, op.max_ns))
            .collect()
    }
}

fn both_modes() -> [Rig; 2] {
    [OpProfiler::aggregate(), OpProfiler::first_pass(ns(0))].map(Rig::new)
}

#[test]
fn ops_of_nanoseconds_are_aggregated_in_first_seen_order() {
    let rig = Rig::new(OpProfiler::aggregate());
    rig.train(&[("z", 1), ("a", 0), ("z", 2)]);
    rig.train(&[("z", 3), ("z", 4)]);
    let [z, a] = &rig.profiler.profile().ops[..] else { panic!() };
    assert_eq!((z.count, z.mean_ns, z.min_ns, z.p50_ns, z.max_ns), (4, 2.5, 1, 3, 4));
    assert_close(z.stdev_ns, 1.290_994_4, 1e-7);
    assert_eq!((&*z.description, &*a.name, a.count, a.stdev_ns), ("took 1", "a", 1, 0.0));
}

#[test]
fn percentiles_are_within_their_bound() {
    let rig = Rig::new(OpProfiler::aggregate());
    (0..1000).for_each(|index| rig.train(&[("op", index * 1_000_003)]));
    let op = &rig.profiler.profile().ops[0];
    for (actual, index) in [(op.p50_ns, 500.0), (op.p90_ns, 900.0), (op.p99_ns, 990.0)] {
        assert_close(actual as f64, index * 1_000_003.0, 0.004);
    }
}

#[test]
fn a_run_beyond_the_range_of_percentiles_keeps_its_time() {
    let rig = Rig::new(OpProfiler::aggregate());
    rig.train(&[("op", u64::MAX)]);
    assert_eq!(rig.entries(), [format!("op 1 {}", u64::MAX)]);
}

#[test]
fn before_the_first_op_the_profile_is_empty() {
    for rig in both_modes() {
        let _unfinished = rig.profiler.pass(Phase::TRAINING).op("op");
        assert_eq!((rig.profiler.profile(), rig.profiler.to_string()), (OpProfile::default(), String::new()));
    }
}

#[test]
fn the_first_matching_pass_lists_runs_strictly_above_the_threshold() {
    let rig = Rig::new(OpProfiler::first_pass(ns(10)).with_phase(Phase::INFERENCE));
    rig.train(&[("other phase", 99)]);
    rig.run(Phase::INFERENCE, &[("a", 11), ("b", 10), ("a", 1500)]);
    rig.run(Phase::INFERENCE, &[("second pass", 99)]);
    assert_eq!(rig.profiler.to_string(), "a: 11.000ns; took 11\na: 1.500µs; took 1500\n");
}

#[test]
fn an_op_has_a_phase_if_all_its_runs_do() {
    let rig = Rig::new(OpProfiler::aggregate());
    rig.train(&[("both", 1), ("one", 1)]);
    rig.run(Phase::VALIDATION, &[("both", 1)]);
    rig.train(&[("both", 1), ("one", 1)]);
    let phases: Vec<_> = rig.profiler.profile().ops.iter().map(|op| op.phase).collect();
    assert_eq!(phases, [None, Some(Phase::TRAINING)]);
}

#[test]
fn a_pass_tells_whether_to_wait_for_the_device() {
    let profiler = OpProfiler::aggregate().with_phase(Phase::TRAINING);
    assert_eq!(
        [Phase::TRAINING, Phase::EVALUATION].map(|phase| profiler.pass(phase).is_timed()),
        [true, false]
    );
}

#[test]
fn nested_and_overlapping_ops_have_their_own_times() {
    for rig in both_modes() {
        let pass = rig.profiler.pass(Phase::TRAINING);
        let guards = ["outer", "inner", "late"].map(|name| (pass.op(name), rig.time.advance(ns(10))).0);
        let [outer, inner, late] = guards;
        for guard in [inner, outer, late] {
            drop(guard);
            rig.time.advance(ns(1));
        }
        assert_eq!(rig.entries(), ["outer 1 31", "inner 1 20", "late 1 12"]);
    }
}

#[test]
fn threads_share_a_pass() {
    let rig = Rig::new(OpProfiler::aggregate());
    let pass = rig.profiler.pass(Phase::TRAINING);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(move || (0..1000).for_each(|_| drop((pass.op("a"), pass.op("b")))));
        }
    });
    assert_eq!(rig.entries(), ["a 4000 0", "b 4000 0"]);
}

#[test]
fn clear_starts_afresh() {
    for rig in both_modes() {
        rig.run(Phase::VALIDATION, &[("a", 900), ("b", 5), ("b", 500)]);
        rig.profiler.clear();
        rig.train(&[("b", 5)]);
        let fresh = Rig::new(OpProfiler::aggregate());
        fresh.train(&[("b", 5)]);
        assert_eq!(rig.profiler.profile(), fresh.profiler.profile());
    }
}

#[test]
fn a_description_is_off_the_clock_and_may_use_the_profiler_or_fail() {
    struct Awkward<'a>(Pass<'a>, &'a ManualClock);
    impl fmt::Display for Awkward<'_> {
        fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
            let _op = self.0.op("describe");
            self.1.advance(ns(7));
            Err(fmt::Error)
        }
    }
    let rig = Rig::new(OpProfiler::aggregate());
    let pass = rig.profiler.pass(Phase::TRAINING);
    (0..2).for_each(|_| drop(pass.described_op("op", Awkward(pass, &rig.time))));
    assert_eq!(rig.entries(), ["describe 1 7", "op 2 0"]);
}

#[test]
fn runs_beyond_the_limits_are_counted() {
    for rig in both_modes() {
        let mut names = vec!["n".repeat(OpProfiler::MAX_TEXT_LEN + 1)];
        names.extend((0..OpProfiler::MAX_OPS + 2).map(|index| index.to_string()));
        rig.train(&names.iter().map(|name| (name.as_str(), 1)).collect::<Vec<_>>());
        assert_eq!((rig.entries().len(), rig.profiler.dropped()), (OpProfiler::MAX_OPS, 3));
        assert_eq!(rig.profiler.profile().dropped, 3);
        assert!(rig.profiler.to_string().ends_with("runs dropped: 3\n"));
    }
}

#[test]
fn a_long_description_is_cut_between_characters() {
    let profiler = OpProfiler::aggregate();
    drop(profiler.pass(Phase::TRAINING).described_op("op", "畳".repeat(5000)));
    assert_eq!(profiler.profile().ops[0].description, "畳".repeat(1364) + "…");
}

#[test]
fn control_characters_are_escaped() {
    let rig = Rig::new(OpProfiler::aggregate());
    let op = rig.profiler.pass(Phase::TRAINING).described_op("a\nb", "\x1b[2J");
    rig.time.advance(ms(2));
    drop(op);
    let times =
        "mean 2.000ms, stdev 0.000ns, min 2.000ms, p50 2.000ms, p90 2.000ms, p99 2.000ms, max 2.000ms";
    assert_eq!(rig.profiler.to_string(), format!("a\\nb: count 1, {times}; \\u{{1b}}[2J\n"));
}

#[test]
fn a_warm_profiler_does_not_allocate() {
    for rig in both_modes() {
        let mut profile = OpProfile::default();
        let mut round = |time| {
            rig.train(&[("a", time), ("b", time)]);
            rig.profiler.profile_into(&mut profile);
        };
        round(1);
        assert_eq!(allocations(|| (0..50).for_each(|power| round(1 << power))), 0);
    }
}
