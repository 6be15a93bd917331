//! All that was measured in one training step, as one packed message.

#[cfg(feature = "arbitrary")]
mod arbitrary;
mod check;
mod counts;
mod derived;
#[cfg(feature = "serde")]
mod json;
mod named;
mod tensor;
mod tensors;
mod view;
mod write;

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};

use super::owned::owned_message;
use super::{Gc, Metadata, STATS_LISTENER};
use crate::messages::native::step as schema;
#[cfg(feature = "arrow")]
pub(crate) use counts::Counts as TensorCounts;
#[cfg(feature = "analysis")]
pub(crate) use derived::UpdateRatios;
#[cfg(feature = "std")]
pub(crate) use derived::{NormSum, hypot};
pub use named::NamedValues;
pub use schema::StepFigures;
pub use schema::devices::DeviceMemory;
pub use schema::memory::HostMemory;
pub use schema::norms::ModelNorm;
pub use schema::performance::Progress;
pub use schema::tensors::TensorStats;
pub use tensor::TensorView;
pub use tensors::{NewTensor, Tensors};
pub use view::StepView;

/// All that was measured in one training step. What was not measured is `None`, or an empty list.
///
/// It dereferences to its [`StepFigures`], so `iteration`, `score` and `epoch` are fields too.
///
/// ```
/// use statwire::StepReport;
/// use statwire::report::{TensorRole, TensorStats};
///
/// let mut step = StepReport::new("run-1", "worker-0");
/// (step.iteration, step.score) = (10, Some(0.42));
/// step.scalars.push("accuracy", 0.9);
/// let stats = TensorStats { count: Some(100), stdev: Some(0.02), ..TensorStats::default() };
/// step.tensors.push("0_W", TensorRole::GRADIENTS, stats).histogram(-0.1, 0.1, [4, 90, 6]);
///
/// let mut buffer = vec![0; step.encoded_len()];
/// step.encode(&mut buffer)?;
/// assert_eq!(StepReport::decode(&buffer)?, step);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct StepReport {
    /// Identifies the training run.
    pub session_id: String,
    /// The producer, normally [`STATS_LISTENER`].
    pub type_id: String,
    /// The process or thread within the run.
    pub worker_id: String,
    /// The time, the iteration, the score and the other single figures.
    pub figures: StepFigures,
    /// The memory of the process.
    pub memory: HostMemory,
    /// The memory of each accelerator, by its number.
    pub devices: Vec<DeviceMemory>,
    /// Progress and throughput.
    pub performance: Progress,
    /// One entry per garbage collector.
    pub gc: Vec<Gc>,
    /// Figures that the trainer names, such as an accuracy.
    pub scalars: NamedValues<f64>,
    /// By the parameter's name.
    pub learning_rates: NamedValues<f32>,
    /// The statistics of each tensor.
    pub tensors: Tensors,
    /// Norms of the whole model, for the roles whose [`tensors`](Self::tensors) are only a part of it.
    /// [`StepView::model_norm`] adds up the others.
    pub norms: Vec<ModelNorm>,
    /// Opaque data about the batch.
    pub metadata: Option<Metadata>,
}

impl StepReport {
    /// An empty step with the usual type id.
    pub fn new(session_id: impl Into<String>, worker_id: impl Into<String>) -> Self {
        let (session_id, worker_id) = (session_id.into(), worker_id.into());
        Self { session_id, type_id: STATS_LISTENER.into(), worker_id, ..Self::default() }
    }
}

impl Deref for StepReport {
    type Target = StepFigures;

    #[inline]
    fn deref(&self) -> &StepFigures {
        &self.figures
    }
}

impl DerefMut for StepReport {
    #[inline]
    fn deref_mut(&mut self) -> &mut StepFigures {
        &mut self.figures
    }
}

owned_message!(StepReport, StepView, StepView::decode);

/// A length as an offset. One that is too large fails the limit of its group, so it is never stored.
#[inline]
fn offset(len: usize) -> u32 {
    len as u32
}

/// A part of a checked text.
#[inline]
fn part(text: &str, start: u32, end: u32) -> &str {
    text.get(start as usize..end as usize).unwrap_or_default()
}
