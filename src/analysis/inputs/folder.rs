//! Finding the logs and stores in a folder.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::io::rotation::PACKINGS;
use crate::io::unpack::unpacked;
use crate::io::{DL4J_STORE_MAGIC, Framing, SliceReader, magic};
use crate::report::Kind;

/// Enough for the storage metadata or the static info that a run starts with.
const HEAD_LEN: u64 = 4096;

/// The files below `folder` that `is_wanted`, through links and without hidden ones. What cannot be read is among
/// them, so that its error is not missed.
fn search(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let mut visited = HashSet::new();
    let is_shown = |entry: &DirEntry| {
        (entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
            && (!entry.file_type().is_dir()
                || entry.path().canonicalize().map_or(true, |it| visited.insert(it)))
    };
    let entries =
        WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown);
    let found = entries.filter_map(|entry| match entry {
        Ok(entry) => (entry.file_type().is_file() && is_wanted(entry.path())).then(|| entry.into_path()),
        Err(error) => error.path().filter(|_| error.loop_ancestor().is_none()).map(PathBuf::from),
    });
    found
        .filter(|path| {
            path == folder || path.file_name().is_none_or(|it| !it.as_encoded_bytes().starts_with(b"."))
        })
        .collect()
}

/// The files in a folder and below it, by name. It follows links, and leaves out what is hidden.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    search(folder, |_| true)
}

/// The logs and stores in a folder, or else the path itself.
pub fn files_at(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.into()];
    }
    search(path, |file| is_named_as_log(file) || holds_reports(file).unwrap_or(true))
}

/// Whether it is a file that may grow by messages, which an archive or a DL4J store does not.
pub fn may_grow(file: &Path) -> bool {
    let mut head = Vec::new();
    file.is_file()
        && File::open(file).and_then(|file| file.take(16).read_to_end(&mut head)).is_ok()
        && magic(&head).is_none()
}

/// It may be too early to tell.
pub fn has_begun_as_log(file: &Path) -> bool {
    crate::Input::open(file).is_ok_and(|input| input.content().is_some())
}

fn is_named_as_log(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let rest = name.rsplit_once(".statwire").map(|(_, rest)| rest);
    // One whose packing cannot be read counts too, so that it is named as unreadable.
    let is_packing = |rest: &str| rest.strip_prefix('.').is_some_and(|it| PACKINGS.contains(&it));
    rest.is_some_and(|rest| rest.is_empty() || is_packing(rest)) && !name.starts_with("events.out.tfevents.")
}

fn holds_reports(file: &Path) -> io::Result<bool> {
    let (mut file, mut head) = (File::open(file)?, Vec::with_capacity(HEAD_LEN as usize));
    (&mut file).take(HEAD_LEN).read_to_end(&mut head)?;
    if let Some(content) = magic(&head) {
        // What cannot be unpacked is no log, unless its name says so.
        let _ = unpacked(content, Cursor::new(std::mem::take(&mut head)).chain(file))
            .take(HEAD_LEN)
            .read_to_end(&mut head);
    }
    let starts_message = |framing: Framing| {
        let message = head.get(framing.header_len()..).unwrap_or_default();
        Kind::ALL.iter().any(|kind| kind.starts(message))
            && SliceReader::new(&head).is_ok_and(|it| it.framing() == Some(framing))
    };
    Ok(head.starts_with(DL4J_STORE_MAGIC)
        || [Framing::Log, Framing::Sofh, Framing::Raw].into_iter().any(starts_message))
}
