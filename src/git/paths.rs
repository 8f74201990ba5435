//! Paths as git prints them: bytes, from the root, with forward slashes.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::sys;

pub type Paths = BTreeSet<Vec<u8>>;

/// The path in a record of `ls-files --stage` or `ls-tree`, which follows a tab.
pub fn path_in(record: &[u8]) -> &[u8] {
    record.splitn(2, |&byte| byte == b'\t').last().unwrap_or_default()
}

/// The folders above a path, outermost first.
pub fn parents(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    (0..path.len()).filter(|&end| path[end] == b'/').map(|end| &path[..end])
}

/// A relative folder as git prints it, with a closing slash unless it is empty.
pub fn folder_path(folder: &Path) -> Vec<u8> {
    folder.iter().flat_map(|name| [name.as_encoded_bytes(), b"/"].concat()).collect()
}

/// The path without a folder's closing slash.
pub fn bare(path: &[u8]) -> &[u8] {
    path.strip_suffix(b"/").unwrap_or(path)
}

pub fn on_disk(root: &Path, path: &[u8]) -> PathBuf {
    root.join(sys::path_from_bytes(path))
}

/// What is at a path, without following a link there.
pub fn kind(root: &Path, path: &[u8]) -> Option<fs::FileType> {
    on_disk(root, path).symlink_metadata().ok().map(|metadata| metadata.file_type())
}

/// Whether a file or link is there, and is reached through real folders alone.
pub fn is_file_in(root: &Path, path: &[u8]) -> bool {
    kind(root, path).is_some_and(|kind| kind.is_file() || kind.is_symlink())
        && parents(path).all(|folder| kind(root, folder).is_some_and(|kind| kind.is_dir()))
}
