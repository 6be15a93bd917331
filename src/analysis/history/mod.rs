//! One ordered history of many inputs.
//!
//! Most inputs are in order as they are, so the first pass reads them one after another and only checks that.
//! It also learns the restarts. If the check fails, later passes go through a merge.

mod attempts;
mod mark;
mod merge;
mod order;
mod position;
mod sorter;

use std::io;

use super::inputs::{Inputs, Pass, Piece, Place};
use crate::io::{Content, Error, Event, Frame, Record};
use attempts::Attempts;
use mark::{Each, Mark, Marker, Role};
use merge::{Entries, Index, Rereader, Seen};
use order::Order;
pub use position::{Position, Standing};

pub enum Item<'a> {
    Opened(Option<Content>),
    Message(Frame<'a>, Position),
    Other(Event<'a>),
    Failure(Error),
    /// Progress, with nothing to show yet.
    Working,
    /// An input has no more for now.
    Pause,
    /// No input has.
    End {
        follows: bool,
    },
}

enum Stage {
    Reading,
    Indexing(Box<Index>),
    Merging(Box<(Entries, Rereader)>),
}

pub struct Timeline {
    pub pass: Pass,
    stage: Stage,
    /// If not, it leaves out only what another input has too, and gives no positions.
    has_positions: bool,
    merges: bool,
    marker: Marker,
    order: Order,
    attempts: Attempts,
    /// The first and the latest input of each worker, and the pairs of inputs that share one.
    homes: Each<Option<(usize, usize)>>,
    links: Vec<(usize, usize)>,
    /// The bytes of the merged messages so far.
    merged: u64,
}

impl Timeline {
    pub fn new(pass: Pass) -> Self {
        let (marker, order, attempts, homes, links) = Default::default();
        let stage = Stage::Reading;
        Self {
            pass,
            stage,
            has_positions: true,
            merges: false,
            marker,
            order,
            attempts,
            homes,
            links,
            merged: 0,
        }
    }

    /// Gives the messages as they are stored, and merges them only if it is told to.
    pub fn without_positions(&mut self, merges: bool) {
        self.has_positions = false;
        if merges {
            (self.merges, self.stage) = (true, Stage::Indexing(Box::default()));
        }
    }

    /// From the start of `inputs`, which are those of this one, with all that it has learnt of them.
    pub fn again(&self, inputs: Inputs) -> Self {
        let merges = self.merges || self.order.is_broken;
        Self {
            stage: if merges { Stage::Indexing(Box::default()) } else { Stage::Reading },
            merges,
            marker: self.marker.clone(),
            attempts: self.attempts.again(),
            links: self.links.clone(),
            ..Self::new(Pass::new(inputs))
        }
    }

    /// Whether what it has given so far is not the history after all.
    pub fn is_outdated(&self) -> bool {
        self.order.is_broken || self.attempts.has_news
    }

    /// For each input, the first of those that it shares workers with, directly or through others.
    pub fn groups(&self) -> Vec<usize> {
        fn root(roots: &mut Each<usize>, mut input: usize) -> usize {
            while *roots.at(input as u32) != input {
                let parent = *roots.at(input as u32);
                *roots.at(input as u32) = *roots.at(parent as u32);
                input = parent;
            }
            input
        }
        let inputs = 0..self.pass.inputs().names().len();
        let mut roots = Each(inputs.clone().collect());
        for &(a, b) in &self.links {
            let (a, b) = (root(&mut roots, a), root(&mut roots, b));
            *roots.at(a.max(b) as u32) = a.min(b);
        }
        inputs.map(|input| root(&mut roots, input)).collect()
    }

    #[inline]
    pub fn next(&mut self) -> (Place<'_>, Item<'_>) {
        match &self.stage {
            Stage::Reading => self.read(),
            Stage::Indexing(_) if !self.pass.is_at_end() => self.index(),
            Stage::Indexing(_) => {
                let failure = self.begin_merge().err();
                (Place::default(), failure.map_or(Item::Working, |error| Item::Failure(error.into())))
            }
            Stage::Merging(_) => self.merge(),
        }
    }

    #[inline]
    fn read(&mut self) -> (Place<'_>, Item<'_>) {
        let (place, piece) = self.pass.next();
        let Piece::Event(Event::Message(frame)) = piece else { return (place, piece.into()) };
        if !self.has_positions {
            return (place, Item::Message(frame, Position::default()));
        }
        let mark = self.marker.mark(&frame.view);
        let (first, latest) = self.homes.at(mark.worker).get_or_insert((place.input, place.input));
        if *latest < place.input {
            self.links.push((*first, place.input));
            *latest = place.input;
        }
        let is_repeat = self.order.is_repeat(&mark, place.input);
        (place, Item::Message(frame, position(&mut self.attempts, &mut self.order, &mark, is_repeat)))
    }

    fn index(&mut self) -> (Place<'_>, Item<'_>) {
        let (mut place, piece) = self.pass.next();
        place.progress /= 2;
        let (mark, bytes, offset) = match &piece {
            Piece::Event(Event::Message(frame)) => (self.marker.mark(&frame.view), frame.bytes, frame.offset),
            Piece::Event(Event::Foreign(record)) => (Mark::FOREIGN, record.bytes, record.range.start),
            _ => return (place, piece.into()),
        };
        if let Stage::Indexing(index) = &mut self.stage {
            // A spool keeps its failure, which ends the merge before it begins.
            let _ = index.add(mark, bytes, place.input, offset, place.header_len);
        }
        self.merged = place.progress;
        (place, Item::Working)
    }

    fn begin_merge(&mut self) -> io::Result<()> {
        let Stage::Indexing(index) = std::mem::replace(&mut self.stage, Stage::Reading) else {
            return Ok(());
        };
        let mut merged = index.finish(&self.marker)?;
        if self.has_positions {
            let (mut entries, mut attempts) = (merged.entries()?, Attempts::default());
            while let Some((entry, is_repeat)) = entries.next()? {
                if !is_repeat && entry.mark.role != Role::Foreign {
                    attempts.place(&entry.mark);
                }
            }
            self.attempts = attempts.again();
        }
        self.stage = Stage::Merging(Box::new((merged.entries()?, merged.reader)));
        Ok(())
    }

    fn merge(&mut self) -> (Place<'_>, Item<'_>) {
        let next = if let Stage::Merging(merge) = &mut self.stage { merge.0.next() } else { Ok(None) };
        let Ok(Some((entry, is_repeat))) = next else {
            (self.stage, self.order.is_broken) = (Stage::Reading, false);
            return (Place::default(), next.err().map_or(Item::Working, |error| Item::Failure(error.into())));
        };
        let (mark, input) = (entry.mark, entry.input as usize);
        let (Stage::Merging(merge), Some(source)) = (&mut self.stage, self.pass.inputs().entry(input)) else {
            return (Place::default(), Item::Working);
        };
        let at = (self.has_positions && mark.role != Role::Foreign).then(|| {
            // The gaps are counted here, and what is appended later is checked against all of this.
            _ = is_repeat || self.order.is_repeat(&mark, input);
            position(&mut self.attempts, &mut self.order, &mark, is_repeat)
        });
        let item = match merge.1.read(&entry, source) {
            Err(error) => Item::Failure(error),
            Ok(None) => Item::Working,
            Ok(Some(bytes)) => {
                self.merged += bytes.len() as u64 / 2;
                let range = entry.offset..entry.offset + bytes.len() as u64;
                match Event::of_record(bytes, range.clone()) {
                    _ if mark.role == Role::Foreign => Item::Other(Event::Foreign(Record { range, bytes })),
                    _ if at.is_none() && entry.seen == Seen::Copy => Item::Working,
                    Event::Message(frame) => Item::Message(frame, at.unwrap_or_default()),
                    other => Item::Other(other),
                }
            }
        };
        (Place { name: Some(&source.name), input, progress: self.merged, ..Place::default() }, item)
    }
}

#[inline]
fn position(attempts: &mut Attempts, order: &mut Order, mark: &Mark, is_repeat: bool) -> Position {
    let position = if is_repeat { attempts.repeat(mark) } else { attempts.place(mark) };
    Position { missing: order.missing(mark.worker), ..position }
}

impl<'a> From<Piece<'a>> for Item<'a> {
    fn from(piece: Piece<'a>) -> Self {
        match piece {
            Piece::Opened(content) => Self::Opened(content),
            Piece::Event(event) => Self::Other(event),
            Piece::Failure(error) => Self::Failure(error),
            Piece::Pause => Self::Pause,
            Piece::End { follows } => Self::End { follows },
        }
    }
}
