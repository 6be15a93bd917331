//! A score that leaps.

use super::{Finding, FindingKind, Moment};
use crate::analysis::Quantity;
use crate::analysis::shown::number;

/// So many scores tell a level and its noise.
const SETTLING: u32 = 16;
/// So many first scores are judged together, since nothing comes before them to compare them with.
const OPENING: usize = 32;
/// A score that stays up for so many steps has a new level.
const LONGEST_RISE: u32 = 64;
const MAX_LEAPS: usize = 32;

/// How far the score has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub first: f64,
    pub last: f64,
    pub level: f64,
    /// Whether higher is better, as for an accuracy.
    pub is_rising: bool,
    /// Whether it is no lower than it was some time ago, and far from zero.
    pub has_stalled: bool,
}

impl Progress {
    pub fn has_learnt(&self) -> bool {
        self.is_rising || self.level < self.first - 0.5 * self.first.abs()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Spikes {
    count: u64,
    /// The level at the two latest counts that were a power of two.
    earlier_levels: [f64; 2],
    opening: Vec<(Moment, f64)>,
    last: f64,
    calm: Calm,
    rise: Option<Rise>,
    found: Option<Spike>,
    /// Where the score leapt, also by less than a spike takes.
    leaps: Vec<i64>,
}

/// What is usual for the score.
#[derive(Clone, Copy, Debug, Default)]
struct Calm {
    count: u32,
    level: f64,
    /// From the differences of neighbours, so that a trend does not count.
    variance: f64,
    last: f64,
    /// The highest of the two latest stretches, and the greatest magnitude ever.
    recent: [f64; 2],
    greatest: f64,
}

#[derive(Clone, Copy, Debug)]
struct Spike {
    began: Moment,
    until: i64,
    level: f64,
    peak: (Moment, f64),
}

#[derive(Clone, Copy, Debug)]
struct Rise {
    spike: Spike,
    high_steps: u32,
    low_steps: u32,
}

/// For numbers that are not NaN, where it takes one instruction and `f64::max` six.
#[inline]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl Calm {
    #[inline(always)]
    fn add(&mut self, score: f64) {
        if self.count == 0 {
            self.last = score;
            self.recent = [score; 2];
        }
        self.count = self.count.saturating_add(1);
        self.level += (score - self.level) / f64::from(self.count.min(SETTLING));
        let noise = (score - self.last).powi(2) / 2.0;
        self.variance += (noise - self.variance) / f64::from(self.count.min(4 * SETTLING));
        let [older, newer] = self.recent;
        self.recent =
            if self.count.is_multiple_of(SETTLING) { [newer, score] } else { [older, greater(newer, score)] };
        self.last = score;
        self.greatest = greater(self.greatest, score.abs());
    }

    /// Beyond the noise, and a real loss of what was learnt.
    #[inline(always)]
    fn is_high(&self, score: f64, first: f64) -> bool {
        let margin = || (6.0 * self.variance.sqrt()).max(0.25 * first.abs()).max(0.5 * self.level.abs());
        self.count >= SETTLING && self.recent.iter().all(|&it| score > it) && score > self.level + margin()
    }

    /// One high score may be a hard batch, unless it dwarfs all before it.
    fn confirms(&self, rise: &Rise, first: f64) -> bool {
        let (peak, noise) = (rise.spike.peak.1, self.variance.sqrt());
        // A run that began converged has shown no high score yet, and its hard batches are far above the rest.
        let is_erratic = noise > 0.5 * self.level.abs() && self.level.abs() > 0.2 * first.abs();
        let (steps, factor) = if is_erratic { (8, 100.0) } else { (3, 4.0) };
        rise.high_steps >= steps || (peak > factor * self.greatest && peak > self.level + 20.0 * noise)
    }
}

impl Spike {
    /// Of two that lie far apart, the higher.
    fn or_later(self, later: Self) -> Self {
        if later.began.position <= self.until.saturating_add(LONGEST_RISE.into()) {
            self.joined(later)
        } else if later.peak.1 > self.peak.1 {
            later
        } else {
            self
        }
    }

    fn joined(self, later: Self) -> Self {
        let peak = if later.peak.1 > self.peak.1 { later.peak } else { self.peak };
        Self { until: self.until.max(later.until), peak, ..self }
    }
}

impl Spikes {
    #[inline(always)]
    pub fn check(&mut self, now: Moment, score: f64) {
        if self.opening.len() < OPENING {
            self.opening.push((now, score));
        }
        self.last = score;
        self.count += 1;
        if self.count.is_power_of_two() {
            self.earlier_levels = [self.earlier_levels[1], self.calm.level];
        }
        if score > 2.0 * self.calm.level && self.calm.count >= SETTLING {
            self.note_leap(now.position, score);
        }
        let is_high = self.calm.is_high(score, self.first());
        if is_high || self.rise.is_some() {
            self.follow_rise(now, score, is_high);
        } else {
            self.calm.add(score);
        }
    }

    #[cold]
    fn note_leap(&mut self, position: i64, score: f64) {
        let is_new = self.leaps.last().is_none_or(|last| position.abs_diff(*last) >= SETTLING.into());
        if is_new && self.rise.is_none() && score > 2.0 * self.calm.last && self.leaps.len() < MAX_LEAPS {
            self.leaps.push(position);
        }
    }

