//! Copying an update out of its buffer.

use alloc::vec::Vec;
use core::mem::take;

use super::{ReportView, StatsReport, Visitor};
use crate::report::{Layer, LayerView, Param, ParamView};
use crate::wire::__private::{set_all, set_each, set_option, set_text};
use crate::wire::DecodeError;

impl ReportView<'_> {
    /// Overwrites `report`, reusing its allocations.
    pub fn copy_into(&self, report: &mut StatsReport) {
        self.copy_all_but_tensors(report);
        if self.entries.is_empty() {
            report.params.clear();
            report.layers.clear();
        } else {
            self.copy_tensors(report);
        }
    }

    /// Out of line, so that a report without tensors does not pay for setting up these loops.
    #[inline(never)]
    fn copy_tensors(&self, report: &mut StatsReport) {
        report.params.resize_with(self.params().len(), Param::default);
        for (param, view) in report.params.iter_mut().zip(self.params()) {
            param.copy_from(view);
        }
        report.layers.resize_with(self.layers().len(), Layer::default);
        for (layer, view) in report.layers.iter_mut().zip(self.layers()) {
            layer.copy_from(view);
        }
    }

    /// Checks a message and copies it out in one pass.
    pub(crate) fn decode(bytes: &[u8]) -> Result<StatsReport, DecodeError> {
        let mut tensors = Tensors::default();
        let view = ReportView::parse_with(bytes, &mut tensors)?;
        let mut report =
            StatsReport { params: tensors.params, layers: tensors.layers, ..StatsReport::default() };
        view.copy_all_but_tensors(&mut report);
        Ok(report)
    }

    fn copy_all_but_tensors(&self, report: &mut StatsReport) {
        report.set_origin(self.origin());
        report.iteration = self.iteration();
        report.delta_time_ms = self.delta_time_ms();
        report.collection_ms = self.collection_ms();
        report.score = self.score();
        set_option(&mut report.memory, self.memory(), |memory, view| {
            *memory = view.with_devices(take(&mut memory.device_current), take(&mut memory.device_max));
            set_all(&mut memory.device_current, view.device_current);
            set_all(&mut memory.device_max, view.device_max);
        });
        report.performance = self.performance();
        set_each(&mut report.gc, self.gc(), |gc, view| {
            set_text(&mut gc.name, view.name);
            gc.count = view.count;
            gc.time_ms = view.time_ms;
        });
        set_option(&mut report.metadata, self.metadata(), |metadata, view| {
            set_text(&mut metadata.class, view.class);
            set_each(&mut metadata.items, view.items, |item, blob| blob.copy_into(item));
        });
    }
}

#[derive(Default)]
struct Tensors {
    params: Vec<Param>,
    layers: Vec<Layer>,
}

// An entry is filled in where it will stay, since it is too large to move cheaply.
impl Visitor<'_> for Tensors {
    fn reserve(&mut self, params: usize, layers: usize) {
        self.params = Vec::with_capacity(params);
        self.layers = Vec::with_capacity(layers);
    }

    #[inline]
    fn param(&mut self, view: ParamView<'_>) {
        self.params.resize_with(self.params.len() + 1, Param::default);
        if let Some(param) = self.params.last_mut() {
            param.copy_from(view);
        }
    }

    #[inline]
    fn layer(&mut self, view: LayerView<'_>) {
        self.layers.resize_with(self.layers.len() + 1, Layer::default);
        if let Some(layer) = self.layers.last_mut() {
            layer.copy_from(view);
        }
    }
}
