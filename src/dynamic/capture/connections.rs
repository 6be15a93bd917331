//! The TCP streams of a capture, in bounded memory.

use std::collections::HashMap;

use etherparse::TcpSlice;

use super::stream::Stream;
use super::tcp::{Piece, Segments};
use super::{Capture, Flow, Place, damage};
use crate::dynamic::Event;
use crate::io::Cause;

/// What all streams may hold together. Beyond it, those that have rested longest are ended.
const MAX_COST: usize = 128 << 20;
const CONNECTION_COST: usize = 1024;

pub type Each<'e, E> = &'e mut dyn FnMut(Place, Event<'_>) -> Result<(), E>;

#[derive(Default)]
pub struct Connections {
    all: HashMap<Flow, Connection>,
    cost: usize,
}

struct Connection {
    /// The last packet that was read in order.
    place: Place,
    /// Whether only bare headers have shown where it starts.
    is_tentative: bool,
    segments: Segments,
    stream: Stream,
}

impl Connections {
    /// The segment's payload lacks `missing` bytes at its end.
    pub fn add<E>(
        &mut self,
        capture: &Capture<'_>,
        place: Place,
        tcp: &TcpSlice<'_>,
        missing: usize,
        each: Each<'_, E>,
    ) -> Result<(), E> {
        // The payload of a reset is no part of the stream.
        let Some(flow) = place.flow.filter(|_| !tcp.rst()) else { return Ok(()) };
        // A FIN takes a number too, so the last one that a bare header shows may be no byte.
        let back = Flow { source: flow.destination, destination: flow.source, ..flow };
        if let Some(other) = self.all.get_mut(&back).filter(|_| tcp.ack()) {
            other
                .segments
                .expect(Place { flow: Some(back), ..place }, tcp.acknowledgment_number().wrapping_sub(1));
        }
        let start = tcp.sequence_number().wrapping_add(tcp.syn().into());
        let len = (tcp.payload().len() + missing) as u32;
        let new = || Connection {
            place,
            is_tentative: len == 0 && !tcp.syn(),
            segments: Segments::starting_at(start),
            stream: if tcp.syn() { Stream::aligned(0) } else { Stream::joined_late() },
        };
        self.cost -= self.all.get(&flow).map_or(0, Connection::cost);
        let connection = self.all.entry(flow).or_insert_with(new);
        // A keep-alive has the number before the next byte's, and a header may have overtaken data.
        let is_first = connection.is_tentative && (len > 0 || tcp.syn() || tcp.fin());
        connection.is_tentative &= !is_first;
        if is_first && connection.segments.offset(start) <= 1 {
            *connection = new();
        } else if tcp.syn() && connection.segments.first != start {
            std::mem::replace(connection, new()).drain(capture, true, each)?;
        }
        connection
            .segments
            .expect(place, start.wrapping_add(len).wrapping_sub((len == 0 && !tcp.fin()).into()));
        match connection.segments.push(place, start, tcp.payload()) {
            0 => {}
            early => each(place, damage(early, Cause::BeforeStart))?,
        }
        connection.drain(capture, false, each)?;
        self.cost += connection.cost();
        if self.cost > MAX_COST { self.end_oldest(capture, MAX_COST / 2, each) } else { Ok(()) }
    }

    /// Ends streams until the others cost no more than `kept`.
    pub fn end_oldest<E>(&mut self, capture: &Capture<'_>, kept: usize, each: Each<'_, E>) -> Result<(), E> {
        let mut flows = Vec::from_iter(self.all.iter().map(|(&flow, it)| (it.place.packet, flow)));
        flows.sort_by_key(|&(packet, _)| packet);
        for (_, flow) in flows {
            let Some(mut connection) = (self.cost > kept).then(|| self.all.remove(&flow)).flatten() else {
                break;
            };
            self.cost -= connection.cost();
            connection.drain(capture, true, each)?;
        }
        Ok(())
    }
}

impl Connection {
    fn cost(&self) -> usize {
        CONNECTION_COST + self.segments.waiting_cost + self.stream.cost()
    }

    fn drain<E>(&mut self, capture: &Capture<'_>, has_ended: bool, each: Each<'_, E>) -> Result<(), E> {
        while let Some((place, piece)) = self.segments.pop(has_ended) {
            self.place = place;
            let mut tell = |event: Event<'_>| each(place, event);
            match piece {
                Piece::Bytes(bytes) => self.stream.push(capture, &bytes, &mut tell)?,
                Piece::Gap(len) => self.stream.end(capture, len, &mut tell)?,
            }
        }
        if has_ended { self.stream.end(capture, 0, &mut |event| each(self.place, event)) } else { Ok(()) }
    }
}
