//! Reports in the shapes that users write, with seeded values.

use std::path::Path;

use statwire::report::{Counts, Gc, Histogram, Layer, Memory, Param, Performance, Stats};
use statwire::{Input, StatsReport};

type Workload = (&'static str, StatsReport);

/// Four sizes of what DL4J writes: three summaries and 20 bins for every tensor.
pub fn workloads() -> [Workload; 4] {
    [
        ("scalars", report(0, 0)),
        ("lenet", report(8, 6)),
        ("resnet50", report(161, 160)),
        ("transformer", with_module_paths(report(1610, 1600))),
    ]
}

/// The four sizes, five other shapes, and with the reference data a report from a DL4J job.
pub fn all_shapes() -> Vec<Workload> {
    let mut values = Values::new();
    let mut shape = |layers, change: &mut dyn FnMut(&mut Values, usize, &mut Param)| {
        let mut report = with_module_paths(report(161, layers));
        report.params.iter_mut().enumerate().for_each(|(index, param)| change(&mut values, index, param));
        report
    };
    let recorder = shape(0, &mut |_, _, param| (param.learning_rate, param.updates) = Default::default());
    let mut summaries = shape(160, &mut |_, _, param| {
        for stats in [&mut param.parameters, &mut param.gradients, &mut param.updates] {
            stats.histogram = None;
        }
    });
    summaries.layers.iter_mut().for_each(|layer| layer.activations.histogram = None);
    let frozen = shape(160, &mut |_, index, param| {
        if index < 80 {
            (param.gradients, param.updates) = Default::default();
        }
    });
    let gradients = shape(0, &mut |values, _, param| {
        (param.parameters, param.gradients, param.updates) =
            (Stats::default(), values.stats(64), Stats::default());
    });
    let mixed = shape(160, &mut |values, _, param| {
        (param.parameters, param.gradients, param.updates) = (values.any(), values.any(), values.any());
    });

    let mut all = Vec::from(workloads());
    all.extend([
        ("values and gradients", recorder),
        ("summaries only", summaries),
        ("half frozen", frozen),
        ("gradients, 64 bins", gradients),
        ("neighbours differ", mixed),
    ]);
    all.extend(
        std::env::var_os("STATWIRE_CORPUS").map(|corpus| ("DL4J's MNIST", from_dl4j(corpus.as_ref()))),
    );
    all
}

fn from_dl4j(corpus: &Path) -> StatsReport {
    let mut input = Input::open(corpus.join("dl4j-stores/mnist-0.9.1.dl4j")).unwrap();
    let mut last = None;
    while let Some(event) = input.next_event().unwrap() {
        last = event.report().unwrap().map(StatsReport::from).or(last);
    }
    last.unwrap()
}

/// Every statistic, under names like those of DL4J's model zoo.
pub fn report(params: usize, layers: usize) -> StatsReport {
    let mut values = Values::new();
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
                parameters: values.stats(20),
                gradients: values.stats(20),
                updates: values.stats(20),
            })
            .collect(),
        layers: (0..layers)
            .map(|index| Layer::new(name(index, ["", "_bn", "_relu"]), values.stats(20)))
            .collect(),
        ..StatsReport::new("run-1", "worker-0")
    }
}

/// A name as PyTorch gives them. One in 24 is over 127 bytes, as wrappers make them, and one is not ASCII.
pub fn module_path(index: usize) -> String {
    const WRAPPERS: &str =
        "_orig_mod._fsdp_wrapped_module.base_model.model.language_model._checkpoint_wrapped_module.";
    const MODULES: [&str; 6] =
        ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "mlp.up_proj", "mlp.down_proj", "norm"];
    let (block, module) = (index / MODULES.len(), MODULES[index % MODULES.len()]);
    match index % 24 {
        7 => format!("{WRAPPERS}model.layers.{block}.{module}.lora_A.default"),
        17 => format!("model.layers.{block}.正規化.γ"),
        _ => format!("model.layers.{block}.{module}"),
    }
}

fn with_module_paths(mut report: StatsReport) -> StatsReport {
    report
        .params
        .iter_mut()
        .enumerate()
        .for_each(|(index, param)| param.name = module_path(index) + ".weight");
    report.layers.iter_mut().enumerate().for_each(|(index, layer)| layer.name = module_path(index));
    report
}

struct Values(u64);

impl Values {
    fn new() -> Self {
        Self(0x9E37_79B9_7F4A_7C15)
    }

    fn random(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    fn stats(&mut self, bins: u32) -> Stats {
        let peak = 10f64.powf(1.0 + 4.0 * self.random());
        let distance = |bin| (f64::from(bin) + 0.5) / f64::from(bins) - 0.5;
        let counts: Counts =
            (0..bins).map(|bin| (peak * (-25.0 * distance(bin).powi(2)).exp()) as u32).collect();
        let summaries = Stats::new(self.random() - 0.5, self.random(), self.random());
        summaries.with_histogram(Histogram::new(-self.random(), self.random(), counts))
    }

    /// One of six shapes, at random.
    fn any(&mut self) -> Stats {
        let full = self.stats(20);
        match (6.0 * self.random()) as u8 {
            0 => Stats::default(),
            1 => Stats { histogram: None, ..full },
            2 => Stats { mean_magnitude: full.mean_magnitude, ..Stats::default() },
            3 => self.stats(10),
            4 => self.stats(30),
            _ => full,
        }
    }
}
