//! Reading several inputs as one history.

use std::fmt;
use std::path::{Path, PathBuf};

use super::history::{Item, Timeline};
use super::inputs::{Pass, Place};
use super::{Filter, Found, Inputs, Position, Scanned, Standing};
use crate::StepReport;
use crate::input::join::{Joined, Joiner};
use crate::io::{Error, Event, Frame};

/// Reads [`Inputs`] as one history, through a [`Filter`].
///
/// Each worker's messages come once and in the order that they were written, whatever the names and the order of
/// the inputs. Those that a restart abandoned are left out. It gives steps, as [`Input::steps`](crate::Input::steps)
/// does, in place of DL4J's updates and of the parts of a step in format versions 1 and 2.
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
    filter: Filter,
    history: History,
    scratch: Vec<u8>,
    /// `None` if messages are given as they are stored.
    joiner: Option<Joiner<(Position, usize)>>,
    joined: StepReport,
    progress: u64,
    /// Whether the end of a round is still to be shown.
    has_ended: bool,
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

impl History {
    #[inline]
    fn found<'a>(self, frame: &'a Frame<'a>, position: Position) -> Found<'a> {
        match (position.standing, self) {
            (Standing::Surviving, _) | (Standing::Abandoned, Self::All) => Found::Message(frame, position),
            _ => Found::LeftOut(frame, position),
        }
    }
}

impl Scan {
    /// Begins a scan.
    ///
    /// # Errors
    ///
    /// There is one input, and it cannot be opened. One of several gives a [`Found::Failure`].
    pub fn open(inputs: Inputs) -> Result<Self, Error> {
        let mut pass = Pass::new(inputs);
        pass.open_only().map(|()| Self::of(Timeline::new(pass)))
    }

    fn of(timeline: Timeline) -> Self {
        let (filter, history, scratch, joined) = Default::default();
        let joiner = Some(Joiner::default());
        Self {
            timeline,
            has_begun: false,
            filter,
            history,
            scratch,
            joiner,
            joined,
            progress: 0,
            has_ended: false,
        }
    }

    /// Sets the filter. Restarts are found whatever it hides.
    #[must_use]
    pub fn with_filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Sets which messages it gives. The default is [`History::Surviving`].
    #[must_use]
    pub fn with_history(self, history: History) -> Self {
        Self { history, ..self }
    }

    /// Gives every message in the form that it is stored in, for copying or printing it.
    #[must_use]
    pub fn without_joining(self) -> Self {
        Self { joiner: None, ..self }
    }

    /// What it reads.
    pub fn inputs(&self) -> &Inputs {
        self.timeline.pass.inputs()
    }

