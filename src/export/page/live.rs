//! A page whose logs are still growing.

use std::ops::RangeInclusive;

use super::charts::{Charts, Choice, Room};
use super::plots::Plots;
use super::view::View;
use super::{Page, ROOM, Runs};
use crate::analysis::{Found, Scan, Scanned};
use crate::io::Error;

/// Only one worker's tensors are sent at a time, so more of them can be kept.
const LIVE_ROOM: Room = Room { workers: 500, models: 20, ..ROOM };
const DETAIL_ROOM: Room = Room { stretches: 200_000, ..LIVE_ROOM };

pub struct LivePage {
    scan: Scan,
    runs: Runs,
    version: u64,
}

impl LivePage {
    /// `first_version` has to be above any that a browser may have from an earlier page.
    pub fn new(page: Page, scan: Scan, first_version: u64) -> Self {
        let runs = Runs { generation: first_version, ..Runs::new(page, LIVE_ROOM) };
        Self { scan, runs, version: first_version }
    }

    /// Reads what is new.
    pub fn refresh(&mut self, mut observer: impl FnMut(&Scanned<'_>)) -> Result<(), Error> {
        let mut has_news = false;
        self.runs.read(&mut self.scan, |scanned| {
            has_news |= !matches!(scanned.found, Found::Working);
            observer(scanned);
        })?;
        self.version += u64::from(has_news);
        Ok(())
    }

    pub fn needs_new_scan(&self) -> bool {
        self.scan.inputs().needs_new_scan()
    }

    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn html(&self) -> Result<String, Error> {
        self.view(None).html()
    }

    /// With the tensors of that worker.
    pub fn json(&self, model: Option<usize>) -> Result<String, Error> {
        Ok(serde_json::to_string(&self.view(model)).map_err(std::io::Error::other)?)
    }

    /// The charts of a range of steps, for which it reads the logs again.
    pub fn detail(&self, range: RangeInclusive<i64>, model: Option<usize>) -> Result<String, Error> {
        let Runs { charts, overview, .. } = &self.runs;
        let workers = Some(charts.drawn.keys().copied().collect());
        let mut detail = Charts::new(
            DETAIL_ROOM,
            Choice { workers, detail: Some((range, model)), ..charts.choice.clone() },
        );
        self.scan.replay().for_each_again(|scanned| detail.add(&scanned.found))?;
        Ok(serde_json::to_string(&Plots::new(&detail, overview, |_| true)).map_err(std::io::Error::other)?)
    }

    fn view(&self, model: Option<usize>) -> View {
        let mut view = View::new(&self.runs, &self.scan, |worker| Some(worker) == model);
        view.live = Some([self.version, self.runs.generation]);
        view
    }
}
