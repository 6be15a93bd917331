//! Stores a story in files: with rotations, with what a listener gets twice, and beside copies.

use std::collections::BTreeMap;

use proptest::prelude::RngExt;
use statwire::{Message, MessageView, dl4j};

use super::story::{Event, Route, Story};

/// The messages of a file.
pub type File = Vec<Vec<u8>>;

fn is_introduction(message: &Message) -> bool {
    matches!(message, Message::StaticInfo(_) | Message::StorageMetadata(_))
}

/// The logs, oldest first.
pub fn logs(story: &mut Story) -> Vec<File> {
    let Story { random, route, events, .. } = story;
    let mut rotated = Vec::new();
    let mut current = BTreeMap::<&str, File>::new();
    // What a new log starts with, by log and worker.
    let mut introductions = BTreeMap::<(&str, &str), Vec<&Event>>::new();
    for (index, event) in events.iter().enumerate() {
        let worker = event.message.origin().worker_id;
        let name = if *route == Route::LogForEachWorker { worker } else { "" };
        let log = current.entry(name).or_default();
        log.push(event.message.to_vec().unwrap());
        let own = introductions.entry((name, worker)).or_default();
        own.retain(|it| it.writer == event.writer && !matches!(event.message, Message::RunEnd(_)));
        own.extend(is_introduction(&event.message).then_some(event));
        // Where a listener's log is rotated between two jobs, only their clocks can order them.
        if random.random_bool(0.05) && (*route != Route::Listener || event.is_mid_job) {
            // A listener introduces the killed launches too, since it cannot tell them from the others.
            let is_repeated = |it: &&Event| *route == Route::Listener || it.writer == event.writer;
            let repeated = introductions
                .iter()
                .filter(|((of, _), _)| *of == name)
                .flat_map(|(_, it)| it)
                .copied()
                .filter(is_repeated);
            rotated.push(std::mem::replace(log, repeated.map(|it| it.message.to_vec().unwrap()).collect()));
        }
        if *route == Route::Listener && !is_introduction(&event.message) && random.random_bool(0.05) {
            let unconfirmed =
                events[index.saturating_sub(6)..=index].iter().filter(|it| it.writer == event.writer);
            log.extend(
                own_introductions(events, event.writer)
                    .chain(unconfirmed)
                    .map(|it| it.message.to_vec().unwrap()),
            );
        }
    }
    rotated.into_iter().chain(current.into_values()).filter(|log| !log.is_empty()).collect()
}

fn own_introductions(events: &[Event], writer: u64) -> impl Iterator<Item = &Event> {
    events.iter().filter(move |it| it.writer == writer && is_introduction(&it.message))
}

/// The logs and some copies of them, in any order.
pub fn with_copies(story: &mut Story, mut files: Vec<File>) -> Vec<File> {
    for index in 0..files.len() {
        let log = &files[index];
        match story.random.random_range(0..10) {
            0 => files.push(log[..story.random.random_range(1..=log.len())].to_vec()),
            1 => files.push(log.iter().filter_map(|message| in_dl4j_layout(message)).collect()),
            _ => {}
        }
    }
    files.sort_by_cached_key(|_| story.random.random::<u32>());
    files
}

fn in_dl4j_layout(message: &[u8]) -> Option<Vec<u8>> {
    match MessageView::parse(message).unwrap() {
        MessageView::Step(step) => dl4j::encode_step(&step).unwrap(),
        MessageView::StaticInfo(_) | MessageView::StorageMetadata(_) => Some(message.into()),
        _ => None,
    }
}
