//! What an op profiler has measured.

use std::collections::HashMap;
use std::mem::take;

use super::OpProfiler;
use crate::collect::quantiles::Quantiles;
use crate::report::{OpTiming, Phase};
use crate::wire::__private::set_text;

/// The longest time that percentiles tell apart: 4.9 hours.
const LONGEST_NS: u64 = (1 << 44) - 1;

/// A profiler fills either `ops` or `listed`, according to its mode.
#[derive(Debug, Default)]
pub(super) struct OpTable {
    /// Never removed or moved, since guards hold their indexes.
    ops: Vec<Op>,
    indexes: HashMap<Box<str>, usize>,
    /// The index after the one last found, which `find` tries first.
    expected: usize,
    /// Single runs, sorted by the order in which they started.
    listed: Vec<(u64, OpTiming)>,
    started: u64,
    pub(super) dropped: u64,
}

#[derive(Debug)]
struct Op {
    name: String,
    description: String,
    phase: Option<Phase>,
    mean: f64,
    /// The sum of squared deviations from the mean, by Welford's method.
    spread: f64,
    times: Quantiles,
}

impl OpTable {
    pub(super) fn find(&mut self, name: &str) -> Option<usize> {
        // Passes repeat their ops in order, so a guess usually saves the hash.
        let index = match self.ops.get(self.expected) {
            Some(op) if op.name == name => self.expected,
            _ => *self.indexes.get(name)?,
        };
        self.expected = if index + 1 < self.ops.len() { index + 1 } else { 0 };
        Some(index)
    }

    pub(super) fn has_room(&self) -> bool {
        self.ops.len() + self.listed.len() < OpProfiler::MAX_OPS
    }

    pub(super) fn add_op(&mut self, name: &str, description: String) -> Option<usize> {
        // Another thread may have added it meanwhile.
        if let Some(index) = self.find(name) {
            return Some(index);
        }
        if !self.has_room() {
            self.dropped += 1;
            return None;
        }
        let (index, times) = (self.ops.len(), Quantiles::up_to(LONGEST_NS));
        self.ops.push(Op { name: name.into(), description, phase: None, mean: 0.0, spread: 0.0, times });
        self.indexes.insert(name.into(), index);
        Some(index)
    }

    pub(super) fn add_run(&mut self, index: usize, phase: Phase, ns: u64) {
        let Some(op) = self.ops.get_mut(index) else { return };
        op.times.add(ns, 1);
        let count = op.times.count();
        op.phase = (count == 1 || op.phase == Some(phase)).then_some(phase);
        let deviation = ns as f64 - op.mean;
        op.mean += deviation / count as f64;
        op.spread += deviation * (ns as f64 - op.mean);
    }

    pub(super) fn next_order(&mut self) -> u64 {
        self.started += 1;
        self.started
    }

    pub(super) fn list(&mut self, order: u64, mut entry: OpTiming, phase: Phase, ns: u64) {
        if !self.has_room() {
            self.dropped += 1;
            return;
        }
        entry.phase = Some(phase);
        entry.count = 1;
        entry.mean_ns = ns as f64;
        [entry.min_ns, entry.max_ns, entry.p50_ns, entry.p90_ns, entry.p99_ns] = [ns; 5];
        let index = self.listed.partition_point(|&(other, _)| other < order);
        self.listed.insert(index, (order, entry));
    }

    pub(super) fn clear(&mut self) {
        self.listed.clear();
        for op in &mut self.ops {
            op.mean = 0.0;
            op.spread = 0.0;
            op.times.clear();
        }
    }

    pub(super) fn copy_into(&self, entries: &mut Vec<OpTiming>) {
        let ran = || self.ops.iter().filter(|op| op.times.count() > 0);
        entries.resize_with(ran().count() + self.listed.len(), OpTiming::default);
        let mut entries = entries.iter_mut();
        for (op, entry) in ran().zip(&mut entries) {
            op.copy_into(entry);
        }
        for ((_, run), entry) in self.listed.iter().zip(entries) {
            let (mut name, mut description) = (take(&mut entry.name), take(&mut entry.description));
            set_text(&mut name, &run.name);
            set_text(&mut description, &run.description);
            *entry = OpTiming { name, description, ..*run };
        }
    }
}

impl Op {
    fn copy_into(&self, entry: &mut OpTiming) {
        set_text(&mut entry.name, &self.name);
        set_text(&mut entry.description, &self.description);
        let count = self.times.count();
        entry.phase = self.phase;
        entry.count = count;
        entry.mean_ns = self.mean;
        entry.stdev_ns = (self.spread / (count.max(2) - 1) as f64).sqrt();
        (entry.min_ns, entry.max_ns) = self.times.range().unwrap_or_default();
        [entry.p50_ns, entry.p90_ns, entry.p99_ns] =
            [50, 90, 99].map(|percent| self.times.percentile(percent).unwrap_or_default());
    }
}
