//! The UDP datagrams and TCP segments of a pcap or pcapng file.

use std::io::{self, Read};
use std::net::{IpAddr, SocketAddr};
use std::sync::OnceLock;

use etherparse::{EtherType, LaxNetSlice, LaxSlicedPacket, TcpSlice, TransportSlice};
use pcap_parser::data::{PacketData, get_packetdata};
use pcap_parser::traits::PcapNGPacketBlock;
use pcap_parser::{Block, Linktype, PcapBlockOwned, PcapError};

use super::{Flow, Place, Protocol};
use crate::io::{Cause, Layer};

/// The most that a block of the file may take. Capture tools stop at 256 KiB for a packet.
const MAX_BLOCK_LEN: usize = 4 << 20;
const UDP_HEADER_LEN: usize = 8;
/// The upper bits of a link type tell of a frame check sequence, which the IP length leaves out anyway.
const LINK_TYPE_BITS: i32 = 0xFFFF;
const OBSOLETE_PACKET_BLOCK: u32 = 2;
/// These carry no feed: ARP, RARP, flow control, LACP, 802.1X, LLDP, PTP and loop tests.
const UNRELATED_ETHER_TYPES: [u16; 8] = [0x0806, 0x8035, 0x8808, 0x8809, 0x888E, 0x88CC, 0x88F7, 0x9000];
/// A lower number is the length of a frame, as in the spanning tree protocol.
const LEAST_ETHER_TYPE: u16 = 0x0600;
/// ICMP, IGMP, ICMPv6, none, EIGRP, OSPF, PIM and VRRP.
const UNRELATED_PROTOCOLS: [u8; 8] = [1, 2, 58, 59, 88, 89, 103, 112];
/// GRE, VXLAN in three forms, Geneve, MPLS and TZSP.
const TUNNEL_PORTS: [u16; 7] = [4754, 4789, 4790, 8472, 6081, 6635, 37008];

/// The payloads of the first two lack so many bytes at their end.
pub enum Packet<'a> {
    Datagram(&'a [u8], usize),
    Segment(TcpSlice<'a>, usize),
    Unrelated,
    Unreadable(Cause),
    /// The file ends inside this packet.
    CutOff,
}

/// How to read the packets of one interface.
struct Interface {
    link: Linktype,
    ticks_per_second: Option<u64>,
    offset_seconds: i64,
}

impl Interface {
    fn time_ns(&self, seconds: u32, ticks: u64) -> Option<i64> {
        let fraction = (i128::from(ticks) * 1_000_000_000).checked_div(self.ticks_per_second?.into())?;
        ((i128::from(seconds) + i128::from(self.offset_seconds)) * 1_000_000_000 + fraction).try_into().ok()
    }
}

/// The parser takes a short read for the end of the file, and drops what it holds at an error.
struct Filling<'f, R> {
    source: R,
    fault: &'f OnceLock<io::Error>,
}

impl<R: Read> Read for Filling<'_, R> {
    fn read(&mut self, mut buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len();
        if self.fault.get().is_none()
            && let Err(error) = io::copy(&mut (&mut self.source).take(len as u64), &mut buffer)
        {
            self.fault.get_or_init(|| error);
        }
        Ok(len - buffer.len())
    }
}

