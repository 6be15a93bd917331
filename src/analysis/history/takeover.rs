//! Which launches of a run take over from which, and what that abandons.

use foldhash::{HashMap, HashSet};

use super::launch::{Cut, Launch};
use super::mark::{ByNumber, Marker, Membership, SCORE};

/// How many later launches are tried against one. Beyond that, a takeover abandons less.
const MAX_SUCCESSORS: usize = 4096;

/// What became of a launch. It is the default for one that had its run to itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fate {
    pub cuts: Vec<Cut>,
    /// The attempt that it begins in, and the step that this went back to.
    pub attempt: u32,
    pub restart: Option<i64>,
    /// How many jobs of other workers have carried the run on since.
    pub successors: u32,
    /// Whether it has no score, though another launch of its worker has.
    pub is_evaluation: bool,
}

struct Contender {
    launch: Launch,
    membership: Membership,
    /// How often its worker has trained up to here, and the next launch in which it does.
    ordinal: u32,
    next_of_worker: usize,
    /// The step that it takes over from, and the least such step from here on.
    reach: Option<i64>,
    least_reach: i64,
    successors: u32,
}

/// The launches that have the same number of successors.
#[derive(Default)]
struct Job {
    restart: Option<i64>,
    /// Where its counter went back because it began a later epoch.
    new_epoch_at: Option<i64>,
    own_restarts: u32,
    attempt: u32,
}

/// The fate of each launch of one run. They come in the order that they started.
pub fn fates<'a>(launches: impl Iterator<Item = &'a Launch> + Clone, marker: &Marker) -> Vec<Fate> {
    let scoring = HashSet::from_iter(launches.clone().filter(|it| it.has_score).map(|it| it.worker));
    let training = if scoring.is_empty() { most_logged_figure(launches.clone()) } else { SCORE };
    let mut all = contenders(launches, !scoring.is_empty(), marker);
    let mut jobs = ByNumber::<Job>::default();
    // An evaluation is abandoned only with the training that it measured, so that is settled first.
    for trains in [true, false] {
        for index in (0..all.len()).rev() {
            if let Some((earlier, later)) = all.get_mut(index..).and_then(<[_]>::split_first_mut)
                && earlier.trains() == trains
            {
                earlier.yield_to(later, earlier.next_of_worker - index - 1, training, &mut jobs);
            }
        }
    }
    let mut attempt = 0_u32;
    for job in jobs.0.iter_mut().rev() {
        job.attempt = attempt.saturating_add(job.restart.is_some().into());
        attempt = job.attempt.saturating_add(job.own_restarts);
    }
    let has_one_worker = all.is_sorted_by(|a, b| a.launch.worker == b.launch.worker);
    let fate = |it: Contender| {
        let is_aside = !it.trains() && scoring.contains(&it.launch.worker);
        let job = Some(jobs.at(it.successors)).filter(|_| !is_aside);
        Fate {
            attempt: job.as_ref().map_or(0, |job| job.attempt),
            restart: job.and_then(|job| job.restart),
            successors: if has_one_worker { 0 } else { it.successors },
            is_evaluation: is_aside && it.launch.has_steps,
            cuts: it.launch.cuts,
        }
    };
    all.into_iter().map(fate).collect()
}

/// In a run without a score, that is what training logs.
fn most_logged_figure<'a>(launches: impl Iterator<Item = &'a Launch>) -> u32 {
    let mut counts = HashMap::<u32, u64>::default();
    launches.filter(|it| it.has_steps).for_each(|it| *counts.entry(it.figure).or_default() += it.messages);
    counts.into_iter().max_by_key(|&(figure, count)| (count, figure)).map_or(0, |(figure, _)| figure)
}

fn contenders<'a>(
    launches: impl Iterator<Item = &'a Launch>,
    has_score: bool,
    marker: &Marker,
) -> Vec<Contender> {
    let mut counts = HashMap::<u32, u32>::default();
    let mut all = Vec::from_iter(launches.map(|launch| {
        let count = counts.entry(launch.worker).or_default();
        let reach = launch.reach(has_score);
        *count += u32::from(reach.is_some());
        Contender {
            launch: launch.clone(),
            membership: marker.membership(launch.worker),
            ordinal: *count,
            next_of_worker: usize::MAX,
            reach,
            least_reach: i64::MAX,
            successors: 0,
        }
    }));
    let mut next = HashMap::default();
    let mut least_reach = i64::MAX;
    for (index, it) in all.iter_mut().enumerate().rev() {
        it.next_of_worker = next.get(&it.launch.worker).copied().unwrap_or(usize::MAX);
        if let Some(reach) = it.reach {
            next.insert(it.launch.worker, index);
            least_reach = least_reach.min(reach);
        }
        it.least_reach = least_reach;
    }
    all
}

impl Contender {
    fn trains(&self) -> bool {
        self.reach.is_some() || self.launch.has_score
    }

    /// Whether `later` carries on its work, and does not run beside it.
    fn is_succeeded_by(&self, later: &Self, training: u32) -> bool {
        let (a, b) = (&self.launch, &later.launch);
        if !(training == SCORE || [a.figure, b.figure] == [training; 2] || !a.has_steps || b.has_rewound) {
            return false;
        }
        if a.worker == b.worker {
            return self.trains() || a.stopped < b.opened;
        }
        let are_colleagues = match (self.membership, later.membership) {
            (_, Membership::Helper) => true,
            (Membership::Rank, Membership::Rank) => later.ordinal <= self.ordinal,
            // A listener that comes up late gets the messages of one worker after those of another.
            _ => (a.start == b.start || !b.has_writer) && a.clock.0 <= b.clock.1 && b.clock.0 <= a.clock.1,
        };
        a.stopped < b.opened && !are_colleagues
    }

    fn yield_to(&mut self, later: &[Self], next_of_worker: usize, training: u32, jobs: &mut ByNumber<Job>) {
        let beside = later.partition_point(|it| it.launch.started < self.launch.stopped).min(next_of_worker);
        // A takeover at this step or after it ends in a launch that lies between.
        let mut shield = i64::MAX;
        let mut counter = if self.trains() { self.launch.counter } else { Some(i64::MAX) };
        for next in later.get(beside..).unwrap_or_default().iter().take(MAX_SUCCESSORS) {
            if self.successors > 0 && (Some(next.least_reach) > counter || next.least_reach >= shield) {
                break;
            }
            let Some(reach) = next.reach.filter(|_| self.is_succeeded_by(next, training)) else {
                continue;
            };
            if self.successors == 0 {
                self.successors = next.successors + 1;
            }
            let job = jobs.at(next.successors);
            if self.launch.epoch > 0
                && next.launch.first_epoch > self.launch.epoch
                && next.launch.start <= counter
            {
                job.new_epoch_at = next.launch.start;
            }
            shield = shield.min(job.new_epoch_at.unwrap_or(i64::MAX));
            if Some(reach) <= counter && reach < shield && (self.trains() || job.restart.is_some()) {
                job.restart = job.restart.into_iter().chain(self.trains().then_some(reach)).min();
                self.launch.cut(reach);
                counter = self.launch.counter;
            }
            shield = shield.min(next.launch.least_return().unwrap_or(i64::MAX));
        }
        let job = jobs.at(self.successors);
        job.own_restarts = job.own_restarts.max(self.launch.restarts);
    }
}
