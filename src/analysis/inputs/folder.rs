//! Finding the logs and stores in a folder.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::io::{DL4J_STORE_MAGIC, Error, Framing, SliceReader};
use crate::report::Kind;

/// Enough for the storage metadata or the static info that a run starts with.
const HEAD_LEN: u64 = 4096;

pub fn search(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let is_shown =
        |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut found = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let file = entry.map_err(|error| Error::opening(folder)(error.into()))?.into_path();
        // One that cannot be read is kept, so that its error is not missed.
        if file.is_file() && (is_named_as_log(&file) || holds_reports(&file).unwrap_or(true)) {
            found.push(file);
        }
    }
    if found.is_empty() {
        let problem = "the folder holds no log and no DL4J store";
        return Err(Error::opening(folder)(io::Error::new(io::ErrorKind::NotFound, problem)));
    }
    Ok(found)
}

fn is_named_as_log(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "statwire")
        && !file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"events.out.tfevents."))
}

fn holds_reports(file: &Path) -> io::Result<bool> {
    let mut head = Vec::with_capacity(HEAD_LEN as usize);
    File::open(file)?.take(HEAD_LEN).read_to_end(&mut head)?;
    let starts_message = |framing: Framing| {
        let message = head.get(framing.header_len()..).unwrap_or_default();
        Kind::ALL.iter().any(|kind| kind.starts(message))
            && SliceReader::new(&head).is_ok_and(|it| it.framing() == Some(framing))
    };
    Ok(head.starts_with(DL4J_STORE_MAGIC)
        || [Framing::Log, Framing::Sofh, Framing::Raw].into_iter().any(starts_message))
}
