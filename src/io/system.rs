//! What differs between operating systems: opening, reading and syncing a log, and noticing that it was renamed or deleted.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;

use super::Error;

#[cfg(not(windows))]
pub(super) fn open_to_append(path: &Path) -> Result<File, Error> {
    File::options().read(true).append(true).create(true).open(path).map_err(Error::opening(path))
}

/// A lock on Windows would keep readers out too, so there a log has one writer, and is shared for reading only.
#[cfg(windows)]
pub(super) fn open_to_append(path: &Path) -> Result<File, Error> {
    use std::os::windows::fs::OpenOptionsExt;

    const FILE_SHARE_READ: u32 = 1;
    const ERROR_SHARING_VIOLATION: i32 = 32;

    let opened = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .share_mode(FILE_SHARE_READ)
        .open(path);
    opened.map_err(|error| match error.raw_os_error() {
        Some(ERROR_SHARING_VIOLATION) => Error::Locked { path: path.into() },
        _ => Error::opening(path)(error),
    })
}

#[cfg(unix)]
pub(super) fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(not(unix))]
pub(super) fn read_at(mut file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
    io::Read::read_exact(&mut file, bytes)
}

/// Waits until the disk has the file. A file system that cannot sync has the bytes as safely as it ever will.
///
/// # Errors
///
/// The sync was tried, and failed.
pub fn sync(file: &File) -> io::Result<()> {
    // `ENOTTY` and `ENOTSUP`, which have no kind there.
    let is_refusal_of_macos = |code| cfg!(target_vendor = "apple") && matches!(code, Some(25 | 45));
    file.sync_data().or_else(|error| match error.kind() {
        ErrorKind::Unsupported | ErrorKind::InvalidInput => Ok(()),
        _ if is_refusal_of_macos(error.raw_os_error()) => Ok(()),
        _ => Err(error),
    })
}

/// The path that an open file had last, where the system tells.
pub(super) fn last_path(file: &File) -> Option<std::path::PathBuf> {
    #[cfg(target_os = "linux")]
    let path = std::fs::read_link(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file))).ok();
    #[cfg(not(target_os = "linux"))]
    let path = file.metadata().ok().and(None::<std::path::PathBuf>);
    Some(path?.to_str()?.strip_suffix(" (deleted)")?.into())
}

/// The device and inode numbers of a regular file. Only Unix has them; on Windows, a log cannot be renamed or
/// deleted while its writer has it open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Identity(u64, u64);

impl Identity {
    pub fn of(file: &File) -> Option<Self> {
        Self::from_metadata(&file.metadata().ok()?)
    }

    pub fn from_metadata(file: &Metadata) -> Option<Self> {
        inode(file).filter(|_| file.is_file()).map(|(identity, _)| identity)
    }

    /// Whether `path` now leads to no file, or to another.
    pub fn has_left(self, path: &Path) -> bool {
        match path.metadata() {
            Ok(file) => inode(&file).is_some_and(|(identity, _)| identity != self),
            Err(error) => error.kind() == ErrorKind::NotFound,
        }
    }
}

pub(super) fn is_deleted(file: &File) -> bool {
    file.metadata().is_ok_and(|file| inode(&file).is_some_and(|(_, links)| links == 0))
}

/// A file's identity, and how many names it has.
#[cfg(unix)]
fn inode(file: &Metadata) -> Option<(Identity, u64)> {
    use std::os::unix::fs::MetadataExt;

    Some((Identity(file.dev(), file.ino()), file.nlink()))
}

#[cfg(not(unix))]
fn inode(_: &Metadata) -> Option<(Identity, u64)> {
    None
}
