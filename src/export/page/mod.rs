//! Runs on one page of HTML. A script draws it from JSON, which is in the file or comes from `statwire serve`.

mod charts;
mod columns;
mod layers;
mod line;
#[cfg(feature = "cli")]
mod live;
mod plots;
mod spread;
mod table;
mod view;

use std::collections::{BTreeSet, HashMap};

use super::Tags;
use crate::analysis::{Overview, Ranking, Scan, Scanned};
use crate::io::Error;
use charts::{Charts, Choice, Room};
#[cfg(feature = "cli")]
pub(crate) use live::LivePage;
use view::View;

/// The lines take up to about 3 MB, and so do a worker's tensors.
const ROOM: Room = Room { workers: 100, stretches: 60_000, figures: 600_000, models: 3 };

/// Makes one file of HTML with the findings, charts and settings of runs. It needs no server, and fetches nothing.
///
/// ```no_run
/// use statwire::analysis::{Inputs, Scan};
/// use statwire::export::Page;
///
/// let mut scan = Scan::open(Inputs::find(["sweep"])?)?;
/// let html = Page::default().render(&mut scan, |it| it.problem().iter().for_each(|it| eprintln!("{it}")))?;
/// std::fs::write("sweep.html", html)?;
/// # Ok::<(), statwire::io::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Page {
    tags: Tags,
    ranking: Ranking,
}

impl Page {
    /// Only these named scalars get a chart.
    pub fn with_tags(self, tags: Tags) -> Self {
        Self { tags, ..self }
    }

    /// How to rank the runs.
    pub fn with_ranking(self, ranking: Ranking) -> Self {
        Self { ranking, ..self }
    }

    /// Reads all that the scan has for now. `observer` sees each problem once.
    ///
    /// # Errors
    ///
    /// An input that could be read once cannot be read again, or there are too many workers to rank.
    pub fn render(self, scan: &mut Scan, observer: impl FnMut(&Scanned<'_>)) -> Result<String, Error> {
        let mut runs = Runs::new(self, ROOM);
        runs.read(scan, observer)?;
        runs.overview.expect_all_workers()?;
        // Only the end tells which of too many workers matter.
        if runs.charts.drawn.len() == ROOM.workers && runs.overview.workers.len() > ROOM.workers {
            let choice = Choice { workers: Some(runs.choose_workers()), ..runs.charts.choice.clone() };
            runs.charts = Charts::new(ROOM, choice);
            scan.replay().for_each_again(|scanned| runs.charts.add(&scanned.found))?;
        }
        View::new(&runs, scan, |_| true).html()
    }
}

/// All that is gathered for a page.
struct Runs {
    overview: Overview,
    charts: Charts,
    ranking: Ranking,
    /// How often it has had to start over.
    generation: u64,
}

impl Runs {
    fn new(Page { tags, ranking }: Page, room: Room) -> Self {
        let overview = Overview::default().with_scalars(ranking.scalars());
        Self {
            overview,
            charts: Charts::new(room, Choice { tags, ..Choice::default() }),
            ranking,
            generation: 0,
        }
    }

    fn read(&mut self, scan: &mut Scan, observer: impl FnMut(&Scanned<'_>)) -> Result<(), Error> {
        self.overview.read_with(scan, observer, |found| match found {
            Some(found) => self.charts.add(found),
            None => {
                self.charts = self.charts.again();
                self.generation += 1;
            }
        })
    }

    /// One worker of each run comes before a second of any. Then come the best runs, and those with findings.
    fn choose_workers(&self) -> BTreeSet<usize> {
        let runs = self.overview.compare(&self.ranking).runs;
        let ranks = HashMap::<_, usize>::from_iter(runs.iter().map(|run| &run.session_id).zip(0..));
        let mut workers = Vec::from_iter(self.overview.numbered().filter(|(_, it)| it.has_figures()));
        workers.sort_by_key(|(_, it)| (it.findings.is_empty(), it.gradient_norm.is_empty()));
        let mut before = HashMap::<_, usize>::new();
        let mut keys = Vec::from_iter(workers.into_iter().map(|(number, it)| {
            let rank = ranks.get(&it.session_id).copied().unwrap_or(usize::MAX);
            let place = *before.entry(rank).and_modify(|count| *count += 1).or_default();
            (place, rank >= ROOM.workers / 2 && it.findings.is_empty(), rank, number)
        }));
        keys.sort_unstable();
        keys.into_iter().take(ROOM.workers).map(|(.., number)| number).collect()
    }
}
