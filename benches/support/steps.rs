//! Steps as the recorder writes them, of heavy-tailed tensors with seeded values.

use statwire::collect::{Destination, Recorder};
use statwire::{Message, StepReport};

use super::workloads::module_path;

pub struct Shape {
    pub name: &'static str,
    params: usize,
    layers: usize,
    /// 0 stands for neither histograms nor counts by exponent.
    bins: usize,
    /// How many of values, gradients and updates a parameter has. One with updates has a learning rate too.
    roles: fn(usize) -> usize,
}

pub const RESNET50: Shape =
    Shape { name: "step: resnet50", params: 161, layers: 160, bins: 20, roles: |_| 3 };

pub const TENSORS_300: Shape = Shape { name: "300 tensors", params: 75, layers: 75, ..RESNET50 };

pub const SHAPES: [Shape; 8] = [
    Shape { name: "step: scalars", params: 0, layers: 0, ..RESNET50 },
    Shape { name: "step: lenet", params: 8, layers: 6, ..RESNET50 },
    RESNET50,
    Shape { name: "step: transformer", params: 1610, layers: 1600, ..RESNET50 },
    Shape { name: "step: values and gradients", layers: 0, roles: |_| 2, ..RESNET50 },
    Shape { name: "step: summaries only", bins: 0, ..RESNET50 },
    Shape { name: "step: half frozen", roles: |index| if index < 80 { 1 } else { 3 }, ..RESNET50 },
    Shape { name: "step: 64 bins", bins: 64, ..RESNET50 },
];

impl Shape {
    pub fn record(&self) -> StepReport {
        let mut messages = Vec::new();
        self.record_run(&mut messages, 2);
        let step = |message| if let Message::Step(step) = message { Some(step) } else { None };
        messages.into_iter().rev().find_map(step).unwrap()
    }

    /// Every step has tensors, and other values than the one before.
    pub fn record_run(&self, destination: impl Destination, steps: i32) {
        let builder = Recorder::builder().session_id("run-1").worker_id("worker-0").bins(self.bins);
        let mut recorder =
            builder.summaries_every(1).histograms_every((self.bins > 0).into()).build(destination);
        let mut state = 1_u64;
        let mut uniform = move || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 40) as f32 / (1 << 24) as f32 - 0.5
        };
        let pool = Vec::from_iter((0..1 << 20).map(|_| uniform() * uniform() * uniform()));
        let mut tensor = |index: usize| &pool[((uniform() + 0.5) * 1e6) as usize..][..256 << (index % 7)];
        for iteration in 0..steps {
            let mut step = recorder.step(iteration);
            step.score(0.5).batch_size(64).scalar("accuracy", 0.9).scalar("val/loss", 0.6);
            for index in 0..self.params {
                let (name, roles) = (module_path(index) + ".weight", (self.roles)(index));
                step.parameters(&name, tensor(index));
                if roles > 1 {
                    step.gradients(&name, tensor(index));
                }
                if roles > 2 {
                    step.updates(&name, tensor(index)).learning_rate(&name, 0.001);
                }
            }
            (0..self.layers).for_each(|index| _ = step.activations(&module_path(index), tensor(index)));
        }
        recorder.finish().unwrap();
    }
}
