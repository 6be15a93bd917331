//! What the page calls a run.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::MessageView;
use crate::analysis::{Found, Scanned};

const MAX_RUNS: usize = 10_000;

/// A session that nobody named has a UUID, which tells a reader less than its file does.
#[derive(Default)]
pub struct RunNames(HashMap<String, String>);

impl RunNames {
    #[inline]
    pub fn note(&mut self, scanned: &Scanned<'_>) {
        let Found::Message(frame, _) = scanned.found else { return };
        let MessageView::StaticInfo(info) = &frame.view else { return };
        let id = info.origin().session_id;
        if let Some(start) = id
            .get(..8)
            .filter(|_| id.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && self.0.len() < MAX_RUNS)
        {
            // The page may be passed on, so it has no more of the path than the folder.
            let parts = scanned.input.components();
            let file = PathBuf::from_iter(parts.clone().skip(parts.count().saturating_sub(2)));
            self.0.entry(id.into()).or_insert_with(|| format!("{} ({start})", file.display()));
        }
    }

    pub fn of<'a>(&'a self, session_id: &'a str) -> &'a str {
        self.0.get(session_id).map_or(session_id, String::as_str)
    }
}
