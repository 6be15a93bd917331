//! Messages in packet captures.

mod packets;
mod stream;
mod tcp;

use std::collections::HashMap;
use std::fmt;
use std::io::Read;
use std::net::SocketAddr;

use super::{Decoder, Event};
use crate::io::{self, Cause, DEFAULT_MAX_MESSAGE_LEN, Damage, FrameLayout};
use packets::Packet;
use stream::Stream;
use tcp::{Piece, Segments};

/// Reads the UDP datagrams and the TCP streams of a pcap or pcapng file.
///
/// A stream is put in order, and what was sent twice is read once. After a gap, and in a stream that began
/// before the capture, reading goes on at the next packet that starts with a frame.
#[derive(Clone, Copy, Debug)]
pub struct Capture<'d> {
    decoder: &'d Decoder,
    layout: Option<FrameLayout>,
    packet_header_len: usize,
    limit: usize,
}

/// Where in a capture something was found. An event's offsets count in its datagram or its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The number of the packet, from 1, as Wireshark shows it. For a message, it has the last byte.
    pub packet: u64,
    /// `None` if the packet's headers cannot be read.
    pub flow: Option<Flow>,
}

/// One direction between two ports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Flow {
    /// What carries the messages.
    pub protocol: Protocol,
    /// The sender.
    pub source: SocketAddr,
    /// The receiver, or the multicast group.
    pub destination: SocketAddr,
}

/// A transport protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Protocol {
    /// Datagrams, each read by itself.
    Udp,
    /// A stream.
    Tcp,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "packet {}", self.packet)?;
        let Some(Flow { protocol, source, destination }) = self.flow else { return Ok(()) };
        write!(f, " ({} {source} to {destination})", if protocol == Protocol::Udp { "UDP" } else { "TCP" })
    }
}

struct Connection {
    /// The last packet that was read in order.
    place: Place,
    segments: Segments,
    stream: Stream,
}

impl<'d> Capture<'d> {
    /// For messages in SOFH frames or in none, which it tells by content.
    pub fn new(decoder: &'d Decoder) -> Self {
        Self { decoder, layout: None, packet_header_len: 0, limit: DEFAULT_MAX_MESSAGE_LEN }
    }

    /// For messages in these frames.
    #[must_use]
    pub fn with_layout(self, layout: FrameLayout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// Skips so many bytes at the start of each UDP datagram.
    #[must_use]
    pub fn with_packet_header_len(self, packet_header_len: usize) -> Self {
        Self { packet_header_len, ..self }
    }

    /// Reports longer messages as damage. The default is [`DEFAULT_MAX_MESSAGE_LEN`].
    #[must_use]
    pub fn with_max_message_len(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Calls `each` with every message of the capture, and with all that holds none.
    ///
    /// # Errors
    ///
    /// The source fails, or `each` does.
    pub fn read<E: From<io::Error>>(
        &self,
        source: impl Read + Send,
        mut each: impl FnMut(Place, Event<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut connections: HashMap<Flow, Connection> = HashMap::new();
        let damage = |len: usize, cause| Event::Damaged(Damage { range: 0..len as u64, cause });
        packets::read(source, |packet, content| match content {
            Packet::Unreadable(cause) => each(Place { packet, flow: None }, damage(0, cause)),
            Packet::CutOff => each(Place { packet, flow: None }, Event::CutOff(0..0)),
            Packet::Datagram { flow, payload, missing } => {
                let mut tell = |event: Event<'_>| each(Place { packet, flow: Some(flow) }, event);
                let Some(frames) = payload.get(self.packet_header_len..) else {
                    return tell(damage(payload.len(), Cause::CutFrame));
                };
                let mut stream = Stream::aligned(self.packet_header_len as u64);
                stream.push(self, frames, &mut tell)?;
                stream.end(self, missing as u64, &mut tell)
            }
            // A keep-alive has the number before the next byte's, so it cannot start a stream.
            Packet::Segment { is_syn: false, payload: [], .. } => Ok(()),
            Packet::Segment { flow, sequence, is_syn, payload } => {
                let (place, start) =
                    (Place { packet, flow: Some(flow) }, sequence.wrapping_add(is_syn.into()));
                let new = || Connection {
                    place,
                    segments: Segments::starting_at(start),
                    stream: if is_syn { Stream::aligned(0) } else { Stream::joined_late() },
                };
                let connection = connections.entry(flow).or_insert_with(new);
                if is_syn && connection.segments.first != start {
                    self.drain(&mut std::mem::replace(connection, new()), true, &mut each)?;
                }
                match connection.segments.push(packet, start, payload) {
                    0 => {}
                    early => each(place, damage(early, Cause::BeforeStart))?,
                }
                self.drain(connection, false, &mut each)
            }
        })?;
        let mut connections = Vec::from_iter(connections.into_values());
        connections.sort_by_key(|connection| connection.place.packet);
        connections.iter_mut().try_for_each(|connection| self.drain(connection, true, &mut each))
    }

    fn drain<E>(
        &self,
        Connection { place, segments, stream }: &mut Connection,
        has_ended: bool,
        each: &mut impl FnMut(Place, Event<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        while let Some(piece) = segments.pop(has_ended) {
            let (Piece::Bytes { packet, .. } | Piece::Gap { packet, .. }) = piece;
            place.packet = packet;
            let mut tell = |event: Event<'_>| each(*place, event);
            match piece {
                Piece::Bytes { bytes, .. } => stream.push(self, &bytes, &mut tell)?,
                Piece::Gap { range, .. } => stream.end(self, range.end - range.start, &mut tell)?,
            }
        }
        if has_ended { stream.end(self, 0, &mut |event| each(*place, event)) } else { Ok(()) }
    }
}
