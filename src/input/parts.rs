//! Making one step of an update, its details and its metrics.

use std::collections::HashMap;

use crate::dl4j::layout::{self, for_each_tensor};
use crate::messages::native::tensor_details::tensors::View as Detail;
use crate::report::{
    MetricsView, ModelNorm, StatsView, StepFigures, TensorDetailsView, TensorRole, TensorStats, Tensors,
};
use crate::{ReportView, StatsReport, StepReport};

/// The messages of one step. DL4J writes only the update, and format version 1 no details.
#[derive(Default)]
pub struct Parts<'a> {
    pub details: Option<TensorDetailsView<'a>>,
    pub update: Option<ReportView<'a>>,
    pub metrics: Option<MetricsView<'a>>,
}

type Key<'a> = (&'a str, TensorRole);

/// What the details and the metrics say about a tensor.
struct Further<'a> {
    key: Key<'a>,
    detail: Option<Detail<'a>>,
    non_finite: (u64, u64),
}

impl<'a> Parts<'a> {
    /// Overwrites `step`, reusing its allocations.
    pub fn copy_into(&self, step: &mut StepReport) {
        let mut begin = |origin, iteration, writer, sequence| {
            let figures = StepFigures { iteration, writer, sequence, ..StepFigures::default() };
            *step = StepReport { figures, ..StepReport::default() };
            step.set_origin(origin);
        };
        match (&self.update, &self.details, &self.metrics) {
            (Some(update), ..) => layout::copy_all_but_tensors(update, step),
            (_, Some(it), _) => begin(it.origin(), it.iteration(), it.writer(), it.sequence()),
            (.., Some(it)) => begin(it.origin(), it.iteration(), it.writer(), it.sequence()),
            _ => {}
        }
        if let Some(details) = &self.details {
            let norms =
                details.norms().iter().map(|it| ModelNorm { tensor: it.tensor(), l2_norm: it.l2_norm() });
            step.norms.extend(norms);
        }
        if let Some(metrics) = &self.metrics {
            step.epoch = metrics.epoch();
            step.data_loading_ns = metrics.data_loading_ns();
            metrics.scalars().iter().for_each(|scalar| step.scalars.push(scalar.name(), scalar.value()));
        }
        let (mut further, places) = self.further();
        if let Some(update) = &self.update {
            for_each_tensor(update, |name, role, stats| {
                let place = (!places.is_empty()).then(|| places.get(&(name, role))).flatten();
                match place.and_then(|&index| further.get_mut(index)?.take()) {
                    Some(further) => further.push_to(&mut step.tensors, stats),
                    None if stats.is_empty() => {}
                    None => _ = layout::push(&mut step.tensors, (name, role), layout::implied(stats), stats),
                }
            });
        }
        further.into_iter().flatten().for_each(|it| it.push_to(&mut step.tensors, &StatsView::default()));
    }

    /// The update as it is stored, except that the tensors with NaN or infinite values show it.
    pub fn report(&self) -> Option<StatsReport> {
        let mut report = StatsReport::from(self.update?);
        let is_spoilt = |it: &Further<'_>| it.non_finite != (0, 0);
        let spoilt =
            Vec::from_iter(self.further().0.into_iter().flatten().filter(is_spoilt).map(|it| it.key));
        layout::spoil_all(&mut report, &spoilt);
        Some(report)
    }

    /// In the order of the messages, and each tensor's place in that list.
    fn further(&self) -> (Vec<Option<Further<'a>>>, HashMap<Key<'a>, usize>) {
        let (mut all, mut places) = (Vec::new(), HashMap::new());
        for detail in self.details.iter().flat_map(|details| details.tensors()) {
            let key = (detail.name(), detail.tensor());
            places.entry(key).or_insert(all.len());
            all.push(Some(Further {
                key,
                detail: Some(detail),
                non_finite: (detail.nan(), detail.infinite()),
            }));
        }
        for entry in self.metrics.iter().flat_map(|metrics| metrics.non_finite()) {
            let (key, non_finite) = ((entry.name(), entry.tensor()), (entry.nan(), entry.infinite()));
            let index = *places.entry(key).or_insert(all.len());
            match all.get_mut(index) {
                Some(Some(known)) => known.non_finite = non_finite,
                _ => all.push(Some(Further { key, detail: None, non_finite })),
            }
        }
        (all, places)
    }
}

impl Further<'_> {
    fn push_to(self, tensors: &mut Tensors, stats: &StatsView<'_>) {
        let (nan, infinite) = (Some(self.non_finite.0), Some(self.non_finite.1));
        let mut figures = TensorStats { nan, infinite, ..layout::implied(stats) };
        let Some(it) = self.detail else {
            layout::push(tensors, self.key, figures, stats);
            return;
        };
        figures.count = Some(it.count());
        figures.zeros = Some(it.zeros());
        figures.l2_norm = it.l2_norm();
        figures.min = it.min();
        figures.max = it.max();
        let mut tensor = layout::push(tensors, self.key, figures, stats);
        tensor.exponents(it.first_exponent(), it.positive().values(), it.negative().values());
        tensor.f16_losses([it.f16_underflow(), it.f16_overflow()]);
    }
}
