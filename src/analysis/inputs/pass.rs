//! Reading the inputs one after another, and then in turns those that are followed.

use std::path::Path;

use super::Inputs;
use crate::Input;
use crate::io::{Content, Error, Event};

#[expect(clippy::large_enum_variant, reason = "it lives only on the stack, for one message")]
pub enum Piece<'a> {
    Opened(Option<Content>),
    Event(Event<'a>),
    Failure(Error),
    /// The input has no more for now.
    Pause,
    /// None has.
    End {
        follows: bool,
    },
}

/// Where a piece is from.
#[derive(Clone, Copy, Default)]
pub struct Place<'a> {
    pub name: Option<&'a Path>,
    pub input: usize,
    /// How many bytes of all inputs lie before it.
    pub progress: u64,
    /// Whether the next read may block for long.
    pub is_live: bool,
    /// The length of a record's header, if the input is a file that can be read at any offset.
    pub header_len: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Next {
    Open,
    Read,
    /// Go on to the next input, and keep this one for the next round or not.
    Leave {
        keeps: bool,
    },
}

pub struct Pass {
    inputs: Inputs,
    /// Each input while it is being read or followed.
    open: Vec<Option<Box<Input>>>,
    current: usize,
    next: Next,
    is_first_round: bool,
    /// The bytes of the inputs before the current one.
    behind: u64,
    /// Whether the last piece was a pause of a followed stream.
    has_paused: bool,
}

impl Pass {
    pub fn new(inputs: Inputs) -> Self {
        let open = inputs.entries.iter().map(|_| None).collect();
        Self {
            inputs,
            open,
            current: 0,
            next: Next::Open,
            is_first_round: true,
            behind: 0,
            has_paused: false,
        }
    }

    /// If there is just one input, opens it now.
    pub fn open_only(&mut self) -> Result<(), Error> {
        if let ([only], [slot]) = (self.inputs.entries.as_mut_slice(), self.open.as_mut_slice()) {
            *slot = Some(Box::new(only.open(&self.inputs.options)?));
        }
        Ok(())
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// To be called before reading.
    pub fn sort(&mut self) {
        self.inputs = std::mem::take(&mut self.inputs).in_time_order();
    }

    /// For a pass that no other follows.
    pub fn keep_no_copies(&mut self) {
        self.inputs.entries.iter_mut().for_each(super::Entry::keep_no_copy);
    }

    pub fn is_following(&self) -> bool {
        self.open.iter().flatten().any(|input| input.is_following())
    }

    /// Whether the next piece is the end of a round.
    pub fn is_at_end(&self) -> bool {
        self.current + usize::from(matches!(self.next, Next::Leave { .. })) >= self.open.len()
    }

    #[inline]
    pub fn next(&mut self) -> (Place<'_>, Piece<'_>) {
        if let Next::Leave { keeps } = self.next {
            self.open.get_mut(self.current).into_iter().for_each(|slot| _ = slot.take_if(|_| !keeps));
            self.behind += self.inputs.entries.get(self.current).and_then(|entry| entry.len).unwrap_or(0);
            self.current += 1;
            self.next = if self.is_first_round { Next::Open } else { Next::Read };
        }
        let follows = self.current >= self.open.len() && self.is_following();
        let (Some(entry), Some(slot)) =
            (self.inputs.entries.get_mut(self.current), self.open.get_mut(self.current))
        else {
            (self.current, self.next, self.is_first_round, self.behind) = (0, Next::Read, false, 0);
            return (Place::default(), Piece::End { follows });
        };
        let opened = (self.next == Next::Open).then(|| {
            let input = slot.take().map_or_else(|| entry.open(&self.inputs.options).map(Box::new), Ok)?;
            Ok(slot.insert(input).content())
        });
        let position = slot.as_ref().map_or(0, |input| input.position());
        let header_len = slot.as_ref().and_then(|input| input.header_len()).filter(|_| entry.len.is_some());
        let progress = self.behind + position.min(entry.len.unwrap_or(u64::MAX));
        let place = Place {
            name: Some(&entry.name),
            input: self.current,
            progress,
            is_live: entry.is_live(),
            header_len,
        };
        let keeps = slot.as_ref().is_some_and(|input| input.is_following());
        // Every pass has to see the same messages, so what was appended meanwhile waits for the next round.
        let has_grown =
            self.is_first_round && header_len.is_some() && entry.len.is_some_and(|len| position >= len);
        let pauses = !self.has_paused && slot.as_ref().is_some_and(|input| input.is_caught_up());
        self.has_paused = pauses && opened.is_none();
        let (next, piece) = match (opened, slot) {
            (Some(Ok(content)), _) => (Next::Read, Piece::Opened(content)),
            (Some(Err(error)), _) => (Next::Leave { keeps: false }, Piece::Failure(error)),
            (None, Some(_)) if pauses => (Next::Read, Piece::Pause),
            (None, Some(input)) if !has_grown => match input.next_event() {
                Ok(Some(event)) => (Next::Read, Piece::Event(event)),
                Ok(None) => (Next::Leave { keeps }, Piece::Pause),
                Err(error) => (Next::Leave { keeps: false }, Piece::Failure(error)),
            },
            (None, _) => (Next::Leave { keeps }, Piece::Pause),
        };
        self.next = next;
        (place, piece)
    }
}
