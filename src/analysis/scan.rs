//! Reading several inputs as one history.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use super::history::Timeline;
use super::inputs::{Pass, Reached};
use super::selection::Selection;
use super::{Filter, Found, Inputs, Position, Scanned};
use crate::StepReport;
use crate::input::join::Joiner;
use crate::io::{Error, Event};

/// Reads [`Inputs`] as one history, through a [`Filter`].
///
/// Each worker's messages come once and in the order that they were written, whatever the names and the order of
/// the inputs. Those that a restart abandoned are left out. It gives steps, as [`Input::steps`](crate::Input::steps)
/// does, in place of DL4J's updates and of the parts of a step in format versions 1 and 2. The filter sees those steps.
///
/// ```no_run
/// use statwire::analysis::{Inputs, Scan};
///
/// for step in Scan::open(Inputs::find(["logs"])?)?.steps() {
///     let step = step?;
///     println!("{} {} {:?}", step.worker_id, step.iteration, step.score);
/// }
/// # Ok::<(), statwire::io::Error>(())
/// ```
pub struct Scan {
    timeline: Timeline,
    has_begun: bool,
    /// `None` if messages are given as they are stored. With each step it keeps the index of its input.
    joiner: Option<Joiner<(Position, usize)>>,
    selection: Selection,
    progress: u64,
    /// Whether the end of a round is still to be told.
    has_ended: bool,
    /// The inputs that have failed, also in the scan that this one replays.
    pub(crate) unreadable: BTreeSet<PathBuf>,
}

/// Which messages a [`Scan`] gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum History {
    /// Every message, for copying: one input as it is stored, and several merged, with what they share once.
    /// Each [`Position`] is the default.
    Stored,
    /// Abandoned messages too. Repeats are [`Found::LeftOut`].
    All,
    /// Repeats and abandoned messages are [`Found::LeftOut`].
    #[default]
    Surviving,
}

impl Scan {
    /// Begins a scan.
    ///
    /// # Errors
    ///
    /// There is one input, and it cannot be opened. One of several gives a [`Found::Failure`].
    pub fn open(inputs: Inputs) -> Result<Self, Error> {
        let mut pass = Pass::new(inputs);
        pass.open_only()?;
        Ok(Self::of(Timeline::new(pass)))
    }

    fn of(timeline: Timeline) -> Self {
        Self {
            timeline,
            has_begun: false,
            joiner: Some(Joiner::default()),
            selection: Selection::default(),
            progress: 0,
            has_ended: false,
            unreadable: BTreeSet::new(),
        }
    }

    /// Sets the filter. Restarts are found whatever it hides.
    #[must_use]
    pub fn with_filter(mut self, filter: Filter) -> Self {
        self.selection.filter = filter;
        self
    }

    /// Sets which messages it gives. The default is [`History::Surviving`].
    #[must_use]
    pub fn with_history(mut self, history: History) -> Self {
        self.selection.history = history;
        self
    }

    /// Gives every message in the form that it is stored in, for copying or printing it.
    #[must_use]
    pub fn without_joining(self) -> Self {
        Self { joiner: None, ..self }
    }

    /// What it reads.
    pub fn inputs(&self) -> &Inputs {
        &self.timeline.pass.inputs
    }

    /// Its filter, which knows what has not matched.
    pub fn filter(&self) -> &Filter {
        &self.selection.filter
    }

    /// Whether more may come after the present end of the inputs.
    pub fn is_following(&self) -> bool {
        self.timeline.pass.is_following()
    }

