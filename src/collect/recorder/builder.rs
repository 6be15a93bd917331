//! Setting a recorder up.

use std::path::Path;

use super::{Recorder, Schedule};
use crate::collect::{BackgroundWriter, Clock, Destination, host};
use crate::io::{Error, LogWriter};
use crate::net::Address;
use crate::report::{Device, Model, StaticInfo};

/// The most bins that a report can hold.
const MAX_BINS: usize =
    crate::messages::dl4j::update::per_parameter_stats::histograms::histogram_counts::MAX_COUNT;

/// The options of a [`Recorder`], from [`Recorder::builder`].
///
/// A period of `n` selects the iterations that are multiples of `n`, and 0 selects none.
#[derive(Clone, Debug)]
#[must_use]
pub struct RecorderBuilder {
    info: StaticInfo,
    schedule: Schedule,
    clock: Clock,
}

impl RecorderBuilder {
    pub(super) fn new() -> Self {
        let software = host::software();
        let worker_id = format!("{}_{}", software.host, std::process::id());
        // DL4J's UI fails on static info that lacks the software or the model.
        let (software, hardware, model) = (Some(software), Some(host::hardware()), Some(Model::default()));
        let info =
            StaticInfo { software, hardware, model, ..StaticInfo::new(host::random_uuid(), worker_id) };
        Self {
            info,
            schedule: Schedule { scalars: 1, summaries: 10, histograms: 10, bins: 20 },
            clock: Clock::default(),
        }
    }

    /// Names the run. The default is a random UUID.
    pub fn session_id(mut self, id: impl Into<String>) -> Self {
        self.info.session_id = id.into();
        self
    }

    /// Names this process within the run. The default is the host name and the process id.
    pub fn worker_id(mut self, id: impl Into<String>) -> Self {
        self.info.worker_id = id.into();
        self
    }

    /// Describes the model.
    pub fn model(mut self, model: Model) -> Self {
        self.info.model = Some(model);
        self
    }

    /// Notes a setting of the run, such as a hyperparameter. A repeated key replaces its value.
    pub fn setting(mut self, key: impl Into<String>, value: impl ToString) -> Self {
        let (settings, key) = (&mut self.info.software.get_or_insert_default().environment, key.into());
        settings.retain(|(earlier, _)| *earlier != key);
        settings.push((key, value.to_string()));
        self
    }

    /// Declares the next accelerator, for [`Step::device_memory`](super::Step::device_memory).
    pub fn device(mut self, description: impl Into<String>, memory_bytes: u64) -> Self {
        let device = Device { description: description.into(), memory_max: super::saturate(memory_bytes) };
        self.info.hardware.get_or_insert_default().devices.push(device);
        self
    }

    /// The period of the score, throughput, memory and named scalars. The default is 1.
    pub fn scalars_every(mut self, period: u32) -> Self {
        self.schedule.scalars = period;
        self
    }

    /// The period of each tensor's mean, stdev and mean magnitude. The default is 10.
    pub fn summaries_every(mut self, period: u32) -> Self {
        self.schedule.summaries = period;
        self
    }

    /// The period of each tensor's histogram. The default is 10.
    pub fn histograms_every(mut self, period: u32) -> Self {
        self.schedule.histograms = period;
        self
    }

    /// The bins of a histogram, up to the 65,534 that a report can hold. The default is 20.
    pub fn bins(mut self, bins: usize) -> Self {
        self.schedule.bins = bins.min(MAX_BINS);
        self
    }

    /// Replaces the clock that measures throughput and collection time.
    pub fn clock(mut self, clock: Clock) -> Self {
        self.clock = clock;
        self
    }

    /// Records into a log, which is created or appended to.
    ///
    /// # Errors
    ///
    /// As [`LogWriter::open`].
    pub fn open(self, log: impl AsRef<Path>) -> Result<Recorder, Error> {
        Ok(self.build(LogWriter::open(log)?))
    }

    /// Records to a listener, or to DL4J's UI, through a [`BackgroundWriter`].
    ///
    /// That UI needs the same parts in every update. So over HTTP, scalars and histograms take the
    /// period of the summaries. It has no place for named scalars and profiles, which
    /// [`Delivery::left_out`](crate::net::Delivery::left_out) counts.
    ///
    /// # Errors
    ///
    /// As [`BackgroundWriter::connect`].
    pub fn connect(mut self, address: Address) -> Result<Recorder<BackgroundWriter>, Error> {
        let Schedule { scalars, summaries, histograms, .. } = &mut self.schedule;
        let period = if *summaries > 0 { *summaries } else { *histograms };
        if matches!(address, Address::Http(_)) && period > 0 {
            (*scalars, *histograms) = (period, if *histograms > 0 { period } else { 0 });
        }
        Ok(self.build(BackgroundWriter::connect(address)?))
    }

    /// Records into any destination.
    pub fn build<D: Destination>(self, destination: D) -> Recorder<D> {
        Recorder::start(
            destination,
            StaticInfo { timestamp_ms: host::unix_time_ms(), ..self.info },
            self.schedule,
            self.clock,
        )
    }
}
