//! Making one step of an update, its details and its metrics, as each arrives.

use std::collections::HashMap;

use crate::dl4j::layout;
use crate::io::{Error, Frame};
use crate::messages::native::tensor_details::tensors::View as Detail;
use crate::report::{
    MetricsView, ModelNorm, Origin, StatsView, StepFigures, TensorDetailsView, TensorStats, Tensors,
};
use crate::{MessageView, ReportView, StatsReport, StepReport};

/// The messages of one step so far. DL4J writes only the update, and format version 1 no details.
#[derive(Debug, Default)]
pub struct Parts {
    /// Until it is begun, it holds only allocations to reuse.
    step: StepReport,
    is_begun: bool,
    /// Details wait here for their update, which gives the order of the tensors. In the end it holds the step.
    bytes: Vec<u8>,
    /// The update as it is stored, if that is wanted in place of the step.
    report: Option<StatsReport>,
}

impl Parts {
    pub fn clear(&mut self) {
        self.is_begun = false;
        self.bytes.clear();
        self.report = None;
    }

    /// Roughly the memory that the step takes.
    pub fn len(&self) -> usize {
        if self.is_begun { self.step.encoded_len() } else { 0 }
    }

    pub fn add(&mut self, frame: &Frame<'_>, wants_report: bool) {
        match &frame.view {
            MessageView::Update(update) if wants_report => self.report = Some((*update).into()),
            MessageView::Update(update) => self.convert(Some(update)),
            MessageView::Metrics(metrics) => self.add_metrics(metrics),
            _ => frame.bytes.clone_into(&mut self.bytes),
        }
    }

    pub fn step(&mut self) -> &mut StepReport {
        if !self.is_begun {
            self.convert(None);
        }
        &mut self.step
    }

    /// The step as a message.
    pub fn frame(&mut self) -> Result<Frame<'_>, Error> {
        self.step();
        self.bytes.clear();
        self.step.append_to(&mut self.bytes)?;
        Ok(Frame::parse(&self.bytes)?)
    }

    /// The update as it is stored, except that the tensors with NaN or infinite values show it.
    pub fn report(&mut self) -> Option<StatsReport> {
        let mut report = self.report.take()?;
        let spoilt = self.step().tensors.iter().filter(|it| it.nan() > Some(0) || it.infinite() > Some(0));
        layout::spoil_all(&mut report, &Vec::from_iter(spoilt.map(|it| (it.name(), it.role()))));
        Some(report)
    }

    /// Begins the step with the update and the details, as far as they exist.
    fn convert(&mut self, update: Option<&ReportView<'_>>) {
        let step = &mut self.step;
        self.is_begun = true;
        let details = TensorDetailsView::parse(&self.bytes).ok();
        match (update, details) {
            (Some(update), None) => layout::convert_alone(update, step),
            (None, None) => *step = StepReport::default(),
            (None, Some(it)) => *step = blank(it.origin(), it.iteration(), it.writer(), it.sequence()),
            (Some(_), Some(_)) => {}
        }
        let Some(details) = details else { return };
        let mut unused = Vec::from_iter(details.tensors().iter().map(Some));
        if let Some(update) = update {
            let mut places = HashMap::new();
            for (index, detail) in details.tensors().iter().enumerate() {
                places.entry((detail.name(), detail.tensor())).or_insert(index);
            }
            layout::convert(update, step, |tensors, name, role, stats| {
                match places.get(&(name, role)).and_then(|&index| unused.get_mut(index)?.take()) {
                    Some(detail) => push_detailed(tensors, &detail, stats),
                    None => layout::push_unless_empty(tensors, name, role, stats),
                }
            });
        }
        for detail in unused.iter().flatten() {
            push_detailed(&mut step.tensors, detail, &StatsView::default());
        }
        let norms = details.norms().iter();
        step.norms.extend(norms.map(|it| ModelNorm { tensor: it.tensor(), l2_norm: it.l2_norm() }));
    }

    fn add_metrics(&mut self, it: &MetricsView<'_>) {
        if !self.is_begun && self.bytes.is_empty() {
            self.step = blank(it.origin(), it.iteration(), it.writer(), it.sequence());
            self.is_begun = true;
        }
        let step = self.step();
        step.epoch = it.epoch();
        step.data_loading_ns = it.data_loading_ns();
        it.scalars().iter().for_each(|scalar| step.scalars.push(scalar.name(), scalar.value()));
        if it.non_finite().is_empty() {
            return;
        }
        let mut places = HashMap::new();
        for (index, tensor) in step.tensors.iter().enumerate() {
            places.entry((tensor.name().to_owned(), tensor.role())).or_insert(index);
        }
        for entry in it.non_finite() {
            let index = *places.entry((entry.name().into(), entry.tensor())).or_insert_with(|| {
                step.tensors.push(entry.name(), entry.tensor(), TensorStats::default());
                step.tensors.iter().len() - 1
            });
            step.tensors.set_non_finite(index, entry.nan(), entry.infinite());
        }
    }
}

fn blank(origin: Origin<'_>, iteration: i64, writer: Option<u64>, sequence: Option<u64>) -> StepReport {
    let figures = StepFigures { iteration, writer, sequence, ..StepFigures::default() };
    let mut step = StepReport { figures, ..StepReport::default() };
    step.set_origin(origin);
    step
}

fn push_detailed(tensors: &mut Tensors, detail: &Detail<'_>, stats: &StatsView<'_>) {
    let figures = TensorStats {
        count: Some(detail.count()),
        zeros: Some(detail.zeros()),
        nan: Some(detail.nan()),
        infinite: Some(detail.infinite()),
        l2_norm: detail.l2_norm(),
        min: detail.min(),
        max: detail.max(),
        ..layout::implied(stats)
    };
    let mut tensor = layout::push(tensors, detail.name(), detail.tensor(), figures, stats);
    tensor.exponents(detail.first_exponent(), detail.positive().values(), detail.negative().values());
    tensor.f16_losses([detail.f16_underflow(), detail.f16_overflow()]);
}
