//! Paths in the forms that other programs give and take.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// An existing path with its links resolved, spelt as the disk spells it, in the form that other programs accept.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

/// A path as another program printed it.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// A path as a POSIX shell on this system wants it, before quoting.
pub fn shell_path(path: &Path) -> String {
    path.to_string_lossy().into()
}

/// The path in a `file:` URI whose escapes have been decoded, given the part after `file://`.
pub fn uri_path(path: &str) -> PathBuf {
    path.into()
}

/// Whether an absolute path is on a drive other than `C:`.
pub fn is_off_drive_c(_path: &Path) -> bool {
    false
}
