//! Which step a figure, or a watched batch, belongs to. Python keeps none of this.

use std::collections::HashSet;

use statwire::StepReport;
use statwire::analysis::Worker;
use statwire::collect::{AnyDestination, Detail, Recorder, Reduction, Summary};
use statwire::report::TensorRole;

pub type Step<'r> = statwire::collect::Step<'r, AnyDestination>;

/// The first of these that a run logs is its score. The first is no named figure then.
const SCORE_KEYS: [&str; 4] = ["score", "loss", "train/loss", "train_loss"];
const EPOCH_KEY: &str = "epoch";
/// The period of a recorder's tensors where the user gives none.
pub const DEFAULT_PERIOD: i64 = 10;

/// What a watch measured around one step of its optimisers. It is empty if nothing was due.
#[derive(Default)]
pub struct Batch {
    pub tensors: Vec<(TensorRole, String, Summary)>,
    pub rates: Vec<(String, f64)>,
    /// The roles of which it has only some tensors.
    pub incomplete: Vec<TensorRole>,
    /// Whether the next batch is due too, since an optimiser took no part in this one.
    pub owes_more: bool,
}

/// Who began the last step.
#[derive(Clone, Copy, Default, PartialEq)]
enum Opener {
    #[default]
    Nobody,
    /// `Recorder.step`.
    Caller,
    Log,
    /// A batch that was given no number.
    Watch,
}

#[derive(Clone, Copy, Default)]
struct Current {
    opener: Opener,
    /// Whether a batch that ends now belongs to it.
    is_open: bool,
    /// Whether the periods made it due for a watch.
    was_due: bool,
    has_score: bool,
    has_batch: bool,
    has_tensors: bool,
}

pub struct Steps {
    pub recorder: Recorder<AnyDestination>,
    score_key: Option<String>,
    current: Current,
    /// Counts the steps, so that a `Step` object can tell that its own has ended.
    ticket: u64,
    /// How far the caller's numbers advance, once it has given one.
    stride: Option<i64>,
    /// Whether the caller gives each pass of a batch the same number, and a score.
    repeats_numbers: bool,
    /// A multiple of the recorder's period, if a watch has lengthened that.
    watch_period: Option<i64>,
    /// The number of the next step that gets none, if it is not the last one plus 1.
    next: Option<i64>,
    /// Whether a resumed run has only the numbers that it counted on from its log.
    is_guessing: bool,
    /// The last step at the time of the latest score that had a lower number.
    scored_aside_at: Option<i64>,
    /// A batch that has ended, and whose number may still come.
    waiting: Option<Batch>,
    /// The tensors that batches have given the last step.
    measured: HashSet<(TensorRole, String)>,
    /// Whether a due step had no batch, so that the next batch makes up for it.
    has_missed_due_step: bool,
    /// Before the first step: the number of the first figures without a score, and the names of all such figures.
    opening: Option<(i64, HashSet<String>)>,
}

impl Steps {
    pub fn new(recorder: Recorder<AnyDestination>, score_key: Option<String>) -> Self {
        let earlier = recorder.resumed_step().and_then(|step| {
            let is_score = |value: f64| Some(value.to_bits()) == step.score.map(f64::to_bits);
            let keys =
                Vec::from_iter(step.scalars.iter().filter(|&(_, it)| is_score(it)).map(|(name, _)| name));
            let own = keys.first().filter(|_| keys.len() == 1 && step.score != Some(0.0)).copied();
            SCORE_KEYS.into_iter().find(|key| keys.contains(key)).or(own)
        });
        Self {
            score_key: score_key.or(earlier.map(String::from)),
            is_guessing: false,
            recorder,
            current: Current::default(),
            ticket: 0,
            stride: None,
            repeats_numbers: false,
            watch_period: None,
            next: None,
            scored_aside_at: None,
            waiting: None,
            measured: HashSet::new(),
            has_missed_due_step: false,
            opening: None,
        }
    }

    /// Begins a step that stays open until [`end`](Self::end) gets the ticket that this returns.
    pub fn begin(&mut self, iteration: i64) -> u64 {
        self.note_number(iteration);
        self.begin_by(Opener::Caller, iteration);
        self.ticket
    }

