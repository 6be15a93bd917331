//! What runs say: where one diverged, how it was resumed, and which was best.
//!
//! [`Inputs`] finds the files, a [`Scan`] reads them as one history through a [`Filter`], and an [`Overview`]
//! sums that up.
//!
//! ```no_run
//! use statwire::analysis::{Inputs, Overview, Ranking, Scan};
//!
//! let mut scan = Scan::open(Inputs::find(["sweep"])?)?;
//! let mut overview = Overview::default();
//! overview.read(&mut scan, |finding| finding.problem().iter().for_each(|it| eprintln!("{it}")))?;
//! for run in overview.compare(&Ranking::default()).runs {
//!     println!("{} {} {:?}", run.session_id, run.status, run.score);
//! }
//! # Ok::<(), statwire::io::Error>(())
//! ```

mod compare;
mod filter;
mod finding;
mod history;
mod inputs;
mod overview;
pub(crate) mod patterns;
mod podium;
mod scan;
mod series;
mod spool;
mod worker;

pub use compare::{Comparison, Goal, Outcome, Ranking, Run};
pub use filter::Filter;
pub use finding::{Finding, Found};
pub use history::{Position, Standing};
pub use inputs::{Inputs, files_in};
pub use overview::{DamagedPlace, Overview};
pub use podium::Ranked;
pub use scan::{History, Scan};
pub use series::Series;
pub use worker::{FirstNonFinite, Source, Span, Status, Worker};
