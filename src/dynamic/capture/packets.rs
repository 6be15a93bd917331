//! The UDP datagrams and TCP segments of a pcap or pcapng file.

use std::io::{self, Read};
use std::net::{IpAddr, SocketAddr};

use etherparse::{EtherType, LaxNetSlice, LaxSlicedPacket, TransportSlice};
use pcap_parser::data::{PacketData, get_packetdata};
use pcap_parser::traits::PcapNGPacketBlock;
use pcap_parser::{Block, Linktype, PcapBlockOwned, PcapError};

use super::{Flow, Protocol};
use crate::io::{Cause, Error};

/// The most that a block of the file may take. Capture tools stop at 256 KiB for a packet.
const MAX_BLOCK_LEN: usize = 4 << 20;
const UDP_HEADER_LEN: usize = 8;

pub enum Packet<'a> {
    /// `missing` bytes at its end were not captured.
    Datagram {
        flow: Flow,
        payload: &'a [u8],
        missing: usize,
    },
    Segment {
        flow: Flow,
        sequence: u32,
        is_syn: bool,
        payload: &'a [u8],
    },
    Unreadable(Cause),
    /// The file ends inside this packet.
    CutOff,
}

/// The parser takes a short read for the end of the file.
struct Filling<R>(R);

impl<R: Read> Read for Filling<R> {
    fn read(&mut self, mut buffer: &mut [u8]) -> io::Result<usize> {
        io::copy(&mut (&mut self.0).take(buffer.len() as u64), &mut buffer).map(|len| len as usize)
    }
}

/// Calls `each` with every packet that may hold messages, and with its number in the file, from 1.
pub fn read<E: From<Error>>(
    source: impl Read + Send,
    mut each: impl FnMut(u64, Packet<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let failed = || Error::from(io::Error::other("the capture cannot be read on"));
    let mut reader = match pcap_parser::create_reader(MAX_BLOCK_LEN, Filling(source)) {
        Ok(reader) => reader,
        Err(PcapError::ReadError) => return Err(failed().into()),
        Err(_) => return each(1, Packet::Unreadable(Cause::CaptureBlock)),
    };
    let (mut links, mut number, mut has_refilled) = (Vec::new(), 0, false);
    loop {
        let (len, block) = match reader.next() {
            Ok(found) => found,
            Err(PcapError::Eof) => return Ok(()),
            Err(PcapError::Incomplete(_)) if !std::mem::replace(&mut has_refilled, true) => {
                reader.refill().map_err(|_| failed())?;
                continue;
            }
            Err(PcapError::Incomplete(_) | PcapError::UnexpectedEof) => {
                return if reader.data().is_empty() { Ok(()) } else { each(number + 1, Packet::CutOff) };
            }
            Err(_) => return each(number + 1, Packet::Unreadable(Cause::CaptureBlock)),
        };
        let captured = match &block {
            PcapBlockOwned::Legacy(packet) => Some((0, packet.data)),
            PcapBlockOwned::NG(Block::EnhancedPacket(packet)) => Some((packet.if_id, packet.packet_data())),
            PcapBlockOwned::NG(Block::SimplePacket(packet)) => Some((0, packet.packet_data())),
            other => {
                match other {
                    PcapBlockOwned::LegacyHeader(header) => links.push(header.network),
                    PcapBlockOwned::NG(Block::InterfaceDescription(it)) => links.push(it.linktype),
                    PcapBlockOwned::NG(Block::SectionHeader(_)) => links.clear(),
                    _ => {}
                }
                None
            }
        };
        if let Some((interface, bytes)) = captured {
            number += 1;
            let unknown = Some(Packet::Unreadable(Cause::CaptureBlock));
            let packet = links.get(interface as usize).map_or(unknown, |&link| unwrap(link, bytes));
            packet.map_or(Ok(()), |packet| each(number, packet))?;
        }
        has_refilled = false;
        reader.consume_noshift(len);
    }
}

/// `None` for other traffic, such as ARP.
fn unwrap(link: Linktype, bytes: &[u8]) -> Option<Packet<'_>> {
    let packet = match get_packetdata(bytes, link, bytes.len()) {
        Some(PacketData::L2(bytes)) => LaxSlicedPacket::from_ethernet(bytes).ok(),
        Some(PacketData::L3(kind, bytes)) => Some(LaxSlicedPacket::from_ether_type(EtherType(kind), bytes)),
        Some(_) => return Some(Packet::Unreadable(Cause::LinkType(link.0))),
        None => None,
    };
    let Some(packet) = packet.filter(|packet| packet.stop_err.is_none()) else {
        return Some(Packet::Unreadable(Cause::PacketHeader));
    };
    let net = packet.net.as_ref()?;
    let (from, to): (IpAddr, IpAddr) = match net {
        LaxNetSlice::Ipv4(ip) => (ip.header().source().into(), ip.header().destination().into()),
        LaxNetSlice::Ipv6(ip) => (ip.header().source().into(), ip.header().destination().into()),
        LaxNetSlice::Arp(_) => return None,
    };
    let flow = |protocol, from_port, to_port| Flow {
        protocol,
        source: SocketAddr::new(from, from_port),
        destination: SocketAddr::new(to, to_port),
    };
    match packet.transport {
        _ if net.ip_payload_ref()?.fragmented => Some(Packet::Unreadable(Cause::Fragment)),
        Some(TransportSlice::Udp(udp)) => Some(Packet::Datagram {
            flow: flow(Protocol::Udp, udp.source_port(), udp.destination_port()),
            payload: udp.payload(),
            missing: usize::from(udp.length()).saturating_sub(UDP_HEADER_LEN + udp.payload().len()),
        }),
        Some(TransportSlice::Tcp(tcp)) => Some(Packet::Segment {
            flow: flow(Protocol::Tcp, tcp.source_port(), tcp.destination_port()),
            sequence: tcp.sequence_number(),
            is_syn: tcp.syn(),
            payload: tcp.payload(),
        }),
        _ => None,
    }
}
