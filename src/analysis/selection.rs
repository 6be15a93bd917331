//! The last stage of a scan, which applies the filter and leaves out what is no part of the history.

use std::path::Path;

use foldhash::HashMap;

use super::{Filter, Found, History, Scanned, Standing, run_name};
use crate::MessageView;

#[derive(Clone, Default)]
pub struct Selection {
    pub filter: Filter,
    pub history: History,
    /// If so, the filter stops nothing, and only learns which runs it passes.
    pub is_open: bool,
    /// Whether it has stopped messages of a run that was later given a wanted name.
    pub is_outdated: bool,
    /// By session id, whether the filter passes the run.
    runs: HashMap<String, bool>,
    /// A message from which the filter has removed tensors.
    narrowed: Vec<u8>,
}

impl Selection {
    pub fn again(&self) -> Self {
        Self { is_outdated: false, ..self.clone() }
    }

    #[inline(always)]
    pub fn lend(&mut self, scanned: &mut Scanned<'_>, visit: &mut impl FnMut(&mut Scanned<'_>)) {
        let Found::Message(_, at) = &scanned.found else { return visit(scanned) };
        let counts = at.standing == Standing::Surviving
            || (at.standing == Standing::Abandoned && self.history == History::All);
        if counts && self.filter.passes_all() {
            return visit(scanned);
        }
        self.lend_filtered(scanned, counts, visit);
    }

    fn lend_filtered(
        &mut self,
        scanned: &Scanned<'_>,
        counts: bool,
        visit: &mut dyn FnMut(&mut Scanned<'_>),
    ) {
        let Found::Message(frame, at) = scanned.found else { return };
        let is_of_wanted_run = !self.filter.has_sessions() || self.passes_run(&frame.view, scanned.input);
        if self.is_open {
            let found = if counts { Found::Message(frame, at) } else { Found::LeftOut(frame, at) };
            return visit(&mut Scanned { found, ..*scanned });
        }
        if !is_of_wanted_run || !self.filter.passes(&frame.view) {
            return visit(&mut Scanned { found: Found::FilteredOut(at), ..*scanned });
        }
        let narrowed = self.filter.narrow(frame, &mut self.narrowed);
        let found = match narrowed {
            Ok(ref narrowed) if counts => Found::Message(narrowed.as_ref().unwrap_or(frame), at),
            Ok(ref narrowed) => Found::LeftOut(narrowed.as_ref().unwrap_or(frame), at),
            Err(error) => {
                let problem =
                    format!("cannot filter the {} at byte {}: {error}", frame.view.kind(), frame.offset);
                Found::Lost(std::io::Error::other(problem).into())
            }
        };
        visit(&mut Scanned { found, ..*scanned });
    }

    /// A run is judged by its first message, and again whenever it is given a name.
    fn passes_run(&mut self, message: &MessageView<'_>, input: &Path) -> bool {
        let id = message.origin().session_id;
        let name = if let MessageView::StaticInfo(info) = message { run_name::given(info) } else { None };
        let known = self.runs.get(id).copied();
        if let Some(passes) = known.filter(|&passes| passes || name.is_none()) {
            return passes;
        }
        let passes = self.filter.passes_run(id, name, input);
        self.is_outdated |= passes && known.is_some();
        self.runs.insert(id.into(), passes);
        passes
    }
}
