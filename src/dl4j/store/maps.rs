//! The store's middle layer: the catalog of hash maps, and the walk that lists one.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, Read, Seek};
use std::ops::Range;

use super::fields::Fields;
use super::records::{Failure, Records, fault};
use crate::io::{Event, StoreFault};

const CATALOG: u64 = 1;
/// How many directories may lie below a root. DL4J's maps all have this many.
const MAX_DEPTH: usize = 4;
/// Damage beyond this many places is summed up in one, which keeps memory bounded.
const MAX_DAMAGE: usize = 10_000;

/// A reference to a record: its number, and the offsets of the bytes that refer to it, for error reports.
#[derive(Clone)]
pub struct Link {
    pub id: u64,
    pub from: Range<u64>,
}

/// Each property of each map, under `name#property`.
pub struct Catalog {
    properties: BTreeMap<String, String>,
    place: Range<u64>,
}

impl Catalog {
    pub fn names(&self) -> BTreeSet<&str> {
        self.properties.keys().filter_map(|key| Some(key.rsplit_once('#')?.0)).collect()
    }

    fn roots(&self, name: &str) -> Result<Vec<Link>, Failure> {
        let property = |key| self.properties.get(&format!("{name}#{key}")).map(String::as_str);
        if property("valueInline") == Some("true") {
            return Err(fault(CATALOG, &self.place, StoreFault::Unsupported));
        }
        let link = |id: &str| Some(Link { id: id.parse().ok()?, from: self.place.clone() });
        let roots = property("rootRecids").and_then(|ids| ids.split(',').map(link).collect());
        roots.ok_or_else(|| fault(CATALOG, &self.place, StoreFault::Malformed))
    }
}

/// Visits each record at most once, and notes damage instead of stopping at it.
pub struct MapWalk<'r, R> {
    records: &'r mut Records<R>,
    visited: HashSet<u64>,
    record: Vec<u8>,
    damage_count: usize,
    pub problems: Vec<Event<'static>>,
}

impl<'r, R: Read + Seek> MapWalk<'r, R> {
    pub fn start(records: &'r mut Records<R>) -> io::Result<Self> {
        let outcomes =
            [records.verify_header(), records.verify_len(), records.verify_end(), records.load_index()];
        let mut walk = Self {
            records,
            visited: HashSet::new(),
            record: Vec::new(),
            damage_count: 0,
            problems: Vec::new(),
        };
        for outcome in outcomes {
            walk.note(outcome)?;
        }
        Ok(walk)
    }

