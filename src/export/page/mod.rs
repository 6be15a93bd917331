//! Runs on one page of HTML.

mod charts;
mod layers;
mod line;
mod spread;
mod view;

use minijinja::Environment;
use minijinja::value::Serde;

use super::Tags;
use crate::MessageView;
use crate::analysis::{Found, Overview, Ranking, Scan, Scanned};
use crate::io::{Error, Frame};
use charts::Charts;
use view::View;

const TEMPLATE: &str = include_str!("page.html");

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
}

impl Page {
    /// Only these named scalars get a chart.
    pub fn with_tags(self, tags: Tags) -> Self {
        Self { tags }
    }

    /// Reads all that the scan has for now. `observer` sees each problem once.
    ///
    /// # Errors
    ///
    /// An input that could be read once cannot be read again, or there are too many workers to rank.
    pub fn render(self, scan: &mut Scan, observer: impl FnMut(&Scanned<'_>)) -> Result<String, Error> {
        let mut overview = Overview::default();
        overview.read(scan, observer)?;
        overview.expect_all_workers()?;
        let comparison = overview.compare(&Ranking::default());
        // Knowing the runs and their sizes, a second pass can share out the room.
        let mut charts = Charts::new(&overview, &comparison, self.tags);
        scan.replay().for_each_again(|scanned| {
            if let Found::Message(Frame { view: MessageView::Step(step), .. }, at) = scanned.found {
                charts.add(step, at.worker);
            }
        })?;
        let view = View::new(&overview, &comparison, charts, scan.unreadable.len());
        let html = Environment::new().render_named_str("page.html", TEMPLATE, Serde(&view));
        Ok(html.map_err(std::io::Error::other)?)
    }
}
