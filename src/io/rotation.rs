//! The files that rotation makes of a log: `run.statwire.1`, `run.statwire-20270102.gz` and the like.

use std::cmp::Reverse;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::system;

pub const PACKINGS: [&str; 6] = ["gz", "zst", "xz", "bz2", "lz4", "zip"];

/// The digits of a date without its separators.
const DATE_LEN: usize = 8;

/// Whether rotation adds this to a name: a number or a date, a packing, or both.
fn is_suffix(added: &str) -> bool {
    let packed = added.rsplit_once('.').filter(|(_, extension)| PACKINGS.contains(extension));
    let mark = packed.map_or(added, |(mark, _)| mark);
    let digits = mark.bytes().filter(u8::is_ascii_digit).count();
    let is_number = mark.starts_with('.') && digits > 0 && digits + 1 == mark.len();
    let is_date = mark.starts_with(['.', '-', '_'])
        && digits >= DATE_LEN
        && mark.bytes().all(|it| it.is_ascii_digit() || b".-_:TZ".contains(&it));
    is_number || is_date || (mark.is_empty() && packed.is_some())
}

/// The files that rotation may have made of `log`, newest first.
pub fn relatives(log: &Path) -> Vec<(PathBuf, SystemTime)> {
    let log = std::path::absolute(log).unwrap_or_default();
    let (Some(name), Some(Ok(folder))) = (log.file_name(), log.parent().map(Path::read_dir)) else {
        return Vec::new();
    };
    let is_related = |other: &[u8]| {
        other
            .strip_prefix(name.as_encoded_bytes())
            .is_some_and(|added| str::from_utf8(added).is_ok_and(is_suffix))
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

/// Whether the added part may as well belong to a number in the name, as with `lr0` and `lr0.1`.
#[cfg(feature = "collect")]
pub fn may_be_namesake(log: &Path, relative: &Path) -> bool {
    let name = log.file_name().unwrap_or_default().as_encoded_bytes();
    let added = relative.file_name().unwrap_or_default().as_encoded_bytes().get(name.len()..);
    matches!((name.last(), added), (Some(b'0'..=b'9'), Some([b'.', b'0'..=b'9', ..])))
}

pub fn is_packed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| PACKINGS.iter().any(|packing| extension == *packing))
}

/// Whether the file, which was opened as `path`, is deleted and has left no archive. A compressor deletes its input,
/// and gives its output the same time, or that in whole seconds. A later time counts only under the input's own name.
pub(super) fn is_lost(file: &File, path: &Path) -> bool {
    if !system::is_deleted(file) {
        return false;
    }
    let Ok(written) = file.metadata().and_then(|it| it.modified()) else { return true };
    let rounded =
        written.duration_since(UNIX_EPOCH).map(|since| UNIX_EPOCH + Duration::from_secs(since.as_secs()));
    let last_path = system::last_path(file);
    let is_archive = |(path, time): (PathBuf, SystemTime)| {
        let has_its_name = last_path.as_ref().is_none_or(|last| last.file_name() == path.file_stem());
        is_packed(&path)
            && (time == written || Some(&time) == rounded.as_ref().ok() || time > written && has_its_name)
    };
    !last_path.as_deref().into_iter().chain([path]).flat_map(relatives).any(is_archive)
}
