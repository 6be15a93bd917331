//! Reading several inputs as one.

use std::fmt::Display;
use std::path::Path;

use super::{Attempts, Filter, Inputs, Position, Standing};
use crate::Input;
use crate::io::{Content, Error, Event, Frame};

/// Reads [`Inputs`] one after another, through a [`Filter`].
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
    /// A message is lost, because what the filter leaves of it cannot be encoded.
    Unfilterable(Error),
    /// The input cannot be read any further. The scan goes on with the next.
    Failure(Error),
    /// The files are being followed, and have nothing more for now.
    Idle,
}

impl Finding<'_> {
    /// Damage or a failure: anything that means that reports may be missing.
    pub fn problem(&self) -> Option<&dyn Display> {
        match &self.found {
            Found::Other(Event::Damaged(damage)) => Some(damage),
            Found::Failure(error) | Found::Unfilterable(error) => Some(error),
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

    /// Makes sure that each message gets its [`Position`].
    pub(crate) fn track_attempts(&mut self) {
        if self.history == History::Ignored {
            self.history = History::All;
        }
    }

    /// Whether it has met a restart that abandons messages which it has given as surviving.
    pub fn is_outdated(&self) -> bool {
        self.attempts.is_outdated()
    }

    /// Goes back to the start, now knowing every restart so far. A stream can be read again only
    /// with [`Inputs::with_streams_kept`].
    pub fn rewind(&mut self) {
        self.open.fill_with(|| None);
        (self.current, self.has_begun, self.rounds, self.behind) = (0, false, 0, 0);
        self.attempts.rewind();
    }

    /// Reads all that there is for now, only to learn the restarts, and rewinds. `observer` sees it
    /// unfiltered.
    pub fn look_ahead(&mut self, mut observer: impl FnMut(&Finding<'_>)) {
        let filter = std::mem::take(&mut self.filter);
        while self.advance_for_now(|finding| observer(&finding)).is_some() {}
        self.filter = filter;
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
            attempts: self.attempts.foreknowledge(),
            scratch: Vec::new(),
        }
    }

    /// Shows the next finding to `visit`, and gives its result, or `None` at the end.
    #[inline]
    pub fn advance<T>(&mut self, visit: impl FnOnce(Finding<'_>) -> T) -> Option<T> {
        loop {
            let Self { inputs, open, current, behind, filter, history, attempts, scratch, .. } = self;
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
                    let is_left_out =
                        *history == History::Surviving && position.standing != Standing::Surviving;
                    let passed = |frame| {
                        if is_left_out {
                            Found::LeftOut(frame, position)
                        } else {
                            Found::Message(frame, position)
                        }
                    };
                    if filter.passes_all() {
                        passed(frame)
                    } else {
                        match filter.apply(*frame, scratch) {
                            Ok(Some(frame)) => {
                                narrowed = frame;
                                passed(&narrowed)
                            }
                            Ok(None) => Found::FilteredOut(position),
                            Err(error) => Found::Unfilterable(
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
                    slot.take_if(|_| !is_following || failure.is_some());
                    let Some(error) = failure else {
                        self.next_input();
                        continue;
                    };
                    Found::Failure(error)
                }
            };
            return Some(visit(Finding { input: &entry.name, progress, is_stream, found }));
        }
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
