//! Jumps of the learning rate, which are the likely cause of what follows them.

use super::Finding;
use super::FindingKind::*;
use crate::analysis::by_name::clipped;
use crate::analysis::shown::number;

const LEAST_JUMP: f64 = 3.0;
const MAX_SOURCES: usize = 8;
const MAX_JUMPS: usize = 64;

#[derive(Clone, Copy, Debug)]
struct Sample {
    position: i64,
    rate: f64,
    /// Whether the rate had not risen since the sample before, as it does in a warm-up.
    is_settled: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Rates {
    /// The latest of each scalar that is a rate.
    latest: Vec<(String, Sample)>,
    /// The greatest, each with the sample before it.
    jumps: Vec<[Sample; 2]>,
    before_jump: Option<Sample>,
}

impl Rates {
    pub fn add(&mut self, source: &str, position: i64, rate: f64) {
        let (source, now) = (clipped(source), Sample { position, rate, is_settled: false });
        let Some((_, latest)) = self.latest.iter_mut().find(|it| it.0 == source) else {
            let has_room = self.latest.len() < MAX_SOURCES;
            return self.latest.extend(has_room.then(|| (source.into(), now)));
        };
        let before = std::mem::replace(latest, now);
        latest.is_settled = rate <= before.rate;
        if before.is_settled && before.rate > 0.0 && rate >= LEAST_JUMP * before.rate {
            self.add_jump([before, now]);
        }
    }

    /// `watch` records the two rates of a jump one after the other.
    pub fn add_end_of_jump(&mut self, position: i64, rate: f64, is_first: bool) {
        let now = Sample { position, rate, is_settled: true };
        if let Some(before) =
            std::mem::replace(&mut self.before_jump, is_first.then_some(now)).filter(|_| !is_first)
        {
            self.add_jump([before, now]);
        }
    }

    fn add_jump(&mut self, jump: [Sample; 2]) {
        self.jumps.push(jump);
        self.jumps.sort_by(|a, b| (b[1].rate / b[0].rate).total_cmp(&(a[1].rate / a[0].rate)));
        self.jumps.truncate(MAX_JUMPS);
    }

    pub fn has(&self, source: &str) -> bool {
        self.latest.iter().any(|it| it.0 == source)
    }

    /// `period` is how long a finding may take to show.
    pub fn explain(&self, finding: &mut Finding, period: i64) {
        let signs = || [&*finding].into_iter().chain(&finding.related);
        let began = signs().map(|it| it.began.position).min().unwrap_or_default();
        let is_just_before = |[before, after]: &&[Sample; 2]| {
            before.position <= began && began <= after.position.saturating_add(period.saturating_mul(2))
        };
        let can_follow = match finding.kind {
            NotUpdated | NotLearning | UnclearedGradients | CutOff | PoorInitialisation => false,
            // One that was born in a layer, with no blow-up before it, has its own cause.
            NonFinite => finding.name.is_none() || !finding.related.is_empty(),
            _ => true,
        };
        if let Some([before, after]) = self.jumps.iter().find(is_just_before).filter(|_| can_follow) {
            let [before, after] = [before, after].map(|it| number(it.rate));
            finding.summary += &format!(" The learning rate had just jumped from {before} to {after}.");
            finding.advice = "That is the likely cause: check the schedule, or warm the learning rate up.";
        }
    }
}
