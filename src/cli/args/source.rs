//! The inputs and filters that the reading commands share.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::analysis::{self, History};
use crate::report::Kind;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct SourceArgs {
    /// Logs, SOFH frames, raw messages, DL4J stores, or folders of them
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub filter: Filter,
}

// A filter that is given several times passes what any of its values passes.
#[derive(Args, Clone)]
pub struct Filter {
    /// Only this run, by its name, its id, or the first 8 digits of a random id
    #[arg(help_heading = "Filters", long, value_name = "ID", allow_hyphen_values = true)]
    session: Vec<String>,
    /// Only this worker
    #[arg(help_heading = "Filters", long, value_name = "ID", allow_hyphen_values = true)]
    worker: Vec<String>,
    /// Only these kinds of message; update passes steps too
    #[arg(help_heading = "Filters", long, value_delimiter = ',', value_parser = kind())]
    kind: Vec<Kind>,
    /// Only these iterations, both included; either end may be left out
    #[arg(help_heading = "Filters", long, value_name = "FIRST:LAST", value_parser = iterations, allow_hyphen_values = true)]
    iterations: Option<RangeInclusive<i64>>,
    /// Only parameters and layers whose name matches, with * and ?
    #[arg(help_heading = "Filters", long, value_name = "PATTERN")]
    name: Vec<String>,
    /// Only those steps that have statistics of tensors
    #[arg(help_heading = "Filters", long)]
    tensors_only: bool,
    /// Which steps of a restarted run [default: all for decode, convert and send, else surviving]
    #[arg(help_heading = "Filters", long, value_enum)]
    history: Option<HistoryArg>,
}

#[derive(Clone, Copy, ValueEnum)]
enum HistoryArg {
    /// Abandoned steps too
    All,
    /// Without abandoned steps and repeated messages
    Surviving,
}

impl SourceArgs {
    pub fn history(&self, is_historical: bool) -> History {
        match (self.filter.history, is_historical) {
            (Some(HistoryArg::Surviving), _) | (None, true) => History::Surviving,
            (Some(HistoryArg::All), true) => History::All,
            (_, false) => History::Stored,
        }
    }
}

impl Filter {
    pub fn build(&self) -> analysis::Filter {
        let filter = analysis::Filter::default()
            .with_sessions(&self.session)
            .with_workers(&self.worker)
            .with_kinds(self.kind.iter().copied())
            .with_names(&self.name)
            .with_tensors_only(self.tensors_only);
        self.iterations.clone().into_iter().fold(filter, analysis::Filter::with_iterations)
    }
}

fn kind() -> impl TypedValueParser<Value = Kind> {
    let named =
        |name: String| Kind::ALL.iter().copied().find(|kind| kind.name() == name).ok_or("unknown kind");
    PossibleValuesParser::new(Kind::ALL.iter().map(|kind| kind.name())).try_map(named)
}

fn iterations(text: &str) -> Result<RangeInclusive<i64>, &'static str> {
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    let end = |text: &str, open| {
        if text.is_empty() { Ok(open) } else { text.parse().or(Err("expected N or FIRST:LAST")) }
    };
    let range = end(first, i64::MIN)?..=end(last, i64::MAX)?;
    if range.is_empty() { Err("the first iteration is after the last") } else { Ok(range) }
}
