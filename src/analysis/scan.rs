//! Reading several inputs as one.

use std::fmt::Display;
use std::path::Path;

use super::{Attempts, Filter, Inputs, Position, Standing};
use crate::input::join::{Joined, Joiner, PARTS};
use crate::io::{Content, Error, Event, Frame};
use crate::{Input, StepReport};

/// Reads [`Inputs`] one after another, through a [`Filter`].
///
/// It gives steps, as [`Input::steps`] does, in place of DL4J's updates and of the parts of a step in format
/// versions 1 and 2.
#[derive(Debug)]
pub struct Scan {
    inputs: Inputs,
    /// Each input while it is being read or followed.
    open: Vec<Option<Input>>,
    current: usize,
    has_begun: bool,
    /// How often it has come to the end of all inputs while following them.
    rounds: u64,
    /// The bytes of the inputs before the current one.
    behind: u64,
    filter: Filter,
    history: History,
    attempts: Attempts,
    scratch: Vec<u8>,
    /// `None` if messages are given as they are stored.
    joiner: Option<Joiner<Position>>,
    joined: StepReport,
}

/// What a [`Scan`] makes of restarts and repeats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum History {
    /// It gives every message, and does not look for them. Each [`Position`] is the default.
    Ignored,
    /// It gives every message, with its [`Position`].
    All,
    /// It gives repeats, and the messages that it knows to be abandoned, as [`Found::LeftOut`].
    #[default]
    Surviving,
}

/// One step of a [`Scan`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Finding<'a> {
    /// The input's path or name.
    pub input: &'a Path,
    /// How many bytes of all inputs lie before this, for showing progress.
    pub progress: u64,
    /// Whether the input is a stream, whose next read may block for long.
    pub is_stream: bool,
    /// What was there.
    pub found: Found<'a>,
}

/// What a [`Scan`] has found.
#[derive(Debug)]
#[non_exhaustive]
pub enum Found<'a> {
    /// An input begins. Its content is `None` if it is empty.
    Opened(Option<Content>),
    /// A message, as far as it passes the filter.
    Message(&'a Frame<'a>, Position),
    /// A message that the filter stops.
    FilteredOut(Position),
    /// A message that passes the filter, but is no part of the surviving history.
    LeftOut(&'a Frame<'a>, Position),
    /// Damage, a foreign record or a cut-off tail.
    Other(&'a Event<'a>),
    /// A message is lost, because it cannot be encoded after filtering or joining.
    Lost(Error),
    /// The input cannot be read any further. The scan goes on with the next.
    Failure(Error),
    /// The files are being followed, and have nothing more for now.
    Idle,
}

impl History {
    #[inline]
    fn found<'a>(self, frame: &'a Frame<'a>, position: Position) -> Found<'a> {
        match self {
            Self::Surviving if position.standing != Standing::Surviving => Found::LeftOut(frame, position),
            _ => Found::Message(frame, position),
        }
    }
}

impl Position {
    /// Becomes the position of a step that has one more part, or of any message if it was the default.
    fn add_part(&mut self, part: &Frame<'_>, position: Self) {
        *self = Self { restart: position.restart.or(self.restart), parts: self.parts, ..position };
        for (place, kind) in self.parts.iter_mut().zip(PARTS) {
            *place = place.or((kind == part.view.kind()).then_some(kind));
        }
    }
}

impl Finding<'_> {
    /// Damage or a failure: anything that means that reports may be missing.
    pub fn problem(&self) -> Option<&dyn Display> {
        match &self.found {
            Found::Other(Event::Damaged(damage)) => Some(damage),
            Found::Failure(error) | Found::Lost(error) => Some(error),
            _ => None,
        }
    }
}

impl Scan {
    /// Begins a scan.
    ///
    /// # Errors
    ///
    /// There is one input, and it cannot be opened. One of several gives a [`Found::Failure`].
    pub fn open(mut inputs: Inputs) -> Result<Self, Error> {
        let open = match inputs.entries.as_mut_slice() {
            [only] => vec![Some(only.open(inputs.options.clone(), inputs.keeps_streams)?)],
            several => several.iter().map(|_| None).collect(),
        };
        let (filter, history, attempts, scratch) = Default::default();
        Ok(Self {
            inputs,
            open,
            current: 0,
            has_begun: false,
            rounds: 0,
            behind: 0,
            filter,
            history,
            attempts,
            scratch,
            joiner: Some(Joiner::default()),
            joined: StepReport::default(),
        })
    }

