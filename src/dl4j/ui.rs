//! What DL4J's UI assumes of the updates that it gets, and never checks.

#[cfg(feature = "http")]
use std::collections::{HashMap, HashSet};
#[cfg(feature = "http")]
use std::hash::BuildHasher;

#[cfg(feature = "http")]
use crate::ReportView;

/// A way in which DL4J's UI will show posted updates wrongly, although it accepts them. A number
/// counts the updates concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UiWarning {
    /// Steps were posted without their named scalars.
    #[error("DL4J's layout has no place for named scalars, so {} lost theirs", updates(*.0))]
    NamedScalars(u64),
    /// Updates with and without tensors are mixed.
    #[error("DL4J's UI expects tensors in every update, so its charts will be empty or shifted: {} none; record with equal periods", have(*.0))]
    MissingTensors(u64),
    /// `heap_max` is not above 0.
    #[error("DL4J's memory chart divides by heap_max, and {} none; set it in the JSON of `statwire decode`, and encode that", have(*.0))]
    NoHeapMax(u64),
    /// A parameter and a layer have the same name.
    #[error("DL4J's file store corrupts an update in which a parameter and a layer share a name, and {} such a pair; rename one, or give the UI an InMemoryStatsStorage", have(*.0))]
    SharedName(u64),
    /// Some layers have a summary that others lack.
    #[error("DL4J's file store fails on an update whose layers differ in their summaries, and {} such layers; give the UI an InMemoryStatsStorage", have(*.0))]
    UnevenLayers(u64),
    /// A worker's consecutive updates have the same time.
    #[error("DL4J's UI keeps one update a worker and millisecond, so later ones will replace {}; record with a longer period", updates(*.0))]
    SameMillisecond(u64),
    /// Messages were posted with the class names of DL4J 1.0.0-beta7 and later. An older UI drops them but
    /// still answers 200, so the sender cannot tell.
    #[error(
        "a UI before DL4J 1.0.0-beta7 answers 200 and stores nothing, unless it gets the old class names"
    )]
    NewClassNames,
}

fn updates(count: u64) -> String {
    format!("{count} update{}", if count == 1 { "" } else { "s" })
}

fn have(count: u64) -> String {
    format!("{} {}", updates(count), if count == 1 { "has" } else { "have" })
}

#[cfg(feature = "http")]
#[derive(Default)]
pub(crate) struct UiCheck {
    /// The time of each worker's last update. The key is a hash of the ids, since those may be long.
    latest_ms: HashMap<u64, i64>,
    has_seen_tensors: bool,
    without_tensors: u64,
    without_heap_max: u64,
    with_shared_name: u64,
    with_uneven_layers: u64,
    replaced: u64,
    pub with_scalars: u64,
}

#[cfg(feature = "http")]
impl UiCheck {
    const MAX_WORKERS: usize = 100_000;

    pub fn note(&mut self, report: &ReportView<'_>) {
        if self.latest_ms.len() == Self::MAX_WORKERS {
            self.latest_ms.clear();
        }
        let origin = report.origin();
        let worker = self.latest_ms.hasher().hash_one((origin.session_id, origin.type_id, origin.worker_id));
        self.replaced +=
            u64::from(self.latest_ms.insert(worker, origin.timestamp_ms) == Some(origin.timestamp_ms));

        let has_tensors = report.has_tensors();
        self.has_seen_tensors |= has_tensors;
        self.without_tensors += u64::from(!has_tensors);
        self.without_heap_max += u64::from(report.memory().is_some_and(|memory| memory.heap_max <= 0));

        let layers: HashSet<_> = report.layers().map(|layer| layer.name).collect();
        self.with_shared_name += u64::from(report.params().any(|param| layers.contains(param.name)));
        let shapes = report.layers().map(|layer| layer.activations.summaries().map(|it| it.is_some()));
        self.with_uneven_layers += u64::from(shapes.collect::<HashSet<_>>().len() > 1);
    }

    pub fn warnings(self) -> impl Iterator<Item = UiWarning> {
        let found = |count, warning: fn(u64) -> UiWarning| (count > 0).then(|| warning(count));
        [
            found(self.with_scalars, UiWarning::NamedScalars),
            found(self.without_tensors, UiWarning::MissingTensors).filter(|_| self.has_seen_tensors),
            found(self.without_heap_max, UiWarning::NoHeapMax),
            found(self.with_shared_name, UiWarning::SharedName),
            found(self.with_uneven_layers, UiWarning::UnevenLayers),
            found(self.replaced, UiWarning::SameMillisecond),
        ]
        .into_iter()
        .flatten()
    }
}
