//! Runs side by side.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::run_name::short_id;
use super::shown::{NO_SCORE, nearest};
use super::words::is_better_higher;
use super::worker::Share;
use super::{Finding, FindingKind, FirstNonFinite, Overview, Series, Span, Status, Worker};

/// The tag of the loss.
const SCORE: &str = "score";

/// Which way a figure is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
pub enum Goal {
    /// As for a loss.
    #[default]
    Lowest,
    /// As for an accuracy.
    Highest,
}

impl Goal {
    /// Highest if the name has a word such as `accuracy` or `reward`. `docs/command-line.md` lists them.
    pub fn of(name: &str) -> Self {
        if is_better_higher(name) { Self::Highest } else { Self::Lowest }
    }
}

/// What to compare runs by. By default it is the last score, with the [goal of](Goal::of) the name that it was
/// logged under.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Ranking {
    by: Option<String>,
    by_best: bool,
    figures: Vec<(String, Option<Goal>)>,
}

impl Ranking {
    /// Ranks by `score` or by a named scalar. Without a goal, its name tells.
    pub fn with_key(self, tag: impl Into<String>, goal: impl Into<Option<Goal>>) -> Self {
        let tag = tag.into();
        Self { by: Some(tag.clone()), ..self }.with_figure(tag, goal)
    }

    /// Whether to rank by the best value of each run, and not by the last.
    pub fn with_best(self, on: bool) -> Self {
        Self { by_best: on, ..self }
    }

    /// Adds a named scalar to each [`Run`], or changes the goal of one or of the score.
    pub fn with_figure(mut self, tag: impl Into<String>, goal: impl Into<Option<Goal>>) -> Self {
        let tag = tag.into();
        self.figures.retain(|(known, _)| *known != tag);
        self.figures.push((tag, goal.into()));
        self
    }

    /// The named scalars that it needs, for [`Overview::with_scalars`].
    pub fn scalars(&self) -> impl Iterator<Item = &str> {
        self.figures.iter().map(|(tag, _)| tag.as_str()).filter(|&tag| tag != SCORE)
    }

    /// A sentence for each figure that no run has, with the nearest names.
    pub fn warnings(&self, overview: &Overview) -> Vec<String> {
        let names = || overview.workers.iter().flat_map(|it| it.scalars.keys()).map(String::as_str);
        let absent = self.scalars().filter(|&tag| names().all(|name| name != tag));
        let has_no_score = overview.workers.iter().all(|it| it.score.is_empty());
        let lacks_key =
            has_no_score && self.key() == SCORE && overview.workers.iter().any(Worker::lacks_score);
        absent
            .map(|tag| format!("no run has a scalar named `{tag}`{}", nearest(tag, names())))
            .chain(
                lacks_key.then(|| format!("{NO_SCORE} --by ranks by any scalar{}", nearest("loss", names()))),
            )
            .collect()
    }

    /// Adds those of these scalars that it does not have.
    #[cfg(feature = "html")]
    pub(crate) fn with_further<'a>(&self, names: impl Iterator<Item = &'a str>) -> Self {
        let new = names.filter(|name| self.figures.iter().all(|it| it.0 != *name) && *name != SCORE);
        new.fold(self.clone(), |ranking, name| ranking.with_figure(name, None))
    }

    fn goal(&self, tag: &str) -> Goal {
        self.stated_goal(tag).unwrap_or_else(|| Goal::of(tag))
    }

    fn stated_goal(&self, tag: &str) -> Option<Goal> {
        self.figures.iter().find(|(known, _)| known == tag)?.1
    }

    fn key(&self) -> &str {
        self.by.as_deref().unwrap_or(SCORE)
    }

    /// Less is better. Failed runs come last, and before them those without the figure.
    fn order(&self, run: &Run) -> (bool, bool, f64) {
        let tag = self.key();
        let outcome = if tag == SCORE { run.score.as_ref() } else { run.scalars.get(tag) };
        let value = outcome
            .and_then(|it| if self.by_best { it.best } else { Some(it.last) })
            .filter(|value| !value.is_nan());
        let sign = if self.goal(tag) == Goal::Lowest { 1.0 } else { -1.0 };
        (
            run.has_failed() || outcome.is_some_and(|it| it.last.is_nan()),
            value.is_none(),
            sign * value.unwrap_or(0.0),
        )
    }
}

