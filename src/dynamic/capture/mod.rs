//! Messages in packet captures.

mod connections;
mod packets;
mod stream;
mod tcp;

use std::fmt;
use std::io::Read;
use std::net::SocketAddr;
use std::sync::OnceLock;

use super::{Decoder, Event};
use crate::io::{self, Cause, DEFAULT_MAX_MESSAGE_LEN, Damage, FrameLayout};
use connections::Connections;
use packets::Packet;
use stream::Stream;

/// Reads the UDP datagrams and the TCP streams of a pcap or pcapng file.
///
/// A stream is put in order, and what was sent twice is read once. After a gap, and in a stream that began
/// before the capture, reading goes on at the next frame that holds a valid message.
#[derive(Clone, Copy, Debug)]
pub struct Capture<'d> {
    decoder: &'d Decoder,
    layout: Option<FrameLayout>,
    packet_header_len: usize,
    ports: &'d [u16],
    limit: usize,
}

/// Where in a capture something was found. An event's offsets count in its datagram or its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The number of the packet, from 1, as Wireshark shows it. For a message, it has the last byte.
    pub packet: u64,
    /// When it was captured, in nanoseconds since 1970, if the file says.
    pub time_ns: Option<i64>,
    /// `None` unless it is a UDP datagram or a TCP segment whose headers can be read.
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

impl Flow {
    /// Of the source and of the destination.
    pub fn ports(&self) -> [u16; 2] {
        [self.source.port(), self.destination.port()]
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "packet {}", self.packet)?;
        let Some(Flow { protocol, source, destination }) = self.flow else { return Ok(()) };
        write!(f, " ({} {source} to {destination})", if protocol == Protocol::Udp { "UDP" } else { "TCP" })
    }
}

impl<'d> Capture<'d> {
    /// For messages in SOFH frames or in none, which it tells by content.
    pub fn new(decoder: &'d Decoder) -> Self {
        Self { decoder, layout: None, packet_header_len: 0, ports: &[], limit: DEFAULT_MAX_MESSAGE_LEN }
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

    /// Reads only what goes from or to one of these ports. By default it reads all.
    #[must_use]
    pub fn with_ports(self, ports: &'d [u16]) -> Self {
        Self { ports, ..self }
    }

    /// Reports longer messages as damage. The default is [`DEFAULT_MAX_MESSAGE_LEN`].
    #[must_use]
    pub fn with_max_message_len(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Calls `each` with every message of the capture, and with all else but framing, bare TCP headers and other ports.
    ///
    /// # Errors
    ///
    /// `each` fails, or the source does. What came before that has been read.
    pub fn read<E: From<io::Error>>(
        &self,
        source: impl Read + Send,
        mut each: impl FnMut(Place, Event<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut connections = Connections::default();
        let is_chosen =
            |flow: Flow| self.ports.is_empty() || flow.ports().iter().any(|it| self.ports.contains(it));
        let fault = OnceLock::new();
        packets::read(source, &fault, self.ports, |place, packet| match packet {
            _ if !place.flow.is_none_or(is_chosen) => Ok(()),
            Packet::Unrelated => each(place, Event::Unrelated),
            Packet::Unreadable(cause) => each(place, damage(0, cause)),
            Packet::CutOff => each(place, Event::CutOff(0..0)),
            Packet::Datagram(payload, missing) => {
                self.datagram(payload, missing, &mut |event| each(place, event))
            }
            Packet::Segment(tcp, missing) => connections.add(self, place, &tcp, missing, &mut each),
        })?;
        connections.end_oldest(self, 0, &mut each)?;
        fault.into_inner().map_or(Ok(()), |error| Err(io::Error::from(error).into()))
    }

    fn datagram<E>(&self, payload: &[u8], missing: usize, tell: stream::Tell<'_, E>) -> Result<(), E> {
        let (header, frames) = payload.split_at(self.packet_header_len.min(payload.len()));
        // A heartbeat may be shorter than the header of a packet that has messages.
        if frames.is_empty() && missing == 0 {
            return tell(
                self.decoder
                    .find_header(header, 0)
                    .map_or(Event::Heartbeat, |_| damage(header.len(), Cause::CutMessage)),
            );
        }
        let mut stream = Stream::aligned(header.len() as u64);
        stream.push(self, frames, tell)?;
        stream.end(self, missing as u64, tell)
    }
}

fn damage(len: usize, cause: Cause) -> Event<'static> {
    Event::Damaged(Damage { range: 0..len as u64, cause })
}
