//! `statwire send` to DL4J's UI, or to anything else that takes its router's posts.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::time::Duration;

use anyhow::{Result, bail};
use statwire::dl4j::Envelope;
use statwire::io::Frame;
use statwire::report::{Kind, Origin};

use crate::listen::PATH;
use crate::source::{Consumer, Health, Source};
use crate::terminal::{counted, say, warn};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_WORKERS: usize = 100_000;

pub fn run(source: &mut Source, base: &str, retries: u8) -> Result<Health> {
    // Like DL4J's router, it goes straight to the host that it was given.
    let config = ureq::config::Config::builder().http_status_as_error(false).max_redirects(0).proxy(None);
    let agent = config.timeout_global(Some(REQUEST_TIMEOUT)).build().new_agent();
    let url = format!("{}{PATH}", base.trim_end_matches('/').trim_end_matches(PATH));
    let mut poster =
        Poster { agent, url, retries, sent: 0, refused: 0, left_out: 0, clashes: Clashes::default() };
    let health = source.feed(&mut poster);
    if poster.left_out > 0 {
        warn(format_args!(
            "left out {} of statwire's own schema, which DL4J cannot read",
            counted(poster.left_out, "message")
        ));
    }
    if poster.clashes.count > 0 {
        warn(format_args!(
            "DL4J's UI keeps one update a worker and millisecond, so later ones will replace {}",
            counted(poster.clashes.count, "update")
        ));
    }
    let health = health?;
    if poster.refused > 0 {
        bail!("{} refused {} and took {}", poster.url, counted(poster.refused, "report"), poster.sent);
    }
    Ok(health)
}

struct Poster {
    agent: ureq::Agent,
    url: String,
    retries: u8,
    sent: u64,
    refused: u64,
    left_out: u64,
    clashes: Clashes,
}

/// Updates with the same time as their worker's previous one.
#[derive(Default)]
struct Clashes {
    /// By a hash of the ids, which may be long.
    latest_ms: HashMap<u64, i64>,
    count: u64,
}

impl Clashes {
    fn note(&mut self, origin: Origin<'_>) {
        if self.latest_ms.len() == MAX_WORKERS {
            self.latest_ms.clear();
        }
        let worker = self.latest_ms.hasher().hash_one((origin.session_id, origin.type_id, origin.worker_id));
        self.count +=
            u64::from(self.latest_ms.insert(worker, origin.timestamp_ms) == Some(origin.timestamp_ms));
    }
}

enum Failure {
    /// Something about this one report, which trying again will not change.
    Report(String),
    Server(String),
}

impl Poster {
    fn post(&self, body: &[u8]) -> Result<(), Failure> {
        let response = self.agent.post(&self.url).content_type("application/json").send(body);
        let mut response = response.map_err(|error| Failure::Server(error.to_string()))?;
        // Reading the answer also frees the connection for the next post.
        let text = response
            .body_mut()
            .with_config()
            .limit(64 << 10)
            .lossy_utf8(true)
            .read_to_string()
            .unwrap_or_default();
        let answer = || format!("{} {:.200}", response.status(), text.trim());
        match response.status().as_u16() {
            200 => Ok(()),
            400 | 413 => Err(Failure::Report(answer())),
            _ => Err(Failure::Server(answer())),
        }
    }
}

impl Consumer for Poster {
    fn message(&mut self, frame: Frame<'_>) -> Result<()> {
        let Some(envelope) = Envelope::wrap(&frame) else {
            self.left_out += 1;
            return Ok(());
        };
        if frame.view.kind() == Kind::Update {
            self.clashes.note(frame.view.origin());
        }
        let body = serde_json::to_vec(&envelope)?;
        let report = || format!("the {} at byte {}", frame.view.kind(), frame.offset);
        let (mut retries, mut pause) = (self.retries, FIRST_PAUSE);
        loop {
            match self.post(&body) {
                Ok(()) => self.sent += 1,
                Err(Failure::Report(answer)) => {
                    say(format_args!("error: {} was refused: {answer}", report()));
                    self.refused += 1;
                }
                Err(Failure::Server(problem)) if retries == 0 => {
                    let sent = counted(self.sent, "report");
                    bail!(
                        "cannot post to {}: {problem}; {sent} arrived, but not {} or any after it",
                        self.url,
                        report()
                    )
                }
                Err(Failure::Server(problem)) => {
                    warn(format_args!("{}: {problem}; trying again in {pause:?}", self.url));
                    std::thread::sleep(pause);
                    (retries, pause) = (retries - 1, LONGEST_PAUSE.min(2 * pause));
                    continue;
                }
            }
            return Ok(());
        }
    }
}