/// Runs, best first. The fields are its JSON keys.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Comparison {
    /// One for each session.
    pub runs: Vec<Run>,
    /// The names of the settings that are not the same in all of them.
    pub differing_settings: Vec<String>,
    /// The figure that they are ranked by. The score has the name that all of them logged it under, or else `score`.
    pub ranked_by: String,
    /// Which way that is better.
    pub goal: Goal,
    /// Whether the best value of each run counts, and not the last.
    pub by_best: bool,
    /// The name of the score, likewise.
    pub score_name: String,
}

impl Comparison {
    /// Such as `last val/accuracy, highest first`.
    pub fn heading(&self) -> String {
        let which = if self.by_best { "best" } else { "last" };
        let end = if self.goal == Goal::Lowest { "lowest" } else { "highest" };
        format!("{which} {}, {end} first", self.ranked_by)
    }
}

/// A session. Its figures cover the surviving steps of all its workers. Its status and its settings come from
/// those that are not [replaced](Worker::is_replaced).
#[derive(Clone, Debug)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Run {
    /// Its identity.
    pub session_id: String,
    /// The name that it was given, or else that of its file.
    pub name: String,
    /// What tells it from the other runs: its name, with its folder or its short id where names repeat. An id that a
    /// user chose comes before the name of a file.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub label: String,
    #[cfg_attr(feature = "serde", serde(skip))]
    has_blown_up: bool,
    /// Diverged if any worker is, and finished if all are.
    pub status: Status,
    /// Those of its workers. One that several have, with the same kind and name, is here once.
    pub findings: Vec<Finding>,
    /// How many workers it has that are not replaced.
    pub workers: usize,
    /// The reported steps. Workers that run side by side count once.
    pub steps: u64,
    /// The first and last of them.
    pub iterations: Option<Span>,
    /// The times of its updates.
    pub timestamps_ms: Option<Span>,
    /// From the earliest to the latest.
    pub duration_ms: Option<u64>,
    /// The most restarts of any worker.
    pub restarts: u32,
    /// How many messages of its workers are in no input.
    pub missing: u64,
    /// Where workers disagree, the later one's value counts.
    pub settings: BTreeMap<String, String>,
    /// The loss.
    pub score: Option<Outcome>,
    /// The scalars of the ranking that it has.
    pub scalars: BTreeMap<String, Outcome>,
    /// Where NaN or infinity first showed in any worker.
    pub first_non_finite: Option<FirstNonFinite>,
}

impl Run {
    /// Whether it has diverged, has blown up for good or is not learning. It then ranks last, whatever its score.
    pub fn has_failed(&self) -> bool {
        self.status == Status::Diverged
            || self.has_blown_up
            || self.findings.iter().any(|it| it.kind == FindingKind::NotLearning)
    }
}

/// How one figure of a run came out.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Outcome {
    /// The mean over the workers that reported it at the latest step.
    #[cfg_attr(feature = "serde", serde(serialize_with = "float"))]
    pub last: f64,
    /// The best finite value of any worker.
    pub best: Option<f64>,
    /// The iteration of the last value.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub last_iteration: i64,
    /// That of the best.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub best_iteration: Option<i64>,
}

#[cfg(feature = "serde")]
fn float<S: serde::Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&crate::wire::__private::AsJson(*value), serializer)
}

