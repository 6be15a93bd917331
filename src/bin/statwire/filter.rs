//! The filters that the commands share.

use std::ops::RangeInclusive;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use statwire::io::Frame;
use statwire::report::Kind;
use statwire::{Message, MessageView};
use wildmatch::WildMatch;

// A filter that is given several times passes what any of its values passes.
#[derive(Args, Clone)]
pub struct Filter {
    /// Only this session
    #[arg(help_heading = "Filters", long, value_name = "ID", allow_hyphen_values = true)]
    session: Vec<String>,
    /// Only this worker
    #[arg(help_heading = "Filters", long, value_name = "ID", allow_hyphen_values = true)]
    worker: Vec<String>,
    /// Only these kinds of message
    #[arg(help_heading = "Filters", long, value_delimiter = ',', value_parser = kind())]
    kind: Vec<Kind>,
    /// Only these iterations, both included; either end may be left out
    #[arg(help_heading = "Filters", long, value_name = "FIRST:LAST", value_parser = iterations, allow_hyphen_values = true)]
    iterations: Option<RangeInclusive<i64>>,
    /// Only parameters and layers whose name matches, with * and ?
    #[arg(help_heading = "Filters", long, value_name = "PATTERN", value_parser = pattern)]
    name: Vec<Pattern>,
    /// Only those updates that have parameters or layers
    #[arg(help_heading = "Filters", long)]
    tensors_only: bool,
}

#[derive(Clone)]
struct Pattern {
    wildcards: WildMatch,
    has_matched: bool,
}

fn pattern(text: &str) -> Result<Pattern> {
    Ok(Pattern { wildcards: WildMatch::new(text), has_matched: false })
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

impl Filter {
    /// The message as far as it passes. If tensors have to go, it is written anew into `scratch`.
    pub fn apply<'a>(&mut self, frame: Frame<'a>, scratch: &'a mut Vec<u8>) -> Result<Option<Frame<'a>>> {
        if !self.passes(&frame.view) {
            return Ok(None);
        }
        let Some(message) = self.without_other_tensors(&frame.view) else { return Ok(Some(frame)) };
        scratch.clear();
        message.append_to(scratch)?;
        let mut narrowed = Frame::parse(scratch)?;
        narrowed.offset = frame.offset;
        Ok(Some(narrowed))
    }

    /// The patterns that no parameter or layer has matched so far.
    pub fn unmatched(&self) -> impl Iterator<Item = &WildMatch> {
        self.name.iter().filter(|pattern| !pattern.has_matched).map(|pattern| &pattern.wildcards)
    }

    /// A message without an iteration, such as static info, passes any range.
    fn passes(&self, message: &MessageView<'_>) -> bool {
        let allows = |ids: &[String], id: &str| ids.is_empty() || ids.iter().any(|allowed| allowed == id);
        let origin = message.origin();
        allows(&self.session, origin.session_id)
            && allows(&self.worker, origin.worker_id)
            && !(self.tensors_only
                && message.report().is_some_and(|it| it.params().len() + it.layers().len() == 0))
            && (self.kind.is_empty() || self.kind.contains(&message.kind()))
            && self
                .iterations
                .as_ref()
                .is_none_or(|range| message.iteration().is_none_or(|step| range.contains(&step)))
    }

    /// `None` if the message stays as it is.
    fn without_other_tensors(&mut self, view: &MessageView<'_>) -> Option<Message> {
        if self.name.is_empty() {
            return None;
        }
        let mut wanted = |name: &str| {
            // Every pattern is tried, so that one which overlaps another counts as matched too.
            let matching = self.name.iter_mut().filter(|pattern| pattern.wildcards.matches(name));
            matching.map(|pattern| pattern.has_matched = true).count() > 0
        };
        let mut message = Message::from(*view);
        let len = message.encoded_len();
        match &mut message {
            Message::Update(report) => {
                report.params.retain(|param| wanted(&param.name));
                report.layers.retain(|layer| wanted(&layer.name));
            }
            Message::Metrics(metrics) => metrics.non_finite.retain(|entry| wanted(&entry.name)),
            Message::LayerProfile(profile) => {
                profile.layers.retain(|layer| wanted(&layer.name));
                profile.signals.retain(|signal| wanted(&signal.name));
            }
            _ => {}
        }
        (message.encoded_len() < len).then_some(message)
    }
}
