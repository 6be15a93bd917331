//! Reducing many tensors, or a large one, on several threads.

use std::sync::Mutex;

use fearless_simd::Level;
use half::{bf16, f16};

use super::element::Values;
use super::{Reduction, Summary, histogram};

/// The most values that a thread takes at once. A fixed size makes the result the same for any number of threads.
const PIECE: usize = 1 << 19;
/// Starting a thread takes about as long as reducing half as many values.
const LEAST_FOR_A_THREAD: usize = 1 << 17;

/// A tensor's values, of any [`Element`](super::Element) type.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum AnyTensor<'a> {
    /// Single precision.
    F32(&'a [f32]),
    /// Double precision.
    F64(&'a [f64]),
    /// IEEE half precision.
    F16(&'a [f16]),
    /// Brain floating point.
    Bf16(&'a [bf16]),
}

impl AnyTensor<'_> {
    fn len(self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
            Self::F16(values) => values.len(),
            Self::Bf16(values) => values.len(),
        }
    }

    fn with_piece(self, piece: usize, action: impl FnOnce(Values<'_>)) {
        fn of<T>(values: &[T], piece: usize) -> [&[T]; 1] {
            [values.chunks(PIECE).nth(piece).unwrap_or_default()]
        }
        match self {
            Self::F32(values) => action(Values::F32(&of(values, piece))),
            Self::F64(values) => action(Values::F64(&of(values, piece))),
            Self::F16(values) => action(Values::F16(&of(values, piece))),
            Self::Bf16(values) => action(Values::Bf16(&of(values, piece))),
        }
    }
}

/// Reduces each tensor, on up to that many threads, of which the caller's is one.
///
/// ```
/// use statwire::collect::{AnyTensor, Reduction, summarize_all};
///
/// let tensors = [AnyTensor::F32(&[3.0, 4.0]), AnyTensor::F64(&[1.0])];
/// let summaries = summarize_all(&tensors, Reduction::default().with_bins(20), 2);
/// assert_eq!((summaries[0].l2_norm, summaries[1].count), (5.0, 1));
/// ```
#[must_use]
pub fn summarize_all(tensors: &[AnyTensor<'_>], reduction: Reduction, threads: usize) -> Vec<Summary> {
    let threads = threads.min(tensors.iter().map(|tensor| tensor.len()).sum::<usize>() / LEAST_FOR_A_THREAD);
    let count = |tensor: &AnyTensor<'_>| tensor.len().div_ceil(PIECE).max(1);
    let all = tensors
        .iter()
        .enumerate()
        .flat_map(|(index, it)| (0..count(it)).map(move |piece| (index, *it, piece)));
    let (mut pieces, level) = (Vec::from_iter(all.map(|piece| (piece, Summary::default()))), Level::new());
    // The bins of a tensor in several pieces have to wait until its range is known.
    share(pieces.iter_mut(), threads, |((_, tensor, piece), summary)| {
        let reduction = if count(tensor) > 1 { reduction.with_bins(0) } else { reduction };
        tensor.with_piece(*piece, |values| summary.reduce(level, values, reduction));
    });
    let mut summaries = Vec::<Summary>::with_capacity(tensors.len());
    for ((index, ..), part) in &mut pieces {
        match summaries.get_mut(*index) {
            Some(summary) => summary.merge(part),
            None => summaries.push(std::mem::take(part)),
        }
    }
    let large = pieces
        .iter()
        .map(|(piece, _)| *piece)
        .filter(|(_, tensor, _)| count(tensor) > 1 && reduction.bins > 0);
    let totals = Mutex::new(vec![Vec::new(); tensors.len()]);
    share(large.clone(), threads.min(large.count()), |(index, tensor, piece)| {
        let (mut counts, Some(whole)) = (vec![0; reduction.bins], summaries.get(index)) else { return };
        tensor.with_piece(piece, |values| histogram::fill(level, values, whole, &mut counts));
        if let Some(total) = totals.lock().as_mut().ok().and_then(|totals| totals.get_mut(index)) {
            total.resize(counts.len(), 0);
            // A tensor with one bin or one value is not read, and each piece gives the whole count.
            total.iter_mut().zip(counts).for_each(|(total, count)| *total = whole.count.min(*total + count));
        }
    });
    for (summary, total) in summaries.iter_mut().zip(totals.into_inner().unwrap_or_default()) {
        summary.histogram.extend(total);
    }
    summaries
}

/// A thread that cannot be started leaves its share to the others.
fn share<T>(jobs: impl Iterator<Item = T> + Send, threads: usize, work: impl Fn(T) + Sync) {
    let jobs = Mutex::new(jobs);
    let take_turns = || std::iter::from_fn(|| jobs.lock().ok()?.next()).for_each(&work);
    std::thread::scope(|scope| {
        (1..threads).for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, take_turns));
        take_turns();
    });
}