    /// Passes a failure of the source on, and keeps damage for later.
    pub fn note<T>(&mut self, outcome: Result<T, Failure>) -> io::Result<Option<T>> {
        let damage = match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(Failure::Io(error)) => return Err(error),
            Err(Failure::Damage(damage)) => damage,
        };
        self.damage_count += 1;
        if self.damage_count <= MAX_DAMAGE {
            self.problems.push(Event::Damaged(damage));
        } else if self.damage_count == MAX_DAMAGE + 1
            && let Failure::Damage(rest) = fault(0, &(0..self.records.file_len()), StoreFault::TooMuch)
        {
            self.problems.push(Event::Damaged(rest));
        }
        Ok(None)
    }

    /// Reads a record that was not visited before. Gives its content, and the file offsets of its first
    /// chunk.
    pub fn visit(&mut self, link: &Link) -> Result<(&[u8], Range<u64>), Failure> {
        self.visit_within(link, self.records.limit)
    }

    fn visit_within(&mut self, link: &Link, limit: usize) -> Result<(&[u8], Range<u64>), Failure> {
        if !self.visited.insert(link.id) || self.records.has_overread() {
            return Err(fault(link.id, &link.from, StoreFault::Cycle));
        }
        let place = self.records.read(link.id, &link.from, limit, &mut self.record)?;
        Ok((&self.record, place))
    }

    /// Visits a record and has `parse` read all of it.
    pub fn parse<T>(
        &mut self,
        link: &Link,
        parse: impl FnOnce(&mut Fields<'_>, &Range<u64>) -> Option<T>,
    ) -> Result<T, Failure> {
        // A low limit on messages must not cut the way to the short ones.
        let limit = self.records.limit.max(crate::io::DEFAULT_MAX_MESSAGE_LEN);
        let (record, place) = self.visit_within(link, limit)?;
        let mut fields = Fields(record);
        let value = parse(&mut fields, &place).filter(|_| fields.end().is_some());
        value.ok_or_else(|| fault(link.id, &place, StoreFault::Malformed))
    }

    pub fn catalog(&mut self) -> Result<Catalog, Failure> {
        let catalog = self.parse(&Link { id: CATALOG, from: 0..0 }, |fields, place| {
            let pairs = (0..fields.varint()?).map(|_| Some((fields.string()?, fields.string()?)));
            Some(Catalog { properties: pairs.collect::<Option<_>>()?, place: place.clone() })
        });
        // A file that is cut short is the likelier cause, and the one that a user can mend.
        catalog.or_else(|failure| self.records.verify_len().and(Err(failure)))
    }

    /// Calls `each` with the key and the value of every entry of a map, in no particular order.
    pub fn list<K>(
        &mut self,
        catalog: &Catalog,
        name: &str,
        key: fn(&mut Fields<'_>) -> Option<K>,
        mut each: impl FnMut(&mut Self, K, Link) -> Result<(), Failure>,
    ) -> io::Result<()> {
        let roots = self.note(catalog.roots(name))?.unwrap_or_default();
        let mut pending: Vec<_> = roots.into_iter().map(|root| Node::Directory(root, 0)).collect();
        while let Some(node) = pending.pop() {
            match node {
                Node::Directory(link, depth) => {
                    let children = match depth {
                        ..=MAX_DEPTH => self.parse(&link, |fields, place| directory(fields, place, depth)),
                        _ => Err(fault(link.id, &link.from, StoreFault::TooDeep)),
                    };
                    pending.extend(self.note(children)?.unwrap_or_default());
                }
                Node::Leaf(link) => {
                    let entries = self.parse(&link, |fields, place| leaf(fields, place, key));
                    for (key, value) in self.note(entries)?.unwrap_or_default() {
                        let outcome = each(self, key, value);
                        self.note(outcome)?;
                    }
                }
            }
        }
        Ok(())
    }
}

enum Node {
    /// With its depth below the root.
    Directory(Link, usize),
    Leaf(Link),
}

/// Parses a directory: a bitmap of occupied slots, then for each slot a record number and an increment to a
/// running sum. The sum is 0 if the record is a directory, and comes from the hash if it is a leaf.
fn directory(fields: &mut Fields<'_>, place: &Range<u64>, depth: usize) -> Option<Vec<Node>> {
    let (mut children, mut sum) = (Vec::new(), 0u64);
    for _ in 0..u128::from_be_bytes(fields.array()?).count_ones() {
        let link = Link { id: fields.varint()?, from: place.clone() };
        sum = sum.wrapping_add(fields.varint()?);
        match (sum, link.id) {
            (0, 0) => {}
            (0, _) => children.push(Node::Directory(link, depth + 1)),
            _ => children.push(Node::Leaf(link)),
        }
    }
    Some(children)
}

/// Parses a leaf: three times the number of entries, then for each entry a key, the number of its value's
/// record, and an expiry link.
fn leaf<K>(
    fields: &mut Fields<'_>,
    place: &Range<u64>,
    key: fn(&mut Fields<'_>) -> Option<K>,
) -> Option<Vec<(K, Link)>> {
    let len = fields.varint().filter(|len| len % 3 == 0)? / 3;
    let entry = |_| {
        let entry = (key(fields)?, Link { id: fields.varint()?, from: place.clone() });
        fields.varint().map(|_expiry| entry)
    };
    (0..len).map(entry).collect()
}
