//! Writing an update from borrowed data.

use core::iter::{Empty, empty};

use super::write::Head;
use super::{Gc, Memory, Metadata, Performance};
use crate::report::{Encode, Layer, Origin, Param};
use crate::wire::{EncodeError, Sink};

type ParamRef<'a> = Param<&'a str, &'a [u32]>;
type LayerRef<'a> = Layer<&'a str, &'a [u32]>;

/// A [`StatsReport`](super::StatsReport) that borrows everything and takes its tensors from iterators, so
/// that writing it needs no allocation. The fields mean the same as there.
///
/// ```
/// use statwire::report::{Histogram, Origin, Param, ReportRef, Stats};
/// use statwire::{Encode, ReportView};
///
/// let model = [("0_W", [1, 8, 1]), ("0_b", [0, 2, 0])];
/// let mut report = ReportRef::new(Origin::new("run-1", "worker-0", 1_700_000_000_000));
/// report.score = Some(0.42);
/// let report = report.with_params(model.iter().map(|(name, counts)| {
///     let histogram = Some(Histogram { min: -1.0, max: 1.0, counts: &counts[..] });
///     Param { name: *name, parameters: Stats { histogram, ..Stats::default() }, ..Param::default() }
/// }));
///
/// let mut buffer = [0; 512];
/// let len = report.encode(&mut buffer)?;
/// assert_eq!(ReportView::parse(&buffer[..len])?.params().len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ReportRef<'a, P = Empty<ParamRef<'a>>, L = Empty<LayerRef<'a>>> {
    /// Who writes the report, and when.
    pub origin: Origin<'a>,
    /// The training step.
    pub iteration: i32,
    /// Milliseconds since the previous report.
    pub delta_time_ms: i32,
    /// Milliseconds spent on collecting this report.
    pub collection_ms: i32,
    /// The loss.
    pub score: Option<f64>,
    /// Memory in use and its limits.
    pub memory: Option<Memory<&'a [i64]>>,
    /// Progress and throughput.
    pub performance: Option<Performance>,
    /// One entry per garbage collector.
    pub gc: &'a [Gc<&'a str>],
    /// Opaque data about the batch.
    pub metadata: Option<Metadata<&'a str, &'a [&'a [u8]]>>,
    params: P,
    layers: L,
}

impl<'a> ReportRef<'a> {
    /// An empty report.
    pub fn new(origin: Origin<'a>) -> Self {
        Self {
            origin,
            iteration: 0,
            delta_time_ms: 0,
            collection_ms: 0,
            score: None,
            memory: None,
            performance: None,
            gc: &[],
            metadata: None,
            params: empty(),
            layers: empty(),
        }
    }
}

impl<'a, P, L> ReportRef<'a, P, L> {
    /// Sets the parameters. The iterator is cloned and run several times, and must give the same
    /// items each time.
    pub fn with_params<I>(self, params: I) -> ReportRef<'a, I::IntoIter, L>
    where
        I: IntoIterator<Item = Param<&'a str, &'a [u32]>, IntoIter: Clone>,
    {
        self.map_tensors(|_, layers| (params.into_iter(), layers))
    }

    /// Sets the layers. The iterator is cloned and run several times, and must give the same
    /// items each time.
    pub fn with_layers<I>(self, layers: I) -> ReportRef<'a, P, I::IntoIter>
    where
        I: IntoIterator<Item = Layer<&'a str, &'a [u32]>, IntoIter: Clone>,
    {
        self.map_tensors(|params, _| (params, layers.into_iter()))
    }

    fn map_tensors<Q, M>(self, map: impl FnOnce(P, L) -> (Q, M)) -> ReportRef<'a, Q, M> {
        let Head {
            origin,
            iteration,
            delta_time_ms,
            collection_ms,
            score,
            memory,
            performance,
            gc,
            metadata,
        } = self.head();
        let (params, layers) = map(self.params, self.layers);
        ReportRef {
            origin,
            iteration,
            delta_time_ms,
            collection_ms,
            score,
            memory,
            performance,
            gc,
            metadata,
            params,
            layers,
        }
    }

    #[inline]
    fn head(&self) -> Head<'a, &'a str, &'a [u8]> {
        let Self {
            origin,
            iteration,
            delta_time_ms,
            collection_ms,
            score,
            memory,
            performance,
            gc,
            metadata,
            ..
        } = *self;
        Head { origin, iteration, delta_time_ms, collection_ms, score, memory, performance, gc, metadata }
    }
}

impl<'a, P, L> Encode for ReportRef<'a, P, L>
where
    P: Iterator<Item = Param<&'a str, &'a [u32]>> + Clone,
    L: Iterator<Item = Layer<&'a str, &'a [u32]>> + Clone,
{
    fn encoded_len(&self) -> usize {
        self.head().encoded_len(self.params.clone(), self.layers.clone())
    }

    fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
        self.head().encode_to(sink, self.params.clone(), self.layers.clone())
    }
}
