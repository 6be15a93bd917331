//! Paths on the command line, where `-` is standard input or output.

use std::path::Path;

pub const STANDARD_INPUT: &str = "standard input";

pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn input_name(path: &Path) -> String {
    if is_standard(path) { STANDARD_INPUT.into() } else { path.display().to_string() }
}

/// `None` for a stream.
pub fn input_len(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(|file| file.is_file() && !is_standard(path)).map(|file| file.len())
}

/// The length of a file that is on standard input.
pub fn redirected_len() -> Option<u64> {
    let file = same_file::Handle::stdin().ok()?.as_file().metadata().ok()?;
    file.is_file().then_some(file.len())
}
