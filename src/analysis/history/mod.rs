//! One ordered history of many inputs.
//!
//! Most inputs are in order as they are, so the first pass reads them one after another and only checks that.
//! It also learns the launches. If the check fails, later passes go through a merge.

mod clock;
mod launch;
mod launches;
mod mark;
mod merge;
mod order;
mod position;
mod sorter;
mod takeover;

use std::io;
use std::path::Path;

use foldhash::HashMap;

use super::inputs::{Pass, Reached};
use super::{Found, Scanned};
use crate::io::{Event, Record};
use clock::{Clock, Time};
use launches::Launches;
pub use mark::ByNumber;
use mark::{Mark, Marker, Role};
use merge::{Entries, Index, Rereader, Seen};
use order::Order;
pub use position::{Position, Standing};

#[derive(Default)]
enum Stage {
    #[default]
    Reading,
    Indexing(Box<Index>),
    Merging(Box<(Entries, Rereader)>),
}

#[derive(Default)]
pub struct Timeline {
    pub pass: Pass,
    stage: Stage,
    /// If so, it leaves out only what another input has too, and gives no positions.
    is_copying: bool,
    merges: bool,
    marker: Marker,
    order: Order,
    clock: Clock,
    launches: Launches,
    /// The progress of the merge, in bytes.
    merged: u64,
}

impl Timeline {
    pub fn new(pass: Pass) -> Self {
        Self { pass, ..Self::default() }
    }

