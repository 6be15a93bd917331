//! What was not read of an input, summed up by reason. Whether a port has the feed or other traffic shows only at the end.

use std::collections::{HashMap, HashSet};
use std::mem::{Discriminant, discriminant};

use crate::dynamic::{Error, Place, Protocol};
use crate::io::{Cause, Layer};
use crate::wire::DecodeErrorKind;

use crate::cli::terminal::counted;

/// Beyond so many, the problems of further ports are not told apart, and count as the feed's.
const MAX_TALLIES: usize = 100_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Reason {
    Damage(Discriminant<Cause>),
    Layer(Layer),
    Refusal(Discriminant<DecodeErrorKind>, String),
    /// A whole frame that the schema has no message for.
    Foreign {
        is_of_schema: bool,
    },
    Unprintable,
    CutOff,
    Unrelated,
}

impl Reason {
    pub fn of_damage(cause: Cause) -> Self {
        if let Cause::Layer(layer) = cause { Self::Layer(layer) } else { Self::Damage(discriminant(&cause)) }
    }

    pub fn of_refusal(error: &Error) -> Self {
        Self::Refusal(discriminant(&error.kind()), error.element().into())
    }
}

/// The ports that tell which service a packet is of. A datagram's source port does not.
type Channel = (Protocol, [u16; 2]);

fn channel(place: Option<Place>) -> Option<Channel> {
    let flow = place?.flow?;
    Some((
        flow.protocol,
        if flow.protocol == Protocol::Udp { [flow.destination.port(); 2] } else { flow.ports() },
    ))
}

pub struct Tally {
    pub reason: Reason,
    pub count: u64,
    pub first: String,
    /// Whether it has struck enough bytes in a row to show a message's header, if there were one.
    pub is_telling: bool,
    order: usize,
}

#[derive(Default)]
pub struct Accounts {
    tallies: HashMap<(Option<Channel>, Reason), Tally>,
    /// Those on which a message of the schema has begun.
    feed_ports: HashSet<(Protocol, u16)>,
    latest: Option<Channel>,
}

impl Accounts {
    pub fn note_feed(&mut self, place: Option<Place>) {
        if let Some((protocol, ports)) = channel(place).filter(|&it| self.latest.replace(it) != Some(it)) {
            self.feed_ports.extend(ports.map(|port| (protocol, port)));
        }
    }

    pub fn add(
        &mut self,
        place: Option<Place>,
        reason: Reason,
        describe: impl FnOnce() -> String,
    ) -> &mut Tally {
        let order = self.tallies.len();
        let mut key = (channel(place), reason.clone());
        if order >= MAX_TALLIES && !self.tallies.contains_key(&key) {
            key.0 = None;
        }
        let tally = self.tallies.entry(key).or_insert_with(|| {
            let first = place.map(|place| format!("{place}: ")).unwrap_or_default() + &describe();
            Tally { reason, count: 0, first, is_telling: false, order }
        });
        tally.count += 1;
        tally
    }

    /// One tally for each reason, in the order that they came up. With `has_other_ports`, the ports that show
    /// something else, and no message of the schema, count as unrelated.
    pub fn close(self, has_other_ports: bool) -> Vec<Tally> {
        let mut all = Vec::from_iter(self.tallies);
        all.sort_by_key(|(_, tally)| tally.order);
        let missing = Reason::of_damage(Cause::Missing);
        let cut =
            HashSet::<_>::from_iter(all.iter().filter(|(_, it)| it.reason == missing).map(|(key, _)| key.0));
        let shows_other = |((channel, reason), tally): &&((Option<Channel>, Reason), Tally)| {
            *reason != Reason::Foreign { is_of_schema: true } && (tally.is_telling || !cut.contains(channel))
        };
        let others = HashSet::<_>::from_iter(all.iter().filter(shows_other).filter_map(|(key, _)| key.0));
        let is_other = |channel @ (protocol, ports): Channel| {
            others.contains(&channel)
                && !ports.iter().any(|&port| self.feed_ports.contains(&(protocol, port)))
        };
        let mut sums = HashMap::<Reason, Tally>::new();
        for ((channel, _), mut tally) in all {
            if has_other_ports && channel.is_some_and(is_other) {
                tally.reason = Reason::Unrelated;
                tally.first.truncate(tally.first.find("): ").map_or(0, |end| end + 1));
            }
            sums.entry(tally.reason.clone()).and_modify(|sum| sum.count += tally.count).or_insert(tally);
        }
        let mut sums = Vec::from_iter(sums.into_values());
        sums.sort_by_key(|tally| tally.order);
        sums
    }
}

impl Tally {
    pub fn line(&self) -> String {
        let Self { count, first, .. } = self;
        match self.reason {
            Reason::Foreign { .. } => {
                format!("skipped {} that the schema lacks; the first: {first}", counted(*count, "message"))
            }
            Reason::Unrelated => {
                format!("passed over other traffic {}; the first: {first}", counted(*count, "time"))
            }
            _ if *count > 1 => format!("{first} ({count} times in all)"),
            _ => first.clone(),
        }
    }
}
