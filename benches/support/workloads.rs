//! Reports in the shape of four models, with seeded values.

use statwire::StatsReport;
use statwire::report::{Counts, Gc, Histogram, Layer, Memory, Param, Performance, Stats};

/// Each workload's name and report. Every tensor has three summaries and 20 bins.
pub fn workloads() -> [(&'static str, StatsReport); 4] {
    [("scalars", 0, 0), ("lenet", 8, 6), ("resnet50", 161, 160), ("transformer", 1610, 1600)]
        .map(|(name, params, layers)| (name, report(params, layers)))
}

pub fn report(params: usize, layers: usize) -> StatsReport {
    let mut state = 0x9E37_79B9_7F4A_7C15_u64;
    let mut stats = || {
        let mut random = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 11) as f64 / (1u64 << 53) as f64
        };
        let peak = 10f64.powf(1.0 + 4.0 * random());
        let counts: Counts =
            (0..20).map(|bin| (peak * (-(f64::from(bin) - 9.5).powi(2) / 16.0).exp()) as u32).collect();
        Stats::new(random() - 0.5, random(), random()).with_histogram(Histogram::new(
            -random(),
            random(),
            counts,
        ))
    };
    let name =
        |index: usize, suffixes: [&str; 3]| format!("res{}_branch2a{}", index / 3, suffixes[index % 3]);
    let gc = |name: &str| Gc { name: name.into(), count: 1, time_ms: 6 };
    StatsReport {
        timestamp_ms: 1_700_000_000_000,
        iteration: 100,
        collection_ms: 3,
        score: Some(1.797_960_013_269_851),
        memory: Some(Memory {
            heap_current: 336_195_892,
            heap_max: 1 << 32,
            off_heap_current: 816_192_030,
            off_heap_max: 1 << 33,
            device_current: vec![1_580_198_793],
            device_max: vec![1 << 34],
        }),
        performance: Some(Performance {
            runtime_ms: 4107,
            examples: 6464,
            minibatches: 101,
            examples_per_second: 1552.1925,
            minibatches_per_second: 23.416_736,
        }),
        gc: vec![gc("G1 Young Generation"), gc("G1 Old Generation")],
        params: (0..params)
            .map(|index| Param {
                name: name(index, ["_W", "_bn_gamma", "_bn_beta"]),
                learning_rate: Some(0.001),
                parameters: stats(),
                gradients: stats(),
                updates: stats(),
            })
            .collect(),
        layers: (0..layers).map(|index| Layer::new(name(index, ["", "_bn", "_relu"]), stats())).collect(),
        ..StatsReport::new("run-1", "worker-0")
    }
}
