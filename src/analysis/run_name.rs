//! What a run is called. Its session id stays its identity.

use std::path::Path;

use crate::report::StaticInfoView;

/// The name that the recorder was given.
pub fn given<'a>(info: &StaticInfoView<'a>) -> Option<&'a str> {
    let mut settings = info.software()?.environment;
    settings.find(|&(key, _)| key == crate::report::RUN_NAME).map(|(_, name)| name)
}

/// The file's name without its extension, nor those that rotation has added.
pub fn of_file(input: &Path) -> Option<&str> {
    let before_extension = input.file_name()?.to_str()?.split_once(".statwire").map(|(stem, _)| stem);
    before_extension.filter(|stem| !stem.is_empty()).or(input.file_stem()?.to_str())
}

/// The first 8 digits of a random id. One that a user chose stays whole.
pub fn short_id(session_id: &str) -> &str {
    let is_random = session_id.len() == 36 && session_id.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    session_id.get(..8).filter(|_| is_random).unwrap_or(session_id)
}
