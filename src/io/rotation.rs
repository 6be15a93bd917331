//! The files that rotation makes of a log: `run.statwire.1`, `run.statwire-20270102.gz` and the like.

use std::cmp::Reverse;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::system;

const PACKINGS: [&str; 6] = ["gz", "zst", "xz", "bz2", "lz4", "zip"];

/// The files beside `log` whose names are its own with something added, newest first.
pub fn relatives(log: &Path) -> Vec<(PathBuf, SystemTime)> {
    let log = std::path::absolute(log).unwrap_or_default();
    let (Some(name), Some(Ok(folder))) = (log.file_name(), log.parent().map(Path::read_dir)) else {
        return Vec::new();
    };
    let is_related = |other: &[u8]| {
        matches!(other.strip_prefix(name.as_encoded_bytes()), Some([b'.' | b'-' | b'_' | b'~', ..]))
    };
    let related = folder.flatten().filter(|entry| is_related(entry.file_name().as_encoded_bytes()));
    let dated = |path: PathBuf| {
        let modified = path.metadata().ok().filter(|it| it.is_file())?.modified().ok()?;
        Some((path, modified))
    };
    let mut files = Vec::from_iter(related.filter_map(|entry| dated(entry.path())));
    files.sort_by_key(|(path, modified)| (Reverse(*modified), path.clone()));
    files
}

pub fn is_packed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| PACKINGS.iter().any(|packing| extension == *packing))
}

/// Whether the file, which was opened as `path`, is deleted and has left no archive. A compressor deletes its input,
/// and gives its output the same time, or that in whole seconds, or a later one.
pub(super) fn is_lost(file: &File, path: &Path) -> bool {
    if !system::is_deleted(file) {
        return false;
    }
    let Ok(written) = file.metadata().and_then(|it| it.modified()) else { return true };
    let rounded =
        written.duration_since(UNIX_EPOCH).map(|since| UNIX_EPOCH + Duration::from_secs(since.as_secs()));
    let is_archive = |(path, time): (PathBuf, SystemTime)| {
        is_packed(&path) && (time >= written || Some(&time) == rounded.as_ref().ok())
    };
    !system::last_path(file)
        .into_iter()
        .chain([path.into()])
        .flat_map(|path| relatives(&path))
        .any(is_archive)
}
