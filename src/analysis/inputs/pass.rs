//! Reading the inputs one after another, and then in turns those that are followed.

use super::{Entry, Inputs};
use crate::Input;
use crate::analysis::{Found, Scanned};
use crate::io::Error;

/// How far one read has come.
#[derive(Clone, Copy, PartialEq)]
pub enum Reached {
    /// There may be more right away.
    More,
    /// One input has no more for now.
    Pause,
    /// No input has.
    End,
}

#[derive(Default)]
pub struct Pass {
    pub inputs: Inputs,
    /// Each input while it is being read or followed.
    open: Vec<Option<Box<Input>>>,
    current: usize,
    /// How many inputs it has tried to open.
    opened: usize,
    has_ended_once: bool,
    /// The bytes of the inputs before the current one.
    behind: u64,
    /// Whether the last read was a pause of a followed stream.
    has_paused: bool,
}

impl Pass {
    pub fn new(inputs: Inputs) -> Self {
        let open = inputs.entries.iter().map(|_| None).collect();
        Self { inputs, open, ..Self::default() }
    }

    /// If there is just one input, opens it now.
    pub fn open_only(&mut self) -> Result<(), Error> {
        if let ([only], [slot]) = (self.inputs.entries.as_mut_slice(), self.open.as_mut_slice()) {
            *slot = Some(Box::new(only.open(&self.inputs.options)?));
        }
        Ok(())
    }

    pub fn is_following(&self) -> bool {
        self.inputs.may_gain_files() || self.open.iter().flatten().any(|input| input.is_following())
    }

    /// The input of the next read, unless that is the end of a round.
    pub fn current(&self) -> Option<&Entry> {
        self.inputs.entry(self.current)
    }

    /// Reads once, and lends `visit` what it finds, if anything.
    #[inline(always)]
    pub fn advance(&mut self, mut visit: impl FnMut(&mut Scanned<'_>)) -> Reached {
        let index = self.current;
        let (Some(entry), Some(slot)) = (self.inputs.entries.get_mut(index), self.open.get_mut(index)) else {
            return self.end_round();
        };
        if index == self.opened {
            return self.open_next(&mut visit);
        }
        let Some(input) = slot else { return self.leave(false) };
        self.has_paused = !self.has_paused && input.is_caught_up();
        if self.has_paused {
            return Reached::Pause;
        }
        let position = input.position();
        // Every pass has to see the same messages, so what was appended meanwhile waits for the next round.
        if !self.has_ended_once && entry.header_len.is_some() && Some(position) >= entry.len {
            return self.leave(true);
        }
        let progress = self.behind + position.min(entry.len.unwrap_or(u64::MAX));
        match input.next_event() {
            Ok(Some(ref event)) => {
                visit(&mut entry.scanned(index, progress, event.into()));
                Reached::More
            }
            Ok(None) => self.leave(true),
            Err(error) => {
                visit(&mut entry.scanned(index, progress, Found::Failure(error)));
                self.leave(false)
            }
        }
    }

    #[cold]
    fn end_round(&mut self) -> Reached {
        self.current = 0;
        self.behind = 0;
        self.has_ended_once = true;
        if self.inputs.may_gain_files() {
            self.inputs.add_arrivals();
            self.open.resize_with(self.inputs.entries.len(), || None);
            for (entry, input) in self.inputs.entries.iter_mut().zip(&self.open) {
                input.iter().for_each(|input| entry.keep_if_rotated(input));
            }
        }
        Reached::End
    }

    fn open_next(&mut self, visit: &mut dyn FnMut(&mut Scanned<'_>)) -> Reached {
        let index = self.opened;
        self.opened += 1;
        if let Some((entry, slot)) = self.inputs.entries.get_mut(index).zip(self.open.get_mut(index)) {
            let found = match slot.take().map_or_else(|| entry.open(&self.inputs.options).map(Box::new), Ok) {
                Ok(input) => {
                    entry.header_len = entry.len.and(input.header_len());
                    entry.is_followed = input.is_following();
                    Found::Opened(slot.insert(input).content())
                }
                Err(error) => Found::Failure(error),
            };
            visit(&mut entry.scanned(index, self.behind, found));
        }
        Reached::More
    }

    /// Goes on to the next input. One that is followed stays open for the next round.
    fn leave(&mut self, is_readable: bool) -> Reached {
        if let Some(slot) = self.open.get_mut(self.current) {
            slot.take_if(|input| !(is_readable && input.is_following()));
        }
        self.behind += self.current().and_then(|entry| entry.len).unwrap_or(0);
        self.current += 1;
        Reached::Pause
    }
}
