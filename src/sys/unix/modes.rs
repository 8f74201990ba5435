//! What a file that replaces another has to take over from it.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::path::Path;

/// A plain file's permission bits, where the system has them.
pub fn mode_of(metadata: &Metadata) -> Option<u32> {
    metadata.is_file().then(|| metadata.mode() & 0o777)
}

pub fn set_mode(file: &Path, mode: u32) -> io::Result<()> {
    // A file system without permissions may refuse, and shows the same ones for every file.
    if mode_of(&file.symlink_metadata()?) == Some(mode) {
        return Ok(());
    }
    fs::set_permissions(file, Permissions::from_mode(mode))
}

/// Gives a file another's group and owner, as far as this user may.
pub fn copy_owner(original: &Metadata, file: &Path) {
    let _ = lchown(file, None, Some(original.gid()));
    let _ = lchown(file, Some(original.uid()), None);
}

/// Sends a file's content to the disk. On macOS, `sync_data` would also empty the drive's cache, which is slow.
pub fn flush(file: &File) -> io::Result<()> {
    // SAFETY: the descriptor is open for as long as `file` is borrowed.
    if unsafe { libc::fsync(file.as_raw_fd()) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