    /// Gives the messages as they are stored, and merges them only if there are several inputs that end.
    pub fn only_copy(&mut self, observer: &mut dyn FnMut(&Scanned<'_>)) {
        if self.pass.inputs.names().len() > 1 && !self.pass.inputs.follows_stream() {
            while self.read(|scanned| observer(scanned)) != Reached::End {}
            self.merges = true;
            *self = self.again();
        }
        self.is_copying = true;
    }

    /// From the start of the same inputs, with all that it has learnt of them.
    pub fn again(&self) -> Self {
        let merges = self.merges || self.order.is_broken;
        Self {
            stage: if merges { Stage::Indexing(Box::default()) } else { Stage::Reading },
            merges,
            marker: self.marker.clone(),
            clock: self.clock.again(&self.marker),
            launches: self.launches.again(&self.marker),
            ..Self::new(Pass::new(self.pass.inputs.again()))
        }
    }

    /// Whether what it has given so far is not the history after all.
    pub fn is_outdated(&self) -> bool {
        self.order.is_broken || self.launches.is_outdated(&self.marker)
    }

    /// For each input, the first of those that it shares runs with, directly or through others.
    pub fn groups(&self) -> Vec<usize> {
        fn root(roots: &mut ByNumber<usize>, mut input: usize) -> usize {
            while *roots.at(input as u32) != input {
                let parent = *roots.at(input as u32);
                *roots.at(input as u32) = *roots.at(parent as u32);
                input = parent;
            }
            input
        }
        let inputs = 0..self.pass.inputs.names().len();
        let mut roots = ByNumber(inputs.clone().collect());
        let mut homes = HashMap::default();
        for (input, session) in self.clock.sessions() {
            let (a, b) = (root(&mut roots, *homes.entry(session).or_insert(input)), root(&mut roots, input));
            *roots.at(a.max(b) as u32) = a.min(b);
        }
        inputs.map(|input| root(&mut roots, input)).collect()
    }

    /// Reads once, and lends `visit` what it finds, if anything. A message comes with its position.
    #[inline(always)]
    pub fn advance(&mut self, mut visit: impl FnMut(&mut Scanned<'_>)) -> Reached {
        let merged = match &mut self.stage {
            Stage::Reading => return self.read(visit),
            Stage::Indexing(_) if self.pass.current().is_some() => return self.index(&mut visit),
            Stage::Indexing(_) => self.begin_merge(),
            Stage::Merging(_) => self.merge(&mut visit),
        };
        if let Err(error) = merged {
            self.end_merge();
            let input = Path::new("the inputs");
            let found = Found::Failure(error.into());
            visit(&mut Scanned { input, progress: 0, is_stream: false, found, index: 0 });
        }
        Reached::More
    }

    #[inline(always)]
    fn read(&mut self, mut visit: impl FnMut(&mut Scanned<'_>)) -> Reached {
        let inputs = &self.pass.inputs;
        let is_placing = !self.is_copying || inputs.may_gain_files();
        let given = inputs.given();
        let reached = self.pass.advance(
            #[inline(always)]
            |scanned| {
                if let Found::Message(frame, position) = &mut scanned.found
                    && is_placing
                {
                    let mark = self.marker.mark(&frame.view);
                    let time = self.clock.time(&mark, scanned.index);
                    if mark.role == Role::Start {
                        self.order.expect_no_earlier(mark.worker, self.marker.not_before(mark.writer));
                    }
                    let is_repeat = self.order.is_repeat(&mark, time, scanned.index);
                    if !self.is_copying {
                        *position = place(&mut self.launches, &mut self.order, &mark, time, is_repeat);
                    } else if is_repeat && scanned.index >= given {
                        scanned.found = Found::Working;
                    }
                }
                visit(scanned);
            },
        );
        self.launches.is_complete |= reached == Reached::End;
        reached
    }

    fn index(&mut self, visit: &mut dyn FnMut(&mut Scanned<'_>)) -> Reached {
        let header_len = self.pass.current().and_then(|input| input.header_len);
        self.pass.advance(|scanned| {
            scanned.progress /= 2;
            self.merged = scanned.progress;
            let (mark, bytes, offset) = match scanned.found {
                Found::Message(frame, _) => (self.marker.mark(&frame.view), frame.bytes, frame.offset),
                Found::Other(Event::Foreign(record)) => (Mark::FOREIGN, record.bytes, record.range.start),
                _ => return visit(scanned),
            };
            if let Stage::Indexing(index) = &mut self.stage {
                // A spool keeps its failure, which ends the merge before it begins.
                let _ = index.add(mark, &mut self.clock, bytes, scanned.index, offset, header_len);
            }
            scanned.found = Found::Working;
            visit(scanned);
        })
    }

    fn begin_merge(&mut self) -> io::Result<()> {
        let Stage::Indexing(index) = std::mem::take(&mut self.stage) else { return Ok(()) };
        let (mut entries, reader) = index.finish()?;
        if !self.is_copying {
            let mut launches = Launches::default();
            while let Some((entry, is_repeat)) = entries.next()? {
                if !is_repeat && entry.mark.role != Role::Foreign {
                    launches.place(&entry.mark, entry.time);
                }
            }
            launches.is_complete = true;
            self.launches = launches.again(&self.marker);
            entries.rewind()?;
        }
        self.stage = Stage::Merging(Box::new((entries, reader)));
        Ok(())
    }

    fn end_merge(&mut self) {
        self.stage = Stage::Reading;
        self.order.is_broken = false;
    }

    fn merge(&mut self, visit: &mut dyn FnMut(&mut Scanned<'_>)) -> io::Result<()> {
        let Stage::Merging(merge) = &mut self.stage else { return Ok(()) };
        let (entries, reader) = &mut **merge;
        let Some((entry, is_repeat)) = entries.next()? else {
            self.end_merge();
            return Ok(());
        };
        let (mark, index) = (entry.mark, entry.input as usize);
        let Some(input) = self.pass.inputs.entry(index) else { return Ok(()) };
        let mut position = Position::default();
        // The gaps are counted here, and what is appended later is checked against all of this.
        if mark.role != Role::Foreign && !is_repeat {
            self.order.is_repeat(&mark, entry.time, index);
        }
        if mark.role != Role::Foreign && !self.is_copying {
            position = place(&mut self.launches, &mut self.order, &mark, entry.time, is_repeat);
        }
        self.merged += u64::from(entry.len / 2);
        let range = entry.offset..entry.offset + u64::from(entry.len);
        let event = reader.read(&entry, input).map(|bytes| match bytes? {
            bytes if mark.role == Role::Foreign => Some(Event::Foreign(Record { range, bytes })),
            _ if self.is_copying && entry.seen == Seen::Copy => None,
            bytes => Some(Event::of_record(bytes, range)),
        });
        let found = match event {
            Ok(Some(Event::Message(ref frame))) => Found::Message(frame, position),
            Ok(Some(ref other)) => Found::Other(other),
            Ok(None) => Found::Working,
            Err(error) => Found::Failure(error),
        };
        visit(&mut input.scanned(index, self.merged, found));
        Ok(())
    }
}

#[inline(always)]
fn place(launches: &mut Launches, order: &mut Order, mark: &Mark, time: Time, is_repeat: bool) -> Position {
    let position =
        if is_repeat { launches.outside(mark, Standing::Repeated) } else { launches.place(mark, time) };
    Position { missing: order.missing(mark.worker), ..position }
}