    /// Whether it is one of three leaps at equal distances, as when a target network is replaced, and no great one.
    /// A score below zero, such as a critic's, swings by its own size.
    fn is_by_design(&self, spike: &Spike) -> bool {
        if spike.level < 0.0 {
            return spike.peak.1 < -4.0 * spike.level;
        }
        let own = spike.began.position;
        let has_twin = |&other: &i64| {
            let gap = other.wrapping_sub(own);
            gap != 0
                && [other.wrapping_add(gap), own.wrapping_sub(gap)].iter().any(|it| self.leaps.contains(it))
        };
        spike.peak.1 <= 10.0 * self.calm.greatest && self.leaps.iter().any(has_twin)
    }

    #[cold]
    fn follow_rise(&mut self, now: Moment, score: f64, is_high: bool) {
        let spike = Spike { began: now, until: now.position, level: self.calm.level, peak: (now, score) };
        let rise = self.rise.get_or_insert(Rise { spike, high_steps: 0, low_steps: 0 });
        if is_high {
            *rise = Rise { spike: rise.spike.joined(spike), high_steps: rise.high_steps + 1, low_steps: 0 };
        } else {
            rise.low_steps += 1;
        }
        let Some(rise) = self.rise.take_if(|it| it.low_steps == 3 || it.high_steps == LONGEST_RISE) else {
            return;
        };
        if self.calm.confirms(&rise, self.first()) {
            self.found = Some(self.found.unwrap_or(rise.spike).or_later(rise.spike));
        } else {
            self.calm.add(rise.spike.peak.1);
        }
        if is_high {
            self.calm = Calm { greatest: self.calm.greatest, ..Calm::default() };
        }
        self.calm.add(score);
    }

    fn first(&self) -> f64 {
        self.opening.first().map_or(0.0, |&(_, first)| first)
    }

    pub fn progress(&self) -> Option<Progress> {
        let &(_, first) = self.opening.first()?;
        let level = self.calm.level;
        let [earlier, _] = self.earlier_levels;
        let has_stalled = self.count >= 32 && level > 0.85 * earlier && level > 0.25 * first.abs().min(1.0);
        Some(Progress { first, last: self.last, level, is_rising: false, has_stalled })
    }

    /// Whether it has climbed to a plateau without having fallen first, as an accuracy does. A loss that blows up goes
    /// beyond any percentage, or is far from steady.
    pub fn is_rising(&self) -> bool {
        self.spike().is_some_and(|Spike { level: before, peak: (_, peak), .. }| {
            let had_not_fallen = (0.0..=1.25 * before).contains(&self.first());
            let reached = if peak <= 1.0 { self.last.max(self.calm.level) } else { self.calm.level };
            had_not_fallen && peak <= 100.0 && reached >= 0.5 * peak
        })
    }

    /// A score that has never been anything but zero.
    pub fn nothing_to_learn(&self) -> Option<Finding> {
        let &(began, _) = self.opening.first().filter(|_| self.count >= 10)?;
        (self.calm.greatest == 0.0 && self.rise.is_none() && self.found.is_none()).then(|| Finding {
            summary: "The score has been exactly zero from the start.".into(),
            advice: super::standstill::CONSTANT_LOSS,
            ..Finding::new(FindingKind::NotLearning, Quantity::Score, began, i64::MAX)
        })
    }

    /// The first scores may be low by chance. So a spike among them must dwarf what follows too, or be followed by
    /// nothing as low, or be beyond any chance.
    fn opening_spike(&self) -> Option<Spike> {
        let scores = || self.opening.iter().copied();
        let peak =
            scores().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| scores().all(|(_, score)| score > 0.0))?;
        let later = scores().skip(self.opening.len() * 3 / 4).map(|(_, score)| score);
        let later = later.clone().sum::<f64>() / later.count() as f64;
        // The scores of a converged run differ by orders of magnitude from one batch to the next.
        let leaps =
            self.opening.iter().zip(self.opening.iter().skip(1)).filter(|(a, b)| b.1 > 3.0 * a.1).count();
        let is_smooth = leaps <= 4;
        let mut level = self.first();
        for (index, (began, score)) in scores().enumerate().take(SETTLING as usize + 1) {
            let stays =
                scores().skip(index + 2).take(SETTLING as usize).filter(|it| it.1 > 20.0 * level).count();
            let dwarfs = peak.1 > 20.0 * level.max(later) && (is_smooth || peak.1 > 1000.0 * later);
            if score > 3.0 * level
                && (dwarfs || (is_smooth && stays + 2 >= SETTLING as usize) || peak.1 > 1e5 * level)
            {
                let until = scores().rfind(|it| it.1 > 3.0 * level)?.0.position;
                return Some(Spike { began, until, level, peak });
            }
            level = level.max(score);
        }
        None
    }

    fn spike(&self) -> Option<Spike> {
        let open = self.rise.filter(|rise| self.calm.confirms(rise, self.first())).map(|rise| rise.spike);
        [self.opening_spike(), self.found, open].into_iter().flatten().reduce(Spike::or_later)
    }

    pub fn finding(&self) -> Option<Finding> {
        let Spike { began, until, level, peak: (at, peak) } =
            self.spike().filter(|it| !self.is_by_design(it))?;
        // All that goes wrong in a run that never came back belongs to the spike.
        let until = if self.calm.level > level + 2.0 * level.abs() { i64::MAX } else { until };
        Some(Finding {
            value: Some(peak),
            reference: Some(level),
            summary: format!(
                "The score rose from {} to {} at step {}.",
                number(level),
                number(peak),
                at.iteration
            ),
            advice: "Lower the learning rate or warm it up, and look at the batches there.",
            ..Finding::new(FindingKind::LossSpike, Quantity::Score, began, until)
        })
    }
}