    pub fn end(&mut self, ticket: u64) {
        if self.is_held(ticket) {
            self.end_current();
        }
    }

    /// `None` if that step has ended.
    pub fn in_step<T>(&mut self, ticket: u64, action: impl FnOnce(&mut Step<'_>) -> T) -> Option<T> {
        self.is_held(ticket).then(|| self.peek(action))?
    }

    /// Writes the figures.
    pub fn log(&mut self, figures: &[(String, f64)], number: Option<i64>) {
        let find = |key: &str| figures.iter().find(|(name, _)| name == key).map(|&(_, value)| value);
        if self.score_key.is_none() {
            self.score_key = SCORE_KEYS.into_iter().find(|key| find(key).is_some()).map(String::from);
        }
        let score = self.score_key.as_deref().and_then(find);
        let aside = self
            .before_training(figures, number, score.is_some())
            .or_else(|| self.go_to(number, score.is_some()));
        let (key, is_held) = (self.score_key.as_deref(), self.is_held(self.ticket));
        let named = figures.iter().filter(|(name, _)| key != Some(name) || name != SCORE_KEYS[0]);
        let mut apart = StepReport::default();
        match aside.is_none().then(|| self.recorder.last_step()).flatten() {
            None => {
                apart.score = score;
                named.for_each(|(name, value)| apart.scalars.push(name, *value));
            }
            Some(mut step) => {
                score.into_iter().for_each(|score| _ = step.score(score));
                find(EPOCH_KEY)
                    .filter(|epoch| *epoch >= 0.0)
                    .into_iter()
                    .for_each(|it| _ = step.epoch(it as u32));
                // Only the score follows the period. A figure that is logged now and then must not be missed.
                let is_reported = step.is_due(Detail::Scalars);
                for (name, value) in named {
                    match is_reported || key == Some(name) {
                        true => _ = step.scalar(name, *value),
                        false => apart.scalars.push(name, *value),
                    }
                }
                if is_held {
                    step.flush();
                    step.keep_open();
                }
                self.current.has_score |= score.is_some();
            }
        }
        if apart.score.is_some() || !apart.scalars.is_empty() {
            self.recorder.record_at(aside.or_else(|| self.recorder.last_iteration()).unwrap_or(0), apart);
        }
    }

    /// An evaluation must not pass for a restart. So figures without a score begin no step, until a name comes again
    /// in a run that has no scores. Until then it gives their iteration.
    fn before_training(
        &mut self,
        figures: &[(String, f64)],
        number: Option<i64>,
        has_score: bool,
    ) -> Option<i64> {
        if self.current.opener != Opener::Nobody || self.waiting.is_some() {
            return None;
        }
        if self.recorder.resumed_step().is_some() {
            return number.or_else(|| self.recorder.last_iteration()).or(Some(0)).filter(|_| !has_score);
        }
        let iteration = number.unwrap_or_else(|| self.next_iteration(1));
        let (first, names) = self.opening.get_or_insert_with(|| (iteration, HashSet::new()));
        let (first, is_new) = (*first, figures.iter().all(|(name, _)| !names.contains(name)));
        if !has_score && (is_new || first == iteration) {
            names.extend(figures.iter().map(|(name, _)| name.clone()));
            self.next = Some(iteration.saturating_add(number.is_none().into()));
            return Some(iteration);
        }
        if first < iteration && (!has_score || number.is_none()) {
            let next = self.next;
            self.begin_by(Opener::Log, first);
            self.next = next;
        }
        None
    }

    /// Makes the last step the one that such figures belong to. If they belong to none, it gives their iteration.
    fn go_to(&mut self, number: Option<i64>, has_score: bool) -> Option<i64> {
        let Current { opener, has_batch, .. } = self.current;
        let last = (opener != Opener::Nobody).then(|| self.recorder.last_iteration()).flatten();
        let is_last = opener != Opener::Nobody && number.is_none_or(|number| Some(number) == last);
        let is_further = !(has_score && self.current.has_score || has_batch && self.waiting.is_some());
        match number {
            _ if is_last && self.is_held(self.ticket) => {}
            Some(_) if is_last && is_further => self.attach_waiting(),
            None if is_last && !has_score && self.stride.is_some() => {}
            None => {
                let iteration = self.next_iteration(1);
                self.begin_by(Opener::Log, iteration);
                self.current.is_open = has_score || self.current.has_batch;
            }
            Some(number) => {
                if opener != Opener::Nobody && Some(number) <= last {
                    if has_score && self.is_guessing {
                        self.recorder.rewind(number);
                    } else if !is_last && (!has_score || opener == Opener::Watch) {
                        // They are late, or numbered by another counter, such as the epoch. One that has a score for
                        // each batch is the batches' own, and the watch has only counted ahead, as in a warm-up.
                        let before =
                            if has_score { std::mem::replace(&mut self.scored_aside_at, last) } else { None };
                        if before.is_none_or(|it| it.checked_add(1) != last) {
                            return Some(number);
                        }
                    }
                }
                if has_score && self.current.has_score && !has_batch {
                    self.repeats_numbers = is_last;
                }
                let goes_on = is_last && self.current.is_open;
                self.note_number(number);
                self.begin_by(Opener::Log, number);
                self.current.has_batch |= goes_on && has_batch;
            }
        }
        None
    }

    pub fn rewind(&mut self, iteration: i64) {
        self.finish();
        self.recorder.rewind(iteration);
        self.opening = None;
        self.current = Current::default();
        self.next = Some(iteration);
        self.is_guessing = false;
    }

    pub fn count_from(&mut self, iteration: i64) {
        self.next = Some(iteration);
        self.is_guessing = false;
    }

    /// A watch has seen another batch. `is_number_ahead` says that the last score may be this batch's.
    pub fn next_batch(&mut self, is_number_ahead: bool) {
        let Current { opener, has_score, has_batch, .. } = self.current;
        if opener == Opener::Log && (has_batch || (has_score && !is_number_ahead && !self.repeats_numbers)) {
            self.end_current();
        }
        if self.waiting.is_some() {
            let iteration = self.next_iteration(1);
            self.begin_by(Opener::Watch, iteration);
            self.end_current();
        }
    }

    /// What to compute of each tensor in the batch that is under way, if they are due.
    pub fn batch_reduction(&mut self) -> Option<Reduction> {
        let next =
            self.next_iteration(self.stride.filter(|_| self.current.opener != Opener::Watch).unwrap_or(1));
        let (has_tensors, has_histograms) = match self.current.is_open {
            _ if self.has_missed_due_step => (true, true),
            true => (self.is_current_due(), self.peek(|step| step.is_due(Detail::Histograms))?),
            false => (self.is_due(next), self.recorder.is_due(next, Detail::Histograms)),
        };
        has_tensors.then(|| if has_histograms { self.recorder.distributions() } else { Reduction::default() })
    }

    /// The same for a batch that has ended, if a figure that is not finite has made its step due since.
    pub fn late_reduction(&mut self) -> Option<Reduction> {
        let Current { is_open, was_due, has_batch, has_tensors, .. } = self.current;
        let is_unmeasured = is_open && has_batch && !was_due && !has_tensors;
        is_unmeasured.then(|| self.peek(|step| step.has_new_fault().then(|| step.reduction())))??
    }

    /// Records each change, so that readers need not infer it.
    pub fn set_watch_period(&mut self, period: i64) {
        if self.watch_period.replace(period).unwrap_or(DEFAULT_PERIOD) != period {
            self.recorder.record_scalar(Worker::WATCH_PERIOD, period as f64);
        }
    }

    /// Writes a figure of the batch that is under way, which may have no step yet.
    pub fn record_fact(&mut self, name: &str, value: f64) {
        let open = self.recorder.last_iteration().filter(|_| self.current.is_open);
        let iteration = open.unwrap_or_else(|| self.next_iteration(1));
        self.recorder.record_scalar_at(iteration, name, value);
    }

    pub fn add_batch(&mut self, batch: Batch) {
        let waiting = self.waiting.get_or_insert_default();
        waiting.tensors.extend(batch.tensors);
        waiting.rates.extend(batch.rates);
        waiting.incomplete.extend(batch.incomplete);
        waiting.owes_more |= batch.owes_more;
        if self.current.is_open {
            self.attach_waiting();
            if !self.is_held(self.ticket) {
                drop(self.recorder.last_step());
            }
        }
    }

    /// Writes all that waits.
    pub fn finish(&mut self) {
        self.end_current();
        self.next_batch(false);
    }

    /// Whether a watch would measure a step with that number, if it came next.
    fn is_due(&self, iteration: i64) -> bool {
        let passes = |period: i64| {
            let last = self
                .recorder
                .last_iteration()
                .filter(|&last| last < iteration)
                .unwrap_or(iteration.saturating_sub(1));
            last.checked_div_euclid(period) != iteration.checked_div_euclid(period)
        };
        self.recorder.is_due(iteration, Detail::Tensors) && self.watch_period.is_none_or(passes)
    }

    fn is_current_due(&mut self) -> bool {
        self.current.was_due || self.peek(|step| step.has_new_fault()) == Some(true)
    }

    fn is_held(&self, ticket: u64) -> bool {
        ticket == self.ticket && self.current.opener == Opener::Caller && self.current.is_open
    }

    /// Before the first step, this may have to read the whole log.
    fn next_iteration(&mut self, stride: i64) -> i64 {
        self.next.unwrap_or_else(|| {
            let last = self.recorder.last_iteration();
            self.is_guessing |= last.is_some() && self.current.opener == Opener::Nobody;
            last.map_or(0, |last| last.saturating_add(stride))
        })
    }

    fn note_number(&mut self, number: i64) {
        let last = self.stride.and_then(|_| self.recorder.last_iteration());
        self.stride = Some(last.map_or(1, |last| number.saturating_sub(last).max(1)));
        self.is_guessing = false;
    }

    fn begin_by(&mut self, opener: Opener, iteration: i64) {
        self.end_current();
        let was_due = self.is_due(iteration);
        // A number that comes again must not make the next batch due.
        let has_tensors = self.current.has_tensors && self.recorder.last_iteration() == Some(iteration);
        self.recorder.step(iteration).keep_open();
        self.measured.clear();
        self.current = Current { opener, is_open: true, was_due, has_tensors, ..Current::default() };
        self.ticket += 1;
        self.next = None;
        self.attach_waiting();
    }

    fn attach_waiting(&mut self) {
        let Some(Batch { mut tensors, rates, incomplete, owes_more }) = self.waiting.take() else { return };
        self.current.has_batch = true;
        // An optimiser may step several times within one step. Only activations add up.
        tensors.retain(|(role, name, _)| {
            *role == TensorRole::ACTIVATIONS || self.measured.insert((*role, name.clone()))
        });
        if tensors.is_empty() {
            return;
        }
        self.current.has_tensors = true;
        self.has_missed_due_step = owes_more;
        let has_bins = tensors.iter().any(|(.., summary)| !summary.histogram.is_empty());
        self.peek(|step| {
            if !step.is_due(Detail::Tensors) {
                step.make_due(if has_bins { Detail::Tensors } else { Detail::Summaries });
            }
            tensors.iter().for_each(|(role, name, summary)| _ = step.summary(*role, name, summary));
            rates.iter().for_each(|(name, rate)| _ = step.learning_rate(name, *rate));
            incomplete.iter().for_each(|role| _ = step.incomplete(*role));
        });
    }

    fn end_current(&mut self) {
        if std::mem::take(&mut self.current.is_open) {
            self.has_missed_due_step |= self.is_current_due() && !self.current.has_tensors;
            drop(self.recorder.last_step());
        }
    }

    /// Works on the last step without writing it.
    fn peek<T>(&mut self, action: impl FnOnce(&mut Step<'_>) -> T) -> Option<T> {
        let mut step = self.recorder.last_step()?;
        let result = action(&mut step);
        step.keep_open();
        Some(result)
    }
}