impl Overview {
    /// Joins each session's workers into a run, and ranks the runs. Call
    /// [`expect_all_workers`](Self::expect_all_workers) before you trust the order.
    pub fn compare(&self, ranking: &Ranking) -> Comparison {
        let (mut sessions, mut indexes) = (Vec::<Vec<&Worker>>::new(), HashMap::new());
        for worker in &self.workers {
            let index = *indexes.entry(&worker.session_id).or_insert(sessions.len());
            match sessions.get_mut(index) {
                Some(workers) => workers.push(worker),
                None => sessions.push(vec![worker]),
            }
        }
        let mut names = self.workers.iter().filter(|it| !it.score.is_empty()).map(Worker::score_name);
        let score_name =
            names.next().flatten().filter(|&first| names.all(|it| it == Some(first))).unwrap_or(SCORE);
        let ranking = &ranking.clone().with_figure(
            SCORE,
            ranking.stated_goal(SCORE).or(ranking.stated_goal(score_name)).unwrap_or(Goal::of(score_name)),
        );
        let mut runs = Vec::from_iter(sessions.iter().map(|workers| run(workers, ranking)));
        tell_apart(&mut runs, &sessions);
        runs.sort_by(|a, b| {
            let (a, b) = (ranking.order(a), ranking.order(b));
            (a.0, a.1).cmp(&(b.0, b.1)).then(a.2.total_cmp(&b.2))
        });
        let names: BTreeSet<_> = runs.iter().flat_map(|run| run.settings.keys()).collect();
        let differs =
            |name: &&String| !runs.is_sorted_by(|a, b| a.settings.get(*name) == b.settings.get(*name));
        Comparison {
            differing_settings: names.into_iter().filter(differs).cloned().collect(),
            runs,
            ranked_by: if ranking.key() == SCORE { score_name } else { ranking.key() }.into(),
            goal: ranking.goal(ranking.key()),
            by_best: ranking.by_best,
            score_name: score_name.into(),
        }
    }
}

/// The latest name that was given counts.
fn namesake<'w>(workers: &[&'w Worker]) -> Option<&'w Worker> {
    workers.iter().rfind(|it| it.has_given_name).or(workers.first()).copied()
}

fn tell_apart(runs: &mut [Run], sessions: &[Vec<&Worker>]) {
    let choices = |it: &Worker| {
        let short = short_id(&it.session_id);
        let name = if it.has_given_name || short != it.session_id { &it.name } else { short };
        let folder = it.folder.as_ref().filter(|_| !it.has_given_name);
        [
            name.into(),
            folder.map_or(name.into(), |folder| format!("{folder}/{name}")),
            format!("{name} ({short})"),
        ]
    };
    let all: Vec<[String; 3]> =
        sessions.iter().map(|it| namesake(it).map(choices).unwrap_or_default()).collect();
    let mut uses = HashMap::<_, usize>::new();
    all.iter().flat_map(|it| it.iter().enumerate()).for_each(|it| *uses.entry(it).or_default() += 1);
    for (run, choices) in runs.iter_mut().zip(&all) {
        let unique = choices.iter().enumerate().find(|it| uses.get(it) == Some(&1));
        run.label = unique.map_or(&run.session_id, |(_, label)| label).clone();
    }
}

fn run(workers: &[&Worker], ranking: &Ranking) -> Run {
    let span = |of: fn(&Worker) -> Option<Span>| {
        let ends = workers.iter().filter_map(|worker| of(worker)).flat_map(|span| [span.min, span.max]);
        ends.fold(None, |mut span, end| Some(Span::widen(&mut span, end)))
    };
    let timestamps_ms = span(|worker| worker.timestamps_ms);
    let current = Vec::from_iter(workers.iter().copied().filter(|worker| !worker.is_replaced));
    // A filter may have left only replaced workers.
    let current = if current.is_empty() { workers } else { &current };
    let trainers = trainers(current);
    let status = [(Status::Diverged, current), (Status::Unfinished, &trainers)]
        .into_iter()
        .find_map(|(bad, among)| among.iter().any(|it| it.status == bad).then_some(bad));
    let figure = |tag: &str| outcome(workers, tag, ranking);
    let faults = workers.iter().filter_map(|worker| worker.first_non_finite.as_ref());
    Run {
        session_id: workers.first().map(|worker| worker.session_id.clone()).unwrap_or_default(),
        name: namesake(workers).map(|worker| worker.name.clone()).unwrap_or_default(),
        label: String::new(),
        has_blown_up: current.iter().any(|it| has_blown_up(it)),
        status: status.unwrap_or(Status::Finished),
        findings: findings(workers),
        workers: current.len(),
        steps: steps(workers),
        iterations: span(|worker| worker.iterations),
        timestamps_ms,
        duration_ms: timestamps_ms.map(|time| time.max.abs_diff(time.min)),
        restarts: workers.iter().map(|worker| worker.restarts).max().unwrap_or(0),
        missing: workers.iter().fold(0, |sum, worker| sum.saturating_add(worker.missing)),
        settings: current.iter().chain(&trainers).flat_map(|worker| worker.settings.clone()).collect(),
        score: figure(SCORE),
        scalars: ranking.scalars().filter_map(|tag| Some((tag.into(), figure(tag)?))).collect(),
        first_non_finite: faults.min_by_key(|fault| (fault.iteration, fault.what)).cloned(),
    }
}

