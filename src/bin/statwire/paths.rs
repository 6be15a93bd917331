//! Paths on the command line, where `-` is standard input or output.

use std::path::Path;

pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn input_name(path: &Path) -> String {
    if is_standard(path) { "standard input".into() } else { path.display().to_string() }
}

/// `None` for a stream.
pub fn input_len(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(|file| file.is_file() && !is_standard(path)).map(|file| file.len())
}

/// Like [`input_len`], but it also knows a file that is on standard input.
pub fn current_len(path: &Path) -> Option<u64> {
    if !is_standard(path) {
        return input_len(path);
    }
    let file = same_file::Handle::stdin().ok()?.as_file().metadata().ok()?;
    file.is_file().then_some(file.len())
}