    /// Owned copies of its steps, up to the present end of the inputs. What cannot be read comes as an error, and
    /// the rest follows.
    pub fn steps(mut self) -> impl Iterator<Item = Result<StepReport, Error>> {
        self.joiner.get_or_insert_default();
        let copy = |scanned: Scanned<'_>| match scanned.found {
            Found::Message(frame, _) => frame.view.step().map(|step| Ok(step.into())),
            Found::Other(Event::Damaged(damage)) => Some(Err(damage.clone().into())),
            Found::Failure(error) | Found::Lost(error) => Some(Err(error)),
            _ => None,
        };
        std::iter::from_fn(move || self.find_map(copy))
    }

    /// Lends `visit` all that it finds, up to the present end of the inputs.
    pub fn for_each(&mut self, mut visit: impl FnMut(&Scanned<'_>)) {
        self.read(&mut |scanned| {
            visit(scanned);
            true
        });
    }

    /// Like [`for_each`](Self::for_each), but stops at an error. The next call goes on from there.
    ///
    /// # Errors
    ///
    /// The first of `visit`.
    pub fn try_for_each<E>(&mut self, mut visit: impl FnMut(Scanned<'_>) -> Result<(), E>) -> Result<(), E> {
        self.find_map(|scanned| visit(scanned).err()).map_or(Ok(()), Err)
    }

    /// Like [`for_each`](Self::for_each), but stops when `visit` gives a value. The next call goes on from there.
    pub fn find_map<T>(&mut self, mut visit: impl FnMut(Scanned<'_>) -> Option<T>) -> Option<T> {
        let mut value = None;
        self.read(&mut |scanned| {
            value =
                visit(Scanned { found: std::mem::replace(&mut scanned.found, Found::Working), ..*scanned });
            value.is_none()
        });
        value
    }

    /// For a replay: like [`for_each`](Self::for_each), but an input that could be read before must not fail.
    pub(crate) fn for_each_again(&mut self, visit: impl FnMut(&Scanned<'_>)) -> Result<(), Error> {
        let known = self.unreadable.clone();
        self.for_each_unless(|input, error| !known.contains(input) || error.is_of_temporary_file(), visit)
    }

    /// Like [`for_each`](Self::for_each), but it ends at a failure that `is_fatal`.
    pub(crate) fn for_each_unless(
        &mut self,
        is_fatal: impl Fn(&Path, &Error) -> bool,
        mut visit: impl FnMut(&Scanned<'_>),
    ) -> Result<(), Error> {
        let mut result = Ok(());
        self.read(&mut |scanned| {
            if matches!(&scanned.found, Found::Failure(error) if is_fatal(scanned.input, error))
                && let Found::Failure(error) = std::mem::replace(&mut scanned.found, Found::Working)
            {
                result = Err(error);
                return false;
            }
            visit(scanned);
            true
        });
        result
    }

    /// Reads the inputs through, to learn their order and their restarts. A scan does that by itself before it
    /// gives anything. Call this first only to watch: `observer` sees the inputs as they are stored.
    pub fn look_ahead(&mut self, observer: &mut dyn FnMut(&Scanned<'_>)) {
        if self.has_begun {
            return;
        }
        if self.selection.history == History::Stored {
            self.begin();
            self.timeline.only_copy(observer);
            return self.timeline.pass.inputs.keep_no_copies();
        }
        let joiner = self.joiner.take();
        self.selection.is_open = true;
        self.preview(observer);
        self.selection.is_open = false;
        self.joiner = joiner;
    }

    /// Shows `observer` all that it would give if the inputs were in order and had no restart, and starts over.
    pub(crate) fn preview(&mut self, observer: &mut dyn FnMut(&Scanned<'_>)) {
        self.begin();
        if self.inputs().follows_stream() {
            return self.timeline.pass.inputs.keep_no_copies();
        }
        self.for_each(observer);
        *self = self.replay();
    }

    /// Another scan of the same inputs from their start. It need not look ahead if this one has.
    #[must_use]
    pub fn replay(&self) -> Self {
        Self {
            has_begun: self.has_begun && self.selection.history != History::Stored,
            joiner: self.joiner.as_ref().map(|_| Joiner::default()),
            selection: self.selection.again(),
            unreadable: self.unreadable.clone(),
            ..Self::of(self.timeline.again())
        }
    }

    /// The absolute paths of the inputs, in groups that share no run and so can be read apart.
    pub fn independent_inputs(&mut self) -> Vec<Vec<PathBuf>> {
        self.look_ahead(&mut |_| {});
        let mut groups = vec![Vec::new(); self.inputs().names().len()];
        for (index, group) in self.timeline.groups().into_iter().enumerate() {
            if let Some((group, input)) = groups.get_mut(group).zip(self.inputs().entry(index)) {
                group.push(input.path.clone());
            }
        }
        groups.retain(|group| !group.is_empty());
        groups
    }

    /// Makes sure that it gives steps, and each message its [`Position`].
    pub(crate) fn prepare_for_analysis(&mut self) {
        self.joiner.get_or_insert_default();
        if self.selection.history == History::Stored {
            self.selection.history = History::All;
        }
    }

    /// Called directly, this skips looking ahead. The caller has to start over if the scan
    /// [turns out wrong](Self::is_outdated).
    pub(super) fn begin(&mut self) {
        self.has_begun = true;
        self.timeline.pass.inputs.sort();
    }

    pub(super) fn is_outdated(&self) -> bool {
        self.timeline.is_outdated() || self.selection.is_outdated
    }

    /// Reads while `goes_on` says so. It is not generic, so that the stages are compiled once, into one loop.
    fn read(&mut self, goes_on: &mut dyn FnMut(&mut Scanned<'_>) -> bool) {
        self.look_ahead(&mut |_| {});
        let mut is_wanted = true;
        while is_wanted && self.advance(&mut |scanned| is_wanted = goes_on(scanned)) {}
    }

    /// Takes one message through the history, the joiner and the selection, and calls `visit` at most once. Gives
    /// `false` at the present end of the inputs.
    #[inline(always)]
    fn advance(&mut self, visit: &mut impl FnMut(&mut Scanned<'_>)) -> bool {
        if let Some(entry) = self.joiner.as_mut().and_then(Joiner::pop)
            && let (position, index) = entry.tag
            && let Some(input) = self.timeline.pass.inputs.entry(index)
        {
            let frame = entry.frame();
            let found = match frame {
                Ok(ref frame) => Found::Message(frame, position),
                Err(error) => Found::Lost(error),
            };
            self.selection.lend(&mut input.scanned(index, self.progress, found), visit);
            return true;
        }
        if std::mem::take(&mut self.has_ended) {
            return false;
        }
        let reached = self.timeline.advance(
            #[inline(always)]
            |scanned| {
                self.progress = scanned.progress;
                match (&scanned.found, &mut self.joiner) {
                    (Found::Message(frame, at), Some(joiner)) if joiner.holds_back(&frame.view) => {
                        if let Some((position, index)) = joiner.push(frame, at.standing as u8) {
                            position.add_part(frame.view.kind(), *at);
                            *index = scanned.index;
                        }
                        return;
                    }
                    (Found::Failure(_), _) => _ = self.unreadable.insert(scanned.input.into()),
                    _ => {}
                }
                self.selection.lend(scanned, visit);
            },
        );
        if reached != Reached::More {
            self.has_ended = reached == Reached::End;
            let may_grow = !self.has_ended || self.is_following();
            if let Some(joiner) = &mut self.joiner {
                joiner.finish(may_grow);
            }
        }
        true
    }
}

impl fmt::Debug for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scan")
            .field("inputs", self.inputs())
            .field("history", &self.selection.history)
            .finish_non_exhaustive()
    }
}