fn has_blown_up(worker: &Worker) -> bool {
    let mut signs = worker.findings.iter().flat_map(|it| [it].into_iter().chain(&it.related));
    worker.score.last > 100.0 * worker.score.first.abs() && signs.any(|it| it.kind == FindingKind::LossSpike)
}

fn findings(workers: &[&Worker]) -> Vec<Finding> {
    let mut all = Vec::from_iter(
        workers.iter().zip(0..).flat_map(|(it, index)| it.findings.iter().map(move |it| (index, it))),
    );
    all.sort_by_key(|(_, finding)| finding.began.position);
    let mut finders = HashMap::new();
    all.retain(|&(worker, it)| *finders.entry((it.kind, &it.name)).or_insert(worker) == worker);
    all.into_iter().map(|(_, finding)| finding.clone()).collect()
}

fn series<'w>(worker: &'w Worker, tag: &str) -> Option<&'w Series> {
    if tag == SCORE { Some(&worker.score) } else { worker.scalars.get(tag) }
}

/// Those that have a score, or all if none has.
fn trainers<'w>(workers: &[&'w Worker]) -> Vec<&'w Worker> {
    let has_score = workers.iter().any(|worker| !worker.score.is_empty());
    workers.iter().copied().filter(|worker| !has_score || !worker.score.is_empty()).collect()
}

/// Each job adds its steps. Within one, a worker adds the share of its steps that lies beyond those before it.
fn steps(workers: &[&Worker]) -> u64 {
    let mut shares = Vec::from_iter(trainers(workers).into_iter().flat_map(|worker| &worker.shares));
    shares.sort_by_key(|it| (it.successors, it.iterations.min, std::cmp::Reverse(it.steps)));
    shares.chunk_by(|a, b| a.successors == b.successors).map(steps_of_job).sum()
}

fn steps_of_job(shares: &[&Share]) -> u64 {
    let (mut total, mut covered) = (0, i128::MIN);
    for &&Share { iterations: Span { min, max }, steps, .. } in shares {
        let [min, max] = [min, max].map(i128::from);
        let beyond = (max - covered.max(min - 1)).max(0);
        total += (steps as f64 * beyond as f64 / (max - min + 1) as f64).round() as u64;
        covered = covered.max(max);
    }
    total
}

fn outcome(workers: &[&Worker], tag: &str, ranking: &Ranking) -> Option<Outcome> {
    let all =
        workers.iter().filter_map(|&worker| Some((worker, series(worker, tag).filter(|it| !it.is_empty())?)));
    // Where a counter goes back, a replaced worker may have stopped at a higher step than the one that trains now.
    let recency = |(worker, series): (&Worker, &Series)| {
        (!worker.is_replaced && !worker.score.is_empty(), series.last_iteration)
    };
    let latest = all.clone().map(recency).max()?;
    let lasts = all.clone().filter(|&it| recency(it) == latest).map(|(_, series)| series.last);
    let ranges = all.filter_map(|(_, series)| Some((series, series.range?)));
    let by_value = |a: &(f64, i64), b: &(f64, i64)| a.0.total_cmp(&b.0);
    let (best, best_iteration) = match ranking.goal(tag) {
        Goal::Lowest => ranges.map(|(it, (min, _))| (min, it.lowest_iteration)).min_by(by_value),
        Goal::Highest => ranges.map(|(it, (_, max))| (max, it.peak_iteration)).max_by(by_value),
    }
    .unzip();
    let last = lasts.clone().sum::<f64>() / lasts.count() as f64;
    Some(Outcome { last, best, last_iteration: latest.1, best_iteration })
}