    /// Sets the filter. Restarts are found whatever it hides.
    #[must_use]
    pub fn with_filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Sets what to make of restarts and repeats. The default is [`History::Surviving`].
    #[must_use]
    pub fn with_history(self, history: History) -> Self {
        Self { history, ..self }
    }

    /// Gives every message as it is stored, for copying or printing it. The exporters take no such scan.
    #[must_use]
    pub fn without_joining(self) -> Self {
        Self { joiner: None, ..self }
    }

    /// What it reads.
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// Its filter, which knows what has not matched.
    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// Whether more may come after a [`Found::Idle`].
    pub fn is_following(&self) -> bool {
        self.open.iter().flatten().any(Input::is_following)
    }

    pub(crate) fn history(&self) -> History {
        self.history
    }

    /// Makes sure that it gives steps, and each message its [`Position`].
    pub(crate) fn prepare_for_analysis(&mut self) {
        self.joiner.get_or_insert_default();
        if self.history == History::Ignored {
            self.history = History::All;
        }
    }

    /// Whether it has met a restart that abandons messages which it has given as surviving.
    pub(super) fn is_outdated(&self) -> bool {
        self.attempts.is_outdated()
    }

    /// Goes back to the start, now knowing every restart so far. A stream can be read again only
    /// with [`Inputs::with_streams_kept`].
    pub fn rewind(&mut self) {
        self.open.fill_with(|| None);
        (self.current, self.has_begun, self.rounds, self.behind) = (0, false, 0, 0);
        self.attempts.rewind();
        self.joiner.iter_mut().for_each(|joiner| *joiner = Joiner::default());
    }

