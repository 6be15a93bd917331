//! The store's top layer: DL4J's maps, from which the sorted list of messages is built.

use std::collections::{HashMap, HashSet};
use std::io::{Read, Seek};
use std::sync::Arc;

use super::fields::Fields;
use super::item_event;
use super::maps::{Link, MapWalk};
use super::records::{Failure, Records};
use crate::dl4j::classes::kind_of_class;
use crate::io::{Error, Event, Record};
use crate::report::Kind;

const UPDATES_PREFIX: &str = "&&&";

pub struct Index {
    pub problems: Vec<Event<'static>>,
    pub entries: Vec<Entry>,
}

/// The fields are in the order that messages are sorted by.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    rank: usize,
    timestamp_ms: i64,
    session_id: Arc<str>,
    worker_id: Arc<str>,
    pub record: u64,
}

#[derive(Default)]
struct Builder {
    /// Whether each class number stands for one of DL4J's SBE classes.
    is_sbe: HashMap<[u8; 4], bool>,
    ids: HashSet<Arc<str>>,
    entries: Vec<Entry>,
}

pub fn build<R: Read + Seek>(records: &mut Records<R>) -> Result<Index, Error> {
    let mut walk = MapWalk::start(records)?;
    let catalog = walk.catalog()?;
    let mut builder = Builder::default();
    if let Some(name) = catalog.names().get("integerToClass") {
        walk.list(
            &catalog,
            name,
            |key| key.array(),
            |walk, number, value| {
                let class = walk.parse(&value, |fields, _| fields.string())?;
                builder.is_sbe.insert(number, kind_of_class(&class).is_some());
                Ok(())
            },
        )?;
    }
    for name in catalog.names() {
        let skip_key: fn(&mut Fields<'_>) -> Option<()> = match name {
            "storageMetaData" | "staticInfo" => |key| key.skip_java_object(),
            _ if name.starts_with(UPDATES_PREFIX) => |key| key.take(size_of::<i64>()).map(drop),
            _ => continue,
        };
        walk.list(&catalog, name, skip_key, |walk, (), item| builder.add(walk, &item))?;
    }
    builder.entries.sort_unstable();
    Ok(Index { problems: walk.problems, entries: builder.entries })
}

impl Builder {
    fn add<R: Read + Seek>(&mut self, walk: &mut MapWalk<'_, R>, link: &Link) -> Result<(), Failure> {
        let (item, place) = walk.visit(link)?;
        // An item with an unknown class number is tried as a message, so that a damaged class table loses
        // none.
        if item.first_chunk().and_then(|class| self.is_sbe.get(class)) == Some(&false) {
            walk.problems.push(Event::Foreign(Record { range: place, bytes: &[] }));
            return Ok(());
        }
        match item_event(item, place) {
            Event::Message(frame) => {
                let rank = [Kind::StorageMetadata, Kind::StaticInfo]
                    .iter()
                    .take_while(|&&kind| kind != frame.view.kind())
                    .count();
                let origin = frame.view.origin();
                let (session_id, worker_id) = (self.shared(origin.session_id), self.shared(origin.worker_id));
                self.entries.push(Entry {
                    rank,
                    timestamp_ms: origin.timestamp_ms,
                    session_id,
                    worker_id,
                    record: link.id,
                });
                Ok(())
            }
            Event::Damaged(damage) => Err(Failure::Damage(damage)),
            _ => Ok(()),
        }
    }

    fn shared(&mut self, id: &str) -> Arc<str> {
        self.ids.get(id).cloned().unwrap_or_else(|| {
            let id = Arc::from(id);
            self.ids.insert(Arc::clone(&id));
            id
        })
    }
}