    /// Its filter, which knows what has not matched.
    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// Whether more may come after a [`Found::Idle`].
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
        std::iter::from_fn(move || self.advance_for_now(copy)).flatten()
    }

    /// Reads the inputs through, to learn their order and their restarts. A scan does that by itself before it
    /// gives anything. Call this first only to watch: `observer` sees the inputs as they are stored.
    pub fn look_ahead(&mut self, observer: impl FnMut(Scanned<'_>)) {
        if self.has_begun {
            return;
        }
        if self.history == History::Stored {
            let merges = !self.inputs().follows_stream() && self.inputs().names().len() > 1;
            self.begin_unprepared();
            self.timeline.without_positions(merges);
            return self.timeline.pass.keep_no_copies();
        }
        let (filter, joiner) = (std::mem::take(&mut self.filter), self.joiner.take());
        self.rehearse(observer);
        (self.filter, self.joiner) = (filter, joiner);
    }

    /// Shows `observer` all that it would give if the inputs were in order and had no restart, and starts over.
    pub(crate) fn rehearse(&mut self, mut observer: impl FnMut(Scanned<'_>)) {
        let is_live = self.inputs().follows_stream();
        self.begin_unprepared();
        if is_live {
            return self.timeline.pass.keep_no_copies();
        }
        while self.advance_for_now(&mut observer).is_some() {}
        *self = self.replay();
    }

    /// Another scan of the same inputs from their start. It need not look ahead if this one has.
    #[must_use]
    pub fn replay(&self) -> Self {
        Self {
            has_begun: self.has_begun && self.history != History::Stored,
            filter: self.filter.clone(),
            history: self.history,
            joiner: self.joiner.as_ref().map(|_| Joiner::default()),
            ..Self::of(self.timeline.again(self.inputs().again()))
        }
    }

    /// The absolute paths of the inputs, in groups that share no worker and so can be read apart.
    pub fn independent_inputs(&mut self) -> Vec<Vec<PathBuf>> {
        self.look_ahead(|_| {});
        let mut groups = vec![Vec::new(); self.inputs().names().len()];
        for (input, group) in self.timeline.groups().into_iter().enumerate() {
            let path = self.inputs().entry(input).map(|entry| entry.path.clone());
            groups.get_mut(group).into_iter().for_each(|group| group.extend(path.clone()));
        }
        groups.retain(|group| !group.is_empty());
        groups
    }

    /// Makes sure that it gives steps, and each message its [`Position`].
    pub(crate) fn prepare_for_analysis(&mut self) {
        self.joiner.get_or_insert_default();
        if self.history == History::Stored {
            self.history = History::All;
        }
    }

    /// Skips looking ahead, for a caller that can start over if it [turns out wrong](Self::is_outdated).
    pub(super) fn begin_unprepared(&mut self) {
        self.has_begun = true;
        self.timeline.pass.sort();
    }

    pub(super) fn is_outdated(&self) -> bool {
        self.timeline.is_outdated()
    }

    /// Like [`advance`](Self::advance), but gives `None` in place of a [`Found::Idle`] too.
    #[inline]
    pub(crate) fn advance_for_now<T>(&mut self, visit: impl FnOnce(Scanned<'_>) -> T) -> Option<T> {
        self.advance(|scanned| (!matches!(scanned.found, Found::Idle)).then(|| visit(scanned)))?
    }

    /// Lends what it finds next to `visit`, and gives its result, or `None` at the end.
    #[inline]
    pub fn advance<T>(&mut self, visit: impl FnOnce(Scanned<'_>) -> T) -> Option<T> {
        if !self.has_begun {
            self.prepare();
        }
        loop {
            if self.joiner.as_ref().is_some_and(Joiner::is_ready) {
                return self.visit_joined(visit);
            }
            if std::mem::take(&mut self.has_ended) {
                return self.is_following().then(|| visit(scanned(Place::default(), Found::Idle)));
            }
            let (place, item) = self.timeline.next();
            self.progress = place.progress;
            let narrowed;
            let found = match item {
                Item::Message(ref frame, at) if self.filter.passes_all() => self.history.found(frame, at),
                Item::Message(frame, at) => match self.filter.apply(frame, &mut self.scratch) {
                    Ok(Some(frame)) => {
                        narrowed = frame;
                        self.history.found(&narrowed, at)
                    }
                    Ok(None) => Found::FilteredOut(at),
                    Err(error) => {
                        let (kind, offset) = (frame.view.kind(), frame.offset);
                        let problem = format!("cannot filter the {kind} at byte {offset}: {error}");
                        Found::Lost(std::io::Error::other(problem).into())
                    }
                },
                Item::Opened(content) => Found::Opened(content),
                Item::Other(ref event) => Found::Other(event),
                Item::Failure(error) => Found::Failure(error),
                Item::Working => Found::Working,
                Item::Pause | Item::End { .. } => {
                    self.has_ended = matches!(item, Item::End { .. });
                    let may_grow = !matches!(item, Item::End { follows: false });
                    self.joiner.iter_mut().for_each(|joiner| joiner.finish(may_grow));
                    continue;
                }
            };
            if let Found::Message(frame, at) | Found::LeftOut(frame, at) = found
                && let Some(joiner) = self.joiner.as_mut().filter(|joiner| joiner.holds_back(&frame.view))
            {
                if let Some((position, input)) = joiner.push(frame, at.standing as u8) {
                    position.add_part(frame.view.kind(), at);
                    *input = place.input;
                }
                continue;
            }
            return Some(visit(scanned(place, found)));
        }
    }

    /// Apart from `advance`, whose type would otherwise depend on itself.
    #[cold]
    fn prepare(&mut self) {
        self.look_ahead(ignore);
    }

    /// Shows `visit` the next message that the joiner has held back.
    fn visit_joined<T>(&mut self, visit: impl FnOnce(Scanned<'_>) -> T) -> Option<T> {
        let entry = self.joiner.as_mut()?.pop()?;
        let frame = match entry.content() {
            Joined::Other(frame) => Ok(frame),
            Joined::Parts(parts) => {
                parts.copy_into(&mut self.joined);
                self.scratch.clear();
                let encoded = self.joined.append_to(&mut self.scratch).map_err(Error::from);
                encoded.and_then(|_| Ok(Frame::parse(&self.scratch)?))
            }
        };
        let (position, input) = entry.tag;
        let step;
        let found = match frame {
            Ok(frame) => {
                step = frame;
                self.history.found(&step, position)
            }
            Err(error) => Found::Lost(error),
        };
        let input = self.timeline.pass.inputs().entry(input)?;
        Some(visit(Scanned {
            input: &input.name,
            progress: self.progress,
            is_stream: input.is_live(),
            found,
        }))
    }
}

fn ignore(_: Scanned<'_>) {}

#[inline]
fn scanned<'a>(place: Place<'a>, found: Found<'a>) -> Scanned<'a> {
    let input = place.name.unwrap_or(Path::new("the inputs"));
    Scanned { input, progress: place.progress, is_stream: place.is_live, found }
}

impl fmt::Debug for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scan")
            .field("inputs", self.inputs())
            .field("history", &self.history)
            .finish_non_exhaustive()
    }
}