    /// Reads all that there is for now, only to learn the restarts, and rewinds. `observer` sees it
    /// unfiltered.
    pub fn look_ahead(&mut self, mut observer: impl FnMut(&Finding<'_>)) {
        let (filter, joiner) = (std::mem::take(&mut self.filter), self.joiner.take());
        while self.advance_for_now(|finding| observer(&finding)).is_some() {}
        (self.filter, self.joiner) = (filter, joiner);
        self.rewind();
    }

    /// Like [`advance`](Self::advance), but gives `None` in place of a [`Found::Idle`] too.
    #[inline]
    pub(crate) fn advance_for_now<T>(&mut self, visit: impl FnOnce(Finding<'_>) -> T) -> Option<T> {
        self.advance(|finding| (!matches!(finding.found, Found::Idle)).then(|| visit(finding)))?
    }

    /// A scan of the same files from their start, which knows the restarts that this one knew when
    /// it was last rewound. It cannot read a stream.
    #[must_use]
    pub fn replay(&self) -> Self {
        Self {
            inputs: self.inputs.files_again(),
            open: self.open.iter().map(|_| None).collect(),
            current: 0,
            has_begun: false,
            rounds: 0,
            behind: 0,
            filter: self.filter.clone(),
            history: self.history,
            attempts: self.attempts.as_rewound(),
            scratch: Vec::new(),
            joiner: self.joiner.as_ref().map(|_| Joiner::default()),
            joined: StepReport::default(),
        }
    }

    /// Shows the next finding to `visit`, and gives its result, or `None` at the end.
    #[inline]
    pub fn advance<T>(&mut self, visit: impl FnOnce(Finding<'_>) -> T) -> Option<T> {
        loop {
            if self.joiner.as_ref().is_some_and(Joiner::is_ready) {
                return self.visit_joined(visit);
            }
            let Self { inputs, open, current, behind, filter, history, attempts, scratch, joiner, .. } = self;
            let (Some(entry), Some(slot)) = (inputs.entries.get_mut(*current), open.get_mut(*current)) else {
                return self.begin_round().then(|| {
                    visit(Finding { input: Path::new(""), progress: 0, is_stream: false, found: Found::Idle })
                });
            };
            let (progress, is_stream) =
                (*behind + slot.as_ref().map_or(0, Input::position), entry.len.is_none());
            let input = match (slot.as_mut(), self.has_begun) {
                (Some(input), true) => input,
                (None, true) => {
                    self.next_input();
                    continue;
                }
                (_, false) => {
                    self.has_begun = true;
                    let opened = slot
                        .take()
                        .map_or_else(|| entry.open(inputs.options.clone(), inputs.keeps_streams), Ok);
                    let found = opened
                        .map_or_else(Found::Failure, |input| Found::Opened(slot.insert(input).content()));
                    return Some(visit(Finding { input: &entry.name, progress, is_stream, found }));
                }
            };
            if let Some(joiner) = joiner.as_mut().filter(|_| input.is_caught_up()) {
                joiner.finish(true);
                if joiner.is_ready() {
                    continue;
                }
            }
            let is_following = input.is_following();
            let has_grown = inputs.without_growth && entry.len.is_some_and(|len| input.position() >= len);
            let event = if has_grown { Ok(None) } else { input.next_event() };
            let narrowed;
            let found = match &event {
                Ok(Some(Event::Message(frame))) => {
                    let position = if *history == History::Ignored {
                        Position::default()
                    } else {
                        attempts.place(&frame.view)
                    };
                    let passed = |frame| history.found(frame, position);
                    if filter.passes_all() {
                        passed(frame)
                    } else {
                        match filter.apply(*frame, scratch) {
                            Ok(Some(frame)) => {
                                narrowed = frame;
                                passed(&narrowed)
                            }
                            Ok(None) => Found::FilteredOut(position),
                            Err(error) => Found::Lost(
                                std::io::Error::other(format!(
                                    "cannot filter the {} at byte {}: {error}",
                                    frame.view.kind(),
                                    frame.offset
                                ))
                                .into(),
                            ),
                        }
                    }
                }
                Ok(Some(other)) => Found::Other(other),
                Ok(None) | Err(_) => {
                    let failure = event.err();
                    joiner.iter_mut().for_each(|joiner| joiner.finish(is_following && failure.is_none()));
                    slot.take_if(|_| !is_following || failure.is_some());
                    let Some(error) = failure else {
                        if !joiner.as_ref().is_some_and(Joiner::is_ready) {
                            self.next_input();
                        }
                        continue;
                    };
                    Found::Failure(error)
                }
            };
            if let Found::Message(frame, position) | Found::LeftOut(frame, position) = found
                && let Some(joiner) = joiner.as_mut().filter(|joiner| joiner.holds_back(&frame.view))
            {
                joiner
                    .push(frame, position.standing as u8)
                    .into_iter()
                    .for_each(|at| at.add_part(frame, position));
                continue;
            }
            return Some(visit(Finding { input: &entry.name, progress, is_stream, found }));
        }
    }

    /// Shows `visit` the next message that the joiner has held back.
    fn visit_joined<T>(&mut self, visit: impl FnOnce(Finding<'_>) -> T) -> Option<T> {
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
        let step;
        let found = match frame {
            Ok(frame) => {
                step = frame;
                self.history.found(&step, entry.tag)
            }
            Err(error) => Found::Lost(error),
        };
        let input = self.inputs.entries.get(self.current).or(self.inputs.entries.last())?;
        let progress =
            self.behind + self.open.get(self.current).into_iter().flatten().map(Input::position).sum::<u64>();
        Some(visit(Finding { input: &input.name, progress, is_stream: input.len.is_none(), found }))
    }

    fn next_input(&mut self) {
        self.behind += self.inputs.entries.get(self.current).and_then(|entry| entry.len).unwrap_or(0);
        self.current += 1;
        self.has_begun = self.rounds > 0;
    }

    /// Whether any input is still being followed.
    fn begin_round(&mut self) -> bool {
        let is_following = self.is_following();
        if is_following {
            (self.current, self.has_begun, self.behind, self.rounds) = (0, true, 0, self.rounds + 1);
        }
        is_following
    }
}
