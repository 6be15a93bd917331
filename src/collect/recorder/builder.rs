//! Setting a recorder up.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::output::{Output, Warner};
use super::resume::Past;
use super::{Recorder, Schedule};
use crate::collect::background::DEFAULT_CLOSE_TIMEOUT;
use crate::collect::{AnyDestination, BackgroundWriter, Clock, Destination, Reduction, host};
use crate::io::{Error, LogWriter};
use crate::net::Address;
use crate::net::path::UiOptions;
use crate::report::{Device, Model, StaticInfo};

/// The options of a [`Recorder`], from [`Recorder::builder`].
///
/// A period of `n` selects each step at which the counter reaches or passes a multiple of `n`, and
/// 0 selects none.
#[derive(Clone, Debug)]
#[must_use]
pub struct RecorderBuilder {
    info: StaticInfo,
    session_id: Option<String>,
    worker_id: Option<String>,
    resumes: bool,
    schedule: Schedule,
    clock: Clock,
    close_timeout: Duration,
    warner: Warner,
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
            session_id: host::session(),
            worker_id: host::rank().map(|rank| rank.to_string()),
            resumes: false,
            schedule: Schedule {
                scalars: 1,
                summaries: 10,
                histograms: 10,
                distributions: Reduction::default().with_bins(20).with_exponents(true),
            },
            clock: Clock::default(),
            close_timeout: DEFAULT_CLOSE_TIMEOUT,
            warner: Warner::default(),
        }
    }

    /// Gives the run a label, which other runs may have too. By default readers show the name of its file.
    pub fn name(self, name: impl Into<String>) -> Self {
        self.setting(crate::report::RUN_NAME, name.into())
    }

    /// Says which run this is. The default is the environment variable `STATWIRE_SESSION`, or a random UUID.
    pub fn session_id(mut self, id: impl Into<String>) -> Self {
        self.session_id = Some(id.into());
        self
    }

    /// Says which run this is, unless [`session_id`](Self::session_id), the environment or a resumed log does. It is for
    /// a launcher's ranks, which have to agree on a new id.
    pub fn default_session_id(mut self, id: impl Into<String>) -> Self {
        self.info.session_id = id.into();
        self
    }

    /// Names this process within the run. The default is its rank under torchrun, MPI or Slurm, or
    /// else the host name and the process id.
    pub fn worker_id(mut self, id: impl Into<String>) -> Self {
        self.worker_id = Some(id.into());
        self
    }

    /// Makes [`open`](Self::open) continue the log's run, as the worker that trained last unless an id is given or
    /// comes from the environment. If the log has several runs, the session id or the worker id has to single one out.
    /// If it has none, the run is looked for in the files that rotation has made of it.
    pub fn resume(mut self) -> Self {
        self.resumes = true;
        self
    }

    /// Describes the model.
    pub fn model(mut self, model: Model) -> Self {
        self.info.model = Some(model);
        self
    }

    /// Notes a setting of the run, such as a hyperparameter. A repeated key replaces its value.
    pub fn setting(mut self, key: impl Into<String>, value: impl ToString) -> Self {
        super::set(&mut self.info, key.into(), value.to_string());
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

    /// The period of each tensor's mean, stdev, norm and other single figures. The default is 10.
    pub fn summaries_every(mut self, period: u32) -> Self {
        self.schedule.summaries = period;
        self
    }

    /// The period of each tensor's histogram and counts by exponent. The default is 10.
    pub fn histograms_every(mut self, period: u32) -> Self {
        self.schedule.histograms = period;
        self
    }

    /// The bins of a histogram, up to [`Summary::MAX_BINS`](crate::collect::Summary::MAX_BINS). The default is 20.
    pub fn bins(mut self, bins: usize) -> Self {
        self.schedule.distributions = self.schedule.distributions.with_bins(bins);
        self
    }

    /// Whether to count each tensor's values by sign and binary exponent. On by default.
    pub fn exponents(mut self, on: bool) -> Self {
        self.schedule.distributions = self.schedule.distributions.with_exponents(on);
        self
    }

    /// Replaces the clock that measures throughput and collection time.
    pub fn clock(mut self, clock: Clock) -> Self {
        self.clock = clock;
        self
    }

    /// For a listener: how long closing waits after the last progress. The default is 5 seconds.
    pub fn close_timeout(mut self, timeout: Duration) -> Self {
        self.close_timeout = timeout;
        self
    }

    /// Replaces what it does at the destination's first error and at each outage. By default it prints a line to
    /// standard error.
    pub fn on_warning(mut self, warn: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        self.warner = Warner(Arc::new(warn));
        self
    }

    /// Records into a log, which is created or appended to.
    ///
    /// # Errors
    ///
    /// As [`LogWriter::open`], or it is not clear which run to [`resume`](Self::resume).
    pub fn open(self, log: impl AsRef<Path>) -> Result<Recorder, Error> {
        self.open_as(log.as_ref(), |writer| writer)
    }

    /// Records to a listener if `target` is a URL such as `tcp://HOST:PORT`, and otherwise into the
    /// log at that path.
    ///
    /// # Errors
    ///
    /// As [`connect`](Self::connect) or [`open`](Self::open).
    pub fn open_any(self, target: impl AsRef<Path>) -> Result<Recorder<AnyDestination>, Error> {
        match target.as_ref().to_str().filter(|text| text.contains("://")) {
            Some(url) => self.connect_as(url.parse()?, AnyDestination::new),
            None => self.open_as(target.as_ref(), AnyDestination::new),
        }
    }

    fn open_as<D: Destination>(mut self, log: &Path, wrap: fn(LogWriter) -> D) -> Result<Recorder<D>, Error> {
        let writer = LogWriter::open(log)?;
        let (session, worker) = (self.session_id.as_deref(), self.worker_id.as_deref());
        let past = match (self.resumes, session) {
            (true, _) => Past::to_resume(log, session, worker)?,
            (false, Some(session)) => Some(Past::at_end(log, session, worker)?),
            (false, None) => None,
        };
        if let Some(past) = past.as_ref().filter(|_| self.resumes) {
            self.session_id = Some(past.session_id.clone());
            self.worker_id.get_or_insert_with(|| past.worker_id.clone());
        }
        Ok(self.start(wrap(writer), past.unwrap_or_default()))
    }

    /// Records to a listener, or to DL4J's UI, through a [`BackgroundWriter`].
    ///
    /// A listener gets everything. DL4J's UI needs the same parts in every update, so it gets only the steps that
    /// have both summaries and histograms, in DL4J's layout, which has no place for named scalars or profiles.
    ///
    /// # Errors
    ///
    /// As [`BackgroundWriter::connect`], or the run is to be resumed and has no session id.
    pub fn connect(self, address: Address) -> Result<Recorder<BackgroundWriter>, Error> {
        self.connect_as(address, |writer| writer)
    }

    fn connect_as<D: Destination>(
        self,
        address: Address,
        wrap: fn(BackgroundWriter) -> D,
    ) -> Result<Recorder<D>, Error> {
        if self.resumes && self.session_id.is_none() {
            let problem =
                "only a log can tell which run to resume; give a listener's recorder the session id";
            return Err(std::io::Error::new(std::io::ErrorKind::InvalidInput, problem).into());
        }
        let options =
            UiOptions { steps: Some(Box::new(self.schedule.steps_for_ui())), ..UiOptions::default() };
        let writer = BackgroundWriter::connect_with(address, options)?.with_close_timeout(self.close_timeout);
        Ok(self.build(wrap(writer)))
    }

    /// Records into any destination.
    pub fn build<D: Destination>(self, destination: D) -> Recorder<D> {
        self.start(destination, Past::default())
    }

    fn start<D: Destination>(self, destination: D, past: Past) -> Recorder<D> {
        let info = StaticInfo {
            timestamp_ms: host::unix_time_ms(),
            session_id: self.session_id.unwrap_or(self.info.session_id),
            worker_id: self.worker_id.unwrap_or(self.info.worker_id),
            ..self.info
        };
        Recorder::start(Output::open(destination, &info, self.warner), info, self.schedule, self.clock, past)
    }
}