/// Calls `each` with every packet. Its place has a flow if it is a datagram or a segment. An error of the source ends
/// the capture, and is left in `fault`. `ports` are those that the user has chosen.
pub fn read<E>(
    source: impl Read + Send,
    fault: &OnceLock<io::Error>,
    ports: &[u16],
    mut each: impl FnMut(Place, Packet<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let place = |packet| Place { packet, time_ns: None, flow: None };
    let mut reader = match pcap_parser::create_reader(MAX_BLOCK_LEN, Filling { source, fault }) {
        Ok(reader) => reader,
        Err(_) => return each(place(1), Packet::Unreadable(Cause::CaptureBlock)),
    };
    let (mut interfaces, mut number, mut has_refilled) = (Vec::new(), 0, false);
    let mut is_pcapng = false;
    loop {
        if is_pcapng && is_too_short(reader.data()) {
            return each(place(number + 1), Packet::Unreadable(Cause::CaptureBlock));
        }
        let (len, block) = match reader.next() {
            Ok(found) => found,
            Err(PcapError::Eof) => return Ok(()),
            Err(PcapError::Incomplete(_)) if !std::mem::replace(&mut has_refilled, true) => {
                let _ = reader.refill();
                continue;
            }
            Err(PcapError::Incomplete(_) | PcapError::UnexpectedEof) => {
                return if reader.data().is_empty() {
                    Ok(())
                } else {
                    each(place(number + 1), Packet::CutOff)
                };
            }
            Err(_) => return each(place(number + 1), Packet::Unreadable(Cause::CaptureBlock)),
        };
        is_pcapng = matches!(block, PcapBlockOwned::NG(_));
        let captured = match &block {
            PcapBlockOwned::Legacy(it) => {
                Some((0, it.data, it.origlen, Some((it.ts_sec, it.ts_usec.into()))))
            }
            PcapBlockOwned::NG(Block::EnhancedPacket(it)) => {
                let ticks = u64::from(it.ts_high) << 32 | u64::from(it.ts_low);
                Some((it.if_id, it.packet_data(), it.origlen, Some((0, ticks))))
            }
            PcapBlockOwned::NG(Block::SimplePacket(it)) => Some((0, it.packet_data(), it.origlen, None)),
            PcapBlockOwned::NG(Block::Unknown(it))
                if [it.block_type, it.block_type.swap_bytes()].contains(&OBSOLETE_PACKET_BLOCK) =>
            {
                Some((u32::MAX, it.data, 0, None))
            }
            other => {
                note_interface(other, &mut interfaces);
                None
            }
        };
        if let Some((interface, bytes, original_len, time)) = captured {
            number += 1;
            let interface = interfaces.get(interface as usize);
            let time_ns = interface.zip(time).and_then(|(it, (seconds, ticks))| it.time_ns(seconds, ticks));
            let cut = (original_len as usize).saturating_sub(bytes.len());
            let opened =
                interface.ok_or(Cause::CaptureBlock).and_then(|it| unwrap(it.link, bytes, cut, ports));
            let (flow, packet) = opened.unwrap_or_else(|cause| (None, Packet::Unreadable(cause)));
            each(Place { packet: number, time_ns, flow }, packet)?;
        }
        has_refilled = false;
        reader.consume_noshift(len);
    }
}

/// Whether a block of pcapng states less than its own framing, in either byte order. The parser may panic on that.
fn is_too_short(block: &[u8]) -> bool {
    matches!(block.get(4..8), Some([0..12, 0, 0, 0] | [0, 0, 0, 0..12]))
}

fn note_interface(block: &PcapBlockOwned<'_>, interfaces: &mut Vec<Interface>) {
    match block {
        PcapBlockOwned::LegacyHeader(it) => interfaces.push(Interface {
            link: Linktype(it.network.0 & LINK_TYPE_BITS),
            ticks_per_second: Some(if it.is_nanosecond_precision() { 1_000_000_000 } else { 1_000_000 }),
            offset_seconds: 0,
        }),
        PcapBlockOwned::NG(Block::InterfaceDescription(it)) => interfaces.push(Interface {
            link: it.linktype,
            ticks_per_second: it.ts_resolution(),
            offset_seconds: it.ts_offset(),
        }),
        PcapBlockOwned::NG(Block::SectionHeader(_)) => interfaces.clear(),
        _ => {}
    }
}

/// `cut` bytes of the packet were not captured.
fn unwrap<'a>(
    link: Linktype,
    bytes: &'a [u8],
    cut: usize,
    ports: &[u16],
) -> Result<(Option<Flow>, Packet<'a>), Cause> {
    let packet = match get_packetdata(bytes, link, bytes.len()).ok_or(Cause::PacketHeader)? {
        PacketData::L2(bytes) => LaxSlicedPacket::from_ethernet(bytes).or(Err(Cause::PacketHeader))?,
        PacketData::L3(kind, bytes) => LaxSlicedPacket::from_ether_type(EtherType(kind), bytes),
        _ => return Err(Cause::LinkType(link.0)),
    };
    let unopened =
        |layer| Err(if packet.stop_err.is_some() { Cause::PacketHeader } else { Cause::Layer(layer) });
    let (from, to, stated_len, ip): (IpAddr, IpAddr, usize, _) = match &packet.net {
        Some(LaxNetSlice::Ipv4(it)) => {
            let extensions = it.extensions().auth.map_or(0, |auth| auth.slice().len());
            let len = usize::from(it.header().payload_len().unwrap_or(0)).saturating_sub(extensions);
            (it.header().source().into(), it.header().destination().into(), len, it.payload())
        }
        Some(LaxNetSlice::Ipv6(it)) => {
            let len = usize::from(it.header().payload_length()).saturating_sub(it.extensions().slice().len());
            (it.header().source().into(), it.header().destination().into(), len, it.payload())
        }
        _ => match packet.ether_payload().ok_or(Cause::PacketHeader)?.ether_type.0 {
            kind if kind < LEAST_ETHER_TYPE || UNRELATED_ETHER_TYPES.contains(&kind) => {
                return Ok((None, Packet::Unrelated));
            }
            kind => return unopened(Layer::EtherType(kind)),
        },
    };
    // A card that splits segments by itself leaves the length 0.
    let missing = if stated_len == 0 { cut } else { stated_len.saturating_sub(ip.payload.len()) };
    let flow = |protocol, from_port, to_port| {
        Some(Flow {
            protocol,
            source: SocketAddr::new(from, from_port),
            destination: SocketAddr::new(to, to_port),
        })
    };
    let is_tunnel = |port| TUNNEL_PORTS.contains(&port) && !ports.contains(&port);
    match packet.transport.clone() {
        _ if UNRELATED_PROTOCOLS.contains(&ip.ip_number.0) => Ok((None, Packet::Unrelated)),
        _ if ip.fragmented => Err(Cause::Fragment),
        Some(TransportSlice::Udp(udp)) if is_tunnel(udp.destination_port()) => {
            unopened(Layer::UdpPort(udp.destination_port()))
        }
        Some(TransportSlice::Udp(udp)) => {
            let missing = usize::from(udp.length()).saturating_sub(UDP_HEADER_LEN + udp.payload().len());
            Ok((
                flow(Protocol::Udp, udp.source_port(), udp.destination_port()),
                Packet::Datagram(udp.payload(), missing),
            ))
        }
        Some(TransportSlice::Tcp(tcp)) => Ok((
            flow(Protocol::Tcp, tcp.source_port(), tcp.destination_port()),
            Packet::Segment(tcp, missing),
        )),
        _ => unopened(Layer::IpProtocol(ip.ip_number.0)),
    }
}
