//! Copies of files, and links.

use std::os::windows::fs::{FileTypeExt, symlink_file};
use std::path::Path;
use std::{fs, io};

use crate::sys::install::link_folder;

/// A folder gets a junction, which takes no rights, and whose target is always absolute.
pub fn make_link(target: &Path, place: &Path, to_folder: bool) -> io::Result<()> {
    if to_folder { link_folder(&place.with_file_name("").join(target), place) } else { symlink_file(target, place) }
}

pub fn is_link_to_folder(link: &Path) -> bool {
    link.symlink_metadata().is_ok_and(|metadata| metadata.file_type().is_symlink_dir())
}

pub fn is_same_path(one: &[u8], other: &[u8]) -> bool {
    one.eq_ignore_ascii_case(other)
}

/// Windows keeps the time, and clones by itself on a Dev Drive.
pub fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    Ok(())
}

/// No call says whether a copy will be a clone.
pub fn clone_file(_from: &Path, _to: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub const ENVIRONMENT_PROGRAMS: &str = "Scripts";
