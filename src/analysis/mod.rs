//! What runs say: what went wrong with one, how it was resumed, and which was best.
//!
//! [`Inputs`] finds the files, a [`Scan`] reads them as one history through a [`Filter`], and an [`Overview`]
//! sums that up.
//!
//! ```no_run
//! use statwire::analysis::{Inputs, Overview, Ranking, Scan};
//!
//! let mut scan = Scan::open(Inputs::find(["sweep"])?)?;
//! let mut overview = Overview::default();
//! overview.read(&mut scan, |scanned| scanned.problem().iter().for_each(|it| eprintln!("{it}")))?;
//! for run in overview.compare(&Ranking::default()).runs {
//!     println!("{} {} {:?}", run.session_id, run.status, run.score);
//!     run.findings.iter().for_each(|finding| println!("  {finding}. {}", finding.advice));
//! }
//! # Ok::<(), statwire::io::Error>(())
//! ```

pub(crate) mod by_name;
mod compare;
mod dl4j_config;
mod filter;
mod findings;
mod history;
mod inputs;
mod overview;
pub(crate) mod patterns;
pub(crate) mod run_name;
mod scan;
mod scanned;
mod selection;
mod series;
pub(crate) mod shown;
mod spool;
pub(crate) mod step_axis;
mod top_three;
pub(crate) mod words;
mod worker;

pub use compare::{Comparison, Goal, Outcome, Ranking, Run};
pub use filter::Filter;
pub use findings::{Finding, FindingKind};
#[cfg(feature = "html")]
pub(crate) use findings::{depth, layer_of};
pub use history::{Position, Standing};
pub use inputs::{Inputs, files_in};
pub use overview::{DamagedPlace, Overview};
pub use scan::{History, Scan};
pub use scanned::{Found, Scanned};
pub use series::Series;
pub use top_three::Ranked;
#[cfg(feature = "arrow")]
pub(crate) use worker::Room;
pub use worker::{FirstNonFinite, Quantity, Span, Status, Worker};
